"""f-Rmax, f-IE and f-IE0, put together from their parts. With one factor they are R-max and MBIE-EB."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.reference.agents.strehl.agent import FactoredAgent
from pacmdp.reference.agents.strehl.estimators import FirstSamples, KnownRewards, LearnedRewards
from pacmdp.reference.agents.strehl.factoring import FlatFactoring, ModelFactoring
from pacmdp.reference.agents.strehl.optimism import (
    BONUS_BITS,
    BonusUntilKnown,
    IntervalBonus,
    KnownOrMaximal,
    Optimism,
)
from pacmdp.reference.agents.strehl.planner import ExactPlanner
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.models.base import Model, Problem, acting_model
from pacmdp.reference.rewards import RewardScale


@dataclass(frozen=True)
class Setting:
    """What all three algorithms are given.

    flat: ignore the model's factors.
    learn_rewards: use the mean of a pair's first max(m_i) rewards. A pair with none is worth Vmax.
    """

    model: Model
    gamma: Fraction
    scale: RewardScale
    m: Sequence[int]
    flat: bool = False
    learn_rewards: bool = False
    least_tried: bool = True

    def agent(self, optimism: Optimism, *, clip: bool) -> FactoredAgent:
        """The agent with this optimism rule."""
        max_value = self.scale.max_value(self.gamma)
        return FactoredAgent(
            problem=self.model,
            max_value=max_value,
            factoring=FlatFactoring() if self.flat or self.model.is_flat else ModelFactoring(self.model),
            samples=FirstSamples(self.m),
            rewards=LearnedRewards(max(self.m)) if self.learn_rewards else KnownRewards(self.model),
            optimism=optimism,
            planner=ExactPlanner(self.gamma, max_value if clip else None),
            least_tried=self.least_tried,
        )

    def grid(self, bits: int) -> Fraction:
        """2^-bits of the reward range."""
        return (self.scale.width or Fraction(1)) / (1 << bits)


def f_rmax(setting: Setting) -> FactoredAgent:
    """Section III."""
    # Its Q never exceeds Vmax, so the ceiling changes no value. It lets the planner stop at unknown states.
    return setting.agent(KnownOrMaximal(setting.m), clip=True)


def f_ie(
    setting: Setting, beta: Sequence[Fraction], *, clip: bool = True, bits: int = BONUS_BITS
) -> FactoredAgent:
    """Section V. Only the clipped form has the guarantee; the other is the algorithm as printed."""
    return setting.agent(IntervalBonus(beta, setting.grid(bits)), clip=clip)


def f_ie0(
    setting: Setting, beta: Sequence[Fraction], *, clip: bool = True, bits: int = BONUS_BITS
) -> FactoredAgent:
    """f-IE with no bonus on known pairs."""
    return setting.agent(BonusUntilKnown(beta, setting.grid(bits), setting.m), clip=clip)


def setting_of(
    algorithm: FactoredAlgorithm, problem: Problem, gamma: Fraction, scale: RewardScale
) -> Setting:
    """What f-Rmax and f-IE share."""
    flat, least_tried = algorithm.flat or problem.is_flat, algorithm.ties == "least-tried"
    return Setting(
        acting_model(problem), gamma, scale, algorithm.m, flat, algorithm.rewards != "known", least_tried
    )


def strehl_setting(problem: Problem, settings: AgentSettings) -> Setting:
    """The same, from a user's settings."""
    assert isinstance(settings.learner, FactoredAlgorithm)
    return setting_of(settings.learner, problem, settings.gamma, settings.reward_range)
