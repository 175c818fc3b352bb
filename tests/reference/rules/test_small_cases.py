"""Rule-based and listed models small enough to work out by hand, and the exact edges of their limits."""

from fractions import Fraction as F
from operator import add
from types import SimpleNamespace

import pytest

from pacmdp import (
    FactoredModel,
    InputError,
    ListedFamily,
    Rule,
    RuleFamily,
    RuleModel,
    TableModel,
    Term,
    load,
)
from pacmdp.reference.environment import Environment
from pacmdp.reference.errors import LimitError, ModelError
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models import dependency, listed
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.rules import boxes, cells, extremes, family, system

BIT = {"a": "bool"}
THIRD = Rule(law=bernoulli("1/3"))
COINS = {"c": ("bool", [THIRD]), "d": ("bool", [THIRD])}


def model(**changes):
    return RuleModel(
        **{"state": {"x": "bool", "y": "bool"}, "actions": BIT, "next": {}, "reward": []} | changes
    )


def factored(**changes):
    return FactoredModel(
        **{"state": {"x": range(3)}, "actions": BIT, "dependency": lambda s, a, _: s["x"]} | changes
    )


def biased(rules, **changes):
    settings = {"parameters": {"p": [F(1, 4), F(1, 2)]}, "state": {"x": "bool"}, "actions": BIT, "reward": []}
    return RuleFamily(**settings | changes, next={"x": rules})


def test_masks():
    for mask in range(1, 32):
        positions = [position for position in range(5) if mask // 2**position % 2]
        assert (boxes.members(mask), boxes.lowest(mask)) == (positions, positions[0])
        assert boxes.mask_of(positions * 2) == mask
    assert boxes.split({0: 0b011}, {0: 0b110, 1: 0b01}, [3, 2]) == ({0: 2, 1: 1}, [{0: 1}, {0: 2, 1: 2}])


def test_a_budget_can_be_spent_to_its_last_step():
    budget = boxes.Budget(3, "here", "counting")
    budget.spend(2)
    budget.spend()
    with pytest.raises(LimitError, match="more than 3 steps"):
        budget.spend()
    with pytest.raises(LimitError):
        boxes.disjoint_projection([{0: 1}, {0: 2}, {0: 4}], [0], [3], boxes.Budget(2, "here", "counting"))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: model(next={"x": [1]}), "rule 1: 1 is not a Rule"),
        (lambda: model(reward=[Term(value=1), 1]), "term 2: "),
        (lambda: model(terminal=[{"x": True}, {"z": 0}]), "case 2: "),
        (lambda: model(next={"x": [Rule(given="x")]}), "distinct names"),
        (lambda: model(next={"x": [Rule(given=["y'"])]}), r"Use only state variables, action variables\.$"),
        (lambda: model(reward=None).outcomes(0, 0), "structure-only"),
        (lambda: model(start={"z": 0}), "no such variable"),
        (lambda: biased([], parameters={}), "there are none"),
        (lambda: biased([Rule(given=["p"], law=lambda p: {True: 2 * p})]), "p=0.25"),
        (lambda: biased([]).true_model(), "not given"),
        (lambda: factored(state={}), "no variables"),
        (lambda: factored(identifiers={"x": []}), "has none"),
        (lambda: factored(identifiers={"x": [0], "z": [0]}), "no such variable"),
        (lambda: factored().mean_reward(0, 0), "no reward"),
        (lambda: factored().outcomes(0, 0), "structure-only"),
        (lambda: TableModel([[]]), "empty"),
        (lambda: TableModel([[[(1, -1, 0)]]]), "no state -1"),
    ],
)
def test_what_is_malformed_or_missing_is_named(make, message):
    with pytest.raises(ModelError, match=message):
        make()


@pytest.mark.parametrize(
    ("module", "limit", "needed", "job"),
    [
        (dependency, "MAX_ENUMERATED_PAIRS", 6, lambda: factored().structure()),
        (
            listed,
            "MAX_COMPARED_LAWS",
            12,
            lambda: ListedFamily(dict.fromkeys("ab", TableModel([[[(1, 0, 0)]] * 2] * 3))).rival_laws(
                joint=True
            ),
        ),
        (family, "MAX_STEP_OUTCOMES", 8, lambda: biased([THIRD], coupling=COINS).likelihoods(0, 0)),
        (system, "MAX_LISTED_OUTCOMES", 4, lambda: model(coupling=COINS).outcomes_into(0, 0, 0)),
        (extremes, "MAX_TABLE", 4, lambda: model(reward=[Term(given=["x", "y"], value=add)]).reward_cover()),
        (
            extremes,
            "MAX_ENTRIES",
            6,
            lambda: model(
                reward=[Term(given=["x", "y"], value=add), Term(given=["a"], value=int)]
            ).reward_cover(),
        ),
    ],
)
def test_a_limit_admits_work_of_exactly_its_size(module, limit, needed, job, monkeypatch):
    monkeypatch.setattr(module, limit, needed)
    assert job()
    monkeypatch.setattr(module, limit, needed - 1)
    with pytest.raises(LimitError):
        job()


