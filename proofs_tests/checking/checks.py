"""What a check is. Every check compares two sides, and names false neighbours that it must refute."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

from hypothesis.strategies import SearchStrategy

from pacmdp.proofs_tests.checking.reals import Quantity

Inputs: TypeAlias = Mapping[str, Any]


class Sides(NamedTuple):
    """The claim is `left relation right`."""

    left: Quantity
    right: Quantity
    relation: Literal["<=", "<", "="] = "<="


def worst_of(pairs: Iterable[tuple[Fraction, Fraction]]) -> Sides:
    """Of several claims left <= right, the one that comes nearest to failing."""
    return Sides(*max(pairs, key=lambda pair: pair[0] - pair[1]))


class HypothesisUnmet(Exception):
    """The inputs are outside the claim, so they say nothing about it."""


@dataclass(frozen=True)
class Random:
    """Hypothesis draws about `cases` inputs, and steers towards the largest left / right."""

    strategy: SearchStrategy[Inputs]
    cases: int
    scope: str


@dataclass(frozen=True)
class Exhaustive:
    """Every input that `cases` gives, simplest first. `scope` states the range."""

    cases: Callable[[], Iterable[Inputs]]
    scope: str


@dataclass(frozen=True)
class Neighbour:
    """A false claim near the true one: the same check, with `changes` as extra keyword arguments."""

    description: str
    changes: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Inequality:
    """A claim about numbers, evaluated exactly on many inputs.

    sides: takes an input's entries as keywords. Inputs are fractions, integers, booleans and lists of them,
        so that a user can give their own. It calls `require` for each hypothesis, and for each limit on size.
    examples: inputs that are always tried, such as tight cases. The first shows users the format, and
        its types decide how theirs are read: an int for a count or an index, a Fraction otherwise, a list
        for entries of one kind, and a tuple for a record of several.
    too_loose: in place of neighbours, why no nearby claim can be refuted at a feasible size.
    confidence: for a check that samples, the confidence of its bounds.
    long: it is too slow for every run, so its result is recorded and shipped.
    """

    name: str
    statement: str
    sides: Callable[..., Sides]
    search: Random | Exhaustive
    examples: tuple[Inputs, ...]
    neighbours: tuple[Neighbour, ...] = ()
    too_loose: str | None = None
    confidence: str | None = None
    long: bool = False

    def __post_init__(self) -> None:
        if not self.examples or not (self.neighbours or self.too_loose):
            raise ValueError(
                f"{self.name} needs an example, and a false neighbour or the reason why it has none"
            )


@dataclass(frozen=True, kw_only=True)
class Symbolic:
    """Algebra that sympy confirms for all values. `holds` takes each neighbour's changes as keywords."""

    name: str
    statement: str
    holds: Callable[..., bool]
    neighbours: tuple[Neighbour, ...]
    long: bool = False

    def __post_init__(self) -> None:
        if not self.neighbours:
            raise ValueError(f"{self.name} needs a false neighbour")


@dataclass(frozen=True, kw_only=True)
class Erratum:
    """A statement that is false as printed or without a condition, with the case that shows it.

    name: "X1" to "X9" for Strehl's paper, "C1" to "C6" for the PEL paper, and "S1" on for our conditions.
    claim: the id of the claim that it belongs to.
    broken: the sides of the false statement on the counterexample. They must fail.
    mended: the sides of the repaired statement on the same case. They must hold.
    copy_only: the fault may be a typo in our copy of the text alone.
    """

    name: str
    claim: str
    title: str
    printed: str
    counterexample: str
    repaired: str
    broken: Callable[[], Sides]
    mended: Callable[[], Sides]
    copy_only: bool = False
    long: bool = False


Check: TypeAlias = Inequality | Symbolic | Erratum
