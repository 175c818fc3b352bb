from dataclasses import replace
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rule_specs import random_spec

from pacmdp import ListedFamily, TableModel, check, load, make_agent, simulate
from pacmdp.experiments.kernels.pel import pel_kernels
from pacmdp.experiments.world import build_world
from pacmdp.formats.toml import parse_toml
from pacmdp.formats.traces.writer import StepWriter, trace_writer
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.errors import ImpossibleObservationError

HALF, GAMMA = F(1, 2), F(9, 10)


def pel_kernel(world, family, delta, decomposed):
    return pel_kernels(world, family, [(DPEL if decomposed else PEL)(delta)])[0]


def random_listed(rng):
    """Few outcomes and few rival laws, so that members tie, and some outcomes are impossible under some."""
    states, actions = rng.randint(1, 4), rng.randint(1, 3)

    def rivals():
        outcomes = [(rng.randrange(states), rng.randint(-1, 2), rng.random() < 0.15) for _ in range(3)]
        weights = [[rng.choice([0, 1, 2, 6]), rng.choice([0, 1, 2, 6]), 1] for _ in range(3)]
        return [[(F(w, sum(row)), *o) for w, o in zip(row, outcomes, strict=True)] for row in weights]

    laws = [[rivals() for _ in range(actions)] for _ in range(states)]
    tables = [[[rng.choice(pair) for pair in row] for row in laws] for _ in range(rng.randint(1, 6))]
    return ListedFamily(dict(enumerate(map(TableModel, tables))))


def random_rules(rng):
    return random_spec(rng, rng.randint(1, 3), rng.randint(0, 2)).build()


def bandit(*members):
    """Each member is a chance of winning for each arm. The first member is the truth."""
    tables = [[[[(p, 0, 1, False), (1 - p, 0, 0, False)] for p in arms]] for arms in members]
    family = ListedFamily(dict(enumerate(map(TableModel, tables))))
    family.actual = 0
    return family, build_world(family.true_model(), HALF, F(0))


def is_mistake(world, state, action):
    return world.optimal.q(state)[action] < world.optimal.value(state)


