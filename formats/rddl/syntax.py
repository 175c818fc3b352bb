"""RDDL as it is written, before any name is looked up. A `place` is a file and a line."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from pacmdp.formats.rddl.limits import MAX_NESTING
from pacmdp.reference.errors import LimitError

_CHAINS = {"+", "*", "^", "|"}


@dataclass
class Tree:
    """An expression.

    kind: "constant", "name", "operator", "aggregate", "switch", "discrete" or "unsupported".
    text: the name, operator, function or aggregate.
    operands: for a name, its arguments. For a switch, what it tests and then its branches.
    cases: the value that each branch of a switch or a Discrete is for. None stands for `default`.
    type_name: the type that a Discrete draws from.
    variables: the (variable, type) pairs that an aggregate binds.
    """

    kind: str
    text: str
    place: str
    operands: list["Tree"] = field(default_factory=list)
    cases: tuple[str | None, ...] = ()
    type_name: str = ""
    variables: tuple[tuple[str, str], ...] = ()
    value: bool | Fraction = False
    depth: int = 0

    def adopt(self, *operands: "Tree") -> "Tree":
        """This tree, with `operands` added."""
        self.operands += operands
        self.depth = max(self.depth, 1 + max(operand.depth for operand in operands))
        return self.within_limit()

    def within_limit(self) -> "Tree":
        """This tree, unless it is nested too deep."""
        if self.depth > MAX_NESTING:
            raise LimitError(
                self.place, f"the expression is nested more than {MAX_NESTING} deep", "Make it flatter."
            )
        return self


class Entry(NamedTuple):
    """One statement of a section, as pyRDDLGym's grammar builds it."""

    content: Any
    place: str


class Block(NamedTuple):
    """A domain, non-fluents or instance block, with its sections under pyRDDLGym's keys."""

    kind: str
    name: str
    sections: dict[str, Entry]
    place: str

    def section(self, key: str, default: Any = ()) -> Any:
        """The content of a section."""
        return self.sections[key].content if key in self.sections else default


def operation(symbol: str, operands: list[Tree], place: str) -> Tree:
    """An operator applied. A chain such as a + b - c is one flat tree, so its length is not nesting."""
    first, *rest = operands
    if symbol == "-" and rest:
        return operation("+", [first, operation("-", rest, place)], place)
    if symbol == "=>":
        return operation("|", [operation("~", [first], place), *rest], place)
    symbol = "^" if symbol == "&" else symbol
    if rest and symbol in _CHAINS and (first.kind, first.text) == ("operator", symbol):
        return first.adopt(*rest)
    return Tree("operator", symbol, place).adopt(*operands)
