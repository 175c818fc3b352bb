"""One step of a rule-based model as a network: coupling variables in order, then next values."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction

from pacmdp.reference import laws
from pacmdp.reference.errors import ModelError
from pacmdp.reference.rules.availability import Availability
from pacmdp.reference.rules.boxes import Context
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.draws import Draw
from pacmdp.reference.rules.slots import Slots
from pacmdp.reference.variables import Domain, Space

Couplings = Mapping[str, tuple[Domain, Sequence[Rule]]]


class Network:
    """The variables, and a `Draw` for each one that is random, by slot."""

    def __init__(
        self,
        parameters: Mapping[str, Domain],
        state: Mapping[str, Domain],
        actions: Mapping[str, Domain],
        coupling: Couplings,
        next_rules: Mapping[str, Sequence[Rule]],
        real_valued: Collection[str] = (),
        unset: Collection[str] = (),
        unavailable: Sequence[Term] = (),
    ) -> None:
        if not state:
            raise ModelError(
                "state", "there are no variables", "Declare at least one; it may have one value."
            )
        self.parameters = Space.read(parameters, "parameters")
        self.states = Space.read(state, "state")
        self.actions = Space.read(actions, "actions")
        self.coupling = Space.read({name: domain for name, (domain, _) in coupling.items()}, "coupling")
        self.states.check_names(next_rules, "next")
        self.slots = Slots(self.parameters, self.states, self.actions, self.coupling, real_valued, unset)
        self.availability = Availability(unavailable, self.slots, self.states, self.actions)
        rules = [*(rules for _, rules in coupling.values()), *(next_rules.get(name, ()) for name in state)]
        drawn = (*self.slots.coupling, *self.slots.next)
        self.draws = {
            slot: Draw(slot, own, self.slots, self.availability)
            for slot, own in zip(drawn, rules, strict=True)
        }
        self.has_laws = all(draw.has_laws for draw in self.draws.values())

    def context(self, parameter: int, state: int, action: int) -> Context:
        """The slots that are fixed before the step. An unavailable action gives way to its stand-in."""
        if self.availability.terms:
            action = self.availability.stand_in(state, action)
        known = (
            self.parameters.positions(parameter)
            + self.states.positions(state)
            + self.actions.positions(action)
        )
        return dict(enumerate(known))

    def with_couplings(self, targets: Iterable[int]) -> list[int]:
        """`targets` and the coupling variables that they depend on, in the order in which they are drawn."""
        found = new = set(targets)
        while new := {slot for target in new for slot in self.draws[target].couplings} - found:
            found = found | new
        return sorted(found)

    def joint(self, drawn: Sequence[int], context: Context) -> dict[tuple[int, ...], Fraction]:
        """The joint law of the slots `drawn`, a list as `with_couplings` gives."""
        first, *later = self._stages(drawn)
        joint = self._independent(first, context)
        for stage in later:
            longer = {}
            for early, weight in joint.items():
                given = context | dict(zip(drawn, early, strict=False))
                for late, probability in self._independent(stage, given).items():
                    longer[early + late] = weight * probability
                laws.check_outcome_count(len(longer), "one step")
            joint = longer
        return joint

    def _stages(self, drawn: Sequence[int]) -> list[list[int]]:
        """`drawn` in runs, within which no variable reads another."""
        stages: list[list[int]] = [[]]
        for slot in drawn:
            if stages[-1] and max(self.draws[slot].couplings, default=-1) >= stages[-1][0]:
                stages.append([])
            stages[-1].append(slot)
        return stages

    def _independent(self, drawn: Sequence[int], context: Context) -> dict[tuple[int, ...], Fraction]:
        return laws.product([self.draws[slot].law(context) for slot in drawn], "one step")
