"""Models whose states lack actions, against plain solvers and agents that never hear of those actions."""

import itertools
import json
import math
import random
from fractions import Fraction as F

import numpy as np
import pytest

import pacmdp
from pacmdp import InputError, ListedFamily, Rule, RuleFamily, RuleModel, Step, TableModel, Term
from pacmdp.api.agents import read_settings
from pacmdp.formats.toml.reader import parse_toml
from pacmdp.formats.traces.reader import read_trace
from pacmdp.reference.agents.pel import Pel
from pacmdp.reference.agents.strehl import FRmaxAgent
from pacmdp.render.description import description_text
from pacmdp.render.planner_check import planner_document, planner_text
from pacmdp.render.solution import solution_document, solution_text

GAMMA, STATES, ACTIONS = F(1, 2), 4, 3


def some_actions(seed):
    generator = random.Random(seed)
    # State 0 always lacks action 0, which is where a tie or a default would go.
    return [[1, 2], *(sorted(generator.sample(range(ACTIONS), generator.randint(1, 3))) for _ in range(3))]


def some_table(seed, shape=None):
    generator = random.Random(seed)

    def law(state):
        p, paid = F(generator.randint(1, 3), 4), F(generator.randint(0, 2), 2)
        return [(p, (state + 1) % STATES, paid), (1 - p, generator.randrange(STATES), paid * (seed % 2))]

    actions = some_actions(seed if shape is None else shape)
    return [{action: law(state) for action in own} for state, own in enumerate(actions)]


def model_of(table):
    return TableModel(table, discount=GAMMA, reward_range=(0, 1))


def plain_q(table, combine=max):
    values = [0.0] * len(table)
    for _ in range(70):
        q = [
            {a: sum(float(p) * (float(r) + values[to] / 2) for p, to, r in law) for a, law in row.items()}
            for row in table
        ]
        values = [combine(list(own.values())) for own in q]
    return q


def steps_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("seed", range(10))
def test_solve_agrees_with_a_solver_that_lacks_the_actions(seed):
    table = some_table(seed)
    model = model_of(table)
    best, uniform = pacmdp.solve(model), pacmdp.solve(model, policy="uniform")
    assert model.structure().N == sum(map(len, table)) == pacmdp.describe(model).pairs
    for found, expected in ((best, plain_q(table)), (uniform, plain_q(table, np.mean))):
        for state, own in enumerate(expected):
            assert found.q[state] == pytest.approx([own.get(a, -math.inf) for a in range(ACTIONS)])
    for state, own in enumerate(plain_q(table)):
        assert best.optimal_actions[state] == tuple(a for a in own if own[a] > max(own.values()) - 1e-9)
        assert set(pacmdp.solve(model, horizon=2).optimal_actions[state]) <= set(own)
    rough = pacmdp.solve(model, approximate=True)
    assert [list(rough.q[state]) for state in range(STATES)] == [
        pytest.approx(best.q[s]) for s in range(STATES)
    ]
    document = solution_document(best)
    assert document["q"][0][0] is None
    assert "-inf" not in solution_text(best, 9)
    assert pacmdp.check_planner(model, values=document).verdict == "conforms"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options", [{"known_rewards": True}, {"known_rewards": False}, {"learn_rewards": True}]
)
def test_agents_that_know_every_pair_are_not_optimistic(seed, options):
    table = some_table(seed)
    model = model_of(table)
    settings = read_settings(model, "f-rmax", {"m": 4, **options})
    plain = FRmaxAgent(settings.learner, model, GAMMA, settings.reward_range)
    for agent in (settings.agent(model), plain):
        for state, action in model.pairs():
            for p, after, reward in table[state][action]:
                for _ in range(int(4 * p)):
                    agent.observe(Step(state, action, reward, after))
        for state, own in enumerate(plain_q(table)):
            assert agent.q_values(state) == pytest.approx([own.get(a, -math.inf) for a in range(ACTIONS)])
        with pytest.raises(InputError, match="action 0 is not available in state 0"):
            agent.observe(Step(0, 0, F(0), 1))


