"""The experiments of Section 6 of Dyagilev, Mannor and Shimkin, on our reading of their queue."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pacmdp.experiments.jobs import Job
from pacmdp.experiments.kernels.base import Repetition
from pacmdp.experiments.kernels.pel import pel_kernels
from pacmdp.experiments.kernels.rtdp import rtdp_kernel
from pacmdp.experiments.statistics import CONFIDENCE, Estimate, mean_estimate, share_estimate
from pacmdp.experiments.world import build_world
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.rtdp_ie import RTDPIE
from pacmdp.reference.models.pel_examples import queue
from pacmdp.reference.rewards import UNIT_RANGE

DELTAS = tuple(Fraction(percent, 100) for percent in (1, 10, 30, 50, 70, 90))
BETAS = tuple(Fraction(percent, 100) for percent in (1, 3, 5, 7, 10, 15, 30))
# The one point that the paper's text gives in numbers: RTDP-IE's best beta, and its AMC there.
PAPERS_BETA, PAPERS_AMC = Fraction(7, 100), 10_600

_BEST_SHARE = Fraction(7, 10)
_RESAMPLES = 2000


class Scale(NamedTuple):
    """The runs for each delta, the runs for each beta, and the steps in a run."""

    runs: int
    rtdp_runs: int
    steps: int

    @property
    def total_runs(self) -> int:
        """Of all three algorithms."""
        return 2 * len(DELTAS) * self.runs + len(BETAS) * self.rtdp_runs


PAPERS_SCALE = Scale(1000, 1000, 10**7)
QUICK_SCALE = Scale(100, 20, 10**5)


@dataclass(frozen=True)
class Point:
    """One algorithm at one `setting`: delta, or beta for RTDP-IE.

    counted: how many runs the paper's mean is over: those that kept the truth, or RTDP-IE's best 70%.
    amc, deviation: the mean and the standard deviation of those, if there are enough.
    success: the share that kept the truth. amc_of_all: RTDP-IE's mean with no run left out.
    """

    algorithm: str
    setting: Fraction
    counted: int
    amc: Estimate | None
    deviation: float | None
    success: Estimate | None
    amc_of_all: Estimate | None
    repetitions: tuple[Repetition, ...] = field(repr=False)

    @property
    def setting_name(self) -> str:
        """What `setting` is: "beta" or "delta"."""
        return "beta" if "beta" in ALGORITHMS[self.algorithm].takes else "delta"

    @property
    def normalised_delta(self) -> float:
        """The share of runs that lost the truth."""
        return sum(each.kept_truth is False for each in self.repetitions) / len(self.repetitions)


class Choice(NamedTuple):
    """An action that is optimal with this many jobs in the queue."""

    jobs: int
    discard: bool
    fast: bool


def run_section6(
    scale: Scale, seed: int, run: Callable[[Job, range], Sequence[Repetition]]
) -> tuple[tuple[Choice, ...], tuple[Point, ...]]:
    """The optimal policy of Figure 4, and the points of Figures 5 to 7. `run` makes a job's repetitions."""
    family = queue()
    assert family.discount is not None
    world = build_world(family.true_model(), family.discount, Fraction(0))
    policy = tuple(
        Choice(jobs, *map(bool, family.actions.positions(action)))
        for jobs in world.states
        for action in world.optimal.optimal_actions(jobs)
    )
    learners = [algorithm(delta) for algorithm in (PEL, DPEL) for delta in DELTAS]
    points = []
    for learner, kernel in zip(learners, pel_kernels(world, family, learners), strict=True):
        # Nothing that the figures use can change after an early stop.
        runs = run(Job(kernel, seed, (scale.steps,), stop_early=True), range(scale.runs))
        points.append(elimination_point(learner.name, learner.delta, runs))
    for beta in BETAS:
        kernel = rtdp_kernel(world, family, AgentSettings(RTDPIE((beta,)), world.gamma, UNIT_RANGE))
        runs = run(Job(kernel, seed, (scale.steps,)), range(scale.rtdp_runs))
        points.append(rtdp_point(beta, runs))
    return policy, tuple(points)


def elimination_point(algorithm: str, delta: Fraction, runs: Sequence[Repetition]) -> Point:
    """Figures 5 and 6 count the runs that kept the true parameter."""
    kept = [each.amc[-1] for each in runs if each.kept_truth]
    amc, success = mean_estimate(kept, least=0) if kept else None, share_estimate(len(kept), len(runs))
    return Point(algorithm, delta, len(kept), amc, _deviation(kept), success, None, tuple(runs))


def rtdp_point(beta: Fraction, runs: Sequence[Repetition]) -> Point:
    """Figure 7 counts the 70% of runs with the fewest mistakes, rounded up."""
    amc, counted = sorted(each.amc[-1] for each in runs), math.ceil(_BEST_SHARE * len(runs))
    best, deviation = _mean_of_lowest(amc, counted), _deviation(amc[:counted])
    return Point(RTDPIE.name, beta, counted, best, deviation, None, mean_estimate(amc, least=0), tuple(runs))


def _deviation(values: Sequence[int]) -> float | None:
    return statistics.stdev(values) if len(values) > 1 else None


def _mean_of_lowest(rising: Sequence[int], count: int) -> Estimate:
    """With a percentile bootstrap. Student's interval would ignore that the cut-off is random too."""
    if count == len(rising):
        return mean_estimate(rising)
    generator, values = np.random.default_rng(0), np.array(rising)
    means = [np.sort(generator.choice(values, len(values)))[:count].mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(statistics.fmean(rising[:count]), float(low), float(high))
