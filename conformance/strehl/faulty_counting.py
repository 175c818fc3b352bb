"""Parts that count or estimate wrongly."""

from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Self

from pacmdp.conformance.strehl.parts import MeteredAgent, Parts, bonus_grid
from pacmdp.reference.agents.strehl.estimators import FirstSamples
from pacmdp.reference.agents.strehl.factoring import Component, FlatFactoring, Tally, Transition
from pacmdp.reference.agents.strehl.optimism import IntervalBonus, is_known
from pacmdp.reference.models.base import END
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step

_MAX_NUMBERED_PAIRS = 5000


class _Wrapped(FlatFactoring):
    def __init__(self, parts: Parts) -> None:
        self._inner, self._model, self.n = parts.factoring, parts.model, parts.factoring.n

    def components(self, state: int, action: int) -> tuple[Component, ...]:
        return self._inner.components(state, action)

    def values(self, step: Step) -> tuple[int, ...]:
        return self._inner.values(step)

    def transition(self, state: int, action: int, tallies: Sequence[Tally]) -> Transition:
        return self._inner.transition(state, action, tallies)


class Smoothed(_Wrapped):
    """Every value gets one sample that never happened. With `ending`, so does the end of the episode."""

    def __init__(self, parts: Parts, *, ending: bool) -> None:
        super().__init__(parts)
        states = parts.model.states
        self._domains: list[Sequence[int]] = [range(variable.size) for variable in states.variables]
        if parts.case.flat:
            self._domains = [range(END if ending and parts.model.can_terminate else 0, states.size)]

    def transition(self, state: int, action: int, tallies: Sequence[Tally]) -> Transition:
        padded = (
            Counter(dict(tally)) + Counter(domain)
            for tally, domain in zip(tallies, self._domains, strict=True)
        )
        return super().transition(state, action, [tuple(sorted(each.items())) for each in padded])


class Pooled(_Wrapped):
    """Factors of one size share a component wherever their identifiers look alike.

    With `numbered`, an identifier is its number within its factor. Otherwise it is the parents' values.
    """

    def __init__(self, parts: Parts, *, numbered: bool) -> None:
        super().__init__(parts)
        sizes = [variable.size for variable in parts.model.states.variables]
        self._owner = [sizes.index(size) for size in sizes]
        self._numbered = (
            numbered and parts.model.states.size * parts.model.actions.size <= _MAX_NUMBERED_PAIRS
        )

    @cached_property
    def _numbers(self) -> list[dict[Hashable, int]]:
        numbers: list[dict[Hashable, int]] = [{} for _ in range(self.n)]
        for pair in self._model.pairs():
            for factor, identifier in self._inner.components(*pair):
                numbers[factor].setdefault(identifier, len(numbers[factor]))
        return numbers

    def _look(self, component: Component) -> Hashable:
        if self._numbered:
            return self._numbers[component.factor][component.identifier]
        identifier = component.identifier
        return identifier[-1] if isinstance(identifier, tuple) and identifier else identifier

    def components(self, state: int, action: int) -> tuple[Component, ...]:
        own = self._inner.components(state, action)
        return tuple(Component(self._owner[each.factor], self._look(each)) for each in own)


class WrongBonus(IntervalBonus):
    """The bonus with no root on the count, or added up over the factors."""

    def __init__(self, parts: Parts, *, root: bool = True, summed: bool = False) -> None:
        super().__init__((parts.case.settings.beta or ()), bonus_grid(parts.case))
        self._root, self._summed = root, summed
        self._none_once_known = parts.known_at if parts.case.settings.algorithm == "f-ie0" else None

    def bonus(self, counts: Sequence[int]) -> Fraction | None:
        if not all(counts):
            return None
        if self._none_once_known and is_known(counts, self._none_once_known):
            return Fraction(0)
        terms = [
            self._term(i, count) if self._root else self._beta[i] / count for i, count in enumerate(counts)
        ]
        return sum(terms, Fraction(0)) if self._summed else max(terms)


class _PairAware(MeteredAgent):
    """Also keeps each pair's own samples, and plans again after any of them."""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.own = FirstSamples(parts.kept)

    def own_components(self, state: int, action: int) -> list[Component]:
        return [Component(factor, (state, action)) for factor in range(self.factoring.n)]

    def observe(self, step: Step) -> None:
        super().observe(step)
        sampled = zip(self.own_components(step.state, step.action), self.factoring.values(step), strict=True)
        if sum(self.own.record(*each) for each in sampled):
            self.replan()

    def copy(self) -> Self:
        twin = super().copy()
        twin.own = self.own.copy()
        return twin


class FlatCounts(_PairAware):
    """A pair's counts are its own visits."""

    def counts(self, state: int, action: int) -> list[int]:
        return [self.own.count(component) for component in self.own_components(state, action)]


class KnownWithAllActions(MeteredAgent):
    """A pair waits for the other actions of its state."""

    def counts(self, state: int, action: int) -> list[int]:
        each = [MeteredAgent.counts(self, state, other) for other in self._actions]
        return [min(column) for column in zip(*each, strict=True)]


class KnownByStateVisits(FlatCounts):
    """Every tried pair of a state is known once the state has had m visits."""

    def counts(self, state: int, action: int) -> list[int]:
        each = [FlatCounts.counts(self, state, other) for other in self._actions]
        visits = [
            min(sum(column), kept)
            for column, kept in zip(zip(*each, strict=True), self.parts.kept, strict=True)
        ]
        return visits if all(MeteredAgent.counts(self, state, action)) else [0] * len(visits)


class OwnEstimates(_PairAware):
    """Counts are shared, but a pair that was visited estimates each factor from its own samples."""

    def row(self, state: int, action: int) -> Row:
        shared = super().row(state, action)
        tallies = [self.own.tally(component) for component in self.own_components(state, action)]
        if shared is self._unknown or not all(tallies):
            return shared
        return Row(shared.reward, *self.factoring.transition(state, action, tallies))


class OptimisticRewardOnly(MeteredAgent):
    """An unknown pair pays Rmax once, and then moves by whatever samples it has."""

    def row(self, state: int, action: int) -> Row:
        row = super().row(state, action)
        tallies = [self.samples.tally(component) for component in self.factoring.components(state, action)]
        if row is not self._unknown or not all(tallies):
            return row
        return Row(
            self.parts.case.settings.reward_range.high, *self.factoring.transition(state, action, tallies)
        )

    def observe(self, step: Step) -> None:
        unknown = self.optimism.bonus(self.counts(step.state, step.action)) is None
        super().observe(step)
        if unknown:
            self.replan()
