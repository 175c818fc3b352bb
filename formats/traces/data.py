"""Traces as data: steps in any order and in several files, none of which may be counted twice."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable
from pathlib import Path

from pacmdp.formats.files import reading
from pacmdp.formats.tables import open_lines
from pacmdp.formats.traces.fields import FieldReader
from pacmdp.formats.traces.reader import trace_rows
from pacmdp.formats.traces.writer import is_csv
from pacmdp.reference.errors import InputError
from pacmdp.reference.step import Step

# A stretch is this many steps in a row. Two equal ones are a copy if chance would need a miracle of so many bits.
STRETCH = 512
_MIRACLE_BITS = 100
_REMEMBERED_STRETCHES = 2**16
# With fewer different steps, two separate runs may well have the same totals.
_TELLING_KINDS = 8
_PRIME, _BASE = 2**61 - 1, 0x1F3D5B79A1C3E5F7
_LEAVING = pow(_BASE, STRETCH, _PRIME)
_FIX = "Give each step once: steps that are counted twice make a false certificate."

_Key = tuple[int, ...]


class TraceData:
    """Reads one file after another, and remembers enough of each to know it again, in bounded memory.

    notes: what a user should know of the files.
    """

    def __init__(self, fields: FieldReader) -> None:
        self._fields, self.notes = fields, list[str]()
        self._contents: dict[tuple[str, int], tuple[Path, bool]] = {}
        self._paths: list[Path] = []
        # The hashes that have none of the bits of `_mask`, each with the last file and step that had it.
        self._stretches: dict[int, tuple[int, int]] = {}
        self._mask = 0

    def read(self, path: Path, add: Callable[[Step, int | None], None]) -> None:
        """Call `add` with each step and its count. An error, even one of `add`, names the file and the line."""
        self._paths.append(path)
        recent, kinds = deque[tuple[_Key, int]](), set[int]()
        rows = single = ordered = unordered = rolling = quiet_until = 0
        with open_lines(path) as lines:
            for step, count in trace_rows(lines, self._fields, is_csv(path), as_data=True):
                if step is None:
                    continue
                add(step, count)
                key = (*step[:2], *step[3:5], step.coupling, *step.reward.as_integer_ratio())
                code, times, rows = hash(key), count or 1, rows + 1
                # The square keeps a sum of hashes from depending on little more than the fields' sums.
                ordered, unordered = hash((ordered, code, times)), unordered + code * code * times
                if len(kinds) < _TELLING_KINDS:
                    kinds.add(code)
                if count is None:
                    single += 1
                    recent.append((key, code))
                    left = recent.popleft()[1] if len(recent) > STRETCH else 0
                    rolling = (rolling * _BASE + code - left * _LEAVING) % _PRIME
                    if not rolling & self._mask and len(recent) == STRETCH:
                        earlier = self._remember(rolling, rows)
                        if earlier is not None and rows >= quiet_until:
                            quiet_until = rows + STRETCH
                            self._judge_repeat(earlier, [each for each, _ in recent])
        if 0 < single < rows:
            self.notes.append(
                f"In {path}, each row without a count is one step: {single:,} of {rows:,} rows."
            )
        if not rows:
            self.notes.append(f"{path} has no steps.")
        else:
            self._claim(path, ("in order", ordered), telling=True)
            self._claim(path, ("totals", unordered), telling=single < rows or len(kinds) == _TELLING_KINDS)

    def _claim(self, path: Path, contents: tuple[str, int], *, telling: bool) -> None:
        """Equal contents are refused if they are `telling` in either file."""
        other, told = self._contents.get(contents, (None, False))
        if other is not None and (telling or told):
            fix = f"{_FIX} If they are separate runs that agree by chance, join them in one file."
            raise InputError(str(path), f"it holds the same steps as {other}", fix)
        self._contents[contents] = path, telling

    def _remember(self, stretch: int, row: int) -> int | None:
        """The number of the file that last had this stretch, unless it overlaps the present one."""
        here = len(self._paths) - 1
        file, last = self._stretches.get(stretch, (here, row))
        self._stretches[stretch] = here, row
        if len(self._stretches) > _REMEMBERED_STRETCHES:
            self._mask = 2 * self._mask + 1
            self._stretches = {key: at for key, at in self._stretches.items() if not key & self._mask}
        return file if file != here or row - last >= STRETCH else None

    def _judge_repeat(self, file: int, stretch: list[_Key]) -> None:
        if _least_surprise(stretch) >= _MIRACLE_BITS:
            place = "earlier in this file" if file == len(self._paths) - 1 else f"in {self._paths[file]}"
            cause = f"the {STRETCH} steps up to here are also {place}, which chance does not explain"
            raise InputError("", cause, f"{_FIX} Two runs need different seeds.")


def _least_surprise(steps: list[_Key]) -> float:
    """-log2 of the largest chance that any MDP gives these outcomes."""
    pairs = Counter(step[:2] for step in steps)
    return sum(seen * math.log2(pairs[step[:2]] / seen) for step, seen in Counter(steps).items())


def refuse_repeated_files(paths: Iterable[Path]) -> None:
    """Refuse a missing file, or two names of one, before any is read."""
    named: dict[tuple[int, int], Path] = {}
    for path in paths:
        with reading(path):
            found = path.stat()
        if (identity := (found.st_dev, found.st_ino)) in named and found.st_ino:
            raise InputError(str(path), f"it is the same file as {named[identity]}", _FIX)
        named[identity] = path
