"""Which part of a live PEL or D-PEL is wrong, found by driving it, and whether a named fault is the cause.

Optimism is tested where no step is evidence, so that the other parts have nothing to do. Those two are told
apart by gauges: a wrong likelihood makes the ratio at which a value is dropped depend on how the evidence
comes, and a wrong rule of elimination does not. Only actions are needed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from pacmdp.conformance.findings import Finding, Part
from pacmdp.conformance.hypotheses import FAULTS, Hypothesis, faults_of
from pacmdp.conformance.judge import Run, RunSet
from pacmdp.conformance.pel import gauges
from pacmdp.conformance.pel.faults import OPTIMISM, PARTS
from pacmdp.conformance.pel.gauges import BET, MARGIN, REST, Gauge
from pacmdp.conformance.pel.probes import NO_EVIDENCE, without_evidence
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.result import CheckResult

_PAPER = Hypothesis()
_LEAST, _MOST = 1.01, 1e15
_PRECISION = 1.004
_WAITING = replace(gauges.PLAIN, name="waiting", script="e" + "." * 120)
# These differ only for a rule that tests a value's own likelihood, and not its ratio to the greatest.
_AFTER_REST = Gauge("after-rest", "after a step that is certain under every value", "elimination", ".e")
_AFTER_UNLIKELY = Gauge(
    "after-unlikely", "after a step that is unlikely under every value", "elimination", "ue"
)
_FRESH = (
    Gauge("fresh-crowd", "", "elimination", "xee", "bxgm", other="apart", delta=Fraction(1, 37)),
    Gauge("fresh-reward", "", "likelihood", "fee", "bg", sign="reward", delta=Fraction(2, 7)),
)
_TIED = Gauge("fresh-tie", "", "elimination", values="bgb", delta=Fraction(2, 7))
_FRESH_FAMILIES = range(100, 112)


class _CutShort(Exception):
    """The subject broke down during a measurement."""


def with_findings(result: CheckResult, ask: Callable[[Probe], Run], runs: Sequence[Run]) -> CheckResult:
    """`result`, which says that `runs` deviate, with its findings and no cause but a confirmed one."""
    findings = diagnose(ask, runs)
    fault = findings[0].cause if findings else None
    cause = FAULTS[fault].cause if fault else None
    return replace(
        result, findings=findings, diagnosis=fault, explains_all=bool(fault), closest=None, cause=cause
    )


def diagnose(ask: Callable[[Probe], Run], runs: Sequence[Run]) -> tuple[Finding, ...]:
    """The findings on a subject whose `runs` deviate. `ask` gives it one more probe."""
    examination, findings = _Examination(ask, runs), []
    try:
        for finding in examination.findings():
            findings.append(finding)
        cause = examination.confirmed_cause()
    except _CutShort:
        return tuple(findings)
    if cause is None:
        return tuple(findings)
    # That fault accounts for every step, so any other finding only follows from it.
    part = PARTS[cause][0]
    return tuple(replace(each, cause=cause) for each in findings if each.part == part)[:1] or tuple(findings)


class _Examination:
    """`_runs` gains the probes that pin each measurement down."""

    def __init__(self, ask: Callable[[Probe], Run], runs: Sequence[Run]) -> None:
        self._ask, self._runs, self._case = ask, list(runs), runs[0].case
        self._named = {run.probe.name: run for run in runs if run.probe}
        self._measured: dict[Gauge, float] = {}

    def findings(self) -> Iterator[Finding]:
        """The root cause comes first."""
        quiet = [run for name, run in self._named.items() if name.startswith(NO_EVIDENCE)]
        if wrong := [run.probe.name for run in quiet if run.probe and _deviates(run)]:
            yield Finding(
                "optimism",
                OPTIMISM,
                f"On {len(wrong)} of {len(quiet)} probes in which no step is evidence, so that every value"
                f" survives, it chose an action that no optimistic parameter allows. The first is {wrong[0]}."
                " Either its planner is wrong, or its choice of a parameter.",
            )
            if self._gauges_are_readable() and not self._acts_late():
                yield from (each for each in self._gauged() if each.part != "optimism")
        elif self._shows_right_survivors():
            yield Finding("optimism", OPTIMISM, "Its survivors are always right, and its action is not.")
        else:
            yield from list(self._gauged()) or self._ungauged()

    def _gauged(self) -> Iterator[Finding]:
        failed = [gauge for gauge in gauges.GAUGES if self._fails(gauge)]
        impossible = self._named.get("impossible-look")
        if keeps_impossible := impossible is not None and _deviates(impossible):
            # These gauges get rid of a value by an outcome that it cannot give.
            failed = [gauge for gauge in failed if "x" not in gauge.script]
        if gauges.PLAIN in failed:
            yield from self._wrong_from_the_start()
        elif failed:
            first = self._blamed(failed[0])
            yield first
            signs = [gauge for gauge in gauges.SIGNS if gauge in failed]
            if first.part == "elimination" and signs:
                yield self._finding(signs[0], "likelihood")
            elif failed[0] in gauges.SIGNS:
                # Time and the signs play no part in these.
                rules = (each for each in failed if each.part == "elimination" and not each.other)
                yield from [self._blamed(each) for each in rules if each.script in ("e", "xe")][:1]
        elif keeps_impossible:
            yield Finding(
                "likelihood",
                "An outcome of probability 0 gives a value the likelihood 0, and it is dropped at once.",
                "It kept such a value. Other ratios are right, so look for a floor under the probabilities,"
                " or a step that is skipped to avoid log 0.",
            )

    def _blamed(self, gauge: Gauge) -> Finding:
        """The finding if `gauge` is the first to fail."""
        ratio = self._measure(gauge)
        if gauge is gauges.LATE and self._power(gauge) > len(gauge.script) / 2:
            return self._finding(gauge, "likelihood", "Log-likelihoods seem to be averaged, and not summed.")
        if ratio <= _LEAST and gauge.part == "elimination" and self._returns(gauge):
            return self._finding(gauge, "optimism")
        if gauge.name == "across-elimination":
            return self._finding(
                gauge, gauge.part, "The likelihoods lose evidence, or eliminating resets them."
            )
        if gauge.other and gauge.script == "e" and ratio == math.inf:
            return self._finding(
                gauge, gauge.part, "That list is not tested, or its likelihoods not updated."
            )
        if gauge.other and gauge.script == "e":
            return self._wrong_scale(gauge)
        return self._finding(gauge, gauge.part, "On the plainest probe it is right.")

    def _wrong_from_the_start(self) -> Iterator[Finding]:
        plain = self._measure(gauges.PLAIN)
        if plain <= _LEAST and self._returns(gauges.PLAIN):
            yield Finding(
                "optimism",
                OPTIMISM,
                "It leaves the optimistic parameter once another is 1% likelier, and returns when that reverses.",
            )
        elif self._never_moves():
            yield self._unmoved()
        elif not self._agrees(gauges.RICH, plain):
            yield self._contrast(gauges.PLAIN, gauges.RICH, "optimism")
        elif self._acts_late():
            yield self._finding(
                gauges.PLAIN,
                "elimination",
                "Given 120 more steps it is right, so it eliminates or replans late.",
            )
        elif self._measure(_AFTER_UNLIKELY) < self._measure(_AFTER_REST) / MARGIN:
            yield self._contrast(_AFTER_REST, _AFTER_UNLIKELY, "elimination")
        elif not self._agrees(gauges.SPREAD, self._measure(gauges.LATE)):
            yield self._contrast(gauges.LATE, gauges.SPREAD, "likelihood")
        else:
            signs = (each for each in gauges.SIGNS if f"{each.name}-below" in self._named)
            odd = next((each for each in signs if not self._agrees(each, plain)), None)
            if odd is None or self._fails(odd):
                yield self._wrong_scale(gauges.PLAIN)
            if odd is not None:
                yield self._contrast(gauges.PLAIN, odd, "likelihood")

    def _wrong_scale(self, gauge: Gauge) -> Finding:
        """Log-likelihoods that are all scaled act just like a threshold whose logarithm is."""
        power, strict = self._power(gauge), replace(gauge, delta=gauges.STRICT.delta)
        drops = _drops(self._measure(strict))
        also = f"For delta = {strict.delta} it {drops}, against {self._paper(strict):g}."
        if not (0.1 < power < 5 and math.isclose(power - 1, self._power(strict) - 1, rel_tol=0.02)):
            return self._finding(gauge, "elimination", also)
        also += f" Its log-likelihoods are scaled by {1 / power:.3g}, or its log-threshold by {power:.3g}."
        in_another_base = any(math.isclose(power, 1 / math.log(base), rel_tol=0.01) for base in (2, 10))
        return self._finding(gauge, "elimination" if in_another_base else "likelihood", also)

    def _unmoved(self) -> Finding:
        """The finding if no gauge can stop it betting."""
        own_action = self._named.get("just-above-the-threshold")
        if own_action and not _deviates(own_action):
            measured = "It learns from the action that it would choose, and nothing from the others."
            return Finding("likelihood", "Every observed step adds to the log-likelihoods.", measured)
        return Finding(
            "optimism",
            OPTIMISM,
            "It goes on acting on a value that is impossible. Either it chooses among all values, and not"
            " the survivors, or it never eliminates one. Report the survivors to tell which.",
        )

    def _ungauged(self) -> Iterator[Finding]:
        """What is left when every gauge reads right."""
        if self._case.allowance.exact and self._run(self._tie(gauges.PLAIN))[1] != BET:
            paper = "A value is kept when the likelihood ratio equals the threshold."
            yield Finding("elimination", paper, "It drops a value whose ratio equals the threshold.")

    def confirmed_cause(self) -> str | None:
        """The one fault that explains all so far, and then fresh probes that refute the paper and its rivals."""
        case = self._case
        suspects = _PAPER.with_each(faults_of(case.algorithm, flat=False, exact=case.allowance.exact))
        known = RunSet(self._runs)
        if not (fitting := [each for each in suspects if known.test(each).explains]):
            return None
        seen = len(self._runs)
        for gauge in _FRESH:
            self._measure(gauge)
        probes = [*map(without_evidence, _FRESH_FAMILIES), *[self._tie(_TIED)] * case.allowance.exact]
        self._runs += [self._run(probe)[0] for probe in probes if probe.suits(case.allowance)]
        fresh = RunSet(self._runs[seen:])
        predicting = [each for each in (_PAPER, *suspects) if fresh.test(each).explains]
        causes = {each.fault for each in predicting}
        return causes.pop() if len(causes) == 1 and any(each in fitting for each in predicting) else None

    def _run(self, probe: Probe) -> tuple[Run, int]:
        """The run, and the subject's last action."""
        run = self._ask(probe)
        if len(steps := list(run.steps())) < len(probe.script):
            raise _CutShort
        return run, steps[-1].choice

    def _measure(self, gauge: Gauge) -> float:
        """The least ratio at which it stops betting, by bisection. Infinite if even `_MOST` is not enough."""
        if gauge not in self._measured:
            low, high, ends = 1.0, math.inf, {}
            ratio = _LEAST
            while low < _MOST and high > max(_LEAST, low * _PRECISION):
                run, action = self._run(gauge.probe(ratio, "measured"))
                low, high = (ratio, high) if action == BET else (low, ratio)
                ends[action == BET] = run
                ratio = min(_MOST, max(low**3, 101)) if high == math.inf else math.sqrt(low * high)
            self._runs += ends.values()
            self._measured[gauge] = high
        return self._measured[gauge]

    def _agrees(self, gauge: Gauge, ratio: float) -> bool:
        """Whether it stops betting at `ratio`, to within the margin."""
        below, above = min(ratio / MARGIN, _MOST), ratio * MARGIN
        return (below < _LEAST or self._run(gauge.probe(below, "below"))[1] == BET) and (
            ratio == math.inf or self._run(gauge.probe(above, "above"))[1] != BET
        )

    def _returns(self, gauge: Gauge) -> bool:
        """Whether it bets again once the evidence favours the good values, which it therefore never dropped."""
        return self._run(replace(gauge, script=gauge.script + "ff").probe(_LEAST, "reversed"))[1] == BET

    def _acts_late(self) -> bool:
        return self._fails(gauges.PLAIN) and self._agrees(_WAITING, self._paper(_WAITING))

    def _never_moves(self) -> bool:
        """Whether no evidence of any kind stops it betting, and it shows no survivors that would say why."""
        probes = [each.probe(_MOST, "extreme") for each in (gauges.PLAIN, _WAITING, gauges.SIGNS[0])]
        probes += [gauges.SPREAD.probe(_MOST, "extreme"), gauges.IMPOSSIBLE.probe(1, "look")]
        lasts = (list(self._run(probe)[0].steps())[-1] for probe in probes)
        return all(step.choice == BET and step.plausible is None for step in lasts)

    def _fails(self, gauge: Gauge) -> bool:
        sides = (self._named.get(f"{gauge.name}-{side}") for side in ("below", "above"))
        return any(_deviates(run) for run in sides if run)

    def _gauges_are_readable(self) -> bool:
        """Whether its optimism is good enough for them: on each it bets first, and once it rests it rests on."""
        runs = (self._named.get(f"{gauge.name}-below") for gauge in gauges.GAUGES)
        choices = ([step.choice for step in run.steps()] for run in runs if run)
        return all(
            own[:1] == [BET] and own == sorted(own, reverse=True) and {*own} <= {BET, REST} for own in choices
        )

    def _shows_right_survivors(self) -> bool:
        for run in self._runs:
            tracker = _PAPER.tracker(run.case)
            for step in run.steps():
                allowed = tracker.expectation(step.state).allowed
                if step.plausible is None or all(
                    tracker.judge(step._replace(chosen=each)) for each in allowed
                ):
                    return False
                tracker.observe(step)
        return True

    def _tie(self, gauge: Gauge) -> Probe:
        return gauge.probe(gauge.threshold(decomposed=self._case.algorithm.decomposed), "tied")

    def _paper(self, gauge: Gauge) -> float:
        return float(gauge.threshold(decomposed=self._case.algorithm.decomposed))

    def _power(self, gauge: Gauge) -> float:
        return math.log(self._measure(gauge), self._paper(gauge))

    def _finding(self, gauge: Gauge, part: Part, remark: str = "") -> Finding:
        paper = f"A value is dropped above a likelihood ratio of {self._paper(gauge):g} on the probe {gauge.name}."
        ratio = self._measure(gauge)
        if 1 / MARGIN < ratio / self._paper(gauge) < MARGIN:
            measured = f"{gauge.setting.capitalize()}, its last action is right, but another answer is not."
        else:
            measured = f"{gauge.setting.capitalize()}, it {_drops(ratio)}."
        return Finding(part, OPTIMISM if part == "optimism" else paper, f"{measured} {remark}".strip())

    def _contrast(self, first: Gauge, second: Gauge, part: Part) -> Finding:
        return self._finding(
            second, part, f"{first.setting.capitalize()}, it {_drops(self._measure(first))}."
        )


def _deviates(run: Run) -> bool:
    return not RunSet([run]).test(_PAPER).explains


def _drops(ratio: float) -> str:
    if ratio == math.inf:
        return f"still acts on the value at a ratio of {_MOST:g}"
    return f"gives the value up at a ratio of {ratio:.3g}{' or less' * (ratio <= _LEAST)}"
