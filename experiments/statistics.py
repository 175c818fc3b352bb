"""Estimates with confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import betaincinv, stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """`value`, with a two-sided interval. From one sample, a mean's ends are infinite."""

    value: float
    low: float
    high: float
    confidence: float = CONFIDENCE


def mean_estimate(
    values: Sequence[float], confidence: float = CONFIDENCE, *, least: float = -math.inf
) -> Estimate:
    """Student's interval. It is approximate, and too narrow if a rare, large value has not been seen.

    least: no value can be below it, and so neither can the mean.
    """
    count = len(values)
    mean = math.fsum(values) / count
    if count == 1:
        return Estimate(mean, least, math.inf, confidence)
    error = math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (count - 1) / count)
    margin = float(stdtrit(count - 1, (1 + confidence) / 2)) * error
    return Estimate(mean, max(least, mean - margin), mean + margin, confidence)


def share_estimate(successes: int, trials: int, confidence: float = CONFIDENCE) -> Estimate:
    """Clopper and Pearson's exact binomial interval."""
    tail, failures = (1 - confidence) / 2, trials - successes
    low = float(betaincinv(successes, failures + 1, tail)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - tail)) if failures else 1.0
    return Estimate(successes / trials, low, high, confidence)
