"""Planning in floats on products of draws, against the exact solver."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from command import document
from command import pacmdp as command
from random_products import random_product

import pacmdp
from pacmdp import InputError, Rule, RuleModel, Term
from pacmdp.reference.planning.products import product_graph
from pacmdp.reference.planning.tabulate import tabulate


def assert_within_error(model, **options):
    exact, near = pacmdp.solve(model, **options), pacmdp.solve(model, approximate=True, **options)
    assert list(near.values) == list(exact.values)
    assert abs(F(near.start_value) - exact.start_value) <= near.error
    for state, value in exact.values.items():
        assert abs(F(near.values[state]) - value) <= near.error
        finite = [(q, own) for q, own in zip(near.q[state], exact.q[state], strict=True) if math.isfinite(q)]
        assert all(abs(F(q) - own) <= near.error for q, own in finite)
        if exact.optimal_actions:
            best = {each for each in exact.optimal_actions[state] if math.isfinite(near.q[state][each])}
            assert best and best <= set(near.candidate_actions[state])
    return near


@pytest.mark.parametrize("seed", range(30))
def test_random_products(seed):
    model = random_product(seed, coupling=seed % 2)
    assert assert_within_error(model).error < 1e-10
    assert_within_error(model, policy=lambda state: dict.fromkeys(model.available(state)[-1:], 1))
    assert_within_error(model, horizon=3, gamma=1)
    reached = product_graph(model).reached(model.start)
    assert np.flatnonzero(reached).tolist() == list(tabulate(model, model.start))


@pytest.mark.parametrize("name", ["sysadmin:5", "queue", "riverswim", "gym:FrozenLake-v1", "tandem-queues"])
@pytest.mark.parametrize("options", [{}, {"policy": "uniform"}, {"gamma": "0.9999"}, {"gamma": 0}], ids=str)
def test_known_models(name, options):
    assert_within_error(name, **{"gamma": "0.9"} | options)


def counter(size, law, reward=1):
    return RuleModel(
        state={"x": range(size)},
        actions={"go": "bool"},
        start={"x": 0},
        next={"x": [Rule(when={"go": True}, given=["x"], law=law)]},
        reward=[Term(when={"x": 2, "go": True}, value=reward), Term(when={"go": False}, value=-1)],
        check_laws=False,
    )


@pytest.mark.parametrize("reward", [1, "1e30", "-1e30"])
def test_a_long_cycle_which_extrapolation_cannot_speed_up(reward):
    assert_within_error(counter(200, lambda x: {(x + 1) % 200: 1}, reward), gamma="0.99")


def test_a_rule_may_fail_only_where_the_start_cannot_go():
    near = pacmdp.solve(counter(5, lambda x: {(x + 1) % 3: 1 + (x == 4)}), gamma="0.5", approximate=True)
    assert near.values == pytest.approx({0: 2 / 7, 1: 4 / 7, 2: 8 / 7})
    with pytest.raises(InputError, match="x=4"):
        pacmdp.solve(counter(5, lambda x: {(x + 1) % 5: 1 + (x == 4)}), gamma="0.5", approximate=True)


def test_a_ring_past_the_exact_limits_has_the_values_of_its_independent_machines():
    """Where nothing is rebooted and a neighbour plays no part, V is a sum over the machines."""
    names = [f"m{k}" for k in range(15)]
    model = RuleModel(
        state=dict.fromkeys(names, "bool"),
        actions={"wait": [0]},
        next={name: [Rule(when={name: True}, law={True: "0.75", False: "0.25"})] for name in names},
        reward=[Term(when={name: True}, value=1) for name in names],
    )
    near = pacmdp.solve(model, gamma="0.8", approximate=True)
    assert all(abs(near.values[state] - 2.5 * state.bit_count()) <= near.error for state in range(2**15))
    assert near.error < 1e-9


def test_the_command():
    found = document("solve sysadmin:3 --approximate")
    assert abs(F(found["start_value"]) - F(2763873579415, 51478074913)) <= found["error"] < 1e-9
    assert found["candidate_actions"][0] == [1, 2, 3]
    assert "error: at most" in command("solve riverswim --approximate --policy 0").out


def test_too_many_states_are_refused():
    with pytest.raises(InputError, match="pacmdp bound"):
        pacmdp.solve("sysadmin:40", approximate=True)
