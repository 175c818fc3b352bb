import itertools
import pickle
import random
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import factored_models, flat_models, gammas

from pacmdp import TableModel, check, describe, load
from pacmdp.api.agents import read_settings
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.world import build_world
from pacmdp.formats.traces.writer import StepWriter, trace_writer
from pacmdp.reference.errors import LimitError

FORMS = [("f-rmax", True), ("f-ie", True), ("f-ie", False), ("f-ie0", True), ("f-ie0", False)]


def build(model, algorithm, **options):
    chosen = read_settings(model, algorithm, options)
    world = build_world(model, chosen.gamma, chosen.epsilon)
    kernel = strehl_kernel(world, model, chosen)
    return world, kernel, chosen.agent(model)


def follow(model, algorithm, steps, seed=0, **options):
    """Replay a recording to the exact agent, which must act the same and have the same Q values."""
    world, kernel, agent = build(model, algorithm, **options)
    slack, amc, reward = 1e-7 * float(describe(model).reward_range.width or 1), 0, 0
    for step in world.steps(kernel.record(seed, 0, steps)):
        q, wanted = agent.q_values(step.state), agent.act(step.state)
        assert step.q == pytest.approx(list(map(float, q)), abs=slack, rel=0)
        assert step.action == wanted
        optimal = [world.optimal.backup(row) for row in world.optimal.table[step.state]]
        amc, reward = amc + (optimal[step.action] < max(optimal)), reward + step.reward
        agent.observe(step)
    result = kernel.run(seed, 0, [steps // 3, steps])
    assert (result.amc[-1], result.learned, result.steps) == (amc, agent.learned(), steps)
    assert result.reward[-1] == pytest.approx(float(reward))


@pytest.mark.parametrize(("algorithm", "clip"), FORMS)
@settings(max_examples=settings().max_examples // 2)
@given(model=flat_models() | factored_models(), gamma=gammas, seed=st.integers(0, 9999))
def test_random_models_follow_the_exact_agent(algorithm, clip, model, gamma, seed):
    generator, width = random.Random(seed), describe(model).reward_range.width
    flat = generator.random() < 0.2
    n = 1 if flat else model.structure().n
    follow(
        model,
        algorithm,
        40,
        seed,
        m=[generator.randint(1, 4) for _ in range(n)],
        beta=None if algorithm == "f-rmax" else [F(generator.randint(0, 8), 8) * width for _ in range(n)],
        gamma=gamma,
        clip=clip,
        flat=flat,
        learn_rewards=generator.random() < 0.4,
        ties=generator.choice(["least-tried", "lowest-index"]),
    )


@pytest.mark.parametrize("ties", ["least-tried", "lowest-index"])
@pytest.mark.parametrize(
    ("name", "algorithm", "options"),
    [
        ("sysadmin:3", "f-rmax", {"m": 4}),
        ("sysadmin:3", "f-ie", {"m": 10**30, "beta": 1}),
        ("sysadmin:3", "f-ie", {"m": 3, "beta": 1, "flat": True}),
        ("riverswim", "f-ie", {"m": 10**18, "beta": 10**150}),
    ],
)
def test_built_in_models_follow_the_exact_agent(name, algorithm, options, ties):
    follow(load(name), algorithm, 100, ties=ties, **options)


@pytest.mark.parametrize(
    ("name", "algorithm", "steps", "options", "variants"),
    [
        ("sysadmin:4", "f-rmax", 400, {"m": 5}, {}),
        ("sysadmin:3", "f-ie0", 150, {"m": 8, "beta": 1}, {}),
        ("riverswim", "f-ie", 150, {"m": 20, "beta": 3000}, {"unclipped": {"clip": False}}),
        ("riverswim", "f-rmax", 400, {"m": 4}, {"learned-rewards": {"learn_rewards": True}}),
    ],
)
def test_the_checker_accepts_a_trace(tmp_path, name, algorithm, steps, options, variants):
    model, path = load(name), tmp_path / "run.jsonl"
    world, kernel, _ = build(model, algorithm, **options, **next(iter(variants.values()), {}))
    with trace_writer(path, StepWriter(model, nested_plausible=False)) as write:
        for step in world.steps(kernel.record(1, 2, steps)):
            write(step)
    result = check(
        model,
        algorithm=algorithm,
        trace=path,
        strict=True,
        variants=list(variants),
        residual=describe(model).reward_range.width / 10**8,
        **options,
    )
    assert result.verdict == ("variant" if variants else "conforms")


@given(model=flat_models() | factored_models(), m=st.integers(1, 30), learn=st.booleans())
def test_nothing_is_learned_or_mistaken_after_settling(model, m, learn):
    kernel = build(model, "f-ie", m=m, beta="1/10", gamma="9/10", learn_rewards=learn)[1]
    early, whole = (kernel.run(0, 0, [10, 2000, 20_000], stop_early=stop) for stop in (True, False))
    assert (early.amc, early.learned, early.settled) == (whole.amc, whole.learned, whole.settled)
    assert early.reward[-1] == kernel.run(0, 0, [early.steps]).reward[-1]
    assert early.settled or early.steps == 20_000


def test_a_rare_restart_keeps_a_run_from_settling():
    def settled(rare):
        model = TableModel(
            [[[(1, 0, 1, True)]], [[(1, 1, 0, True)]]], start={0: 1 - rare, 1: rare}, discount="1/2"
        )
        return build(model, "f-rmax", m=2)[1].run(0, 0, [1000], stop_early=True).settled

    assert settled(F(1, 2))
    assert not settled(F(1, 10**9))


def test_a_run_that_is_stuck_on_a_mistake_has_not_settled():
    # One sample of the better arm shows its prize only half of the time.
    model = TableModel([[[(1, 0, "1/4")], [("1/2", 0, 0), ("1/2", 0, 1)]]], discount="1/2")
    kernel = build(model, "f-rmax", m=1, learn_rewards=True)[1]
    results = [kernel.run(0, k, [500]) for k in range(20)]
    assert {(each.settled, each.amc[-1]) for each in results} == {(True, 1), (False, 499)}


def test_a_run_depends_only_on_its_seed_and_number():
    kernel = build(load("sysadmin:3"), "f-ie", m=50, beta=1)[1]
    totals = {key: kernel.run(*key, [700]).reward for key in itertools.product(range(2), repeat=2)}
    assert len(set(totals.values())) == 4
    assert pickle.loads(pickle.dumps(kernel)).run(1, 1, [3, 64, 700, 900]).reward[2:3] == totals[1, 1]


def test_planning_ends_on_a_cycle_with_gamma_near_one():
    model = TableModel([[[(1, 1, 0)], [(1, 1, "1/2")]], [[(1, 0, 1)], [(1, 0, 0)]]], discount="0.9999")
    world, kernel, _ = build(model, "f-rmax", m=1)
    last = list(world.steps(kernel.record(0, 0, 9)))[-1]
    assert max(last.q) == pytest.approx(float(world.optimal.value(last.state)), abs=1e-5, rel=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"gamma": 1 - F(1, 10**200), "beta": 1}, "too large"), ({"beta": 10**150, "clip": False}, "doubles")],
)
def test_what_doubles_cannot_plan_is_refused(options, cause):
    with pytest.raises(LimitError, match=cause):
        build(load("sysadmin:3"), "f-ie", m=5, **options)


def test_shared_sums_give_the_exact_values_on_stock_trading():
    world, kernel, agent = build(load("stock-trading"), "f-rmax", m=2)
    *earlier, last = world.steps(kernel.record(0, 0, 300))
    for step in earlier:
        agent.observe(step)
    assert max(last.q) < 100  # Vmax is 120, so this is a real plan.
    assert last.q == pytest.approx(list(map(float, agent.q_values(last.state))), abs=2e-7, rel=0)
    assert 2 * kernel.graph.arrays.blocks[:, 2].sum() < len(world.arrays.successor) / 20


@pytest.mark.parametrize(("ties", "actions"), [("least-tried", [0, 1, 0]), ("lowest-index", [0, 0, 0])])
def test_a_known_action_worth_vmax_ties_with_an_untried_one(ties, actions):
    model = TableModel([[[(1, 0, "1/3")], [(1, 0, "1/7")]]], discount="0.7", reward_range=(0, "1/3"))
    assert build(model, "f-rmax", m=1, ties=ties)[1].record(0, 0, 3).steps[:, 1].tolist() == actions
