"""Parameter elimination: Algorithms 1 (PEL) and 2 (D-PEL) of Dyagilev, Mannor and Shimkin.

D-PEL keeps a list J^i of plausible values for each component of the parameter. PEL is the same loop with
one list, of whole parameters. The numbers in the comments are those of the algorithms' steps. The paper's
log-likelihoods G appear here as likelihoods, so its differences are ratios.
"""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.indices import check_state, check_step
from pacmdp.reference.agents.pel.elimination import RatioTest, threshold
from pacmdp.reference.agents.pel.likelihood import Likelihood
from pacmdp.reference.agents.pel.members import Members
from pacmdp.reference.agents.pel.optimism import OptimisticChoice
from pacmdp.reference.agents.pel.plans import Plans
from pacmdp.reference.agents.pel.plausible import PlausibleList
from pacmdp.reference.models.base import Family
from pacmdp.reference.settings import read_delta, read_gamma
from pacmdp.reference.step import Step


@dataclass(eq=False, repr=False)
class ParameterElimination(Agent):
    """The loop of both algorithms. Copies share `likelihood`, `test` and the plans behind `choice`."""

    lists: Sequence[PlausibleList]
    likelihood: Likelihood
    test: RatioTest
    choice: OptimisticChoice

    def allowed_actions(self, state: int) -> tuple[int, ...]:
        check_state(self.likelihood.members.family, state)
        # 2. Find the optimistic parameters. 3. Act optimally for one of them.
        return self.choice.actions(self.lists, state)

    def observe(self, step: Step) -> None:
        check_step(self.likelihood.members.family, step)

        # 1. Stop learning once every list is a singleton.
        if all(len(plausible.values) == 1 for plausible in self.lists):
            return

        # The paper does not say what to do if step 5a would empty a list. We refuse the observation.
        observed = list(zip(self.lists, self.likelihood.of(step), strict=True))
        if not all(plausible.allows(factors) for plausible, factors in observed):
            raise self.likelihood.impossible(step)

        for plausible, factors in observed:
            # 4. Update the likelihood of each plausible value.
            plausible.update(factors)
            # 5a. Eliminate the values whose likelihood is 0.
            plausible.remove(plausible.impossible)
            # 5b, 5c. Eliminate those that the likeliest value beats by more than the threshold.
            plausible.remove(self.test.rejected(plausible))

    def q_values(self, state: int) -> None:
        check_state(self.likelihood.members.family, state)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.lists = [plausible.copy() for plausible in self.lists]
        twin.choice = copy.copy(self.choice)
        return twin

    def memory(self) -> Hashable:
        return tuple((plausible.values, plausible.ratios()) for plausible in self.lists)

    def learned(self) -> int:
        return sum(plausible.size - len(plausible.values) for plausible in self.lists)

    def plausible(self) -> tuple[tuple[int, ...], ...]:
        return tuple(plausible.values for plausible in self.lists)


def pel(family: Family, gamma: Fraction, delta: Fraction) -> ParameterElimination:
    """Algorithm 1. Its one list holds indices into `family.parameters`."""
    return _assemble(Members(family, decomposed=False), gamma, delta)


def d_pel(family: Family, gamma: Fraction, delta: Fraction) -> ParameterElimination:
    """Algorithm 2, with the components of Remark 21. List i holds indices into `family.component_space(i)`."""
    return _assemble(Members(family, decomposed=True), gamma, delta)


def _assemble(members: Members, gamma: Fraction, delta: Fraction) -> ParameterElimination:
    return ParameterElimination(
        lists=[PlausibleList(size) for size in members.list_sizes],
        likelihood=Likelihood(members),
        test=RatioTest(threshold(members.list_sizes, read_delta(delta))),
        choice=OptimisticChoice(Plans(members, read_gamma(gamma))),
    )
