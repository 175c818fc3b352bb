"""All variables of a rule-based model in one numbered list, so that rules can name them by slot."""

from collections.abc import Collection, Sequence

from pacmdp.reference.errors import ModelError, quoted, suggest
from pacmdp.reference.rules.boxes import Box, Context, mask_of
from pacmdp.reference.rules.declarations import Condition
from pacmdp.reference.variables import Space, Value, Variable, label


class Slots:
    """The slots of the parameters, state, action, coupling and next state, in that order.

    real_valued: the parameters that may be any number. The one value of each is its actual one.
    unset: the parameters of a single model that have no actual value.
    """

    def __init__(
        self,
        parameters: Space,
        states: Space,
        actions: Space,
        coupling: Space,
        real_valued: Collection[str] = (),
        unset: Collection[str] = (),
    ) -> None:
        self.variables: list[Variable] = []
        self._by_name: dict[str, int] = {}
        self.parameters = self._add(parameters.variables)
        self.state = self._add(states.variables)
        self.action = self._add(actions.variables)
        self.coupling = self._add(coupling.variables)
        self.next = self._add(
            [Variable(f"{variable.name}'", variable.values) for variable in states.variables]
        )
        self.real_valued = frozenset(self._by_name[name] for name in real_valued)
        self.unset = frozenset(self._by_name[name] for name in unset)
        self.sizes = [variable.size for variable in self.variables]

    def _add(self, variables: Sequence[Variable]) -> range:
        first = len(self.variables)
        for variable in variables:
            if variable.name in self._by_name:
                raise ModelError(f"variable {quoted(variable.name)}", "the name is used twice", "Rename one.")
            self._by_name[variable.name] = len(self.variables)
            self.variables.append(variable)
        return range(first, len(self.variables))

    def visible(self, slot: int) -> bool:
        """Whether the agent knows this variable when it acts: it is part of the state or the action."""
        return self.state.start <= slot < self.action.stop

    def find(self, name: str, readable: Sequence[range], where: str) -> int:
        """The slot of `name`, which must lie in one of the `readable` ranges."""
        slot = self._by_name.get(name)
        if slot is None:
            known = (self.variables[slot].name for slots in readable for slot in slots)
            raise ModelError(where, f"there is no such variable as {quoted(name)}", suggest(str(name), known))
        if not any(slot in slots for slots in readable):
            if slot in self.coupling and any(each.start == self.coupling.start for each in readable[3:]):
                raise ModelError(
                    where,
                    f"{quoted(name)} cannot be read here",
                    "Read only coupling variables declared earlier.",
                )
            kinds = {
                "parameters": self.parameters,
                "state variables": self.state,
                "action variables": self.action,
                "coupling variables": self.coupling,
                "next values": self.next,
            }
            usable = [kind for kind, slots in kinds.items() if slots and slots in readable]
            raise ModelError(where, f"{quoted(name)} cannot be read here", f"Use only {', '.join(usable)}.")
        return slot

    def find_all(self, names: Sequence[str], readable: Sequence[range], where: str) -> tuple[int, ...]:
        """The slots of a `given` list."""
        if isinstance(names, str) or len(set(names)) < len(names):
            raise ModelError(
                where, f"{quoted(names)} is not a list of distinct names", "List each variable once."
            )
        return tuple(self.find(name, readable, where) for name in names)

    def box(self, condition: Condition, readable: Sequence[range], where: str) -> Box:
        """A `when` condition as a box."""
        box = {}
        for name, wanted in condition.items():
            slot = self.find(name, readable, where)
            if slot in self.real_valued:
                raise untestable(name, where)
            values = wanted if isinstance(wanted, Collection) and not isinstance(wanted, str) else [wanted]
            box[slot] = mask_of(self.variables[slot].position(value, where) for value in values)
            if not box[slot]:
                raise ModelError(where, f"it allows no value of {quoted(name)}", "List at least one.")
        return box

    def values(self, slots: Sequence[int], context: Context) -> list[Value]:
        """The values of `slots` as the user wrote them."""
        return [self.variables[slot].values[context[slot]] for slot in slots]

    def describe(self, slots: Sequence[int], context: Context) -> str:
        """ "x=true, y=2", for a message."""
        pairs = zip(slots, self.values(slots, context), strict=True)
        return ", ".join(f"{self.variables[slot].name}={label(value)}" for slot, value in pairs)


def untestable(name: str, where: str) -> ModelError:
    """The error for a condition on a parameter that has no grid to stand on."""
    return ModelError(
        where,
        f"the parameter {quoted(name)} may be any number, so no case can be chosen by it",
        "Use it as a probability, or give it a list of values that holds its actual one.",
    )
