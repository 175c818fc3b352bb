"""Flat models from a CSV file with a row for each transition."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pacmdp.formats.array_values import MAX_TRANSITIONS
from pacmdp.formats.tables import Table, named_table, open_lines
from pacmdp.reference.errors import InputError, LimitError, ModelError, located, quoted, suggest
from pacmdp.reference.exact import exact
from pacmdp.reference.models.table import TableModel

_SPELLINGS = {
    "state": "state s from fromstate statefrom idstatefrom source sourcestate src current currentstate stateid",
    "action": "action a act idaction actionid choice",
    "next state": "nextstate statenext next snext nexts sprime stateprime sp s2 ns to tostate stateto idstateto "
    "target targetstate destination dest dst successor newstate nextstateid",
    "probability": "probability probabilities prob proba pr p chance transitionprobability transitionprob",
    "reward": "reward rewards rew r payoff cost costs",
    "terminated": "terminated terminal done isterminal isdone",
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_REQUIRED = tuple(field for field in _SPELLINGS if field != "terminated")
_HEADER_FIX = "Use the header state,action,next_state,probability,reward."
_TRUTH = {
    "true": True,
    "yes": True,
    "1": True,
    "1.0": True,
    "false": False,
    "no": False,
    "0": False,
    "0.0": False,
}

# A whole number, or else a name.
Label = int | str


class _Row(NamedTuple):
    state: Label
    action: Label
    next_state: Label
    probability: Fraction
    reward: Fraction
    terminated: bool
    line: int


class _Marks:
    """Between semicolons, 1.250 and 1,250 may each be 1250. The file's other numbers have to rule that out."""

    def __init__(self) -> None:
        self._decimal: set[str] = set()
        self._doubtful: dict[str, tuple[str, int]] = {}

    def see(self, cells: Iterable[str], line: int) -> None:
        for cell in cells:
            if number := re.fullmatch(r"\W*?([0-9]+)([.,])([0-9]+)\s*", cell):
                whole, mark, rest = number.groups()
                if len(rest) == 3 and len(whole) <= 3 and whole[0] != "0":
                    self._doubtful.setdefault(mark, (cell, line))
                else:
                    self._decimal.add(mark)

    def check(self, path: Path) -> None:
        for mark, (cell, line) in self._doubtful.items():
            if self._decimal != {mark}:
                raise ModelError(
                    f"{path}, line {line}",
                    f"in {quoted(cell)}, the {quoted(mark)} may mark decimals or thousands",
                    "Write thousands with no mark, and give a decimal one more 0 at its end.",
                )


def read_transition_list(
    path: Path, *, normalise: bool = False, minimise: bool = False, start: str | int | None = None
) -> TableModel:
    """The MDP in the file. A pair with no row is unavailable, and repeated rows add up.

    minimise: the rewards are costs, as they are under the header "cost".
    start: a state as the file writes it, or "uniform". By default, the first state.
    """
    with open_lines(path) as lines:
        table = named_table(lines, _field, _REQUIRED)
        if table is None:
            raise ModelError("", "no line names the columns", _HEADER_FIX)
        columns = _columns(table.names)
        rows, marks = [], _Marks()
        for cells in table:
            rows.append(_row(cells, columns, table, lines.number))
            if table.delimiter == ";":
                marks.see((cells[position] for position in columns.values()), lines.number)
            if len(rows) > MAX_TRANSITIONS:
                raise LimitError("", f"there are more than {MAX_TRANSITIONS:,} rows", "Use a smaller model.")
    if not rows:
        raise ModelError(str(path), "it has no rows under its header", "List the transitions.")
    marks.check(path)
    _check_no_dead_end(rows, path)

    states = _indexed([*(row.state for row in rows), *(row.next_state for row in rows)])
    actions = _indexed(row.action for row in rows)
    costs = minimise or _spelling(table.names[columns["reward"]]).startswith("cost")
    listed: list[dict[int, list[tuple[Fraction, int, Fraction, bool]]]] = [{} for _ in states]
    for row in rows:
        entry = (
            row.probability,
            states[row.next_state],
            -row.reward if costs else row.reward,
            row.terminated,
        )
        listed[states[row.state]].setdefault(actions[row.action], []).append(entry)

    notes = ["The rewards are the file's costs, negated. A value is minus an expected cost."] if costs else []
    if unused := [name for at, name in enumerate(table.names) if name.strip() and at not in columns.values()]:
        notes.append(f"These columns were not used: {', '.join(map(quoted, unused[:10]))}.")
    if start is None:
        notes.append(f"The start is taken to be state {quoted(next(iter(states)))}. --start chooses another.")
    with located(str(path)):
        state_names, action_names = _names(states, "state", notes), _names(actions, "action", notes)
        return TableModel(
            # A state with no rows is entered only as an episode ends.
            [own or {0: [(1, state, 0, True)]} for state, own in enumerate(listed)],
            start=_start(start, states),
            name=path.stem,
            notes=notes,
            state_names=state_names,
            action_names=action_names,
            normalise=normalise,
        )


