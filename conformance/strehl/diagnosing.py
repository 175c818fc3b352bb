"""Why a live f-Rmax or f-IE deviates: a planner that is only coarse, or a cause that goes on to predict it."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.findings import Finding
from pacmdp.conformance.hypotheses import Hypothesis
from pacmdp.conformance.judge import Run, RunSet, attempt, takes_its_liberties
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl.faults import PARTS
from pacmdp.conformance.strehl.gauges import FAINT_BETA, Bench
from pacmdp.conformance.strehl.measuring import Survey
from pacmdp.conformance.strehl.probes import stored
from pacmdp.conformance.strehl.scenarios import Scenario, draw_scenario
from pacmdp.conformance.tracker import Fault
from pacmdp.reference.algorithms.base import Algorithm

_RESIDUALS = (Fraction(1, 10_000), Fraction(1, 1000), Fraction(1, 100), Fraction(1, 20))
_ZOOM = 1024
# What a planner may still leave once the rewards are magnified, as a share of their range.
_ZOOMED_RESIDUAL = Fraction(1, 1000)
_ZOOMED_DRIFT = Fraction(1, 3200)  # The same for a gauge, in which most of the error cancels.
_LEAST_FRESH, _MOST_FRESH, _PREDICTED_FAILURES = 8, 48, 3
_FRESH_STEPS = 30
_WORK_PER_SUSPECT = 150_000


@dataclass
class Examination:
    """Further questions to one subject. `correct` holds the hypotheses that count as right, the declared first."""

    ask: Callable[[Probe], Run]
    algorithm: type[Algorithm]
    correct: Sequence[Hypothesis]
    allowance: Allowance
    flat: bool

    def __post_init__(self) -> None:
        self._bench = self._new_bench(1)
        self._survey = self._new_survey(self._bench)
        self._findings: list[Finding] = []

    def _new_bench(self, zoom: int) -> Bench:
        given = self.allowance

        def tolerance(gamma: Fraction) -> Fraction:
            allowed = 2 * given.residual / (1 - gamma) if given.residual else given.tolerance
            return max((allowed or Fraction(0)) / zoom, _ZOOMED_DRIFT / (1 - gamma) * (zoom > 1))

        return Bench(self.ask, "beta" in self.algorithm.takes, tolerance, zoom)

    def _new_survey(self, bench: Bench) -> Survey:
        return Survey(bench, self.algorithm, flat=self.flat, episodes=not self.allowance.continuing)

    def measure(self) -> list[Run]:
        """Measure each part, and return the runs in which the subject did not do as the paper's would."""
        self._findings = self._survey.run()
        return list(dict.fromkeys(self._bench.surprises))

    def _answers(self, scenarios: Iterator[Scenario], name: str) -> Iterator[Run]:
        for number, scenario in enumerate(scenarios, 1):
            if (probe := scenario.probe(f"{name}-{number}")).suits(self.allowance):
                yield self.ask(probe)

    def _fit_with(self, runs: Sequence[Run], residual: Fraction) -> bool:
        allowance = replace(self.allowance, residual=residual, tolerance=None)
        evidence = RunSet([replace(run, case=replace(run.case, allowance=allowance)) for run in runs])
        return any(found.explains and found.informative for found in map(evidence.test, self.correct))

    def is_only_coarse(self) -> bool:
        """Whether its errors fade when every reward is magnified, as a planner's residual does and no fault's."""
        if not self._survey.is_sharp or any(each.part in ("choice", "known") for each in self._findings):
            return False
        scenarios = (each.zoomed(_ZOOM) for each, _ in stored(self.algorithm.name) if self._takes(each))
        if not self._fit_with(list(self._answers(scenarios, "magnified")), _ZOOM * _ZOOMED_RESIDUAL):
            return False
        return not self._new_survey(self._new_bench(_ZOOM)).run()

    def _takes(self, scenario: Scenario) -> bool:
        return not (self.flat and scenario.parents)

    def sufficient_residual(self, runs: Sequence[Run]) -> Fraction | None:
        """A small residual under which the subject is right, if a coarse planner is all that is wrong."""
        precision_claimed = self.allowance.exact or self.allowance.tolerance is not None
        if precision_claimed or not self._survey.is_sharp or not self._fit_with(runs, _RESIDUALS[-1]):
            return None
        residual = next(each for each in _RESIDUALS if self._fit_with(runs, each))
        # So coarse a planner shows first in what lies ahead. A wrong constant would fade with the zoom too.
        if residual == _RESIDUALS[-1] and any(
            each.part not in ("law", "backup") for each in self._findings[:1]
        ):
            return None
        return residual if self.is_only_coarse() else None

    def findings(self, runs: Sequence[Run], faults: Sequence[Fault[Any]], seed: int) -> list[Finding]:
        """Those of a subject that deviates on `runs`. A confirmed cause explains all, so it is the only one."""
        paper = self.correct[0]
        failed = [run for run in runs if not RunSet([run]).test(paper).explains]
        evidence = RunSet([*reversed(failed), *(run for run in runs if run not in failed)])
        # The gauges that it failed were picked for that, so they say nothing of how often it does.
        unpicked = [run for run in runs if run not in self._bench.surprises]
        suspects = [each for each in self._suspects(evidence, faults) if takes_its_liberties(unpicked, each)]
        cause = self._confirmed(suspects, failed, random.Random(seed))
        found = self._findings or self._blamed_on_bonus(failed)
        if cause is None:
            return found
        part, rule = PARTS[cause]
        unmeasured = Finding(part, rule, "what the cause below predicts")
        return [replace(next((each for each in found if each.part == part), unmeasured), cause=cause)]

    def _suspects(self, evidence: RunSet, faults: Sequence[Fault[Any]]) -> list[Hypothesis]:
        """The faults that explain all so far, with as few variants as any needs."""
        parts = {each.part for each in self._findings}
        if "bonus" in parts:  # A wrong count shows there too.
            parts.add("known")
        likely = [fault for fault in faults if PARTS[fault.id][0] in parts or not self._findings]
        for extra in (0, 1):
            size = len(self.correct[0].variants) + extra
            bases = [each for each in self.correct if len(each.variants) == size]
            suspects = (each for base in bases for each in base.with_each(likely))
            if found := [each for each in suspects if attempt(evidence, each, _WORK_PER_SUSPECT).explains]:
                return found
        return []

    def _confirmed(self, suspects: list[Hypothesis], failed: Sequence[Run], rng: random.Random) -> str | None:
        """The fault that alone foretells the answers to fresh probes, several of which the paper forbids."""
        predicted = 0
        for count, run in enumerate(self._answers(self._fresh(failed, rng), "fresh") if suspects else (), 1):
            fresh = RunSet([run])
            suspects = [each for each in suspects if attempt(fresh, each, _WORK_PER_SUSPECT).explains]
            if not suspects:
                break
            predicted += not fresh.test(suspects[0].without_fault()).explains
            alone = len({each.fault for each in suspects}) == 1
            if alone and count >= _LEAST_FRESH and predicted >= _PREDICTED_FAILURES:
                return suspects[0].fault
        return None

    def _fresh(self, failed: Sequence[Run], rng: random.Random) -> Iterator[Scenario]:
        """By turns a random scenario, and one that the subject failed with new rewards and further moves."""
        telling = self._scenarios(failed)
        episodes = not self.allowance.continuing
        for number in range(_MOST_FRESH):
            if telling and (number % 2 or not episodes):
                yield rng.choice(telling).varied(rng)
            else:
                yield draw_scenario(
                    rng.randrange, self.algorithm.name, flat=self.flat, most_steps=_FRESH_STEPS
                )

    @staticmethod
    def _scenarios(runs: Sequence[Run]) -> list[Scenario]:
        return [run.probe.origin for run in runs if run.probe and isinstance(run.probe.origin, Scenario)]

    def _blamed_on_bonus(self, failed: Sequence[Run]) -> list[Finding]:
        """Where no gauge saw the fault, it may yet vanish with the bonus."""
        scenarios = [each for each in self._scenarios(failed) if each.beta]
        faint = (replace(each, beta=(str(FAINT_BETA),) * len(each.beta)) for each in scenarios)
        if not scenarios or not self._fit_with(list(self._answers(faint, "faint")), 8 * FAINT_BETA):
            return []
        measured = "the probes that it fails are passed once beta is near 0"
        return [Finding("bonus", PARTS["bonus-summed"][1], measured)]
