"""The tracker of PEL and D-PEL, against the reference agents and against plain fractions."""

import gc
import itertools
import random
import weakref
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_pel import PlainDPel, PlainPel, component_vectors, optimal_q, tabulate_members

from pacmdp.conformance.case import Allowance, CheckCase
from pacmdp.conformance.pel import tracker as tracker_module
from pacmdp.conformance.pel.faults import FAULTS
from pacmdp.conformance.pel.plans import tables_of
from pacmdp.conformance.pel.probes import crafted, random_probes
from pacmdp.conformance.pel.tracker import EMPTIED, PelTracker
from pacmdp.reference.agents.fast import pel_plans as plans
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.environment import Environment, interact
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.pel_examples import queue
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.step import Step

AGENTS = {each: partial(FastElimination, decomposed=each.decomposed) for each in (PEL, DPEL)}
FORMS = {fault.id: fault.forms for fault in FAULTS}
HALF = Fraction(1, 2)
REST, FLIP = 0, 1
TAILS, HEADS = Step(0, FLIP, Fraction(0), 0), Step(0, FLIP, Fraction(1), 0)
each_algorithm = pytest.mark.parametrize("algorithm", AGENTS)


def case_of(family, algorithm=PEL, gamma=HALF, delta=HALF, **allowance):
    scale = reward_range(family, None, means=False)
    return CheckCase(
        family,
        AgentSettings(algorithm(Fraction(delta)), gamma, scale, delta=Fraction(delta)),
        allowance=Allowance(**allowance),
    )


def coins(*biases, unit=1):
    """Rest for 1/2, or flip for 1 on heads."""

    def coin(bias):
        flip = [(p, 0, reward) for p, reward in ((bias, unit), (1 - bias, 0)) if p]
        return TableModel([[[(1, 0, HALF * unit)], flip]])

    return ListedFamily({index: coin(Fraction(bias)) for index, bias in enumerate(biases)})


def verdicts(tracker, steps):
    found = []
    for step in steps:
        found.append(tracker.judge(step))
        tracker.observe(step)
    return found


def plain_agent(case):
    family = case.problem
    laws = tabulate_members(family)
    q = [optimal_q(own, family.states.size, family.actions.size, case.settings.gamma) for own in laws]
    if case.algorithm is PEL:
        return PlainPel(laws, q, case.settings.delta)
    return PlainDPel(laws, q, case.settings.delta, component_vectors(family))


def observe_plainly(agent, step):
    return agent.observe(step[:2], Outcome(step.reward, step.next_state, step.terminated, step.coupling))


