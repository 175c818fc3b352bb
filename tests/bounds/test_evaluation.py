"""The evaluator on formulas small enough to do by hand, and what a bound records beside its number."""

from fractions import Fraction as F

import pytest
import sympy
from arb_bounds import Strehl, ball, ceil, floor, pel_mistakes
from sympy import Max, Rational, Symbol, log, sqrt

from pacmdp import InputError, formula
from pacmdp.bounds import Definition, Route, symbols
from pacmdp.bounds.evaluation import Evaluator
from pacmdp.bounds.records import Question
from pacmdp.bounds.route_numbers import count_mistakes, invert, mistakes_only, prescribe, rounded_beta
from pacmdp.reference.errors import LimitError, NoGuaranteeError
from pacmdp.reference.intervals import Interval
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.structure import Factor, Structure

x, y = Symbol("x", positive=True), Symbol("y", positive=True)
HALF = F(1, 2)


def at(values, definitions=(), **options):
    steps = tuple(Definition(symbol, expression, "", "") for symbol, expression in definitions)
    return Evaluator(Route("none", "none", "shape only", steps, (), ()), values, **options)


def question(gamma=HALF, width=1, **options):
    structure = Structure((Factor("a", 2, 3), Factor("b", 3, 4)), (2, 3))
    return Question(structure, gamma, F(1, 10), RewardScale(F(0), F(width)), **options)


def test_a_rounding_that_cannot_be_decided_errs_upwards_and_is_recorded():
    evaluator = at({})
    given = evaluator.given({x: 2, y: 8})
    assert given.integer(log(y) / log(x)) == 3
    assert not evaluator.unsettled
    assert given.integer(sqrt(x) * sqrt(y)) == 5
    assert evaluator.unsettled == {sqrt(x) * sqrt(y)}


def test_a_ratio_of_logarithms_just_past_an_integer_is_not_taken_for_it():
    assert at({x: 2, y: 8 + F(1, 2**600)}).integer(log(y) / log(x)) == 4
    assert at({x: 2, y: 8 - F(1, 2**400)}).integer(sympy.floor(log(y) / log(x))) == 2


def test_precision_rises_until_a_divisor_is_clear_of_zero():
    near_one = 1 + F(1, 2**300)
    assert at({x: near_one}).integer(1 / log(x)) == 2**300 + 1
    with pytest.raises(ZeroDivisionError):
        at({x: near_one}, max_bits=128).integer(1 / log(x))


def test_close_gives_the_digits_asked_for():
    found = at({x: 2}).close(Max(1, sqrt(x)), 100)
    assert found.low**2 < 2 < found.high**2
    assert found.high - found.low < F(1, 10**100)
    assert at({x: None, y: 3}).close(y + 1 / x, 1) == Interval.point(3)


@pytest.mark.parametrize("expression", [x ** Rational(1, 3), sympy.sin(x)])
def test_what_cannot_be_certified_is_refused(expression):
    with pytest.raises(TypeError, match="no certified evaluation"):
        at({x: 2}).close(expression, 1)


@pytest.mark.parametrize(("room_bits", "grid_bits"), [(10, 64), (63, 64), (64, 128), (150, 192)])
def test_beta_and_its_grid_each_take_at_most_half_of_the_room(room_bits, grid_bits):
    room = F(1, 2**room_bits)
    factor = at({symbols.m_i: 4}, [(symbols.beta_i, Rational(1, 3)), (symbols.b_max, Rational(1, 6) + room)])
    beta, bits = rounded_beta(factor, F(7))
    assert 0 < (beta / 7 - F(1, 3)) / 2 <= room / 2
    assert bits == grid_bits


def test_beta_with_no_cap_and_with_no_room():
    third = symbols.beta_i, Rational(1, 3)
    assert rounded_beta(at({}, [third]), F(1)) == (F("0.333333333334"), 64)
    with pytest.raises(ArithmeticError, match="no room"):
        rounded_beta(at({symbols.m_i: 1}, [third, (symbols.b_max, Rational(1, 3))]), F(1))


