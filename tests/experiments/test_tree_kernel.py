"""Compiled f-Rmax on trees of draws that are not Strehl's, against the exact agent."""

import pickle
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pacmdp
from pacmdp.api.agents import read_settings
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.world import build_world
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.models.base import acting_model

GAMMAS = [F(0), F(1, 10**9), F(1, 2), F(9, 10), F(9999, 10**4), 1 - F(1, 10**12)]


def random_model(rng, *, hard):
    """Draws that earlier draws choose, chances that several rules share, endings, and rewards full of ties."""
    pick, shared, coupled = rng.choice, rng.random() < 0.7, rng.random() < 0.6
    chances = (
        ['"p"', '"p"', '"q"', "0.25", "1", '"1/10000000000000000000000"'] if shared else ["0.5", "0.25", "1"]
    )
    unit, shift = (pick([1, F(1, 10**40), 10**30]), pick([0, 10**6, -(10**18)])) if hard else (1, 0)
    levels = [0, 1, 1, -1, *[1 - F(1, 10**20), -(10**25)] * hard]

    def rules(names):
        first = f"{{ when = {{ {pick(names)} = {pick(['true', 'false'])} }}, p = {pick(chances)} }}"
        table = f"[[false, {pick(chances)}], [true, {pick(chances)}]]"
        return f'[ {first}, {{ given = ["{pick(names)}"], table = {table} }} ]'

    read = "xyaau" if coupled else "xyaa"
    whens = ["x = true", "a = 0", '"x\'" = false', f'{pick(read.replace("a", ""))} = true, "y\'" = true']
    terms = [
        f'{{ when = {{ {when} }}, value = "{unit * pick(levels)}" }}'
        for when in rng.sample(whens, rng.randint(1, 3))
    ]
    parameters = 'p = { values = "any", actual = 0.3 }, q = { values = [0, 0.5, 1], actual = %s }'
    lines = [
        f'reward = [ {{ value = "{unit * shift}" }}, {", ".join(terms)} ]'.replace("a = 0", "a = false"),
        'terminal = [ { when = { "x\'" = true, "y\'" = false } } ]' * (rng.random() < 0.3),
        f"parameters = {{ {parameters % pick([0, 0.5, 1])} }}" * shared,
        'state = { x = "bool", y = "bool" }',
        'actions = { a = "bool", b = "bool" }',
        f'coupling.u = {{ values = "bool", rules = {rules("xyab")} }}' * coupled,
        f"next.x = {rules(read)}",
        f"next.y = {rules(read + 'b')}",
    ]
    return parse_toml("\n".join(lines), "random")


def build(problem, **options):
    settings = read_settings(problem, "f-rmax", {"known_rewards": False, **options})
    world = build_world(acting_model(problem), settings.gamma, settings.epsilon)
    return world, strehl_kernel(world, problem, settings), settings


def follow(problem, steps, seed, **options):
    world, kernel, settings = build(problem, **options)
    agent, mistakes = settings.agent(problem), 0
    for step in world.steps(kernel.record(seed, 0, steps)):
        assert step.action == agent.act(step.state)
        exact = list(map(float, agent.q_values(step.state)))
        size = float(settings.reward_range.width) + 1e-7 * abs(float(agent.max_value))
        assert step.q == pytest.approx(exact, rel=1e-12, abs=1e-7 * size)
        mistakes += world.optimal.q(step.state)[step.action] < world.optimal.value(step.state)
        agent.observe(step)
    run = pickle.loads(pickle.dumps(kernel)).run(seed, 0, [steps // 2, steps])
    assert (run.amc[-1], run.learned) == (mistakes, agent.learned())


@pytest.mark.parametrize("hard", [False, True])
@given(rng=st.randoms(use_true_random=True))
def test_random_trees_follow_the_exact_agent(hard, rng):
    problem, ties = random_model(rng, hard=hard), rng.choice(["least-tried", "lowest-index"])
    factors = len(pacmdp.make_agent(problem, "f-rmax", m=1, gamma=0, known_rewards=False).m)
    m = [rng.choice([1, 2, 3, 9]) for _ in range(factors)] or 1
    follow(problem, 50, rng.randrange(1000), m=m, gamma=rng.choice(GAMMAS), ties=ties)


@pytest.mark.parametrize(
    "name", ["queue", "tandem-queues", "markov-bandits", "needle-bandit:3", "sysadmin:3"]
)
def test_built_in_trees_follow_the_exact_agent(name):
    follow(pacmdp.load(name), 150, 1, m=6)


@given(rng=st.randoms(use_true_random=True))
def test_nothing_is_learned_or_mistaken_after_settling(rng):
    kernel = build(random_model(rng, hard=False), m=rng.randint(1, 60), gamma=F(3, 4))[1]
    early, whole = (kernel.run(0, 0, [10, 5000], stop_early=stop) for stop in (True, False))
    assert (early.amc, early.learned, early.settled) == (whole.amc, whole.learned, whole.settled)


def test_runs_at_the_support_routes_m_stay_within_its_bound_and_runs_at_m_1_do_not():
    # One unknown chance, drawn twice in a step. Trying both coins pays 9/16, and the safe action 1/4.
    coins = parse_toml(
        """discount = 0.5
        parameters.p = { values = "any", actual = 0.75 }
        state = { x = "bool", y = "bool" }
        actions.toss = "bool"
        next.x = [ { when = { toss = true }, p = "p" }, { p = 0 } ]
        next.y = [ { when = { toss = true }, p = "p" }, { p = 0 } ]
        reward = [ { when = { "x'" = true, "y'" = true }, value = 1 }, { when = { toss = false }, value = 0.25 } ]
        """,
        "coins",
    )
    asked = {"algorithm": "f-rmax", "epsilon": "1/4", "delta": "0.1"}
    route = pacmdp.bound(coins, **asked).algorithms["f-rmax"].routes["support"]
    result = pacmdp.simulate(coins, **asked, runs=60, steps=2 * route.mistakes, stop_early=True)
    assert (result.settings.m, result.settings.mistake_bound) == (route.m, route.mistakes)
    assert result.within_bound.low > 0.9
    assert result.settled.value == 1
    hasty = pacmdp.simulate(coins, **asked, m=1, runs=60, steps=2 * route.mistakes, stop_early=True)
    assert max(each.amc[-1] for each in hasty.repetitions) > route.mistakes
