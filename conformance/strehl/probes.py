"""The probes of f-Rmax and f-IE: the stored ones that `probe_search` chose, and random ones."""

import json
from dataclasses import replace
from functools import cache
from importlib.resources import files

from hypothesis import strategies as st

from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl.scenarios import Scenario, draw_scenario
from pacmdp.reference.algorithms.base import Algorithm

_MOST_RANDOM_STEPS = 40

# With no end and no Q values, these still tell a subject that keeps every sample from any that stops at m or
# m + 1. In the first a lucky move is outweighed by later ones, and in the second a bonus goes on shrinking.
_LATER_SAMPLES = Scenario(
    "3/4", [1], [], 2, [], [["0", "1/4"], ["7/8", "7/8"]], False, False, "10 01 01 11" + " 00" * 16
)
_LATER_BONUS = Scenario("1/2", [1], ["1/2"], 1, [], [["1/4", "7/16"]], False, False, "00" + " 10" * 16)
# Once every pair is known, every value is below 0. The action that costs less now costs more in the end.
_COSTS = Scenario(
    "1/2",
    [1],
    [],
    2,
    [],
    [["-1/8", "-1/4"], ["-1", "-1"]],
    False,
    False,
    "01 00 01 10" + " 10" * 4,
    span=(-1, 1),
)


def stored(algorithm: str) -> list[tuple[Scenario, list[str]]]:
    """Each scenario that the search chose, with the faults that it catches."""
    text = files(__package__).joinpath(f"probes_{algorithm}.jsonl").read_text(encoding="utf-8")
    return [(Scenario(**entry["scenario"]), entry["catches"]) for entry in map(json.loads, text.splitlines())]


@cache
def crafted(algorithm: type[Algorithm]) -> tuple[Probe, ...]:
    """Probes that turn each fault into a forbidden action, shortest first."""
    has_bonus = "beta" in algorithm.takes
    written = [_LATER_BONUS, replace(_COSTS, beta=["1/64"])] if has_bonus else [_LATER_SAMPLES, _COSTS]
    scenarios = [*stored(algorithm.name), *((each, list[str]()) for each in written)]
    scenarios.sort(key=lambda each: len(each[0].moves.split()))
    return tuple(
        scenario.probe(f"{algorithm.name}-{number}", catches)
        for number, (scenario, catches) in enumerate(scenarios, 1)
    )


@st.composite
def random_probes(draw: st.DrawFn, algorithm: type[Algorithm], *, flat: bool) -> Probe:
    """Random tiny models, which Hypothesis can shrink."""

    def pick(count: int) -> int:
        return draw(st.integers(0, count - 1))

    return draw_scenario(pick, algorithm.name, flat=flat, most_steps=_MOST_RANDOM_STEPS).probe("random")
