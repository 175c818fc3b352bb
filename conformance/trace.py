"""Judging a logged run."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.hypotheses import Hypothesis, faults_of
from pacmdp.conformance.judge import Run, judge
from pacmdp.conformance.live.messages import set_sizes
from pacmdp.conformance.result import CheckResult, report
from pacmdp.conformance.stakes import reward_stakes
from pacmdp.formats.traces.reader import read_trace
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.errors import InputError
from pacmdp.reference.step import Step

_PROGRESS_STEPS = 2048
_MAX_VALUE = 10**300


def check_trace(
    path: Path, case: CheckCase, correct: Sequence[Hypothesis], progress: Callable[[int], None] | None
) -> CheckResult:
    """The file is read once for each hypothesis that gets far, and never held in memory."""
    _check_size(case)
    if path.exists() and not path.is_file():
        raise InputError(
            str(path), "it is not a file that can be read twice", "Save the trace to a file first."
        )

    def numbered() -> Iterator[tuple[int, Step]]:
        needs_coupling = issubclass(case.algorithm, EliminationAlgorithm)
        return read_trace(path, case.problem, tolerance=case.tolerance, needs_coupling=needs_coupling)

    def steps() -> Iterator[Step]:
        for number, (line, step) in enumerate(numbered()):
            if step.plausible is not None:
                _check_sets(case, step.plausible, f"{path}: line {line}")
            if progress and number % _PROGRESS_STEPS == 0:
                progress(number)
            yield step

    case = replace(case, measured=reward_stakes(case.problem, (step.state for step in steps())))
    faults = faults_of(case.algorithm, flat=len(case.settings.m or ()) == 1, exact=case.allowance.exact)
    run = Run(case, steps)
    judgement = judge([run], correct, faults)
    line = None
    if judgement.divergence:
        # Reading on to the end gives a damaged file its error, and not a verdict.
        rest = itertools.islice(numbered(), judgement.divergence.number, None)
        line = min(own for own, _ in rest)
    result = report(judgement, run, str(path), line)
    share = case.value_share if case.settings.m else Fraction(0)
    return replace(result, tolerance=case.tolerance, value_share=share, notes=case.problem.notes)


def _check_size(case: CheckCase) -> None:
    settings, scale = case.settings, case.settings.reward_range
    top = max(abs(scale.low), abs(scale.high)) + sum(settings.beta or ())
    if (
        settings.m
        and max(top / (1 - settings.gamma), abs(case.max_value or top), case.tolerance) > _MAX_VALUE
    ):
        raise InputError(
            "check",
            "the values or the tolerance pass 1e300, and Q is compared in floats",
            "Use smaller rewards, --beta, --vmax or --tolerance.",
        )


def _check_sets(case: CheckCase, plausible: Sequence[Sequence[int]], where: str) -> None:
    if (sets := len(set_sizes(case))) and len(plausible) != sets:
        raise InputError(
            where,
            f"plausible has {len(plausible)} lists, and {case.settings.algorithm} keeps {sets} on this family",
            "PEL logs one list of parameter indices, and D-PEL one for each component.",
        )
