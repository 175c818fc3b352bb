"""The probes of f-Rmax and f-IE: the stored ones that `probe_search` chose, and random ones."""

import json
from functools import cache
from importlib.resources import files

from hypothesis import strategies as st

from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl.scenarios import Scenario, draw_scenario
from pacmdp.reference.algorithms.base import Algorithm

_MOST_RANDOM_STEPS = 40


def stored(algorithm: str) -> list[tuple[Scenario, list[str]]]:
    """Each scenario that the search chose, with the faults that it catches."""
    text = files(__package__).joinpath(f"probes_{algorithm}.jsonl").read_text(encoding="utf-8")
    return [(Scenario(**entry["scenario"]), entry["catches"]) for entry in map(json.loads, text.splitlines())]


@cache
def crafted(algorithm: type[Algorithm]) -> tuple[Probe, ...]:
    """Probes that turn each fault into a forbidden action, shortest first."""
    return tuple(
        scenario.probe(f"{algorithm.name}-{number}", catches)
        for number, (scenario, catches) in enumerate(stored(algorithm.name), 1)
    )


@st.composite
def random_probes(draw: st.DrawFn, algorithm: type[Algorithm], *, flat: bool) -> Probe:
    """Random tiny models, which Hypothesis can shrink."""

    def pick(count: int) -> int:
        return draw(st.integers(0, count - 1))

    return draw_scenario(pick, algorithm.name, flat=flat, most_steps=_MOST_RANDOM_STEPS).probe("random")
