"""What every kernel offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

# Compiled code cannot be interrupted, so it returns after about this many steps, and is called again.
WORK_IN_A_SLICE = 2**22


class Repetition(NamedTuple):
    """One run. `amc` and `reward` are the totals at each checkpoint, of which the last is the whole run.

    steps: those really made. After an early stop, later checkpoints repeat the totals at that step.
    learned: as `Agent.learned`.
    kept_truth: whether the true parameter survived. None for an agent that has no parameters.
    settled: learning is provably over, and the agent will make no further action mistake.
    """

    amc: tuple[int, ...]
    reward: tuple[float, ...]
    steps: int
    learned: int
    kept_truth: bool | None
    settled: bool


class Kernel(ABC):
    """An algorithm with its settings on one model. It holds only arrays and numbers, so it can be pickled."""

    @abstractmethod
    def run(
        self, seed: int, repetition: int, checkpoints: Sequence[int], *, stop_early: bool = False
    ) -> Repetition:
        """`checkpoints` are rising step counts. With `stop_early`, end once settled, or once the truth is lost."""

    @abstractmethod
    def record(self, seed: int, repetition: int, steps: int) -> "Recording":
        """The same run's first `steps` steps."""


class Recording(NamedTuple):
    """Each step's state as a row of the `World`, its action, and its outcome as an entry of the `World`."""

    states: Sequence[int]
    actions: Sequence[int]
    entries: Sequence[int]
    q: Sequence[Sequence[float]] | None = None
    plausible: Sequence[Sequence[Sequence[int]]] | None = None
