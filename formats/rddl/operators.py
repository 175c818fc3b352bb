"""What RDDL's operators and functions do to exact numbers."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from pacmdp.formats.rddl.limits import MAX_NUMBER_BITS
from pacmdp.reference.errors import LimitError, ModelError


def _least(*values: Fraction) -> Fraction:
    return min(values)


def _greatest(*values: Fraction) -> Fraction:
    return max(values)


COMPARISONS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "==": operator.eq,
    "~=": operator.ne,
    "<=>": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
INCREASING: dict[str, Callable[..., Fraction]] = {
    "min": _least,
    "max": _greatest,
    "floor": lambda value: Fraction(math.floor(value)),
    "ceil": lambda value: Fraction(math.ceil(value)),
    "sgn": lambda value: Fraction((value > 0) - (value < 0)),
}
IRRATIONAL = frozenset(
    ("exp", "ln", "log", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
)
FUNCTION_ARITY = {
    **dict.fromkeys(sorted({"abs", *INCREASING, *IRRATIONAL}), 1),
    **dict.fromkeys(("min", "max", "pow", "log"), 2),
}


def of_bounded_size(value: Fraction, power: int = 1) -> Fraction:
    """`value`, unless that power of it would be too long to compute with."""
    if (max(value.numerator.bit_length(), value.denominator.bit_length()) - 1) * power > MAX_NUMBER_BITS:
        raise LimitError(
            "", f"a number grows past {MAX_NUMBER_BITS:,} bits", "Only shorter numbers can be held exactly."
        )
    return value


def _divide(numerator: Fraction, denominator: Fraction) -> Fraction:
    if not denominator:
        raise ModelError("", "it divides by zero", "Guard the division with an if.")
    return of_bounded_size(numerator / denominator)


def _power(base: Fraction, exponent: Fraction) -> Fraction | None:
    if exponent.denominator != 1:
        return None
    times = abs(exponent.numerator)
    result = of_bounded_size(base, times) ** times
    return result if exponent >= 0 else _divide(Fraction(1), result)


# None stands for a result that is not a fraction.
EXACT: dict[str, Callable[..., bool | Fraction | None]] = {
    **COMPARISONS,
    **INCREASING,
    "~": operator.not_,
    "-": operator.neg,
    "/": _divide,
    "abs": abs,
    "pow": _power,
}
