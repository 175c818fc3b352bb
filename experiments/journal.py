"""The finished repetitions of a job, on disk, so that an interrupted job loses none."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pacmdp.experiments.kernels.base import Repetition
from pacmdp.formats.files import make_folder, reading, writing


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
