"""Streams a trace to a file, which appears only when it is complete."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pacmdp.formats.files import spooling
from pacmdp.formats.traces.records import Record, StepWriter
from pacmdp.reference.step import Step

# A spreadsheet would take a cell that starts with one of these for a formula. The last is the guard itself.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def is_csv(path: Path) -> bool:
    """Any other name is taken to be JSON Lines."""
    return path.suffix.lower() in (".csv", ".tsv")


@contextmanager
def trace_writer(path: Path, steps: StepWriter) -> Iterator[Callable[[Step], None]]:
    """A function that adds one step to the trace at `path`."""
    with spooling(path) as file:
        write = (
            _CsvLines(file, "\t" if path.suffix.lower() == ".tsv" else ",", steps)
            if is_csv(path)
            else _JsonLines(file)
        )
        yield lambda step: write(steps.record(step))


class _JsonLines:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def __call__(self, record: Record) -> None:
        self._file.write(json.dumps(record) + "\n")


class _CsvLines:
    def __init__(self, file: TextIO, delimiter: str, steps: StepWriter) -> None:
        self._writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        self._occasional: dict[str, object] = {"truncated": "false"} if steps.may_truncate else {}
        if steps.may_force:
            self._occasional |= {name: "" for name, _ in _cells({"chosen": steps.action(0)})}
        self._blank: dict[str, object] = {}

    def __call__(self, record: Record) -> None:
        cells = dict(_cells(record))
        if not self._blank:
            self._blank = dict.fromkeys(cells, "") | self._occasional
            self._writer.writerow(self._blank)
        row = self._blank | cells
        if len(row) > len(self._blank):
            raise ValueError(f"the CSV header has no column for {sorted(row.keys() - self._blank.keys())}")
        self._writer.writerow(row.values())


def _cells(record: Record) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", _cell(own)) for name, own in value.items())
        elif key == "q":
            yield from ((f"q.{action}", own) for action, own in enumerate(value))
        else:
            yield key, value if isinstance(value, str) else json.dumps(value)


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return "'" + value if value.startswith(FORMULA_STARTS) else value
