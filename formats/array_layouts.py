"""Which axis of a transition array is the action, which the state, and which the next state."""

import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from pacmdp.formats.array_values import Sparse
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.models.rows import TOLERANCE

Pairs = Collection[tuple[int, ...]]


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

    def cell(self, state: int, action: int, after: int) -> tuple[int, ...]:
        """The index of one transition."""
        return tuple((action, state, after)[self.axes.index(axis)] for axis in range(3))

    def laws(self, P: Sparse, unavailable: Pairs) -> dict[tuple[int, int], dict[int, Any]]:
        """The nonzero chances of each available state and action, by next state."""
        laws: dict[tuple[int, int], dict[int, Any]] = {}
        action, state, after = self.axes
        for index, chance in P.cells.items():
            if (pair := (index[state], index[action])) not in unavailable:
                laws.setdefault(pair, {})[index[after]] = chance
        return laws


LAYOUTS = (
    Layout("A,S,S", (0, 1, 2), "a, s, s'", "{a}, {s}"),
    Layout("S,A,S", (1, 0, 2), "s, a, s'", "{s}, {a}"),
    Layout("S,S,A", (2, 0, 1), "s, s', a", "{s}, :, {a}"),
)


def choose_layout(
    P: Sparse, reward_axes: int, name: str | None, unavailable: Pairs
) -> tuple[Layout, list[str]]:
    """The layout of `P`, and notes on how it and R are read if their shapes cannot tell."""
    allowed = LAYOUTS if name is None else (_named(name),)
    fitting = [layout for layout in allowed if layout.fits(P.shape)]
    if not fitting:
        raise ModelError(
            "P",
            f"its shape is {P.shape}, not {' or '.join(f'({layout.name})' for layout in allowed)}",
            "Give a square matrix for each action, or s_indices and a_indices for a row a pair."
            if name is None
            else "Correct the array or the layout.",
        )
    if len(set(P.shape)) > 1 or P.shape[0] == 1:
        return fitting[0], []
    # If no reading has rows that sum to 1, the first is taken, and its first bad row is then refused.
    taken, *others = [layout for layout in fitting if _rows_sum_to_one(P, layout, unavailable)] or fitting
    # -inf is QuantEcon's mark, and its layout is not the first, so neither is a safe guess.
    plausible = unavailable and _rows_sum_to_one(P, taken, unavailable)
    if plausible and any(other.laws(P, unavailable) != taken.laws(P, unavailable) for other in others):
        raise ModelError(
            "P",
            "with as many actions as states, its shape does not tell the axes apart",
            "Give "
            + " or ".join(f'layout="{own.name}" for P[{own.entry}]' for own in (taken, *others))
            + """. QuantEcon's is "S,A,S".""",
        )
    if others:
        rivals = " or ".join(f'layout="{other.name}" if it is P[{other.entry}]' for other in others)
        reason = f". Give {rivals} (in a .npz file, as one more key)"
    else:
        reason = ", the only layout whose rows sum to 1" if name is None else ", as named"
    rewards = {1: "s", 2: "s, a"}.get(reward_axes, taken.entry)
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


def _rows_sum_to_one(P: Sparse, layout: Layout, unavailable: Pairs) -> bool:
    """To within rounding error. The rows of the layout that is taken are checked exactly later."""
    laws = layout.laws(P, unavailable).values()
    return len(laws) + len(unavailable) == P.shape[0] ** 2 and all(
        all(abs(chance) < 2 for chance in law.values()) and abs(math.fsum(law.values()) - 1) <= TOLERANCE
        for law in laws
    )
