"""A trial learns a policy at one m, and judges it in the true model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pacmdp.experiments.calibration.planning import Planner
from pacmdp.experiments.kernels.randomness import generator
from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.float_solver import Integers
from pacmdp.reference.planning.products import ProductGraph

MAX_CELLS = 4_000_000
_COST_OF_A_CALL = 100_000
_COST_OF_A_CELL = 100


class Verdict(NamedTuple):
    """failed: the policy is not epsilon-optimal. unfilled: some component has fewer than m samples.

    undecided: floats could not judge the policy, so it counts as failed.
    """

    failed: bool
    unfilled: bool = False
    undecided: bool = False


class Trial(Protocol):
    """One way to learn a policy."""

    @property
    def cost(self) -> int:
        """About how many operations a draw takes."""

    def __call__(self, m: int, seed: int, numbers: Sequence[int]) -> list[Verdict]:
        """A verdict for each number, which depends only on it, m and the seed. Their streams are independent."""


class Sampler:
    """Draws exactly m samples of each component, from its true law."""

    def __init__(self, graph: DrawGraph | ProductGraph) -> None:
        if isinstance(
            graph, ProductGraph
        ):  # Its known laws lie among the components, and are drawn from too.
            components, chances = len(graph.factor), graph.truth
        else:
            components = len(graph.components)
            chances = np.array(graph.true_chances()[: graph.first_cell[components]], np.float64)
        self._cells, self._drawn = len(chances), np.flatnonzero(chances)
        widths = np.diff(np.searchsorted(self._drawn, graph.first_cell[: components + 1]))
        width = int(widths.max(initial=1))
        if components * width > MAX_CELLS:
            raise LimitError(
                "components",
                f"there are {components:,}, with up to {width:,} values, which is too many to draw",
                "Use a smaller model.",
            )
        # A line for each component, padded in front: NumPy gives the last value whatever rounding leaves over.
        self._used = np.arange(width) >= width - widths[:, None]
        self._laws = np.zeros(self._used.shape)
        self._laws[self._used] = chances[self._drawn]
        self.cost = _COST_OF_A_CALL + _COST_OF_A_CELL * self._laws.size

    def counts(self, m: int, seed: int, numbers: Sequence[int]) -> Integers:
        """For each number, how often each cell of a component came up."""
        counts = np.zeros((len(numbers), self._cells), np.int64)
        counts[:, self._drawn] = [generator(seed, k).multinomial(m, self._laws)[self._used] for k in numbers]
        return counts


class CountsTrial:
    """Plan from exactly m samples of each component."""

    def __init__(self, planner: Planner) -> None:
        self._planner, sampler = planner, Sampler(planner.graph)
        self.counts, self.cost = sampler.counts, sampler.cost + planner.cost

    def __call__(self, m: int, seed: int, numbers: Sequence[int]) -> list[Verdict]:
        return list(map(Verdict, self._planner.failures(self.counts(m, seed, numbers), m)))
