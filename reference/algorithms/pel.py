"""The settings of PEL and D-PEL. The algorithms themselves are in `agents/pel.py`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.algorithms.base import AgentOptions, Algorithm
from pacmdp.reference.errors import InputError, ModelError
from pacmdp.reference.models.base import Family, Problem
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.settings import read_delta


@dataclass(frozen=True)
class EliminationAlgorithm(Algorithm):
    """What the two share. `delta` sets the threshold at which a parameter value is eliminated."""

    delta: Fraction

    learns = "values eliminated"

    @classmethod
    def read(cls, problem: Problem, options: AgentOptions) -> Self:
        cls.family(problem)
        if (delta := options.get("delta")) is None:
            raise InputError("delta", f"{cls.title} needs it for its threshold", "Give --delta, such as 0.1.")
        return cls(read_delta(delta))

    @classmethod
    def family(cls, problem: Problem) -> Family:
        """`problem`, which must be a finite family."""
        if not isinstance(problem, Family):
            raise ModelError(
                problem.name,
                f"{cls.title} needs a family",
                "Give a model whose [parameters] each list their values.",
            )
        return problem

    @classmethod
    def tested_sets(cls, parameter_sets: Sequence[int]) -> tuple[int, ...]:
        """The sizes of the sets that are tested separately."""
        return tuple(parameter_sets) if cls.decomposed else (math.prod(parameter_sets),)

    def agent(self, problem: Problem, gamma: Fraction, scale: RewardScale) -> Agent:
        from pacmdp.reference.agents.fast.pel import FastElimination

        return FastElimination(self.family(problem), gamma, self.delta, decomposed=self.decomposed)

    def to_learn(self, problem: Problem) -> int:
        return sum(size - 1 for size in self.tested_sets(self.family(problem).parameter_sets()))


@dataclass(frozen=True)
class PEL(EliminationAlgorithm):
    """Parameter elimination: Algorithm 1 of Dyagilev, Mannor and Shimkin."""

    name, title, decomposed = "pel", "PEL", False
    theorem = "Theorem 4' (Theorem 4 of Dyagilev, Mannor and Shimkin)"
    form = "testing the joint outcome of each step at this delta"


@dataclass(frozen=True)
class DPEL(EliminationAlgorithm):
    """Their Algorithm 2, for decomposable families."""

    name, title, decomposed = "d-pel", "D-PEL", True
    theorem = "Theorem 19 of Dyagilev, Mannor and Shimkin"
    form = "seeing every coupling variable and testing each component at this delta"
