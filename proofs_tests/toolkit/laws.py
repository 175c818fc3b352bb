"""Finite laws as lists of fractions: the distances between them, and the exact law of their samples."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from pacmdp.proofs_tests.checking.reals import ExactReal, Quantity, compare, log, total
from pacmdp.proofs_tests.toolkit.hypotheses import require
from pacmdp.proofs_tests.toolkit.inputs import ONE, ZERO
from pacmdp.reference.bhattacharyya import coefficient

Law = Sequence[Fraction]
# A law given as a mapping may leave out values of chance 0.
AnyLaw = Law | Mapping[Any, Fraction]
# How often each value was sampled.
Counts = tuple[int, ...]


def coin(chance: Fraction) -> list[Fraction]:
    """The law on (0, 1) that gives 1 with `chance`."""
    return [1 - chance, chance]


def _by_value(law: AnyLaw) -> Mapping[Any, Fraction]:
    return law if isinstance(law, Mapping) else dict(enumerate(law))


def l1_distance(first: AnyLaw, second: AnyLaw) -> Fraction:
    """Strehl's Definition 6."""
    one, other = _by_value(first), _by_value(second)
    return sum((abs(one.get(value, ZERO) - other.get(value, ZERO)) for value in {*one, *other}), ZERO)


def divergence(estimate: Law, truth: Law) -> ExactReal:
    """KL(estimate || truth), where the estimate allows nothing that the truth rules out."""
    return total([p * log(p / q) for p, q in zip(estimate, truth, strict=True) if p])


def rho(first: AnyLaw, second: AnyLaw) -> ExactReal:
    """The Bhattacharyya coefficient: the sum of sqrt(p q)."""
    return ExactReal(lambda bits: coefficient(_by_value(first), _by_value(second), bits))


def tallies(values: int, samples: int) -> Iterator[Counts]:
    """Every way to share `samples` among `values`."""
    if values == 1:
        yield (samples,)
        return
    for first in range(samples, -1, -1):
        yield from ((first, *rest) for rest in tallies(values - 1, samples - first))


def grid_laws(values: int, grain: int) -> list[list[Fraction]]:
    """Every law whose chances are multiples of 1/grain."""
    return [[Fraction(count, grain) for count in tally] for tally in tallies(values, grain)]


def tally_weight(tally: Counts, weights: Sequence[int]) -> int:
    """The tally's chance under a law in proportion to `weights`, times sum(weights)^samples."""
    found, drawn = 1, 0
    for count, weight in zip(tally, weights, strict=True):
        drawn += count
        found *= math.comb(drawn, count) * weight**count
    return found


def binomial_below(trials: int, chance: Fraction, successes: int) -> Fraction:
    """P(Binomial(trials, chance) < successes)."""
    if successes > trials or chance == 1:
        return Fraction(successes > trials)
    hit, whole = chance.as_integer_ratio()
    require(
        1 <= successes <= 5_000 and trials * whole.bit_length() <= 10**6,
        "1 to 5,000 successes, and a sum of at most a million bits",
    )
    # The power of 1 - chance that all terms share is left until the end.
    last = successes - 1
    term = found = (whole - hit) ** last
    for count in range(last):
        term = term * (trials - count) * hit // ((count + 1) * (whole - hit))
        found += term
    return Fraction(found, whole**last) * (1 - chance) ** (trials - last)


def mixed_tally(law: Law, pull: Law, share: Fraction, count: int) -> list[int]:
    """`count` samples whose frequencies are `law` moved by `share` of the way to `pull`, each within one sample."""
    mixed = (count * (p + share * (q - p)) for p, q in zip(law, pull, strict=True))
    edges = map(round, itertools.accumulate(mixed, initial=ZERO))
    return [high - low for low, high in itertools.pairwise(edges)]


def strayed_tally(law: Law, pull: Law, count: int, x: Quantity, lean: Fraction = ONE) -> list[int]:
    """A tally of `count` samples, moved from `law` towards `pull` by `lean` times the most that keeps count KL <= x."""

    def too_far(steps: int) -> bool:
        estimate = [Fraction(times, count) for times in mixed_tally(law, pull, Fraction(steps, count), count)]
        if any(q and not p for p, q in zip(law, estimate, strict=True)):
            return True
        return compare(count * divergence(estimate, law), x) not in (-1, 0)

    require(count < 2**62, "fewer than 2^62 samples")
    steps = math.floor(lean * bisect_left(range(1, count + 1), True, key=too_far))
    require(not too_far(steps), "samples with c KL <= x")
    return mixed_tally(law, pull, Fraction(steps, count), count)
