"""The parts of a Strehl agent as one record, so that a variant or a fault is a change to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from pacmdp.conformance.case import Case
from pacmdp.reference.agents.strehl.agent import FactoredAgent
from pacmdp.reference.agents.strehl.estimators import FirstSamples, KnownRewards, LearnedRewards
from pacmdp.reference.agents.strehl.factoring import Component, FlatFactoring, ModelFactoring
from pacmdp.reference.agents.strehl.optimism import (
    BONUS_BITS,
    BonusUntilKnown,
    IntervalBonus,
    KnownOrMaximal,
    Optimism,
)
from pacmdp.reference.agents.strehl.planner import ExactPlanner
from pacmdp.reference.models.base import Model, acting_model
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step

Schedule: TypeAlias = Literal["at once", "late", "late within an episode", "episode end", "when known"]


class _Samples(FirstSamples):
    """A component counts as full when it is known, which here may be before it stops sampling."""

    def __init__(self, parts: "Parts") -> None:
        super().__init__(parts.kept)
        self._known_at = parts.known_at

    def record(self, component: Component, value: int) -> bool:
        before = self.full
        kept = super().record(component, value)
        self.full = before + (kept and self.count(component) == self._known_at[component.factor])
        return kept


class MeteredAgent(FactoredAgent):
    """The reference agent, counting its work. Its copies add to the same meter."""

    def __init__(self, parts: "Parts") -> None:
        super().__init__(
            problem=parts.model,
            max_value=parts.unknown_value,
            factoring=parts.factoring,
            samples=_Samples(parts),
            rewards=LearnedRewards(parts.rewards_kept(parts)) if parts.rewards_kept else parts.known_rewards,
            optimism=parts.optimism(parts),
            planner=ExactPlanner(parts.gamma, parts.ceiling),
        )
        self.parts = parts
        self.meter = [0]

    def rows(self, state: int) -> list[Row]:
        rows = super().rows(state)
        self.meter[0] += sum(2 + len(row.successors) // 4 for row in rows)
        return rows


def bonus_grid(case: Case) -> Fraction:
    """The multiple to which a bonus is rounded up."""
    return (case.settings.reward_range.width or Fraction(1)) / (1 << BONUS_BITS)


def correct_optimism(parts: "Parts") -> Optimism:
    """The rule of the case's algorithm."""
    case = parts.case
    if case.settings.algorithm == "f-rmax":
        return KnownOrMaximal(parts.known_at)
    if case.settings.algorithm == "f-ie":
        return IntervalBonus((case.settings.beta or ()), bonus_grid(case))
    return BonusUntilKnown((case.settings.beta or ()), bonus_grid(case), parts.known_at)


@dataclass(frozen=True)
class Parts:
    """known_at: the counts at which a pair is known. kept: the samples that a component keeps.

    rewards_kept: how many of a pair's rewards are averaged, if they are learned.
    seen: the steps that the agent is fed for each real one. schedule: when its plan catches up with them.
    """

    case: Case
    model: Model
    known_at: tuple[int, ...]
    kept: tuple[int, ...]
    gamma: Fraction
    unknown_value: Fraction
    ceiling: Fraction | None
    factoring: FlatFactoring
    known_rewards: KnownRewards
    rewards_kept: Callable[["Parts"], int] | None = None
    untried_first: bool = False
    schedule: Schedule = "at once"
    seen: Callable[[Step], Sequence[Step]] | None = None
    optimism: Callable[["Parts"], Optimism] = correct_optimism
    agent: Callable[["Parts"], MeteredAgent] = MeteredAgent


@lru_cache(maxsize=256)
def correct_parts(case: Case) -> Parts:
    """The paper's algorithm, clipped. Trackers of one case share its tables."""
    model = acting_model(case.problem)
    declared = case.max_value is not None
    max_value = (
        case.settings.reward_range.max_value(case.settings.gamma)
        if case.max_value is None
        else case.max_value
    )
    return Parts(
        case=case,
        model=model,
        known_at=(case.settings.m or ()),
        kept=(case.settings.m or ()),
        gamma=case.settings.gamma,
        unknown_value=max_value,
        # f-Rmax never clips, and a Vmax of the user's own may lie below some Q.
        ceiling=None if declared and case.settings.algorithm == "f-rmax" else max_value,
        factoring=FlatFactoring() if case.flat else ModelFactoring(model),
        known_rewards=KnownRewards(model),
    )


def using(**changes: Any) -> Callable[[Parts], Parts]:
    """The change that swaps in these parts."""
    return lambda parts: replace(parts, **changes)
