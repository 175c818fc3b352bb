"""Questions a live subject: crafted probes first, then random models that Hypothesis shrinks."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import hypothesis
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.evidence import Evidence, Run
from pacmdp.conformance.hypotheses import Hypothesis
from pacmdp.conformance.live.subject import Subject, SubjectFailure
from pacmdp.conformance.pel import probes as pel_probes
from pacmdp.conformance.pel import random_probes as pel_random
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl import probes as strehl_probes
from pacmdp.reference.algorithms.base import Algorithm, ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.step import Step

_MAX_SHRINKS = 300


class Probes(NamedTuple):
    """An algorithm's two sources of probes. `random` takes the algorithm and the keyword `flat`."""

    crafted: Callable[[Any], Sequence[Probe]]
    random: Callable[..., SearchStrategy[Probe]]


_STREHL = Probes(
    lambda algorithm: strehl_probes.crafted(algorithm.name),
    lambda algorithm, flat: strehl_probes.random_probes(algorithm.name, flat=flat),
)
_PEL = Probes(pel_probes.crafted, lambda algorithm, flat: pel_random.random_probes(algorithm))
PROBES = ByAlgorithm("probes", {FRmax: _STREHL, FIE: _STREHL, FIE0: _STREHL, PEL: _PEL, DPEL: _PEL})


def crafted_probes(algorithm: type[Algorithm], *, flat: bool) -> list[Probe]:
    """With `flat`, only those with no more than one factor."""
    return [probe for probe in PROBES[algorithm].crafted(algorithm) if len(probe.m) <= 1 or not flat]


class Interview:
    """A subject with all that it has answered. `asking` is the probe and the steps answered so far."""

    def __init__(
        self,
        subject: Subject,
        algorithm: type[Algorithm],
        allowance: Allowance,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self._subject, self._algorithm, self._allowance, self._progress = (
            subject,
            algorithm,
            allowance,
            progress,
        )
        self.runs: list[Run] = []
        self.asked = 0
        self.asking: tuple[Probe, list[Step]] | None = None

    def ask(self, probe: Probe) -> Run:
        """Ask for an action before each step of the script."""
        case = probe.case(self._algorithm, self._allowance)
        answered: list[Step] = []
        self.asking, self.asked = (probe, answered), self.asked + 1
        self._subject.start(case)
        for step in probe.script:
            reply = self._subject.act(step.state)
            self._subject.observe(step)
            answered.append(step._replace(chosen=reply.action, q=reply.q, plausible=reply.plausible))
        if self._progress:
            self._progress(self.asked)
        return Run(case, lambda: answered, probe)

    def ask_crafted(self, *, flat: bool) -> None:
        """Add the crafted probes to `runs`."""
        self.runs += [self.ask(probe) for probe in crafted_probes(self._algorithm, flat=flat)]

    def ask_random(self, correct: Sequence[Hypothesis], *, flat: bool, count: int, seed: int) -> None:
        """Add up to `count` random probes to `runs`. If one fails, add its smallest failing form and stop."""
        evidence = Evidence(self.runs)
        fitting = (each for each in correct if evidence.test(each).explains)
        candidates = [next(fitting, None)]
        if candidates[0] is None or not count:
            return
        failures: list[Run] = []
        broken: list[SubjectFailure] = []
        # A subject that breaks ties at random must still give Hypothesis one answer for each input.
        answers: dict[object, bool] = {}

        def refutes_all(run: Run) -> bool:
            if any(each and Evidence([run]).test(each).explains for each in candidates):
                return False
            candidates.extend(fitting)
            return not any(each and Evidence([run]).test(each).explains for each in candidates[1:])

        def fails(probe: Probe) -> bool:
            key = probe.source, probe.script, probe.m, probe.beta, probe.delta
            if key not in answers and not broken and len(answers) < count + _MAX_SHRINKS:
                try:
                    run = self.ask(replace(probe, name=f"random-{len(answers) + 1}"))
                except SubjectFailure as failure:
                    broken.append(failure)
                    return False
                answers[key] = refutes_all(run)
                if answers[key] or not failures:
                    (failures if answers[key] else self.runs).append(run)
            return answers.get(key, False)

        with suppress(NoSuchExample):
            hypothesis.find(
                PROBES[self._algorithm].random(self._algorithm, flat=flat),
                fails,
                settings=_settings(count),
                random=random.Random(seed),
            )
        if broken:
            raise broken[0]
        self.runs += failures[-1:]


def _settings(count: int) -> hypothesis.settings:
    return hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