@each_algorithm
@given(data=st.data())
@settings(max_examples=settings().max_examples // 2)
def test_the_reference_is_accepted_and_exactly_its_actions_are_allowed(algorithm, data):
    probe = data.draw(random_probes(algorithm))
    exact, loose = (PelTracker(probe.case(algorithm, Allowance(exact=flag))) for flag in (True, False))
    agent = AGENTS[algorithm](probe.problem, probe.problem.discount, probe.delta)
    for step in probe.script:
        allowed = agent.allowed_actions(step.state)
        assert exact.expectation(step.state).allowed == allowed
        shown = step._replace(chosen=allowed[-1], plausible=agent.plausible(), q=[99.0])
        assert verdicts(exact, [shown]) == verdicts(loose, [shown._replace(plausible=None)]) == [None]
        agent.observe(step)
    assert EMPTIED not in loose.exercised()
    assert exact.exercised()["values eliminated"] == agent.learned()


@given(random_probes(DPEL), st.sampled_from(["1/100", "1/8", "1/4", "1/2", "1"]).map(Fraction))
@settings(max_examples=settings().max_examples // 2)
def test_the_tolerance_means_what_it_says(probe, tolerance):
    case = probe.case(DPEL, Allowance(tolerance=tolerance, exact=True))
    tracker, plain = PelTracker(case), plain_agent(case)
    for step in probe.script:
        rows = [plain.q[theta][step.state] for theta in plain.composite()]
        near = [row for row in rows if max(row) >= max(map(max, rows)) - tolerance]
        good = {action for row in near for action, q in enumerate(row) if q >= max(row) - tolerance}
        expectation = tracker.expectation(step.state)
        assert set(expectation.allowed) == good
        assert list(expectation.q) in [row for row in rows if max(row) == max(map(max, rows))]
        tracker.observe(step)
        observe_plainly(plain, step)


@pytest.mark.parametrize("unit", [1, 1000, Fraction(1, 1000)])
@pytest.mark.parametrize(
    ("biases", "gap"),
    # Resting loses 1/4 under the only parameter. Then it is best under one whose V* is 1/2 lower.
    [(["3/4"], Fraction(1, 4)), (["1/4", "1"], Fraction(1, 2)), (["1/4", "5/8"], Fraction(1, 8))],
)
def test_the_tolerance_is_inclusive_and_in_the_models_units(unit, biases, gap):
    family = coins(*biases, unit=unit)
    for tolerance, allowed in ((gap, (REST, FLIP)), (gap - Fraction(1, 10**30), (FLIP,))):
        assert PelTracker(case_of(family, tolerance=tolerance * unit)).expectation(0).allowed == allowed


def test_a_discount_too_near_1_for_floats():
    case = case_of(coins("1/4", "3/4"), gamma=1 - Fraction(1, 10**20), tolerance=Fraction(1, 100))
    assert PelTracker(case).expectation(0).allowed == (FLIP,)


@pytest.mark.parametrize("exact", [False, True])
def test_both_sides_of_a_tie_are_accepted_unless_the_subject_is_exact(exact):
    """The threshold is 6, and tails, heads, tails, ... take the ratio to 6, 1, 6, ..."""
    case = case_of(coins("1/7", "6/7"), exact=exact)
    rest = HEADS._replace(chosen=REST)
    assert verdicts(PelTracker(case), [TAILS, HEADS] * 50) == [None] * 100
    assert verdicts(PelTracker(case), [TAILS, rest, rest]) == [None] + ["action" if exact else None] * 2
    # Having shown one side, the subject is held to it.
    assert verdicts(PelTracker(case), [TAILS, HEADS, rest])[2] == "action"
    assert verdicts(PelTracker(case), [TAILS, rest, HEADS])[2] == (None if exact else "action")
    assert verdicts(PelTracker(case), [TAILS, HEADS._replace(plausible=[[0]])])[1] == "plausible"


@pytest.mark.parametrize("room", [1, 4, 32])
@pytest.mark.parametrize("shows_survivors", [False, True])
def test_any_way_through_many_ties_is_accepted(room, shows_survivors, monkeypatch):
    """All ratios are powers of 2, and so is the threshold."""
    monkeypatch.setattr(tracker_module, "MAX_BRANCHES", room)
    biases = [Fraction(1, 3), Fraction(2, 3)] * 3 + [Fraction(2, 3)]
    case = case_of(coins(*biases), delta=Fraction(18, 32))
    for seed in range(25):
        generator, tracker = random.Random(seed), PelTracker(case)
        likelihoods = dict.fromkeys(range(len(biases)), Fraction(1))
        for _ in range(60):
            step = generator.choice([TAILS, HEADS])
            chosen = FLIP if max(biases[theta] for theta in likelihoods) > HALF else REST
            shown = [list(likelihoods)] if shows_survivors and generator.random() < 0.3 else None
            assert verdicts(tracker, [step._replace(chosen=chosen, plausible=shown)]) == [None]
            for theta in likelihoods:
                likelihoods[theta] *= biases[theta] if step is HEADS else 1 - biases[theta]
            least = max(likelihoods.values()) / 32
            likelihoods = {
                theta: own
                for theta, own in likelihoods.items()
                if own > least or (own == least and generator.random() < 0.5)
            }
        assert EMPTIED not in tracker.exercised()


def test_a_tie_among_very_many_values_is_still_judged():
    tracker = PelTracker(case_of(coins("1/3", *["2/3"] * 40), delta=Fraction(120, 128)))
    assert verdicts(tracker, [TAILS] * 7) == [None] * 7
    assert tracker.expectation(0).allowed == (REST, FLIP)
    assert tracker.judge(TAILS._replace(plausible=[[17, 0, 3]])) is None
    assert tracker.judge(TAILS._replace(plausible=[[17, 3]])) == "plausible"
    assert verdicts(tracker, [TAILS] * 2) == [None, "action"]


@pytest.mark.parametrize(
    ("survivors", "verdict"),
    [([[1, 0, 1]], None), ([[0]], "plausible"), ([[0, 1, 2]], "plausible"), ([[0, 1], [0]], "plausible")],
)
def test_survivors_are_compared_as_sets(survivors, verdict):
    assert PelTracker(case_of(coins("1/4", "3/4"))).judge(TAILS._replace(plausible=survivors)) == verdict


@pytest.mark.parametrize("last", [HEADS, HEADS._replace(reward=Fraction(7))])
def test_anything_goes_after_a_list_is_emptied(last):
    tracker = PelTracker(case_of(coins("99/100", "0", "0")))
    assert verdicts(tracker, [TAILS, last._replace(chosen=REST)]) == [None, None]
    assert verdicts(tracker, [TAILS, TAILS._replace(chosen=REST, plausible=[[]])]) == [None, None]
    assert tracker.informative == 2
    assert tracker.exercised() == {"values eliminated": 1, EMPTIED: 1, "steps not judged after that": 2}


def test_a_step_is_informative_only_if_it_could_have_been_wrong():
    tracker = PelTracker(case_of(coins("1/2", "1"), tolerance=Fraction(10)))
    verdicts(tracker, [TAILS._replace(plausible=[[0, 1]]), TAILS])
    assert tracker.informative == 0
    verdicts(tracker, [TAILS._replace(plausible=[[0]])])
    assert tracker.informative == 1


@pytest.mark.parametrize("form", range(4))
@given(probe=random_probes(PEL), pick=st.sampled_from([min, max]))
@settings(max_examples=10)
def test_a_frozen_agent_is_explained_by_its_form(form, probe, pick):
    case = probe.case(PEL, Allowance(exact=True))
    tracker, plain = PelTracker(case, [FORMS["frozen-parameter"][form]]), plain_agent(case)
    theta = seen = None
    for step in probe.script:
        survivors = plain.composite()
        if theta not in survivors or (survivors != seen and form != 1):
            states = [[step.state], [step.state], [0], tables_of(case).plans.reachable][form]
            worth = {own: sum(plain.values[own][state] for state in states) for own in survivors}
            theta = pick(own for own in survivors if worth[own] == max(worth.values()))
        row, seen = plain.q[theta][step.state], survivors
        assert verdicts(tracker, [step._replace(chosen=row.index(max(row)))]) == [None]
        observe_plainly(plain, step)


@pytest.mark.parametrize("form", range(2))
@given(probe=random_probes(PEL))
@settings(max_examples=10)
def test_an_agent_that_ignores_rewards_is_explained_by_its_form(form, probe):
    case = probe.case(PEL, Allowance(exact=True))
    tracker, plain = PelTracker(case, [FORMS["reward-ignored"][form]]), plain_agent(case)
    plain.step_likelihoods = lambda pair, seen: [
        {
            theta: sum(p for outcome, p in laws[pair].items() if outcome.next_state == seen.next_state)
            for theta, laws in enumerate(plain.laws)
        }
    ]
    for step in probe.script:
        shown = step._replace(chosen=plain.allowed_actions(step.state)[0], plausible=plain.plausible())
        assert verdicts(tracker, [shown]) == [None]
        observe_plainly(plain, step)


def test_trackers_share_tables_that_die_with_the_case():
    case = crafted(PEL)[0].case(PEL, Allowance())
    PelTracker(case).expectation(0)
    tables = weakref.ref(tables_of(case))
    assert tables_of(case) is tables()
    del case
    gc.collect()
    assert tables() is None


def test_a_mismatch_on_the_queue_needs_few_exact_solves(monkeypatch):
    case = case_of(queue(), gamma=Fraction(9, 10), delta="1/10")
    agent = AGENTS[PEL](case.problem, case.settings.gamma, case.settings.delta)
    steps = list(interact(Environment(case.problem.true_model(), random.Random(0)), agent, 300))
    solves, solve = itertools.count(), plans.solve_table
    monkeypatch.setattr(plans, "solve_table", lambda *arguments: (next(solves), solve(*arguments))[1])
    tracker = PelTracker(case)
    assert tracker.judge(steps[0]._replace(chosen=3)) == "action"
    assert tracker.expectation(0).allowed == (0,)
    assert verdicts(tracker, steps) == [None] * 300
    assert next(solves) <= 20
