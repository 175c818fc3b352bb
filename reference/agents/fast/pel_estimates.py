"""V* of all members at once, in floats, with a proved error. Rewards are scaled into [-1, 1]."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pacmdp.reference.agents.fast.pel_members import Indices, Members
from pacmdp.reference.planning.available import available_flags
from pacmdp.reference.planning.float_solver import Floats, ListedMoves, scaled, solve_floats

_ENTRIES_IN_A_BATCH = 2**17


class Estimates(NamedTuple):
    """By parameter and state: low <= V* <= high, in one positive scale, and the only optimal action.

    The action is -1 where floats cannot prove that one is better than all others.
    """

    low: Floats
    high: Floats
    action: Indices


def estimate(members: Members, gamma: Fraction, states: Sequence[int]) -> Estimates:
    """The estimates on `states`, which no member leaves."""
    place = {state: number for number, state in enumerate(states)}
    laws = [
        members.likelihoods(state, action)
        for state in states
        for action in range(members.family.actions.size)
    ]
    outcomes, lengths = [outcome for law in laws for outcome in law], np.array(list(map(len, laws)))
    paid, _ = scaled([outcome.reward for outcome in outcomes])
    continues = np.array([not outcome.terminated for outcome in outcomes])
    successors = np.array([0 if each.terminated else place[each.next_state] for each in outcomes])
    by_component = zip(*(factors for law in laws for factors in law.values()), strict=True)
    factors = [
        np.array([[p.numerator / p.denominator for p in row] for row in rows]).T for rows in by_component
    ]
    unavailable = np.flatnonzero(~available_flags(members.family, states))

    def of_batch(parameters: slice) -> Estimates:
        chances = np.ones((len(range(members.size)[parameters]), len(outcomes)))
        for own, values in zip(factors, members.component_values, strict=True):
            chances *= own[values[parameters]]
        moves = ListedMoves(len(states), lengths, successors, chances * continues)
        moves.roundings += 2 * len(factors)
        rewards = np.add.reduceat(chances * paid, np.cumsum(lengths) - lengths, axis=1)
        rewards[:, unavailable] = -np.inf
        found = solve_floats(moves, rewards.reshape(len(chances), len(states), -1), gamma)
        best, error = found.values, found.error[:, None]
        action = np.where(found.contenders.sum(axis=2) == 1, found.q.argmax(axis=2), -1)
        return Estimates(best - error, best + error, action)

    batch = max(1, _ENTRIES_IN_A_BATCH // len(outcomes))
    parts = [of_batch(slice(first, first + batch)) for first in range(0, members.size, batch)]
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))