def family_of(seed):
    members = {k: model_of(some_table(2 * k + 10 * seed, shape=seed)) for k in range(3)}
    return ListedFamily(members, actual=1, reward_range=(0, 1))


RUNS = [
    ("f-rmax", {"m": 2}),
    ("f-rmax", {"m": 2, "known_rewards": True, "ties": "lowest-index"}),
    ("f-rmax", {"m": 2, "learn_rewards": True}),
    ("f-ie", {"m": 3, "beta": F(1, 4)}),
    ("f-ie", {"m": 3, "beta": 1, "clip": False, "learn_rewards": True}),
    ("f-ie0", {"m": 2, "beta": 1}),
    ("rtdp-ie", {"beta": F(1, 4)}),
    ("pel", {"delta": F(1, 4)}),
    ("d-pel", {"delta": F(1, 4)}),
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("algorithm", "options"), RUNS)
def test_kernels_take_the_exact_agents_steps(tmp_path, seed, algorithm, options):
    model = family_of(seed) if "delta" in options else model_of(some_table(seed))
    path, available = tmp_path / "run.jsonl", some_actions(seed)
    pacmdp.simulate(model, algorithm=algorithm, runs=1, steps=60, seed=seed, trace=path, workers=1, **options)
    agents = [read_settings(model, algorithm, options).agent(model)]
    agents += [Pel(model, GAMMA, options["delta"])] if "delta" in options else []
    for step, agent in itertools.product(steps_of(path), agents):
        state = step["state"]
        assert step["action"] == agent.act(state)
        assert set(agent.allowed_actions(state)) <= set(available[state])
        if "q" in step:
            expected = [None if q == -math.inf else float(q) for q in agent.q_values(state)]
            assert step["q"] == pytest.approx(expected, abs=1e-6)
            assert [a for a, q in enumerate(step["q"]) if q is not None] == available[state]
        agent.observe(Step(state, step["action"], F(step["reward"]), step["next_state"]))


def test_rtdp_ie_forgets_its_optimism_where_the_only_action_is_tried():
    model = TableModel([[None, [(1, 0, 0)]]], discount=GAMMA, reward_range=(0, 1))
    agent = pacmdp.run(model, algorithm="rtdp-ie", beta=0, steps=3).agent
    assert agent.q_values(0) == (-math.inf, F(2, 2**3))


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(("algorithm", "options"), [RUNS[0], RUNS[3], RUNS[7]])
def test_check_accepts_our_own_runs(tmp_path, suffix, algorithm, options):
    model, path = family_of(1) if "delta" in options else model_of(some_table(2)), tmp_path / f"run.{suffix}"
    run = pacmdp.run(model, algorithm=algorithm, steps=40, trace=path, trace_values=True, pmc=True, **options)
    assert run.amc <= run.pmc[1]
    assert pacmdp.check(model, trace=path, algorithm=algorithm, **options).verdict == "conforms"


