import csv
from fractions import Fraction as F
from pathlib import Path

import pytest
from arb_bounds import Strehl, ball, ceil
from flint import arb
from hypothesis import example, given
from hypothesis import strategies as st

from pacmdp import bound

# Worked out apart from this package, in 80-digit or ball arithmetic. Beta is rounded to nearest.
EXPECTED = list(csv.DictReader((Path(__file__).parent / "strehl_expected.csv").read_text().splitlines()))
GUARANTEED = [
    ("f-rmax", "paper"),
    ("f-rmax", "tight"),
    ("f-rmax", "support"),
    ("f-ie", "paper"),
    ("f-ie", "tight"),
    ("f-ie0", "tight"),
]

shapes = st.lists(st.tuples(st.integers(1, 40), st.integers(1, 10**6)), min_size=1, max_size=4)
shares = st.fractions(F(1, 1000), F(999, 1000), max_denominator=1000)


@pytest.mark.parametrize(
    "row", EXPECTED, ids=lambda row: f"{row['factors']}-{row['algorithm']}-{row['route']}"
)
def test_expected_values_to_the_last_digit(row):
    settings = {name: row[name] for name in ("gamma", "epsilon", "delta", "algorithm")}
    found = bound(factors=row["factors"].replace(" ", ","), **settings).routes[row["route"]]
    assert list(dict.fromkeys(found.m)) == list(map(int, row["m"].split()))
    assert found.mistakes == int(row["mistakes"])
    assert [f"{float(beta):.7g}" for beta in dict.fromkeys(found.beta or ())] == row["beta"].split()


@pytest.mark.parametrize(("algorithm", "route"), GUARANTEED)
@given(factors=shapes, gamma=shares, share=shares, delta=shares)
@example(factors=[(2, 5)] * 10_000, gamma=F("0.999999"), share=F("1e-7"), delta=F("1e-30"))
@example(factors=[(3, 2), (1, 1)], gamma=1 - F("1e-45"), share=F("1e-60"), delta=F("1e-300"))
def test_m_is_least_and_the_rounded_beta_still_passes(algorithm, route, factors, gamma, share, delta):
    epsilon = share / (1 - gamma)
    found = bound(factors=factors, algorithm=algorithm, gamma=gamma, epsilon=epsilon, delta=delta).routes[
        route
    ]
    oracle = Strehl(algorithm, route, factors, gamma, epsilon, delta)
    assert found.settled
    assert found.mistakes == oracle.mistakes(found.m)
    for (d, _), m, beta in set(zip(factors, found.m, found.beta or found.m, strict=True)):
        assert oracle.needed(d, m) <= m
        assert m == 1 or oracle.needed(d, m - 1) > m - 1
        if found.beta:
            assert oracle.beta(d, m) <= ball(beta) <= oracle.beta(d, m) * ball("1.0000000001")
    if algorithm == "f-ie":
        grid = 2**found.bonus_bits
        pairs = set(zip(found.beta, found.m, strict=True))
        bonus = max(F(ceil(ball(beta) / arb(m).sqrt() * grid - ball("1e-900")), grid) for beta, m in pairs)
        assert oracle.accuracy_holds(found.m, ball(bonus))


@pytest.mark.parametrize(("algorithm", "route"), GUARANTEED)
@given(factors=shapes, gamma=shares, m=st.integers(1, 10**15), delta=shares)
def test_the_inverse_is_the_least_epsilon(algorithm, route, factors, gamma, m, delta):
    found = bound(factors=factors, algorithm=algorithm, gamma=gamma, m=m, delta=delta).routes[route]

    def enough(epsilon):
        oracle = Strehl(algorithm, route, factors, gamma, epsilon, delta)
        return all(oracle.needed(d, m) <= m for d, _ in factors)

    if found.epsilon is None:
        assert not found.guaranteed
        assert not enough(F("0.99999999") / (1 - gamma))
    elif found.epsilon == 0:
        assert enough(F("1e-50"))
    else:
        assert enough(found.epsilon)
        assert not enough(found.epsilon * F("0.99999999"))
        assert found.mistakes == Strehl(algorithm, route, factors, gamma, found.epsilon, delta).mistakes(
            found.m
        )
        forward = bound(factors=factors, algorithm=algorithm, gamma=gamma, epsilon=found.epsilon, delta=delta)
        assert max(forward.routes[route].m) <= m


