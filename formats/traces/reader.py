"""Streams the steps of a trace, each checked against the model.

A long run repeats few transitions, so the work on each distinct text is remembered, within a fixed budget.
"""

import itertools
import marshal
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import from_json

from pacmdp.formats.tables import Lines, named_table, open_lines
from pacmdp.formats.traces.fields import (
    VALUES,
    Columns,
    FieldReader,
    Matcher,
    field_of,
    shortened,
    transition_columns,
)
from pacmdp.formats.traces.writer import is_csv
from pacmdp.reference.errors import InputError
from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step

T = TypeVar("T")

_CACHED_CHARACTERS = 4_000_000
_ENTRY_CHARACTERS = 100
_CACHED_LAYOUTS = 16


def read_trace(
    path: Path, problem: Problem, *, tolerance: Fraction, needs_coupling: bool
) -> Iterator[tuple[int, Step]]:
    """Each step with its line number. Its reward, ending and coupling are those of the model's own outcome.

    tolerance: how far a logged reward may be from the exact one, beyond float rounding.
    needs_coupling: refuse a step whose coupling values are neither given nor implied.
    """
    fields = FieldReader(problem, Matcher(problem, tolerance=tolerance, needs_coupling=needs_coupling))
    with open_lines(path) as lines:
        last = None
        for step in _steps(lines, fields, is_csv(path)):
            if last and step.state != last.next_state and not (last.terminated or last.truncated):
                raise _jump(problem, last, step)
            yield lines.number, step
            last = step
        if last is None:
            raise InputError("", "the trace has no steps", "Log at least one, and close the file.")


def _jump(problem: Problem, last: Step, step: Step) -> InputError:
    here, there = (shortened(problem.states.describe(state)) for state in (step.state, last.next_state))
    return InputError(
        "state",
        f"it is {here}, but the step before led to {there} and no episode ended",
        "If the episode was reset, mark that step truncated. Otherwise log every step, in order.",
    )


def _steps(lines: Lines, fields: FieldReader, named_csv: bool) -> Iterator[Step]:
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return iter(())
    if first.lstrip().startswith(("{", "[")) and not named_csv:
        return _json_steps(itertools.chain([first], lines), fields)
    return _csv_steps(first, lines, fields)


class _Memory(dict[Hashable, T]):
    """A cache that starts afresh when its keys fill the budget. Lines vary too much to count entries."""

    _characters = 0

    def keep(self, key: Hashable, characters: int, value: T) -> T:
        self._characters += characters + _ENTRY_CHARACTERS
        if self._characters > _CACHED_CHARACTERS:
            self.clear()
            self._characters = characters
        self[key] = value
        return value


class _RowReader:
    """Rows with the given column names. Transitions and values are remembered apart, as either may repeat."""

    def __init__(self, names: Sequence[str], fields: FieldReader, clean: Callable[[str], str] | None) -> None:
        self._fields, self._clean = fields, clean
        self._transition, self._values = transition_columns(names, fields.required), Columns(names, VALUES)
        self._transition_key, self._values_key = self._key(self._transition), self._key(self._values)
        self._transitions: _Memory[Step] = _Memory()
        self._known_values: _Memory[tuple[Any, Any]] = _Memory()

    def _key(self, columns: Columns) -> Callable[[Sequence[Any]], Hashable]:
        pick = itemgetter(*columns.positions or [0])
        # JSON's lists and objects cannot be hashed. Version 2 gives equal values the same bytes.
        return pick if self._clean else lambda row: marshal.dumps(pick(row), 2)

    def _gather(self, columns: Columns, row: Sequence[Any]) -> dict[str, Any]:
        return columns.gather(list(map(self._clean, row)) if self._clean else row)

    def step(self, row: Sequence[Any]) -> Step:
        key = self._transition_key(row)
        if (step := self._transitions.get(key)) is None:
            step = self._fields.transition(self._gather(self._transition, row))
            self._transitions.keep(key, _weight(key), step)
        if not self._values.positions:
            return step
        key = self._values_key(row)
        if (values := self._known_values.get(key)) is None:
            values = self._fields.values(self._gather(self._values, row))
            self._known_values.keep(key, _weight(key), values)
        return step._replace(q=values[0], plausible=values[1])


def _weight(key: Any) -> int:
    """A key's cost in characters. Each cell of a tuple is an object of its own."""
    return len(key) if isinstance(key, str | bytes) else sum(map(len, key)) + 16 * len(key)


def _json_steps(lines: Iterator[str], fields: FieldReader) -> Iterator[Step]:
    reader_for = lru_cache(_CACHED_LAYOUTS)(lambda names: _RowReader(names, fields, None))
    known: _Memory[Step] = _Memory()
    for line in lines:
        if (step := known.get(line)) is None:
            if not line.strip():
                continue
            record = _json_object(line)
            step = known.keep(line, len(line), reader_for(tuple(record)).step(list(record.values())))
        yield step


def _json_object(line: str) -> dict[str, Any]:
    fix = "Write one JSON object a line; in pandas, to_json(path, orient='records', lines=True)."
    try:
        record = from_json(line.rstrip())
    except ValueError as error:
        detail = str(error).replace("line 1 column", "column")
        raise InputError("", f"it is not valid JSON ({detail})", fix) from None
    if not isinstance(record, dict):
        raise InputError("", "it is not a JSON object", fix)
    return record


def _csv_steps(first: str, lines: Lines, fields: FieldReader) -> Iterator[Step]:
    table = named_table(lines, field_of, fields.required, [first])
    if table is None:
        raise InputError(
            "",
            "it is neither a JSON object nor a CSV header",
            "Write JSON Lines, or CSV with the columns state, action, reward and next_state.",
        )
    return map(_RowReader(table.names, fields, table.clean).step, table)