def test_the_largest_built_in_sizes():
    for name, largest in [("sysadmin", "10,000"), ("needle-bandit", "300")]:
        with pytest.raises(InputError, match=f"at most {largest}"):
            load(f"{name}:10001")
    assert load("needle-bandit:1").parameters.size == 1


def test_integer_weights_over_a_coupling_an_ending_and_a_full_memory(monkeypatch):
    monkeypatch.setattr("pacmdp.reference.rules.boxes._MOST_REMEMBERED", 1)
    follows = Rule(given=["c"], law=lambda c: bernoulli("1/2" if c else "1/5"))
    found = model(coupling=COINS, next={"x": [follows]}, terminal=[{"a": True, "x'": True}])
    # x' is true with chance 1/3 * 1/2 + 2/3 * 1/5 = 3/10, and y keeps its value.
    for action, expected in [(0, {1: 7, 3: 3}), (1, {1: 7})]:
        successors, shares, total = found.successor_weights(1, action)
        assert (dict(zip(successors, shares, strict=True)), total) == (expected, 10)
    assert [found.ends(1, action, after) for action in (0, 1) for after in (1, 3)] == [
        False,
        False,
        False,
        True,
    ]


def test_a_table_lists_and_draws_its_own_outcomes():
    table = TableModel([[[("1/4", 0, 1), ("1/4", 1, 2), ("1/2", 1, 3, True)]], [[(1, 1, 0)]]], name="two")
    assert (
        table.outcomes_into(0, 0, 1)
        == table.outcomes_into(0, 0, 1, 0)
        == [Outcome(2, 1), Outcome(3, 1, True)]
    )
    with pytest.raises(InputError, match="coupling"):
        table.outcomes_into(0, 0, 1, 1)
    assert table.sample(0, 0, max) == Outcome(3, 1, True)
    assert table.transition(0, 0) == {0: F(1, 4), 1: F(1, 4), -1: F(1, 2)}
    assert (table.ends(0, 0, 1), repr(table)) == (False, "<TableModel 'two'>")


def test_a_law_is_checked_under_a_parameter_that_chooses_its_rule():
    broken = Rule(given=["x"], law=lambda x: {True: 2})
    with pytest.raises(ModelError, match="rule 2"):
        biased([Rule(when={"p": F(1, 4)}, law={True: 1}), broken])


def test_a_coupling_variable_with_one_structure_only_rule_counts_as_random():
    copy = [Rule(given=["c"], law=lambda c: {c: 1})]
    partial = {"c": ("bool", [Rule(when={"a": True}, law={True: 1}), Rule()])}
    with pytest.raises(InputError, match="Assumption 1"):
        model(coupling=partial, next={"x": copy, "y": copy}).structure()


def test_terms_that_cancel_do_so_only_while_their_tables_can_be_joined(monkeypatch):
    terms = [Term(given=["x", "y"], value=lambda x, y: int(x)), Term(given=["x", "a"], value=lambda x, a: -x)]
    terms += [Term(given=["y", "a"], value=lambda y, a: 0)]
    monkeypatch.setattr(extremes, "MAX_TABLE", 8)
    assert model(reward=terms).reward_cover() == RewardScale(0, 0)
    monkeypatch.setattr(extremes, "MAX_TABLE", 7)
    assert model(reward=terms).reward_cover() == RewardScale(-1, 1)


def test_a_term_too_large_to_list_counts_with_its_bounds(monkeypatch):
    monkeypatch.setattr(extremes, "MAX_TABLE", 0)
    terms = [Term(given=["x"], value=lambda x: 2 + x, bounds=(2, 3)), Term(when={"y": True}, value=5)]
    assert model(reward=terms).reward_cover() == RewardScale(2, 8)
    assert [model(reward=terms).mean_reward(state, 0) for state in range(4)] == [2, 7, 3, 8]


def test_the_narrowest_range_of_each_kind_of_model():
    table = TableModel([[[("1/2", 0, 1), ("1/2", 0, 3)]]])
    assert [table.narrowest_range(means=means) for means in (True, False)] == [
        RewardScale(2, 2),
        RewardScale(1, 3),
    ]
    counter = factored(reward=lambda s, a: s["x"], reward_range=(0, 2))
    assert counter.narrowest_range(means=True) == RewardScale(0, 2)
    coin = model(coupling=COINS, reward=[Term(when={"c": True}, value=3)])
    assert [coin.narrowest_range(means=means) for means in (True, False)] == [
        RewardScale(1, 1),
        RewardScale(0, 3),
    ]


def test_a_draw_with_a_structure_only_rule_is_not_checked_until_it_is_used():
    sketch = model(next={"x": [Rule(when={"a": True}, given=["y"], law=lambda y: {y: 1}), Rule()]})
    assert sketch.transition(1, 1) == {3: 1}
    with pytest.raises(ModelError, match="structure-only"):
        sketch.transition(1, 0)


