"""Agents that stop planning too soon. They only stand for faults, so they use floats, as real ones do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Literal, Self

from pacmdp.conformance.strehl.parts import MeteredAgent, Parts
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step

_MAX_SWEPT_STATES = 256


class _Approximate(MeteredAgent):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self._gamma = float(parts.gamma)
        self._ceiling = float(parts.ceiling or 0) if parts.clips else float("inf")
        self._visited: frozenset[int] = frozenset()

    def states(self) -> Iterable[int]:
        size = self.problem.states.size
        return range(size) if size <= _MAX_SWEPT_STATES else sorted(self._visited)

    def backups(self, rows: Sequence[Row], value: Callable[[int], float]) -> list[float]:
        self.meter[0] += 1
        ahead = (
            sum(
                weight / row.total * value(each)
                for each, weight in zip(row.successors, row.weights, strict=True)
            )
            for row in rows
        )
        return [
            min(float(row.reward) + self._gamma * later, self._ceiling)
            for row, later in zip(rows, ahead, strict=True)
        ]

    def learn(self, step: Step) -> None:
        super().learn(step)
        if step.state not in self._visited:
            self._visited |= {step.state}


class FixedDepth(_Approximate):
    """Looks `depth` steps ahead, to a value of 0 or, if `hopeful`, of Vmax."""

    def __init__(self, parts: Parts, *, depth: int, hopeful: bool) -> None:
        super().__init__(parts)
        self._depth, self._leaf = depth, float(parts.unknown_value) * hopeful
        self._planned: tuple[int, Mapping[int, float]] = (-1, {})

    def _deeper(self, table: Mapping[int, Sequence[Row]], values: Mapping[int, float]) -> dict[int, float]:
        return {
            state: max(self.backups(rows, lambda to: values.get(to, self._leaf)))
            for state, rows in table.items()
        }

    def _values(self) -> Mapping[int, float]:
        if self._planned[0] != self.updates:
            table = {state: self.rows(state) for state in self.states()}
            values: dict[int, float] = {}
            for _ in range(self._depth - 1):
                values = self._deeper(table, values)
            self._planned = self.updates, values
        return self._planned[1]

    def q_values(self, state: int) -> tuple[Fraction, ...]:
        values = self._values()
        return tuple(map(Fraction, self.backups(self.rows(state), lambda to: values.get(to, self._leaf))))


class Incremental(_Approximate):
    """Keeps a table of Q from Vmax down, and backs up only `scope`, `times` times, after a change or a step."""

    def __init__(
        self,
        parts: Parts,
        *,
        scope: Literal["pair", "state", "all", "all in place"],
        every_step: bool,
        times: int = 1,
    ) -> None:
        super().__init__(parts)
        self._scope, self._every_step, self._times = scope, every_step, times
        self._start = [float(parts.unknown_value)] * self.problem.actions.size
        self._table: dict[int, Sequence[float]] = {}

    def learn(self, step: Step) -> None:
        before = self.updates
        super().learn(step)
        if self._every_step or self.updates != before:
            states = self.states() if self._scope.startswith("all") else [step.state]
            table = {state: self.rows(state) for state in states}
            for _ in range(self._times):
                self._back_up(table, step.action)
            self.updates += 1

    def _back_up(self, table: Mapping[int, Sequence[Row]], action: int) -> None:
        source = dict(self._table) if self._scope == "all" else self._table
        for state, rows in table.items():
            fresh = self.backups(rows, lambda to: max(source.get(to, self._start)))
            if self._scope == "pair":
                old = self._table.get(state, self._start)
                fresh = [*old[:action], fresh[action], *old[action + 1 :]]
                fresh = [fresh[self.problem.stand_in(state, each)] for each in range(len(fresh))]
            self._table[state] = fresh

    def q_values(self, state: int) -> tuple[Fraction, ...]:
        return tuple(map(Fraction, self._table.get(state, self._start)))

    def copy(self) -> Self:
        twin = super().copy()
        twin._table = dict(self._table)
        return twin
