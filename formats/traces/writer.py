"""Steps as JSON objects or CSV rows, streamed to a file that appears only when it is complete."""

import csv
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, TextIO, TypeAlias

from pacmdp.formats.files import spooling
from pacmdp.reference.exact import show, to_decimal
from pacmdp.reference.step import Step
from pacmdp.reference.variables import Space

Record: TypeAlias = dict[str, Any]

CACHE_SIZE = 2**16
_Q_DIGITS = 20


class Shape(Protocol):
    """The part of a `Problem` that decides how its steps are written."""

    states: Space
    actions: Space
    coupling: Space
    can_terminate: bool
    is_flat: bool


def element_writer(space: Space, *, indexed: bool) -> Callable[[int], int | Record]:
    """An index for a flat model, and values by variable name for a factored one."""

    @lru_cache(CACHE_SIZE)
    def by_name(index: int) -> Record:
        pairs = space.assignment(index).items()
        return {name: show(value) if isinstance(value, Fraction) else value for name, value in pairs}

    return int if indexed else by_name


def plausible_record(sets: Sequence[Sequence[int]], *, nested: bool) -> list[Any]:
    """PEL has one list. D-PEL has one for each component."""
    return [list(each) for each in sets] if nested else list(sets[0])


def _q_entry(value: Fraction | float) -> str | float | None:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return f"{to_decimal(value, _Q_DIGITS, 'nearest'):g}"


class StepWriter:
    """Rewards are exact. Q values, which can have thousands of digits, are rounded to 20.

    A CSV header is written first, so it must be told whether a step `may_truncate` or `may_force` an action.
    """

    def __init__(
        self,
        problem: Shape,
        *,
        nested_plausible: bool = False,
        may_truncate: bool = False,
        may_force: bool = False,
    ) -> None:
        self.may_truncate, self.may_force = may_truncate, may_force
        self.state = element_writer(problem.states, indexed=problem.is_flat)
        self.action = element_writer(problem.actions, indexed=problem.is_flat)
        self._coupling = (
            element_writer(problem.coupling, indexed=False) if problem.coupling.variables else None
        )
        self._reward = lru_cache(CACHE_SIZE)(lambda above, below: show(Fraction(above, below)))
        self._can_terminate, self._nested = problem.can_terminate, nested_plausible

    def record(self, step: Step) -> Record:
        """`truncated` and `chosen` appear only on the steps that have them."""
        record: Record = {
            "state": self.state(step.state),
            "action": self.action(step.action),
            "reward": self._reward(step.reward.numerator, step.reward.denominator),
            "next_state": self.state(step.next_state),
        }
        if self._can_terminate:
            record["terminated"] = step.terminated
        if step.truncated:
            record["truncated"] = True
        if step.chosen is not None:
            record["chosen"] = self.action(step.chosen)
        if self._coupling is not None:
            record["coupling"] = self._coupling(step.coupling)
        if step.q is not None:
            record["q"] = [_q_entry(value) for value in step.q]
        if step.plausible is not None:
            record["plausible"] = plausible_record(step.plausible, nested=self._nested)
        return record


# A spreadsheet would take a cell that starts with one of these for a formula. The last is the guard itself.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def is_csv(path: Path) -> bool:
    """Any other name is taken to be JSON Lines."""
    return path.suffix.lower() in (".csv", ".tsv")


@contextmanager
def trace_writer(path: Path, steps: StepWriter) -> Iterator[Callable[[Step], None]]:
    """A function that adds one step to the trace at `path`."""
    with spooling(path) as file:
        rows = _CsvLines(file, "\t" if path.suffix.lower() == ".tsv" else ",", steps)
        write = rows if is_csv(path) else lambda record: print(json.dumps(record), file=file)
        yield lambda step: write(steps.record(step))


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
