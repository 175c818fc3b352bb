"""Trials that are real f-Rmax runs of the compiled agent."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pacmdp.experiments.calibration.planning import Planner
from pacmdp.experiments.calibration.trials import CountsTrial, Verdict
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.kernels.strehl_model import compile_graph
from pacmdp.experiments.world import build_world
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.errors import InputError
from pacmdp.reference.models.base import Problem, acting_model
from pacmdp.reference.planning.float_solver import Flags, Integers

_COST_OF_A_STEP = 20
_WIDEST_RANGE = 10**6


class RunsTrial:
    """Run f-Rmax for `steps` steps, and judge what is then greedy, at every state whether visited or not."""

    def __init__(self, planner: Planner, problem: Problem, setting: AgentSettings, steps: int) -> None:
        if abs(setting.reward_range.high) / planner.unit > _WIDEST_RANGE:
            raise InputError(
                "reward range",
                "it is too wide for floats to tell the rewards apart",
                "Narrow --reward-range.",
            )
        self._planner, self._steps = planner, steps
        self._max_value = setting.reward_range.max_value(setting.gamma)
        world = build_world(acting_model(problem), setting.gamma, Fraction(0))
        # With no mistakes to count, a run stops as soon as it can learn no more.
        world.arrays.is_mistake[:] = False
        self._kernel = strehl_kernel(world, problem, setting, compile_graph(world, planner.graph))
        self.cost = CountsTrial(planner).cost + _COST_OF_A_STEP * steps

    def __call__(self, m: int, seed: int, numbers: Sequence[int]) -> list[Verdict]:
        counts, unknown = self.final_counts(m, seed, numbers)
        failures = self._planner.failures(counts, m, unknown, self._max_value)
        return list(map(Verdict, failures, self._planner.unfilled(unknown)))

    def final_counts(self, m: int, seed: int, numbers: Sequence[int]) -> tuple[Integers, Flags]:
        """For each run, its count in each cell, and the components that it did not fill."""
        kernel, graph = self._kernel, self._planner.graph
        sizes = np.full_like(kernel.rules.m, m)
        kernel = replace(kernel, rules=kernel.rules._replace(m=sizes, needed=sizes))
        counts = np.array([kernel.final_counts(seed, each, self._steps).tally for each in numbers])
        unknown = np.add.reduceat(counts, graph.first_cell[:-1], axis=1)[:, : len(graph.components)] < m
        return counts[:, : graph.first_cell[len(graph.components)]], unknown
