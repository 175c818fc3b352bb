"""Certificates against exact planning, exact tails, and known sample sizes."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import pacmdp
from pacmdp import InputError, Rule, RuleModel, Step, Term
from pacmdp.bounds.certify import search
from pacmdp.bounds.certify.balls import Ball
from pacmdp.bounds.certify.box import Box
from pacmdp.bounds.certify.comparison import compare, interval_witness
from pacmdp.bounds.certify.intervals import binomial_interval, robbins_interval
from pacmdp.bounds.certify.step_data import StepData
from pacmdp.reference.environment import Environment, step_of
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models.base import acting_model

DELTA = F(1, 10)


def mass(k, n, p):
    return math.comb(n, k) * F(p) ** k * (1 - F(p)) ** (n - k)


@pytest.mark.parametrize(("k", "n"), [(0, 0), (0, 1), (1, 1), (1, 2), (0, 50), (3, 50), (49, 50), (30, 100)])
@pytest.mark.parametrize("alpha", [F(9, 10), F(1, 20), F(1, 10**30)])
def test_each_end_is_just_outside_the_exact_interval(k, n, alpha):
    def robbins(p, _):
        return (n + 1) * mass(k, n, p) > alpha

    def binomial(p, outcomes):
        return sum(mass(j, n, p) for j in outcomes) > alpha / 2

    for interval, is_inside in (robbins_interval, robbins), (binomial_interval, binomial):
        for end, limit, tail in zip(
            interval(k, n, alpha), (0, 1), (range(k, n + 1), range(k + 1)), strict=True
        ):
            assert end == limit or not is_inside(end, tail)
            assert is_inside(F(end) + (F(k, n or 1) - F(end)) / 10**6, tail)


def test_intervals_stay_narrow_at_the_largest_counts():
    n = 10**15
    for interval in robbins_interval, binomial_interval:
        low, high = interval(3 * n // 10, n, DELTA)
        assert 0.3 - 2e-7 < low < 0.3 < high < 0.3 + 2e-7


def test_balls_hold_the_exact_results():
    pick = random.Random(0)
    a, b = ([F(pick.randint(-(10**20), 10**20), 3 ** pick.randint(1, 60)) for _ in range(60)] for _ in "ab")
    x, y, group = Ball.around(a), Ball.around(b), np.arange(60) % 3
    products = [p * q for p, q in zip(a, b, strict=True)]
    sums = [sum(products[k::3]) for k in range(3)]
    for ball, exact in [
        (x * y - x, [pq - p for pq, p in zip(products, a, strict=True)]),
        ((x * y).totals(group, 3), sums),
        (x.combine(y, taken=np.arange(60), into=group, groups=3), sums),
    ]:
        assert all(abs(F(m) - e) <= F(r) for m, r, e in zip(ball.middle, ball.radius, exact, strict=True))
        assert any(F(m) != e for m, e in zip(ball.middle, exact, strict=True))


def shared_ring():
    names = ["a", "b", "c", "d"]
    return RuleModel(
        discount="0.95",
        parameters=dict.fromkeys(["well", "strained", "mend"], "any"),
        actual={"well": 0.95, "strained": 0.7, "mend": 0.05},
        state=dict.fromkeys(names, "bool"),
        actions={"reboot": ["none", *names]},
        next={
            name: [
                Rule(when={"reboot": name}, law={True: 1}),
                Rule(when={name: False}, given=["mend"], law=bernoulli),
                Rule(when={names[k - 1]: True}, given=["well"], law=bernoulli),
                Rule(given=["strained"], law=bernoulli),
            ]
            for k, name in enumerate(names)
        },
        reward=[
            *(Term(when={name: True}, value=1) for name in names),
            Term(when={"reboot": names}, value=-0.75),
        ],
    )


@pytest.mark.parametrize(
    ("model", "epsilon", "draws", "options"),
    [
        ("sysadmin:3", "0.1", 300_000, {}),
        ("sysadmin:4", "0.1", 1_000_000, {}),
        ("sysadmin:4", "1", 15_000, {}),
        ("sysadmin:4", "0.1", 100_000, {"m": 100_000}),
        (shared_ring(), "0.1", 30_000, {}),
        ("queue", "0.01", 50_000, {}),
        ("riverswim", "100", 100_000, {}),
        ("gym:FrozenLake-v1", "0.05", 10_000, {}),
    ],
    ids=str,
)
def test_the_draws_that_are_enough(model, epsilon, draws, options):
    problem = pacmdp.load(model) if isinstance(model, str) else model
    data = StepData(problem, problem.discount or F(19, 20), DELTA, **options)
    chances = data.graph.true_chances()[: len(data.counts.by_cell)]
    assert data.loss([round(draws * p) for p in chances], mix=bool(options)) <= F(epsilon)


def sampled(problem, steps, seed=0, **options):
    data, generator = StepData(problem, F(9, 10), DELTA, **options), random.Random(seed)
    world = Environment(acting_model(problem), generator)
    for _ in range(steps):
        pair = generator.choice(data.graph.states), generator.randrange(problem.actions.size)
        data.add(step_of(*pair, world.step(*pair)))
    return data


def assert_holds(problem, found):
    best = pacmdp.solve(problem, gamma=found.gamma).values
    own = pacmdp.solve(problem, gamma=found.gamma, policy=lambda state: found.policy.get(state, 0)).values
    for state, loss in found.losses.items():
        assert best[state] - own[state] <= loss <= found.loss
        assert found.value_low[state] <= own[state] <= best[state] <= found.value_high[state]


@pytest.mark.parametrize("model", ["sysadmin:3", "riverswim", "tandem-queues", "gym:FrozenLake-v1"])
@pytest.mark.parametrize("options", [{}, {"m": 40}, {"flat": True}], ids=str)
def test_the_true_loss_and_values_are_within_the_bounds(model, options):
    problem = pacmdp.load(model)
    for steps in 0, 30, 3000:
        data = sampled(problem, steps, **options)
        assert_holds(problem, data.certificate(mix=True))
    thirds = dict.fromkeys(data.graph.states, {0: F(1, 3), 1: F(2, 3)})  # noqa: RUF024
    assert_holds(problem, data.certificate(thirds))


def test_a_wrong_guess_makes_the_bound_worse_and_not_false():
    problem = pacmdp.load("riverswim")
    data = sampled(problem, 2000)
    left, zeros = np.tile([1.0, 0], (6, 1)), np.zeros(6)
    witness = interval_witness(Ball.around(data.graph.rewards), left)
    proved = compare(
        Box(data.graph, data.counts.by_cell, DELTA), data.gamma, left, witness, zeros, zeros - 10**6
    )
    best, own = (pacmdp.solve(problem, gamma=0.9, policy=policy).values for policy in (None, 0))
    assert all(best[state] - own[state] <= proved.loss[state] for state in range(6))


def test_a_large_model_gets_the_same_interval_bound_and_says_so(monkeypatch):
    problem = pacmdp.load("sysadmin:3")
    whole = sampled(problem, 3000).certificate(dict.fromkeys(range(8), 1))
    monkeypatch.setattr(search, "MAX_LISTED_DRAWS", 0)
    monkeypatch.setattr(search, "_MAX_LISTED_TRANSITIONS", 0)
    found = sampled(problem, 3000).certificate(whole.policy)
    assert "only the interval witness" in found.notes[-1]
    assert float(found.loss) == pytest.approx(float(whole.witnesses["interval"]))


def test_the_estimate_of_the_draws_needed_is_about_enough():
    problem = pacmdp.load("queue")
    found = sampled(problem, 2000).certificate(epsilon=F(1, 100))
    assert not found.reached
    assert 20_000 < found.draws_needed < 100_000  # 50,000 are enough at the true frequencies.
    assert sum(each.share for each in found.components) == pytest.approx(1)


def test_counts_cannot_be_cut_off_at_m():
    data, step = StepData(pacmdp.load("riverswim"), F(9, 10), DELTA, m=10), Step(0, 1, F(0), 1)
    data.add(step, 10)
    with pytest.raises(InputError, match="which came first"):
        data.add(step._replace(next_state=0), 1)
    assert data.counts.steps == 10


def test_an_impossible_outcome_is_refused():
    with pytest.raises(InputError, match="rules out"):
        StepData(pacmdp.load("riverswim"), F(9, 10), DELTA).add(Step(0, 1, F(0), 4))


def test_data_that_no_member_explains_are_noticed():
    def notes(chance):
        declared = {"state": {"won": "bool"}, "actions": {"go": [0]}, "reward": [Term(value=1)]}
        rules = {"won": [Rule(given=["p"], law=bernoulli)]}
        family = pacmdp.RuleFamily(parameters={"p": [0.2, 0.8]}, actual={"p": chance}, next=rules, **declared)
        return " ".join(sampled(family, 500).certificate().notes)

    assert "reject every member" in notes(0.5)
    assert not notes(0.8)
