"""What can differ between Strehl agents, as one record, so that a variant or a fault is a change to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, Literal, TypeAlias

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.tracker import Change, using
from pacmdp.reference.agents.fast.planner import ExactPlanner
from pacmdp.reference.agents.fast.strehl import FastFIE, FastFIE0, FastFRmax
from pacmdp.reference.algorithms.base import ByAlgorithm
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FactoredAlgorithm, FRmax
from pacmdp.reference.models.trees import Component, StepTree
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step

Schedule: TypeAlias = Literal["at once", "late", "late within an episode", "episode end", "when known"]

_AGENTS = ByAlgorithm[type[FastFRmax]]("tracker", {FRmax: FastFRmax, FIE: FastFIE, FIE0: FastFIE0})


class MeteredAgent(FastFRmax):
    """The reference agent, set up from `parts`. `meter[0]` totals the planning work of it and its copies.

    A fault is a subclass that overrides one step. `Parts.build` mixes it with f-Rmax, f-IE or f-IE0.
    """

    def __init__(self, parts: "Parts") -> None:
        settings = parts.case.settings
        super().__init__(parts.algorithm, parts.case.problem, parts.gamma, settings.reward_range)
        self.tree, self.m, self.max_value = parts.tree, parts.known_at, parts.unknown_value
        self.planner = ExactPlanner(parts.gamma, parts.ceiling)
        self.rewards_kept = parts.rewards_kept(parts) if parts.rewards_kept else 0
        self.parts, self.meter = parts, [0]

    def has_room(self, component: Component) -> bool:
        return self.n.get(component, 0) < self.parts.kept[component.factor]

    def rows(self, state: int) -> list[Row]:
        rows = super().rows(state)
        self.meter[0] += sum(2 + len(row.successors) // 4 for row in rows)
        return rows


@cache
def _combined(override: type[MeteredAgent], agent: type[FastFRmax]) -> type[MeteredAgent]:
    return type(override.__name__, (override, agent), {})


@dataclass(frozen=True)
class Parts:
    """The recipe for one Strehl agent, right or faulty.

    known_at, kept: by factor, the count at which a component is full, and the most samples that it keeps.
    unknown_value, ceiling: the Q of an unknown pair, and the value at which Q is clipped, if any.
    rewards_kept: how many of a pair's rewards are averaged, if they take the place of the tree's own.
    seen: the steps that the agent is fed for each real one. schedule: when its plan catches up with them.
    agent, options: the class whose overrides it has, and the keywords of that class.
    """

    case: CheckCase
    algorithm: FactoredAlgorithm
    tree: StepTree
    known_at: tuple[int, ...]
    kept: tuple[int, ...]
    gamma: Fraction
    unknown_value: Fraction
    ceiling: Fraction | None
    rewards_kept: Callable[["Parts"], int] | None = None
    untried_first: bool = False
    schedule: Schedule = "at once"
    seen: Callable[[Step], Sequence[Step]] | None = None
    agent: type[MeteredAgent] = MeteredAgent
    options: tuple[tuple[str, Any], ...] = ()

    @property
    def has_bonus(self) -> bool:
        """Whether it is a form of f-IE."""
        return isinstance(self.algorithm, FIE)

    @property
    def clips(self) -> bool:
        """Whether the ceiling can change a value."""
        return self.has_bonus and self.ceiling is not None

    def build(self) -> MeteredAgent:
        """A new agent."""
        return _combined(self.agent, _AGENTS[self.case.algorithm])(self, **dict(self.options))


@lru_cache(maxsize=256)
def correct_parts(case: CheckCase) -> Parts:
    """The paper's algorithm, clipped. Trackers of one case share its tree."""
    settings, algorithm = case.settings, case.settings.learner
    assert isinstance(algorithm, FactoredAlgorithm)
    return Parts(
        case=case,
        algorithm=algorithm,
        tree=algorithm.tree(case.problem),
        known_at=algorithm.m,
        kept=algorithm.m,
        gamma=settings.gamma,
        unknown_value=case.unknown_value,
        # f-Rmax never clips, and a Vmax of the user's own may lie below some Q.
        ceiling=case.unknown_value if case.max_value is None or isinstance(algorithm, FIE) else None,
    )


def overridden(agent: type[MeteredAgent], **options: Any) -> Change:
    """The change to an agent of this class, made with these keywords."""
    return using(agent=agent, options=tuple(options.items()))
