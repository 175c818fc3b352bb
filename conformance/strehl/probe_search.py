"""Chooses the stored probes. `python -m pacmdp.conformance.strehl.probe_search ALGORITHM` prints them.

A step *separates* two agents if no action is within a wide margin of the best for both, so that no tie
rule can hide the difference. Each form of each fault gets the scenario that separates it soonest from the
correct algorithm. Scenarios are then added until every two faults or variants that can be separated are.
"""

import itertools
import json
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from fractions import Fraction

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl.faults import FAULTS
from pacmdp.conformance.strehl.parts import Parts
from pacmdp.conformance.strehl.scenarios import Scenario, draw_scenario
from pacmdp.conformance.strehl.tracker import StrehlTracker
from pacmdp.conformance.strehl.variants import VARIANTS
from pacmdp.reference.algorithms import ALGORITHMS

Changes = Sequence[Callable[[Parts], Parts]]
Separations = dict[tuple[int, int], int]

MARGIN = Allowance(tolerance=Fraction(1, 100))
_CANDIDATES = 160
_STEPS = 36
_TIMES_SEPARATED = 2

# State 1 pays 1/2 for ever and state 2 a little more, which makes up for a worse first reward only
# after some 160 steps. No random model asks for so deep a plan.
_PATIENCE = Scenario(
    gamma="99/100",
    m=[1],
    beta=["1/8"],
    states=3,
    parents=[],
    rewards=[["7/8", "0"], ["1/2", "1/2"], ["511/1000", "511/1000"]],
    ends=False,
    noisy=False,
    moves="01 01 11 00 12 02 12 00 00",
)


def allowed_sets(probe: Probe, algorithm: str, changes: Changes) -> list[set[int]]:
    """What the agent with `changes` may do at each step."""
    tracker, found = StrehlTracker(probe.case(ALGORITHMS[algorithm], MARGIN), changes), []
    for step in probe.script:
        found.append(set(tracker.expectation(step.state).allowed))
        tracker.observe(step)
    return found


def first_separation(first: Sequence[set[int]], second: Sequence[set[int]]) -> int | None:
    """The first step at which the two must act differently."""
    return next(
        (step for step, pair in enumerate(zip(first, second, strict=True)) if not set.intersection(*pair)),
        None,
    )


def _agents(algorithm: str) -> list[tuple[str, Changes]]:
    agents: list[tuple[str, Changes]] = [("correct", [])]
    agents += [
        (each.name, [form])
        for each in VARIANTS
        if ALGORITHMS[algorithm] in each.algorithms
        for form in each.forms
    ]
    return agents + [
        (each.id, [form])
        for each in FAULTS
        if ALGORITHMS[algorithm] in each.algorithms
        for form in each.forms
    ]


def _candidates(algorithm: str) -> list[Scenario]:
    generator = random.Random(0)
    found = [replace(_PATIENCE, beta=_PATIENCE.beta if "beta" in ALGORITHMS[algorithm].takes else [])]
    while len(found) < _CANDIDATES:
        scenario = draw_scenario(generator.randrange, algorithm, flat=False, most_steps=_STEPS)
        if len(scenario.moves.split()) > _STEPS * 3 // 4:
            found.append(scenario)
    return found


def _separations(scenario: Scenario, algorithm: str, agents: Sequence[tuple[str, Changes]]) -> Separations:
    probe = scenario.probe("candidate")
    sets = [allowed_sets(probe, algorithm, changes) for _, changes in agents]
    pairs = ((i, j) for i, j in itertools.combinations(range(len(agents)), 2) if agents[i][0] != agents[j][0])
    return {(i, j): step for i, j in pairs if (step := first_separation(sets[i], sets[j])) is not None}


def _choose(candidates: dict[int, Separations], lengths: dict[int, int]) -> None:
    """Extend `lengths`, the steps used of each candidate, until it separates all that `candidates` can."""
    pairs = {pair for found in candidates.values() for pair in found}
    for pair in sorted(pair for pair in pairs if pair[0] == 0):
        step, chosen = min((found[pair], k) for k, found in candidates.items() if pair in found)
        lengths[chosen] = max(lengths.get(chosen, 0), step + 1)
    while True:
        used = [(k, found) for k, found in candidates.items() if k in lengths]
        times = {pair: sum(found.get(pair, _STEPS) < lengths[k] for k, found in used) for pair in pairs}
        gains = {
            k: [
                step
                for pair, step in found.items()
                if times[pair] < _TIMES_SEPARATED and step >= lengths.get(k, 0)
            ]
            for k, found in candidates.items()
        }
        chosen = max(gains, key=lambda k: len(gains[k]))
        if not gains[chosen]:
            return
        lengths[chosen] = max(gains[chosen]) + 1


def main(algorithm: str) -> None:
    """Print one JSON line for each probe."""
    agents, scenarios = _agents(algorithm), _candidates(algorithm)
    separations = {k: _separations(scenario, algorithm, agents) for k, scenario in enumerate(scenarios)}
    lengths: dict[int, int] = {}
    # A flat subject gets only the flat probes, so they must be enough by themselves.
    _choose({k: found for k, found in separations.items() if not scenarios[k].parents}, lengths)
    _choose(separations, lengths)
    for k in sorted(lengths, key=lambda k: (lengths[k], k)):
        caught = {j for (i, j), step in separations[k].items() if i == 0 and step < lengths[k]}
        catches = [
            fault.id
            for fault in FAULTS
            if (forms := [j for j, (name, _) in enumerate(agents) if name == fault.id]) and forms[0] in caught
        ]
        print(json.dumps({"catches": catches, "scenario": asdict(scenarios[k].first(lengths[k]))}))


if __name__ == "__main__":
    main(sys.argv[1])
