import pytest
import sympy

from pacmdp import InputError, bound, formula
from pacmdp.bounds import symbols
from pacmdp.bounds.catalogue import routes_of
from pacmdp.bounds.scaling import scaling
from pacmdp.reference.algorithms import ALGORITHMS

W, E = "1/(1-gamma)", "1/epsilon"


@pytest.mark.parametrize(
    ("algorithm", "route", "powers"),
    [
        ("f-rmax", "printed", {"n": 2, "N": 1, "d": 1, E: 3, W: 6}),
        ("f-rmax", "paper", {"n": 2, "N": 1, "d": 1, E: 3, W: 6}),
        ("f-ie", "paper", {"n": 2, "N": 1, "d": 1, E: 3, W: 6}),
        ("f-rmax", "tight", {"n": 1, "N": 1, "d": 1, E: 3, W: 5}),
        ("f-rmax", "support", {"k": 1, "N": 1, "d": 1, E: 3, W: 5}),
        ("f-ie", "tight", {"n": 1, "N": 1, "d": 1, E: 3, W: 6}),
        ("f-ie0", "tight", {"n": 1, "N": 1, "d": 1, E: 3, W: 5}),
        ("pel", "printed", {"S": 1, E: 3, W: 6}),
        ("pel", "paper", {"S": 1, E: 3, W: 6}),
        ("d-pel", "tight", {"S": 1, E: 3, W: 4}),
        ("pel", "instance", {"S": 1, "1/b_min": 1, E: 1, W: 2}),
    ],
)
def test_scaling_laws(algorithm, route, powers):
    assert scaling(formula(algorithm, route), symbols.mistakes) == powers


@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie", "f-ie0"])
def test_guaranteed_sample_sizes_are_multiples_of_one_over_epsilon_squared(algorithm):
    for name in {route.name for route in routes_of(ALGORITHMS[algorithm])} - {"printed"}:
        needed = formula(algorithm, name).expression("r_i")
        assert symbols.epsilon not in sympy.factor_terms(needed * symbols.epsilon**2).free_symbols


def test_the_public_formula_gives_the_printed_number():
    values = {"gamma": "1/2", "epsilon": "1/2", "delta": "1/10", "n": 1, "N": 4, "d_i": 2}
    needed = formula("f-rmax", "tight").expression("r_i")
    needed = needed.subs({getattr(symbols, name): sympy.Rational(value) for name, value in values.items()})
    found = bound(factors="2:4", algorithm="f-rmax", gamma="1/2", epsilon="1/2", delta="1/10")
    assert sympy.ceiling(needed) == found.routes["tight"].m[0] == 366


@pytest.mark.parametrize(
    ("algorithm", "route"), [("f-ie0", "paper"), ("rtdp-ie", "paper"), ("rmax", "tight")]
)
def test_a_route_that_does_not_exist_is_refused(algorithm, route):
    with pytest.raises(InputError):
        formula(algorithm, route)
