"""What every kernel offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pacmdp.experiments.world import Recording, WorldArrays
from pacmdp.reference.planning.float_solver import Floats, Integers

# Compiled code cannot be interrupted, so it returns after about this many steps, and is called again.
WORK_IN_A_SLICE = 2**22


class Repetition(NamedTuple):
    """One run. `amc` and `reward` are the totals at each checkpoint, of which the last is the whole run.

    steps: those really made. After an early stop, later checkpoints repeat the totals at that step.
    learned: as `Agent.learned`.
    kept_truth: whether the true parameter survived. None if the agent has no list that could hold it.
    settled: learning is provably over, and the agent will make no further action mistake.
    undecided: the steps that floats could not judge. `amc` leaves them out, so the true count may be that much more.
    """

    amc: tuple[int, ...]
    reward: tuple[float, ...]
    steps: int
    learned: int
    kept_truth: bool | None
    settled: bool
    undecided: int = 0


class RunLog(NamedTuple):
    """What a kernel fills in as a run goes on.

    amc, reward: the totals at each checkpoint.
    steps, q: a row for each step that is recorded, with its (state, action, entry) and its Q values.
    """

    checkpoints: Integers
    amc: Integers
    reward: Floats
    steps: Integers
    q: Floats

    def result(
        self, steps: int, learned: int, *, kept_truth: bool | None = None, settled: bool = False
    ) -> Repetition:
        """The finished run."""
        totals = tuple(self.amc.tolist()), tuple(self.reward.tolist())
        return Repetition(*totals, int(steps), int(learned), kept_truth, bool(settled))


class Kernel(ABC):
    """An algorithm with its settings on one model. It holds only arrays and numbers, so it can be pickled."""

    arrays: WorldArrays

    @property
    def actions(self) -> int:
        """How many the model has."""
        return self.arrays.actions

    def run(
        self, seed: int, repetition: int, checkpoints: Sequence[int], *, stop_early: bool = False
    ) -> Repetition:
        """`checkpoints` are rising step counts. With `stop_early`, end once settled, or once the truth is lost."""
        return self._play(seed, repetition, self._new_log(checkpoints), stop_early)

    def record(self, seed: int, repetition: int, steps: int) -> Recording:
        """The same run's first `steps` steps."""
        log = self._new_log([steps], recorded=steps)
        self._play(seed, repetition, log, stop_early=False)
        return Recording(log.steps, q=log.q.tolist())

    def _new_log(self, checkpoints: Sequence[int], recorded: int = 0) -> RunLog:
        ends, steps = np.array(checkpoints, np.int64), np.zeros((recorded, 3), np.int64)
        return RunLog(
            ends, np.zeros_like(ends), np.zeros(len(ends)), steps, np.zeros((recorded, self.actions))
        )

    @abstractmethod
    def _play(self, seed: int, repetition: int, log: RunLog, stop_early: bool) -> Repetition:
        """Make one run, and fill `log`."""
