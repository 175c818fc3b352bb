"""What each member of a family would do in each state of a world, and which members are the most optimistic."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.world import World
from pacmdp.reference.agents.fast.pel_estimates import estimate
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.agents.fast.pel_plans import Plans, states_of_any_member
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.planning.float_solver import Floats, Integers


class Ranking(NamedTuple):
    """In each row of the world, the agent takes the action of the first parameter that has survived.

    parameters: by row, from the greatest V*(s) down, and then from the lowest action up. Neighbours that
        share an action may be in either order.
    actions: the lowest optimal action of each of those.
    is_safe: by parameter, whether its action is no mistake in any row.
    """

    parameters: Integers
    actions: Integers
    is_safe: NDArray[np.bool_]


class _WithoutTwins(Members):
    """An action that only repeats a lower one pays less here, so that floats need not settle their tie.

    That changes neither V* nor the lowest optimal action. A full queue has such twins in every member.
    """

    def __init__(self, members: Members) -> None:
        super().__init__(members.family, decomposed=members.decomposed)
        self._original = members.likelihoods

    def likelihoods(self, state: int, action: int) -> Mapping[Outcome, Sequence[Sequence[Fraction]]]:
        law = self._original(state, action)
        if all(
            law != self._original(state, lower) for lower in self.family.available(state) if lower < action
        ):
            return law
        fine = max(abs(outcome.reward) for outcome in law) or 1
        return {outcome._replace(reward=outcome.reward - fine): own for outcome, own in law.items()}


def rank_members(world: World, members: Members) -> Ranking:
    """Exact: where proved float bounds leave an action or an order open, the members are solved."""
    plans, states = Plans(members, world.gamma), states_of_any_member(members, list(world.states))
    bounds = estimate(_WithoutTwins(members), world.gamma, states)
    rows = np.searchsorted(states, world.states)
    low, high, actions = bounds.low.T[rows], bounds.high.T[rows], bounds.action.T[rows]
    order = np.empty(actions.shape, np.int64)
    for row, state in enumerate(world.states):
        own = actions[row]
        for theta in np.flatnonzero(own < 0).tolist():
            own[theta] = plans.optimal_actions(theta, state)[0]
        order[row] = np.argsort(-high[row], kind="stable")
        for group in _open_groups(order[row], low[row], high[row], own):
            group[:] = sorted(group.tolist(), key=lambda theta: (-plans.value(theta, state), own[theta]))
    is_mistake = world.arrays.is_mistake.reshape(len(world.states), -1)
    is_safe = ~np.any(np.take_along_axis(is_mistake, actions, axis=1), axis=0)
    return Ranking(order, np.ascontiguousarray(np.take_along_axis(actions, order, axis=1)), is_safe)


def _open_groups(order: Integers, low: Floats, high: Floats, actions: Integers) -> Iterator[Integers]:
    """Views of the stretches of `order` whose bounds overlap, and whose actions differ."""
    is_apart = high[order[1:]] < np.minimum.accumulate(low[order[:-1]])
    edges = np.concatenate([[0], np.flatnonzero(is_apart) + 1, [len(order)]])
    least, most = (extreme.reduceat(actions[order], edges[:-1]) for extreme in (np.minimum, np.maximum))
    return (order[edges[k] : edges[k + 1]] for k in np.flatnonzero(least < most))
