"""The settings of RTDP-IE. The algorithm itself is in `agents/rtdp_ie.py`."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Self

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.rtdp_ie import RtdpIe
from pacmdp.reference.algorithms.base import AgentOptions, Algorithm
from pacmdp.reference.models.base import Problem
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import not_negative, per_factor


@dataclass(frozen=True)
class RTDPIE(Algorithm):
    """The baseline of the PEL paper. It is always flat and learns its rewards, so `beta` has one entry."""

    beta: tuple[Fraction, ...]

    name, title, learns = "rtdp-ie", "RTDP-IE", "pairs tried"
    takes = ("beta", "learn_rewards", "flat")
    rewards = "pairs"

    @classmethod
    def read(cls, problem: Problem, options: AgentOptions) -> Self:
        beta = options.get("beta")
        return cls(() if beta is None else per_factor(beta, 1, "beta", partial(not_negative, name="beta")))

    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> Agent:
        return RtdpIe(problem, gamma, scale, *self.beta)

    def to_learn(self, problem: Problem) -> int:
        return problem.pair_count()

    @property
    def missing(self) -> tuple[str, ...]:
        return () if self.beta else ("beta",)
