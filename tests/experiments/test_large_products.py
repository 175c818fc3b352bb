"""The float routes for large products, held on small models to the exact agent and the exact judge."""

import random
from fractions import Fraction as F

import numpy as np
import pytest
from command import document, refusal
from command import pacmdp as command
from random_products import random_product

import pacmdp
from pacmdp import InputError, Rule, RuleModel, Term
from pacmdp.api.agents import read_settings
from pacmdp.experiments.calibration.products import ProductTrial
from pacmdp.experiments.kernels.strehl_products import product_kernel, recorded_steps
from pacmdp.reference.algorithms.strehl import FRmax
from pacmdp.reference.mistakes.actions import mistaken_actions
from pacmdp.reference.models.base import acting_model
from pacmdp.reference.planning import tabulate
from pacmdp.reference.planning.products import learned_product
from pacmdp.reference.planning.solver import solve_table

AGENTS = [
    ("f-rmax", {}),
    ("f-rmax", {"known_rewards": False, "ties": "lowest-index"}),
    ("f-rmax", {"learn_rewards": True}),
    ("f-ie", {"beta": "0.5"}),
    ("f-ie", {"beta": "0.5", "clip": False, "learn_rewards": True}),
    ("f-ie0", {"beta": 2}),
]
SHARED_RING = """
discount = 0.9
reward = [ { per = ["a'"], value = 1 }, { per = ["b'"], value = 2 }, { when = { fix = "a" }, value = -0.5 } ]
[parameters]
p = { values = "any", actual = 0.7 }
[state]
a = "bool"
b = "bool"
[actions]
fix = ["none", "a"]
[next]
a = [ { when = { fix = "a" }, dist = { true = 0.9, false = 0.1 } }, { dist = { true = "p", false = "rest" } } ]
b = [ { when = { a = true }, dist = { true = "p", false = "rest" } }, { dist = { false = "p", true = "rest" } } ]
"""


def follow(problem, algorithm, options, steps=60):
    options = {"m": 3, "epsilon": "0.1", **options}
    settings = read_settings(problem, algorithm, options)
    kernel, agent, truth = (
        product_kernel(problem, settings, steps),
        settings.agent(problem),
        acting_model(problem),
    )
    mistaken = mistaken_actions(tabulate.plan(truth, settings.gamma), settings.epsilon)
    amc = earned = 0
    for step in recorded_steps(problem, kernel.record(1, 0, steps)):
        assert step.action == agent.act(step.state)
        for action in problem.available(step.state):
            assert abs(step.q[action] - agent.q_values(step.state)[action]) <= kernel.tie_margin < 1e-8
        amc, earned = amc + (step.action in mistaken(step.state)), earned + step.reward
        agent.observe(step)
    run = kernel.run(1, 0, [steps])
    assert run.amc[-1] <= amc <= run.amc[-1] + run.undecided
    assert (run.reward[-1], run.learned) == (pytest.approx(float(earned)), agent.learned())
    return run


@pytest.mark.parametrize("seed", range(24))
def test_the_kernel_takes_the_exact_agents_actions(seed):
    follow(random_product(seed), *AGENTS[seed % len(AGENTS)])


@pytest.mark.parametrize("agent", AGENTS[::3], ids=str)
def test_exact_ties_go_by_the_rule_and_leave_a_range_of_mistakes(agent):
    run = follow(pacmdp.load("sysadmin:3"), agent[0], agent[1] | {"epsilon": 0, "m": 1})
    assert run.undecided > 0


def test_shared_chances_and_known_laws(tmp_path):
    (path := tmp_path / "pair.toml").write_text(SHARED_RING)
    assert follow(pacmdp.load(path), "f-rmax", {"m": 20}).settled


def test_outcomes_have_their_true_chances():
    problem = pacmdp.load("sysadmin:3")
    steps = product_kernel(problem, read_settings(problem, "f-rmax", {"m": 5}), 4000).record(0, 0, 4000).steps
    action = np.bincount(steps[steps[:, 0] == 7, 1]).argmax()
    after = steps[(steps[:, 0] == 7) & (steps[:, 1] == action), 2]
    for state, chance in problem.transition(7, int(action)).items():
        assert abs(np.mean(after == state) - chance) < 4 * (chance / len(after)) ** 0.5 + 0.002


