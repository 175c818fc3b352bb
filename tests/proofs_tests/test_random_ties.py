"""The exact solver of random learners, against closed forms."""

import math
from fractions import Fraction as F

from arb_bounds import Strehl

from pacmdp.proofs_tests.claims.routes.escape_count import FAIR_COIN, bandit_mistakes, near_escapes


def allowed(zeta, gamma, epsilon, delta):
    return Strehl("f-rmax", "tight", [(1, zeta)], gamma, epsilon, delta).mistakes([1])


def test_a_fair_coin_errs_until_it_first_picks_the_worse_action():
    assert bandit_mistakes(**FAIR_COIN, foreseen=True).left == F(1, 4)
    assert bandit_mistakes(**FAIR_COIN).left == F(1, 2) ** allowed(2, F("0.01"), F("0.4"), F("0.01"))


def test_the_wait_for_escapes_by_one_coin_is_binomial():
    settings, q = (F(1, 4), F(2, 5), F(1, 10)), F(1, 12)
    steps = allowed(3, *settings)
    found = near_escapes(*settings, [[[F(1)]] * 2], [[True, False]], [[[1 - q, q]] * 2], 3)
    assert found.left == sum(math.comb(steps, k) * q**k * (1 - q) ** (steps - k) for k in range(3))
