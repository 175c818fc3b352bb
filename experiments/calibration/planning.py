"""Plans are made and judged in floats, with a margin for error. A verdict in doubt is found exactly."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from pacmdp.experiments.calibration.moves import CompiledMoves
from pacmdp.reference.errors import InputError, LimitError, TooLargeError
from pacmdp.reference.exact import brief
from pacmdp.reference.planning.draw_graph import DrawGraph, mean_under
from pacmdp.reference.planning.float_solver import (
    Flags,
    Floats,
    Integers,
    rounded_table,
    scaled,
    solve_floats,
)
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.solver import Solution, solve_table

MAX_STATES = 2_000
MAX_ENTRIES = 2_000_000
_MAX_HORIZON = 10**6
# With fewer margins than this in epsilon, many draws need exact solutions, which only a small model allows.
_MARGINS_IN_EPSILON = 1_000
_FEW_STATES = 100


class Judge:
    """The true model, which says whether a plan is epsilon-optimal.

    A plan's *choices* flag, by state and action, what it may do. It fails if some policy that keeps to them
    loses more than epsilon at some state.

    values: V* in floats, in units of `unit`, which is the largest |R(s, a)|.
    """

    def __init__(self, table: Table, gamma: Fraction, epsilon: Fraction) -> None:
        _check_size(len(table), sum(len(row.successors) for rows in table.values() for row in rows))
        if (1 - gamma) * _MAX_HORIZON < 1:
            raise LimitError("gamma", "it is too near 1 for floats", f"Use at most 1 - 1/{_MAX_HORIZON}.")
        self.table, self.gamma, self._epsilon = table, gamma, epsilon
        self._moves, self._rewards, self.unit = rounded_table(table)
        best = solve_floats(self._moves, self._rewards, gamma)
        self.values, self._margin = best.values[0], float(best.error[0])
        if len(table) > _FEW_STATES:
            check_epsilon(epsilon, Fraction(self._margin) * self.unit)
        # No policy loses more than twice the horizon, so the cap only keeps the float finite.
        allowed = float(min(epsilon / self.unit, 4 / (1 - gamma)))
        self._least_values = best.values - allowed
        # A policy loses at least the gap V* - Q* of each action that it takes, and at most the largest / (1 - gamma).
        gaps, doubt = self.values[:, None] - best.q[0], 2 * self._margin
        self._harmless, self._fatal = gaps + doubt < allowed * float(1 - gamma), gaps - doubt > allowed

    def plans_fail(self, contenders: Flags, exactly: Callable[[int], Flags]) -> list[bool]:
        """Whether each plan fails. Its choices are some of its `contenders`, and `exactly` finds which."""
        failed = (~contenders | self._fatal).all(axis=2).any(axis=1)
        unsettled = np.flatnonzero(~failed & (contenders & ~self._harmless).any(axis=(1, 2))).tolist()
        if distinct := {contenders[k].tobytes(): contenders[k] for k in unsettled}:
            verdicts = dict(
                zip(distinct, self._float_verdicts(np.array(list(distinct.values()))), strict=True)
            )
            for k in unsettled:
                verdict = verdicts[contenders[k].tobytes()]
                failed[k] = self.fails(exactly(k)) if verdict is None else verdict
        return list(map(bool, failed))

    def fails(self, choices: Flags) -> bool:
        """Whether the plan with exactly these choices fails."""
        if sign := self._spare(choices[None], -1)[0]:
            return bool(sign < 0)
        negated = {
            state: [row._replace(reward=-row.reward) for row, chosen in zip(rows, own, strict=True) if chosen]
            for (state, rows), own in zip(self.table.items(), choices, strict=True)
        }
        worst = solve_table(negated, self.gamma)
        return any(self._optimal.value(state) + worst.value(state) > self._epsilon for state in negated)

    def _float_verdicts(self, contenders: Flags) -> list[bool | None]:
        """A plan passes if the worst policy among its contenders does, and fails if even the best one does."""
        worst = self._spare(contenders, -1)
        best, several = worst.copy(), (worst < 0) & (contenders.sum(axis=2) > 1).any(axis=1)
        if several.any():
            best[several] = self._spare(contenders[several], 1)
        return [
            False if low > 0 else True if high < 0 else None for low, high in zip(worst, best, strict=True)
        ]

    def _spare(self, choices: Flags, direction: int) -> Floats:
        """For each plan, the sign of epsilon less the loss, or 0 if rounding could change it.

        The loss is that of the best policy among the choices, or with a `direction` of -1 that of the worst.
        """
        rewards = np.where(choices, direction * self._rewards, -np.inf)
        found = solve_floats(self._moves, rewards, self.gamma, direction * self.values)
        spare: Floats = (direction * found.values - self._least_values).min(axis=1)
        return np.where(abs(spare) > found.error + self._margin, np.sign(spare), 0)

    @cached_property
    def _optimal(self) -> Solution:
        return solve_table(self.table, self.gamma)


class Planner:
    """Plans from counts as f-Rmax does, and has the plans judged.

    The graph may hold more states than the judge's: those that only outcomes of true chance 0 lead to.
    truth: the true chance of each cell. unit: the largest reward in size.
    cost: about how many operations one plan and its judgement take.
    """

    def __init__(self, judge: Judge, graph: DrawGraph) -> None:
        self.judge, self.graph, self._known = judge, graph, np.array(graph.known_chances, np.float64)
        self._paid, self.unit = scaled(graph.rewards)
        by_pair = graph.sweep(np.ones(graph.end), mean_under(np.ones(graph.first_cell[-1])))
        _check_size(graph.end, paths := int(by_pair.sum()))
        self._paths = by_pair.astype(np.int64)
        self.cost = 10 * (paths + graph.end**2)
        self.truth = np.array(graph.true_chances(), np.float64)
        self._judged_rows = np.searchsorted(graph.states, list(judge.table))
        self._start = np.zeros(graph.end)
        self._start[self._judged_rows] = judge.values * float(judge.unit / self.unit)

    def failures(
        self, counts: Integers, m: int, unknown: Flags | None = None, max_value: Fraction = Fraction(0)
    ) -> list[bool]:
        """For each line of `counts`, which has one for each cell of a component, whether its plan fails.

        unknown: by line, the components with fewer than m samples. They are worth `max_value`.
        """
        graph, top = self.graph, float(max_value / self.unit)
        chances = np.hstack((counts / m, np.tile(self._known, (len(counts), 1))))
        if unknown is None and not graph.edge_reward.any():
            means = np.tile(self._paid[graph.root_reward], len(counts))
        else:
            means = graph.mean_rewards(chances, self._paid, unknown, top)
        rewards = means.reshape(len(counts), graph.end, -1)
        moves = CompiledMoves(
            graph, chances if unknown is None else graph.without(chances, unknown), self._paths
        )
        plans = solve_floats(moves, rewards, self.judge.gamma, self._start, len(graph.levels) + 1 + abs(top))

        def exactly(line: int) -> Flags:
            table = self.exact_table(counts[line], m, None if unknown is None else unknown[line], max_value)
            guess = dict(zip(graph.states, plans.q[line].argmax(axis=1).tolist(), strict=True))
            optimal = map(solve_table(table, self.judge.gamma, guess).optimal_actions, self.judge.table)
            return np.array([[action in own for action in range(graph.actions)] for own in optimal])

        return self.judge.plans_fail(plans.contenders[:, self._judged_rows], exactly)

    def unfilled(self, unknown: Flags) -> list[bool]:
        """For each line of `unknown`, whether a pair that is judged can truly draw from such a component."""
        graph, possible = self.graph, np.tile(np.sign(self.truth), (len(unknown), 1))
        paths = graph.mean_rewards(possible, 0 * self._paid, unknown, 1).reshape(len(unknown), graph.end, -1)
        return [bool(each.any()) for each in paths[:, self._judged_rows]]

    def exact_table(self, counts: Integers, m: int, unknown: Flags | None, max_value: Fraction) -> Table:
        """The agent's model, from one line of counts."""
        chances = [*map(partial(Fraction, denominator=m), counts.tolist()), *self.graph.known_chances]
        return self.graph.exact_table(chances, unknown, max_value)


def check_epsilon(epsilon: Fraction, error: Fraction) -> None:
    """Refuse an epsilon so near the `error` of V* that floats would leave many verdicts open."""
    if epsilon < _MARGINS_IN_EPSILON * error:
        raise InputError(
            "epsilon",
            f"{brief(epsilon)} is too small for floats to judge beside these rewards, at this gamma",
            "Use a larger epsilon or a smaller gamma.",
        )


def _check_size(states: int, entries: int) -> None:
    if states > MAX_STATES or entries > MAX_ENTRIES:
        raise TooLargeError(
            "states",
            f"{states:,} can be reached, by {entries:,} transitions, which is too many to plan for in every draw",
            f"Use a model with at most {MAX_STATES:,} states and {MAX_ENTRIES:,} transitions.",
        )