@pytest.mark.parametrize("seed", range(16))
def test_a_draw_of_calibrate_gets_the_exact_verdict(seed):
    problem, known, m = random_product(seed), seed % 2 == 0, 4
    learner, gamma = FRmax.read(problem, {"m": m, "known_rewards": known}), problem.discount
    graph, tree, pick = learned_product(problem, learner), learner.tree(problem), random.Random(seed)
    samples, chances = {}, np.zeros(len(graph.truth))
    for state, action in problem.pairs():
        sources = graph.case_source[graph.case[:, state * problem.actions.size + action]]
        for draw, source in zip(tree.independent_draws(state, action), sources, strict=True):
            if draw.source not in samples:
                drawn = pick.choices(outcomes := list(tree.true_law(draw.source)), k=m)
                samples[draw.source] = {each: drawn.count(each) for each in outcomes}
                chances[slice(*graph.first_cell[source : source + 2])] = [
                    drawn.count(x) / m for x in outcomes
                ]
    agent = pacmdp.make_agent(problem, algorithm="f-rmax", m=m, known_rewards=known).having_seen(samples)
    table = tabulate.tabulate(problem, problem.start)
    negated = {
        state: [rows[each]._replace(reward=-rows[each].reward) for each in agent.allowed_actions(state)]
        for state, rows in table.items()
    }
    best, worst = solve_table(table, gamma), solve_table(negated, gamma)
    loss = max(best.value(state) + worst.value(state) for state in table)
    for epsilon in filter(None, (loss * F(99, 100), loss + F(1, 1000))):
        verdict = ProductTrial(graph, problem.start, gamma, epsilon, known=known).fails(chances)
        assert verdict == (loss > epsilon) or (
            verdict is None and any(len(own) > 1 for own in negated.values())
        )


def test_simulate_gives_a_range_and_a_trace_that_check_accepts(monkeypatch, tmp_path):
    line = "sysadmin:3 --algorithm f-rmax --m 1"
    with monkeypatch.context() as patch:
        patch.setattr(tabulate, "MAX_ENTRIES", 10)
        found = document(f"simulate {line} --steps 80 --runs 2 --trace", str(tmp_path / "run.jsonl"))
        assert "AMC is a range" in command(f"simulate {line} --steps 80 --runs 2").out
        assert "Only f-Rmax and f-IE" in refusal(f"simulate {line} --steps 8 --runs 1 --flat")
    assert found["amc_mean"] is None and found["amc_range"][0] < found["amc_range"][1]
    assert document(f"check {line} --trace", str(tmp_path / "run.jsonl"))["verdict"] != "fail"


def test_calibrate_finds_the_same_kind_of_answer_without_a_list(monkeypatch):
    options = {"epsilon": "0.5", "delta": "0.3", "draws": 20, "max_m": 300}
    listed = pacmdp.calibrate("sysadmin:3", **options)
    monkeypatch.setattr(tabulate, "MAX_ENTRIES", 10)
    found = pacmdp.calibrate("sysadmin:3", **options)
    assert (found.floats_only, listed.floats_only, found.states) == (True, False, 8)
    assert listed.m / 10 <= found.m <= listed.m * 10


def test_rewards_that_floats_cannot_tell_apart_are_refused():
    model = RuleModel(
        state={"x": "bool"},
        actions={"go": "bool"},
        next={"x": [Rule(law={True: "1/2", False: "1/2"})]},
        reward=[Term(when={"x": True}, value=1), Term(when={"go": True}, value="-1e20")],
    )
    with pytest.raises(InputError, match="cannot tell its rewards apart"):
        product_kernel(model, read_settings(model, "f-rmax", {"m": 1, "gamma": "0.9"}), 10)


@pytest.mark.parametrize("size", [11, 17])
def test_exact_solving_is_refused_and_names_the_float_command(size):
    assert "solve --approximate" in refusal(f"solve sysadmin:{size}")


def test_the_forecast_counts_what_the_walk_lists():
    for model in (pacmdp.load("sysadmin:5"), *map(random_product, range(6))):
        table = tabulate.tabulate(model, model.start)
        entries = sum(len(row.successors) for rows in table.values() for row in rows)
        assert tabulate.forecast(model, model.start) == (len(table), entries)


def test_a_large_run_is_refused_only_once_its_plans_grow(tmp_path):
    assert pacmdp.run("sysadmin:12", algorithm="f-rmax", m=1000, steps=50).amc is None
    assert "pacmdp simulate" in refusal("run sysadmin:11 --algorithm f-rmax --m 5 --steps 500")
