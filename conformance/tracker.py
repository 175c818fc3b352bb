"""An exact agent that follows the subject's own trajectory, and says what it would have allowed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.step import Step

Form = TypeVar("Form")
# A tracker is built from a record of parts. A change turns that record into a variant's or a fault's.
Change: TypeAlias = Callable[[Any], Any]
Mismatch: TypeAlias = Literal["action", "q", "plausible"]

# The key, in `Tracker.exercised`, of the steps that came after the algorithm ceased to be defined.
UNJUDGED = "steps not judged after that"


@dataclass(frozen=True)
class Expectation:
    """What the algorithm says at one step.

    allowed: the actions within the tolerance.
    q: the exact value of each action, or -inf if it is unavailable. For PEL, under an optimistic parameter.
    counts: for each action, its components' counts c_i. Empty for PEL.
    plausible: the surviving indices of each set. None for Strehl's algorithms.
    equation: the paper's rule that decides here, with its place in the paper.
    details: further facts for the report, each a short sentence.
    """

    allowed: tuple[int, ...]
    q: tuple[Fraction, ...]
    equation: str
    counts: tuple[tuple[int, ...], ...] = ()
    plausible: tuple[tuple[int, ...], ...] | None = None
    details: tuple[str, ...] = ()


class Tracker(ABC):
    """Call `judge` and then `observe` on each step. Memory does not grow with the steps.

    informative: the steps so far at which a subject could have been seen to be wrong.
    work: a measure of the time spent, in units of about 10 microseconds, that is the same on any machine.
    may_lean: whether some step so far may have passed only because the tolerance is wide.
    """

    informative = 0
    work = 0
    may_lean = False

    @abstractmethod
    def judge(self, step: Step) -> Mismatch | None:
        """What is wrong with the subject's choice (`step.choice`), Q values or survivors, if anything."""

    @abstractmethod
    def observe(self, step: Step) -> None:
        """Learn from the step that really happened. It never raises, even after a mismatch."""

    @abstractmethod
    def expectation(self, state: int) -> Expectation:
        """The facts for a report or a test vector."""

    @abstractmethod
    def exercised(self) -> Mapping[str, int]:
        """What the run has put to the test, as counts by a plain name such as "components known"."""

    def inferred(self) -> Sequence[str]:
        """The names of any variants that the tracker found by itself."""
        return ()


@dataclass(frozen=True)
class Fault(Generic[Form]):
    """A named way of being wrong.

    cause: what the code probably does and what it should do, in a sentence or two.
    forms: the ways in which it is written. Each turns a correct set of parts into a faulty one.
    exact_only: it differs only on exact ties, so it is judged only in a subject declared exact.
    needs_factors: it cannot occur with one factor.
    needs_product: it is defined only where each step draws once from each factor, and not on any tree.
    rare_forms: further forms, too many to try unless nothing else explains a trace.
    """

    id: str
    algorithms: tuple[type[Algorithm], ...]
    cause: str
    forms: tuple[Callable[[Form], Form], ...]
    exact_only: bool = False
    needs_factors: bool = False
    needs_product: bool = False
    rare_forms: tuple[Callable[[Form], Form], ...] = ()


@dataclass(frozen=True)
class Variant(Generic[Form]):
    """A named way of being right that is not the paper's. Variants of one `group` exclude each other.

    doubt: why the theorem's guarantee is not known to carry over, or None if it does.
    """

    name: str
    group: str
    algorithms: tuple[type[Algorithm], ...]
    meaning: str
    doubt: str | None
    forms: tuple[Callable[[Form], Form], ...]


def using(**changes: Any) -> Change:
    """The change that swaps in these parts."""
    return lambda parts: replace(parts, **changes)
