"""f-Rmax on trees of draws, and the fast agents against the plain ones."""

import random
from collections import Counter
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_strehl import tree_q
from small_models import factored_models, flat_models, gammas

from pacmdp import InputError, Step, describe, load, make_agent, run
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.agents.strehl import FIE0Agent, FIEAgent, FRmaxAgent
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.environment import Environment, step_of
from pacmdp.reference.models.views import own_tree

SEEDS = range(16)
TWO_COINS = """
discount = 0.5
reward = [ { when = { "x'" = true, "y'" = true }, value = 1 } ]
parameters.p = { values = "any", actual = 0.5 }
state = { x = "bool", y = "bool" }
actions = { go = [0] }
next = { x = [ { p = "p" } ], y = [ { p = "p" } ] }
"""
RARE_BRANCH = """
discount = 0
reward = [ { when = { risky = false }, value = 0.5 }, { when = { risky = true, "x'" = true }, value = 1 } ]
parameters = { p = { values = "any", actual = 0.3 }, q = { values = "any", actual = 0.5 } }
state = { x = "bool" }
actions = { risky = "bool" }
coupling.rare = { values = "bool", rules = [ { when = { risky = true }, p = 0.001 }, { p = 0 } ] }
next.x = [ { when = { rare = true }, p = "q" }, { when = { risky = true }, p = "p" }, { p = 0 } ]
"""


def random_model(seed):
    """A coupling draw chooses the rules of two bits. Three seeds in four have shared chances."""
    pick = random.Random(seed).choice
    chances = ['"p"', '"p"', '"q"', "0.25", "1"] if seed % 4 else ["0.5", "0.25", "1"]

    def rules(names):
        tested = dict.fromkeys(pick(names) for _ in range(2))
        tests = (
            f"{{ when = {{ {name} = {pick(['true', 'false'])} }}, p = {pick(chances)} }}" for name in tested
        )
        return f"[ {', '.join(tests)}, {{ p = {pick(chances)} }} ]"

    shared = 'parameters = { p = { values = "any", actual = 0.4 }, q = { values = "any", actual = 0.7 } }'
    return parse_toml(
        f"""discount = 0.75
        reward = [ {{ when = {{ u = true, "y'" = true }}, value = 2 }}, {{ when = {{ a = true }}, value = -0.5 }} ]
        terminal = [ {{ when = {{ "x'" = true, "y'" = false, a = {pick(["true", "false"])} }} }} ]
        {shared if seed % 4 else ""}
        state = {{ x = "bool", y = "bool" }}
        actions = {{ a = "bool" }}
        coupling.u = {{ values = "bool", rules = {rules("xya")} }}
        next = {{ x = {rules("xauu")}, y = {rules("yauu")} }}""",
        "random",
    )


def random_steps(model, generator, count):
    environment = Environment(model, generator)
    for _ in range(count):
        pair = generator.randrange(model.states.size), generator.randrange(model.actions.size)
        yield step_of(*pair, environment.step(*pair))


def behaviour(agent, states):
    return [(agent.q_values(s), agent.allowed_actions(s), agent.act(s)) for s in states], agent.learned()


@pytest.mark.parametrize("seed", SEEDS)
def test_each_step_follows_the_equations_of_a_cut_tree(seed):
    model, generator, gamma = random_model(seed), random.Random(seed), F(3, 4)
    tree, scale, states = own_tree(model), describe(model).reward_range, range(4)
    m = tuple(generator.randint(1, 4) for _ in tree.factor_names())
    agent, plain, history = (
        make_agent(model, "f-rmax", m=m),
        FRmaxAgent(FRmax(m, rewards="outcomes"), model, gamma, scale),
        [],
    )
    for step in random_steps(model, generator, 14):
        history.append(step)
        agent.observe(step)
        plain.observe(step)
        q = {state: agent.q_values(state) for state in generator.sample(states, 4)}
        for state in states:
            found = [
                tree_q(model, tree, history, q, state, a, m=m, gamma=gamma, vmax=4 * scale.high)
                for a in (0, 1)
            ]
            assert q[state] == tuple(value for value, _ in found)
            assert agent.act(state) == min((0, 1), key=lambda a: (-found[a][0], found[a][1]))
        assert behaviour(agent, [step.state]) == behaviour(plain, [step.state])


@pytest.mark.parametrize("paid", ["x = true", '"y\'" = true'])
@pytest.mark.parametrize("terminal", ["", """terminal = [ { when = { "x'" = false, "y'" = false } } ]"""])
def test_a_product_of_shared_and_known_draws_is_the_plain_agents_walk(paid, terminal):
    model = parse_toml(
        f"""reward = [ {{ when = {{ {paid} }}, value = 1 }} ]
        {terminal}
        parameters = {{ p = {{ values = "any", actual = 0.4 }}, q = {{ values = "any", actual = 0.7 }} }}
        state = {{ x = "bool", y = "bool" }}
        actions = {{ a = "bool" }}
        next.x = [ {{ when = {{ a = true }}, p = "p" }}, {{ when = {{ y = true }}, p = 0.2 }}, {{ p = "q" }} ]
        next.y = [ {{ when = {{ x = true }}, p = "p" }}, {{ when = {{ a = true }}, p = "q" }} ]""",
        "product",
    )
    given = model, F(1, 2), describe(model).reward_range
    learner = FRmax((7, 5), rewards="outcomes")
    fast, plain = learner.agent(*given), FRmaxAgent(learner, *given)
    for step in random_steps(model, random.Random(1), 14):
        assert [fast.counts(*pair) for pair in model.pairs()] == [
            plain.counts(*pair) for pair in model.pairs()
        ]
        assert behaviour(fast, range(4)) == behaviour(plain, range(4))
        fast.observe(step)
        plain.observe(step)
    assert fast.learned() == 2