def assert_totals(world, kernel, seed, steps):
    run = kernel.run(seed, 0, [len(steps) // 3, len(steps)])
    parts = steps[: len(steps) // 3], steps
    assert run.amc == tuple(sum(is_mistake(world, s.state, s.action) for s in part) for part in parts)
    assert run.reward == pytest.approx([float(sum(s.reward for s in part)) for part in parts], abs=1e-9)
    return run


@pytest.mark.parametrize("draw", [random_listed, random_rules])
@given(rng=st.randoms(use_true_random=True))
def test_kernels_equal_the_exact_agents_step_by_step(draw, rng):
    family, seed, decomposed = draw(rng), rng.randrange(1000), rng.random() < 0.5
    family.actual = rng.randrange(family.parameters.size)
    gamma, delta = rng.choice([F(0), HALF, GAMMA]), rng.choice([HALF, F(3, 4), F(1, 20)])
    world = build_world(family.true_model(), gamma, F(0))
    kernel, agent = (
        pel_kernel(world, family, delta, decomposed),
        FastElimination(family, gamma, delta, decomposed=decomposed),
    )
    steps, refused = list(world.steps(kernel.record(seed, 0, 90))), False
    for step in steps:
        assert (step.action, step.plausible) == (agent.act(step.state), agent.plausible())
        try:
            agent.observe(step)
        except ImpossibleObservationError:
            refused = True
    run = assert_totals(world, kernel, seed, steps)
    plans, survivors = agent.plans, agent.plans.members.composite(agent.plausible()).tolist()
    assert (run.steps, run.learned, run.kept_truth) == (90, agent.learned(), family.actual in survivors)
    assert not (refused and run.kept_truth)
    errs = any(
        is_mistake(world, s, plans.optimal_actions(theta, s)[0]) for theta in survivors for s in world.states
    )
    assert run.settled == (run.kept_truth and not errs)


def verdict(family, world, kernel, algorithm, path):
    steps = list(world.steps(kernel.record(1, 0, 1500)))
    with trace_writer(path, StepWriter(family, nested_plausible=algorithm == "d-pel")) as write:
        for step in steps:
            write(step)
    assert assert_totals(world, kernel, 1, steps).learned > 0
    return check(family, algorithm=algorithm, trace=path, delta="0.1", strict=True).verdict


@pytest.mark.parametrize("name", ["queue", "tandem-queues", "markov-bandits", "needle-bandit:5"])
def test_traces_on_the_papers_examples_conform(name, tmp_path):
    family = load(name)
    world = build_world(family.true_model(), GAMMA, F(0))
    whole, split = pel_kernels(world, family, [PEL(F(1, 10)), DPEL(F(1, 10))])
    assert verdict(family, world, whole, "pel", tmp_path / "a.jsonl") == "conforms"
    assert verdict(family, world, split, "d-pel", tmp_path / "b.jsonl") == "conforms"
    if name == "tandem-queues":
        hasty = replace(whole, threshold=whole.threshold / 3)
        assert verdict(family, world, hasty, "pel", tmp_path / "c.jsonl") == "deviates"


def test_a_ratio_equal_to_the_threshold_is_not_enough():
    # Each reward moves the ratio by a factor of 6, which is the threshold. So a lead of two is needed.
    family, world = bandit([F(1, 7)], [F(6, 7)])
    kernel = pel_kernel(world, family, HALF, False)
    for number in range(50):
        run = kernel.run(0, number, [1000], stop_early=True)
        assert abs(run.steps - 2 * run.reward[0]) == 2


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize(("change", "lead"), [(F(1, 10**12), 1), (F(1, 10**80), 1), (-F(1, 10**80), 2)])
def test_a_ratio_next_to_the_threshold_is_judged_exactly(change, lead, decomposed):
    family, world = bandit([F(1, 7)], [F(6, 7)])
    kernel = pel_kernel(world, family, HALF + change, decomposed)
    for number in range(20):
        run = kernel.run(0, number, [1000], stop_early=True)
        assert abs(run.steps - 2 * run.reward[0]) == lead


def test_a_run_whose_list_would_empty_goes_on_with_its_survivors():
    # Two losses in a row eliminate the truth, and a later win is impossible under both survivors.
    family, world = bandit([F(3, 4)], [F(0)], [F(0)])
    kernel = pel_kernel(world, family, HALF, False)
    number = next(k for k in range(500) if not kernel.run(0, k, [50]).kept_truth)
    run = kernel.run(0, number, [50])
    assert (run.steps, run.learned, run.settled) == (50, 1, False)
    assert run.reward[0] > 0
    assert kernel.record(0, number, 50).plausible[-1] == ((1, 2),)
    assert kernel.run(0, number, [1, 50], stop_early=True).steps == 2


def test_a_settled_run_goes_on_while_the_truth_is_at_risk():
    family, world = bandit([F(1, 2), F(0)], [F(3, 5), F(0)])
    kernel = pel_kernel(world, family, F(9, 10), False)
    assert kernel.run(0, 0, [1]).settled
    early = [kernel.run(0, k, [10**4], stop_early=True) for k in range(60)]
    assert [run.kept_truth for run in early] == [kernel.run(0, k, [10**4]).kept_truth for k in range(60)]
    assert {(run.learned, run.kept_truth, run.settled) for run in early} == {
        (1, True, True),
        (1, False, False),
    }


@pytest.mark.parametrize("decomposed", [False, True])
def test_stopping_early_changes_no_successful_runs_mistakes(decomposed):
    family = load("tandem-queues")
    kernel = pel_kernel(build_world(family.true_model(), GAMMA, F(0)), family, F(9, 10), decomposed)
    for number in range(100):
        early, full = (kernel.run(0, number, [10, 5000], stop_early=stop) for stop in (True, False))
        assert early.steps < full.steps
        assert early.kept_truth == full.kept_truth
        assert early.amc == full.amc or not full.kept_truth


def test_optimism_is_exact_where_floats_cannot_tell():
    for lead, action in [(F(1, 10**30), 1), (F(0), 0), (-F(1, 10**30), 0)]:
        family, world = bandit([F(1, 4), HALF + lead], [HALF, F(1, 4)])
        assert pel_kernel(world, family, HALF, False).record(0, 0, 1).steps[0, 1] == action


OFF_GRID = """
discount = 0.5
parameters.p = { values = %s, actual = %s }
state.x = "bool"
actions.risk = "bool"
next.x = [ { when = { risk = true }, p = "p" }, { p = 0 } ]
reward = [ { when = { "x'" = true }, value = 1 }, { when = { risk = false }, value = 0.4 } ]
"""


@pytest.mark.parametrize("algorithm", ["pel", "d-pel"])
@pytest.mark.parametrize("grid", [[0.2, 0.7], [0, 1], [0], [1], [0, 0.1, 1]], ids=str)
def test_a_truth_off_the_grid_is_played_as_the_exact_agent_plays_it(algorithm, grid):
    family = parse_toml(OFF_GRID % (grid, 0.45), "risk")
    world = build_world(family.true_model(), HALF, F(0))
    kernel = pel_kernel(world, family, HALF, algorithm == "d-pel")
    for seed in range(4):
        agent = make_agent(family, algorithm, delta=HALF)
        for step in world.steps(kernel.record(seed, 0, 60)):
            assert (step.action, step.plausible) == (agent.act(step.state), agent.plausible())
            agent.observe(step)
    job = {"algorithm": algorithm, "delta": HALF, "runs": 20, "steps": 500}
    whole, early = simulate(family, **job), simulate(family, **job, stop_early=True)
    assert (whole.success, whole.within_bound) == (None, None)
    assert (early.amc, early.settled) == (whole.amc, whole.settled)
