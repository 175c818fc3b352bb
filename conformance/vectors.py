"""The crafted probes with their right answers, for test suites that cannot call Python."""

from typing import Any

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.hypotheses import Hypothesis, faults_of
from pacmdp.conformance.live.messages import init_message, observe_message
from pacmdp.conformance.live.probing import crafted_probes
from pacmdp.conformance.probe import Probe
from pacmdp.formats.traces.writer import plausible_record
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.exact import fraction_text

FORMAT = 1


def vector_document(
    algorithm: type[Algorithm], correct: Hypothesis, *, flat: bool, allowance: Allowance
) -> dict[str, Any]:
    """What `correct` allows at each step of each probe. vectors.schema.json describes the result."""
    faults = {fault.id: fault.cause for fault in faults_of(algorithm, flat=flat, exact=allowance.exact)}
    return {
        "format": FORMAT,
        "algorithm": algorithm.name,
        "variants": list(correct.variants),
        "faults": faults,
        "vectors": [
            {"name": probe.name, "catches": [each for each in probe.catches if each in faults]}
            | _answers(probe, algorithm, correct, allowance)
            for probe in crafted_probes(algorithm, flat=flat)
            # A probe made for an exact tie has no one right answer in floats.
            if (not probe.catches or faults.keys() & probe.catches) and probe.suits(allowance)
        ],
    }


def _answers(
    probe: Probe, algorithm: type[Algorithm], correct: Hypothesis, allowance: Allowance
) -> dict[str, Any]:
    case = probe.case(algorithm, allowance)
    tracker, steps = correct.tracker(case), []
    for step in probe.script:
        expected = tracker.expectation(step.state)
        answer: dict[str, Any] = {"state": step.state, "allowed_actions": list(expected.allowed)}
        if expected.plausible is None:
            answer["q"] = list(map(fraction_text, expected.q))
        else:
            answer["plausible"] = plausible_record(expected.plausible, nested=algorithm.decomposed)
        steps.append(answer | {"observe": observe_message(case.shown(step), allowance.exact)})
        tracker.observe(step)
    return {"init": init_message(case), "tolerance": fraction_text(case.tolerance), "steps": steps}
