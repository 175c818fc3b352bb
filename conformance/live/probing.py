"""Judging a live subject: crafted probes, gauges, then random models. One that fails is shrunk and saved."""

import hashlib
import random
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import hypothesis
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.hypotheses import FAULTS, Hypothesis, faults_of
from pacmdp.conformance.judge import Judgement, Run, RunSet, judge
from pacmdp.conformance.live.breakdowns import Breakdowns
from pacmdp.conformance.live.subject import LiveSubject, SubjectFailure
from pacmdp.conformance.pel import probes as pel_probes
from pacmdp.conformance.pel.diagnosis import with_findings
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.result import CheckResult, case_options, report
from pacmdp.conformance.searching import quiet_settings
from pacmdp.conformance.strehl import probes as strehl_probes
from pacmdp.conformance.strehl.diagnosing import Examination
from pacmdp.conformance.strehl.scenarios import Scenario
from pacmdp.conformance.tracker import Fault
from pacmdp.formats.files import make_folder, replacing
from pacmdp.formats.traces.writer import StepWriter, trace_writer
from pacmdp.reference.algorithms.base import Algorithm, ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FactoredAlgorithm, FRmax
from pacmdp.reference.exact import show, to_decimal
from pacmdp.reference.step import Step

_MAX_SHRINKS = 300


class Probes(NamedTuple):
    """An algorithm's two sources of probes. `random` takes the algorithm and the keyword `flat`."""

    crafted: Callable[[Any], Sequence[Probe]]
    random: Callable[..., SearchStrategy[Probe]]


_STREHL = Probes(strehl_probes.crafted, strehl_probes.random_probes)
_PEL = Probes(pel_probes.crafted, lambda algorithm, flat: pel_probes.random_probes(algorithm))
PROBES = ByAlgorithm("probes", {FRmax: _STREHL, FIE: _STREHL, FIE0: _STREHL, PEL: _PEL, DPEL: _PEL})


def _fitted(probes: Iterable[Probe], allowance: Allowance) -> Iterator[Probe]:
    """Each probe that the subject can take, as it is or once it has been altered."""
    for probe in probes:
        if probe.suits(allowance):
            yield probe
        elif isinstance(probe.origin, Scenario):
            altered = probe.origin.fitted(allowance).probe(f"{probe.name}-altered")
            yield from [altered] * altered.suits(allowance)


def crafted_probes(algorithm: type[Algorithm], *, flat: bool) -> list[Probe]:
    """With `flat`, only those with no more than one factor."""
    return [probe for probe in PROBES[algorithm].crafted(algorithm) if len(probe.m) <= 1 or not flat]


