"""A `Judgement` in the user's terms."""

from collections.abc import Iterable, Iterator

from pacmdp.api.check_result import CheckResult, FirstDivergence
from pacmdp.conformance.case import Case
from pacmdp.conformance.evidence import Divergence
from pacmdp.conformance.hypotheses import FAULTS, VARIANTS_BY_NAME
from pacmdp.conformance.judge import Judgement
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.exact import show, to_decimal


def report(
    judgement: Judgement, algorithm: type[Algorithm], subject: str, *, live: bool, line: int | None = None
) -> CheckResult:
    """For a live subject the closest fault is the diagnosis, since the probes were made to tell faults apart."""
    outcome, divergence = judgement.outcome, judgement.divergence
    variants = (*judgement.hypothesis.variants, *outcome.inferred)
    suspect = judgement.diagnosis or judgement.closest
    counts = {
        "steps": outcome.steps,
        "steps that could have failed": outcome.informative,
        **outcome.exercised,
    }
    passed = judgement.verdict in ("conforms", "variant")
    return CheckResult(
        algorithm=algorithm.name,
        subject=subject,
        verdict=judgement.verdict,
        summary=_summary(judgement, algorithm.title),
        step=divergence.number if divergence else None,
        probe=divergence.run.probe.name if divergence and divergence.run.probe else None,
        diagnosis=suspect if live else judgement.diagnosis,
        explains_all=judgement.diagnosis is not None,
        closest=judgement.closest,
        cause=FAULTS[suspect].cause if suspect else None,
        divergence=_first_divergence(divergence, judgement.hypothesis.variants, line) if divergence else None,
        variants=variants,
        guarantee=_guarantee(variants, cut_short=not live and outcome.exercised["truncations"] > 0)
        if passed
        else None,
        exercised={} if divergence else counts,
        not_ruled_out=judgement.not_ruled_out,
    )


def _summary(judgement: Judgement, title: str) -> str:
    if judgement.verdict == "deviates":
        return f"The subject does something that {title} forbids."
    if judgement.verdict != "inconclusive":
        return f"{title}{', in the variant below,' * (judgement.verdict == 'variant')} allows every step."
    if leaning := judgement.leaning:
        case, probe = leaning.run.case, leaning.run.probe
        narrow = case.narrow_for_values if leaning.mismatch == "q" else case.narrow_for_actions
        return (
            "Every step passes, but only because the tolerance is wide beside the values at stake. At step"
            f" {leaning.number}{f' of probe {probe.name}' if probe else ''}, counting from 0, the subject needs"
            f" more than {to_decimal(narrow, 3, 'down'):g}. No guarantee is claimed. Make it plan more precisely."
        )
    if judgement.diagnosis:
        return (
            "A variant fits every step, and so does a fault. Log Q values or a longer run, probe the live program,"
            " or declare the --variant."
        )
    never = "replan-at-episode-end" in judgement.hypothesis.variants
    reason = "the plan never changed" if never else "every action tied, within the tolerance"
    return (
        f"No step could have told right from wrong, as {reason}. Log a longer run, or probe the live program."
    )


def _guarantee(variants: Iterable[str], *, cut_short: bool) -> str:
    named = [VARIANTS_BY_NAME[name] for name in variants]
    doubts = [f"{variant.name}, because {variant.doubt}" for variant in named if variant.doubt]
    if cut_short:
        doubts.append("a run with a time limit, unless the clock is part of the state")
    if doubts:
        return f"No guarantee is claimed for {'; nor for '.join(doubts)}."
    return (
        "This form has the theorem's guarantee, but only at the settings and under the conditions that"
        " `pacmdp bound` gives. A variant that has none may fit the same steps."
    )


def _first_divergence(divergence: Divergence, variants: Iterable[str], line: int | None) -> FirstDivergence:
    case, step = divergence.run.case, divergence.step
    options = " ".join([*case_options(case), *(f"--variant {name}" for name in variants)])
    expected = divergence.tracker.expectation(step.state)
    return FirstDivergence(line, divergence.mismatch, step, expected, case.tolerance, options, case.problem)


def case_options(case: Case) -> Iterator[str]:
    """The options of `pacmdp check` that give `case`."""
    yield f"--algorithm {case.settings.algorithm} --gamma {show(case.settings.gamma)}"
    for name, numbers in (
        ("m", (case.settings.m or ())),
        ("beta", (case.settings.beta or ())),
        ("delta", [case.settings.delta] if case.settings.delta else []),
    ):
        if numbers:
            yield f"--{name} {','.join(map(show, numbers))}"
    if case.flat and not case.problem.is_flat:
        yield "--flat"
    if case.allowance.exact:
        yield "--exact"
