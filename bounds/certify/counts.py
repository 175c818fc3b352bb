"""How often each outcome of each component was drawn. Memory does not grow with the steps."""

import itertools
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from operator import getitem

from pacmdp.reference.errors import ImpossibleObservationError, InputError, LimitError
from pacmdp.reference.models.trees import Component, VariableDraw
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.step import Step
from pacmdp.reference.variables import Space

# Up to here a count is exact as a float.
MAX_DRAWS = 10**15
_REMEMBERED_STEPS = 2**16


class DrawCounts:
    """The draws seen so far, or with `m` only the first m of each component.

    by_cell: a count for each cell of the graph's components. by_component: their totals.
    in_order: whether every step came without a count.
    """

    def __init__(self, graph: DrawGraph, states: Space, m: int | None) -> None:
        self._graph, self._m = graph, m
        self.by_cell, self.by_component = (
            [0] * graph.first_cell[len(graph.components)],
            [0] * len(graph.components),
        )
        self.steps = 0
        self.in_order, self._overfull = True, False
        self._draws: dict[Hashable, Sequence[tuple[int, int]]] = {}
        self._tables, self._table = lru_cache(_REMEMBERED_STEPS)(self._list_tables), cache(self._list_table)
        self._positions = lru_cache(_REMEMBERED_STEPS)(states.positions)

    def add(self, step: Step, count: int | None = None) -> None:
        """One step. With a `count`, that many, whose place among the others is not known. A refusal adds nothing."""
        draws, times = self._draws_of(step), 1 if count is None else count
        if (self.steps + times) * max(1, len(self._graph.levels)) > MAX_DRAWS:
            raise LimitError("count", f"there are more than {MAX_DRAWS:,} draws", "Use less data.")
        if self._m is not None:
            self._check_order([component for component, _ in draws], count)
        for component, cell in draws:
            kept = times if self._m is None else min(times, self._m - self.by_component[component])
            self.by_cell[cell] += kept
            self.by_component[component] += kept
        self.steps += times
        self.in_order = self.in_order and count is None

    def _check_order(self, components: Sequence[int], count: int | None) -> None:
        """Totals have lost their order, and cutting them off at m would favour the outcomes listed first."""
        assert self._m is not None
        in_order, times = self.in_order and count is None, 1 if count is None else count
        overfull = self._overfull or any(
            self.by_component[each] + times * components.count(each) > self._m
            and len(self._graph.outcomes[each]) > 1
            for each in components
        )
        if overfull and not in_order:
            raise InputError(
                "count",
                f"a component has more than {self._m:,} draws, and counts do not say which came first",
                "Leave out --m, or give the steps one by one, in the order in which they happened.",
            )
        self._overfull = overfull

    def _draws_of(self, step: Step) -> Sequence[tuple[int, int]]:
        # A product of draws has too many different steps to remember them.
        if (tables := self._tables(step.state, step.action)) is not None:
            with suppress(KeyError):
                return list(map(getitem, tables, self._positions(step.next_state)))
        key = step[:5], step.coupling
        if (found := self._draws.get(key)) is None:
            if len(self._draws) >= _REMEMBERED_STEPS:
                self._draws.clear()
            found = self._draws[key] = self._look_up(step)
        return found

    def _list_tables(self, state: int, action: int) -> list[dict[int, tuple[int, int]]] | None:
        """If the pair draws each variable from a component: by variable and value, the component and its cell."""
        graph = self._graph
        draws = graph.tree.independent_draws(state, action)
        if draws is None or not all(
            isinstance(d.source, Component) and d.source in graph.number_of for d in draws
        ):
            return None
        return list(map(self._table, draws))

    def _list_table(self, draw: VariableDraw) -> dict[int, tuple[int, int]]:
        assert isinstance(draw.source, Component)
        number = self._graph.number_of[draw.source]
        cells = enumerate(self._graph.outcomes[number], int(self._graph.first_cell[number]))
        return {draw.position(outcome): (number, cell) for cell, outcome in cells}

    def _look_up(self, step: Step) -> Sequence[tuple[int, int]]:
        graph, found = self._graph, []
        for component, outcome in graph.tree.observed(step):
            if (cell := graph.cell(component, outcome)) is not None:
                found.append((graph.number_of[component], cell))
            elif outcome not in graph.tree.possible(component):
                raise ImpossibleObservationError(
                    graph.tree.describe(component),
                    "the model rules out this step's outcome, so no certificate from the model would hold",
                    "Correct the step, or make the outcome possible in the model.",
                )
        return found

    def of_each(self) -> list[list[int]]:
        """By component, the counts of its outcomes."""
        edges = self._graph.first_cell[: len(self.by_component) + 1].tolist()
        return [self.by_cell[first:last] for first, last in itertools.pairwise(edges)]
