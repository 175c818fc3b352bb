"""The kernels and `calibrate` against the exact agents, where doubles are at their worst."""

from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pacmdp
from pacmdp.api.agents import read_settings
from pacmdp.experiments.calibration.planning import Judge, Planner
from pacmdp.experiments.calibration.trials import CountsTrial
from pacmdp.experiments.kernels.registry import KERNELS
from pacmdp.experiments.world import build_world
from pacmdp.reference.errors import ImpossibleObservationError, LimitError
from pacmdp.reference.models.base import END, acting_model
from pacmdp.reference.models.trees import Component, Leaf
from pacmdp.reference.models.views import FlatTree, OutcomeTree
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.solver import solve_table
from pacmdp.reference.planning.tabulate import tabulate

SCALES = [F(1), F(1, 10**8), F(1, 10**40), F(10**30)]
GAMMAS = [F(0), F(1, 10**9), F(9, 10), F(9999, 10**4), 1 - F(1, 10**12)]
seeded = st.randoms(use_true_random=True)


def hard_rewards(rng):
    """A unit, and a few rewards that make exact ties, near ties and perhaps one huge penalty."""
    unit, shift = rng.choice(SCALES), rng.choice([0, 0, 10**6, -(10**18)])
    levels = [0, 0, 1, 1, F(1, 2), 1 - F(1, 10**20), rng.choice([0, -(10**6), -(10**25)])]
    return unit, [unit * (shift + level) for level in levels]


def flat_model(rng, rewards, states, actions):
    ending = rng.choice([0, 0.2])

    def law():
        chances = rng.choice([[1], [F(1, 2)] * 2, [F(1, 3), F(2, 3)]])
        return [(p, rng.randrange(states), rng.choice(rewards), rng.random() < ending) for p in chances]

    return pacmdp.TableModel([[law() for _ in range(actions)] for _ in range(states)])


def factored_model(rng, rewards):
    def rules(name):
        chances = {(x, a): rng.choice([F(1, 2), F(1, 4)]) for x in range(2) for a in range(2)}
        return [pacmdp.Rule(when={name: x, "a": a}, law={0: p, 1: 1 - p}) for (x, a), p in chances.items()]

    paid = [{"x": x, "y": y, "a": a} for x in range(2) for y in range(2) for a in range(2)]
    return pacmdp.RuleModel(
        state={"x": range(2), "y": range(2)},
        actions={"a": range(2)},
        next={name: rules(name) for name in "xy"},
        reward=[pacmdp.Term(when=when, value=rng.choice(rewards)) for when in paid],
    )


