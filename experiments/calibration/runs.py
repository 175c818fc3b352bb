"""Trials that are real f-Rmax runs of the compiled agent."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from pacmdp.experiments.calibration.components import Components
from pacmdp.experiments.calibration.planning import Equations, Judge
from pacmdp.experiments.calibration.trials import CountsTrial, Verdict
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.kernels.strehl_layout import Layout
from pacmdp.experiments.world import Integers, build_world
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.errors import InputError
from pacmdp.reference.models.base import Problem, acting_model
from pacmdp.reference.planning.rows import Row, Table

_COST_OF_A_STEP = 20
_WIDEST_RANGE = 10**6


class RunsTrial:
    """Run f-Rmax for `steps` steps, and judge what is then greedy, at every state whether visited or not."""

    def __init__(
        self, judge: Judge, components: Components, problem: Problem, setting: AgentSettings, steps: int
    ) -> None:
        top = abs(setting.reward_range.high) / judge.unit
        if top > _WIDEST_RANGE:
            raise InputError(
                "reward range",
                "it is too wide for floats to tell the rewards apart",
                "Narrow --reward-range.",
            )
        self._judge, self._components, self._steps = judge, components, steps
        self._max_value = float(setting.reward_range.max_value(setting.gamma) / judge.unit)
        self._rounding = judge.truth.rounding * max(1.0, float(top))
        world = build_world(acting_model(problem), setting.gamma, Fraction(0))
        # With no mistakes to count, a run stops as soon as it can learn no more.
        world.arrays.is_mistake[:] = False
        self._kernel = strehl_kernel(world, problem, setting)
        self._cells = _matching_cells(self._kernel.layout, components)
        self.cost = CountsTrial(judge, components).cost + _COST_OF_A_STEP * steps

    def __call__(self, m: int, seed: int, number: int) -> Verdict:
        believed, exactly, filled = self.final_model(m, seed, number)
        return Verdict(self._judge.plan_fails(believed, exactly), unfilled=not filled)

    def final_model(self, m: int, seed: int, number: int) -> tuple[Equations, Callable[[], Table], bool]:
        """The agent's model after the run, in floats and exactly, and whether it filled every component."""
        kernel, components, truth = self._kernel, self._components, self._judge.truth
        sizes = np.full_like(kernel.rules.m, m)
        kernel = replace(kernel, rules=kernel.rules._replace(m=sizes, needed=sizes))
        counts = kernel.final_counts(seed, number, self._steps)
        known = (counts.samples[kernel.layout.components] == m).all(axis=1)
        tally = np.zeros(components.laws.size, np.int64)
        tally[self._cells] = counts.tally
        believed = truth._replace(
            chance=components.chances(tally / m) * np.repeat(known, np.diff(truth.first)),
            reward=np.where(known, truth.reward, self._max_value),
            rounding=self._rounding,
        )

        def exactly() -> Table:
            is_known, unknown = iter(known), Row(kernel.exact.max_value)
            table = components.exact_table(tally, m)
            return {
                state: [row if next(is_known) else unknown for row in rows] for state, rows in table.items()
            }

        return believed, exactly, bool(known.all())


def _matching_cells(layout: Layout, components: Components) -> Integers:
    """Our cell for each of the kernel's. Both list a component's values in the same order."""
    ours = np.empty(len(components.laws), np.int64)
    ours[layout.components] = components.of_pair
    ends = (ours + 1) * components.laws.shape[1]
    return np.arange(layout.first_cell[-1]) + np.repeat(
        ends - layout.first_cell[1:], np.diff(layout.first_cell)
    )
