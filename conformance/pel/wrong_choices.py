"""Faulty forms of step 2, which picks the parameter to act on. Each allows any way of breaking ties."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pacmdp.conformance.pel.branch import Branch
from pacmdp.conformance.pel.parts import Choice
from pacmdp.conformance.pel.plans import TolerantPlans
from pacmdp.conformance.pel.tables import Tables
from pacmdp.reference.agents.fast.pel_members import Indices


class Likeliest(Choice):
    """Acts on a parameter of the greatest likelihood."""

    reads_likelihoods = True

    def actions(self, plans: TolerantPlans, branch: Branch, state: int) -> tuple[int, ...]:
        likeliest = [
            (*branch.likeliest_certain(index), *doubts) for index, doubts in enumerate(branch.doubtful)
        ]
        return plans.good_actions(plans.members.composite(likeliest), state)


@dataclass(frozen=True)
class Frozen(Choice):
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