def test_each_coupling_variable_is_pruned_before_the_next_is_listed(monkeypatch):
    monkeypatch.setattr(system, "MAX_LISTED_OUTCOMES", 2)
    copies = {name: [Rule(given=[coin], law=lambda side: {side: 1})] for name, coin in ["xc", "yd"]}
    assert model(coupling=COINS, next=copies).outcomes_into(0, 0, 2) == [Outcome(0, 2, False, 2)]


def test_a_law_is_worked_out_once_for_each_value_of_what_it_reads(monkeypatch):
    asked, means = [], []
    found = model(
        next={"x": [Rule(given=["y"], law=lambda y: asked.append(y) or {y: 1})]},
        reward=[Term(given=["x"], value=lambda x: means.append(x) or 1)],
    )
    assert [found.mean_reward(*pair) for pair in found.pairs()] == [1] * 8
    assert asked == means == [False, True]
    monkeypatch.setattr("pacmdp.reference.rules.boxes._MOST_REMEMBERED", 1)
    found = model(reward=[Term(given=["y"], value=lambda y: means.append(y) or 1)])
    assert [found.mean_reward(state, 0) for state in range(4)] == [1] * 4
    assert means == [False, True] * 3


@pytest.mark.parametrize(("coins", "draws"), [(4, 1), (5, 7)])
def test_up_to_six_variables_are_drawn_at_once(coins, draws):
    """A seed gives the same run only while the generator is asked the same questions."""
    asked = []
    source = SimpleNamespace(getrandbits=lambda bits: asked.append(bits) or 0)
    fair = {f"c{k}": ("bool", [Rule(law=bernoulli("1/2"))]) for k in range(coins)}
    Environment(model(coupling=fair), source).step(0, 0)
    assert (len(asked), sum(asked)) == (draws, coins)


def test_every_factor_needs_an_identifier():
    with pytest.raises(ModelError, match="has none"):
        factored(state={"x": range(3), "y": "bool"}, identifiers={"x": [0]})


def test_a_model_without_rewards_has_no_range():
    assert model(reward=None).narrowest_range(means=True) is None
    assert factored().reward_cover() is None


def test_the_range_is_narrowed_only_while_every_outcome_can_be_listed(monkeypatch):
    # 8 pairs, with 4 outcomes each.
    coin = model(coupling=COINS, reward=[Term(when={"c": True}, value=3)])
    for limit, expected in [(32, RewardScale(1, 1)), (31, RewardScale(0, 3)), (7, RewardScale(0, 3))]:
        monkeypatch.setattr(system, "MAX_LISTED_OUTCOMES", limit)
        assert coin.narrowest_range(means=True) == expected


def test_only_a_term_that_reads_a_draw_makes_the_reward_random():
    terms = [Term(when={"x": True}, value=1), Term(when={"y'": True}, value=1)]
    assert [model(reward=terms[:count]).pays_its_mean for count in (1, 2)] == [True, False]


def test_variations_spend_one_step_each():
    def listed_within(steps):
        return list(cells.variations({0: 5}, [1], [range(2)], boxes.Budget(steps, "here", "listing")))

    assert listed_within(2) == [{0: 5, 1: 0}, {0: 5, 1: 1}]
    with pytest.raises(LimitError):
        listed_within(1)


def test_b_min_past_its_limit_is_refused_where_a_coupling_variable_joins_the_draws(monkeypatch):
    rule = Rule(given=["p", "c"], law=lambda p, c: bernoulli(p if c else p / 2))
    joined = biased([rule], coupling=COINS)
    monkeypatch.setattr(family, "MAX_COMPARED_OUTCOMES", 11)
    assert len(list(joined.rival_laws(joint=False))) == 2
    with pytest.raises(LimitError):
        list(joined.rival_laws(joint=True))


def test_a_partly_structure_only_model_falls_back_on_its_cover():
    sketch = model(coupling=COINS, next={"x": [Rule()]}, reward=[Term(when={"c": True}, value=3)])
    assert sketch.narrowest_range(means=True) == RewardScale(0, 3)


def test_a_draw_that_reads_no_parameter_is_a_factor_of_the_first_component():
    found = biased([THIRD], parameters={"p": [0, 1], "q": [0]}).likelihoods(0, 0)
    assert found == {Outcome(0, 1): [[F(1, 3)] * 2, [1]], Outcome(0, 0): [[F(2, 3)] * 2, [1]]}


def test_an_outcome_that_a_parameter_rules_out_has_the_factor_zero():
    found = biased([Rule(given=["p"], law=bernoulli)], parameters={"p": [0, F(1, 3)]}).likelihoods(0, 0)
    assert found == {Outcome(0, 0): [[1, F(2, 3)]], Outcome(0, 1): [[0, F(1, 3)]]}