def test_the_smallest_epsilon_and_the_largest_gamma():
    least = F(1, 10**100)
    assert question(1 - least, width=3).unit_epsilon(3 * least) == least
    with pytest.raises(LimitError, match="gamma"):
        question(1 - least * F(99, 100))
    with pytest.raises(LimitError, match="epsilon"):
        question(width=3).unit_epsilon(least * F(299, 100))


def test_an_epsilon_that_spans_all_values_needs_one_sample_and_no_bonus():
    rmax, ie = (prescribe(formula(name, "tight"), question(), F(2)) for name in ("f-rmax", "f-ie"))
    assert (rmax.mistakes, rmax.m, rmax.beta) == (0, (1, 1), None)
    assert (ie.mistakes, ie.m, ie.beta) == (0, (1, 1), (0, 0))
    assert mistakes_only(formula("f-ie", "tight"), question(), F(2)) == 0


def test_an_inverse_with_no_future_or_no_proof():
    myopic = invert(formula("f-ie", "tight"), question(F(0)), [1, 1])
    assert (myopic.epsilon, myopic.mistakes, myopic.beta) == (0, None, (0, 0))
    assert invert(formula("f-rmax", "printed"), question(), [10**9] * 2).epsilon is None


def test_the_printed_route_of_f_ie():
    # n = 2, N = 7, Psi = 18, epsilon = 1/3, gamma = 1/4 and delta = 1/10.
    found = prescribe(formula("f-ie", "printed"), question(F(1, 4)), F(1, 3))
    confidence, horizon = ball(7 * 2 * 4 * 10).log(), ball(F(4, 3))
    assert found.m == tuple(ceil(4 * (d + confidence) * 9 * horizon**4) for d in (2, 3))
    assert found.mistakes == ceil(
        4 * (18 + 7 * confidence) * 27 * horizon**6 * ball(10).log() * ball(4).log()
    )
    for d, m, beta in zip((2, 3), found.m, found.beta, strict=True):
        expected = 2 * horizon * (2 * ball(70 * m).log() + 2 * d * ball(2).log()).sqrt()
        assert expected < ball(beta) < expected + ball("1e-10")


def test_the_work_is_in_unit_rewards_and_lists_only_the_inputs_that_are_read():
    found = prescribe(formula("f-rmax", "tight"), question(width=4), F(1))
    inputs = {str(line.symbol): line.value.low for line in found.work if line.claim == "input"}
    assert inputs == {"gamma": HALF, "epsilon": F(1, 4), "delta": F(1, 10), "n": 2, "N": 7}
    sizes = [line.value.low for line in found.work if line.symbol == symbols.m_i]
    assert sizes == [ceil(ball(line.value.low)) for line in found.work if line.symbol == symbols.r_i]
    assert found.work[-1].value == Interval.point(found.mistakes)


@pytest.mark.parametrize("b_min", [F(1, 7), F(100)])
def test_the_instance_route(b_min):
    found = count_mistakes(formula("d-pel", "instance"), question(b_min=b_min), F(1, 3))
    assert found.mistakes == pel_mistakes("instance", 3, HALF, F(1, 3), F(1, 10), ball(b_min))


def test_the_printed_route_of_pel_tests_the_product_of_the_sets():
    found = count_mistakes(formula("pel", "printed"), question(), F(1, 3))
    assert found.mistakes == floor(1000 * ball(24).log() * 6 * ball(180).log() * 27 * 64)


def test_unknown_steps_and_baselines_are_refused():
    with pytest.raises(InputError, match="no step is 'r'"):
        formula("f-rmax", "tight").expression("r")
    with pytest.raises(NoGuaranteeError):
        formula("rtdp-ie", "tight")


