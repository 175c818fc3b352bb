"""Interval arithmetic on ground expressions, with every fluent free to take any of its values."""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import TypeAlias

from pacmdp.formats.rddl.expressions import CHOICES, ONE, ZERO, Apply, Expression, is_faulty, reads
from pacmdp.formats.rddl.operators import COMPARISONS, INCREASING

Interval: TypeAlias = tuple[Fraction, Fraction]

_EITHER = (ZERO, ONE)
_MONOTONE: dict[str, Callable[..., Fraction]] = {
    **INCREASING,
    "+": lambda *values: sum(values, ZERO),
    "^": INCREASING["min"],
    "|": INCREASING["max"],
}


def interval(expression: Expression) -> Interval | None:
    """A (low, high) that `expression` never leaves where it has a value, or None if none is found."""
    done: dict[int, Interval | None] = {}

    def ends(part: Expression) -> Interval | None:
        if not isinstance(part, Apply):
            return _EITHER if isinstance(part, str) else (Fraction(part), Fraction(part))
        if id(part) not in done:
            operands = part.operands
            if part.operator in CHOICES:
                operands = tuple(each for each in operands[1:] if reads(each) or not is_faulty(each))
            done[id(part)] = _applied(part, list(map(ends, operands)))
        return done[id(part)]

    return ends(expression)


def _applied(part: Apply, found: list[Interval | None]) -> Interval | None:
    operator, operands = part.operator, [each for each in found if each is not None]
    if len(operands) < len(found) or not found or operator == "fails":
        return _EITHER if operator in COMPARISONS or operator == "fails" else None
    if operator in _MONOTONE:
        lows, highs = zip(*operands, strict=True)
        return _MONOTONE[operator](*lows), _MONOTONE[operator](*highs)
    if operator in COMPARISONS:
        return _comparison(operator, *operands)
    if operator in ("/", "div"):
        quotient = _quotient(operands[0], operands[1], _grain(part.operands[1]))
        return quotient if operator == "/" or quotient is None else _floor(quotient)
    return _OTHERS[operator](*operands) if operator in _OTHERS else None


def _comparison(operator: str, left: Interval, right: Interval) -> Interval:
    low, high = left[0] - right[1], left[1] - right[0]
    differences = [low, high, ZERO] if low < 0 < high else [low, high]
    results = [ONE if COMPARISONS[operator](difference, ZERO) else ZERO for difference in differences]
    return min(results), max(results)


def _product(left: Interval, right: Interval) -> Interval:
    corners = [one * other for one in left for other in right]
    return min(corners), max(corners)


def _quotient(numerator: Interval, denominator: Interval, grain: int) -> Interval | None:
    low, high = denominator
    if not low <= 0 <= high:
        return _product(numerator, (1 / high, 1 / low))
    if not grain or low == high:
        return None
    # Where the quotient has a value, the denominator is at least 1 / grain away from 0.
    return _product(numerator, (Fraction(-grain) if low else 1 / high, Fraction(grain) if high else 1 / low))


def _grain(expression: Expression) -> int:
    """A whole number whose product with `expression` is always whole, or 0 if none is found."""
    if not isinstance(expression, Apply):
        return 1 if isinstance(expression, str) else expression.denominator
    if expression.operator in (*COMPARISONS, "^", "|", "~", "floor", "ceil", "round", "sgn", "div"):
        return 1
    if expression.operator in (*CHOICES, "+", "-", "abs", "min", "max"):
        return math.lcm(*map(_grain, expression.operands[expression.operator in CHOICES :]))
    return math.prod(map(_grain, expression.operands)) if expression.operator == "*" else 0


def _floor(ends: Interval) -> Interval:
    return Fraction(math.floor(ends[0])), Fraction(math.floor(ends[1]))


def _remainder(_: Interval, denominator: Interval) -> Interval:
    return min(ZERO, denominator[0]), max(ZERO, denominator[1])


def _declared(_: Interval, low: Interval, high: Interval) -> Interval:
    return hull(low, high)


def _position(*operands: Interval) -> Interval:
    return ZERO, Fraction(len(operands) - 1)


def _negative(ends: Interval) -> Interval:
    return -ends[1], -ends[0]


def _complement(ends: Interval) -> Interval:
    return 1 - ends[1], 1 - ends[0]


def _absolute(ends: Interval) -> Interval:
    return max(ZERO, ends[0], -ends[1]), max(-ends[0], ends[1])


def hull(*branches: Interval) -> Interval:
    """The least interval that holds them all."""
    return min(low for low, _ in branches), max(high for _, high in branches)


_OTHERS: dict[str, Callable[..., Interval | None]] = {
    "*": lambda *factors: functools.reduce(_product, factors),
    "-": _negative,
    "~": _complement,
    "abs": _absolute,
    "if": hull,
    "switch": hull,
    "mod": _remainder,
    "fmod": _remainder,
    "argmax": _position,
    "argmin": _position,
    "within": _declared,
    # What the search for joint actions puts in place of a part that reads only the state.
    "unknown": hull,
}
