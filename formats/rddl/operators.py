"""What RDDL's operators, functions and distributions do to exact numbers."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from pacmdp.formats.rddl.limits import MAX_NUMBER_BITS
from pacmdp.reference.errors import LimitError, ModelError, quoted
from pacmdp.reference.exact import brief, show

DISTRIBUTIONS = ("Bernoulli", "Discrete", "UnnormDiscrete")
# How far from 1 pyRDDLGym lets the sum of a Discrete be.
ROUNDING = Fraction(1, 10**5)


class UndefinedError(ModelError):
    """An operation has no value, such as 1 / 0. It is a mistake only where a legal step needs it."""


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
    "round": lambda value: Fraction(round(value)),
    "sgn": lambda value: Fraction((value > 0) - (value < 0)),
}
IRRATIONAL = frozenset(
    ("exp", "ln", "log", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
)
FUNCTION_ARITY = {
    **dict.fromkeys(sorted({"abs", *INCREASING, *IRRATIONAL}), 1),
    **dict.fromkeys(("min", "max", "pow", "log", "div", "mod", "fmod"), 2),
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
        raise UndefinedError("", "it divides by zero", "Guard the division with an if.")
    return of_bounded_size(numerator / denominator)


def _remainder(numerator: Fraction, denominator: Fraction) -> Fraction:
    return numerator - denominator * math.floor(_divide(numerator, denominator))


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
    "div": lambda numerator, denominator: Fraction(math.floor(_divide(numerator, denominator))),
    "mod": _remainder,
    "fmod": _remainder,
    "argmax": lambda *values: Fraction(values.index(max(values))),
    "argmin": lambda *values: Fraction(values.index(min(values))),
    "within": lambda value, _low, _high: value,
}


def weights(distribution: str, *parameters: Fraction) -> dict[bool | Fraction, Fraction]:
    """The chance of each value. Those of a Discrete are as written, and may miss 1 by `ROUNDING`."""
    if distribution == "Bernoulli":
        (chance,) = parameters
        if not 0 <= chance <= 1:
            raise UndefinedError(
                "", f"Bernoulli has the probability {quoted(show(chance))}", "Keep it within [0, 1]."
            )
        return {True: chance, False: 1 - chance}
    total = sum(parameters, Fraction(0))
    if (least := min(parameters)) < 0:
        raise UndefinedError(
            "", f"{distribution} has the probability {quoted(show(least))}", "Keep it at 0 or above."
        )
    if not total or (distribution == "Discrete" and abs(total - 1) > ROUNDING):
        raise UndefinedError(
            "", f"the probabilities of {distribution} sum to {brief(total)}", "Make them sum to 1."
        )
    scale = 1 if distribution == "Discrete" else total
    return {Fraction(position): weight / scale for position, weight in enumerate(parameters)}
