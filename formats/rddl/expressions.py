"""Ground expressions, and folding the known values into them.

Folding is also how an expression is evaluated: give every fluent a value. A fluent is dropped only by
logic: `false ^ x`, `true | x`, `false * x` or a decided `if`. The numbers 0 and 1 drop nothing, so the
structure does not depend on the probabilities that an agent has yet to learn.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias, TypeVar

from pacmdp.formats.rddl.operators import EXACT, IRRATIONAL, of_bounded_size
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.exact import show

T = TypeVar("T")
Constant: TypeAlias = bool | Fraction
Expression: TypeAlias = "Constant | str | Apply"

ZERO, ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator whose value is not known yet. A `str` among the operands is a ground fluent."""

    operator: str
    operands: tuple[Expression, ...]
    reads: frozenset[str] = field(compare=False)
    size: int = field(compare=False)


def reads(expression: Expression) -> frozenset[str]:
    """The fluents that are left in `expression`."""
    if isinstance(expression, Apply):
        return expression.reads
    return frozenset((expression,) if isinstance(expression, str) else ())


def size(expression: Expression) -> int:
    """The number of operators and leaves."""
    return expression.size if isinstance(expression, Apply) else 1


def parts(expression: Expression, operator: str) -> Iterator[Expression]:
    """The operands of a chain of `operator`, however it is bracketed."""
    if isinstance(expression, Apply) and expression.operator == operator:
        for operand in expression.operands:
            yield from parts(operand, operator)
    else:
        yield expression


def irrational_functions(expression: Expression) -> set[str]:
    """The functions in `expression` that have no exact value."""
    if not isinstance(expression, Apply):
        return set()
    found = {name for operand in expression.operands for name in irrational_functions(operand)}
    root = expression.operator == "pow" and _is_fractional(expression.operands[1])
    return found | {expression.operator} if root or expression.operator in IRRATIONAL else found


def substitute(expression: Expression, values: Mapping[str, Constant]) -> Expression:
    """`expression`, folded with `values` in place of those fluents."""

    def folded(part: Expression) -> Expression:
        if isinstance(part, Apply):
            return (
                part if values.keys().isdisjoint(part.reads) else fold(part.operator, part.operands, folded)
            )
        return values.get(part, part) if isinstance(part, str) else part

    return folded(expression)


def number(expression: Expression) -> Fraction:
    """The value of an expression that is not random and has no fluent left."""
    if isinstance(expression, Apply | str):
        raise ModelError(
            "",
            f"{' and '.join(sorted(irrational_functions(expression)))} has no exact value",
            "Its bounds need only the structure, but only rational probabilities can be solved or run.",
        )
    return Fraction(expression)


def combine(operator: str, *operands: Expression) -> Expression:
    """`operator` applied to expressions that are folded already."""
    return fold(operator, operands, lambda operand: operand)


def fold(operator: str, operands: Sequence[T], value: Callable[[T], Expression]) -> Expression:
    """`operator` applied to the `value` of each operand. Operands that cannot matter are not computed."""
    if operator != "if":
        return reduce(operator, map(value, operands))
    condition = value(operands[0])
    if isinstance(condition, bool):
        return value(operands[1 if condition else 2])
    return _apply("if", [condition, value(operands[1]), value(operands[2])])


def reduce(operator: str, operands: Iterable[Expression]) -> Expression:
    """Any operator but `if`, applied to as many of `operands` as decide it."""
    if operator in ("^", "|"):
        return _connective(operator, operands)
    if operator in ("+", "*"):
        return _arithmetic(operator, operands)
    listed = list(operands)
    known = [Fraction(operand) for operand in listed if not isinstance(operand, (Apply, str))]
    if len(known) == len(listed):
        if operator in EXACT and (result := EXACT[operator](*known)) is not None:
            return result
        if operator == "Bernoulli" and not 0 <= known[0] <= 1:
            raise ModelError(
                "", f"Bernoulli has the probability {quoted(show(known[0]))}", "Keep it within [0, 1]."
            )
    return _apply(operator, listed)


def _connective(operator: str, operands: Iterable[Expression]) -> Expression:
    deciding = operator == "|"
    unknown = []
    for operand in operands:
        if operand is deciding:
            return deciding
        if not isinstance(operand, bool):
            unknown.append(operand)
    if not unknown:
        return not deciding
    return unknown[0] if len(unknown) == 1 else _apply(operator, unknown)


def _arithmetic(operator: str, operands: Iterable[Expression]) -> Expression:
    adding = operator == "+"
    known = neutral = ZERO if adding else ONE
    unknown: list[Expression] = []
    for operand in operands:
        if isinstance(operand, (Apply, str)):
            unknown.append(operand)
        elif operand is False and not adding:
            return False
        elif operand != (0 if adding else 1):
            known = of_bounded_size(known + operand if adding else known * operand)
    if not unknown:
        return known
    return _apply(operator, unknown if known == neutral else [*unknown, known])


def _apply(operator: str, operands: Sequence[Expression]) -> Apply:
    fluents = frozenset[str]().union(*map(reads, operands))
    return Apply(operator, tuple(operands), fluents, 1 + sum(map(size, operands)))


def _is_fractional(expression: Expression) -> bool:
    return isinstance(expression, Fraction) and expression.denominator != 1
