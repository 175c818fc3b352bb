"""From a subject's runs to a verdict.

A hypothesis is the algorithm with some variants, and perhaps one fault. It *explains* a run if it allows every
step. A subject is right if a hypothesis without a fault explains all its runs. That decision is exact, and
reads every step. The search for a fault is only a diagnosis, and has a limit on its work.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.hypotheses import Hypothesis
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.tracker import Fault, Mismatch, Tracker
from pacmdp.reference.errors import LimitError
from pacmdp.reference.step import Step

# Following a step costs about a fifth of a tracker's unit of work.
_STEPS_PER_UNIT = 5


@dataclass(frozen=True, eq=False)
class Run:
    """One trajectory. `steps` starts it afresh at each call, so that a file is never held in memory."""

    case: CheckCase
    steps: Callable[[], Iterable[Step]]
    probe: Probe | None = None

    def prefix(self, length: int) -> "Run":
        """The first `length` steps, read once."""
        kept = list(itertools.islice(self.steps(), length))
        return Run(self.case, lambda: kept, self.probe)


class Divergence(NamedTuple):
    """The first step of a run, from 0, that a hypothesis forbids. `tracker` has seen the steps before it."""

    run: Run
    number: int
    step: Step
    mismatch: Mismatch
    tracker: Tracker


@dataclass
class Assessment:
    """How well a hypothesis explains some runs.

    complete: false if the limit on work was reached before any divergence.
    steps: how many the hypothesis allowed.
    informative, work, exercised, inferred, may_lean: those of `Tracker`, gathered over the runs.
    """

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


class RunSet:
    """All the runs of one subject."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = list(runs)

    def test(self, hypothesis: Hypothesis, most_work: float = math.inf) -> Assessment:
        """Follow each run until the first divergence."""
        assessment = Assessment()
        for place, run in enumerate(self.runs):
            _follow(run, hypothesis.tracker(run.case), assessment, most_work)
            if assessment.divergence:
                # A run that refutes one hypothesis tends to refute the next.
                self.runs.insert(0, self.runs.pop(place))
            if not assessment.explains:
                break
        return assessment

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


def _follow(run: Run, tracker: Tracker, assessment: Assessment, most_work: float) -> None:
    judge, observe, limited, followed = tracker.judge, tracker.observe, most_work < math.inf, 0
    for step in run.steps():
        if mismatch := judge(step):
            assessment.divergence = Divergence(run, followed, step, mismatch, tracker)
            break
        if limited and assessment.work + tracker.work > most_work:
            assessment.complete = False
            break
        observe(step)
        followed += 1
    assessment.steps += followed
    assessment.informative += tracker.informative
    assessment.work += tracker.work + followed // _STEPS_PER_UNIT
    assessment.may_lean |= tracker.may_lean
    assessment.exercised.update(tracker.exercised())
    assessment.inferred = tuple(dict.fromkeys((*assessment.inferred, *tracker.inferred())))


Verdict: TypeAlias = Literal["conforms", "variant", "deviates", "inconclusive"]

SCREENED_STEPS = 20_000
_STEPS_PAST_DIVERGENCE = 200
_LEAST_WORK = 20_000
_FIT_WORK = 100_000
_VARIANT_PRICE = 30
_SEARCH_WORK = 400_000
# A fault is named for a trace only if this many steps could have refuted it.
_LEAST_TESTS = 20
_LEAST_TAKEN = 0.2


@dataclass(frozen=True)
class Judgement:
    """A verdict with its reasons.

    hypothesis: the variants that fit best. assessment: how well they explain the runs, without any fault.
    diagnosis: a fault that explains all the evidence. closest: failing that, the best of those that explain
        the divergence.
    leaning: the first step that a narrow tolerance forbids, if the subject passes only with a wide one.
    """

    verdict: Verdict
    hypothesis: Hypothesis
    assessment: Assessment
    divergence: Divergence | None = None
    diagnosis: str | None = None
    closest: str | None = None
    not_ruled_out: tuple[str, ...] = ()
    leaning: Divergence | None = None


def judge(
    runs: Sequence[Run],
    correct: Sequence[Hypothesis],
    faults: Sequence[Fault[Any]],
    *,
    explain: bool = True,
    narrow: bool = True,
) -> Judgement:
    """`correct` holds the acceptable hypotheses, with what the user declared first.

    explain: look in `runs` for the cause of a failure. narrow: a pass must not lean on a wide tolerance.
    """
    evidence, declared = RunSet(runs), correct[0]
    assessments: dict[Hypothesis, Assessment] = {}
    for hypothesis in correct:
        inferred = set(hypothesis.variants) - set(declared.variants)
        if "replan-at-episode-end" in inferred and not _episodic(runs, hypothesis):
            continue
        assessment = assessments[hypothesis] = evidence.test(hypothesis)
        if assessment.explains and (assessment.informative or hypothesis.variants == declared.variants):
            assessment.may_lean &= narrow
            return _passed(runs, hypothesis, assessment, declared, faults)
    if explain:
        return _on_a_forbidden_step(_failed(runs, assessments, faults), runs, declared)
    found = assessments[declared]
    failure = Judgement("deviates", declared, found, _earliest(runs, declared, found))
    return _on_a_forbidden_step(failure, runs, declared)