def test_traces_may_give_any_q_to_an_unavailable_action_but_not_take_it(tmp_path):
    model, path = model_of(some_table(2)), tmp_path / "run.jsonl"
    pacmdp.run(model, algorithm="f-rmax", m=2, steps=40, trace=path, trace_values=True)
    steps = [step | {"q": [q or 99 for q in step["q"]]} for step in steps_of(path)]
    path.write_text("".join(json.dumps(step) + "\n" for step in steps))
    assert pacmdp.check(model, trace=path, algorithm="f-rmax", m=2).verdict == "conforms"
    line = max(k for k, step in enumerate(steps, 1) if step["state"] == 0)
    steps[line - 1]["action"] = 0
    path.write_text("".join(json.dumps(step) + "\n" for step in steps))
    message = f"line {line}: action 0 is not available in state 0"
    with pytest.raises(InputError, match=message):
        pacmdp.check(model, trace=path, algorithm="f-rmax", m=2)
    with pytest.raises(InputError, match=message):
        pacmdp.certify(model, trace=path, delta=0.1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("mix", [False, True])
def test_certificates_play_available_actions_and_hold(tmp_path, seed, mix):
    table = some_table(seed)
    model, path, saved = model_of(table), tmp_path / "steps.csv", tmp_path / "policy.csv"
    rows = [(s, a, r, to, 400 * p) for s, a in model.pairs() for p, to, r in table[s][a]]
    path.write_text(
        "state,action,reward,next_state,count\n" + "".join(",".join(map(str, r)) + "\n" for r in rows)
    )
    found = pacmdp.certify(model, trace=path, delta=0.1, mix=mix, save_policy=saved)
    own = pacmdp.solve(model, policy=found.policy)
    for state, q in enumerate(plain_q(table)):
        assert max(q.values()) - own.values[state] <= found.losses[state] < 1
    assert pacmdp.check_planner(model, policy=saved).policy.loss <= found.loss
    for policy in (0, [0] * STATES):
        with pytest.raises(InputError, match="action 0 is not available in state 0"):
            pacmdp.certify(model, trace=path, delta=0.1, policy=policy)


def test_calibrate_ignores_an_action_that_no_state_has():
    laws = [[(F(1, 2), 0, 1), (F(1, 2), 0, 0)], [(F(1, 4), 0, 1), (F(3, 4), 0, 0)]]
    options = {"epsilon": 0.1, "delta": 0.2, "draws": 200, "workers": 1}
    for steps in (None, 2000):
        lacking, whole = (
            pacmdp.calibrate(model_of([row]), steps=steps, **options) for row in ([None, *laws], laws)
        )
        assert lacking.m == whole.m > 1


SHOP = TableModel([[None, [(1, 1, 0)], None], [[(1, 1, 0)], None, [(1, 0, 3)]]], discount=GAMMA)


@pytest.mark.parametrize("gap", ["-inf", "nan", "", "NA", "-1e9", "77"])
@pytest.mark.parametrize(
    "layout",
    [
        "{0},2,{0}\n2,{0},4\n",
        "state,q.0,q.1,q.2\n0,{0},2,{0}\n1,2,{0},4\n",
        ",0,1,2\n0,{0},2,{0}\n1,2,{0},4\n",
    ],
)
def test_check_planner_ignores_the_q_of_unavailable_actions(tmp_path, gap, layout):
    path = tmp_path / "q.csv"
    path.write_text(layout.format(gap))
    assert pacmdp.check_planner(SHOP, values=path).values.error == 0
    path.write_text(layout.format(gap).replace("4", "nan"))
    with pytest.raises(InputError, match="state 1"):
        pacmdp.check_planner(SHOP, values=path)


def test_a_policy_that_plays_an_unavailable_action():
    q = np.array([[np.nan, 2.5, 9], [2, -np.inf, 4]])
    found = pacmdp.check_planner(SHOP, values=q)
    assert (found.values.state, found.values.action, found.values.error, found.policy.loss) == (
        0,
        1,
        F(1, 2),
        0,
    )
    found = pacmdp.check_planner(SHOP, policy=[0, 2])
    assert (found.verdict, found.policy.unavailable_action) == ("deviates", 0)
    assert "action 0, which is not available in state 0" in planner_text(found)
    assert planner_document(found)["policy"]["loss"] is None
    assert pacmdp.check_planner(SHOP, policy=[[None, 1, 0], [0, np.nan, 1]]).verdict == "conforms"
    with pytest.raises(InputError, match="action 1 is not available in state 1"):
        pacmdp.solve(SHOP, policy=1)


def test_record_gym_gives_a_mask_and_refuses_the_rest(tmp_path):
    pytest.importorskip("gymnasium")
    with pacmdp.record_gym(SHOP, tmp_path / "run.jsonl") as env:
        assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 1, 0]
        with pytest.raises(InputError, match="not available"):
            env.step(0)
        assert env.step(1)[4]["action_mask"].tolist() == [1, 0, 1]


