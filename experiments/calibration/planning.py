"""Policy iteration in floats. Its answers carry a margin for error, and a verdict in doubt is found exactly."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.compiling import compiled
from pacmdp.experiments.rounding import relative_error
from pacmdp.experiments.world import Floats, Integers
from pacmdp.reference.errors import InputError, LimitError
from pacmdp.reference.exact import brief
from pacmdp.reference.planning.guess import float_policy
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.solver import Solution, solve_table

Choices = NDArray[np.bool_]

MAX_STATES = 2_000
MAX_ENTRIES = 2_000_000
_MAX_HORIZON = 10**6
# With fewer margins than this in epsilon, many draws need exact solutions, which only a small model allows.
_MARGINS_IN_EPSILON = 1_000
_FEW_STATES = 100
# Roundings in one term of a backup: a quotient and a product for each factor, and a few more.
_ROUNDINGS = 64


class Equations(NamedTuple):
    """A pair is `row * actions + action`, and its entries run from `first[pair]` up to `first[pair + 1]`.

    Chances may sum to less than 1: the rest is the chance of stopping.
    rounding: the most that floats can add to one backup.
    """

    first: Integers
    successor: NDArray[np.uint32]
    chance: Floats
    reward: Floats
    gamma: float
    rounding: float


class Judge:
    """The true model, which says whether a plan is epsilon-optimal. Its unit is the largest |R(s, a)|."""

    def __init__(self, table: Table, gamma: Fraction, epsilon: Fraction) -> None:
        rows = [row for own in table.values() for row in own]
        first = np.cumsum([0, *(len(row.successors) for row in rows)])
        _check_size(len(table), int(first[-1]), gamma)
        self._table, self._gamma, self._epsilon = table, gamma, epsilon
        self.unit = max(abs(row.reward) for row in rows) or Fraction(1)
        row_of, horizon = {state: row for row, state in enumerate(table)}, 1 / (1 - gamma)
        self.truth = Equations(
            first,
            np.fromiter((row_of[each] for row in rows for each in row.successors), np.uint32),
            np.fromiter((weight / row.total for row in rows for weight in row.weights), np.float64),
            np.array([float(row.reward / self.unit) for row in rows]),
            float(gamma),
            relative_error(int(np.diff(first).max()) + _ROUNDINGS) * float(horizon),
        )
        self._every_action = np.ones((len(table), len(rows) // len(table)), np.bool_)
        self._policy = np.array(list(map(float_policy(table, gamma).__getitem__, table)))
        q, margin = _solve(self.truth, self._every_action, self._policy)
        if len(table) > _FEW_STATES and epsilon < _MARGINS_IN_EPSILON * Fraction(margin) * self.unit:
            raise InputError(
                "epsilon",
                f"{brief(epsilon)} is too small for floats to judge beside these rewards, at this gamma",
                "Use a larger epsilon or a smaller gamma.",
            )
        # No policy loses more than twice the horizon, so the cap only keeps the float finite.
        self._least_values = q.max(axis=1) - float(min(epsilon / self.unit, 4 * horizon))
        self._margin = 2 * margin  # The second covers the rounding of epsilon.

    @property
    def cost(self) -> int:
        """About how many operations one plan and its judgement take."""
        return 10 * (len(self.truth.chance) + len(self._policy) ** 2)

    def plan_fails(self, believed: Equations, exactly: Callable[[], Table]) -> bool:
        """Whether some optimal policy of `believed` fails. `exactly` gives that model without rounding."""
        q, margin = _solve(believed, self._every_action, self._policy.copy())
        choices = q >= q.max(axis=1, keepdims=True) - 2 * margin
        verdict = self._float_verdict(choices)
        if verdict is False or (verdict and choices.sum() == len(choices)):
            return verdict
        # Some of the choices may not be optimal. That is no matter if even the best policy among them fails.
        best, error = _solve(self.truth, choices, choices.argmax(axis=1))
        if np.any(best.max(axis=1) + error + self._margin < self._least_values):
            return True
        guess = dict(zip(self._table, q.argmax(axis=1).tolist(), strict=True))
        plan = solve_table(exactly(), self._gamma, guess)
        for own, state in zip(choices, self._table, strict=True):
            own[:] = False
            own[list(plan.optimal_actions(state))] = True
        return self.fails(choices)

    def fails(self, choices: Choices) -> bool:
        """Whether some policy that keeps to `choices` loses more than epsilon at some state."""
        verdict = self._float_verdict(choices)
        if verdict is not None:
            return verdict
        negated = {
            state: [row._replace(reward=-row.reward) for row, chosen in zip(rows, own, strict=True) if chosen]
            for (state, rows), own in zip(self._table.items(), choices, strict=True)
        }
        worst = solve_table(negated, self._gamma)
        return any(self._optimal.value(state) + worst.value(state) > self._epsilon for state in negated)

    def _float_verdict(self, choices: Choices) -> bool | None:
        """As `fails`, or None if rounding could change the answer."""
        # The worst such policy is the best one for the negated rewards.
        q, error = _solve(self.truth._replace(reward=-self.truth.reward), choices, choices.argmax(axis=1))
        spare = float((-q.max(axis=1) - self._least_values).min())
        return spare < 0 if abs(spare) > error + self._margin else None

    @cached_property
    def _optimal(self) -> Solution:
        return solve_table(self._table, self._gamma)


def _check_size(states: int, entries: int, gamma: Fraction) -> None:
    if states > MAX_STATES or entries > MAX_ENTRIES:
        raise LimitError(
            "states",
            f"{states:,} can be reached, by {entries:,} transitions, which is too many to plan for in every draw",
            f"Use a model with at most {MAX_STATES:,} states and {MAX_ENTRIES:,} transitions.",
        )
    if (1 - gamma) * _MAX_HORIZON < 1:
        raise LimitError("gamma", "it is too near 1 for floats", f"Use at most 1 - 1/{_MAX_HORIZON}.")


@compiled
def _solve(equations: Equations, choices: Choices, policy: Integers) -> tuple[Floats, float]:
    """Q* over `choices` (minus infinity elsewhere), and a bound on its error. `policy` is improved in place.

    The bound comes from Bellman's residual, so it holds even if the search is cut short.
    """
    first, successor, chance, reward, gamma, rounding = equations
    states, actions = choices.shape
    q, matrix, values = np.empty((states, actions)), np.empty((states, states)), np.empty(states)
    residual = 0.0
    for _ in range(states + 100):
        _evaluate(equations, policy, actions, matrix, values)
        improved, residual = False, 0.0
        for row in range(states):
            best = policy[row]
            for action in range(actions):
                pair, ahead = row * actions + action, 0.0
                if choices[row, action]:
                    for entry in range(np.uint64(first[pair]), np.uint64(first[pair + 1])):
                        ahead += chance[entry] * values[successor[entry]]
                q[row, action] = reward[pair] + gamma * ahead if choices[row, action] else -np.inf
            for action in range(actions):
                if q[row, action] > q[row, best]:
                    best = action
            residual = max(residual, abs(q[row, best] - values[row]))
            if q[row, best] > q[row, policy[row]] + rounding:
                improved, policy[row] = True, best
        if not improved:
            break
    return q, (residual + rounding) / (1 - gamma)


@compiled
def _evaluate(equations: Equations, policy: Integers, actions: int, matrix: Floats, values: Floats) -> None:
    """Gaussian elimination. I - gamma T is diagonally dominant, so it needs no pivoting."""
    states = len(policy)
    for row in range(states):
        pair, own = row * actions + policy[row], matrix[row]
        for column in range(states):
            own[column] = column == row
        for entry in range(equations.first[pair], equations.first[pair + 1]):
            own[equations.successor[entry]] -= equations.gamma * equations.chance[entry]
        values[row] = equations.reward[pair]
        for earlier in range(row):
            if own[earlier] != 0:
                times = own[earlier] / matrix[earlier, earlier]
                values[row] -= times * values[earlier]
                # Unsigned indices need no test for wrapping, which lets the loop be vectorised.
                for column in range(np.uint64(earlier + 1), np.uint64(states)):
                    own[column] -= times * matrix[earlier, column]
    for row in range(states - 1, -1, -1):
        total = values[row]
        for column in range(row + 1, states):
            total -= matrix[row, column] * values[column]
        values[row] = total / matrix[row, row]
