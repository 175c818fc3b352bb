"""V*_theta and the optimal actions of every member. Only those that float bounds cannot settle are solved."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from pacmdp.reference import laws
from pacmdp.reference.agents.fast.pel_estimates import estimate
from pacmdp.reference.agents.fast.pel_members import Indices, Members
from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning.reachability import reachable
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.solver import Solution, solve_table

MAX_OUTCOMES = 300_000
MAX_PROBABILITIES = 50_000_000
SAMPLED_OUTCOMES = 30_000


class _Region:
    """Some states that no member leaves, with what is known of each member there."""

    def __init__(self, members: Members, gamma: Fraction, states: Sequence[int]) -> None:
        self.place = {state: number for number, state in enumerate(states)}
        self.estimates = estimate(members, gamma, states)
        self.solutions: dict[int, Solution] = {}


class Plans:
    """Planning starts from the start states, and is extended when another state is asked about."""

    def __init__(self, members: Members, gamma: Fraction) -> None:
        self.members, self._gamma = members, gamma
        self._regions: dict[int, _Region] = {}
        self._plan_from(list(members.family.start))

    def value(self, parameter: int, state: int) -> Fraction:
        """V*_theta(s)."""
        return self._solution(parameter, state).value(state)

    def optimal_actions(self, parameter: int, state: int) -> tuple[int, ...]:
        """Every action that is optimal in `state` under `parameter`."""
        region = self._region(state)
        action = int(region.estimates.action[parameter, region.place[state]])
        if action >= 0:
            return (action,)
        return self.members.family.only_available(
            state, self._solution(parameter, state).optimal_actions(state)
        )

    def optimistic(self, parameters: Indices, state: int) -> list[int]:
        """Each of `parameters` that maximises V*_theta(s)."""
        contenders: list[int] = self._contenders(parameters, state).tolist()
        if len(contenders) == 1:
            return contenders
        values = [self.value(theta, state) for theta in contenders]
        best = max(values)
        return [theta for theta, value in zip(contenders, values, strict=True) if value == best]

    def optimistic_optimal_actions(self, parameters: Indices, state: int) -> tuple[int, ...]:
        """Steps 2 and 3: every optimal action of every optimistic one of `parameters`, in rising order."""
        region = self._region(state)
        actions = region.estimates.action[self._contenders(parameters, state), region.place[state]]
        # If all that may be optimistic have the same single optimal action, it does not matter which is.
        if 0 <= actions.min() == actions.max():
            return (int(actions[0]),)
        optimistic = self.optimistic(parameters, state)
        return tuple(sorted({a for theta in optimistic for a in self.optimal_actions(theta, state)}))

    def _contenders(self, parameters: Indices, state: int) -> Indices:
        region = self._region(state)
        low, high, place = region.estimates.low, region.estimates.high, region.place[state]
        contenders: Indices = parameters[high[parameters, place] >= low[parameters, place].max()]
        return contenders

    def _region(self, state: int) -> _Region:
        if state not in self._regions:
            self._plan_from([int(state)])
        return self._regions[state]

    def _plan_from(self, roots: Sequence[int]) -> None:
        states = states_of_any_member(self.members, roots)
        self._regions.update(dict.fromkeys(states, _Region(self.members, self._gamma, states)))

    def _solution(self, parameter: int, state: int) -> Solution:
        region = self._region(state)
        if parameter not in region.solutions:
            theta = [int(values[parameter]) for values in self.members.component_values]
            actions = range(self.members.family.actions.size)
            table = {own: [self._row(theta, own, action) for action in actions] for own in region.place}
            region.solutions[parameter] = solve_table(table, self._gamma)
        return region.solutions[parameter]

    def _row(self, theta: Sequence[int], state: int, action: int) -> Row:
        law = [
            (outcome, math.prod(map(lambda own, value: own[value], factors, theta), start=laws.ONE))
            for outcome, factors in self.members.likelihoods(state, action).items()
        ]
        moves = laws.merge((outcome.next_state, p) for outcome, p in law if not outcome.terminated)
        reward = sum((outcome.reward * p for outcome, p in law if outcome.reward), Fraction(0))
        return Row(reward, list(moves), *laws.integer_weights(moves.values()))


def states_of_any_member(members: Members, roots: Sequence[int]) -> list[int]:
    """The states that some members can reach between them, in rising order."""
    family, most = members.family, min(MAX_OUTCOMES, MAX_PROBABILITIES // members.size)
    pairs = listed = found = 0

    def check(states: int) -> None:
        nonlocal found
        found = states
        # To refuse early, count the pairs still unlisted: at first as one outcome each, then at the mean.
        each = listed // pairs if listed > SAMPLED_OUTCOMES else 1
        if listed + (found * family.actions.size - pairs) * each > most:
            raise LimitError(
                family.name,
                f"its reachable pairs are on course for more than {most:,} outcomes in all, which is the"
                f" most that PEL and D-PEL plan for with {members.size:,} parameter values",
                "Use fewer states or a coarser grid.",
            )

    def successors(state: int) -> Iterator[int]:
        nonlocal pairs, listed
        for action in range(family.actions.size):
            outcomes = members.likelihoods(state, action)
            pairs, listed = pairs + 1, listed + len(outcomes)
            check(found)
            yield from (outcome.next_state for outcome in outcomes if not outcome.terminated)

    return reachable(roots, successors, check)
