"""Streams the steps of a trace, each checked against the model.

A long run repeats few transitions, so the work on each distinct text is remembered, within a fixed budget.
"""

import itertools
import marshal
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic_core import from_json

from pacmdp.formats.tables import Lines, named_table, open_lines
from pacmdp.formats.traces.fields import (
    TRANSITION,
    VALUES,
    Columns,
    FieldReader,
    Matcher,
    field_of,
    refuse_misnamed_count,
    require_columns,
    shortened,
)
from pacmdp.formats.traces.writer import is_csv
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step

T = TypeVar("T")
# A step with its count, if it has one. A row whose count is 0 need not be possible, and has no step.
Row: TypeAlias = tuple[Step | None, int | None]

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
        for step, count in trace_rows(lines, fields, is_csv(path), as_data=False):
            if step is None or count not in (None, 1):
                raise InputError(
                    "count",
                    f"it is {quoted(count)}, and totals do not say in which order an agent met its steps",
                    "Log one step a line. If the field means something else, rename it.",
                )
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


def trace_rows(lines: Lines, fields: FieldReader, named_csv: bool, *, as_data: bool) -> Iterator[Row]:
    """The rows, connected or not. `as_data` skips the agent's values, and refuses a misnamed count."""
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        return iter(())
    reader_for = partial(_RowReader, fields, as_data)
    if first.lstrip().startswith(("{", "[")) and not named_csv:
        return _json_rows(itertools.chain([first], lines), reader_for)
    table = named_table(lines, field_of, fields.required, [first])
    if table is None:
        raise InputError(
            "",
            "it is neither a JSON object nor a CSV header",
            "Write JSON Lines, or CSV with the columns state, action, reward and next_state.",
        )
    return map(reader_for(table.names, table.clean).row, table)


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
    """Rows with the given column names. Transitions, their fields and values are remembered apart."""

    def __init__(
        self,
        fields: FieldReader,
        as_data: bool,
        names: Sequence[str],
        clean: Callable[[str], str] | None = None,
    ) -> None:
        require_columns(names, fields.required)
        if as_data:
            refuse_misnamed_count(names)
        self._names, self._fields, self._clean = names, fields, clean
        self._parts = {
            field: part
            for field in TRANSITION
            if (part := self._remembered([field], partial(fields.read, field)))
        }
        self._values = None if as_data else self._remembered(VALUES, fields.values)
        self._key, self._rows = self._key_of(Columns(names, TRANSITION)), _Memory[Row]()

    def _key_of(self, columns: Columns) -> Callable[[Sequence[Any]], Hashable]:
        pick = itemgetter(*columns.positions)
        # JSON's lists and objects cannot be hashed. Version 2 gives equal values the same bytes.
        return pick if self._clean else lambda row: marshal.dumps(pick(row), 2)

    def _remembered(
        self, wanted: Sequence[str], read: Callable[[dict[str, Any]], T]
    ) -> Callable[[Sequence[Any]], T] | None:
        """`read`, as a function of a row, or None if no column holds a wanted field."""
        columns, clean = Columns(self._names, wanted), self._clean
        if not columns.positions:
            return None
        key_of, known = self._key_of(columns), _Memory[T]()

        def part(row: Sequence[Any]) -> T:
            try:
                return known[key := key_of(row)]
            except KeyError:
                pass
            return known.keep(
                key, _weight(key), read(columns.gather(list(map(clean, row)) if clean else row))
            )

        return part

    def row(self, cells: Sequence[Any]) -> Row:
        key = self._key(cells)
        if (found := self._rows.get(key)) is None:
            read = {field: part(cells) for field, part in self._parts.items()}
            count = read.get("count")
            found = self._rows.keep(
                key, _weight(key), (None if count == 0 else self._fields.transition(read), count)
            )
        if self._values is None or found[0] is None:
            return found
        q, plausible = self._values(cells)
        return found[0]._replace(q=q, plausible=plausible), found[1]


def _weight(key: Any) -> int:
    """A key's cost in characters. Each cell of a tuple is an object of its own."""
    return len(key) if isinstance(key, str | bytes) else sum(map(len, key)) + 16 * len(key)


def _json_rows(lines: Iterator[str], reader_for: Callable[[Sequence[str]], _RowReader]) -> Iterator[Row]:
    reader_for, known = lru_cache(_CACHED_LAYOUTS)(reader_for), _Memory[Row]()
    for line in lines:
        if (row := known.get(line)) is None:
            if not line.strip():
                continue
            record = _json_object(line)
            row = known.keep(line, len(line), reader_for(tuple(record)).row(list(record.values())))
        yield row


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
