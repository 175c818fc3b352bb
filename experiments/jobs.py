"""Runs the repetitions of a job on threads or on a Dask cluster. Where one runs does not change its result."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from pacmdp.experiments.fingerprint import fingerprint
from pacmdp.experiments.kernels.base import Kernel, Repetition
from pacmdp.experiments.threads import on_threads
from pacmdp.formats.files import make_folder, reading, writing

Finished = dict[int, Repetition]

_STEPS_IN_A_BATCH = 10**7
_LEAST_BATCHES = 64


@dataclass(frozen=True)
class Job:
    """All that decides a repetition, apart from its number."""

    kernel: Kernel
    seed: int
    checkpoints: Sequence[int]
    stop_early: bool = False

    def run(self, number: int) -> Repetition:
        """One repetition."""
        return self.kernel.run(self.seed, number, self.checkpoints, stop_early=self.stop_early)

    def run_batch(self, numbers: Sequence[int]) -> Finished:
        """Several, to spare a cluster many small tasks."""
        return {k: self.run(k) for k in numbers}


class Journal:
    """A line for each repetition, in a file named after the job, so that no other job's results are mixed in.

    The name is a fingerprint of the job and its code. Files of other jobs, or of other code, are left as they are.
    """

    def __init__(self, folder: Path, job_id: str) -> None:
        make_folder(folder)
        self.path = folder / f"{job_id}.jsonl"

    def read(self) -> dict[int, Repetition]:
        """A line that an interruption cut short is left out, and its repetition is run again."""
        found = {}
        if self.path.exists():
            with reading(self.path), self.path.open(encoding="utf-8") as file:
                for line in file:
                    with suppress(ValueError, TypeError):
                        number, amc, reward, *rest = json.loads(line)
                        found[number] = Repetition(tuple(amc), tuple(reward), *rest)
        return found

    def add(self, finished: Mapping[int, Repetition]) -> None:
        """Each line starts with its line break, so a cut-off one cannot spoil the next."""
        with writing(self.path), self.path.open("a", encoding="utf-8") as file:
            file.write("".join("\n" + json.dumps([number, *each]) for number, each in finished.items()))


def run_repetitions(
    job: Job,
    repetitions: range,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    journal: Path | None = None,
    progress: Callable[[int], None] | None = None,
    step_progress: Callable[[int], None] | None = None,
) -> list[Repetition]:
    """`journal` is a folder in which finished repetitions are kept, and from which they are taken up again."""
    kept = None if journal is None else Journal(journal, fingerprint(job))
    done = {k: each for k, each in kept.read().items() if k in repetitions} if kept else {}
    left, resumed = [k for k in repetitions if k not in done], sum(each.steps for each in done.values())

    def keep(finished: Finished) -> None:
        if kept:
            kept.add(finished)
        done.update(finished)
        if progress:
            progress(len(done))

    def show_steps(steps: int) -> None:
        if step_progress:
            step_progress(resumed + steps)

    if scheduler is None:
        on_threads(job.run, left, workers or os.cpu_count() or 1, keep, show_steps)
    else:
        from pacmdp.experiments.cluster import on_cluster

        size = max(1, min(_STEPS_IN_A_BATCH // job.checkpoints[-1], len(left) // _LEAST_BATCHES))
        batches = [left[first : first + size] for first in range(0, len(left), size)]
        with closing(on_cluster(scheduler, Job.run_batch, job, batches, (Job, type(job.kernel)))) as results:
            for finished in results:
                keep(finished)
    return [done[k] for k in repetitions]