@dataclass
class Interview:
    """The probing of one live subject: what the user says it is, and its answers so far.

    correct: the hypotheses that count as right. flat: it is given only models with one factor.
    asked: the probes so far.
    """

    subject: LiveSubject
    name: str
    algorithm: type[Algorithm]
    correct: Sequence[Hypothesis]
    allowance: Allowance
    flat: bool
    progress: Callable[[int], None] | None = None
    runs: list[Run] = field(default_factory=list)
    asked: int = 0

    def __post_init__(self) -> None:
        self.breakdowns = Breakdowns(self.name)

    def check(self, random_models: int, seed: int, save: Path | None) -> CheckResult:
        """The verdict on the crafted probes, and then on random models if those pass."""
        crafted = crafted_probes(self.algorithm, flat=self.flat)
        suited = (each for each in _fitted(crafted, self.allowance) if not self.breakdowns.too_many)
        self.runs += map(self.ask, suited)
        faults = faults_of(self.algorithm, flat=self.flat, exact=self.allowance.exact)
        if issubclass(self.algorithm, FactoredAlgorithm):
            judgement, result = self._examined(faults, random_models, seed)
        else:
            self.ask_random(random_models, seed)
            judgement = judge(self.runs, self.correct, faults)
            result = self._reported(judgement)
            if judgement.divergence:
                result = replace(with_findings(result, self.ask, self.runs), probes=self.asked)
        result = self.breakdowns.added_to(self._saved(judgement, result, save))
        if save is None or result.verdict == "deviates" or not self.breakdowns.seen:
            return result
        _, probe, step = self.breakdowns.seen[0]
        return replace(result, saved=_save(save, probe, self.algorithm, probe.script[: step + 1]))

    def _examined(self, faults: Sequence[Fault[Any]], count: int, seed: int) -> tuple[Judgement, CheckResult]:
        """The verdict on an f-Rmax or f-IE, whose parts are measured too."""
        examination = Examination(
            self._ask_unless_broken, self.algorithm, self.correct, self.allowance, self.flat
        )
        self.runs += examination.measure()
        self.ask_random(count, seed)
        judgement = judge(self.runs, self.correct, faults, explain=False)
        if judgement.leaning and examination.is_only_coarse():
            judgement = judge(self.runs, self.correct, faults, explain=False, narrow=False)
        if judgement.verdict != "deviates":
            return judgement, self._reported(judgement)
        if residual := examination.sufficient_residual(self.runs):
            judgement = replace(judgement, verdict="inconclusive", divergence=None)
            summary = (
                "The subject plans more coarsely than it was asked to, and nothing else was seen to be wrong."
                f" It conforms with --residual {to_decimal(residual, 1, 'up'):g}."
            )
            return judgement, replace(self._reported(judgement), summary=summary, exercised={})
        findings = examination.findings(self.runs, faults, seed)
        result = self._reported(judgement)
        cause = findings[0].cause if findings else None
        return judgement, replace(
            result,
            findings=tuple(findings) or result.findings,
            diagnosis=cause,
            explains_all=cause is not None,
            cause=cause and FAULTS[cause].cause,
        )

    def _reported(self, judgement: Judgement) -> CheckResult:
        divergence = judgement.divergence
        tolerance = max(run.case.tolerance for run in ([divergence.run] if divergence else self.runs))
        # A factored subject is given flat probes too.
        typical = min(self.runs, key=lambda run: run.case.flat)
        return replace(report(judgement, typical, self.name), probes=self.asked, tolerance=tolerance)

    def _saved(self, judgement: Judgement, result: CheckResult, save: Path | None) -> CheckResult:
        divergence = judgement.divergence
        if save is None or divergence is None or divergence.run.probe is None:
            return result
        case, answered = divergence.run.case, list(divergence.run.steps())
        folder = _save(save, divergence.run.probe, self.algorithm, answered[: divergence.number + 1])
        command = ["pacmdp", "check", str(folder / "model.toml"), "--trace", str(folder / "trace.jsonl")]
        options = f"{case_options(case, result.variants)} --tolerance {show(case.tolerance)} --strict"
        return replace(result, saved=folder, replay=f"{shlex.join(command)} {options}")

    def ask(self, probe: Probe) -> Run:
        """Ask for an action before each step of the script. The run stops short if the subject breaks down."""
        case = probe.case(self.algorithm, self.allowance)
        answered: list[Step] = []
        self.asked += 1
        try:
            self.subject.start(case)
            for step in probe.script:
                reply = self.subject.act(step.state)
                answered.append(step._replace(chosen=reply.action, q=reply.q, plausible=reply.plausible))
                self.breakdowns.replied = True
                self.subject.observe(case.shown(step))
        except SubjectFailure as failure:
            self.breakdowns.add(failure, probe, answered)
        if self.progress:
            self.progress(self.asked)
        return Run(case, lambda: answered, probe)

    def _ask_unless_broken(self, probe: Probe) -> Run:
        if self.breakdowns.too_many:
            return Run(probe.case(self.algorithm, self.allowance), list, probe)
        return self.ask(probe)

    def ask_random(self, count: int, seed: int) -> None:
        """Add up to `count` random probes to `runs`. If one fails, add its smallest failing form and stop."""
        evidence = RunSet(self.runs)
        fitting = (each for each in self.correct if evidence.test(each).explains)
        candidates = [next(fitting, None)]
        if candidates[0] is None or not count:
            return
        failures: list[Run] = []
        # A subject that breaks ties at random must still give Hypothesis one answer for each input.
        answers: dict[object, bool] = {}

        def refutes_all(run: Run) -> bool:
            if any(each and RunSet([run]).test(each).explains for each in candidates):
                return False
            candidates.extend(fitting)
            return not any(each and RunSet([run]).test(each).explains for each in candidates[1:])

        def fails(probe: Probe) -> bool:
            key = probe.source, probe.script, probe.m, probe.beta, probe.delta
            if key not in answers and not self.breakdowns.too_many and len(answers) < count + _MAX_SHRINKS:
                run = self.ask(replace(probe, name=f"random-{len(answers) + 1}"))
                answers[key] = refutes_all(run)
                if answers[key] or not failures:
                    (failures if answers[key] else self.runs).append(run)
            return answers.get(key, False)

        with suppress(NoSuchExample):
            hypothesis.find(
                PROBES[self.algorithm]
                .random(self.algorithm, flat=self.flat)
                .filter(lambda probe: probe.suits(self.allowance)),
                fails,
                settings=quiet_settings(count, [hypothesis.Phase.generate, hypothesis.Phase.shrink]),
                random=random.Random(seed),
            )
        self.runs += failures[-1:]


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
