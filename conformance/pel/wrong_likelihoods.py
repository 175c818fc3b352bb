"""Faulty forms of step 4, which see where a step led and not what it paid."""

import math
from collections.abc import Hashable, Sequence
from fractions import Fraction

import numpy as np

from pacmdp.reference.agents.fast.pel import Likelihood, StepFactors
from pacmdp.reference.agents.fast.pel_lists import LikelihoodFactor
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.step import Step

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

    def of(self, step: Step) -> StepFactors:
        key = step.state, step.action, self.seen(step)
        if key not in self._by_move:
            joint = super().of(step)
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
    """Up to a constant."""
    weights = [math.prod(sum(own) for i, own in enumerate(factors) if i != component) for factors in terms]
    return [
        sum((weight * p for weight, p in zip(weights, column, strict=True)), Fraction(0))
        for column in zip(*(factors[component] for factors in terms), strict=True)
    ]
