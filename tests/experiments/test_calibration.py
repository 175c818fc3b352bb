"""Calibration against closed forms, and against the exact agent and planner."""

import itertools
import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
from drawn_models import random_model
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from small_models import factored_models, flat_models

import pacmdp
from pacmdp.api.agents import read_settings
from pacmdp.experiments.calibration import design
from pacmdp.experiments.calibration.certifying import CertificateTrial
from pacmdp.experiments.calibration.moves import CompiledMoves
from pacmdp.experiments.calibration.planning import Judge, Planner
from pacmdp.experiments.calibration.runs import RunsTrial
from pacmdp.experiments.calibration.search import narrow_search, search
from pacmdp.experiments.calibration.trials import CountsTrial, Sampler, Verdict
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.world import build_world
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.algorithms.strehl import FRmax
from pacmdp.reference.models.views import own_tree
from pacmdp.reference.planning.draw_graph import DrawGraph, GraphMoves, mean_under
from pacmdp.reference.planning.solver import solve_table
from pacmdp.reference.planning.tabulate import tabulate

HALF = F(1, 2)
models = st.one_of(flat_models(), factored_models())


def planner_of(model, gamma, epsilon, **settings):
    judge = Judge(tabulate(model, model.start), gamma, epsilon)
    return Planner(judge, DrawGraph(model, FRmax((), **settings).tree(model)))


def gamble(chance, sure):
    """At gamma = 1/2, action 0 is worth `chance`, and action 1 is worth `sure`. The prize is state 1."""
    prize = [(1, 0, 2, True)]
    start = [[(chance, 1, 0), (1 - chance, 0, 0, True)], [(1, 0, sure, True)]]
    return pacmdp.TableModel([start, [prize, prize]], discount=HALF, start={0: HALF, 1: HALF})


def failure_rate(chance, sure, m):
    """The estimate of `chance` is on the wrong side of `sure`, or ties with it."""
    if chance > sure:
        return binom.cdf(math.floor(sure * m), m, float(chance))
    return binom.sf(math.ceil(sure * m) - 1, m, float(chance))


@pytest.mark.parametrize("steps", [None, 10**5])
@pytest.mark.parametrize(("chance", "sure"), [(F(7, 10), HALF), (F(1, 20), F(1, 10))])
def test_failure_rates_are_binomial_tails(chance, sure, steps):
    result = pacmdp.calibrate(
        gamble(chance, sure), epsilon=0.01, delta=0.2, max_m=70, steps=steps, workers=1, draws=200
    )
    assert {each.stage for each in result.tallies} == {"survey", "confirmation"}
    for each in result.tallies:
        assert binomtest(each.failures, each.draws, failure_rate(chance, sure, each.m)).pvalue > 1e-4
        assert each.unfilled == 0
    assert all(failure_rate(chance, sure, m) <= 0.2 for m in design.tested_sizes(70) if m >= result.m)
    assert result.m <= 50


def two_machines(chances):
    """Each step starts one machine, and pays if it works. At gamma = 1/2 the worse one loses 0.4."""
    return parse_toml(
        f"""discount = 0.5
        reward = [ {{ when = {{ "works'" = true }}, value = 1 }} ]
        state = {{ works = "bool" }}
        actions = {{ machine = ["old", "new"] }}
        {chances}""",
        "machines",
    )


def wrong_order(m):
    """The chance that the old machine works at least as often as the new one, in m starts of each."""
    return sum(binom.pmf(k, m, 0.6) * binom.sf(k - 1, m, 0.4) for k in range(m + 1))


OWN_RULES = 'next.works = [ { when = { machine = "old" }, p = 0.4 }, { p = 0.6 } ]'
COUPLED = """coupling.starts = { values = "bool", rules = [ { when = { machine = "old" }, p = 0.4 }, { p = 0.6 } ] }
    next.works = [ { when = { starts = true }, p = 1 }, { p = 0 } ]"""
ONE_UNKNOWN = """parameters.p = { values = "any", actual = 0.4 }
    next.works = [ { when = { machine = "old" }, p = "p" }, { p = 0.6 } ]"""
SHARED = """parameters.p = { values = "any", actual = 0.4 }
    next.works = [ { when = { machine = "old" }, p = "p" }, { dist = { false = "p", true = "rest" } } ]"""


