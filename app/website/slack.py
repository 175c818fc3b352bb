"""Where the slack goes: from a printed bound down to a measurement, one lemma at a time."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from pacmdp.api.bound import bound
from pacmdp.api.simulate import Simulation, simulate
from pacmdp.bounds.records import RouteBound
from pacmdp.render.text import rounded

_PRACTICAL_M = 20


class Stage(NamedTuple):
    """kind: "guaranteed", "measured", or "shape" for a number that bounds nothing. `claim` is what changed."""

    label: str
    mistakes: Fraction
    kind: str
    claim: str | None = None


class Bar(NamedTuple):
    """A stage as it is drawn. `share` is its length on a logarithmic scale."""

    stage: Stage
    mistakes: str
    change: str
    share: float


class Chart(NamedTuple):
    """One model's stages."""

    title: str
    settings: str
    bars: list[Bar]


def _value(route: RouteBound, symbol: str) -> Fraction:
    return next(line.value.low for line in route.work if str(line.symbol) == symbol and line.value)


def _measured(label: str, runs: Simulation) -> Stage:
    mean = runs.amc_of_successes or runs.amc
    detail = f"mean of {len(runs.repetitions)} runs; 95% interval {max(mean.low, 0):,.0f} to {mean.high:,.0f}"
    return Stage(f"{label} ({detail})", Fraction(mean.value), "measured", "pel/amc-pmc")


def _round(value: Fraction) -> str:
    return f"{round(value):,}" if 1000 <= value < 10**7 else rounded(value, 3)


def _chart(title: str, settings: dict[str, Any], stages: Sequence[Stage]) -> Chart:
    longest, bars = math.log10(max(stage.mistakes for stage in stages) + 1), []
    for before, stage in zip([None, *stages], stages, strict=False):
        change = ""
        if before and before.mistakes and stage.mistakes:
            factor = before.mistakes / stage.mistakes
            change = f"{_round(max(factor, 1 / factor))} times {'lower' if factor >= 1 else 'higher'}"
        bars.append(Bar(stage, _round(stage.mistakes), change, math.log10(stage.mistakes + 1) / longest))
    return Chart(title, ", ".join(f"{name} = {value}" for name, value in settings.items()), bars)


def sysadmin_chart() -> Chart:
    """f-Rmax. The paper's bound is the tight one times a factor for each of three lemmas."""
    settings: dict[str, Any] = {"gamma": "0.9", "epsilon": "0.5", "delta": "0.05"}
    printed, paper, tight, _ = bound("sysadmin:3", algorithm="f-rmax", **settings).routes.values()
    mistakes, escapes = _value(paper, "mistakes"), _value(tight, "zeta")
    # Pinsker's inequality puts the two tails on one scale: L1^2 <= 2 KL.
    tails = _value(paper, "x_i") / (2 * _value(tight, "x_i"))
    job: dict[str, Any] = {"model": "sysadmin:3", "algorithm": "f-rmax", "stop_early": True, **settings}
    steps = int(2 * escapes)
    stages = [
        Stage("The printed order, with its constant set to 1", _value(printed, "mistakes"), "shape"),
        Stage("The paper route: every constant explicit", mistakes, "guaranteed", "strehl/theorem-2"),
        Stage("With the KL tail in place of Theorem 3", mistakes / tails, "shape", "tight/kl-tail"),
        Stage(
            "With the KL simulation lemma in place of Corollary 1 and Lemma 2",
            mistakes * escapes / _value(paper, "zeta"),
            "shape",
            "tight/kl-simulation",
        ),
        Stage(
            "The tight route: no blocks in Theorem 1",
            _value(tight, "mistakes"),
            "guaranteed",
            "tight/escape-count",
        ),
        Stage("If only the escapes themselves were mistakes", escapes, "shape", "strehl/theorem-1"),
        _measured(
            f"Action mistakes at the guaranteed m, in up to {steps:,} steps",
            simulate(**job, runs=3, steps=steps),
        ),
        _measured(
            f"Action mistakes at m = {_PRACTICAL_M}, with no guarantee, in up to 100,000 steps",
            simulate(**job, m=_PRACTICAL_M, runs=100, steps=100_000),
        ),
    ]
    return _chart("f-Rmax on SysAdmin, a ring of 3", settings, stages)


def queue_chart() -> Chart:
    """D-PEL. Each route is a number of informative events, times the mistakes that each may cost."""
    settings: dict[str, Any] = {"gamma": "0.9", "epsilon": "0.001", "delta": "0.1"}
    printed, paper, tight, instance = bound("queue", algorithm="d-pel", **settings).routes.values()
    mistakes = _value(paper, "mistakes")
    runs = simulate("queue", algorithm="d-pel", runs=200, steps=10**6, stop_early=True, **settings)
    stages = [
        Stage("Theorem 19 as printed", _value(printed, "mistakes"), "guaranteed", "pel/theorem-19"),
        Stage("The paper route: the proof's own constant", mistakes, "guaranteed", "algebra/constant-1000"),
        Stage(
            "With the window lemma's events in place of Lemma 8's",
            mistakes * _value(tight, "M") / _value(paper, "N_2"),
            "shape",
            "tight/window",
        ),
        Stage(
            "The tight route: its own count in place of Lemma 11",
            _value(tight, "mistakes"),
            "guaranteed",
            "tight/window-count",
        ),
        Stage(
            "The instance route: this family's least distance",
            _value(instance, "mistakes"),
            "guaranteed",
            "tight/instance",
        ),
        Stage(
            "If only informative steps were mistakes", _value(instance, "M"), "shape", "pel/proposition-17"
        ),
        _measured("Action mistakes in up to a million steps, where the truth was kept", runs),
    ]
    return _chart("D-PEL on the queue", settings, stages)
