"""An agent's planner: the exact fixed point of its equations, on the states that it is asked about."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Self

from pacmdp.reference.agents.strehl import solve_clipped
from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning.effort import begin_plan
from pacmdp.reference.planning.reachability import reachable
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.solver import Solution, solve_table

Rows = Callable[[int], Sequence[Row]]

MAX_ENTRIES = 10**7


class ExactPlanner:
    """Solves Q(s, a) = reward + gamma * sum of T(s') max Q(s', .), cut off at `ceiling` if there is one.

    A plan holds until `forget` is called. The last policy and clipped set only start the next search.
    """

    def __init__(self, gamma: Fraction, ceiling: Fraction | None) -> None:
        self.gamma, self.ceiling = gamma, ceiling
        self._solutions: dict[int, Solution] = {}
        self._policy: Mapping[int, int] = {}
        self._clipped: frozenset[int] = frozenset()

    def forget(self) -> None:
        """The agent's model has changed."""
        self._solutions = {}

    def copy(self) -> Self:
        """A planner that can forget separately."""
        twin = copy.copy(self)
        twin._solutions = dict(self._solutions)
        return twin

    def q_values(self, state: int, rows_of: Rows) -> tuple[Fraction, ...]:
        """Q(state, .) in the model whose rows `rows_of` gives."""
        begin_plan()
        rows = rows_of(state)
        needed = {state}.union(*(row.successors for row in rows))
        solution = self._solutions.get(state)
        if solution is None or not all(each in solution for each in needed):
            table = self._table(needed, rows_of)
            solution = self._solve(table)
            self._solutions.update(dict.fromkeys(table, solution))
        values = map(solution.backup, rows)
        return tuple(values if self.ceiling is None else (min(value, self.ceiling) for value in values))

    def _table(self, roots: Iterable[int], rows_of: Rows) -> Table:
        """All that `roots` can reach. A state whose value is already certain stands as that value."""
        table: dict[int, Sequence[Row]] = {}
        entries = 0

        def successors(state: int) -> Iterable[int]:
            nonlocal entries
            if state in self._solutions:
                table[state] = (Row(self._solutions[state].value(state)),)
                return ()
            rows = rows_of(state)
            if self.ceiling is not None and any(
                not row.successors and row.reward >= self.ceiling for row in rows
            ):
                rows = (Row(self.ceiling),)
            table[state] = rows
            entries += sum(len(row.successors) + 1 for row in rows)
            if entries > MAX_ENTRIES:
                raise LimitError(
                    "the agent's model",
                    f"it has more than {MAX_ENTRIES:,} transitions",
                    "Use a smaller model.",
                )
            return set().union(*(row.successors for row in rows))

        reachable(roots, successors)
        return table

    def _solve(self, table: Table) -> Solution:
        if self.ceiling is None:
            solution = solve_table(table, self.gamma, self._policy)
        else:
            solution, self._clipped = solve_clipped(
                table, self.gamma, self.ceiling, self._clipped, self._policy
            )
        self._policy = solution.policy
        return solution
