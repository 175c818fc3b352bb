"""Exact policy iteration.

V(s) = max over a of Q(s, a), where Q(s, a) = R(s, a) + gamma * sum over s' of T(s' | s, a) V(s').
A policy is evaluated exactly, and accepted only when integer comparisons show that no action improves on it.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from operator import mul

from pacmdp.reference.planning import linear
from pacmdp.reference.planning.ratios import Ratio, backup, to_fraction
from pacmdp.reference.planning.rows import Row, Table

_SCREEN_BITS = 128
_FEW_SUCCESSORS = 8
_ONLY_ACTION = (0,)


class Values:
    """An exact value for each state of a table."""

    def __init__(self, ratios: Mapping[int, Ratio], gamma: Ratio) -> None:
        self._ratios, self._gamma = ratios, gamma
        self._fractions: dict[int, Fraction] = {}

    def __contains__(self, state: object) -> bool:
        return state in self._ratios

    def value(self, state: int) -> Fraction:
        """V(s)."""
        if state not in self._fractions:
            self._fractions[state] = to_fraction(self._ratios[state])
        return self._fractions[state]

    def backup(self, row: Row) -> Fraction:
        """The row's reward, plus gamma times the expected value of its successor."""
        return to_fraction(backup(row, self._gamma, self._ratios)) if row.successors else row.reward


class Solution(Values):
    """The optimal values of `table`, which must not change afterwards."""

    def __init__(
        self, table: Table, ratios: Mapping[int, Ratio], gamma: Ratio, optimal: Mapping[int, tuple[int, ...]]
    ) -> None:
        super().__init__(ratios, gamma)
        self.table = table
        self._optimal = optimal

    @cached_property
    def policy(self) -> Mapping[int, int]:
        """The lowest optimal action of each state."""
        return {state: self.optimal_actions(state)[0] for state in self.table}

    def optimal_actions(self, state: int) -> tuple[int, ...]:
        """Every action that attains V*(s), in order."""
        return self._optimal[state] if len(self.table[state]) > 1 else _ONLY_ACTION

    def q(self, state: int) -> tuple[Fraction, ...]:
        """Q*(s, a) for each action."""
        optimal = self.optimal_actions(state)
        return tuple(
            self.value(state) if action in optimal else self.backup(row)
            for action, row in enumerate(self.table[state])
        )


def solve_table(table: Table, gamma: Fraction, guess: Mapping[int, int] | None = None) -> Solution:
    """Solve `table` for a gamma in [0, 1). `guess` is a policy to start from, and may be partial or wrong."""
    discount = gamma.as_integer_ratio()
    choosing = [state for state, rows in table.items() if len(rows) > 1]
    if not guess and len(choosing) > linear.SMALL:
        from pacmdp.reference.planning.float_solver import float_policy

        guess = float_policy(table, gamma)
    policy = dict.fromkeys(table, 0)
    if guess:
        policy |= {state: guess[state] for state in choosing if 0 <= guess.get(state, -1) < len(table[state])}
    while True:
        values = linear.evaluate({state: table[state][action] for state, action in policy.items()}, discount)
        optimal = _improve(table, discount, choosing, policy, values)
        if optimal is not None:
            return Solution(table, values, discount, optimal)
        # Sweeping each way in turn carries a gain along a whole chain of states, whichever way it runs.
        choosing.reverse()


def _improve(
    table: Table, gamma: Ratio, states: list[int], policy: dict[int, int], values: dict[int, Ratio]
) -> dict[int, tuple[int, ...]] | None:
    """The optimal actions, if `values` meets Bellman's equation. Otherwise None, and `policy` is improved.

    An action changes only for a strict gain, so ties cannot cause a cycle. A state's gain may be passed
    on at once: values only rise, so they stay at or below those of the new policy.
    """
    screen = _Screen(values, gamma) if len(states) > linear.SMALL else None
    optimal = {}
    improved = False
    for state in states:
        rows, current = table[state], policy[state]
        best, tied = values[state], [current]
        for action, row in enumerate(rows):
            if action == current or (screen and screen.is_worse(state, row)):
                continue
            q = backup(row, gamma, values)
            gain = q[0] * best[1] - best[0] * q[1]
            if gain > 0:
                best, tied = q, [action]
            elif gain == 0:
                tied.append(action)
        if tied[0] != current:
            improved, policy[state] = True, tied[0]
            # Not from wide rows: there, a denominator of its own for each state costs more than it saves.
            if screen and len(rows[tied[0]].successors) <= _FEW_SUCCESSORS:
                values[state] = best
                screen.update(state, best)
        optimal[state] = tuple(sorted(tied))
    return None if improved else optimal


class _Screen:
    """Values rounded down to a binary grid, which rule out most actions without touching long numbers."""

    def __init__(self, values: Mapping[int, Ratio], gamma: Ratio) -> None:
        self._gamma = gamma
        self._floors: dict[int, int] = {}
        for state, value in values.items():
            self.update(state, value)

    def update(self, state: int, value: Ratio) -> None:
        self._floors[state] = int((value[0] << _SCREEN_BITS) // value[1])

    def is_worse(self, state: int, row: Row) -> bool:
        """True only if the row's backup is below V(s): each of the three floors here loses less than 1."""
        ahead: int = sum(map(mul, row.weights, map(self._floors.__getitem__, row.successors)))
        paid = (row.reward.numerator << _SCREEN_BITS) // row.reward.denominator
        return bool(paid + self._gamma[0] * ahead // (self._gamma[1] * row.total) + 3 <= self._floors[state])