@pytest.mark.parametrize("steps", [None, 3000])
@pytest.mark.parametrize(
    ("chances", "flat", "rate"),
    [
        (OWN_RULES, False, wrong_order),
        (OWN_RULES, True, lambda m: 1 - (1 - wrong_order(m)) ** 2),
        (COUPLED, False, wrong_order),
        (ONE_UNKNOWN, False, lambda m: failure_rate(F(2, 5), F(3, 5), m)),
        (SHARED, False, lambda m: failure_rate(F(2, 5), HALF, m)),
    ],
    ids=["own rules", "flat", "coupled", "one unknown", "shared"],
)
def test_rewards_that_give_the_answer_away_are_estimated(chances, flat, rate, steps):
    ask = {"epsilon": 0.1, "delta": 0.2, "max_m": 70, "flat": flat, "steps": steps, "workers": 1}
    result = pacmdp.calibrate(two_machines(chances), draws=120, **ask)
    assert not result.known_rewards
    for each in result.tallies:
        assert binomtest(each.failures, each.draws, rate(each.m)).pvalue > 1e-4
    assert all(rate(m) <= 0.2 for m in design.tested_sizes(70) if m >= result.m)
    assert pacmdp.calibrate(two_machines(chances), draws=20, known_rewards=True, **ask).m == 1


@pytest.mark.parametrize("steps", [None, 200])
def test_what_only_an_outcome_of_chance_zero_leads_to_is_not_judged(steps):
    # No run fills q, or could choose well once broken.
    model = parse_toml(
        """discount = 0.5
        reward = [ { when = { "broken'" = false }, value = 1 } ]
        parameters = { p = { values = "any", actual = 0 }, q = { values = "any", actual = 0.5 } }
        state = { broken = "bool" }
        actions = { mend = "bool" }
        next.broken = [ { when = { broken = false }, p = "p" }, { when = { mend = true }, p = "q" }, { p = 0.6 } ]""",
        "sturdy",
    )
    result = pacmdp.calibrate(model, epsilon=0.001, delta=0.2, draws=20, max_m=3, steps=steps)
    assert (result.m, result.states) == (1, 1)
    assert not any(each.failures or each.unfilled for each in result.tallies)


@pytest.mark.parametrize("seed", range(12))
def test_a_run_on_a_random_tree_ends_with_the_exact_agents_values(seed):
    model, gamma, m, steps = random_model(seed), F(3, 4), 1 + seed % 3, 3 + 2 * seed
    options = {"m": m, "gamma": gamma, "known_rewards": False}
    setting, agent = read_settings(model, "f-rmax", options), pacmdp.make_agent(model, "f-rmax", **options)
    world, planner = build_world(model, gamma, F(0)), planner_of(model, gamma, F(1), rewards="outcomes")
    for step in world.steps(strehl_kernel(world, model, setting).record(5, 7, steps)):
        agent.observe(step)
    (counts,), (unknown,) = RunsTrial(planner, model, setting, steps).final_counts(m, 5, [7])
    believed = planner.exact_table(counts, m, unknown, setting.reward_range.max_value(gamma))
    assert list(map(solve_table(believed, gamma).q, believed)) == list(map(agent.q_values, believed))


def test_a_small_m_that_passes_is_not_reported_if_a_larger_one_fails():
    chance, sure = F(1, 20), F(1, 10)
    bad = [m for m in design.tested_sizes(300) if failure_rate(chance, sure, m) > 0.2]
    assert bad == [5, 7, 10, 20]
    ask = {"epsilon": 0.01, "delta": 0.2, "draws": 800, "workers": 1}
    assert pacmdp.calibrate(gamble(chance, sure), max_m=300, **ask).m in (30, 50)
    assert pacmdp.calibrate(gamble(chance, sure), max_m=2, **ask).m == 1
    assert pacmdp.calibrate(gamble(chance, sure), max_m=10, **ask).m is None


class Coins:
    """A trial with a known failure rate at each m."""

    cost = 1

    def __init__(self, rate):
        self.rate, self.numbers, self.random = rate, [], random.Random(0)

    def __call__(self, m, seed, numbers):
        self.numbers += numbers
        return [Verdict(self.random.random() < self.rate(m)) for _ in numbers]


@pytest.mark.parametrize("largest_bad", [3, 10])
def test_false_answers_are_as_rare_as_stated_when_many_sizes_only_just_fail(largest_bad):
    plan = design.make_design(10, 30, F(3, 10), F(4, 5))
    coins = Coins(lambda m: 0.301 if m <= largest_bad else 0)
    answers = [search(coins, plan, 0, 1)[0] for _ in range(200)]
    false = sum(answer is not None and answer <= largest_bad for answer in answers)
    assert 0 < false <= 200 / 5


def test_a_narrow_search_that_chooses_its_own_sizes_is_false_as_rarely():
    plan = design.make_design(10**6, 12, F(3, 10), F(4, 5))
    coins = Coins(lambda m: 0.301 if m <= 100 else 0)
    answers = [narrow_search(coins, plan, 0)[0] for _ in range(200)]
    assert 0 < sum(answer is not None and answer <= 100 for answer in answers) <= 200 / 5


