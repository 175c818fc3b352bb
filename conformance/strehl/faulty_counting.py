"""Agents that count or estimate wrongly, each by overriding a step of the right one."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Self

from pacmdp.conformance.strehl.parts import MeteredAgent, Parts
from pacmdp.reference.agents.fast.strehl import FastFIE
from pacmdp.reference.agents.strehl import Estimate, Tally, is_known
from pacmdp.reference.models.base import END, Problem
from pacmdp.reference.models.trees import Component
from pacmdp.reference.models.views import FactoredTree, FlatTree, ProductTree
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step

_MAX_NUMBERED_PAIRS = 5000


class Smoothed(MeteredAgent):
    """Every value gets one sample that never happened. With `ending`, so does the end of the episode."""

    def __init__(self, parts: Parts, *, ending: bool) -> None:
        super().__init__(parts)
        self._first = END if ending and self.problem.can_terminate else 0

    def _domain(self, component: Component) -> Sequence[Hashable]:
        if isinstance(self.tree, FactoredTree):
            return range(self.problem.states.variables[component.factor].size)
        if type(self.tree) is FlatTree:
            return range(self._first, self.problem.states.size)
        return self.tree.possible(component)

    def empirical_row(self, state: int, action: int, estimate: Estimate) -> Row:
        def padded(component: Component) -> Tally:
            return (tally := estimate(component)) and Counter(tally) + Counter(self._domain(component))

        return super().empirical_row(state, action, padded)


class PooledTree(FactoredTree):
    """Factors of one size share a component wherever their identifiers look alike.

    With `numbered`, an identifier is its number within its factor. Otherwise it is the parents' values.
    """

    def __init__(self, problem: Problem, *, numbered: bool) -> None:
        super().__init__(problem)
        sizes = [variable.size for variable in problem.states.variables]
        self._owner = [sizes.index(size) for size in sizes]
        self._numbered = numbered and problem.states.size * problem.actions.size <= _MAX_NUMBERED_PAIRS

    @cached_property
    def _numbers(self) -> list[dict[Hashable, int]]:
        numbers: list[dict[Hashable, int]] = [{} for _ in self._owner]
        for pair in self.problem.pairs():
            for factor, identifier in super().components(*pair):
                numbers[factor].setdefault(identifier, len(numbers[factor]))
        return numbers

    def _look(self, component: Component) -> Hashable:
        if self._numbered:
            return self._numbers[component.factor][component.identifier]
        identifier = component.identifier
        return identifier[-1] if isinstance(identifier, tuple) and identifier else identifier

    def components(self, state: int, action: int) -> tuple[Component, ...]:
        own = super().components(state, action)
        return tuple(Component(self._owner[each.factor], self._look(each)) for each in own)


class BonusWithoutRoot(MeteredAgent, FastFIE):
    """beta_i / c_i."""

    def bonus_term(self, factor: int, count: int) -> Fraction:
        return self.beta[factor] / count


class BonusSummed(MeteredAgent, FastFIE):
    """The sum of the terms, wherever there is a bonus at all."""

    def bonus(self, counts: Sequence[int]) -> Fraction:
        return super().bonus(counts) and sum(map(self.bonus_term, range(len(counts)), counts), Fraction(0))


class _KnownByCounts(MeteredAgent):
    """`counts` decides which pairs are known, and may read any pair's."""

    def row(self, state: int, action: int) -> Row:
        counts = self.counts(state, action)
        known = all(counts) if self.parts.has_bonus else is_known(counts, self.m)
        return super().row(state, action) if known else Row(self.max_value)

    def replan(self, changed: Iterable[tuple[int, int]] | None = None) -> None:
        super().replan(None if self.parts.has_bonus else changed)  # A bonus reads `counts` too.


class _OwnCounts(_KnownByCounts):
    """It also keeps each pair's own samples, by factor."""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.own: dict[tuple[int, int], Sequence[Counter[Hashable]]] = {}

    def own_counts(self, state: int, action: int) -> list[int]:
        return [tally.total() for tally in self.own.get((state, action), ())] or [0] * len(self.m)

    def learn(self, step: Step) -> None:
        assert isinstance(self.tree, ProductTree)
        super().learn(step)
        before = self.own.get((step.state, step.action)) or [Counter[Hashable]()] * len(self.m)
        after = [
            tally + Counter([value]) if tally.total() < room else tally
            for tally, value, room in zip(before, self.tree.values(step), self.parts.kept, strict=True)
        ]
        if after != before:
            self.own[step.state, step.action] = after
            self.replan([(step.state, step.action)])

    def estimate(self, component: Component) -> Tally:
        return self.samples.get(component, {})

    def copy(self) -> Self:
        twin = super().copy()
        twin.own = dict(self.own)
        return twin


class FlatCounts(_OwnCounts):
    """A pair's counts are its own visits."""

    def counts(self, state: int, action: int) -> list[int]:
        return self.own_counts(state, action)


class KnownWithAllActions(_KnownByCounts):
    """A pair waits for the other actions of its state."""

    def counts(self, state: int, action: int) -> list[int]:
        each = [MeteredAgent.counts(self, state, other) for other in range(self.problem.actions.size)]
        return [min(column) for column in zip(*each, strict=True)]


class KnownByStateVisits(_OwnCounts):
    """Every tried pair of a state is known once the state has had m visits."""

    def counts(self, state: int, action: int) -> list[int]:
        each = [self.own_counts(state, other) for other in range(self.problem.actions.size)]
        visits = map(min, map(sum, zip(*each, strict=True)), self.parts.kept)
        return list(visits) if all(super().counts(state, action)) else [0] * len(self.m)


class OwnEstimates(_OwnCounts):
    """Counts are shared, but a pair that was visited estimates each factor from its own samples."""

    def empirical_row(self, state: int, action: int, estimate: Estimate) -> Row:
        own = self.own.get((state, action))
        return super().empirical_row(state, action, (lambda each: own[each.factor]) if own else estimate)


class OptimisticRewardOnly(MeteredAgent):
    """An unknown pair pays Rmax once, and then moves by whatever samples it has."""

    def _is_unknown(self, state: int, action: int) -> bool:
        return not all(map(self.estimate, self.components(state, action)))

    def row(self, state: int, action: int) -> Row:
        if not self._is_unknown(state, action) or not all(self.counts(state, action)):
            return super().row(state, action)
        row = self.empirical_row(state, action, lambda component: self.samples.get(component, {}))
        return row._replace(reward=self.parts.case.settings.reward_range.high)

    def learn(self, step: Step) -> None:
        unknown = self._is_unknown(step.state, step.action)
        super().learn(step)
        if unknown:
            self.replan([])  # The rows of unknown pairs are never kept.
