"""Judging a logged run."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from pacmdp.api.check_report import report
from pacmdp.api.check_result import CheckResult
from pacmdp.conformance.case import Case
from pacmdp.conformance.evidence import Run
from pacmdp.conformance.hypotheses import Hypothesis, faults_of
from pacmdp.conformance.judge import judge
from pacmdp.conformance.live.messages import set_sizes
from pacmdp.conformance.stakes import reward_stakes
from pacmdp.formats.traces.reader import read_trace
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.errors import InputError
from pacmdp.reference.step import Step

_PROGRESS_STEPS = 2048


def check_trace(
    path: Path, case: Case, correct: Sequence[Hypothesis], progress: Callable[[int], None] | None
) -> CheckResult:
    """The file is read once for each hypothesis that gets far, and never held in memory."""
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
    judgement = judge([Run(case, steps)], correct, faults)
    line = None
    if judgement.divergence:
        # Reading on to the end gives a damaged file its error, and not a verdict.
        rest = itertools.islice(numbered(), judgement.divergence.number, None)
        line = min(own for own, _ in rest)
    result = report(judgement, case.algorithm, str(path), live=False, line=line)
    return replace(
        result,
        tolerance=case.tolerance,
        value_share=case.value_share if (case.settings.m or ()) else Fraction(0),
    )


def _check_sets(case: Case, plausible: Sequence[Sequence[int]], where: str) -> None:
    if (sets := len(set_sizes(case))) and len(plausible) != sets:
        raise InputError(
            where,
            f"plausible has {len(plausible)} lists, and {case.settings.algorithm} keeps {sets} on this family",
            "PEL logs one list of parameter indices, and D-PEL one for each component.",
        )