def test_the_random_trees_choose_components_by_draws_and_draw_some_twice():
    chosen = twice = 0
    for model in map(random_model, SEEDS):
        for pair in model.pairs():
            steps = (step_of(*pair, outcome) for outcome in model.outcomes(*pair))
            paths = {tuple(each for each, _ in own_tree(model).observed(step)) for step in steps}
            chosen += len(paths) > 1
            twice += any(len(set(path)) < len(path) for path in paths)
    assert min(chosen, twice) > 20


@given(
    model=flat_models() | factored_models(),
    gamma=gammas,
    kind=st.sampled_from([(FRmax, FRmaxAgent), (FIE, FIEAgent), (FIE0, FIE0Agent)]),
    seed=st.integers(0, 999),
)
def test_the_fast_agents_and_their_copies_equal_the_plain_ones(model, gamma, kind, seed):
    generator, (algorithm, plain_agent), scale = random.Random(seed), kind, describe(model).reward_range
    options = {
        "m": generator.randint(1, 3),
        "flat": generator.random() < 0.3,
        "learn_rewards": generator.random() < 0.5,
        "ties": generator.choice(["least-tried", "lowest-index"]),
    }
    if algorithm is not FRmax:
        options |= {"beta": F(generator.randint(0, 4), 4), "clip": generator.random() < 0.5}
    learner = algorithm.read(model, options)
    pairs = [(learner.agent(model, gamma, scale), plain_agent(learner, model, gamma, scale))]
    for number, step in enumerate(random_steps(model, generator, 16)):
        if number == 4:
            pairs.append(tuple(agent.copy() for agent in pairs[0]))
        for agent in generator.choice(pairs):
            agent.observe(step)
        fast, plain = generator.choice(pairs)
        assert behaviour(fast, [step.state]) == behaviour(plain, [step.state])


@given(model=factored_models(), gamma=gammas, seed=st.integers(0, 999))
def test_on_strehls_models_the_tree_gives_his_algorithm(model, gamma, seed):
    if model.pays_its_mean:
        his, ours = (
            make_agent(model, "f-rmax", m=2, gamma=gamma, known_rewards=given) for given in (True, False)
        )
        for step in random_steps(model, random.Random(seed), 20):
            his.observe(step)
            ours.observe(step)
            assert behaviour(his, range(model.states.size)) == behaviour(ours, range(model.states.size))


def test_a_component_that_fills_within_a_step_keeps_the_earlier_draw():
    agent = make_agent(parse_toml(TWO_COINS, "coins"), "f-rmax", m=3)
    agent.observe(Step(0, 0, F(1), 3))
    assert agent.q_values(0) == (2,)
    agent.observe(Step(3, 0, F(0), 1))  # x' is false, which is kept, and y' is true, which is not.
    assert agent.q_values(0) == (2 * F(2, 3) ** 2,)


def test_a_rare_unknown_branch_is_worth_only_its_chance():
    agent = make_agent(parse_toml(RARE_BRANCH, "rare"), "f-rmax", m=1, reward_range=(0, 2))
    assert agent.q_values(0) == (F(1, 2), 2)
    agent.observe(Step(0, 1, F(0), 0))
    assert agent.q_values(0) == (F(1, 2), F(2, 1000))


def test_a_step_with_the_wrong_reward_is_refused_even_after_its_like_was_seen():
    agent = make_agent(random_model(1), "f-rmax", m=9)
    (step,) = random_steps(random_model(1), random.Random(0), 1)
    agent.observe(step)
    with pytest.raises(InputError, match=r"^reward: "):
        agent.observe(step._replace(reward=step.reward + 1))


@pytest.mark.parametrize(
    ("source", "options", "rewards"),
    [
        ("sysadmin:3", {}, "known"),
        ("riverswim", {}, "known"),
        ("queue", {}, "outcomes"),
        ("needle-bandit:3", {}, "outcomes"),
        ("queue", {"flat": True}, "known"),
        ("queue", {"known_rewards": True}, "known"),
    ],
)
def test_who_is_given_the_mean_rewards(source, options, rewards):
    assert FRmax.read(load(source), options).rewards == rewards
    assert FIE.read(load(source), options).rewards == "known"


def test_an_agent_needs_no_actual_value_of_what_it_learns():
    agent = make_agent(parse_toml(TWO_COINS.replace(", actual = 0.5", ""), "coins"), "f-rmax", m=2)
    agent.observe(Step(0, 0, F(0), 1))
    assert agent.q_values(0) == (2 * F(1, 4),)


def test_policy_mistakes_on_a_tree():
    """With gamma = 0 a step is a mistake just when it is risky. That lasts while the estimate of p is 1."""
    model, counts = parse_toml(RARE_BRANCH, "rare"), Counter()
    for seed in range(12):
        result = run(model, algorithm="f-rmax", m=1, steps=6, seed=seed, epsilon="0.1", pmc=True)
        assert result.pmc == (result.amc, result.amc)
        counts[result.amc] += 1
    assert set(counts) == {1, 6}
