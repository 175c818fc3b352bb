"""Judging a logged run."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.hypotheses import Hypothesis, faults_of
from pacmdp.conformance.judge import Run, RunSet, judge
from pacmdp.conformance.live.messages import set_sizes
from pacmdp.conformance.result import FAULT_FITS_TOO, CheckResult, report
from pacmdp.conformance.stakes import reward_stakes
from pacmdp.conformance.strehl.variants import ESTIMATED, KNOWN, LEARNED
from pacmdp.formats.traces.reader import read_trace
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.errors import InputError
from pacmdp.reference.step import Step

Progress = Callable[[int], None]

_COMPARED_STEPS = 2000
_PROGRESS_STEPS = 2048
_MAX_VALUE = 10**300


class _Reading:
    """A trace, as the run of a subject with one case's settings. The file is never held in memory."""

    def __init__(
        self, path: Path, case: CheckCase, correct: Sequence[Hypothesis], progress: Progress | None
    ) -> None:
        _check_size(case)
        self._path, self._progress, self.case = path, progress, case
        # Averaging by pair belongs to Strehl's factors, and a tree's rewards are estimated already.
        averages = not case.settings.learn_rewards or LEARNED in correct[0].variants
        self._correct = [each for each in correct if averages or LEARNED not in each.variants]

    def _numbered(self) -> Iterator[tuple[int, Step]]:
        case = self.case
        needs_coupling = issubclass(case.algorithm, EliminationAlgorithm) or case.on_tree
        return read_trace(self._path, case.problem, tolerance=case.tolerance, needs_coupling=needs_coupling)

    def _steps(self) -> Iterator[Step]:
        for number, (line, step) in enumerate(self._numbered()):
            if step.plausible is not None:
                _check_sets(self.case, step.plausible, f"{self._path}: line {line}")
            if self._progress and number % _PROGRESS_STEPS == 0:
                self._progress(number)
            yield step

    @cached_property
    def _run(self) -> Run:
        stakes = reward_stakes(self.case.problem, (step.state for step in self._steps()))
        self.case = replace(self.case, measured=stakes)
        return Run(self.case, self._steps)

    def steps_explained(self) -> int:
        """How many of the first steps the algorithm allows, with only the declared variants."""
        try:
            return RunSet([self._run.prefix(_COMPARED_STEPS)]).test(self._correct[0]).steps
        except InputError:
            return -1

    def result(self) -> CheckResult:
        """The verdict. The file is read once for each hypothesis that gets far."""
        run = self._run
        case, one_factor = run.case, len(run.case.settings.m or ()) == 1
        faults = faults_of(case.algorithm, flat=one_factor, exact=case.allowance.exact, on_tree=case.on_tree)
        judgement = judge([run], self._correct, faults)
        line = None
        if judgement.divergence:
            # Reading on to the end gives a damaged file its error, and not a verdict.
            rest = itertools.islice(self._numbered(), judgement.divergence.number, None)
            line = min(own for own, _ in rest)
        result = report(judgement, run, str(self._path), line)
        share = case.value_share if case.settings.m else Fraction(0)
        notes = (*case.problem.notes, *result.notes)
        return replace(result, tolerance=case.tolerance, value_share=share, notes=notes)


def check_trace(
    path: Path, cases: Sequence[CheckCase], correct: Sequence[Hypothesis], progress: Progress | None
) -> CheckResult:
    """`cases` are the ways in which the subject may treat the rewards, the default first. One must fit."""
    if path.exists() and not path.is_file():
        raise InputError(
            str(path), "it is not a file that can be read twice", "Save the trace to a file first."
        )
    readings = [_Reading(path, case, correct, progress) for case in cases]
    if len(readings) == 1:
        return readings[0].result()
    results, errors = [], []
    for reading in sorted(readings, key=lambda each: -each.steps_explained()):
        try:
            result = reading.result()
        except InputError as error:
            errors.append(error)
            continue
        if result.passed:
            inferred = reading.case.reading == ESTIMATED
            return _unless_a_fault_fits(result, readings[0].result()) if inferred else result
        results.append(result)
    if open_verdicts := [each for each in results if each.verdict == "inconclusive"]:
        return open_verdicts[0]
    if errors:  # The subject may be right in a way that this trace cannot show.
        first = errors[0]
        hint = f" To judge it by Strehl's factors, give --variant {KNOWN}." if results else ""
        raise type(first)(first.where, first.cause, first.fix + hint)
    return max(results, key=lambda each: (each.explains_all, each.step or 0))


def _unless_a_fault_fits(inferred: CheckResult, default: CheckResult) -> CheckResult:
    """An inferred variant must not excuse a fault that explains the same steps."""
    if default.diagnosis is None:
        return inferred
    return replace(
        inferred,
        verdict="inconclusive",
        summary=FAULT_FITS_TOO,
        diagnosis=default.diagnosis,
        explains_all=True,
        cause=default.cause,
        guarantee=None,
    )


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
