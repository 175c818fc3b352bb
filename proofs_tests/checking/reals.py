"""ExactReal numbers that can be enclosed to any precision, so that a check needs no float slack."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, reduce
from typing import TypeAlias

from pacmdp.reference.intervals import Interval, precisions

Quantity: TypeAlias = "ExactReal | Fraction | int"

COMPARISON_BITS = 1024


class ExactReal:
    """Built from fractions by arithmetic, `log`, `exp` and `sqrt`. `at(bits)` encloses it."""

    def __init__(self, at: Callable[[int], Interval]) -> None:
        self.at = cache(at)

    def __add__(self, other: Quantity) -> "ExactReal":
        addend = real(other)
        return ExactReal(lambda bits: self.at(bits) + addend.at(bits))

    def __mul__(self, other: Quantity) -> "ExactReal":
        factor = real(other)
        return ExactReal(lambda bits: self.at(bits) * factor.at(bits))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "ExactReal":
        return self * -1

    def __sub__(self, other: Quantity) -> "ExactReal":
        return self + -real(other)

    def __rsub__(self, other: Quantity) -> "ExactReal":
        return -self + other

    def __pow__(self, exponent: int) -> "ExactReal":
        return ExactReal(lambda bits: self.at(bits) ** exponent)

    def __truediv__(self, other: Quantity) -> "ExactReal":
        return self * real(other) ** -1

    def __rtruediv__(self, other: Quantity) -> "ExactReal":
        return self**-1 * other


def real(value: Quantity) -> ExactReal:
    """`value` as a `ExactReal`. A float is refused, since it would bring its rounding with it."""
    if isinstance(value, ExactReal):
        return value
    if not isinstance(value, Fraction | int):
        raise TypeError(f"{value!r} is not exact")
    return ExactReal(lambda bits: Interval.point(value))


def log(value: Quantity) -> ExactReal:
    """The natural logarithm."""
    return ExactReal(lambda bits: real(value).at(bits).log(bits))


def exp(value: Quantity) -> ExactReal:
    """The exponential."""
    return ExactReal(lambda bits: real(value).at(bits).exp(bits))


def sqrt(value: Quantity) -> ExactReal:
    """The square root."""
    return ExactReal(lambda bits: real(value).at(bits).sqrt(bits))


def total(values: "list[ExactReal] | list[Quantity]") -> ExactReal:
    """A sum of many terms, without the deep nesting of repeated addition."""
    terms = [real(value) for value in values]
    return ExactReal(lambda bits: sum((term.at(bits) for term in terms), Interval.point(0)))


def compare(left: Quantity, right: Quantity) -> int | None:
    """The sign of left - right, or None if 1,024 bits cannot tell them apart and they are not exact."""
    if not isinstance(left, ExactReal) and not isinstance(right, ExactReal):
        return (real(left).at(0).low > right) - (left < real(right).at(0).low)
    difference = real(left) - right
    for bits in precisions(COMPARISON_BITS):
        try:
            found = difference.at(bits)
        except ZeroDivisionError:
            continue
        if found.is_exact or found.low > 0 or found.high < 0:
            return (found.low > 0) - (found.high < 0)
    return None


def largest(values: Iterable[ExactReal]) -> ExactReal:
    """The greatest, or one that no allowed precision tells from it."""
    return reduce(lambda best, value: value if compare(value, best) == 1 else best, values)


def enclose(value: Quantity) -> Interval:
    """An interval that contains `value`, from the lowest precision that avoids a division by 0."""
    for bits in precisions():
        try:
            return real(value).at(bits)
        except ZeroDivisionError:
            continue
    raise ZeroDivisionError("the number has no finite value")