@pytest.mark.parametrize(
    ("least", "surveyed"),
    [(1, [1, 2]), (5000, [3000, 5000, 7000]), (10**6, [700_000, 10**6]), (None, [10**6])],
)
def test_a_narrow_search_spends_its_draws_where_the_rate_falls(least, surveyed):
    coins = Coins(lambda m: least is None or m < least)
    answer, tallies = narrow_search(coins, design.make_design(10**6, 40, F(1, 10), F(19, 20)), 0)
    assert answer == least
    assert [each.m for each in tallies if each.stage == "survey"] == surveyed


@pytest.mark.parametrize("fixed_m", [False, True])
def test_a_certificate_fails_exactly_when_its_interval_holds_a_chance_that_loses_epsilon(fixed_m):
    # The gamble loses epsilon to the sure 1/2 if its chance is 0.45.
    arms = [[(F(7, 10), 0, 1, True), (F(3, 10), 0, 0, True)], [(1, 0, HALF, True)]]
    model, m, numbers = pacmdp.TableModel([arms], discount=HALF), 30, range(40)
    graph = DrawGraph(model, own_tree(model))
    wins = Sampler(graph).counts(m, 0, numbers)[:, graph.true_chances().index(F(7, 10))]
    excluded = binom.sf(wins - 1, m, 0.45) < 0.05 if fixed_m else (m + 1) * binom.pmf(wins, m, 0.45) < 0.1
    trial = CertificateTrial(model, HALF, F(1, 20), F(1, 10), flat=False, fixed_m=fixed_m, mix=False)
    assert [not each.failed for each in trial(m, 0, numbers)] == excluded.tolist()
    assert 0 < excluded.sum() < len(numbers)


@pytest.mark.parametrize("name", ["sysadmin:3", "riverswim", "queue", "needle-bandit:3", "tandem-queues"])
def test_compiled_moves_equal_the_plain_ones(name):
    model, rng = pacmdp.load(name), np.random.default_rng(0)
    graph = DrawGraph(model, own_tree(model))
    chances = rng.integers(0, 3, (5, graph.first_cell[-1])) / 2
    paths = graph.sweep(np.ones(graph.end), mean_under(np.ones(graph.first_cell[-1]))).astype(int)
    values = rng.integers(-9, 9, (5, graph.end)).astype(float)
    models, pairs = rng.integers(0, 5, 30), rng.integers(0, len(graph.root), 30)
    found = []
    for moves in GraphMoves(graph, chances), CompiledMoves(graph, chances, paths):
        places, successors, weights = moves.entries(models, pairs)
        rows = np.bincount(places * graph.end + successors, weights, 30 * graph.end)
        found.append((moves.ahead(values).tolist(), rows.tolist()))
    assert found[0] == found[1]


def test_a_size_that_fails_its_confirmation_ends_the_search_and_no_draw_is_used_twice():
    plan = design.make_design(10, 40, F(1, 10), F(19, 20))
    coins = Coins(lambda m: m == 3 and len(coins.numbers) > 6 * plan.survey_draws)
    reports = []
    answer, tallies = search(coins, plan, 0, 1, lambda *report: reports.append(report))
    assert answer == 5
    assert [each.m for each in tallies if each.stage == "confirmation"] == [10, 7, 5, 3]
    assert len(set(coins.numbers)) == len(coins.numbers) == 6 * 10 + 4 * 40
    assert reports[-1] == (220, 300)


@pytest.mark.parametrize(("failures", "draws"), [(0, 29), (3, 50), (49, 50), (30, 400)])
def test_an_upper_bound_is_safe_and_tight_in_exact_arithmetic(failures, draws):
    def tail(rate):
        return sum(math.comb(draws, k) * rate**k * (1 - rate) ** (draws - k) for k in range(failures + 1))

    high = F(design.rate_bounds(failures, draws, F(19, 20)).high)
    assert tail(high) <= F(1, 20) < tail(high * F(99_999, 100_000))


@pytest.mark.parametrize("delta", [F(9, 10), F(1, 10), F(1, 1000)])
@pytest.mark.parametrize("confidence", [F(3, 5), F(19, 20), F(999_999, 10**6)])
def test_the_least_draws_can_pass_and_fewer_cannot(delta, confidence):
    least = design.least_draws(delta, confidence)
    assert design.rate_bounds(0, least, confidence).high <= delta
    assert (1 - delta) ** (least - 1) >= 1 - confidence