def test_members_must_have_the_same_actions():
    with pytest.raises(InputError, match="in state 0 differ"):
        ListedFamily({"a": TableModel([[None, [(1, 0, 0)]]]), "b": TableModel([[[(1, 0, 0)]] * 2])})


WALK = """
discount = 0.5
reward = [ { when = { x = 2 }, value = 1 }, { when = { x = 0, move = "left" }, value = -50 } ]
unavailable = [ { when = { x = 0, move = "left" } }, { when = { x = 2, move = "right" } } ]
[state]
x = { min = 0, max = 2 }
[actions]
move = ["left", "right"]
[next]
x = [ { when = { move = "left" }, add = -1 }, { given = ["x"], table = [[0, { 1 = 1 }], [1, { 2 = 1 }]] } ]
"""


def test_toml_needs_no_law_and_no_range_for_an_unavailable_action():
    model = parse_toml(WALK, "walk")
    found = pacmdp.describe(model)
    assert (found.structure.N, found.pairs, found.mean_reward_range.low) == (4, 4, 0)
    assert "available state-action pairs: 4 of 6" in description_text(found, 5)
    assert pacmdp.solve(model).values == {0: F(1, 3), 1: F(2, 3), 2: F(4, 3)}
    with pytest.raises(InputError, match="state 2: no action is available"):
        parse_toml(WALK.replace('x = 2, move = "right"', "x = 2"), "walk")
    with pytest.raises(InputError, match=r"unavailable, case 2.*cannot be read here"):
        parse_toml(WALK.replace('x = 2, move = "right"', '"x\'" = 2'), "walk")


def some_rules(seed):
    generator = random.Random(seed)
    names = ["x", "y", "z", "a", "b"]

    def when(most):
        chosen = generator.sample(names, generator.randint(1, most))
        return {name: generator.sample(range(3), generator.randint(1, 2)) for name in chosen}

    def law(*given):
        return {sum(given) % 3: F(1, 2), (sum(given) + 1) % 3: F(1, 2)}

    terms = [Term(when=when(3), value=1) for _ in range(generator.randint(1, 3))]
    terms += [Term(when=when(1), given=generator.sample(names, 2), value=lambda u, v: int(u > v))] * (
        seed % 2
    )
    return {
        "state": dict.fromkeys("xyz", range(3)),
        "actions": dict.fromkeys("ab", range(3)),
        "next": {
            name: [Rule(when=own, given=generator.sample(names, 2), law=law) for own in (when(2), {})]
            for name in "xyz"
        },
        "reward": [Term(when=when(2), value=generator.randint(-3, 3)) for _ in range(3)],
        "unavailable": terms,
    }


def pays(term, values):
    if not all(values[name] in wanted for name, wanted in term.when.items()):
        return 0
    return term.value(*map(values.get, term.given)) if term.given else term.value