def _on_a_forbidden_step(judgement: Judgement, runs: Sequence[Run], declared: Hypothesis) -> Judgement:
    """A step that only an inferred variant forbids proves nothing, so the first that `declared` forbids is shown."""
    if (shown := judgement.divergence) is None:
        return judgement

    def as_declared(run: Run) -> Run:
        case = run.case
        return replace(run, case=replace(case, allowance=replace(case.allowance, may_shift=False)))

    if judgement.hypothesis.variants == declared.variants and not _infers_units(shown):
        return judgement
    paper = declared.tracker(as_declared(shown.run).case)
    for step in itertools.islice(shown.run.steps(), shown.number):
        paper.observe(step)
    # A shift or a scale that was taken from the first Q, and never borne out, is only a guess.
    if paper.judge(shown.step) and (shown.tracker.informative > 2 or not _infers_units(shown)):
        return judgement
    plain = list(map(as_declared, runs))
    assessment = RunSet(plain).test(declared)
    divergence = _earliest(plain, declared, assessment)
    return replace(judgement, hypothesis=declared, assessment=assessment, divergence=divergence, closest=None)


def _infers_units(divergence: Divergence) -> bool:
    return not {"shifted-q", "scaled-q"}.isdisjoint(divergence.tracker.inferred())


def _episodic(runs: Sequence[Run], hypothesis: Hypothesis) -> bool:
    """Whether these runs could refute a subject that replans only between episodes.

    With no episode's end and no Q values, its first plan would stand for ever. All actions tie in that plan,
    so the variant would explain any run. So it would with untried-first, under which that plan has no Q to judge.
    """
    by_q = "untried-first" not in hypothesis.variants
    return any(
        run.case.problem.can_terminate
        or any(step.truncated or (by_q and step.q is not None) for step in run.steps())
        for run in runs
    )


def attempt(evidence: RunSet, hypothesis: Hypothesis, most_work: float) -> Assessment:
    """`evidence.test`, which is incomplete if the hypothesis is too large to follow."""
    try:
        return evidence.test(hypothesis, most_work)
    except LimitError:  # A fault such as smoothing can make a model too large to plan in.
        return Assessment(complete=False)


def takes_its_liberties(runs: Iterable[Run], suspect: Hypothesis) -> bool:
    """Whether the subject goes wrong often enough at the steps where the fault of `suspect` would let it.

    A fault that makes many actions tie allows much that it does not predict.
    """
    chances = taken = 0
    for run in runs:
        faulty, right = suspect.tracker(run.case), suspect.without_fault().tracker(run.case)
        for step in run.steps():
            if set(faulty.expectation(step.state).allowed) - set(right.expectation(step.state).allowed):
                chances, taken = chances + 1, taken + (right.judge(step) is not None)
            faulty.observe(step)
            right.observe(step)
    return taken >= _LEAST_TAKEN * chances


def _nothing_ruled_out(hypothesis: Hypothesis, found: Assessment, faults: Sequence[Fault[Any]]) -> Judgement:
    return Judgement("inconclusive", hypothesis, found, not_ruled_out=tuple(fault.id for fault in faults))


