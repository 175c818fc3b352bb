"""Trees of draws, against each model's own joint law and against counts made by hand."""

import pickle
import random
from collections import Counter
from fractions import Fraction as F
from pathlib import Path

import pytest

import pacmdp
from pacmdp import InputError, Rule, RuleFamily, RuleModel, Term
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.environment import step_of
from pacmdp.reference.models.base import acting_model
from pacmdp.reference.models.trees import Component, Leaf
from pacmdp.reference.models.views import FactoredTree, FlatTree, OutcomeTree, leaf_of, own_tree

EXAMPLES = Path(__file__).parents[3] / "examples" / "models"
SOURCES = ["sysadmin:3", "riverswim", "queue", "needle-bandit:3", "tandem-queues"]
SOURCES += ["markov-bandits", "gym:FrozenLake-v1", EXAMPLES / "queue.toml", EXAMPLES / "sysadmin.toml"]
WALK = """
discount = 0.5
reward = [ { per = ["x'"], value = 1 } ]
[parameters]
%s
[state]
x = { min = 0, max = 9 }
[actions]
go = "bool"
[next]
x = [ %s ]
"""
STEPS = """{ when = { go = true, x = { max = 8 } }, add = { 1 = "p", 0 = "rest" } },
           { when = { go = false, x = { min = 1 } }, add = { -1 = "rest", 0 = "p" } }"""


def paths(tree, node, chance=F(1), draws=()):
    if isinstance(node, Leaf):
        yield node, chance, draws
        return
    unknown = isinstance(node.source, Component)
    for outcome, p in (tree.true_law(node.source) if unknown else node.source).items():
        assert outcome in tree.outcomes_of(node.source)
        yield from paths(tree, node.branch(outcome), chance * p, draws + ((node.source, outcome),) * unknown)


def shape(problem):
    structure = own_tree(problem).structure()
    return [(each.name, each.values, each.components) for each in structure.factors], structure.most_draws


def check_tree(problem, tree, *, means):
    truth, structure, used, deepest = acting_model(problem), tree.structure(), set(), 0
    for pair in list(problem.pairs())[:210]:
        found, expected = Counter(), Counter()
        walked = list(paths(tree, tree.root(*pair)))
        for leaf, chance, draws in walked:
            found[leaf] += chance
            used.update(component for component, _ in draws)
            deepest = max(deepest, sum(structure.factors[each.factor].values > 1 for each, _ in draws))
        for outcome, chance in truth.outcomes(*pair).items():
            leaf = leaf_of(outcome)._replace(**{"reward": truth.mean_reward(*pair)} if means else {})
            expected[leaf] += chance
            assert (leaf, tuple(tree.observed(step_of(*pair, outcome)))) in {(a, c) for a, _, c in walked}
        assert found == expected
    for number, factor in enumerate(structure.factors):
        own = [each for each in used if each.factor == number]
        assert len(own) <= factor.components
        assert all(len(tree.possible(each)) <= factor.values and tree.describe(each) for each in own)
    assert deepest <= structure.most_draws
    return deepest


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: Path(source).name)
def test_each_tree_has_the_law_of_its_model(source):
    problem = pacmdp.load(source)
    assert check_tree(problem, own_tree(problem), means=False) == shape(problem)[1]
    check_tree(problem, FlatTree(problem), means=True)
    check_tree(problem, OutcomeTree(problem), means=False)
    if not problem.is_flat and source != "tandem-queues":
        check_tree(problem, FactoredTree(problem), means=True)


@pytest.mark.parametrize("seed", range(40))
def test_random_models_with_coupling_and_shared_chances(seed):
    pick = random.Random(seed).choice
    chance = lambda: pick(['"p"', '"q"', "0.25", "1"] if seed % 4 else ["0.5", "0.25", "1"])  # noqa: E731

    def rules(names):
        first = f"{{ when = {{ {pick(names)} = {pick(['true', 'false'])} }}, p = {chance()} }}"
        table = f'{{ given = ["{pick(names)}"], table = [[false, {chance()}], [true, {chance()}]] }}'
        return f"[ {first}, {table} ]"

    declared = pick(['{ values = "any", actual = 0.3 }', "{ values = [0.1, 0.3], actual = 0.3 }"])
    problem = parse_toml(
        f"""reward = [ {{ when = {{ u = true, "y'" = true }}, value = 1 }} ]
        terminal = [ {{ when = {{ "x'" = true, "y'" = false }} }} ]
        parameters = {{ p = {declared}, q = {{ values = [0.5, 0.6], actual = {pick([0.5, 0.7])} }} }}
        state = {{ x = "bool", y = "bool" }}
        actions = {{ a = "bool" }}
        coupling.u = {{ values = "bool", rules = {rules("xya")} }}
        next.x = {rules("xyau")}
        next.y = {rules("xyau")}""",
        "random",
    )
    check_tree(problem, own_tree(problem), means=False)
    check_tree(problem, OutcomeTree(problem), means=False)


def test_sizes_counted_by_hand():
    rates = [("lam", 2, 1), ("mu1", 2, 1), ("mu2", 2, 1)]
    assert shape(pacmdp.load("queue")) == (rates, 2)
    assert shape(pacmdp.load("tandem-queues")) == (rates, 3)
    assert shape(pacmdp.load("needle-bandit:10")) == ([("win", 2, 10)], 1)
    assert shape(pacmdp.load("riverswim")) == ([("position", 3, 12)], 1)
    assert shape(pacmdp.load("gym:FrozenLake-v1")) == ([("state", 3, 64)], 1)
    assert shape(pacmdp.load("gym:Taxi-v4")) == ([("state", 1, 3000)], 0)
    factors, draws = shape(pacmdp.load("markov-bandits"))
    assert (factors[:2], len(factors), draws) == ([("heat1", 2, 1), ("0.5 heat1", 2, 1)], 6, 1)


