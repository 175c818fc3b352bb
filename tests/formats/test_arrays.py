import io
import re
import zipfile
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp.formats import array_values, npz
from pacmdp.formats.arrays import from_arrays
from pacmdp.formats.load import load
from pacmdp.reference.errors import InputError, LimitError

P = np.array([[[0.1, 0.9, 0], [0, 1, 0], [1 / 3, 1 / 3, 1 / 3]], [[1, 0, 0], [0.7, 0, 0.3], [0, 0, 1]]])
R = np.array([[0, 1], [2, 3], [4, 0.5]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_file_is_read_exactly(path, save):
    save(path, P=P, R=R, discount=np.float32(0.95), gamma=0.5)
    model = load(path)
    assert (model.name, model.discount, model.start, model.structure().N) == ("model", F(19, 20), {0: 1}, 6)
    assert model.transition(2, 0) == dict.fromkeys(range(3), F(1, 3))
    assert model.transition(1, 1) == {0: F(7, 10), 2: F(3, 10)}
    assert model.notes == ("These arrays were not used: 'gamma'.",)


@pytest.mark.parametrize(
    ("rewards", "means"),
    [
        (R, [0, 1, 2, 3, 4, F(1, 2)]),
        ([5, 6, 7], [5, 5, 6, 6, 7, 7]),
        (np.arange(18).reshape(2, 3, 3), [F(9, 10), 9, 4, F(126, 10), 7, 17]),
    ],
)
def test_each_shape_of_reward(rewards, means):
    model = from_arrays(P, rewards)
    assert [model.mean_reward(*pair) for pair in model.pairs()] == means


@pytest.mark.parametrize("row", [[F(1, 7), F(6, 7)], ["1/7", "6/7"], [1 / 7, F(6, 7)]])
def test_fractions_and_their_text_are_kept(row):
    assert from_arrays([[row, row]], [0, 1]).transition(0, 0) == {0: F(1, 7), 1: F(6, 7)}


def test_booleans_are_zeros_and_ones():
    assert from_arrays(np.eye(2, dtype=bool)[None, ::-1], [False, True]).outcomes(1, 0) == {
        (1, 0, False, 0): 1
    }


def test_float32_thirds_need_normalising(path):
    np.savez(path, P=P.astype(np.float32), R=R)
    with pytest.raises(InputError, match=r"P\[0, 2\] \(state 2, action 0\).*1 \+ 2(\.0)?e-8.*--normalise"):
        load(path)
    model = load(path, normalise=True)
    assert model.transition(2, 0) == dict.fromkeys(range(3), F(1, 3))
    assert model.transition(0, 0) == {0: F(1, 10), 1: F(9, 10)}
    # 0.33333334 - 1/3, rounded up.
    assert model.notes == ("1 row was rescaled to sum to 1. The largest change to a probability was 6.7e-9.",)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_random_rows_move_by_no_more_than_is_reported(dtype):
    drawn = np.random.default_rng(0).dirichlet(np.ones(8), size=(2, 8)).astype(dtype)
    model = from_arrays(drawn, np.zeros(8), normalise=True)
    reported = F(re.search(r"was (\S+)\.$", model.notes[0])[1])
    changes = [
        abs(p - F(str(drawn[action, state, after])))
        for state, action in model.pairs()
        for after, p in model.transition(state, action).items()
    ]
    assert 0 < max(changes) <= reported + F(1, 10**15) < 10 * float(np.finfo(dtype).eps)


def changed(array, index, value):
    copy = array.copy()
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"P": P}, "no array 'R' (it has 'P')"),
        (
            {"P": changed(P, (1, 2, 0), np.nan), "R": R},
            "P[1, 2] (state 2, action 1): nan is not a finite number",
        ),
        ({"P": P, "R": changed(R, (2, 1), np.inf)}, "R[2, 1]: inf is not a finite number"),
        ({"P": changed(P, (0, 1, 1), 0.99), "R": R}, "(state 1, action 0): the probabilities sum to 0.99"),
        ({"P": changed(P, (0, 1, 1), 0), "R": R}, "sum to 0, not 1"),
        ({"P": changed(P, (0, 1), [-1, 2, 0]), "R": R}, "-1 is negative"),
        ({"P": P.transpose(1, 0, 2), "R": R, "layout": "A,S,S"}, "its shape is (3, 2, 3), not (A,S,S)"),
        ({"P": changed(P, (1, 2), 0).transpose(1, 2, 0), "R": R}, "P[2, :, 1] (state 2, action 1)"),
        ({"P": P, "R": R, "layout": "rows"}, "'rows' is not a layout"),
        ({"P": P, "R": R, "layout": [1, 0, 2]}, "not one string"),
        ({"P": P[0], "R": R}, "its shape is (3, 3)"),
        ({"P": np.zeros((0, 0, 0)), "R": R}, "its shape is (0, 0, 0)"),
        ({"P": P, "R": R.T}, "use R.T"),
        ({"P": P, "R": 1}, "Give the shape (3, 2)"),
        ({"P": P.astype(complex), "R": R}, "real numbers"),
        ({"P": P.astype(object), "R": R}, "pickled"),
        ({"P": P, "R": ["a", "b", "c"]}, "R[0]: 'a' is not a finite number"),
        ({"P": P, "R": R, "discount": 1.0}, "is outside [0, 1)"),
        ({"P": P, "R": R, "discount": [0.5, 0.9]}, "one number"),
    ],
)
def test_bad_arrays_are_refused_even_with_normalise(path, contents, message):
    np.savez(path, **contents)
    with pytest.raises(InputError, match=f"model.npz: .*{re.escape(message)}"):
        load(path, normalise=True)


def test_ragged_lists_are_refused():
    with pytest.raises(InputError, match="differ in length"):
        from_arrays([[[1], [0.5, 0.5]]], [0, 0])


def test_a_damaged_file_is_refused(path):
    np.savez_compressed(path, P=P, R=R)
    whole = path.read_bytes()
    for damaged in (b"", b"P,R\n", whole[:-30], whole[:70] + bytes(20) + whole[90:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not a readable"):
            load(path)


def test_a_header_that_claims_too_much_is_refused_before_allocation(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 3}
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("P.npy", header.getvalue())
        archive.writestr("R.npy", b"")
    with pytest.raises(LimitError, match="unpacks to more than"):
        load(path)


@pytest.mark.parametrize(("module", "limit"), [(npz, "MAX_ARRAY_BYTES"), (array_values, "MAX_TRANSITIONS")])
def test_the_size_limits(path, monkeypatch, module, limit):
    np.savez_compressed(path, P=P, R=R)
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(LimitError, match="more than 5 "):
        load(path)
