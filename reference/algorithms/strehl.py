"""The settings of f-Rmax, f-IE and f-IE0. The algorithms themselves are in `agents/strehl.py`."""

from dataclasses import KW_ONLY, dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

from pacmdp.reference.algorithms.base import AgentOptions, Algorithm, RewardSource, Ties
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import whole
from pacmdp.reference.models.base import Problem
from pacmdp.reference.models.trees import StepTree
from pacmdp.reference.models.views import FactoredTree, FlatTree, OutcomeTree, own_tree
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import not_negative, per_factor

if TYPE_CHECKING:
    from pacmdp.reference.agents.fast.strehl import FastFIE, FastFRmax

BONUS_BITS = 64

_FIRST_SAMPLES = "keeping the first m_i samples of each component"
_CLIPPED = "with Q clipped at Vmax inside the Bellman operator"


@dataclass(frozen=True)
class FactoredAlgorithm(Algorithm):
    """What Strehl's algorithms share.

    m: the samples kept of each component, by factor.
    flat: ignore the model's structure.
    rewards: "known" is the paper's setting, with the true means. With "outcomes" the agent learns the model's
        own tree of draws, whose leaves pay what was really paid. With "pairs" it learns Strehl's factors, and
        takes the mean of each pair's first max(m_i) rewards.
    """

    m: tuple[int, ...]
    _: KW_ONLY
    flat: bool = False
    rewards: RewardSource = "known"
    ties: Ties = "least-tried"

    takes: ClassVar[tuple[str, ...]] = ("m", "known_rewards", "learn_rewards", "flat", "ties")
    learns = "known components"

    @classmethod
    def read(cls, problem: Problem, options: AgentOptions) -> Self:
        flat, known = options.get("flat", False), options.get("known_rewards")
        rewards: RewardSource
        if options.get("learn_rewards"):
            if known:
                raise InputError(
                    "--learn-rewards", "the rewards are also to be known", "Choose one of the two."
                )
            rewards = "outcomes" if flat or problem.is_flat else "pairs"
        else:
            rewards = (
                "known" if (cls.knows_rewards(problem, flat=flat) if known is None else known) else "outcomes"
            )
        if rewards != "outcomes" and not flat:
            problem.structure()  # This refuses factors that are not independent (Assumption 1).
        found = cls((), flat=flat, rewards=rewards, ties=options.get("ties", "least-tried"))
        if (m := options.get("m")) is None:
            return found
        factors = len(found.tree(problem).factor_names())
        return replace(found, m=per_factor(m, factors, "m", partial(whole, where="m", least=1)))

    @classmethod
    def knows_rewards(cls, problem: Problem, *, flat: bool) -> bool:
        """Whether the agent is given the mean rewards when the user does not say."""
        return True

    def tree(self, problem: Problem) -> StepTree:
        """What the agent is told of `problem`, and so what it has to learn."""
        if self.flat or problem.is_flat:
            return FlatTree(problem) if self.rewards == "known" else OutcomeTree(problem)
        return own_tree(problem) if self.rewards == "outcomes" else FactoredTree(problem)

    def to_learn(self, problem: Problem) -> int:
        if self.flat or problem.is_flat:
            return problem.pair_count()
        return self.tree(problem).structure().N

    @property
    def missing(self) -> tuple[str, ...]:
        return () if self.m else ("m",)

    @property
    def sees_only_mean_rewards(self) -> bool:
        return self.rewards == "known"


@dataclass(frozen=True)
class FRmax(FactoredAlgorithm):
    """Strehl's Section III, on any tree of draws."""

    name, title, theorem, form = "f-rmax", "f-Rmax", "Strehl's Theorem 2", _FIRST_SAMPLES

    @classmethod
    def knows_rewards(cls, problem: Problem, *, flat: bool) -> bool:
        """Only in Strehl's own models. With coupling variables or parameters, it learns the model's tree."""
        return flat or not (problem.coupling.variables or problem.has_parameters)

    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> "FastFRmax":
        from pacmdp.reference.agents.fast.strehl import FastFRmax

        return FastFRmax(self, problem, gamma, scale)


@dataclass(frozen=True)
class FIE(FactoredAlgorithm):
    """Strehl's Section V.

    beta: the bonus coefficient of each factor.
    clip: hold Q at or below Vmax. Only this form has the guarantee; the other is the algorithm as printed.
    bonus_bits: the bonus is irrational, and is rounded up to a multiple of 2^-bonus_bits of the reward range.
    """

    beta: tuple[Fraction, ...] = ()
    _: KW_ONLY
    clip: bool = True
    bonus_bits: int = BONUS_BITS

    name, title, theorem, form = "f-ie", "f-IE", "Strehl's Theorem 4", f"{_CLIPPED} and {_FIRST_SAMPLES}"
    takes = (*FactoredAlgorithm.takes, "beta", "clip")
    m_only_caps = True

    @classmethod
    def read(cls, problem: Problem, options: AgentOptions) -> Self:
        found = replace(super().read(problem, options), clip=options.get("clip", True))
        if found.rewards == "outcomes" and not (found.flat or problem.is_flat):
            raise InputError(
                "--estimate-rewards",
                f"{cls.title} is defined only for Strehl's factors",
                "Use f-rmax, or add --flat.",
            )
        if (beta := options.get("beta")) is None:
            return found
        factors = len(found.tree(problem).factor_names())
        return replace(found, beta=per_factor(beta, factors, "beta", partial(not_negative, name="beta")))

    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> "FastFIE":
        from pacmdp.reference.agents.fast.strehl import FastFIE

        return FastFIE(self, problem, gamma, scale)

    def bonus_grid(self, scale: RewardScale) -> Fraction:
        """The multiple to which a bonus is rounded up."""
        return (scale.width or Fraction(1)) / (1 << self.bonus_bits)

    @property
    def missing(self) -> tuple[str, ...]:
        return super().missing + (() if self.beta else ("beta",))


@dataclass(frozen=True)
class FIE0(FIE):
    """Our variant of f-IE, which gives a known pair no bonus."""

    name, title, theorem = "f-ie0", "f-IE0", "Strehl's Theorem 4, for our variant of f-IE"
    form = f"{_CLIPPED}, no bonus on known pairs, and {_FIRST_SAMPLES}"
    m_only_caps = False

    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> "FastFIE":
        from pacmdp.reference.agents.fast.strehl import FastFIE0

        return FastFIE0(self, problem, gamma, scale)