@pytest.mark.parametrize("declared", ['"any"', '{ values = "any" }', "[0.2, 0.4]"])
def test_a_name_is_one_unknown_wherever_it_stands(declared):
    walk = parse_toml(WALK % (f"p = {declared}", STEPS), "walk")
    assert shape(walk) == ([("p", 2, 1)], 1)
    with pytest.raises(InputError, match="actual value"):
        pacmdp.solve(walk)


def test_a_parameter_that_chooses_the_rule_gives_components_of_their_own():
    rules = "{ when = { p = 0.2, go = true }, set = 9 }, { when = { go = true }, set = 0 }"
    assert shape(parse_toml(WALK % ("p = [0.2, 0.4]", rules), "walk")) == ([("x", 2, 1)], 1)


def test_a_function_that_needs_the_number_is_not_shared():
    def law(arm, p):
        return {True: p**arm, False: 1 - p**arm}

    declared = {"state": {"won": "bool"}, "actions": {"arm": [1, 2]}, "actual": {"p": 0.5}}
    declared |= {"next": {"won": [Rule(given=["arm", "p"], law=law)]}, "reward": [Term(value=1)]}
    for model in (
        RuleModel(parameters={"p": "any"}, **declared),
        RuleFamily(parameters={"p": [0.5]}, **declared),
    ):
        assert shape(model) == ([("won", 2, 2)], 1)
        check_tree(model, own_tree(model), means=False)


def law_that_catches(p):
    try:
        return {0: F(1, 3), 1: F(1, 3), 2: F(1, 3)} if p > F(1, 2) else {0: 1}
    except TypeError:
        return {0: p, 1: 1 - p}


def law_that_tests_the_type(p):
    return {0: p / 2, 1: p / 2, 2: 1 - p} if isinstance(p, F) else {0: p, 1: 1 - p}


@pytest.mark.parametrize("law", [law_that_catches, law_that_tests_the_type])
@pytest.mark.parametrize("values", ["any", [0, F(2, 3)]])
def test_a_function_that_treats_symbols_apart_is_read_from_its_numbers(law, values):
    model = RuleModel(
        parameters={"p": values},
        actual={"p": F(2, 3)},
        state={"x": range(3)},
        actions={"a": [0]},
        next={"x": [Rule(given=["p"], law=law)]},
        reward=[],
    )
    tree = own_tree(model)
    assert tree.structure().factors[0].values == 3
    assert tree.true_law(tree.root(0, 0).source) == dict.fromkeys(range(3), F(1, 3))


def test_an_actual_value_off_the_grid_is_the_truth():
    family = parse_toml(WALK % ("p = { values = [0.2, 0.4], actual = 0.237 }", STEPS), "walk")
    assert (family.actual, family.off_grid) == (None, ("p",))
    assert family.true_model().transition(0, 1) == {1: F("0.237"), 0: F("0.763")}


@pytest.mark.parametrize(
    ("declared", "rules", "cause"),
    [
        ('p = { values = "any", actual = 1.5 }', STEPS, "not a chance"),
        ("p = { values = [0.2], actual = 1.5 }", STEPS, r"outside \[0, 1\]"),
        ('p = "all"', STEPS, "not a set of values"),
        ('p = "any"', "{ when = { p = 0.5 }, set = 0 }", "no case can be chosen"),
        ("p = { values = [0.2], actual = 0.3 }", "{ when = { p = 0.2 }, set = 0 }", "no case can be chosen"),
        ('p = "any"', '{ add = { 1 = "p", 0 = "rest" } }', "out of its range"),
    ],
)
def test_refusals(declared, rules, cause):
    with pytest.raises(InputError, match=cause):
        parse_toml(WALK % (declared, rules), "walk")


def test_only_a_reward_that_reads_an_uncertain_draw_varies():
    varying = {source for source in SOURCES[:7] if own_tree(pacmdp.load(source)).rewards_vary}
    assert varying == {"riverswim", "queue", "needle-bandit:3", "tandem-queues", "gym:FrozenLake-v1"}


def test_a_step_without_its_coupling_values_is_not_taken_for_one_with_none():
    queue = pacmdp.load("queue")
    fined = next(each for each in queue.true_model().outcomes(0, 2) if each.coupling)
    with pytest.raises(InputError, match="coupling"):
        own_tree(queue).observed(step_of(0, 2, fined)._replace(coupling=0))


@pytest.mark.parametrize(
    "source", [*SOURCES, "stock-trading", EXAMPLES / "pumps.rddl"], ids=lambda source: Path(source).name
)
def test_a_loaded_model_can_be_pickled_before_and_after_use(source):
    problem = pacmdp.load(
        source, instance=EXAMPLES / "pumps_instance.rddl" if "pumps" in str(source) else None
    )
    fresh = pickle.loads(pickle.dumps(problem))
    expected = (
        acting_model(problem).outcomes(1 % problem.states.size, 1),
        acting_model(problem).mean_reward(0, 0),
    )
    list(own_tree(problem).leaves(0, 0))
    for twin in map(acting_model, (fresh, pickle.loads(pickle.dumps(problem)))):
        assert (twin.outcomes(1 % twin.states.size, 1), twin.mean_reward(0, 0)) == expected
