"""Probing a live subject, and saving the probe on which it fails."""

import hashlib
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pacmdp.api.check_report import case_options, report
from pacmdp.api.check_result import CheckResult
from pacmdp.conformance.case import Allowance
from pacmdp.conformance.hypotheses import Hypothesis, faults_of
from pacmdp.conformance.judge import judge
from pacmdp.conformance.live.probing import Interview
from pacmdp.conformance.live.subject import Subject, SubjectFailure
from pacmdp.conformance.probe import Probe
from pacmdp.formats.files import make_folder, replacing
from pacmdp.formats.traces.records import StepWriter
from pacmdp.formats.traces.writer import trace_writer
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.exact import show
from pacmdp.reference.step import Step


def check_live(
    subject: Subject,
    name: str,
    algorithm: type[Algorithm],
    correct: Sequence[Hypothesis],
    allowance: Allowance,
    *,
    flat: bool,
    random_models: int,
    seed: int,
    save: Path | None,
    progress: Callable[[int], None] | None,
) -> CheckResult:
    """The crafted probes, then random models if those pass."""
    interview = Interview(subject, algorithm, allowance, progress)
    try:
        interview.ask_crafted(flat=flat)
        interview.ask_random(correct, flat=flat, count=random_models, seed=seed)
    except SubjectFailure as failure:
        assert interview.asking is not None
        probe, answered = interview.asking
        result = CheckResult(
            algorithm.name,
            name,
            "deviates",
            failure.message,
            step=len(answered),
            probe=probe.name,
            diagnosis=failure.kind,
            tolerance=probe.case(algorithm, allowance).tolerance,
            probes=interview.asked,
            stderr=failure.stderr,
        )
        steps = probe.script[: len(answered) + 1]
        return result if save is None else replace(result, saved=_save(save, probe, algorithm, steps))
    judgement = judge(interview.runs, correct, faults_of(algorithm, flat=flat, exact=allowance.exact))
    divergence = judgement.divergence
    tolerance = max(run.case.tolerance for run in ([divergence.run] if divergence else interview.runs))
    result = replace(
        report(judgement, algorithm, name, live=True), probes=interview.asked, tolerance=tolerance
    )
    if save is None or divergence is None or divergence.run.probe is None:
        return result
    case, answered = divergence.run.case, list(divergence.run.steps())
    folder = _save(save, divergence.run.probe, algorithm, answered[: divergence.number + 1])
    replay = [
        shlex.join(["pacmdp", "check", str(folder / "model.toml"), "--trace", str(folder / "trace.jsonl")]),
        *case_options(case),
        *(f"--variant {variant}" for variant in result.variants),
        f"--tolerance {show(case.tolerance)} --strict",
    ]
    return replace(result, saved=folder, replay=" ".join(replay))


def _save(parent: Path, probe: Probe, algorithm: type[Algorithm], steps: Sequence[Step]) -> Path:
    """The folder is named after its contents, so that a new failure never overwrites another."""
    digest = hashlib.sha256(repr((probe.source, algorithm.name, steps)).encode()).hexdigest()[:8]
    folder = parent / f"pacmdp-failure-{digest}"
    make_folder(folder)
    with replacing(folder / "model.toml") as scratch:
        scratch.write_text(probe.source, encoding="utf-8")
    with trace_writer(
        folder / "trace.jsonl", StepWriter(probe.problem, nested_plausible=algorithm.decomposed)
    ) as write:
        for step in steps:
            write(step)
    return folder
