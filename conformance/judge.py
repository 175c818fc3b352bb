"""From evidence to a verdict.

A subject is right if the algorithm, in some variant, allows every step. That decision is exact, and reads
all the evidence. The search for a fault is only a diagnosis, and has a limit on its work.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from pacmdp.conformance.evidence import Divergence, Evidence, Outcome, Run
from pacmdp.conformance.hypotheses import Hypothesis
from pacmdp.conformance.tracker import Fault
from pacmdp.reference.errors import LimitError

Verdict: TypeAlias = Literal["conforms", "variant", "deviates", "inconclusive"]

SCREENED_STEPS = 20_000
_STEPS_PAST_DIVERGENCE = 200
_LEAST_WORK = 20_000
_FIT_WORK = 100_000
_VARIANT_PRICE = 30
_SEARCH_WORK = 400_000


@dataclass(frozen=True)
class Judgement:
    """hypothesis: the variants that fit best. outcome: how they fared, without any fault.

    diagnosis: a fault that explains all the evidence. closest: failing that, the best of those that explain
        the divergence.
    leaning: a step that passes only because the tolerance is wide.
    """

    verdict: Verdict
    hypothesis: Hypothesis
    outcome: Outcome
    divergence: Divergence | None = None
    diagnosis: str | None = None
    closest: str | None = None
    not_ruled_out: tuple[str, ...] = ()
    leaning: Divergence | None = None


def judge(runs: Sequence[Run], correct: Sequence[Hypothesis], faults: Sequence[Fault[Any]]) -> Judgement:
    """`correct` holds the acceptable hypotheses, with what the user declared first."""
    evidence, declared = Evidence(runs), correct[0]
    outcomes: dict[Hypothesis, Outcome] = {}
    for hypothesis in correct:
        if "replan-at-episode-end" in set(hypothesis.variants) - set(declared.variants) and not _episodic(
            runs
        ):
            continue
        outcome = outcomes[hypothesis] = evidence.test(hypothesis)
        if outcome.explains and (outcome.informative or hypothesis.variants == declared.variants):
            return _passed(runs, hypothesis, outcome, declared, faults)
    return _failed(runs, outcomes, faults)


def _episodic(runs: Sequence[Run]) -> bool:
    """Whether "it never replans" is more than an excuse: with no episodes and no Q, it fits any actions."""
    return any(
        run.case.problem.can_terminate or any(step.truncated or step.q is not None for step in run.steps())
        for run in runs
    )


def _try(evidence: Evidence, hypothesis: Hypothesis, most_work: float) -> Outcome:
    try:
        return evidence.test(hypothesis, most_work)
    except LimitError:  # A fault such as smoothing can make a model too large to plan in.
        return Outcome(complete=False)


def _passed(
    runs: Sequence[Run],
    hypothesis: Hypothesis,
    outcome: Outcome,
    declared: Hypothesis,
    faults: Sequence[Fault[Any]],
) -> Judgement:
    if outcome.may_lean:
        narrowed = Evidence([replace(run, case=replace(run.case, narrowed=True)) for run in runs])
        if leaning := narrowed.test(hypothesis).divergence:
            unrefuted = tuple(fault.id for fault in faults)
            return Judgement("inconclusive", hypothesis, outcome, not_ruled_out=unrefuted, leaning=leaning)
    screen = Evidence([run.prefix(SCREENED_STEPS) for run in runs])
    if hypothesis.variants != declared.variants:
        # An inferred variant must not excuse a fault that fits just as well.
        for suspect in (each for fault in faults for each in declared.with_fault(fault)):
            most_work = 3 * outcome.work + _LEAST_WORK
            if all(_try(each, suspect, most_work).explains for each in (screen, Evidence(runs))):
                return Judgement("inconclusive", hypothesis, outcome, diagnosis=suspect.fault)
    if not outcome.informative:
        return Judgement(
            "inconclusive", hypothesis, outcome, not_ruled_out=tuple(fault.id for fault in faults)
        )
    most_work = max(_LEAST_WORK, outcome.work if runs[0].probe else outcome.work // 20)
    possible = tuple(
        fault.id
        for fault in faults
        if not all(_try(screen, each, most_work).divergence for each in hypothesis.with_fault(fault))
    )
    verdict: Verdict = "variant" if hypothesis.variants or outcome.inferred else "conforms"
    return Judgement(verdict, hypothesis, outcome, not_ruled_out=possible)


def _failed(
    runs: Sequence[Run], outcomes: dict[Hypothesis, Outcome], faults: Sequence[Fault[Any]]
) -> Judgement:
    refuted = [each for each, outcome in outcomes.items() if not outcome.explains]
    # On one long run, the variants that lasted longest are the likeliest. Sorting keeps simpler ones first.
    bases = refuted[:1] + sorted(refuted[1:], key=lambda each: -outcomes[each].steps * (len(runs) == 1))
    length = max(outcomes[each].steps for each in refuted) + _STEPS_PAST_DIVERGENCE
    screen = Evidence([run.prefix(min(length, SCREENED_STEPS)) for run in runs])
    for base, suspect in _explanations(screen, Evidence(runs), bases, faults):
        return Judgement(
            "deviates", base, outcomes[base], _earliest(runs, base, outcomes[base]), suspect.fault
        )
    for hypothesis, outcome in outcomes.items():
        if outcome.explains:
            return Judgement(
                "inconclusive", hypothesis, outcome, not_ruled_out=tuple(fault.id for fault in faults)
            )
    simple = [each for each in bases if len(each.variants) <= len(bases[0].variants) + 1]
    if len(runs) == 1:
        # A stale plan forbids little, so lasting longest is not enough for it: it must also fit better.
        fresh = [each for each in refuted if "replan-at-episode-end" not in each.variants] or refuted
        simple = [max(group, key=lambda each: outcomes[each].steps) for group in (fresh, refuted)]
    base = max(simple, key=lambda each: screen.fit(each, _FIT_WORK) - _VARIANT_PRICE * len(each.variants))
    divergence = _earliest(runs, base, outcomes[base])
    plain = _earliest(runs, bases[0], outcomes[bases[0]])
    if plain[:2] == divergence[:2]:
        # The variants change nothing about this divergence, so they would only be a guess.
        base, divergence = bases[0], plain
    closest = _closest(screen, base, faults, divergence)
    return Judgement("deviates", base, outcomes[base], divergence, closest=closest)


def _explanations(
    screen: Evidence, whole: Evidence, bases: Sequence[Hypothesis], faults: Sequence[Fault[Any]]
) -> Iterator[tuple[Hypothesis, Hypothesis]]:
    # A variant under which most actions tie fits nearly anything, so it must predict its share of steps too.
    work_left, least_predicted = _SEARCH_WORK, max(0, screen.fit(bases[0], _FIT_WORK) / 2)
    for base in bases:
        for suspect in (each for fault in faults for each in base.with_fault(fault)):
            for evidence in (screen, whole):
                outcome = _try(evidence, suspect, work_left)
                work_left -= outcome.work
                if not outcome.explains:
                    break
            else:
                if outcome.informative > (0 if base is bases[0] else least_predicted):
                    yield base, suspect
            if work_left <= 0:
                return


def _closest(
    screen: Evidence, base: Hypothesis, faults: Sequence[Fault[Any]], shown: Divergence
) -> str | None:
    """Of the faults that account for the divergence `shown`, the one that fits best, if any beats no fault."""
    if shown.number >= SCREENED_STEPS:
        return None
    lead_up = Evidence([shown.run.prefix(shown.number + 1)])
    suspects = (each for fault in faults for each in base.with_fault(fault))
    fitting = [each for each in suspects if _try(lead_up, each, _FIT_WORK).explains]
    return max([base, *fitting], key=lambda each: screen.fit(each, _FIT_WORK)).fault


def _earliest(runs: Sequence[Run], base: Hypothesis, outcome: Outcome) -> Divergence:
    each = [outcome] if len(runs) == 1 else [Evidence([run]).test(base) for run in runs]
    return min((own.divergence for own in each if own.divergence), key=lambda found: found.number)
