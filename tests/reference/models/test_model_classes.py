from fractions import Fraction

import pytest

from pacmdp.reference.errors import InputError, LimitError, ModelError
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models.base import END, Outcome
from pacmdp.reference.models.dependency import FactoredModel
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Factor

HALF = Fraction(1, 2)


def paying(*rewards, ends=False, **settings):
    """One state and one action, which pays each of `rewards` with equal chance."""
    return TableModel([[[(Fraction(1, len(rewards)), 0, reward, ends) for reward in rewards]]], **settings)


def parity(bits=3, **changes):
    """Each bit's law depends on the parity of all of them, which no small DBN expresses."""
    arguments = {
        "state": {f"b{number}": "bool" for number in range(bits)},
        "actions": {"push": "bool"},
        "dependency": lambda state, action, factor: sum(state.values()) % 2,
        "law": lambda factor, odd: bernoulli("1/4" if odd else 1),
        "reward": lambda state, action: sum(state.values()) - action["push"],
    }
    return FactoredModel(**arguments | changes)


def test_a_table_merges_successors_and_keeps_their_rewards():
    model = TableModel([[[(0.25, 1, 4), (0.25, 1, 0), (0.5, 0, 2, True), (0, 0, 99)]], [[(1, 1, 0)]]])
    assert model.transition(0, 0) == {1: HALF, END: HALF}
    assert model.mean_reward(0, 0) == 2
    assert model.reward_cover() == RewardScale(0, 4)
    assert model.structure().factors == (Factor("state", values=3, components=2),)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([], "empty"),
        ([[[(0.9, 0, 0)]]], "state 0, action 0: the probabilities sum to '?0.9"),
        ([[[(1, 1, 0)]]], "no state 1"),
        ([[[(1, -1, 0)]]], "no state -1"),
        ([[[(1, 0)]]], "not an outcome"),
        ([[[(1, 0, float("nan"))]]], "not a finite number"),
        ([[[(1, 0, 0)]], []], "state 1: no action is available"),
    ],
)
def test_a_malformed_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        TableModel(table)


@pytest.mark.parametrize(
    ("model", "requested", "means", "expected"),
    [
        (paying("1/4", "1/2"), None, True, (0, 1)),
        (paying(2, 6), None, True, (2, 6)),
        (paying(-2, -1, ends=True), None, True, (-2, 0)),
        (paying(2, 6, reward_range=(0, 10)), None, False, (0, 10)),
        (paying(2, 6, reward_range=(0, 10)), (1, 7), False, (1, 7)),
        (paying(2, 6), (3, 5), True, (3, 5)),
        (parity(reward=None), None, True, (0, 1)),
        (parity(reward=None), (0, 5), True, (0, 5)),
    ],
)
def test_the_reward_range(model, requested, means, expected):
    assert reward_range(model, requested and RewardScale(*requested), means=means) == RewardScale(*expected)


@pytest.mark.parametrize(
    ("model", "requested", "means", "message"),
    [
        (paying(2, 6), (3, 5), False, r"rewards that can be paid is \[2, 6\]"),
        (paying(2, 6), (0, 3), True, r"mean rewards is \[4, 4\]"),
        (paying(2, 6, reward_range=(0, 1)), None, True, "too narrow"),
        (paying(-2, -1, ends=True), (-2, -1), True, "leaves out 0"),
        (parity(40, reward_range=(-1, 40)), (0, 1), True, "too narrow"),
    ],
)
def test_a_reward_range_that_voids_the_guarantee_is_refused(model, requested, means, message):
    with pytest.raises(InputError, match=message):
        reward_range(model, requested and RewardScale(*requested), means=means)


def test_a_dependency_function_is_enumerated():
    model = parity()
    assert [factor.components for factor in model.structure().factors] == [2, 2, 2]
    assert model.reward_cover() == RewardScale(-1, 3)
    assert model.outcomes(0b011, 1) == {Outcome(1, 0b111): 1}
    assert model.transition(0b001, 0) == {s: Fraction(3 ** (3 - s.bit_count()), 64) for s in range(8)}


def test_a_large_dependency_function_needs_its_identifiers_and_range():
    with pytest.raises(LimitError, match="identifiers"):
        parity(40).structure()
    with pytest.raises(LimitError, match="reward_range"):
        parity(40).reward_cover()
    assert parity(40, identifiers={f"b{number}": [0, 1] for number in range(40)}).structure().N == 80


def test_what_a_dependency_function_declares_is_checked_on_use():
    with pytest.raises(ModelError, match="not listed"):
        parity(1, identifiers={"b0": [0]}).dependencies(1, 0)
    with pytest.raises(ModelError, match="outside"):
        parity(reward_range=(0, 1)).mean_reward(0b111, 0)
    with pytest.raises(ModelError, match="structure-only"):
        parity(law=None).outcomes(0, 0)


def test_a_listed_family_covers_all_its_members():
    poor, rich = paying(0, 2, discount=0.5), paying(3, 9, ends=True, discount=0.5)
    family = ListedFamily({"poor": poor, "rich": rich}, actual="rich")
    assert family.true_model() is rich
    assert (family.discount, family.parameter_sets(), family.can_terminate) == (HALF, (2,), True)
    assert family.reward_cover() == RewardScale(0, 9)
    assert family.narrowest_range(means=True) == RewardScale(1, 6)
    assert family.structure().factors == (Factor("state", values=2, components=1),)
    assert list(family.rival_laws(joint=True)) == [[poor.outcomes(0, 0), rich.outcomes(0, 0)]]


@pytest.mark.parametrize(
    "member", [parity(40, reward_range=(-1, 40)), parity(reward=None, reward_range=(-1, 40))]
)
def test_a_listed_family_keeps_the_range_that_a_member_only_declares(member):
    assert reward_range(ListedFamily({1: member, 2: member}), None, means=False) == RewardScale(-1, 40)


@pytest.mark.parametrize(
    ("models", "message"),
    [({}, "not a domain"), ({1: paying(0), 2: parity()}, "variables differ"), ({1: [[]]}, "not a model")],
)
def test_a_malformed_listed_family_is_refused(models, message):
    with pytest.raises(InputError, match=message):
        ListedFamily(models)
