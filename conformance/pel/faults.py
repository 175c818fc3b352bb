"""The named faults of PEL and D-PEL, each made by replacing a part of the tracker.

Faulty forms of step 2 allow any way of breaking ties. Those of step 4 see where a step led, and not what it paid.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pacmdp.conformance.findings import Part
from pacmdp.conformance.pel.branch import Branch
from pacmdp.conformance.pel.plans import Tables, TolerantPlans
from pacmdp.conformance.pel.tracker import Optimism, PelParts
from pacmdp.conformance.tracker import Fault, using
from pacmdp.reference.agents.fast.pel import Likelihood, StepFactors
from pacmdp.reference.agents.fast.pel_lists import LikelihoodFactor
from pacmdp.reference.agents.fast.pel_members import Indices, Members
from pacmdp.reference.agents.pel import threshold
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.step import Step


class Likeliest(Optimism):
    """Acts on a parameter of the greatest likelihood."""

    reads_likelihoods = True

    def actions(self, plans: TolerantPlans, branch: Branch, state: int) -> tuple[int, ...]:
        likeliest = [
            (*branch.likeliest_certain(index), *doubts) for index, doubts in enumerate(branch.doubtful)
        ]
        return plans.good_actions(plans.members.composite(likeliest), state)


@dataclass(frozen=True)
class Frozen(Optimism):
    """Picks the parameter with the greatest mean V* on some states, and keeps it until any elimination.

    ranked_on: those states, given the present one.
    until_its_own: it is kept until it is itself eliminated.
    """

    ranked_on: Callable[[TolerantPlans, int], Sequence[int]]
    until_its_own: bool = False

    def actions(self, plans: TolerantPlans, branch: Branch, state: int) -> tuple[int, ...]:
        return plans.good_actions(self._candidates(plans, branch, state), state)

    def acted(self, tables: Tables, branch: Branch, state: int, action: int | None) -> None:
        held = self._candidates(tables.plans, branch, state)
        if action is not None and len(held) > 1:
            held = tables.plans.favouring(held, state, action)
        if branch.held is None or len(held) != len(branch.held) or branch.picks_again:
            branch.held, branch.picks_again, branch.allowed = held, False, {}

    def eliminated(self, tables: Tables, branch: Branch) -> None:
        if self.until_its_own and branch.held is not None:
            left = np.intersect1d(branch.held, tables.members.composite(branch.possible()))
            branch.picks_again = len(left) < len(branch.held) or any(branch.doubtful)
            branch.held = left
        else:
            branch.held = None

    def _candidates(self, plans: TolerantPlans, branch: Branch, state: int) -> Indices:
        if branch.held is not None and not branch.picks_again:
            return branch.held
        possible, certain = branch.composites(plans.members)
        picked = plans.nearly_optimistic(possible, certain, self.ranked_on(plans, state))
        return picked if branch.held is None else np.union1d(branch.held, picked)


_Factors = Sequence[Sequence[Fraction]]


class TransitionLikelihood(Likelihood):
    """The probability of the next state and of termination, summed over rewards and coupling values.

    That sum need not be a product over components. D-PEL's lists then each see its mean over the other lists.
    """

    def __init__(self, members: Members) -> None:
        super().__init__(members)
        self._by_move: dict[Hashable, StepFactors] = {}
        self._by_terms: dict[Hashable, StepFactors] = {}

    def seen(self, outcome: Outcome | Step) -> Hashable:
        """The part of an outcome that counts."""
        return outcome.next_state, outcome.terminated

    def of(self, step: Step) -> StepFactors | None:
        key = step.state, step.action, self.seen(step)
        if key not in self._by_move:
            if (joint := super().of(step)) is None:
                return None
            outcomes = self.members.likelihoods(step.state, step.action)
            terms = tuple(
                tuple(map(tuple, factors))
                for outcome, factors in outcomes.items()
                if self.seen(outcome) == key[2]
            )
            if terms not in self._by_terms:
                self._by_terms[terms] = joint if len(terms) == 1 else self._summed(terms)
            self._by_move[key] = self._by_terms[terms]
        return self._by_move[key]

    def _summed(self, terms: Sequence[_Factors]) -> StepFactors:
        if self.members.decomposed:
            sums = [_mean_over_others(terms, component) for component in range(len(terms[0]))]
        else:
            thetas = zip(*(values.tolist() for values in self.members.component_values), strict=True)
            sums = [[sum((_product(factors, theta) for factors in terms), Fraction(0)) for theta in thetas]]
        return [[LikelihoodFactor(own, np.arange(len(own)))] if len(set(own)) > 1 else [] for own in sums]


class NextStateLikelihood(TransitionLikelihood):
    """The probability of the next state alone."""

    def seen(self, outcome: Outcome | Step) -> Hashable:
        return outcome.next_state


def _product(factors: _Factors, theta: Sequence[int]) -> Fraction:
    return math.prod((own[value] for own, value in zip(factors, theta, strict=True)), start=Fraction(1))


def _mean_over_others(terms: Sequence[_Factors], component: int) -> list[Fraction]:
    """For each value of `component`, the sum of `terms` averaged over the other components, up to a constant."""
    weights = [math.prod(sum(own) for i, own in enumerate(factors) if i != component) for factors in terms]
    return [
        sum((weight * p for weight, p in zip(weights, column, strict=True)), Fraction(0))
        for column in zip(*(factors[component] for factors in terms), strict=True)
    ]


_BOTH = (PEL, DPEL)


FAULTS: tuple[Fault[PelParts], ...] = (
    Fault(
        "threshold-without-3",
        _BOTH,
        "The threshold lacks its factor of 3, so parameters are eliminated too soon. Compare log-likelihoods"
        " with log(3 (|Theta| - 1) / delta), or for D-PEL with log(3 sum(|Theta^i| - 1) / delta).",
        (
            using(threshold=lambda first, _, delta: threshold(first, delta) / 3),
            using(threshold=lambda first, _, delta: sum(first) / delta),
        ),
    ),
    Fault(
        "shrinking-threshold",
        _BOTH,
        "The threshold is computed from the number of survivors, so it falls with each elimination."
        " Compute it once, from the size of the whole parameter set.",
        tuple(
            using(threshold=lambda _, present, delta: threshold(present, delta), threshold_at_once=at_once)
            for at_once in (False, True)
        ),
    ),
    Fault(
        "eliminates-on-tie",
        _BOTH,
        "A parameter is eliminated when the likelihood ratio equals the threshold. Test with >, not with >=.",
        (using(tie="eliminate"),),
        exact_only=True,
    ),
    Fault(
        "reward-ignored",
        _BOTH,
        "The likelihood is that of the transition alone, so nothing is learned from rewards. Use the"
        " probability of the whole outcome: reward, coupling values, next state and termination.",
        (using(likelihood=TransitionLikelihood), using(likelihood=NextStateLikelihood)),
    ),
    Fault(
        "likeliest-parameter",
        _BOTH,
        "The agent acts on the likeliest parameter, so it does not explore. Use likelihoods only to eliminate,"
        " and act on the survivor with the greatest V* at the present state.",
        (using(choice=Likeliest()),),
    ),
    Fault(
        "frozen-parameter",
        _BOTH,
        "The optimistic parameter is chosen once and kept until an elimination. It depends on the state:"
        " at every step, take the survivor with the greatest V* at the present state.",
        (
            using(choice=Frozen(lambda _, state: [state])),
            using(choice=Frozen(lambda _, state: [state], until_its_own=True)),
            using(choice=Frozen(lambda plans, _: list(plans.members.family.start))),
            using(choice=Frozen(lambda plans, _: plans.reachable)),
        ),
    ),
    Fault(
        "pel-threshold",
        (DPEL,),
        "The threshold counts whole parameters, as PEL's does, so values are eliminated too late."
        " Use 3 sum(|Theta^i| - 1) / delta: a sum over the components, not a product.",
        (using(threshold=lambda first, _, delta: threshold([math.prod(first)], delta)),),
    ),
)

OPTIMISM = (
    "It takes an optimal action of the survivor with the greatest V* at the present state. Likelihoods only"
    " decide which values survive."
)
_ELIMINATION = "A value is dropped once the likeliest beats it by a ratio above 3 sum(|Theta^i| - 1) / delta."
# For each fault, the part that it lies in and what the paper has there.
PARTS: dict[str, tuple[Part, str]] = {fault.id: ("elimination", _ELIMINATION) for fault in FAULTS}
PARTS["reward-ignored"] = "likelihood", "A step's likelihood is the probability of its whole outcome."
PARTS["likeliest-parameter"] = PARTS["frozen-parameter"] = "optimism", OPTIMISM
