"""Each order of the axes gives the same model, and a guess is never silent."""

from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import check, from_arrays, load, run

ORDERS = {"A,S,S": "ast", "S,A,S": "sat", "S,S,A": "sta"}


def arrays(layout, actions):
    """Two states. Action a leads from s to state 0 with chance (1 + 2a + s)/8, and pays 100a + 10s + s'."""
    a, s, after = np.indices((actions, 2, 2))
    chance = (1 + 2 * a + s) / 8
    both = np.where(after == 0, chance, 1 - chance), 100 * a + 10 * s + after
    return [np.einsum(f"ast->{ORDERS[layout]}", each) for each in both]


def assert_is_that_model(model):
    for s, a in model.pairs():
        chance = F(1 + 2 * a + s, 8)
        assert model.transition(s, a) == {0: chance, 1: 1 - chance}
        assert model.mean_reward(s, a) == 100 * a + 10 * s + 1 - chance


@pytest.mark.parametrize("layout", ORDERS)
def test_a_shape_that_tells_needs_no_name_and_no_note(layout):
    model = from_arrays(*arrays(layout, 3))
    assert_is_that_model(model)
    assert (model.actions.size, model.notes) == (3, ())


@pytest.mark.parametrize("layout", ORDERS)
def test_a_named_layout_is_taken(layout, tmp_path):
    P, R = arrays(layout, 2)
    np.savez(tmp_path / "cube.npz", P=P, R=R, layout=f"({layout.lower()})")
    for model in (from_arrays(P, R, layout=layout), load(tmp_path / "cube.npz")):
        assert_is_that_model(model)
        assert f"({layout}), as named" in model.notes[0]


@pytest.mark.parametrize(("rewards", "read"), [([0, 1], "R[s]"), (np.eye(2), "R[s, a]")])
def test_a_guess_is_stated_with_the_way_to_overrule_it(rewards, read):
    (note,) = from_arrays(arrays("S,A,S", 2)[0], rewards).notes
    assert all(part in note for part in (read, "P as P[a, s, s']", 'layout="S,A,S"'))


@pytest.mark.parametrize("dtype", [float, np.float32, str])
def test_row_sums_tell_where_the_next_state_is(dtype):
    P, R = arrays("S,S,A", 2)
    model = from_arrays(P.astype(dtype), R)
    assert_is_that_model(model)
    assert "(S,S,A), the only layout whose rows sum to 1" in model.notes[0]


def test_a_verdict_on_a_trace_states_the_guess(tmp_path):
    model = from_arrays(*arrays("A,S,S", 2), discount="1/2")
    settings = {"algorithm": "f-rmax", "m": 1, "trace": tmp_path / "run.jsonl"}
    run(model, steps=10, **settings)
    assert "(A,S,S)" in check(model, **settings).notes[0]
