"""Finite probability laws. A law maps each possible outcome to a positive fraction."""

import itertools
import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from pacmdp.reference.chances import Chance
from pacmdp.reference.errors import ModelError, TooLargeError, quoted
from pacmdp.reference.exact import Number, brief, exact
from pacmdp.reference.variables import Variable

T = TypeVar("T", bound=Hashable)
UserLaw: TypeAlias = Mapping[Any, Number]

ONE = Fraction(1)
MAX_OUTCOMES = 2**20


def merge(weighted: Iterable[tuple[T, Fraction]]) -> dict[T, Fraction]:
    """Add up the weights of equal outcomes, and drop those of weight 0."""
    law: dict[T, Fraction] = {}
    for outcome, weight in weighted:
        if weight:
            law[outcome] = law[outcome] + weight if outcome in law else weight
    return law


def bernoulli(probability: Number | Chance) -> dict[bool, Any]:
    """True with `probability`."""
    chance = probability if isinstance(probability, Chance) else exact(probability, "probability")
    return {True: chance, False: 1 - chance}


def checked(weighted: Iterable[tuple[T, object]], where: str) -> dict[T, Fraction]:
    """A user's probabilities as a law. Nothing is renormalised."""
    pairs = [(outcome, exact(probability, where)) for outcome, probability in weighted]
    for _, probability in pairs:
        if not 0 <= probability.numerator <= probability.denominator:
            raise ModelError(
                where, f"the probability {brief(probability)} is outside [0, 1]", "Correct that entry."
            )
    total = sum(probability for _, probability in pairs)
    if total != 1:
        raise ModelError(
            where,
            f"the probabilities sum to {brief(total)}, not 1",
            'Make them sum to 1 exactly; a fraction such as "1/3" is allowed.',
        )
    return merge(pairs)


def over(variable: Variable, law: UserLaw, where: str) -> dict[int, Fraction]:
    """A user's {value: probability} as a law on the positions of `variable`."""
    if not isinstance(law, Mapping):
        raise ModelError(where, f"{quoted(law)} is not a law", "Give a mapping from values to probabilities.")
    return {variable.position(value, where): p for value, p in checked(law.items(), where).items()}


def integer_weights(probabilities: Collection[Fraction]) -> tuple[list[int], int]:
    """`probabilities` as numerators over one denominator."""
    total = math.lcm(*(p.denominator for p in probabilities))
    return [p.numerator * (total // p.denominator) for p in probabilities], total


def check_outcome_count(count: int, where: str) -> None:
    """Refuse a law that is too large to list."""
    if count > MAX_OUTCOMES:
        raise TooLargeError(
            where, f"there are more than {MAX_OUTCOMES:,} possible outcomes", "Use a smaller model."
        )


def product(laws: Sequence[Mapping[int, Fraction]], where: str) -> dict[tuple[int, ...], Fraction]:
    """The joint law of independent variables (Strehl's Equation 1)."""
    check_outcome_count(math.prod(map(len, laws)), where)
    weights = [ONE]
    for law in laws:
        if len(law) > 1:
            weights = [weight * probability for weight in weights for probability in law.values()]
    return dict(zip(itertools.product(*laws), weights, strict=True))
