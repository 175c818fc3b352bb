"""Runs of a subject, and how a hypothesis fares on them."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pacmdp.conformance.case import Case
from pacmdp.conformance.hypotheses import Hypothesis
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.tracker import Mismatch, Tracker
from pacmdp.reference.step import Step

# Following a step costs about a fifth of a tracker's unit of work.
_STEPS_PER_UNIT = 5


@dataclass(frozen=True, eq=False)
class Run:
    """One trajectory. `steps` starts it afresh at each call, so that a file is never held in memory."""

    case: Case
    steps: Callable[[], Iterable[Step]]
    probe: Probe | None = None

    def prefix(self, length: int) -> "Run":
        """The first `length` steps, read once."""
        kept = list(itertools.islice(self.steps(), length))
        return Run(self.case, lambda: kept, self.probe)


class Divergence(NamedTuple):
    """The first step of a run, from 0, that a hypothesis forbids. `tracker` stands just before it."""

    run: Run
    number: int
    step: Step
    mismatch: Mismatch
    tracker: Tracker


@dataclass
class Outcome:
    """How a hypothesis fared. If it is not `complete`, it ran out of work before any divergence."""

    divergence: Divergence | None = None
    complete: bool = True
    steps: int = 0
    informative: int = 0
    work: int = 0
    exercised: Counter[str] = field(default_factory=Counter)
    inferred: tuple[str, ...] = ()
    may_lean: bool = False

    @property
    def explains(self) -> bool:
        """Whether the hypothesis allows every step."""
        return self.complete and self.divergence is None


class Evidence:
    """All the runs of one subject."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)

    def test(self, hypothesis: Hypothesis, most_work: float = math.inf) -> Outcome:
        """Follow each run until the first divergence."""
        outcome = Outcome()
        for place, run in enumerate(self.runs):
            _follow(run, hypothesis.tracker(run.case), outcome, most_work)
            if outcome.divergence:
                # A run that refutes one hypothesis tends to refute the next.
                self.runs.insert(0, self.runs.pop(place))
            if not outcome.explains:
                break
        return outcome

    def fit(self, hypothesis: Hypothesis, most_work: float) -> float:
        """The steps that the hypothesis predicts, less twice those that it forbids. Higher is better.

        Counting contradictions alone would favour a hypothesis under which every action ties.
        """
        score = 0
        for run in self.runs:
            tracker = hypothesis.tracker(run.case)
            for step in run.steps():
                score -= 2 * (tracker.judge(step) is not None)
                if tracker.work > most_work:
                    return -math.inf
                tracker.observe(step)
            score += tracker.informative
        return score


def _follow(run: Run, tracker: Tracker, outcome: Outcome, most_work: float) -> None:
    judge, observe, limited, followed = tracker.judge, tracker.observe, most_work < math.inf, 0
    for step in run.steps():
        if mismatch := judge(step):
            outcome.divergence = Divergence(run, followed, step, mismatch, tracker)
            break
        if limited and outcome.work + tracker.work > most_work:
            outcome.complete = False
            break
        observe(step)
        followed += 1
    outcome.steps += followed
    outcome.informative += tracker.informative
    outcome.work += tracker.work + followed // _STEPS_PER_UNIT
    outcome.may_lean |= tracker.may_lean
    outcome.exercised.update(tracker.exercised())
    outcome.inferred = tuple(dict.fromkeys((*outcome.inferred, *tracker.inferred())))
