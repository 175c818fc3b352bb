"""Confidence intervals for the chance of an outcome that was seen k times in n draws.

Floats propose each end. It is accepted only when ball arithmetic shows that it, and so every chance beyond it, is
outside the exact interval.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np
from flint import arb, ctx, fmpq
from scipy.special import betaincinv

from pacmdp.bounds.certify.balls import inflated

_BITS = 128
_MOST_TERMS = 2**14
_REMEMBERED = 2**16


def robbins_interval(k: int, n: int, alpha: Fraction) -> tuple[float, float]:
    """The chances p with (n + 1) C(n, k) p^k (1 - p)^(n - k) > alpha (Robbins, 1970).

    Except with chance alpha, it holds the true p at every n at once, however the draws are timed.
    """
    return _robbins_low(k, n, alpha), _mirrored(_robbins_low(n - k, n, alpha))


def binomial_interval(k: int, n: int, alpha: Fraction) -> tuple[float, float]:
    """Clopper and Pearson's interval, for an n that was fixed in advance. Each tail has chance alpha / 2."""
    return _binomial_low(k, n, alpha / 2), _mirrored(_binomial_low(n - k, n, alpha / 2))


def _mirrored(low: float) -> float:
    return min(1.0, math.nextafter(1 - low, math.inf))


@lru_cache(_REMEMBERED)
def _robbins_low(k: int, n: int, alpha: Fraction) -> float:
    if k == 0:
        return 0.0
    with ctx.workprec(_BITS):
        level, peak = _ball(alpha).log() - arb(n + 1).log(), k / n
        drop = float(_log_mass(k, n, peak) - level)
        # Newton's method in x = log(p / peak), where the log-likelihood is concave, so it converges from the left.
        x = -(drop + k) / k
        for _ in range(100):
            lost = -math.expm1(x) * k / (n - k) if k < n else 0.0
            step = (k * x + (n - k) * math.log1p(lost) + drop) / (k - (k < n) * k * math.exp(x) / (1 + lost))
            x -= step
            if abs(step) <= 1e-12 * abs(x):
                break
        # The likelihood rises up to the peak.
        return _accepted(peak * math.exp(x), peak, lambda p: _log_mass(k, n, p) < level)


@lru_cache(_REMEMBERED)
def _binomial_low(k: int, n: int, tail: Fraction) -> float:
    if k == 0:
        return 0.0
    with ctx.workprec(_BITS):
        level = _ball(tail).log()
        # The chance of k or more rises with p.
        return _accepted(
            float(betaincinv(k, n - k + 1, float(tail))),
            k / n,
            lambda p: _log_mass(k, n, p) + arb(_tail_over_mass(k, n, p)).log() < level,
        )


def _accepted(guess: float, peak: float, is_outside: Callable[[float], bool]) -> float:
    """The first number at or below `guess` that is proved to be outside, or 0."""
    if not 0 < guess < peak:  # The guess failed, or it is closer to the peak than floats can show.
        guess = peak * (1 - 2.0**-40)
    margin = max(2.0**-30 * (peak - guess), 2.0**-50 * guess)
    while guess > margin:
        if is_outside(guess - margin):
            return guess - margin
        margin *= 2
    return 0.0


def _ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))


def _log_mass(k: int, n: int, p: float) -> arb:
    """log P(Binomial(n, p) = k)."""
    ways = arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()
    return ways + k * arb(p).log() + ((n - k) * (1 - arb(p)).log() if k < n else 0)


def _tail_over_mass(k: int, n: int, p: float) -> float:
    """An upper bound on P(X >= k) / P(X = k), for p < k / n. The ratio of each term to the last only falls."""
    j = k + np.arange(min(n - k, _MOST_TERMS, 20 + 8 * math.isqrt(k)) + 1, dtype=float)
    ratios = inflated((n - j) / (j + 1) * (p / (1 - p)), 5)
    if ratios[-1] >= 1:
        return math.inf
    terms = np.cumprod(ratios)
    return float(inflated(1 + terms[:-1].sum() + terms[-1] / (1 - ratios[-1]), 2 * len(j) + 5))