def follow(problem, algorithm, steps, seed, **options):
    """The same action at every step, and the mistakes that the exact values give."""
    chosen = read_settings(problem, algorithm, options)
    world = build_world(acting_model(problem), chosen.gamma, chosen.epsilon)
    kernel, agent, mistakes = KERNELS[type(chosen.learner)](world, problem, chosen), chosen.agent(problem), 0
    for step in world.steps(kernel.record(seed, 0, steps)):
        assert step.action == agent.act(step.state)
        assert step.plausible is None or step.plausible == agent.plausible()
        q = [world.optimal.backup(row) for row in world.optimal.table[step.state]]
        mistakes += q[step.action] < max(q) - chosen.epsilon
        try:
            agent.observe(step)
        except ImpossibleObservationError:
            assert kernel.run(seed, 0, [steps]).kept_truth is False
    run = kernel.run(seed, 0, [steps // 2, steps])
    assert (run.amc[-1], run.learned) == (mistakes, agent.learned())


@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0", "rtdp-ie"])
@given(rng=seeded)
def test_kernels_take_the_exact_agents_actions(algorithm, rng):
    unit, rewards = hard_rewards(rng)
    flat = rng.random() < 0.7
    model = flat_model(rng, rewards, rng.randint(1, 5), 3) if flat else factored_model(rng, rewards)
    options = {"gamma": rng.choice(GAMMAS)}
    if algorithm != "f-rmax":
        options["beta"] = unit * rng.choice([0, F(1, 2), 3, 10**6])
    if algorithm != "rtdp-ie":
        options |= {"m": rng.randint(1, 3), "learn_rewards": rng.random() < 0.3}
        options["ties"] = rng.choice(["least-tried", "lowest-index"])
    if algorithm.startswith("f-ie"):
        options["clip"] = rng.random() < 0.7
    follow(model, algorithm, 80, rng.randrange(1000), **options)


@settings(max_examples=settings().max_examples // 2)
@given(rng=seeded)
def test_pel_takes_the_exact_agents_actions(rng):
    rewards = hard_rewards(rng)[1]
    outcomes = [[[(rng.randrange(2), rng.choice(rewards)) for _ in "xy"] for _ in "ab"] for _ in "st"]

    def law(one, other):
        chance = rng.choice([F(1, 7), F(6, 7), F(6, 7) + F(1, 10**30)])
        return [(chance, *one), (1 - chance, *other)]

    tables = [[[law(*pair) for pair in row] for row in outcomes] for _ in range(rng.randint(2, 3))]
    family = pacmdp.ListedFamily(dict(enumerate(map(pacmdp.TableModel, tables))))
    family.actual = 0
    follow(family, "pel", 60, rng.randrange(1000), gamma=rng.choice(GAMMAS), delta=F(1, 2))


@pytest.mark.parametrize("view", [FlatTree, OutcomeTree])
@given(rng=seeded)
def test_a_draw_of_calibrate_gets_the_exact_verdict(view, rng):
    unit, rewards = hard_rewards(rng)
    model, gamma, m = flat_model(rng, rewards, 3, 2), rng.choice(GAMMAS[:-1]), rng.randint(1, 4)
    table, epsilon = tabulate(model, model.start), unit * rng.choice([F(1, 10**21), F(1, 2)])
    graph = DrawGraph(model, view(model))
    trial = CountsTrial(Planner(Judge(table, gamma, epsilon), graph))
    (counts,), believed = trial.counts(m, 3, [4]).tolist(), {}
    for state, rows in table.items():
        believed[state] = []
        for action, row in enumerate(rows):
            own = Component(0, (state, action))
            drawn = [y for y in graph.tree.possible(own) for _ in range(counts[graph.cell(own, y)])]
            leaves = [y if view is OutcomeTree else Leaf(row.reward, y) for y in drawn]
            after = [leaf.successor for leaf in leaves if leaf.successor != END]
            believed[state].append(Row(sum(leaf.reward for leaf in leaves) / m, after, [1] * len(after), m))
    plan, best = solve_table(believed, gamma), solve_table(table, gamma)
    negated = {
        s: [table[s][a]._replace(reward=-table[s][a].reward) for a in plan.optimal_actions(s)] for s in table
    }
    loss = max(best.value(state) + solve_table(negated, gamma).value(state) for state in table)
    assert trial(m, 3, range(8))[4].failed == (loss > epsilon)


@pytest.mark.parametrize("penalty", [10**6, 10**40])
def test_a_penalty_does_not_hide_a_small_reward(penalty):
    # Three tries of each action, of which those of the first and the last are mistakes.
    model = pacmdp.TableModel([[[(1, 0, 0)], [(1, 0, 1)], [(1, 0, -penalty)]]], discount="0.9999")
    result = pacmdp.simulate(model, algorithm="f-rmax", m=3, runs=2, steps=1000, epsilon="1/2")
    assert result.amc.value == 6
    assert result.reward.value == pytest.approx(994 - 3 * penalty, rel=1e-12)


def test_a_prize_too_far_off_for_doubles_is_still_sought():
    chain = [[[(1, 0, 0)], [(1, min(state + 1, 24), int(state == 24))]] for state in range(25)]
    follow(pacmdp.TableModel(chain), "f-rmax", 400, 0, m=1, gamma=F(1, 10))


@pytest.mark.parametrize("reward", ["1e400", "1e-400"])
def test_rewards_that_doubles_cannot_hold_are_refused(reward):
    model = pacmdp.TableModel([[[(1, 0, 0)], [(1, 0, reward)]]], discount="1/2")
    with pytest.raises(LimitError, match="for doubles"):
        pacmdp.simulate(model, algorithm="f-rmax", m=1, runs=1, steps=5)