def _spelling(name: str) -> str:
    primed = re.sub(r"(?<=\w)['\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}]", "prime", name.lower())
    return re.sub(r"[\W_]", "", primed)


def _field(name: str) -> str | None:
    return _FIELDS.get(_spelling(name))


def _columns(names: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for position, name in enumerate(names):
        if (field := _field(name)) and columns.setdefault(field, position) != position:
            raise ModelError(
                "",
                f"both {quoted(names[columns[field]])} and {quoted(name)} could be the {field}",
                "Remove or rename one.",
            )
    if missing := [field for field in _REQUIRED if field not in columns]:
        raise ModelError("", f"no column is named for the {' or the '.join(missing)}", _HEADER_FIX)
    return columns


def _row(cells: Sequence[str], columns: dict[str, int], table: Table, line: int) -> _Row:
    text = {field: table.clean(cells[position].strip()) for field, position in columns.items()}
    for field, cell in text.items():
        if not cell or not cell.isprintable():
            cause = f"{quoted(cell)} has a character that cannot be printed" if cell else "the cell is empty"
            raise ModelError(field, cause, "Fill in every cell with plain text.")
    terminated = _TRUTH.get(text.get("terminated", "0").lower())
    if terminated is None:
        raise ModelError("terminated", f"it is {quoted(text['terminated'])}", "Write true or false.")
    return _Row(
        _label(text["state"]),
        _label(text["action"]),
        _label(text["next state"]),
        _number(text["probability"], "probability"),
        _number(text["reward"], "reward"),
        terminated,
        line,
    )


@lru_cache(maxsize=4096)
def _number(text: str, field: str) -> Fraction:
    return exact(text.replace("\N{MINUS SIGN}", "-"), field)


def _label(text: str) -> Label:
    """A table of floats writes the index 1 as 1.0, or as 1.000e+00."""
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    if re.fullmatch(r"[-+]?[0-9]{1,18}\.[0-9]{1,30}([eE][-+][0-9]{2})?", text):
        number = Fraction(text)
        return number.numerator if number.denominator == 1 else text
    return unicodedata.normalize("NFC", text)


def _check_no_dead_end(rows: Sequence[_Row], path: Path) -> None:
    """A state with no rows may be a goal, a slip of the pen or the lost end of the file."""
    sources = {row.state for row in rows}
    for row in rows:
        if row.next_state not in sources and not row.terminated:
            raise ModelError(
                f"{path}, line {row.line}",
                f"the next state {quoted(row.next_state)} has no rows of its own",
                "Check its spelling. If the process ends there, add a row that stays in it with "
                "probability 1 and reward 0, or a column named terminated.",
            )


def _indexed(labels: Iterable[Label]) -> dict[Label, int]:
    """The index of each label: numbers in rising order, and then names as they first appear."""
    ordered = sorted(dict.fromkeys(labels), key=lambda own: (0, own) if isinstance(own, int) else (1, 0))
    return {own: index for index, own in enumerate(ordered)}


def _names(indices: dict[Label, int], kind: str, notes: list[str]) -> list[str] | None:
    """Numbers that are not the indices get a letter, so that the two cannot be confused."""
    shifted = [own for own, index in indices.items() if isinstance(own, int) and own != index]
    if not shifted:
        return None if all(isinstance(own, int) for own in indices) else [str(own) for own in indices]
    notes.append(
        f"The file does not number its {kind}s 0, 1, 2, ..., so its {kind} {shifted[0]} is named "
        f"{kind[0]}{shifted[0]} and has the index {indices[shifted[0]]}. Traces and policies use the indices."
    )
    return [f"{kind[0]}{own}" if isinstance(own, int) else own for own in indices]


def _start(start: str | int | None, states: dict[Label, int]) -> int | dict[int, Fraction]:
    if start is None:
        return 0
    if (label := _label(str(start).strip())) in states:
        return states[label]
    if label == "uniform":
        return dict.fromkeys(states.values(), Fraction(1, len(states)))
    raise InputError("--start", f"there is no state {quoted(label)}", suggest(str(label), map(str, states)))
