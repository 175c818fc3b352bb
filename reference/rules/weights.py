"""R(s, a) and T(. | s, a) of a rule-based model, fast enough to list every pair.

Each variable's law and each term's mean is worked out once for each value of what it reads. Joint
probabilities are products of integers.
"""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import TypeAlias

from pacmdp.reference import laws
from pacmdp.reference.models.base import Weights
from pacmdp.reference.rules.boxes import Context, Memo, contains
from pacmdp.reference.rules.draws import Draw
from pacmdp.reference.rules.system import System
from pacmdp.reference.rules.terms import Summand

# What each value of a variable adds to the next state's index, its weight, and the weights' total.
Marginal: TypeAlias = tuple[tuple[int, ...], tuple[int, ...], int]


class PairWeights:
    """A `System` at one value of its parameters."""

    def __init__(self, system: System, parameter: int) -> None:
        self._system, self._parameter = system, parameter
        self._network = network = system.network
        self._strides: dict[int, int] = {}
        stride = 1
        for slot in reversed(network.slots.next):
            self._strides[slot] = stride
            stride *= network.slots.sizes[slot]
        draws = [network.draws[slot] for slot in network.slots.next]
        self._marginals = [Memo(partial(self._marginal, draw), draw.reads) for draw in draws]
        self._couplings = Memo(self._coupling_law, self._fixed_reads(network.slots.coupling))
        self._means = [
            Memo(partial(self._mean, term), self._fixed_reads(term.reads)) for term in system.summands
        ]
        self._pair = -1, -1
        self._context: Context = {}

    def mean_reward(self, state: int, action: int) -> Fraction:
        """R(s, a)."""
        context = self._context_of(state, action)
        means = [mean.at(context) for mean in self._means]
        unit = math.lcm(*[denominator for _, denominator in means])
        return Fraction(sum([numerator * (unit // denominator) for numerator, denominator in means]), unit)

    def successor_weights(self, state: int, action: int) -> Weights:
        """T(. | s, a) without the transitions that end the episode."""
        context = self._context_of(state, action)
        law = self._mixture(context) if self._network.slots.coupling else self._product(context)
        return self._continuing(law, context) if self._system.endings else law

    def _context_of(self, state: int, action: int) -> Context:
        if self._pair != (state, action):
            self._pair, self._context = (state, action), self._network.context(self._parameter, state, action)
        return self._context

    def _fixed_reads(self, slots: Sequence[int]) -> set[int]:
        """The parameter, state and action slots that decide the law of `slots`."""
        draws = self._network.draws
        drawn = self._network.with_couplings(slot for slot in slots if slot in draws)
        return set(slots).union(*(draws[slot].reads for slot in drawn)) - draws.keys()

    def _mean(self, term: Summand, context: Context) -> tuple[int, int]:
        return self._system.mean_amount(term, context).as_integer_ratio()

    def _marginal(self, draw: Draw, context: Context) -> Marginal:
        law = draw.law(context)
        total = math.lcm(*(chance.denominator for chance in law.values()))
        weights = tuple(chance.numerator * (total // chance.denominator) for chance in law.values())
        return tuple(position * self._strides[draw.slot] for position in law), weights, total

    def _coupling_law(self, context: Context) -> list[tuple[Context, Fraction]]:
        slots = self._network.slots.coupling
        joint = self._network.joint(slots, context)
        return [(dict(zip(slots, values, strict=True)), chance) for values, chance in joint.items()]

    def _product(self, context: Context) -> Weights:
        """The next state's law given the coupling values, under which its variables are independent."""
        marginals = [marginal.at(context) for marginal in self._marginals]
        laws.check_outcome_count(math.prod([len(offsets) for offsets, _, _ in marginals]), "one step")
        weights, total = [1], 1
        for _, own, own_total in marginals:
            if own_total > 1:
                weights = [weight * each for each in own for weight in weights]
                total *= own_total
        return _indices(tuple([offsets for offsets, _, _ in marginals])), weights, total

    def _mixture(self, context: Context) -> Weights:
        merged: Counter[int] = Counter()
        common = 1
        for values, chance in self._couplings.at(context):
            successors, weights, total = self._product(context | values)
            total *= chance.denominator
            if (missing := total // math.gcd(common, total)) > 1:
                merged = Counter({successor: weight * missing for successor, weight in merged.items()})
                common *= missing
            scale = chance.numerator * (common // total)
            for successor, weight in zip(successors, weights, strict=True):
                merged[successor] += scale * weight
            laws.check_outcome_count(len(merged), "one step")
        shared = math.gcd(common, *merged.values())
        return list(merged), [weight // shared for weight in merged.values()], common // shared

    def _continuing(self, law: Weights, context: Context) -> Weights:
        successors, weights, total = law
        kept = list(zip(successors, weights, strict=True))
        sizes = self._network.slots.sizes
        for ending in self._system.endings:
            if contains({slot: mask for slot, mask in ending.items() if slot in context}, context):
                later = [(mask, self._strides[s], sizes[s]) for s, mask in ending.items() if s not in context]
                kept = [
                    (successor, weight)
                    for successor, weight in kept
                    if not all(mask >> (successor // stride % size) & 1 for mask, stride, size in later)
                ]
        return [successor for successor, _ in kept], [weight for _, weight in kept], total


@lru_cache(maxsize=64)
def _indices(supports: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    """Every sum of one offset from each support, the first changing fastest. Rows share the result."""
    indices = [sum(offsets[0] for offsets in supports if len(offsets) == 1)]
    for offsets in supports:
        if len(offsets) > 1:
            indices = [index + offset for offset in offsets for index in indices]
    return tuple(indices)
