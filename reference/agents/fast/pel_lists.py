"""One list J of plausible values, with their likelihoods.

The likelihoods are held exactly, as a count of each factor seen. Beside the counts runs a sum of
fixed-point logarithms, each within 1 unit of the truth. After n factors, a difference of two sums is
within 2n units, so it settles any comparison that is clear by more. The counts settle the rest.
"""

import copy
import math
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from pacmdp.reference.agents.fast.pel_members import Indices
from pacmdp.reference.intervals import FIRST_BITS, Interval


class LikelihoodFactor:
    """One factor of a step's likelihood. For the value theta it is `probabilities[positions[theta]]`."""

    def __init__(self, probabilities: Sequence[Fraction], positions: Indices) -> None:
        self.probabilities, self.positions = probabilities, positions
        self.logs = np.array([fixed_log(*p.as_integer_ratio()) if p else 0 for p in probabilities], np.int64)
        self.is_zero = np.array([not p for p in probabilities])

    def at(self, value: int) -> Fraction:
        """The factor under `value`."""
        return self.probabilities[int(self.positions[value])]


class RatioSplit(NamedTuple):
    """The values for which L(likeliest) / L(value) is above a threshold, and those for which it is equal."""

    above: Sequence[int] = ()
    equal: Sequence[int] = ()


class _Column(NamedTuple):
    """A factor at each surviving value: its logarithm, shifted into [-spread, 0], and the values where it is 0."""

    logs: Indices
    spread: int
    zeros: frozenset[int]


_ALL_BELOW = RatioSplit()


class PlausibleList:
    """At first, all of 0, ..., size - 1, with likelihood 1.

    values: the survivors, in rising order.
    impossible: those of them whose likelihood is 0. Remove them before asking for any ratio.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.impossible: frozenset[int] = frozenset()
        self._counts: dict[LikelihoodFactor, int] = {}
        self._log_error = 0
        self._spread_bound = 0  # At least max(_logs) - min(_logs).
        self._keep(np.arange(size), np.zeros(size, np.int64))

    def _keep(self, indices: Indices, logs: Indices) -> None:
        self.values: tuple[int, ...] = tuple(indices.tolist())
        self._indices, self._logs = indices, logs
        self._columns: dict[LikelihoodFactor, _Column] = {}

    def copy(self) -> Self:
        """A list that changes separately from now on. The arrays are shared, as none is changed in place."""
        twin = copy.copy(self)
        twin._counts = self._counts.copy()
        return twin

    def allows(self, factors: Sequence[LikelihoodFactor]) -> bool:
        """Whether the product of `factors` is positive for some plausible value."""
        zeros = self.impossible
        for factor in factors:
            zeros |= self._column(factor).zeros
        return len(zeros) < len(self.values)

    def update(self, factors: Sequence[LikelihoodFactor]) -> None:
        """Multiply each value's likelihood by `factors`."""
        for factor in factors:
            logs, spread, zeros = self._column(factor)
            self._counts[factor] = self._counts.get(factor, 0) + 1
            self._log_error += 2
            if spread:
                self._logs = self._logs + logs
                self._spread_bound += spread
            if zeros:
                self.impossible |= zeros

    def _column(self, factor: LikelihoodFactor) -> _Column:
        if (column := self._columns.get(factor)) is None:
            positions = factor.positions[self._indices]
            logs = factor.logs[positions] - factor.logs[positions].max()
            zeros = frozenset(self._indices[factor.is_zero[positions]].tolist())
            column = self._columns[factor] = _Column(logs, -int(logs.min()), zeros)
        return column

    def remove(self, values: Collection[int]) -> None:
        """Eliminate `values`."""
        if values:
            stays = np.ones(self.size, dtype=bool)
            stays[list(values)] = False
            kept = stays[self._indices]
            self.impossible = self.impossible.difference(values)
            self._keep(self._indices[kept], self._logs[kept])

    def ratio(self, first: int, second: int) -> tuple[int, int]:
        """L(first) / L(second), as a numerator and a denominator in lowest terms."""
        return product_of_powers(
            power
            for factor, count in self._counts.items()
            for power in ((factor.at(second), -count), (factor.at(first), count))
        )

    def ratios(self) -> tuple[tuple[int, int], ...]:
        """Each later survivor's ratio to the first. These decide every future comparison."""
        return tuple(self.ratio(value, self.values[0]) for value in self.values[1:])

    def likeliest(self) -> tuple[int, ...]:
        """Every value of the greatest likelihood."""
        best, *rivals = self._indices[self._logs >= self._logs.max() - self._log_error].tolist()
        found = [best]
        for rival in rivals:
            above, below = self.ratio(rival, found[0])
            if above > below:
                found = [rival]
            elif above == below:
                found.append(rival)
        return tuple(found)

    def compare_with(self, threshold: Fraction) -> RatioSplit:
        """Compare L(likeliest) / L(value) with `threshold`, exactly, for every plausible value."""
        limit, margin = fixed_log(*threshold.as_integer_ratio()), self._log_error + 1
        if self._spread_bound < limit - margin:
            return _ALL_BELOW
        gaps = self._logs.max() - self._logs
        # Measuring from the top keeps the sums far from overflow.
        self._logs, self._spread_bound = -gaps, int(gaps.max())
        if self._spread_bound < limit - margin:
            return _ALL_BELOW
        above, equal = self._indices[gaps > limit + margin].tolist(), []
        if doubtful := self._indices[abs(gaps - limit) <= margin].tolist():
            best = self.likeliest()[0]
            for value in doubtful:
                numerator, denominator = self.ratio(best, value)
                excess = numerator * threshold.denominator - denominator * threshold.numerator
                if excess > 0:
                    above.append(value)
                elif excess == 0:
                    equal.append(value)
        return RatioSplit(sorted(above), equal)


LOG_UNITS = 2**40


@lru_cache(maxsize=2**16)
def fixed_log(numerator: int, denominator: int) -> int:
    """An integer within 1 of LOG_UNITS * log(numerator / denominator)."""
    return round(Interval.point(Fraction(numerator, denominator)).log(FIRST_BITS).low * LOG_UNITS)


def product_of_powers(powers: Iterable[tuple[Fraction, int]]) -> tuple[int, int]:
    """The product of base ** exponent, for positive bases, as a numerator and denominator in lowest terms.

    Common factors cancel before any power is taken, so 6^n (1/2)^n (1/3)^n costs the same for every n.
    """
    pending = [
        term
        for base, exponent in powers
        for term in ((base.numerator, exponent), (base.denominator, -exponent))
    ]
    coprime: dict[int, int] = {}
    while pending:
        number, exponent = pending.pop()
        if number == 1 or not exponent:
            continue
        for other in coprime:
            if (shared := math.gcd(number, other)) > 1:
                its = coprime.pop(other)
                pending += [(number // shared, exponent), (other // shared, its), (shared, exponent + its)]
                break
        else:
            coprime[number] = exponent
    return (
        math.prod(number**exponent for number, exponent in coprime.items() if exponent > 0),
        math.prod(number**-exponent for number, exponent in coprime.items() if exponent < 0),
    )