def test_the_printed_route_is_the_order_with_constant_one_and_no_guarantee():
    result = bound(factors="2:5x8", algorithm="f-rmax", gamma="0.9", epsilon="0.5", delta="0.05")
    printed, confidence = result.routes["printed"], arb(40 * 20).log()
    assert printed.m[0] == ceil(64 * (2 + confidence) * 4 * 10**4)
    assert printed.mistakes == ceil(64 * (80 + 40 * confidence) * 8 * 10**6 * arb(20).log() ** 2)
    assert not printed.guaranteed


def test_a_route_without_a_guarantee_is_never_recommended():
    result = bound(factors="2:1", algorithm="f-ie", gamma="0.5", epsilon="0.5", delta="0.5")
    assert result.routes["printed"].mistakes < result.best.mistakes
    assert result.best.guaranteed


def test_the_paper_route_is_recommended_where_it_wins():
    result = bound(factors="2:1", algorithm="f-rmax", gamma="0.01", epsilon="0.001", delta="0.1")
    assert result.routes["paper"].m < result.routes["tight"].m
    assert result.best.mistakes == min(result.routes[name].mistakes for name in ("paper", "tight"))


@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0"])
def test_without_a_future_one_sample_of_each_component_is_enough(algorithm):
    tight = bound(factors="2:4,3:6", algorithm=algorithm, gamma=0, epsilon="0.5", delta="0.1").routes["tight"]
    oracle = Strehl(algorithm, "tight", [(2, 4), (3, 6)], F(0), F("0.5"), F("0.1"))
    assert (tight.m, tight.mistakes) == ((1, 1), oracle.mistakes([1, 1]))
    assert not any(tight.beta or ())


def test_a_one_valued_factor_needs_one_sample_and_no_bonus():
    tight = bound(factors="1:3,2:4", algorithm="f-ie", gamma="0.5", epsilon="0.5", delta="0.1").routes[
        "tight"
    ]
    assert (tight.m[0], tight.beta[0]) == (1, 0)
    assert tight.m[1] > 1


@pytest.mark.parametrize("settings", [{"epsilon": 2}, {"epsilon": "0.01", "reward_range": (5, 5)}])
def test_no_mistake_is_possible_once_epsilon_spans_all_values(settings):
    result = bound(factors="2:4", parameters="3", gamma="0.5", delta="0.1", **settings)
    assert {route.mistakes for own in result.algorithms.values() for route in own.routes.values()} == {0}
    assert "No agent makes a mistake" in result.algorithms["f-ie"].guarantee


def test_epsilon_and_beta_are_in_the_users_units():
    settings = {"factors": "2:4", "algorithm": "f-ie", "gamma": "0.5", "delta": "0.1"}
    unit = bound(epsilon="0.5", **settings).best
    wide = bound(epsilon=50, reward_range=(-30, 70), **settings).best
    assert (wide.m, wide.mistakes, wide.beta[0]) == (unit.m, unit.mistakes, 100 * unit.beta[0])
    assert (
        bound(m=5000, reward_range=(-30, 70), **settings).best.epsilon
        == 100 * bound(m=5000, **settings).best.epsilon
    )


def test_ignoring_the_structure_is_the_bound_of_one_large_factor():
    settings = {"algorithm": "f-rmax", "gamma": "0.9", "epsilon": "0.5", "delta": "0.05"}
    flat = bound(factors="2:5x8", actions=9, **settings).algorithms["f-rmax"].unstructured
    assert flat.mistakes == bound(factors=[(256, 256 * 9)], **settings).best.mistakes


def test_past_the_precision_cap_the_flat_bound_errs_upwards():
    flat = bound(factors="2:5x1000", actions=2, algorithm="f-rmax", gamma="0.9", epsilon=1, delta="0.05")
    oracle = Strehl("f-rmax", "tight", [(2**1000, 2**1001)], F("0.9"), F(1), F("0.05"))
    least = oracle.mistakes([ceil(oracle.needed(2**1000, 1))])
    assert least <= flat.algorithms["f-rmax"].unstructured.mistakes <= least + least // 10**100