def line(found, name):
    return next(each.value for each in found.work if str(each.symbol) == name)


def test_the_tight_cap_on_the_bonus_is_its_share_of_two_thirds_of_epsilon():
    # The bonus costs W b, the model's error sqrt(W / gamma) b, and here W = 4/3 and gamma = 1/4.
    cap = line(prescribe(formula("f-ie", "tight"), question(F(1, 4)), F(1, 3)), "b_max")
    expected = ball(F(2, 9)) / (ball(F(4, 3)) + ball(F(16, 3)).sqrt())
    assert expected - ball("1e-16") < ball(cap.low) < expected < ball(cap.high) < expected + ball("1e-16")


@pytest.mark.parametrize("route", ["paper", "tight"])
@pytest.mark.parametrize("algorithm", ["f-rmax", "f-ie"])
def test_three_factors_against_ball_arithmetic(algorithm, route):
    factors, gamma, epsilon, delta = [(1, 2), (2, 3), (5, 4)], F(2, 3), F(1, 7), F(1, 10)
    structure = Structure(tuple(Factor("", *factor) for factor in factors))
    found = prescribe(formula(algorithm, route), Question(structure, gamma, delta, UNIT_RANGE), epsilon)
    oracle = Strehl(algorithm, route, factors, gamma, epsilon, delta)
    assert found.m == tuple(
        max(1, ceil(oracle.needed(d, m))) for (d, _), m in zip(factors, found.m, strict=True)
    )
    assert found.mistakes == oracle.mistakes(found.m)


def test_three_factors_on_the_printed_route_where_each_logarithm_is_below_one():
    structure = Structure((Factor("", 2, 1),) * 3)
    found = prescribe(formula("f-rmax", "printed"), Question(structure, F(0), HALF, UNIT_RANGE), HALF)
    assert found.m == (ceil(9 * (2 + ball(6).log()) * 4),) * 3
    assert found.mistakes == ceil(9 * (6 + 3 * ball(6).log()) * 8)


def test_with_no_future_the_horizon_is_one_step():
    assert line(count_mistakes(formula("pel", "tight"), question(F(0)), HALF), "H") == Interval.point(1)


def test_the_escapes_are_summed_over_all_factors():
    total = formula("f-rmax", "tight").expression("zeta")
    assert total.subs({symbols.n: 3, symbols.N_i: 5, symbols.m_i: 7}).doit() == 3 * 5 * 7


def test_the_agents_grid_is_the_finest_that_a_factor_needs():
    # A factor with one value has no bonus to round. The other has almost no room at this epsilon.
    structure, route = Structure((Factor("", 1, 1), Factor("", 2, 1))), formula("f-ie", "tight")
    found = prescribe(route, Question(structure, HALF, HALF, UNIT_RANGE), F(1, 10**9))
    cap = ball(F(2, 3 * 10**9)) / 4
    assert ball(found.beta[1]) / ball(found.m[1]).sqrt() + ball(F(1, 2**found.bonus_bits)) < cap


def test_an_inverse_has_ten_digits_and_is_refused_where_it_spans_all_values():
    route, oracle = formula("f-rmax", "tight"), Strehl("f-rmax", "tight", [(2, 3), (3, 4)], HALF, 1, F(1, 10))
    expected = (oracle.needed(3, 1) / 10**4).sqrt()
    assert invert(route, question(), [10**4] * 2).epsilon == F(ceil(expected * 10**10), 10**10)
    assert invert(route, question(), [1, 1]).epsilon is None


def test_a_rounding_stops_refining_once_it_is_hopelessly_close(monkeypatch):
    tried, root = [], Interval.sqrt
    monkeypatch.setattr(Interval, "sqrt", lambda own, bits: tried.append(bits) or root(own, bits))
    assert at({x: 2, y: 8}).integer(sqrt(x) * sqrt(y)) == 5
    assert max(tried) == 1024  # the first precision that is finer than 2^-512
