"""Users' numbers in, as fractions; fractions out, as text."""

import math
import numbers
import re
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from typing import Literal, TypeAlias

from pacmdp.reference.errors import InputError, LimitError, quoted

Number: TypeAlias = Fraction | int | str | float | Decimal
Rounding: TypeAlias = Literal["up", "down", "nearest"]

MAX_CHARACTERS = 1000
MAX_EXPONENT = 1000
_TYPED_DIGITS = 12
_NEIGHBOUR_DENOMINATOR = 10**6
_NEIGHBOUR_ERROR = Fraction(1, 10**15)
_EXPONENT = re.compile(r"[eE][-+]?([\d_]+)")
_MODES = {"up": ROUND_CEILING, "down": ROUND_FLOOR, "nearest": ROUND_HALF_EVEN}


def exact(value: object, where: str) -> Fraction:
    """Any kind of number, or its text, as a fraction. `where` names it in an error."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str):
        return _from_text(str(value), where)
    if isinstance(value, Decimal):
        return _from_text(f"{value:g}", where)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return _from_float(value, where)
    raise _not_a_number(value, where)


def whole(value: object, where: str, *, least: int) -> int:
    """A whole number that is at least `least`. Text such as "1e6" is accepted."""
    number = exact(value, where)
    if number.denominator != 1 or number < least:
        raise InputError(where, f"{brief(number)} is not allowed", f"Give a whole number from {least} up.")
    return number.numerator


def _not_a_number(value: object, where: str) -> InputError:
    return InputError(
        where,
        f"{quoted(value)} is not a finite number",
        "Write a decimal such as 0.25, or a fraction such as 1/4.",
    )


def _from_text(text: str, where: str) -> Fraction:
    # Checked first, because Fraction("1e999999999") would never finish.
    if len(text) > MAX_CHARACTERS:
        raise LimitError(where, f"the number has {len(text)} characters", f"Use at most {MAX_CHARACTERS}.")
    exponent = _EXPONENT.search(text)
    if exponent and int(exponent[1].replace("_", "") or 0) > MAX_EXPONENT:
        raise LimitError(
            where,
            f"the exponent of {quoted(text)} is too large",
            f"Keep it between -{MAX_EXPONENT} and {MAX_EXPONENT}.",
        )
    try:
        return Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise _not_a_number(text, where) from None


def _from_float(value: numbers.Real, where: str) -> Fraction:
    """A short decimal is taken as typed. A long one is a nearby simple fraction, if there is one."""
    if not math.isfinite(value):
        raise _not_a_number(value, where)
    shortest = Decimal(_shortest_text(value))
    as_printed = Fraction(shortest)
    # Not Decimal.normalize, which rounds to the precision of the caller's context.
    if not any(shortest.as_tuple().digits[_TYPED_DIGITS:]):
        return as_printed
    neighbour = as_printed.limit_denominator(_NEIGHBOUR_DENOMINATOR)
    close = abs(neighbour - as_printed) <= _NEIGHBOUR_ERROR * max(Fraction(1), abs(as_printed))
    return neighbour if neighbour and close else as_printed


def _shortest_text(value: object) -> str:
    """The fewest digits that identify `value` at its own width, so that float32's 0.1 is "0.1"."""
    if isinstance(value, float):
        return repr(float(value))
    import numpy as np  # Here, so that reading text and plain floats does not load it.

    # str() of a NumPy float follows the caller's print options.
    return np.format_float_scientific(value) if isinstance(value, np.floating) else str(value)


def ceiling_of_root(square: Fraction | int) -> int:
    """The least integer whose square is at least `square`."""
    rounded = math.ceil(square)
    return math.isqrt(rounded - 1) + 1 if rounded else 0


def to_decimal(value: Fraction | int, digits: int, rounding: Rounding) -> Decimal:
    """`value` to `digits` significant digits. "up" is towards plus infinity."""
    # A setting that is left out would be copied from decimal.DefaultContext, which callers can change.
    context = Context(prec=digits, rounding=_MODES[rounding], Emax=10**9, Emin=-(10**9), clamp=0, traps=[])
    return context.divide(Decimal(value.numerator), Decimal(value.denominator))


def fraction_text(value: Fraction | int) -> str:
    """ "9/10" or "3", at any size: str() refuses integers above 4300 digits, and Decimal does not."""
    numerator = str(Decimal(value.numerator))
    return numerator if value.denominator == 1 else f"{numerator}/{Decimal(value.denominator)}"


def show(value: Fraction | int) -> str:
    """`value` exactly, for people: a decimal where one ends, and a fraction otherwise."""
    if value.denominator == 1:
        return fraction_text(value)
    digits = value.numerator.bit_length() + value.denominator.bit_length()
    decimal = to_decimal(value, digits, "nearest")
    return f"{decimal:g}" if Fraction(decimal) == value else fraction_text(value)


def show_count(count: int) -> str:
    """An upper bound for people: in full with separators, or rounded up if it would not fit on a line."""
    return f"{count:,}" if count < 10**40 else f"{to_decimal(count, 7, 'up'):e}"


def brief(value: Fraction | int) -> str:
    """`value` for an error message: exact if that is short."""
    text = show(value)
    return text if len(text) <= 60 else f"about {to_decimal(value, 20, 'nearest'):g}"
