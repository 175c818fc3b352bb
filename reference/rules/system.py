"""The dynamics, reward and termination of a rule-based model, for any value of its parameters."""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from pacmdp.reference.errors import InputError, LimitError, ModelError
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.rules.boxes import Budget, Context, contains
from pacmdp.reference.rules.cells import conditionals, possible_laws, possible_values
from pacmdp.reference.rules.components import count_components, identifier
from pacmdp.reference.rules.declarations import Condition, Term
from pacmdp.reference.rules.draws import Draw
from pacmdp.reference.rules.extremes import sum_range
from pacmdp.reference.rules.network import Network
from pacmdp.reference.rules.terms import Summand
from pacmdp.reference.structure import Structure

MAX_CHECKED_LAWS = 200_000
MAX_LISTED_OUTCOMES = 20_000


class System:
    """A `Network` with its reward terms and the conditions that end an episode."""

    def __init__(
        self, network: Network, reward: Sequence[Term] | None, terminal: Sequence[Condition]
    ) -> None:
        self.network = network
        self.laws_checked = False
        slots = network.slots
        self._summands = None
        if reward is not None:
            self._summands = [Summand(term, slots, f"reward, term {k}") for k, term in enumerate(reward, 1)]
        # Not the coupling variables: Strehl's agents must know the end as a function of (s, a, s').
        readable = [slots.state, slots.action, slots.next]
        self.endings = [
            slots.box(when, readable, f"terminal, case {k}") for k, when in enumerate(terminal, 1)
        ]

    def check_laws(self, truth: int = 0) -> None:
        """Evaluate each law wherever it can apply. A variable with too many is checked as it is used.

        A law that reads a parameter on no grid is evaluated as an expression, and at the parameters `truth`.
        """
        network, self.laws_checked = self.network, True
        network.availability.check_states()
        actual = dict(enumerate(network.parameters.positions(truth)))
        for draw in network.draws.values():
            if all(case.has_law for case in draw.cases) and any(case.varies for case in draw.cases):
                budget = Budget(MAX_CHECKED_LAWS, draw.where, "checking its laws")
                with suppress(LimitError):
                    for context in conditionals(network, draw, budget):
                        if draw.has_laws:
                            possible_laws(network, draw, context, budget)
                            continue
                        draw.forms(context)
                        if not network.slots.unset:
                            draw.law(context | actual)

    @cached_property
    def structure(self) -> Structure:
        """Each factor's d_i and N_i."""
        return count_components(self.network)

    @cached_property
    def reward_cover(self) -> RewardScale | None:
        """A range for the reward over available pairs, and all coupling values and next states, possible or not."""
        if self._summands is None:
            return None
        sizes, unavailable = self.network.slots.sizes, self.network.availability.terms
        wide = sum_range(self._summands, sizes)
        if unavailable and wide.width:
            with suppress(InputError):
                # Larger tables may have had to be split, so either range can be the better one.
                narrow = sum_range(self._summands, sizes, unavailable)
                return RewardScale(max(wide.low, narrow.low), min(wide.high, narrow.high))
        return wide

    @property
    def summands(self) -> Sequence[Summand]:
        """The reward's terms."""
        if self._summands is None:
            raise ModelError(
                "reward", "the model is structure-only and has none", "Give a reward to solve or run it."
            )
        return self._summands

    def dependencies(self, state: int, action: int) -> tuple[Hashable, ...]:
        """D(s, a, X_i) for each factor. It is the same under every parameter."""
        network = self.network
        context = network.context(0, state, action)
        return tuple(identifier(network, network.draws[slot], context) for slot in network.slots.next)

    def ends(self, state: int, action: int, next_state: int) -> bool:
        """Whether the episode ends on this transition."""
        network = self.network
        step = network.context(0, state, action)
        step.update(zip(network.slots.next, network.states.positions(next_state), strict=True))
        return any(contains(ending, step) for ending in self.endings)

    def outcome(self, step: Context) -> Outcome:
        """What is observed when every slot has the value in `step`."""
        network = self.network
        return Outcome(
            reward=sum((summand.amount(step) for summand in self.summands), Fraction(0)),
            next_state=network.states.index(step[slot] for slot in network.slots.next),
            terminated=any(contains(ending, step) for ending in self.endings),
            coupling=network.coupling.index(step[slot] for slot in network.slots.coupling),
        )

    def outcomes(self, parameter: int, state: int, action: int) -> dict[Outcome, Fraction]:
        """The joint law of one step."""
        context = self.network.context(parameter, state, action)
        drawn = list(self.network.draws)
        return {
            self.outcome(context | dict(zip(drawn, values, strict=True))): probability
            for values, probability in self.network.joint(drawn, context).items()
        }

    def outcomes_into(
        self,
        parameter: int,
        state: int,
        action: int,
        next_state: int,
        coupling: int | None,
        support: Callable[[Draw, Context], Collection[int]] | None = None,
    ) -> list[Outcome]:
        """The possible outcomes with this next state. Only coupling values that can explain it are listed.

        support: the values that a draw can give, in place of those that `parameter` allows.
        """
        network, slots, support = self.network, self.network.slots, support or self._support
        seen = dict(zip(slots.next, network.states.positions(next_state), strict=True))
        if coupling is not None:
            seen.update(zip(slots.coupling, network.coupling.positions(coupling), strict=True))
        steps = [network.context(parameter, state, action) | seen]
        for draw in self._pruning_order:
            if draw.slot in seen:
                steps = [step for step in steps if seen[draw.slot] in support(draw, step)]
            else:
                steps = [step | {draw.slot: value} for step in steps for value in support(draw, step)]
                if len(steps) > MAX_LISTED_OUTCOMES:
                    raise LimitError(
                        "coupling",
                        f"more than {MAX_LISTED_OUTCOMES:,} values could explain this step",
                        "Give the coupling values.",
                    )
        return [self.outcome(step) for step in steps]

    def _support(self, draw: Draw, step: Context) -> Collection[int]:
        """The values that `draw` can give. A parameter with no actual value may have any."""
        if self.network.slots.unset.isdisjoint(draw.reads):
            return draw.law(step)
        budget = Budget(MAX_CHECKED_LAWS, draw.where, "finding its possible values")
        return possible_values(self.network, draw, step, budget)

    @cached_property
    def _pruning_order(self) -> list[Draw]:
        """Each next value straight after the last coupling variable that it reads."""
        coupling = self.network.slots.coupling
        return sorted(
            self.network.draws.values(),
            key=lambda draw: draw.slot if draw.slot in coupling else max(draw.couplings, default=-1),
        )

    def mean_amount(self, summand: Summand, context: Context) -> Fraction:
        """What one term pays on average."""
        if not summand.drawn:
            return summand.amount(context)
        drawn = self.network.with_couplings(summand.drawn)
        mean = Fraction(0)
        for values, probability in self.network.joint(drawn, context).items():
            mean += probability * summand.amount(context | dict(zip(drawn, values, strict=True)))
        return mean

    def narrowest_range(self, parameters: Sequence[int], *, means: bool) -> RewardScale | None:
        """The exact range under `parameters`, where the model is small enough. Otherwise the cover."""
        network = self.network
        random = self._summands is not None and any(summand.drawn for summand in self._summands)
        pairs = network.states.size * network.actions.size
        if not random or not network.has_laws or parameters[MAX_LISTED_OUTCOMES // pairs :]:
            return self.reward_cover
        budget = Budget(MAX_LISTED_OUTCOMES, "reward", "listing the outcomes")
        rewards = []
        try:
            for parameter in parameters:
                for pair in range(pairs):
                    law = self.outcomes(parameter, *divmod(pair, network.actions.size))
                    budget.spend(len(law))
                    mean = sum((outcome.reward * p for outcome, p in law.items()), Fraction(0))
                    rewards += [mean] if means else [outcome.reward for outcome in law]
        except LimitError:
            return self.reward_cover
        return RewardScale.around(rewards)
