"""The law of a random expression. Each distribution in it is a draw of its own."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from pacmdp.formats.rddl.expressions import (
    CHOICES,
    ONE,
    Apply,
    Constant,
    Expression,
    chosen,
    combine,
    is_faulty,
    number,
)
from pacmdp.formats.rddl.limits import MAX_DRAWN_NUMBERS
from pacmdp.formats.rddl.operators import COMPARISONS, DISTRIBUTIONS, weights
from pacmdp.formats.rddl.vocabulary import Values
from pacmdp.reference import laws
from pacmdp.reference.errors import LimitError, ModelError
from pacmdp.reference.exact import brief

Law: TypeAlias = dict[Constant, Fraction]

_ASSOCIATIVE = ("^", "|", "+", "*", "min", "max")


def law(expression: Expression, *, normalise: bool) -> Law:
    """The chance of each value of an expression with no fluent left.

    normalise: rescale a Discrete whose probabilities miss 1 by rounding.
    """
    if not (isinstance(expression, Apply) and expression.random):
        return {_constant(expression): ONE}
    operator = expression.operator
    if operator in CHOICES:
        return laws.merge(
            (value, weight * chance)
            for chooser, weight in law(expression.operands[0], normalise=normalise).items()
            for value, chance in law(
                expression.operands[chosen(operator, chooser)], normalise=normalise
            ).items()
        )
    operands = [law(operand, normalise=normalise) for operand in expression.operands]
    if operator in DISTRIBUTIONS:
        return laws.merge(
            (value, weight * chance)
            for parameters, weight in _together(operands)
            for value, chance in _drawn(operator, parameters, normalise).items()
        )

    def applied(*own: Law) -> Law:
        return laws.merge((_constant(combine(operator, *row)), chance) for row, chance in _together(own))

    if operator in _ASSOCIATIVE:
        return functools.reduce(applied, operands)
    return applied(*operands)


def possible(expression: Expression, values: Mapping[str, Values]) -> set[Constant]:
    """A set that holds every value of `expression`, whatever its fluents are."""
    if not isinstance(expression, Apply):
        return set(values[expression]) if isinstance(expression, str) else {expression}
    operator, operands = expression.operator, expression.operands
    if operator in (*COMPARISONS, "^", "|", "~", "Bernoulli"):
        return {False, True}
    if operator in (*DISTRIBUTIONS, "argmax", "argmin"):
        return {Fraction(k) for k, each in enumerate(operands) if each != 0 or operator not in DISTRIBUTIONS}
    found = [possible(operand, values) for operand in operands[operator in CHOICES :]]
    if operator in CHOICES:
        return set[Constant]().union(*found)

    def applied(*own: set[Constant]) -> set[Constant]:
        if math.prod(map(len, own)) > MAX_DRAWN_NUMBERS:
            raise LimitError(
                "",
                f"a random number may have more than {MAX_DRAWN_NUMBERS:,} values",
                "Give each draw an interm-fluent of its own, and do the arithmetic where they are read.",
            )
        results = (combine(operator, *row) for row in itertools.product(*own))
        return {_constant(result) for result in results if not is_faulty(result)}

    return functools.reduce(applied, found) if operator in _ASSOCIATIVE else applied(*found)


def _constant(expression: Expression) -> Constant:
    return expression if isinstance(expression, bool) else number(expression)


def _together(independent: Sequence[Law]) -> Iterator[tuple[tuple[Constant, ...], Fraction]]:
    laws.check_outcome_count(math.prod(map(len, independent)), "")
    for row in itertools.product(*(each.items() for each in independent)):
        yield tuple(value for value, _ in row), math.prod((chance for _, chance in row), start=ONE)


def _drawn(distribution: str, parameters: Sequence[Constant], normalise: bool) -> Law:
    written = weights(distribution, *map(Fraction, parameters))
    if (total := sum(written.values(), Fraction(0))) == 1:
        return written
    if not normalise:
        raise ModelError(
            "",
            f"the probabilities of Discrete miss a sum of 1 by {brief(abs(total - 1))}",
            "Make them sum to 1, as 1 / 3 does where 0.333333 does not, or rescale them with --normalise.",
        )
    return {value: weight / total for value, weight in written.items()}
