"""The parts of a tracker that a fault can replace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from pacmdp.conformance.pel.branch import Branch, Tie
from pacmdp.conformance.pel.plans import TolerantPlans
from pacmdp.conformance.pel.tables import Tables
from pacmdp.reference.agents.fast.pel import Likelihood
from pacmdp.reference.agents.pel import threshold


class Choice:
    """Steps 2 and 3: a good action of a plausible parameter whose V* is within the tolerance of the greatest."""

    # Whether the actions can change on a step that eliminates nothing.
    reads_likelihoods = False

    def actions(self, plans: TolerantPlans, branch: Branch, state: int) -> tuple[int, ...]:
        """The actions that the subject may take."""
        return plans.optimistic_actions(*branch.composites(plans.members), state)

    def acted(self, tables: Tables, branch: Branch, state: int, action: int | None) -> None:
        """Note that the subject was in `state`, and chose `action` if that is known."""

    def eliminated(self, tables: Tables, branch: Branch) -> None:
        """Note that a list has changed."""


def _fixed_threshold(first: Sequence[int], present: Sequence[int], delta: Fraction) -> Fraction:
    return threshold(first, delta)


@dataclass(frozen=True)
class Parts:
    """By default, those of the paper.

    threshold: the limit on the likelihood ratio, from the lists' first sizes, their present sizes and delta.
    threshold_at_once: the present sizes are read just before each test, and not at the start of the step.
    tie: what becomes of a value whose ratio equals the threshold.
    """

    threshold: Callable[[Sequence[int], Sequence[int], Fraction], Fraction] = _fixed_threshold
    threshold_at_once: bool = False
    tie: Tie = "keep"
    likelihood: type[Likelihood] = Likelihood
    choice: Choice = field(default_factory=Choice)
