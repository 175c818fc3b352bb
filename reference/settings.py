"""Reading the numbers that set up an algorithm or a bound."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TypeAlias, TypeVar

from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number, brief, exact

T = TypeVar("T")
PerFactor: TypeAlias = Number | Iterable[Number]


def read_gamma(value: Number, where: str = "gamma") -> Fraction:
    """A discount in [0, 1)."""
    gamma = exact(value, where)
    if not 0 <= gamma < 1:
        raise InputError(
            where,
            f"{brief(gamma)} is outside [0, 1), where discounted values are finite",
            "Give a discount below 1, such as 0.95.",
        )
    return gamma


def read_epsilon(value: Number) -> Fraction:
    """A positive accuracy."""
    epsilon = exact(value, "epsilon")
    if epsilon <= 0:
        raise InputError(
            "epsilon",
            f"{brief(epsilon)} is not positive, and no finite bound exists there",
            "Give the loss of value that you accept, above 0, in the model's reward units.",
        )
    return epsilon


def read_delta(value: Number) -> Fraction:
    """A failure probability in (0, 1)."""
    delta = exact(value, "delta")
    if not 0 < delta < 1:
        raise InputError(
            "delta",
            f"{brief(delta)} is not strictly between 0 and 1",
            "Give the chance of failure that you accept, such as 0.05.",
        )
    return delta


def not_negative(value: Number, name: str) -> Fraction:
    """An exact number from 0 up."""
    number = exact(value, name)
    if number < 0:
        raise InputError(name, f"{brief(number)} is negative", "Give 0 or more.")
    return number


def listed(values: PerFactor) -> list[Number]:
    """One number, several, or their text with commas between."""
    if isinstance(values, str):
        return list(values.split(","))
    return list(values) if isinstance(values, Iterable) else [values]


def per_factor(values: PerFactor, factors: int, name: str, read: Callable[[Number], T]) -> tuple[T, ...]:
    """One number for all factors, or one for each."""
    numbers = tuple(read(value) for value in listed(values))
    if len(numbers) not in (1, factors):
        raise InputError(
            name,
            f"there are {len(numbers)} numbers for {factors} factor{'s' * (factors != 1)}",
            "Give one number, or one for each factor with commas between and no thousands separator.",
        )
    return numbers * factors if len(numbers) == 1 else numbers
