"""A trial learns a policy at one m, and judges it in the true model."""

from typing import NamedTuple, Protocol

from pacmdp.experiments.calibration.components import Components
from pacmdp.experiments.calibration.planning import Judge
from pacmdp.experiments.kernels.randomness import generator

_COST_OF_A_CALL = 100_000
_COST_OF_A_CELL = 100


class Verdict(NamedTuple):
    """failed: the policy is not epsilon-optimal. unfilled: some component has fewer than m samples."""

    failed: bool
    unfilled: bool = False


class Trial(Protocol):
    """One way to learn a policy."""

    @property
    def cost(self) -> int:
        """About how many operations a call takes."""

    def __call__(self, m: int, seed: int, number: int) -> Verdict:
        """The result depends only on the arguments. Different numbers use independent streams."""


class CountsTrial:
    """Draw exactly m samples of each component, and plan with the true mean rewards."""

    def __init__(self, judge: Judge, components: Components) -> None:
        self._judge, self._components = judge, components
        self.cost = _COST_OF_A_CALL + judge.cost + _COST_OF_A_CELL * components.laws.size

    def __call__(self, m: int, seed: int, number: int) -> Verdict:
        judge, components = self._judge, self._components
        counts = generator(seed, number).multinomial(m, components.laws)
        believed = judge.truth._replace(chance=components.chances(counts / m))
        return Verdict(judge.plan_fails(believed, lambda: components.exact_table(counts, m)))
