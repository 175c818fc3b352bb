"""Arrays of floats with outward rounding.

Each operation on doubles is off by at most 2^-53 of its result, or by a subnormal. A sum of n terms, in any order,
is off by at most n 2^-53 of the sum of their sizes, to first order. `ROUNDING` is twice that unit, which pays for
the higher orders while n is below 2^50. Each bound also gains 1e-290, which covers underflow.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from pacmdp.reference.planning.float_solver import Floats, Integers

ROUNDING = 2.0**-52
_UNDERFLOW = 1e-290

Operand: TypeAlias = "Ball | Floats"


def up(values: Any) -> Floats:
    """A number at or above the exact result of the one operation that gave `values`."""
    return np.asarray(np.nextafter(values, np.inf))


def inflated(values: Any, operations: int) -> Floats:
    """A number at or above the exact result of that many sums and products of numbers from 0 up."""
    return np.asarray(values * (1 + (operations + 2) * ROUNDING) + _UNDERFLOW)


@dataclass(frozen=True)
class Ball:
    """Numbers, each within `radius` of `middle`. A plain array in an operation is taken as exact."""

    middle: Floats
    radius: Floats

    @classmethod
    def of(cls, values: Operand) -> "Ball":
        """Floats that are exact."""
        return values if isinstance(values, Ball) else cls(values, np.broadcast_to(0.0, np.shape(values)))

    @classmethod
    def rounded(cls, values: Floats, operations: int = 1) -> "Ball":
        """Floats that each come from that many roundings, with no cancellation."""
        return cls(values, inflated(np.abs(values) * (operations * ROUNDING), 1))

    @classmethod
    def around(cls, values: Iterable[Fraction]) -> "Ball":
        """Exact numbers."""
        return cls.rounded(np.array([float(each) for each in values]))

    @property
    def high(self) -> Floats:
        """An upper bound."""
        return up(self.middle + self.radius)

    @property
    def size(self) -> Floats:
        """An upper bound on the absolute value."""
        return up(np.abs(self.middle) + self.radius)

    def __getitem__(self, index: Any) -> "Ball":
        return Ball(self.middle[index], self.radius[index])

    def __neg__(self) -> "Ball":
        return Ball(-self.middle, self.radius)

    def __add__(self, other: Operand) -> "Ball":
        other = Ball.of(other)
        middle = self.middle + other.middle
        return Ball(middle, inflated(self.radius + other.radius + ROUNDING * np.abs(middle), 3))

    def __sub__(self, other: Operand) -> "Ball":
        return self + -other

    def __mul__(self, other: Operand) -> "Ball":
        other = Ball.of(other)
        middle = self.middle * other.middle
        spread = self.radius * (np.abs(other.middle) + other.radius) + np.abs(self.middle) * other.radius
        return Ball(middle, inflated(spread + ROUNDING * np.abs(middle), 5))

    def totals(self, group: Integers, groups: int) -> "Ball":
        """The sum of the entries in each group."""
        terms = int(np.bincount(group).max(initial=0))
        error = np.bincount(group, self.radius + terms * ROUNDING * np.abs(self.middle), groups)
        return Ball(np.bincount(group, self.middle, groups).astype(float), inflated(error, terms + 3))

    def combine(self, rows: Operand, *, taken: Integers, into: Integers, groups: int) -> "Ball":
        """For each group, the sum of self[k] * rows[taken[k]] over the k that go `into` it."""
        rows, terms = Ball.of(rows), int(np.bincount(into).max(initial=0))

        def matrix(entries: Floats) -> Any:
            return csr_array((entries, (into, taken)), shape=(groups, len(rows.middle)))

        slack = inflated(self.radius + (terms + 1) * ROUNDING * np.abs(self.middle), 2)
        error = matrix(slack) @ np.abs(rows.middle)
        error += matrix(self.size) @ np.ascontiguousarray(rows.radius)
        return Ball(matrix(self.middle) @ rows.middle, inflated(error, terms + 5))
