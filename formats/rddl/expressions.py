"""Ground expressions, and folding the known values into them.

Folding is also how an expression is evaluated: give every fluent a value. A fluent is dropped only by
logic: `false ^ x`, `true | x`, `false * x` or a decided `if`. The numbers 0 and 1 drop nothing, so the
structure does not depend on the probabilities that an agent has yet to learn.

An object or an enum value is its position in its type. Besides RDDL's own operators there are:

    switch(k, a, b, ...)    the operand at position k
    within(x, low, high)    the fluent x, which is not boolean, with the ends of its range
    fails(e)                whether e needs an operation that has no value

An interm-fluent that is not random is one object, shared by the expressions that read it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias, TypeVar

from pacmdp.formats.rddl.limits import Work
from pacmdp.formats.rddl.operators import (
    DISTRIBUTIONS,
    EXACT,
    IRRATIONAL,
    UndefinedError,
    of_bounded_size,
    weights,
)
from pacmdp.reference.errors import ModelError

T = TypeVar("T")
Constant: TypeAlias = bool | Fraction
Expression: TypeAlias = "Constant | str | Apply"

ZERO, ONE = Fraction(0), Fraction(1)
CHOICES = ("if", "switch")
_SMALL = 1000


@dataclass(slots=True)
class Apply:
    """An operator whose value is not known yet. A `str` among the operands is a ground fluent.

    size: the operators and leaves, with a shared part counted at each use.
    random: whether it holds a draw.
    faulty: whether it holds an operation that has no value, perhaps in a branch that is never taken.
    """

    operator: str
    operands: tuple[Expression, ...]
    reads: frozenset[str] = field(compare=False)
    size: int = field(compare=False)
    random: bool = field(compare=False)
    faulty: bool = field(compare=False)
    _hash: int | None = field(default=None, compare=False)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.operator, self.operands))
        return self._hash


def reads(expression: Expression) -> frozenset[str]:
    """The fluents that are left in `expression`."""
    if isinstance(expression, Apply):
        return expression.reads
    return frozenset((expression,) if isinstance(expression, str) else ())


def is_random(expression: Expression) -> bool:
    """Whether a draw is left in `expression`."""
    return isinstance(expression, Apply) and expression.random


def is_faulty(expression: Expression) -> bool:
    """Whether an operation that has no value is left in `expression`."""
    return isinstance(expression, Apply) and expression.faulty


def size(expression: Expression) -> int:
    """About how many steps it takes to fold `expression`."""
    if not isinstance(expression, Apply):
        return 1
    if expression.size <= _SMALL:
        return expression.size
    return 1 + sum(len(each.operands) for each in operations(expression))


def operations(expression: Expression) -> Iterator[Apply]:
    """Each operator in `expression`, and a shared one only once."""
    seen, waiting = set[int](), [expression]
    while waiting:
        if isinstance(part := waiting.pop(), Apply) and id(part) not in seen:
            seen.add(id(part))
            waiting += part.operands
            yield part


def parts(expression: Expression, operator: str) -> Iterator[Expression]:
    """The operands of a chain of `operator`, however it is bracketed."""
    if isinstance(expression, Apply) and expression.operator == operator:
        for operand in expression.operands:
            yield from parts(operand, operator)
    else:
        yield expression


def irrational_functions(expression: Expression) -> set[str]:
    """The functions in `expression` that have no exact value."""
    return {
        part.operator
        for part in operations(expression)
        if part.operator in IRRATIONAL or (part.operator == "pow" and _is_fractional(part.operands[1]))
    }


def substitute(
    expression: Expression, values: Mapping[str, Constant], work: Work | None = None
) -> Expression:
    """`expression`, folded with `values` in place of those fluents. `work` counts the steps."""
    done: dict[int, Expression] = {}
    names = values.keys() & reads(expression)

    def folded(part: Expression) -> Expression:
        if type(part) is not Apply:
            return values.get(part, part) if type(part) is str else part
        if names.isdisjoint(part.reads):
            return part
        if id(part) not in done:
            if work:
                work.spend(len(part.operands))
            done[id(part)] = fold(part.operator, part.operands, folded)
        return done[id(part)]

    return folded(expression)


def number(expression: Expression) -> Fraction:
    """The value of an expression that is not random and has no fluent left."""
    if isinstance(expression, Apply | str):
        raise_fault(expression)
        raise ModelError(
            "",
            f"{' and '.join(sorted(irrational_functions(expression)))} has no exact value",
            "Its bounds need only the structure, but only rational probabilities can be solved or run.",
        )
    return Fraction(expression)


def raise_fault(expression: Expression) -> None:
    """Raise the `UndefinedError` of an operation in `expression`, if there is one."""
    for part in operations(expression):
        if part.faulty and not any(map(is_faulty, part.operands)):
            _compute(part.operator, [number(operand) for operand in part.operands])


def combine(operator: str, *operands: Expression) -> Expression:
    """`operator` applied to expressions that are folded already."""
    return fold(operator, operands, lambda operand: operand)


def fold(operator: str, operands: Sequence[T], value: Callable[[T], Expression]) -> Expression:
    """`operator` applied to the `value` of each operand. Operands that cannot matter are not computed."""
    if operator not in CHOICES:
        return reduce(operator, map(value, operands))
    chooser = value(operands[0])
    if isinstance(chooser, (Apply, str)):
        return _apply(operator, [chooser, *map(value, operands[1:])])
    return value(operands[chosen(operator, chooser)])


def chosen(operator: str, chooser: Constant) -> int:
    """The position of the operand that an `if` or a `switch` takes."""
    return 1 + int(not chooser if operator == "if" else chooser)


def reduce(operator: str, operands: Iterable[Expression]) -> Expression:
    """Any operator but `if` and `switch`, applied to as many of `operands` as decide it."""
    if operator in ("^", "|"):
        return _connective(operator, operands)
    if operator in ("+", "*"):
        return _arithmetic(operator, operands)
    listed = list(operands)
    if operator == "~" and isinstance(listed[0], bool):
        return not listed[0]
    if operator == "fails" and not (is_faulty(listed[0]) and reads(listed[0])):
        return is_faulty(listed[0])
    known = [Fraction(operand) for operand in listed if not isinstance(operand, (Apply, str))]
    try:
        result = _compute(operator, known) if len(known) == len(listed) else None
    except UndefinedError:
        return _apply(operator, listed, faulty=True)
    return _apply(operator, listed) if result is None else result


def _compute(operator: str, operands: Sequence[Fraction]) -> Constant | None:
    """The exact value, or None if it is random or irrational."""
    if operator in DISTRIBUTIONS:
        weights(operator, *operands)
    return EXACT[operator](*operands) if operator in EXACT else None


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


def _apply(operator: str, operands: Sequence[Expression], *, faulty: bool = False) -> Apply:
    fluents, count, random = set[str](), 1, operator in DISTRIBUTIONS
    for operand in operands:
        if type(operand) is Apply:
            fluents |= operand.reads
            count += operand.size
            random, faulty = random or operand.random, faulty or operand.faulty
        else:
            count += 1
            if type(operand) is str:
                fluents.add(operand)
    return Apply(operator, tuple(operands), frozenset(fluents), count, random, faulty)


def _is_fractional(expression: Expression) -> bool:
    return isinstance(expression, Fraction) and expression.denominator != 1
