"""Flat models from arrays, in memory or in a .npz file."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pacmdp.formats.array_layouts import Layout, choose_layout
from pacmdp.formats.npz import read_arrays
from pacmdp.formats.rows import Rows
from pacmdp.reference.errors import LimitError, ModelError, located, quoted
from pacmdp.reference.exact import Number, exact
from pacmdp.reference.models.table import TableModel

MAX_TRANSITIONS = 1_000_000


def from_arrays(
    P: ArrayLike,
    R: ArrayLike,
    *,
    layout: str | None = None,
    discount: Number | None = None,
    normalise: bool = False,
) -> TableModel:
    """The MDP with transitions `P` and rewards `R[s, a]`, `R[s]` or an `R` laid out like `P`. It starts at 0.

    layout: "A,S,S" for `P[a, s, s']`, "S,A,S" for `P[s, a, s']` or "S,S,A" for `P[s, s', a]`. By default, the
        first that fits the shape and has rows that sum to 1. If the shape cannot tell, the notes say which.
    normalise: rescale the rows that miss 1 by rounding error. The model's notes then say by how much.
    """
    return _model(P, R, layout, discount, normalise, "arrays", [])


def read_npz(path: Path, *, normalise: bool = False) -> TableModel:
    """The MDP in a file with the arrays `P` and `R`, and perhaps `discount` and `layout`."""
    arrays, unused = read_arrays(path, required=("P", "R"), optional=("discount", "layout"))
    notes = [f"These arrays were not used: {', '.join(map(quoted, unused[:10]))}."] if unused else []
    with located(str(path)):
        discount = layout = None
        if "discount" in arrays:
            if arrays["discount"].size != 1:
                raise ModelError("discount", f"its shape is {arrays['discount'].shape}", "Give one number.")
            discount = exact(_array(arrays["discount"], "discount").flat[0], "discount")
        if "layout" in arrays:
            if arrays["layout"].size != 1 or arrays["layout"].dtype.kind != "U":
                raise ModelError("layout", "it is not one string", 'Save it as in layout="S,A,S".')
            layout = arrays["layout"].item()
        return _model(arrays["P"], arrays["R"], layout, discount, normalise, path.stem, notes)


def _model(
    P: ArrayLike,
    R: ArrayLike,
    named_layout: str | None,
    discount: Number | None,
    normalise: bool,
    name: str,
    notes: Sequence[str],
) -> TableModel:
    P, R = _array(P, "P"), _array(R, "R")
    if np.count_nonzero(P) > MAX_TRANSITIONS:
        raise LimitError("P", f"it has more than {MAX_TRANSITIONS:,} nonzero entries", "Use a smaller model.")
    layout, layout_notes = choose_layout(P, R, named_layout)
    transitions, rewards = P.transpose(layout.axes), _rewards(R, P, layout)
    actions, states, _ = transitions.shape
    rows = Rows(normalise=normalise)
    # Tables repeat a few values, and finding a float's fraction is slow.
    fraction = lru_cache(maxsize=4096, typed=True)(partial(exact, where=""))

    def entries(state: int, action: int) -> list[tuple[Fraction, int, Fraction]]:
        row, paid = transitions[action, state], rewards[action, state]
        successors = np.flatnonzero(row).tolist()
        with located(f"P[{layout.row.format(a=action, s=state)}] (state {state}, action {action})"):
            law = rows.law([fraction(row[successor]) for successor in successors], "")
        with located(f"R (state {state}, action {action})"):
            return [(p, at, fraction(paid[at])) for p, at in zip(law, successors, strict=True)]

    table = [[entries(state, action) for action in range(actions)] for state in range(states)]
    return TableModel(table, discount=discount, name=name, notes=[*notes, *layout_notes, *rows.notes])


def _array(given: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise ModelError(name, "its rows differ in length", "Give a rectangular array.") from None
    if array.dtype.kind == "U" and not isinstance(given, np.ndarray):
        # NumPy has turned any floats among the text into text too, by the caller's print options.
        array = np.asarray(given, dtype=object)
    if array.dtype.kind in "OU":
        fractions = [exact(entry, _cell(name, index)) for index, entry in _entries(array, name)]
        return np.array(fractions, dtype=object).reshape(array.shape)
    if array.dtype.kind not in "biuf":
        raise ModelError(name, f"its type is {quoted(array.dtype)}", "Give an array of real numbers.")
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(finite.argmin(), array.shape)
        raise ModelError(_cell(name, index), f"{array[index]} is not a finite number", "Correct that entry.")
    return array.astype(np.uint8) if array.dtype.kind == "b" else array


def _entries(array: NDArray[Any], name: str) -> list[tuple[tuple[int, ...], object]]:
    if array.size > MAX_TRANSITIONS:
        raise LimitError(
            name, f"it has more than {MAX_TRANSITIONS:,} entries of text or objects", "Give floats."
        )
    if array.size and hasattr(array.flat[0], "toarray"):
        raise ModelError(name, "it holds sparse matrices", "Make each one dense with .toarray().")
    return list(zip(np.ndindex(array.shape), array.ravel().tolist(), strict=True))


def _cell(name: str, index: Sequence[Any]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _rewards(R: NDArray[Any], P: NDArray[Any], layout: Layout) -> NDArray[Any]:
    """`R` as a view indexed [a, s, s']."""
    shape = actions, states, _ = P.transpose(layout.axes).shape
    if R.shape == P.shape:
        return R.transpose(layout.axes)
    if R.shape == (states, actions):
        return np.broadcast_to(R.T[:, :, None], shape)
    if R.shape == (states,):
        return np.broadcast_to(R[None, :, None], shape)
    raise ModelError(
        "R",
        f"its shape is {R.shape}, and P has {states} states and {actions} actions",
        "If it is R[a, s], use R.T."
        if R.shape == (actions, states)
        else f"Give the shape {(states, actions)}, {(states,)} or {P.shape}.",
    )
