"""Step 4: the likelihood of one step (Equations 1 and 7), on its joint outcome."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from pacmdp.reference.agents.pel.members import Members
from pacmdp.reference.agents.pel.plausible import Factor
from pacmdp.reference.errors import ImpossibleObservationError
from pacmdp.reference.exact import brief, exact
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.step import Step

# For each list, the factors whose product is the step's likelihood, up to a constant.
Evidence: TypeAlias = Sequence[Sequence[Factor]]


class Likelihood:
    """The probability of (reward, coupling, next state, terminated), given the state and the action."""

    def __init__(self, members: Members) -> None:
        self.members = members
        self._evidence: dict[Hashable, Evidence] = {}
        self._factors: dict[tuple[int, tuple[Fraction, ...]], Factor] = {}

    def of(self, step: Step) -> Evidence:
        """What `step` says about each list. Raises `ImpossibleObservationError` if no member allows it."""
        reward = exact(step.reward, "reward")
        # Hashing a Fraction would take longer than the rest of the step.
        key = (
            step.state,
            step.action,
            reward.as_integer_ratio(),
            step.next_state,
            step.terminated,
            step.coupling,
        )
        if (evidence := self._evidence.get(key)) is None:
            probabilities = self.probabilities(step.state, step.action, _outcome(step))
            if probabilities is None:
                raise self.impossible(step)
            evidence = self._evidence[key] = self._by_list(probabilities)
        return evidence

    def probabilities(self, state: int, action: int, outcome: Outcome) -> Sequence[Sequence[Fraction]] | None:
        """A factor for each value of each component, or None if no member allows `outcome`."""
        return self.members.likelihoods(int(state), int(action)).get(outcome)

    def _by_list(self, probabilities: Sequence[Sequence[Fraction]]) -> Evidence:
        # A factor that is the same for every value cancels from every ratio.
        by_component = [
            [self._factor(component, own)] if any(p != own[0] for p in own) else []
            for component, own in enumerate(probabilities)
        ]
        if self.members.decomposed:
            return by_component
        return [[factor for factors in by_component for factor in factors]]

    def _factor(self, component: int, probabilities: Sequence[Fraction]) -> Factor:
        """Steps that give the same ratios get the same object, so that one count serves them all."""
        largest = max(probabilities)
        scaled = tuple(p / largest for p in probabilities)
        if (component, scaled) not in self._factors:
            members = self.members
            positions = np.arange(len(scaled)) if members.decomposed else members.component_values[component]
            self._factors[component, scaled] = Factor(scaled, positions)
        return self._factors[component, scaled]

    def impossible(self, step: Step) -> ImpossibleObservationError:
        """The error for a step that no plausible parameter allows."""
        family, seen = self.members.family, _outcome(step)
        where = f"state {family.states.describe(step.state)}, action {family.actions.describe(step.action)}"
        parts = [f"reward {brief(seen.reward)}", f"next state {family.states.describe(seen.next_state)}"]
        if family.coupling.variables:
            parts.append(f"coupling {family.coupling.describe(seen.coupling)}")
        if seen.terminated:
            parts.append("terminated")
        observation = f"the observation ({'; '.join(parts)})"
        possible = self.members.likelihoods(int(step.state), int(step.action))
        if seen in possible:
            return ImpossibleObservationError(
                where,
                f"{observation} is possible only under parameters that were eliminated, so either the true one"
                " was lost, which has a chance of at most delta/3, or it is not in the family",
                "Start again with a smaller delta, or add the true model to the family.",
            )
        rewards = sorted(other.reward for other in possible if other._replace(reward=seen.reward) == seen)
        return ImpossibleObservationError(
            where,
            f"{observation} has probability 0 under every parameter",
            f"That transition pays exactly {' or '.join(map(brief, rewards[:5]))}."
            if 0 < len(rewards) <= 5
            else "Check the step's reward, next state, coupling and terminated flag against the family.",
        )


def _outcome(step: Step) -> Outcome:
    return Outcome(exact(step.reward, "reward"), step.next_state, bool(step.terminated), step.coupling)
