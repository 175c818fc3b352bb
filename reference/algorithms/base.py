"""An algorithm as a frozen object, and the keywords by which users choose one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypedDict, TypeVar, cast

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number
from pacmdp.reference.models.base import Problem
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import PerFactor

T = TypeVar("T")
Ties: TypeAlias = Literal["least-tried", "lowest-index"]
RewardSource: TypeAlias = Literal["known", "outcomes", "pairs"]


class AgentOptions(TypedDict, total=False):
    """The keywords that set an algorithm up. Numbers are in the model's units.

    m, beta: the sample size and the bonus coefficient, as one number or one for each factor.
    epsilon: the loss of value that counts as a mistake. By default 0.
    delta: the chance of failure. With `epsilon`, and no `m` or `beta`, it gives what `bound` prescribes.
    gamma, reward_range: in place of the model's.
    clip: False is f-IE as printed, whose Q may exceed Vmax.
    known_rewards: True gives the agent the true mean rewards and Strehl's factors. False has f-Rmax learn the
        model's tree of draws, and work the rewards out from it.
    learn_rewards: average each pair's rewards, in place of either.
    flat: ignore the model's structure, which gives R-max and MBIE-EB.
    ties: the rule that picks among equally good actions.
    """

    m: PerFactor | None
    beta: PerFactor | None
    epsilon: Number | None
    delta: Number | None
    gamma: Number | None
    reward_range: Sequence[Number] | None
    clip: bool
    known_rewards: bool | None
    learn_rewards: bool
    flat: bool
    ties: Ties


class Algorithm(ABC):
    """An algorithm with its own settings. Each subclass is a frozen dataclass, such as `FRmax(m)`.

    name, title: what commands and people call it.
    takes: the keywords of `AgentOptions` that it reads, besides epsilon, delta, gamma and reward_range.
    learns: what `Agent.learned` counts, for reports.
    theorem: the result that bounds its mistakes, or None if we give no bound.
    form: the exact form of the algorithm that the bound is about.
    decomposed: it keeps a list of plausible values for each component of a parameter.
    m_only_caps: m does no more than limit the samples kept, so the algorithm is also defined without it.
    rewards: where its mean rewards come from (see `FactoredAlgorithm`), or None if it has no such choice.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    takes: ClassVar[tuple[str, ...]] = ()
    learns: ClassVar[str]
    theorem: ClassVar[str | None] = None
    form: ClassVar[str] = ""
    decomposed: ClassVar[bool] = False
    m_only_caps: ClassVar[bool] = False
    rewards: RewardSource | None = None

    @classmethod
    @abstractmethod
    def read(cls, problem: Problem, options: AgentOptions) -> Self:
        """The algorithm that a user's keywords ask for, checked against `problem`."""

    @abstractmethod
    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> Agent:
        """A new exact agent."""

    @abstractmethod
    def to_learn(self, problem: Problem) -> int:
        """The most that `Agent.learned` can reach."""

    def with_settings(self, **settings: object) -> Self:
        """The same algorithm, with each of these settings that is not None in place of its own."""
        given = {name: value for name, value in settings.items() if value is not None}
        return cast(Self, replace(cast(Any, self), **given))

    @property
    def missing(self) -> tuple[str, ...]:
        """The keywords that it needs and was not given. A route may supply them."""
        return ()

    @property
    def sees_only_mean_rewards(self) -> bool:
        """Whether it is enough for the reward range to hold the means R(s, a), and not every reward paid."""
        return False


class ByAlgorithm(Generic[T]):
    """Something that each algorithm has or lacks, such as a kernel. It is never inherited from another."""

    def __init__(self, what: str, entries: Mapping[type[Algorithm], T]) -> None:
        self._what, self._entries = what, entries

    def __contains__(self, algorithm: type[Algorithm]) -> bool:
        return algorithm in self._entries

    def __getitem__(self, algorithm: type[Algorithm]) -> T:
        if algorithm not in self._entries:
            names = ", ".join(each.name for each in self._entries)
            raise InputError("algorithm", f"{algorithm.title} has no {self._what}", f"Use one of {names}.")
        return self._entries[algorithm]


@dataclass(frozen=True)
class AgentSettings:
    """All that an agent is set up with, exactly and in the model's units.

    learner: the algorithm with its own settings. The properties below read it, and are None or False where
        it has no such setting.
    mistake_bound: the guaranteed bound on PMC(epsilon), or None.
    guarantee: that guarantee in words, or why there is none.
    """

    learner: Algorithm
    gamma: Fraction
    reward_range: RewardScale
    epsilon: Fraction = Fraction(0)
    delta: Fraction | None = None
    mistake_bound: int | None = None
    guarantee: str = ""

    def agent(self, problem: Problem) -> Agent:
        """A new exact agent."""
        return self.learner.agent(problem, self.gamma, self.reward_range)

    @property
    def algorithm(self) -> str:
        """The algorithm's name."""
        return self.learner.name

    @property
    def m(self) -> tuple[int, ...] | None:
        """The sample size of each factor."""
        return getattr(self.learner, "m", None)

    @property
    def beta(self) -> tuple[Fraction, ...] | None:
        """The bonus coefficient of each factor."""
        return getattr(self.learner, "beta", None)

    @property
    def bonus_bits(self) -> int | None:
        """Each bonus is rounded up to a multiple of 2^-bonus_bits of the reward range."""
        return getattr(self.learner, "bonus_bits", None)

    @property
    def clip(self) -> bool:
        """False only for f-IE as printed."""
        return getattr(self.learner, "clip", True)

    @property
    def learn_rewards(self) -> bool:
        """Whether the agent estimates the rewards from what it sees."""
        return self.learner.rewards not in (None, "known")

    @property
    def flat(self) -> bool:
        """Whether it was asked to ignore the model's structure."""
        return getattr(self.learner, "flat", False)

    @property
    def ties(self) -> Ties:
        """The rule that picks among equally good actions."""
        return getattr(self.learner, "ties", "lowest-index")
