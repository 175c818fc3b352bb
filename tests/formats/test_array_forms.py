"""The forms of pymdptoolbox and QuantEcon."""

from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

from pacmdp import InputError, TableModel, from_arrays, from_gym, load, solve

P = np.array([[[0.1, 0.9, 0], [0, 1, 0], [0.5, 0, 0.5]], [[1, 0, 0], [0.7, 0, 0.3], [0, 0, 1]]])
R = np.arange(18.0).reshape(2, 3, 3)


def objects(matrices):
    array = np.empty(len(matrices), dtype=object)
    for position, matrix in enumerate(matrices):
        array[position] = matrix
    return array


def laws(model):
    return {pair: model.outcomes(*pair) for pair in model.pairs()}


@pytest.mark.parametrize("holder", [list, tuple, objects])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.lil_matrix, np.array])
def test_a_matrix_for_each_action_is_the_dense_model(holder, kind):
    given = [holder([kind(matrix.astype(np.float32)) for matrix in array]) for array in (P, R)]
    assert laws(from_arrays(*given)) == laws(from_arrays(P, R))
    assert laws(from_arrays(given[0], kind(R[:, :, 0].T))) == laws(from_arrays(P, R[:, :, 0].T))


def test_a_sparse_matrix_is_never_made_dense(monkeypatch):
    monkeypatch.setattr(sparse.coo_array, "toarray", None)
    halves = sparse.coo_array(([0.5, 0.5, 1, 0], ([0, 0, 1, 1], [1, 1, 0, 1])))
    assert from_arrays([halves], [halves]).outcomes(0, 0) == {(1, 1, False, 0): 1}
    assert halves.nnz == 4
    with pytest.raises(InputError, match="more than 1,000,000 states"):
        from_arrays([sparse.coo_array((10**9, 10**9))], [0])


# State 0 earns 1 and stays, or earns 0 and leaves for state 1. That earns 3, and returns half of the time.
# At discount 1/2, staying gives V(0) = 2, and then V(1) = 3 + (2 + V(1))/4 = 14/3, so leaving is better:
# V(0) = V(1)/2 and V(1) = 3 + 3 V(1)/8.
VALUES = {0: F(12, 5), 1: F(24, 5)}
Q = np.array([[[1, 0], [0, 1]], [[0.5, 0.5], [0, 0]]])


@pytest.mark.parametrize("filler", [0, 0.5, np.nan])
@pytest.mark.parametrize("one", [1, "1"])
def test_minus_infinity_marks_an_unavailable_action_whatever_its_row(filler, one):
    transitions = Q.copy()
    transitions[1, 1] = filler
    model = from_arrays(transitions, [[one, 0], [3, -np.inf]], layout="S,A,S", discount=0.5)
    assert (dict(solve(model).values), list(model.available(1)), model.structure().N) == (VALUES, [0], 3)


def test_a_cube_with_minus_infinity_is_not_guessed():
    with pytest.raises(InputError, match='QuantEcon\'s is "S,A,S"'):
        from_arrays(Q, [[1, 0], [3, -np.inf]])


PAIRS = {"P": [[0.5, 0.5], [0, 1], [1, 0]], "R": [3, 0, 1], "s_indices": [1, 0, 0], "a_indices": [0, 1, 0]}


def test_state_action_pairs(tmp_path):
    np.savez(tmp_path / "pairs.npz", **PAIRS)
    for model in (from_arrays(**PAIRS | {"P": sparse.csr_matrix(PAIRS["P"])}), load(tmp_path / "pairs.npz")):
        assert (dict(solve(model, gamma=0.5).values), model.structure().N) == (VALUES, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a_indices": None}, "a_indices: it is missing"),
        ({"a_indices": [0, 1, 1]}, "already have row 1"),
        ({"s_indices": [2, 1, 1]}, "Use 0 to 1"),
        ({"s_indices": [-1, 0, 0]}, "from 0 up"),
        ({"R": [-np.inf, 0, 1]}, "state 1"),
        ({"R": [3, 0]}, r"\(L, S\) and \(L,\)"),
    ],
)
def test_bad_pairs_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        from_arrays(**PAIRS | change)


def table(row):
    return {state: {0: [(p, after, 0, False) for after, p in enumerate(row)]} for state in range(3)}


@pytest.mark.parametrize(
    "read",
    [
        lambda row, **how: from_arrays([[row] * 3], [0] * 3, **how),
        lambda row, **how: from_arrays([sparse.csr_matrix([row] * 3)], [0] * 3, **how),
        lambda row, **how: from_arrays([row] * 3, [0] * 3, s_indices=range(3), a_indices=[0] * 3, **how),
        lambda row, **how: from_gym(table(row), **how),
        lambda row, **how: TableModel(table(row), **how),
    ],
)
def test_a_complement_just_below_zero_is_normalised_on_request(read):
    row = [0.9, 0.1, 1 - 0.9 - 0.1]
    with pytest.raises(InputError, match=r"is negative.*normalise=True"):
        read(row)
    model = read(row, normalise=True)
    assert model.transition(0, 0) == {0: F(9, 10), 1: F(1, 10)}
    assert model.notes == (
        "3 rows were rescaled to sum to 1. The largest change to a probability was 2.8e-17.",
    )
    with pytest.raises(InputError, match=r"is negative\. Correct"):
        read([0.9, 0.101, -0.001], normalise=True)
