"""Flat models from arrays, in memory or in a .npz file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pacmdp.formats.array_layouts import LAYOUTS, Layout, choose_layout
from pacmdp.formats.array_values import (
    MAX_TRANSITIONS,
    Array,
    Sparse,
    cell_name,
    nonzero,
    not_finite,
    read_array,
)
from pacmdp.formats.npz import read_arrays
from pacmdp.reference.errors import LimitError, ModelError, located, quoted
from pacmdp.reference.exact import Number, exact, whole
from pacmdp.reference.models.rows import Rows
from pacmdp.reference.models.table import TableModel

_INDICES = ("s_indices", "a_indices")


class _Pair(NamedTuple):
    """An available state and action.

    row: the subscripts of its law in P, for messages. chances: by next state. reward: of a next state.
    """

    state: int
    action: int
    row: str
    chances: Mapping[int, Any]
    reward: Callable[[int], Any]


def from_arrays(
    P: Any,
    R: Any,
    *,
    layout: str | None = None,
    discount: Number | None = None,
    normalise: bool = False,
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
) -> TableModel:
    """The MDP with transitions `P` and rewards `R[s, a]`, `R[s]` or an `R` laid out like `P`. It starts at 0.

    Either may be a list or an object array with one matrix, dense or sparse, for each action.
    `R[s, a] = -inf` makes that action unavailable.

    layout: "A,S,S" for `P[a, s, s']`, "S,A,S" for `P[s, a, s']` or "S,S,A" for `P[s, s', a]`. By default, the
        first that fits the shape and has rows that sum to 1. If the shape cannot tell, the notes say which.
    normalise: rescale the rows that miss 1 by rounding error. The model's notes then say by how much.
    s_indices, a_indices: for QuantEcon's state-action pairs. `P[i]` and `R[i]` belong to the state
        `s_indices[i]` and the action `a_indices[i]`. Any other pair is unavailable.
    """
    return _model(P, R, layout, (s_indices, a_indices), discount, normalise, "arrays", [])


def read_npz(path: Path, *, normalise: bool = False) -> TableModel:
    """The MDP in a file with the arrays `P` and `R`, and perhaps other keywords of `from_arrays`."""
    arrays, unused = read_arrays(path, required=("P", "R"), optional=("discount", "layout", *_INDICES))
    notes = [f"These arrays were not used: {', '.join(map(quoted, unused[:10]))}."] if unused else []
    with located(str(path)):
        discount = layout = None
        if "discount" in arrays:
            if arrays["discount"].size != 1:
                raise ModelError("discount", f"its shape is {arrays['discount'].shape}", "Give one number.")
            discount = exact(arrays["discount"].flat[0], "discount")
        if "layout" in arrays:
            if arrays["layout"].size != 1 or arrays["layout"].dtype.kind != "U":
                raise ModelError("layout", "it is not one string", 'Save it as in layout="S,A,S".')
            layout = arrays["layout"].item()
        indices = [arrays.get(name) for name in _INDICES]
        return _model(arrays["P"], arrays["R"], layout, indices, discount, normalise, path.stem, notes)


def _model(
    given_P: Any,
    given_R: Any,
    named_layout: str | None,
    indices: Sequence[ArrayLike | None],
    discount: Number | None,
    normalise: bool,
    name: str,
    notes: Sequence[str],
) -> TableModel:
    transitions, R = read_array(given_P, "P"), read_array(given_R, "R")
    P = nonzero(transitions, "P")
    if any(each is not None for each in indices):
        if named_layout is not None:
            raise ModelError("layout", "state-action pairs have only one layout", "Leave it out.")
        pairs = iter(_listed_pairs(P, R, indices))
        states, actions = P.shape[-1], 0
    else:
        unavailable = _unavailable(R, dimensions=2)
        if (
            named_layout is None
            and isinstance(transitions, Sparse)
            and isinstance(given_P, list | tuple | np.ndarray)
        ):
            named_layout = LAYOUTS[0].name
        layout, layout_notes = choose_layout(P, len(R.shape), named_layout, unavailable)
        actions, states, _ = (P.shape[axis] for axis in layout.axes)
        pairs, notes = _all_pairs(P, R, layout, unavailable), [*notes, *layout_notes]
    if states > MAX_TRANSITIONS:
        raise LimitError("P", f"it has more than {MAX_TRANSITIONS:,} states", "Use a smaller model.")

    rows = Rows(normalise=normalise)
    # Tables repeat a few values, and finding a float's fraction is slow.
    fraction = lru_cache(maxsize=4096, typed=True)(partial(exact, where=""))
    table: list[dict[int, Any]] = [{} for _ in range(states)]
    for state, action, row, chances, reward in pairs:
        with located(f"P[{row}] (state {state}, action {action})"):
            law = rows.law([fraction(chance) for chance in chances.values()], "")
        table[state][action] = [(p, at, fraction(reward(at))) for p, at in zip(law, chances, strict=True)]
    if actions:
        table[0].setdefault(actions - 1, None)  # The last action counts, even if no state has it.
    return TableModel(table, discount=discount, name=name, notes=[*notes, *rows.notes])


def _unavailable(R: Array, *, dimensions: int) -> set[tuple[int, ...]]:
    """Where `R` is -inf, which it may be only if it has one entry for each pair."""
    cells = not_finite(R)
    for index, value in cells.items():
        if value != -np.inf or len(index) != dimensions:
            raise ModelError(
                cell_name("R", index),
                f"{value} is not a finite number",
                "Correct that entry. For an unavailable action, make R[s, a] -inf.",
            )
    return set(cells)


def _all_pairs(P: Sparse, R: Array, layout: Layout, unavailable: set[tuple[int, ...]]) -> Iterator[_Pair]:
    actions, states, _ = (P.shape[axis] for axis in layout.axes)
    if R.shape not in (P.shape, (states, actions), (states,)):
        raise ModelError(
            "R",
            f"its shape is {R.shape}, and P has {states} states and {actions} actions",
            "If it is R[a, s], use R.T."
            if R.shape == (actions, states)
            else f"Give the shape {(states, actions)}, {(states,)} or {P.shape}.",
        )

    def reward(state: int, action: int, after: int) -> Any:
        return R[layout.cell(state, action, after) if R.shape == P.shape else (state, action)[: len(R.shape)]]

    laws = layout.laws(P, unavailable)
    for state in range(states):
        for action in range(actions):
            if (state, action) not in unavailable:
                row = layout.row.format(a=action, s=state)
                yield _Pair(state, action, row, laws.get((state, action), {}), partial(reward, state, action))


def _listed_pairs(P: Sparse, R: Array, indices: Sequence[ArrayLike | None]) -> list[_Pair]:
    if len(P.shape) != 2 or R.shape != P.shape[:1]:
        raise ModelError(
            "P",
            f"its shape is {P.shape}, and that of R is {R.shape}",
            "For L state-action pairs, give the shapes (L, S) and (L,).",
        )
    states = _indices(indices[0], "s_indices", P.shape[0], P.shape[1])
    actions = _indices(indices[1], "a_indices", P.shape[0], MAX_TRANSITIONS)
    laws: list[dict[int, Any]] = [{} for _ in states]
    for (row, after), chance in P.cells.items():
        laws[row][after] = chance
    first: dict[tuple[int, int], int] = {}
    for row, pair in enumerate(zip(states, actions, strict=True)):
        if first.setdefault(pair, row) != row:
            raise ModelError(
                f"P[{row}]",
                f"state {pair[0]} and action {pair[1]} already have row {first[pair]}",
                "List each pair once.",
            )

    def reward(row: int, _: int) -> Any:
        return R[(row,)]

    unavailable = _unavailable(R, dimensions=1)
    return [
        _Pair(state, action, str(row), laws[row], partial(reward, row))
        for (state, action), row in first.items()
        if (row,) not in unavailable
    ]


def _indices(given: ArrayLike | None, name: str, count: int, size: int) -> list[int]:
    listed = np.asarray(given, dtype=object)
    if listed.shape != (count,):
        cause = "it is missing" if given is None else f"its shape is {listed.shape}"
        raise ModelError(name, cause, f"Give {count} indices, one for each row of P.")
    indices = [whole(index, f"{name}[{row}]", least=0) for row, index in enumerate(listed)]
    if max(indices, default=0) >= size:
        raise ModelError(name, f"{quoted(max(indices))} is too large", f"Use 0 to {size - 1}.")
    return indices
