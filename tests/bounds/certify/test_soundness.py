"""Certificates at the edges of what floats hold, and when the guesses behind them fail."""

import itertools
import math
from fractions import Fraction as F

import numpy as np
import pytest

import pacmdp
from pacmdp import InputError, TableModel
from pacmdp.bounds.certify import guesses, search
from pacmdp.bounds.certify.affine import Expansion
from pacmdp.bounds.certify.balls import Ball
from pacmdp.bounds.certify.box import Box
from pacmdp.bounds.certify.intervals import binomial_interval
from pacmdp.bounds.certify.paths import Paths
from pacmdp.bounds.certify.step_data import StepData
from pacmdp.proofs_tests.claims.certify.certificate import Certified, PaidTrees
from pacmdp.proofs_tests.claims.certify.witnesses import walks
from pacmdp.proofs_tests.ledger import checks_of

DELTA = F(1, 10)
THIRDS = [F(1, 3)] * 3
# A die that is rolled up to three times, with a known coin between.
DICE = {
    "sources": [(THIRDS, [F(1, 2), F(1, 4), F(1, 4)], 1), ([F(1, 3), F(2, 3)],) * 2 + (2,)],
    "leaves": [(F(0), 0), (F(1), 1), (F(1, 2), -1)],
    "draws": [(0, [0, 1, 2]), (1, [3, 1]), (0, [3, 4, 0])],
    "roots": [[5, 2], [4, 3]],
    "gamma": F(1, 2),
    "samples": [1000, 0],
    "m": 0,
    "policy": [],
}
TINY = F(1, 10**400)
EDGES = [
    *({"scale": F(10) ** power} for power in (-400, -320, -300, 90)),
    *({"shift": -(F(10) ** power) / 3} for power in (9, 30)),
    *({"gamma": 1 - F(1, 10**power)} for power in (0, 9, 16)),
    {"scale": F(0)},
    {"samples": [10**15, 0]},
    {"samples": [10**15, 0], "m": 10**15},
    {"samples": [5, 0], "m": 10**15},
    {"samples": [0, 0], "m": 1},
    {"roots": [[0, 1], [2, 1]]},
    {"roots": [[0, 2]], "leaves": [(F(1, 3), 0)] * 3},
    {"sources": [DICE["sources"][0], ([TINY, 1 - TINY],) * 2 + (2,)]},
]


def holds_at_every_corner(**changes):
    left, right, _ = checks_of("certify/certificate")["corners"].sides(**DICE | changes)
    return left <= right


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("changes", EDGES, ids=range(len(EDGES)))
def test_the_bounds_hold_at_extreme_sizes(changes, monkeypatch):
    monkeypatch.setattr("pacmdp.proofs_tests.toolkit.trees.require_short", lambda *_: None)
    assert holds_at_every_corner(**changes)
    assert holds_at_every_corner(**changes, policy=[F(1, 3), F(1)])


def dice():
    model = Certified(PaidTrees(*(DICE[key] for key in ("sources", "leaves", "draws", "roots"))), F(1, 2))
    return model, Paths(model.graph, Ball.around(model.graph.rewards))


def test_only_a_draw_that_every_path_makes_has_a_main_effect():
    _, paths = dice()
    # By pair, the outcomes of the first draw: the die, nothing, the coin, the die. Some path skips each later one.
    assert np.bincount(paths.term_pair, paths.on_every_path).tolist() == [3, 0, 2, 3]


@pytest.mark.parametrize("counts", [[0, 0, 0], [9, 0, 4], [500, 200, 300]])
@pytest.mark.parametrize("seed", range(3))
def test_the_affine_witness_bounds_rho_for_any_values_and_derivatives(counts, seed):
    (model, paths), pick = dice(), np.random.default_rng(seed)
    box, V, D = Box(model.graph, counts, DELTA), pick.normal(size=2), 5 * pick.normal(size=(2, 3))
    policy = np.array([[0.25, 0.75], [1, 0]])
    witness, _ = Expansion(box, paths, F(1, 2), V).witness(policy, np.array([True, False]), D)
    for laws in model.corners(box):
        theta = [p - F(q) for p, q in zip(laws[0], box.centre, strict=False)]
        worth = [*(F(V[s]) + sum(F(d) * t for d, t in zip(D[s], theta, strict=True)) for s in range(2)), 0]
        for s, roots in enumerate(DICE["roots"]):
            ways = (walks(model.trees, root) for root in roots)
            rho = [
                sum(y.chance(laws) * (y.reward + F(worth[y.successor], 2)) for y in own) - worth[s]
                for own in ways
            ]
            assert all(rho[a] <= F(witness.excess[2 * s + a]) for a in range(2))
            assert -sum(F(policy[s, a]) * rho[a] for a in range(2)) <= F(witness.shortfall[s])
            assert F(witness.low[s]) <= worth[s] <= F(witness.high[s])