@pytest.mark.parametrize("seed", range(60))
def test_rule_models_count_what_a_list_of_the_pairs_gives(seed):
    rules = some_rules(seed)
    points = [dict(zip("xyzab", each, strict=True)) for each in itertools.product(range(3), repeat=5)]
    kept = {k: at for k, at in enumerate(points) if not any(pays(term, at) for term in rules["unavailable"])}
    if len({k // 9 for k in kept}) < 27:
        with pytest.raises(InputError, match="no action is available"):
            RuleModel(**rules)
        return

    def component(own, at):
        rule = next(k for k, each in enumerate(own) if all(at[n] in v for n, v in each.when.items()))
        return rule, *map(at.get, own[rule].given)

    model = RuleModel(**rules)
    counts = [len({component(own, at) for at in kept.values()}) for own in rules["next"].values()]
    rewards = [sum(pays(term, at) for term in rules["reward"]) for at in kept.values()]
    assert list(model.pairs()) == [divmod(k, 9) for k in kept]
    assert model.pair_count() == len(kept)
    assert [factor.components for factor in model.structure().factors] == counts
    assert (model.reward_cover().low, model.reward_cover().high) == (min(rewards), max(rewards))


def ring(size, unavailable):
    names = [f"up{k}" for k in range(size)]
    return RuleModel(
        state=dict.fromkeys(names, "bool"),
        actions={"fix": range(size + 1)},
        next={
            name: [Rule(when={"fix": k}, given=[name]), Rule(given=[name, names[k - 1]])]
            for k, name in enumerate(names)
        },
        unavailable=unavailable(names),
    )


def test_a_large_model_is_counted_without_listing_it():
    model = ring(
        60, lambda names: [Term(when={"fix": k, name: True}, value=1) for k, name in enumerate(names)]
    )
    assert model.structure().N == 60 * (1 + 4)
    assert model.pair_count() == 2**60 + 60 * 2**59


def test_a_condition_too_hard_to_search_gives_an_upper_bound():
    model = ring(40, lambda names: [Term(when={"fix": 0}, given=names, value=lambda *up: int(any(up)))])
    assert 40 * 6 - 1 <= model.structure().N <= 40 * 6
    assert (model.pair_count(), model.pair_count_is_exact) == (41 * 2**40, False)


def test_a_family_learns_nothing_from_laws_of_unavailable_pairs():
    family = RuleFamily(
        parameters={"p": [F(1, 4), F(1, 2)], "q": [F(1, 4), F(1, 2)]},
        actual={"p": F(1, 4), "q": F(1, 4)},
        state={"x": "bool"},
        actions={"a": range(3)},
        coupling={"c": ("bool", [Rule(when={"a": [1, 2]}, law={True: 1})])},
        next={
            "x": [
                Rule(when={"a": 0}, given=["q"], law=lambda q: {True: q, False: 1 - q}),
                Rule(given=["p"], law=lambda p: {True: p, False: 1 - p}),
            ]
        },
        reward=[Term(when={"x": True}, value=1)],
        unavailable=[Term(when={"a": 0}, value=1)],
        discount=GAMMA,
    )
    assert [factor.name for factor in pacmdp.describe(family).unknowns.factors] == ["p"]
    assert pacmdp.run(family, algorithm="d-pel", delta=0.1, steps=5).agent.allowed_actions(0) == (1, 2)


@pytest.mark.parametrize("seed", [1, 2, 4])
@pytest.mark.parametrize(
    ("algorithm", "options"),
    [*RUNS[:5], ("f-rmax", {"m": 1, "known_rewards": False}), ("f-rmax", {"m": 1, "flat": True})],
)
def test_kernels_take_the_exact_agents_steps_on_rules(tmp_path, seed, algorithm, options):
    generator, path = random.Random(seed), tmp_path / "run.jsonl"

    def law(*_):
        p = F(generator.randint(1, 3), 4)
        return {True: p, False: 1 - p}

    model = RuleModel(
        state={"x": "bool", "y": "bool"},
        actions={"a": range(3)},
        next={"x": [Rule(given=["a", "y"], law=law)], "y": [Rule(given=["a"], law=law)]},
        reward=[Term(when={"x'" if seed % 2 else "x": True}, value=1)],
        terminal=[{"x'": True, "y'": True, "a": 2}] * (seed % 3 == 1),
        unavailable=[Term(when={"a": 0, "x": False}, value=1), Term(when={"a": 1, "y": True}, value=1)],
        discount=GAMMA,
    )
    pacmdp.simulate(model, algorithm=algorithm, runs=1, steps=40, seed=seed, trace=path, workers=1, **options)
    agent = read_settings(model, algorithm, options).agent(model)
    for _, step in read_trace(path, model, tolerance=F(0), needs_coupling=False):
        assert step.action == agent.act(step.state)
        expected = [math.nan if q == -math.inf else float(q) for q in agent.q_values(step.state)]
        assert step.q == pytest.approx(expected, abs=1e-6, nan_ok=True)
        agent.observe(step)
