"""Exact PEL or D-PEL on the subject's own trajectory, along every side of a tie that it may have taken."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.pel.branch import Branch, Tie
from pacmdp.conformance.pel.plans import Tables, TolerantPlans, tables_of
from pacmdp.conformance.tracker import UNJUDGED, Expectation, Mismatch, Tracker
from pacmdp.reference.agents.fast.pel import Likelihood, StepFactors
from pacmdp.reference.agents.pel import threshold
from pacmdp.reference.algorithms.base import ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL, EliminationAlgorithm
from pacmdp.reference.exact import brief
from pacmdp.reference.step import Step


class Optimism:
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
class PelParts:
    """By default, those of the paper.

    threshold: the limit on the likelihood ratio, from the lists' first sizes, their present sizes and delta.
    threshold_at_once: the present sizes are read just before each test, and not at the start of the step.
    tie: what becomes of a value whose ratio equals the threshold.
    """

    threshold: Callable[[Sequence[int], Sequence[int], Fraction], Fraction] = _fixed_threshold
    threshold_at_once: bool = False
    tie: Tie = "keep"
    likelihood: type[Likelihood] = Likelihood
    choice: Optimism = field(default_factory=Optimism)


MAX_BRANCHES = 32
EMPTIED = "lists emptied"

_WORK_OF_A_CHOICE = 5
_EQUATION = (
    "{}, steps 2 and 3: a is in argmax Q*_theta(s, .), for a theta in argmax of V*_theta(s) over {};"
    " step 5 eliminates a value when the likeliest beats it by a ratio above {}."
)
_EQUATIONS = ByAlgorithm(
    "elimination rule",
    {
        PEL: _EQUATION.format("Algorithm 1", "J", "3 (|Theta| - 1) / delta"),
        DPEL: _EQUATION.format("Algorithm 2", "the product of the J^i", "3 sum(|Theta^i| - 1) / delta"),
    },
)


class PelTracker(Tracker):
    """`changes` turn the paper's parts into a fault's.

    What `judge` learns about the branches takes effect in `observe`, so a step can be judged again.
    """

    def __init__(self, case: CheckCase, changes: Sequence[Callable[[PelParts], PelParts]] = ()) -> None:
        parts = PelParts(tie="keep" if case.allowance.exact else "either")
        for change in changes:
            parts = change(parts)
        learner = case.settings.learner
        assert isinstance(learner, EliminationAlgorithm)
        self._case, self._parts, self._delta = case, parts, learner.delta
        self._tables = tables_of(case)
        self._likelihood = self._tables.likelihood(parts.likelihood)
        self._sizes, self._available = self._tables.members.list_sizes, cache(case.problem.available)
        self._branches = [Branch(self._sizes, parts.threshold(self._sizes, self._sizes, self._delta))]
        self._accepted: tuple[Step, list[Branch]] | None = None
        self._emptied = self._eliminated = False
        self._ties = self._unjudged = 0
        self.may_lean = case.tolerance > case.narrow_for_actions

    def judge(self, step: Step) -> Mismatch | None:
        self._accepted = None
        if self._emptied:
            return None
        state, choice, survivors = step.state, step.choice, step.plausible
        fitting = [branch for branch in self._branches if choice in self._allowed(branch, state)]
        if len(self._allowed_by_any(state)) < len(self._available(state)) or (
            survivors is not None and self._eliminated
        ):
            self.informative += 1
        if not fitting:
            return "action"
        if survivors is not None:
            self.work += len(fitting) * sum(map(len, survivors)) // 500
            fitting = [
                self._refreshed(branch.settled(survivors)) if any(branch.doubtful) else branch
                for branch in fitting
                if branch.fits(survivors)
            ]
            fitting = [branch for branch in fitting if choice in self._allowed(branch, state)]
            if not fitting:
                return "plausible"
        self._accepted = step, fitting
        return None

    def observe(self, step: Step) -> None:
        if self._emptied:
            self._unjudged += 1
            return
        choice = None
        if self._accepted is not None:
            (judged, self._branches), self._accepted = self._accepted, None
            choice = judged.choice
        if (evidence := self._likelihood.of(step)) is None:
            self._emptied = True
            return
        self.work += len(self._branches)
        for branch in self._branches:
            for index, factors in enumerate(evidence):
                # Singletons too: a subject that goes on testing them has the same empty list.
                if factors and branch.may_be_emptied(index, factors):
                    self._emptied = True
                    return
        ties, changed = self._ties, []
        for branch in self._branches:
            self._parts.choice.acted(self._tables, branch, step.state, choice)
            if self._learn(branch, evidence):
                changed.append(branch)
        self._ties = min(self._ties, ties + 1)
        if changed:
            self._regroup(changed)

    def _learn(self, branch: Branch, evidence: StepFactors) -> bool:
        """Steps 4 and 5. Says whether a list changed."""
        parts, changed = self._parts, False
        for index, plausible in enumerate(branch.lists):
            if len(plausible.values) == 1:
                continue
            plausible.update(evidence[index])
            if plausible.impossible:
                branch.remove(index, plausible.impossible)
                changed = True
                if len(plausible.values) == 1:
                    continue
            if changed and parts.threshold_at_once:
                self._set_threshold(branch)
            shrank, tied = branch.test(index, parts.tie)
            changed |= shrank
            self._ties += tied
        if parts.choice.reads_likelihoods and any(evidence):
            branch.allowed = {}
        return changed

    def _regroup(self, changed: Sequence[Branch]) -> None:
        """Split the branches that have doubts while there is room, and merge those that are equal."""
        found = {branch.key(): branch for branch in self._branches if branch not in changed}
        room = MAX_BRANCHES - len(self._branches)
        for branch in changed:
            extra = 2 ** sum(map(len, branch.doubtful)) - 1
            splits = 0 < extra <= room
            room -= extra if splits else 0
            for way in branch.ways() if splits else [branch]:
                if _values_eliminated(way) > way.eliminated or any(way.doubtful):
                    self._parts.choice.eliminated(self._tables, way)
                found.setdefault(self._refreshed(way).key(), way)
        self._branches = sorted(found.values(), key=_values_eliminated)
        self._eliminated = True

    def _refreshed(self, branch: Branch) -> Branch:
        branch.allowed, branch.eliminated = {}, _values_eliminated(branch)
        self._set_threshold(branch)
        return branch

    def _set_threshold(self, branch: Branch) -> None:
        present = [len(plausible.values) for plausible in branch.lists]
        branch.threshold = self._parts.threshold(self._sizes, present, self._delta)

    def _allowed(self, branch: Branch, state: int) -> tuple[int, ...]:
        if (allowed := branch.allowed.get(state)) is None:
            self.work += _WORK_OF_A_CHOICE + self._tables.members.size // 100
            allowed = branch.allowed[state] = self._parts.choice.actions(self._tables.plans, branch, state)
        return allowed

    def _allowed_by_any(self, state: int) -> tuple[int, ...]:
        if len(self._branches) == 1:
            return self._allowed(self._branches[0], state)
        return tuple(sorted({action for branch in self._branches for action in self._allowed(branch, state)}))

    def expectation(self, state: int) -> Expectation:
        plans, branch = self._tables.plans, self._branches[0]
        theta = plans.optimistic(plans.members.composite(branch.possible()), state)[0]
        details = [
            f"The values are those of an optimistic parameter, {plans.members.family.parameters.describe(theta)}.",
            f"The threshold on the likelihood ratio is {brief(branch.threshold)}.",
        ]
        if len(self._branches) > 1 or any(branch.doubtful):
            details.append("A ratio has equalled the threshold, and either side of that tie is allowed.")
        if self._emptied:
            details.append(
                "An observation left no plausible value, and the paper does not say what to do then."
            )
        return Expectation(
            allowed=tuple(self._available(state)) if self._emptied else self._allowed_by_any(state),
            q=self._case.problem.masked(state, plans.q(theta, state)),
            equation=_EQUATIONS[self._case.algorithm],
            plausible=None if self._emptied else branch.possible(),
            details=tuple(details),
        )

    def exercised(self) -> Mapping[str, int]:
        counts = {"values eliminated": _values_eliminated(self._branches[0])}
        if self._ties:
            counts["steps with a ratio equal to the threshold"] = self._ties
        if self._emptied:
            counts |= {EMPTIED: 1, UNJUDGED: self._unjudged}
        return counts


def _values_eliminated(branch: Branch) -> int:
    return sum(plausible.size - len(plausible.values) for plausible in branch.lists)