def expected_counts(data, draws):
    return [int(draws * p) for p in data.graph.true_chances()]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("junk", [math.nan, math.inf, -math.inf, 1e300, -1e9])
def test_failed_guesses_still_prove_the_range_of_the_rewards(junk, monkeypatch):
    monkeypatch.setattr(guesses, "lu_solve", lambda _, b, **__: np.full_like(b, junk))
    monkeypatch.setattr(guesses, "_MOST_ROUNDS", 2)
    assert holds_at_every_corner()
    data = StepData(pacmdp.load("riverswim"), F(9, 10), DELTA)
    assert data.loss(expected_counts(data, 1000), mix=True) <= 10_000 * 10 + 1


@pytest.mark.parametrize(
    ("reward", "gamma"), [(10**400, F(1, 2)), (1, 1 - F(1, 10**20))], ids=["reward", "gamma"]
)
def test_values_beyond_doubles_are_refused(reward, gamma):
    with pytest.raises(InputError, match="too large for doubles"):
        StepData(TableModel([[[(1, 0, reward)]]]), gamma, DELTA)


def test_a_reward_at_the_end_of_a_long_corridor_is_found():
    def actions(s):
        return [[(1, 0, "1/1000")], [("9/10", min(s + 1, 199), int(s == 199)), ("1/10", max(s - 1, 0), 0)]]

    data = StepData(TableModel(list(map(actions, range(200)))), F(999, 1000), DELTA)
    # Walking on is better by hundreds everywhere, and each chance is known to within 1e-4.
    assert data.loss(expected_counts(data, 10**10)) < F(1, 100)


def test_the_affine_witness_needs_no_room_of_its_own_for_transitions(monkeypatch):
    def loss():
        data = StepData(pacmdp.load("riverswim"), F(9, 10), DELTA)
        return data.loss(expected_counts(data, 10**5))

    usual = loss()
    monkeypatch.setattr(search, "_MAX_LISTED_TRANSITIONS", 0)
    assert loss() == usual


def test_counts_may_be_numpy_integers():
    data = StepData(pacmdp.load("riverswim"), F(9, 10), DELTA)
    counts = expected_counts(data, 10**5)
    assert data.loss(np.array(counts)) == data.loss(counts)


@pytest.mark.parametrize(
    ("counts", "delta", "m"),
    [([5, -1], DELTA, None), ([6, 5], DELTA, 10), ([], DELTA, None), ([1, 1], F(2), None)],
)
def test_no_box_is_made_from_data_that_it_would_not_cover(counts, delta, m):
    graph = StepData(TableModel([[[("1/2", 0, 0), ("1/2", 0, 1)]]]), F(0), DELTA).graph
    with pytest.raises(ValueError, match=r"counts must|more than m|one count"):
        Box(graph, counts, delta, m)


@pytest.mark.parametrize("counts", [[7, 0, 2, 40], [0, 0, 0, 0], [10**14, 1, 3 * 10**14, 10**13]])
def test_sorting_bounds_the_largest_change_over_the_box(counts):
    graph = StepData(TableModel([[[("1/4", 0, paid) for paid in range(4)]]]), F(0), DELTA).graph
    box, x = Box(graph, counts, DELTA), [0.1, -3.7, 2.2, 0.1]

    def corner(order):
        law = list(map(F, box.low))
        for k in order:
            law[k] = min(F(box.high[k]), law[k] + 1 - sum(law))
        return sum(F(a) * (p - F(q)) for a, p, q in zip(x, law, box.centre, strict=True))

    exact = max(map(corner, itertools.permutations(range(4))))
    assert sum(map(F, box.centre)) == 1
    assert (
        exact <= F(box.support(np.array(x)[:, None], np.arange(4)[:, None])[0]) <= exact * (1 + F(1, 10**9))
    )


def test_a_tail_that_is_cut_short_costs_little():
    # At this size the normal quantile, 1.95996, gives the exact ends to four digits.
    low, high = binomial_interval(10**12 // 2, 10**12, F(1, 20))
    assert 1.9599 < (0.5 - low) / 5e-7 < 2.15
    assert 1.9599 < (high - 0.5) / 5e-7 < 2.15


def test_a_subnormal_weight_keeps_its_rounding_error():
    only, weight, value = np.zeros(1, int), 7e-320, 1e100 / 3
    found = Ball.of(np.array([weight])).combine(np.array([value]), taken=only, into=only, groups=1)
    assert 0 < abs(F(found.middle[0]) - F(weight) * F(value)) <= F(found.radius[0])