def worst_loss(table, gamma, choices):
    optimal = solve_table(table, gamma)
    policies = itertools.product(*map(np.flatnonzero, choices))
    tables = ({state: [table[state][a]] for state, a in zip(table, each, strict=True)} for each in policies)
    values = (solve_table(own, gamma) for own in tables)
    return max(optimal.value(state) - own.value(state) for own in values for state in table)


@given(models, st.data())
def test_the_judge_finds_the_exact_worst_loss_and_passes_a_loss_of_epsilon(model, data):
    table, gamma, actions = tabulate(model, model.start), F(9, 10), model.actions.size
    row = st.lists(st.booleans(), min_size=actions, max_size=actions).filter(any)
    choices = np.array([data.draw(row) for _ in table])
    loss = worst_loss(table, gamma, choices)
    assert not Judge(table, gamma, loss).fails(choices)
    assert not loss or Judge(table, gamma, loss - F(1, 10**30)).fails(choices)


def test_pairs_share_the_samples_of_a_component_unless_flat():
    # Both actions toss the same coin, so only an agent that estimates it twice can prefer the costly one.
    model = pacmdp.RuleModel(
        state={"x": range(2)},
        actions={"a": range(2)},
        next={"x": [pacmdp.Rule(law={0: HALF, 1: HALF})]},
        reward=[pacmdp.Term(when={"x": 1}, value=1), pacmdp.Term(when={"a": 1}, value=F(-1, 10))],
    )
    trials = (CountsTrial(planner_of(model, HALF, F(1, 100), flat=flat)) for flat in (False, True))
    shared, separate = (sum(each.failed for each in trial(1, 0, range(400))) for trial in trials)
    assert shared == 0
    # A state errs if action 0 saw x = 0 and action 1 saw x = 1.
    assert binomtest(separate, 400, 1 - (3 / 4) ** 2).pvalue > 1e-3


@settings(max_examples=30)
@given(models, st.booleans(), st.integers(1, 3), st.integers(1, 60))
def test_a_run_ends_with_the_greedy_actions_of_the_exact_agent(model, flat, m, steps):
    gamma = F(3, 4)
    setting = read_settings(model, "f-rmax", {"m": m, "gamma": gamma, "flat": flat, "known_rewards": True})
    world, agent = (
        build_world(model, gamma, F(0)),
        pacmdp.make_agent(model, "f-rmax", m=m, gamma=gamma, flat=flat),
    )
    for step in world.steps(strehl_kernel(world, model, setting).record(5, 7, steps)):
        agent.observe(step)
    table, planner = world.optimal.table, planner_of(model, gamma, F(1), flat=flat)
    trial = RunsTrial(planner, model, setting, steps)
    (counts,), (unknown,) = trial.final_counts(m, 5, [7])
    believed = planner.exact_table(counts, m, unknown, setting.reward_range.max_value(gamma))
    assert list(map(solve_table(believed, gamma).q, table)) == list(map(agent.q_values, table))
    filled = not trial(m, 5, [7])[0].unfilled
    assert filled == all(min(agent.counts(s, a)) == m for s in table for a in range(model.actions.size))


def test_runs_fail_at_a_state_that_they_seldom_reach_and_counts_do_not():
    rare = F(1, 10**9)
    wander = [(1 - rare, 0, 0), (rare, 1, 0)]
    model = pacmdp.TableModel([[wander, wander], [[(1, 0, 1)], [(1, 0, 0)]]], discount=HALF)
    ask = {"epsilon": 0.5, "delta": 0.2, "draws": 40, "max_m": 3}
    assert pacmdp.calibrate(model, **ask).m == 1
    runs = pacmdp.calibrate(model, steps=100, **ask)
    assert runs.m is None
    assert all(each.failures == each.unfilled == each.draws for each in runs.tallies)


@pytest.mark.parametrize("steps", [None, 2000])
def test_results_depend_on_the_seed_and_not_on_the_workers(steps):
    ask = {"epsilon": 0.05, "delta": 0.3, "draws": 400, "max_m": 3, "steps": steps}
    one, three, other = (
        pacmdp.calibrate("sysadmin:3", workers=workers, seed=seed, **ask).tallies
        for workers, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert one == three != other


@pytest.mark.parametrize("steps", [None, 20])
@pytest.mark.parametrize(("reward", "epsilon"), [(0, 1), (1, "1e400"), (-1, 0.1)])
def test_one_sample_is_enough_where_every_step_ends_the_episode(reward, epsilon, steps):
    model = pacmdp.TableModel([[[(1, 0, reward, True)], [(1, 0, 0, True)]]], discount=0)
    assert pacmdp.calibrate(model, epsilon=epsilon, delta=0.5, draws=8, max_m=2, steps=steps).m == 1
