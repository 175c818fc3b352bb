"""Coupling variables that read earlier ones, against chances worked out by hand."""

from fractions import Fraction

import pytest

from pacmdp.reference.errors import ModelError, NoGuaranteeError
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.model import RuleModel

CLOUD = "bool", [Rule(given=["wet"], law=lambda wet: bernoulli("3/4" if wet else "1/2"))]
RAIN = "bool", [Rule(given=["cloud"], law=lambda cloud: bernoulli("1/3" if cloud else 0))]


def copy_of(name):
    return [Rule(given=[name], law=lambda value: {value: 1}, most_values=1)]


def weather(next_rules, **coupling):
    return RuleModel(
        state={"wet": "bool", "dark": "bool"},
        actions={"wait": [0]},
        coupling=coupling or {"cloud": CLOUD, "rain": RAIN},
        next=next_rules,
        reward=[Term(when={"rain": True}, value=6)],
    )


def test_a_later_draw_follows_the_earlier_one():
    model = weather({"wet": copy_of("rain"), "dark": copy_of("cloud")})
    expected = {0b00: Fraction(1, 2), 0b01: Fraction(1, 3), 0b11: Fraction(1, 6)}
    successors, weights, total = model.successor_weights(0, 0)
    assert model.transition(0, 0) == expected
    assert {
        after: Fraction(weight, total) for after, weight in zip(successors, weights, strict=True)
    } == expected
    assert [model.mean_reward(state, 0) for state in (0b00, 0b10)] == [1, Fraction(3, 2)]
    assert model.outcomes_into(0, 0, 0b10) == []
    factors = model.declared_tree.structure().factors
    assert [(each.values, each.components) for each in factors] == [(2, 2), (2, 2), (1, 2), (1, 2)]


def test_a_common_cause_breaks_independence():
    with pytest.raises(NoGuaranteeError, match=r"cloud.*feeds both"):
        weather({"wet": copy_of("rain"), "dark": copy_of("cloud")}).structure()


def test_strehls_components_see_through_the_chain():
    model = weather({"wet": copy_of("rain")})
    assert model.structure().factors[0].components == 2
    assert model.dependencies(0b00, 0)[0] != model.dependencies(0b10, 0)[0]


def test_only_earlier_ones_can_be_read():
    with pytest.raises(ModelError, match="declared earlier"):
        weather({}, rain=RAIN, cloud=CLOUD)


def test_a_broken_promise_of_few_values_is_refused():
    with pytest.raises(ModelError, match="2 values have a chance"):
        weather({"wet": [Rule(law=lambda: bernoulli("1/2"), most_values=1)]})
