"""Which axis of a transition array is the action, which the state, and which the next state."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.formats.rows import TOLERANCE
from pacmdp.reference.errors import ModelError, quoted


class Layout(NamedTuple):
    """One order of the axes.

    axes: where the action, the state and the next state stand.
    entry, row: the subscripts of one entry and of one pair's law, for messages.
    """

    name: str
    axes: tuple[int, int, int]
    entry: str
    row: str

    def fits(self, shape: tuple[int, ...]) -> bool:
        """Whether an array of this shape has as many next states as states."""
        return len(shape) == 3 and 0 not in shape and shape[self.axes[1]] == shape[self.axes[2]]


LAYOUTS = (
    Layout("A,S,S", (0, 1, 2), "a, s, s'", "{a}, {s}"),
    Layout("S,A,S", (1, 0, 2), "s, a, s'", "{s}, {a}"),
    Layout("S,S,A", (2, 0, 1), "s, s', a", "{s}, :, {a}"),
)


def choose_layout(P: NDArray[Any], R: NDArray[Any], name: str | None) -> tuple[Layout, list[str]]:
    """The layout of `P`, and notes on how both arrays are read if their shapes cannot tell."""
    allowed = LAYOUTS if name is None else (_named(name),)
    fitting = [layout for layout in allowed if layout.fits(P.shape)]
    if not fitting:
        raise ModelError(
            "P",
            f"its shape is {P.shape}, not {' or '.join(f'({layout.name})' for layout in allowed)}",
            "Give a square matrix for each action." if name is None else "Correct the array or the layout.",
        )
    if len(set(P.shape)) > 1 or P.size == 1:
        return fitting[0], []
    # If no reading has rows that sum to 1, the first is taken, and its first bad row is then refused.
    taken, *others = [layout for layout in fitting if _rows_sum_to_one(P, layout)] or fitting
    if others:
        rivals = " or ".join(f'layout="{other.name}" if it is P[{other.entry}]' for other in others)
        reason = f". Give {rivals} (in a .npz file, as one more key)"
    else:
        reason = ", the only layout whose rows sum to 1" if name is None else ", as named"
    rewards = {1: "s", 2: "s, a"}.get(R.ndim, taken.entry)
    return taken, [
        f"With as many actions as states, the shapes do not tell the axes apart. R was read as R[{rewards}],"
        f" and P as P[{taken.entry}], which is ({taken.name}){reason}."
    ]


def _named(name: object) -> Layout:
    letters = re.sub(r"[\s,()']", "", name).upper() if isinstance(name, str) else ""
    for layout in LAYOUTS:
        if layout.name == ",".join(letters):
            return layout
    choices = ", ".join(f'"{layout.name}" for P[{layout.entry}]' for layout in LAYOUTS)
    raise ModelError("layout", f"{quoted(name)} is not a layout", f"Use one of {choices}.")


def _rows_sum_to_one(P: NDArray[Any], layout: Layout) -> bool:
    """To within rounding error. The rows of the layout that is taken are checked exactly later."""
    with np.errstate(over="ignore", invalid="ignore"):
        totals = P.sum(axis=layout.axes[2], dtype=object if P.dtype == object else np.float64)
        return bool((abs(totals - 1) <= float(TOLERANCE)).all())
