"""The crafted probes against the faults."""

import itertools
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest

import pacmdp
from pacmdp.conformance.case import Allowance
from pacmdp.conformance.pel.faults import FAULTS
from pacmdp.conformance.pel.probes import crafted
from pacmdp.conformance.pel.tracker import EMPTIED, PelTracker
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.models.base import Outcome

each_algorithm = pytest.mark.parametrize("algorithm", [PEL, DPEL])
TIES = "steps with a ratio equal to the threshold"
# Over 100 times the default tolerance of any probe.
WIDE = Fraction(1, 40)


def forms(algorithm):
    return [(fault.id, form) for fault in FAULTS if algorithm in fault.algorithms for form in fault.forms]


@cache
def case_of(probe, algorithm):
    return probe.case(algorithm, Allowance(tolerance=WIDE, exact=probe.name == "exact-tie"))


@cache
def follow(probe, algorithm, *changes):
    """The actions allowed before each step, whatever was chosen earlier, and what was exercised."""
    tracker, allowed = PelTracker(case_of(probe, algorithm), changes), []
    for step in probe.script:
        allowed.append(set(tracker.expectation(step.state).allowed))
        tracker.observe(step)
    return allowed, tracker.exercised()


def told_apart(probe, algorithm, first, second):
    pairs = zip(follow(probe, algorithm, *first)[0], follow(probe, algorithm, *second)[0], strict=True)
    return any(own.isdisjoint(other) for own, other in pairs)


@each_algorithm
def test_scripts_are_possible_and_connected_and_shortest_first(algorithm):
    lengths = [len(probe.script) for probe in crafted(algorithm)]
    assert lengths == sorted(lengths)
    for probe in crafted(algorithm):
        (state,) = (start,) = probe.problem.start
        for step in probe.script:
            assert step.state == state
            outcome = Outcome(step.reward, step.next_state, step.terminated, step.coupling)
            assert outcome in probe.problem.likelihoods(state, step.action)
            state = start if step.terminated or step.truncated else step.next_state


@each_algorithm
def test_every_form_is_caught_where_the_probe_says(algorithm):
    for probe in (each for each in crafted(algorithm) if each.catches):
        missed = {name for name, form in forms(algorithm) if not told_apart(probe, algorithm, (), (form,))}
        caught = {name for name, _ in forms(algorithm)} - missed
        if probe.name == "exact-tie":
            assert set(probe.catches) <= caught
        else:
            assert set(probe.catches) == caught, probe.name
    assert {name for probe in crafted(algorithm) for name in probe.catches} == dict(forms(algorithm)).keys()


@each_algorithm
def test_actions_tell_every_two_faults_apart(algorithm):
    for (name, form), (other_name, other) in itertools.combinations(forms(algorithm), 2):
        if name != other_name:
            probes = [p for p in crafted(algorithm) if p.name != "exact-tie" or "on-tie" in name + other_name]
            assert any(told_apart(p, algorithm, (form,), (other,)) for p in probes), (name, other_name)


@each_algorithm
def test_one_probe_touches_a_tie_and_none_empties_a_list(algorithm):
    for probe in crafted(algorithm):
        assert (TIES in follow(probe, algorithm)[1]) == (probe.name == "exact-tie")
        # A gauge's ratio is chosen for the paper's threshold, and may well be a fault's.
        for changes in [(), *((form,) for _, form in forms(algorithm) if probe.catches)]:
            exercised = follow(probe, algorithm, *changes)[1]
            assert EMPTIED not in exercised
            assert TIES not in exercised or probe.name == "exact-tie"


@each_algorithm
@pytest.mark.parametrize("factor", [Fraction(9, 10), Fraction(11, 10)])
def test_a_threshold_that_is_off_by_a_tenth_is_caught(algorithm, factor):
    def scaled(parts):
        return replace(parts, threshold=lambda *sizes: factor * parts.threshold(*sizes))

    assert any(told_apart(p, algorithm, (), (scaled,)) for p in crafted(algorithm) if p.name != "exact-tie")


@each_algorithm
def test_a_hidden_coupling_value_follows_from_the_rest_of_the_outcome(algorithm):
    vectors = pacmdp.vectors(algorithm.name).document["vectors"]
    (vector,) = (each for each in vectors if each["name"] == "reward-alone-above")
    for listed in itertools.chain.from_iterable(vector["init"]["model"]["outcomes"]):
        assert {each["coupling"] for each in listed} == {0}
        assert len({(each["reward"], each["next_state"]) for each in listed}) == len(listed)
    assert {step["observe"]["coupling"] for step in vector["steps"]} == {0}


def test_d_pel_is_probed_with_up_to_three_components():
    assert {len(probe.problem.components) for probe in crafted(DPEL)} == {1, 2, 3}
