"""Sets of assignments, held as boxes so that they are counted without being listed.

A box maps a variable's slot to a bit mask of its allowed positions. A slot that is absent is free.
"""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Generic, TypeAlias, TypeVar

from pacmdp.reference.errors import LimitError

T = TypeVar("T")
Box: TypeAlias = Mapping[int, int]
Context: TypeAlias = dict[int, int]

_MOST_REMEMBERED = 2**16
_SET_BIT = re.compile("1")


class Budget:
    """A limit on work, so that a model with too many cases is refused and does not hang."""

    def __init__(self, steps: int, where: str, job: str) -> None:
        self._steps = self._left = steps
        self._where, self._job = where, job

    def spend(self, steps: int = 1) -> None:
        """Count `steps` of work."""
        self._left -= steps
        if self._left < 0:
            raise LimitError(
                self._where,
                f"{self._job} takes more than {self._steps:,} steps",
                "Use fewer overlapping rules, or fewer variables in each.",
            )


class Memo(Generic[T]):
    """A function of a context, remembered by the values of the `slots` that it reads."""

    def __init__(self, function: Callable[[Context], T], slots: Iterable[int]) -> None:
        self._function = function
        read = sorted(slots)
        self._key: Callable[[Context], Hashable] = itemgetter(*read) if read else _no_key
        self._known: dict[Hashable, T] = {}

    def at(self, context: Context) -> T:
        """The function's value."""
        key = self._key(context)
        found = self._known.get(key)
        if found is None:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            found = self._known[key] = self._function(context)
        return found


def _no_key(_: Context) -> None:
    return None


def mask_of(positions: Iterable[int]) -> int:
    """The mask that allows `positions`."""
    return sum(1 << position for position in set(positions))


def members(mask: int) -> list[int]:
    """The positions that `mask` allows, in order."""
    return [bit.start() for bit in _SET_BIT.finditer(f"{mask:b}"[::-1])]


def lowest(mask: int) -> int:
    """The first position that `mask` allows."""
    return (mask & -mask).bit_length() - 1


def allowed(box: Box, slot: int, sizes: Sequence[int]) -> int:
    """The mask of `slot` in `box`."""
    return box[slot] if slot in box else (1 << sizes[slot]) - 1


def contains(box: Box, context: Context) -> bool:
    """Whether the assignment `context` lies in `box`."""
    return all(mask >> context[slot] & 1 for slot, mask in box.items())


def split(box: Box, condition: Box, sizes: Sequence[int]) -> tuple[Box | None, list[Box]]:
    """The part of `box` that meets `condition`, and the rest as disjoint boxes."""
    if any(not mask & box.get(slot, mask) for slot, mask in condition.items()):
        return None, [box]
    inside = dict(box)
    outside: list[Box] = []
    for slot, mask in condition.items():
        current = allowed(box, slot, sizes)
        if current & ~mask:
            outside.append({**inside, slot: current & ~mask})
        inside[slot] = current & mask
    return inside, outside


def disjoint_projection(
    boxes: Iterable[Box], slots: Sequence[int], sizes: Sequence[int], budget: Budget
) -> list[Box]:
    """The values that `slots` take in any of `boxes`, as disjoint boxes."""
    projections = {tuple(allowed(box, slot, sizes) for slot in slots): None for box in boxes}
    taken: list[Box] = []
    for masks in projections:
        pieces: list[Box] = [dict(zip(slots, masks, strict=True))]
        for earlier in taken:
            budget.spend(len(pieces))
            pieces = [rest for piece in pieces for rest in split(piece, earlier, sizes)[1]]
            if not pieces:
                break
        taken += pieces
    return taken


def volume(box: Box) -> int:
    """The number of assignments to the slots that `box` names."""
    return math.prod(mask.bit_count() for mask in box.values())


def atoms(size: int, masks: Iterable[int]) -> Iterator[int]:
    """One position from each class of positions that no mask tells apart."""
    distinct = set(masks)
    # Set apart first: with a mask for each value of a large variable, the loop would be quadratic.
    singles = {mask for mask in distinct if mask.bit_count() == 1}
    classes = [(1 << size) - 1 - sum(singles)]
    for mask in distinct - singles:
        classes = [part for whole in classes for part in (whole & mask, whole & ~mask) if part]
    return (lowest(part) for part in (*singles, *classes) if part)