def _passed(
    runs: Sequence[Run],
    hypothesis: Hypothesis,
    assessment: Assessment,
    declared: Hypothesis,
    faults: Sequence[Fault[Any]],
) -> Judgement:
    if assessment.may_lean:
        narrowed = RunSet([replace(run, case=replace(run.case, narrowed=True)) for run in runs])
        if leaning := narrowed.test(hypothesis).divergence:
            return replace(_nothing_ruled_out(hypothesis, assessment, faults), leaning=leaning)
    screen = RunSet([run.prefix(SCREENED_STEPS) for run in runs])
    if hypothesis.variants != declared.variants:
        # An inferred variant must not excuse a fault that fits just as well.
        for suspect in declared.with_each(faults):
            most_work = 3 * assessment.work + _LEAST_WORK
            if all(attempt(each, suspect, most_work).explains for each in (screen, RunSet(runs))):
                return Judgement("inconclusive", hypothesis, assessment, diagnosis=suspect.fault)
    if not assessment.informative:
        return _nothing_ruled_out(hypothesis, assessment, faults)
    most_work = max(_LEAST_WORK, assessment.work if runs[0].probe else assessment.work // 20)
    possible = tuple(
        fault.id
        for fault in faults
        if not all(attempt(screen, each, most_work).divergence for each in hypothesis.with_each([fault]))
    )
    verdict: Verdict = "variant" if hypothesis.variants or assessment.inferred else "conforms"
    return Judgement(verdict, hypothesis, assessment, not_ruled_out=possible)


def _failed(
    runs: Sequence[Run], assessments: dict[Hypothesis, Assessment], faults: Sequence[Fault[Any]]
) -> Judgement:
    refuted = [each for each, assessment in assessments.items() if not assessment.explains]
    # On one long run, the variants that lasted longest are the likeliest. Sorting keeps simpler ones first.
    bases = refuted[:1] + sorted(refuted[1:], key=lambda each: -assessments[each].steps * (len(runs) == 1))
    length = max(assessments[each].steps for each in refuted) + _STEPS_PAST_DIVERGENCE
    screen = RunSet([run.prefix(min(length, SCREENED_STEPS)) for run in runs])
    rare = [replace(fault, forms=fault.rare_forms) for fault in faults if fault.rare_forms]
    whole = RunSet(runs)
    explanations = _explanations(screen, whole, bases, faults), _explanations(screen, whole, bases[:1], rare)
    for base, suspect, tests in itertools.chain(*explanations):
        failure = Judgement("deviates", base, assessments[base], _earliest(runs, base, assessments[base]))
        others = [fault for fault in faults if fault.id != suspect.fault]
        if runs[0].case.settings.m and (
            tests < _LEAST_TESTS
            or not takes_its_liberties(screen.runs, suspect)
            or any(_explanations(screen, whole, [base], others))
        ):
            return replace(failure, closest=suspect.fault)
        return replace(failure, diagnosis=suspect.fault)
    for hypothesis, assessment in assessments.items():
        if assessment.explains:
            return _nothing_ruled_out(hypothesis, assessment, faults)
    simple = [each for each in bases if len(each.variants) <= len(bases[0].variants) + 1]
    if len(runs) == 1:
        # A stale plan forbids little, so lasting longest is not enough for it: it must also fit better.
        fresh = [each for each in refuted if "replan-at-episode-end" not in each.variants] or refuted
        simple = [max(group, key=lambda each: assessments[each].steps) for group in (fresh, refuted)]
    base = max(simple, key=lambda each: screen.fit(each, _FIT_WORK) - _VARIANT_PRICE * len(each.variants))
    divergence = _earliest(runs, base, assessments[base])
    plain = _earliest(runs, bases[0], assessments[bases[0]])
    if plain[:2] == divergence[:2]:
        # The variants change nothing about this divergence, so they would only be a guess.
        base, divergence = bases[0], plain
    closest = _closest(screen, base, faults, divergence)
    return Judgement("deviates", base, assessments[base], divergence, closest=closest)


def _explanations(
    screen: RunSet, whole: RunSet, bases: Sequence[Hypothesis], faults: Sequence[Fault[Any]]
) -> Iterator[tuple[Hypothesis, Hypothesis, int]]:
    """Each base, with a fault that makes it allow every step, and how many steps could have refuted that."""
    # A variant under which most actions tie fits nearly anything, so it must predict its share of steps too.
    work_left, least_predicted = _SEARCH_WORK, max(0, screen.fit(bases[0], _FIT_WORK) / 2)
    for base in bases:
        for suspect in base.with_each(faults):
            for evidence in (screen, whole):
                assessment = attempt(evidence, suspect, work_left)
                work_left -= assessment.work
                if not assessment.explains:
                    break
            else:
                if assessment.informative > (0 if base is bases[0] else least_predicted):
                    yield base, suspect, assessment.informative
            if work_left <= 0:
                return


def _closest(screen: RunSet, base: Hypothesis, faults: Sequence[Fault[Any]], shown: Divergence) -> str | None:
    """Of the faults that account for the divergence `shown`, the one that fits best, if any beats no fault."""
    if shown.number >= SCREENED_STEPS:
        return None
    lead_up = RunSet([shown.run.prefix(shown.number + 1)])
    fitting = [each for each in base.with_each(faults) if attempt(lead_up, each, _FIT_WORK).explains]
    return max([base, *fitting], key=lambda each: screen.fit(each, _FIT_WORK)).fault


def _earliest(runs: Sequence[Run], base: Hypothesis, assessment: Assessment) -> Divergence:
    each = [assessment] if len(runs) == 1 else [RunSet([run]).test(base) for run in runs]
    return min((own.divergence for own in each if own.divergence), key=lambda found: found.number)
