"""Trials that fail unless the samples alone prove a loss of at most epsilon."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from pacmdp.bounds.certify.paths import count_paths
from pacmdp.bounds.certify.step_data import StepData
from pacmdp.experiments.calibration.trials import Sampler, Verdict
from pacmdp.reference.models.base import Problem

_COST_OF_A_CERTIFICATE = 10**7
_COST_OF_A_PATH = 5_000
_COST_OF_AN_INTERVAL = 50_000


class CertificateTrial:
    """Give `certify` exactly m samples of each component.

    fixed_m: it is told that m was fixed in advance. mix: it may mix actions that nearly tie.
    """

    def __init__(
        self,
        problem: Problem,
        gamma: Fraction,
        epsilon: Fraction,
        delta: Fraction,
        *,
        flat: bool,
        fixed_m: bool,
        mix: bool,
    ) -> None:
        self._epsilon, self._fixed_m, self._mix = epsilon, fixed_m, mix
        self._data = lru_cache(1)(lambda m: StepData(problem, gamma, delta, m=m, flat=flat))
        graph = self._data(None).graph
        self._sampler = Sampler(graph)
        self.cost = (
            _COST_OF_A_CERTIFICATE
            + _COST_OF_A_PATH * int(count_paths(graph))
            + _COST_OF_AN_INTERVAL * int(graph.first_cell[-1])
        )

    def __call__(self, m: int, seed: int, numbers: Sequence[int]) -> list[Verdict]:
        data, drawn = self._data(m if self._fixed_m else None), self._sampler.counts(m, seed, numbers)
        return [Verdict(data.loss(counts, mix=self._mix) > self._epsilon) for counts in drawn.tolist()]
