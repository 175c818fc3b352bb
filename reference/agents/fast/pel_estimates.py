"""V* of all members at once, in floats, with a proved error.

Rewards are scaled into [-1, 1]. For any v, |v - V*| <= |Tv - v| / (1 - gamma) in the maximum norm, where T
is the Bellman operator, and Q* is no further from the backup of v. So nothing rests on how v was found:
only the rounding of that one backup has to be bounded.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from pacmdp.reference.agents.fast.pel_members import Indices, Members

Floats: TypeAlias = NDArray[np.float64]

_ENTRIES_IN_A_BATCH = 2**17
_MAX_ROUNDS = 50
_LEAST_STOPPING_CHANCE = Fraction(1, 2**40)
_EPSILON = 2.0**-52


class Estimates(NamedTuple):
    """By parameter and state: low <= V* <= high, in one positive scale, and the only optimal action.

    The action is -1 where floats cannot prove that one is better than all others.
    """

    low: Floats
    high: Floats
    action: Indices


def estimate(members: Members, gamma: Fraction, states: Sequence[int]) -> Estimates:
    """The estimates on `states`, which no member leaves."""
    listing = _Listing(members, states)
    batch = max(1, _ENTRIES_IN_A_BATCH // len(listing.pair))
    parts = [
        _estimate_batch(listing, gamma, np.arange(first, min(first + batch, members.size)))
        for first in range(0, members.size, batch)
    ]
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))


class _Listing:
    """Every outcome of every pair, as arrays."""

    def __init__(self, members: Members, states: Sequence[int]) -> None:
        self.states, self.actions = len(states), members.family.actions.size
        self._component_values = members.component_values
        place = {state: number for number, state in enumerate(states)}
        laws = [members.likelihoods(state, action) for state in states for action in range(self.actions)]
        outcomes = [outcome for law in laws for outcome in law]
        unit = max(abs(outcome.reward) for outcome in outcomes) or 1
        self.pair = np.repeat(np.arange(len(laws)), [len(law) for law in laws])
        self._reward = np.array([float(outcome.reward / unit) for outcome in outcomes])
        self._continues = np.array([not outcome.terminated for outcome in outcomes])
        self._successor = np.array([0 if each.terminated else place[each.next_state] for each in outcomes])
        by_component = zip(*(factors for law in laws for factors in law.values()), strict=True)
        self._factors = [
            np.array([[p.numerator / p.denominator for p in row] for row in rows]).T for rows in by_component
        ]
        # The most roundings between an exact input and one backed-up value.
        self.roundings = 2 * max(map(len, laws)) + 2 * len(self._factors) + 8

    def side_by_side(self, parameters: Indices) -> tuple[Floats, Any]:
        """The mean rewards and the sparse transition matrix of one MDP that holds each member as a block."""
        chance = np.ones((len(parameters), len(self.pair)))
        for factors, values in zip(self._factors, self._component_values, strict=True):
            chance *= factors[values[parameters]]
        first_state = self.states * np.arange(len(parameters))[:, None]
        rows = (first_state * self.actions + self.pair).ravel()
        columns = (first_state + self._successor).ravel()
        size = self.states * len(parameters)
        moves = sparse.csr_matrix(
            ((chance * self._continues).ravel(), (rows, columns)), (size * self.actions, size)
        )
        moves.eliminate_zeros()
        return np.asarray(np.bincount(rows, (chance * self._reward).ravel()), np.float64), moves


def _estimate_batch(listing: _Listing, gamma: Fraction, parameters: Indices) -> Estimates:
    rewards, moves = listing.side_by_side(parameters)
    stopping = 1 - gamma
    guess = _policy_iteration(rewards, moves, float(1 - max(stopping, _LEAST_STOPPING_CHANCE)))
    q = (rewards + float(gamma) * (moves @ guess)).reshape(len(parameters), listing.states, listing.actions)
    guess, best = guess.reshape(len(parameters), listing.states), q.max(axis=2)
    rounding = listing.roundings * _EPSILON * (1 + abs(guess).max(axis=1, keepdims=True))
    residual = abs(best - guess).max(axis=1, keepdims=True)
    horizon = float(1 / stopping) if stopping >= _LEAST_STOPPING_CHANCE else np.inf
    # Twice the bound, which covers the rounding of the bound itself and of the comparisons with it.
    error = 2 * (residual + 2 * rounding) * horizon
    contenders = (q >= (best - 2 * error)[:, :, None]).sum(axis=2)
    return Estimates(best - error, best + error, np.where(contenders == 1, q.argmax(axis=2), -1))


def _policy_iteration(rewards: Floats, moves: Any, gamma: float) -> Floats:
    """A guess at V*. A poor one only widens the bounds, so running out of rounds is harmless."""
    size = moves.shape[1]
    states, actions = np.arange(size), len(rewards) // size
    policy = rewards.reshape(size, actions).argmax(axis=1)
    for _ in range(_MAX_ROUNDS):
        rows = states * actions + policy
        values: Floats = np.nan_to_num(spsolve(sparse.identity(size) - gamma * moves[rows], rewards[rows]))
        q = (rewards + gamma * (moves @ values)).reshape(size, actions)
        better = q.max(axis=1) > q[states, policy] + 64 * _EPSILON * (1 + abs(values))
        if not better.any():
            break
        policy = np.where(better, q.argmax(axis=1), policy)
    return values
