"""The least and greatest value of a sum of reward terms, by eliminating one variable at a time.

The result is exact while the tables stay small. Past that a table is split, or a term is replaced
by its own bounds; either can only widen the range. Every variable is taken to be free, except that unavailable pairs
are fined so heavily that no extreme lies there.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from pacmdp.reference.errors import LimitError
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.rules.boxes import atoms, mask_of, members
from pacmdp.reference.rules.terms import Summand

MAX_TABLE = 2**17
MAX_ENTRIES = 2_000_000


class _Table(NamedTuple):
    slots: tuple[int, ...]
    entries: Mapping[tuple[int, ...], Fraction]


def sum_range(
    summands: Sequence[Summand], sizes: Sequence[int], unavailable: Sequence[Summand] = ()
) -> RewardScale:
    """A range that holds the sum of `summands` at every assignment where no `unavailable` term pays."""
    choices = _distinct_positions([*summands, *unavailable], sizes)
    chosen = {slot: mask_of(positions) for slot, positions in choices.items()}
    # Terms over the same variables share a table, and each visits only the rows where it is paid.
    sums: dict[tuple[int, ...], dict[tuple[int, ...], Fraction]] = {}
    low, high, room = Fraction(0), Fraction(0), MAX_ENTRIES
    for summand in summands:
        scope = tuple(summand.reads)
        paid = [members(chosen[slot] & summand.when.get(slot, -1)) for slot in scope]
        size = math.prod(map(len, paid if scope in sums else [choices[slot] for slot in scope]))
        if size <= min(MAX_TABLE, room):
            room -= size
            if scope not in sums:
                sums[scope] = dict.fromkeys(itertools.product(*(choices[s] for s in scope)), Fraction(0))
            for row in itertools.product(*paid):
                sums[scope][row] += summand.amount(dict(zip(scope, row, strict=True)))
        elif summand.bounds is not None:
            bounds = summand.bounds.including(Fraction(0)) if summand.when else summand.bounds
            low, high = low + bounds.low, high + bounds.high
        else:
            raise LimitError(
                summand.where, "it has too many cases to enumerate", "Split it, or give its bounds."
            )
    tables = [_Table(scope, entries) for scope, entries in sums.items()]
    raised, lowered = _fines(unavailable, tables, choices)
    return RewardScale(
        low + _extreme([*tables, *raised], choices, min), high + _extreme([*tables, *lowered], choices, max)
    )


def _fines(
    unavailable: Sequence[Summand], tables: Sequence[_Table], choices: Mapping[int, Sequence[int]]
) -> tuple[list[_Table], list[_Table]]:
    """Tables that add, and tables that take off, the whole spread of `tables` wherever a term pays.

    Terms past the limit on entries are left out, which can only widen the range.
    """
    if not unavailable:
        return [], []
    barred: dict[tuple[int, ...], dict[tuple[int, ...], bool]] = {}
    room = MAX_TABLE
    for term in unavailable:
        scope = tuple(term.reads)
        if (size := math.prod(len(choices[slot]) for slot in scope)) <= room:
            room -= size
            own = barred.setdefault(scope, {})
            for row in itertools.product(*(choices[slot] for slot in scope)):
                own[row] = own.get(row) or bool(term.amount(dict(zip(scope, row, strict=True))))
    zero = Fraction(0)
    spread = sum((max(table.entries.values()) - min(table.entries.values()) for table in tables), zero)
    raised, lowered = (
        [
            _Table(scope, {row: fine if pays else zero for row, pays in own.items()})
            for scope, own in barred.items()
        ]
        for fine in (spread, -spread)
    )
    return raised, lowered


def _distinct_positions(summands: Sequence[Summand], sizes: Sequence[int]) -> dict[int, Sequence[int]]:
    masks: dict[int, list[int]] = {}
    for summand in summands:
        for slot, mask in summand.when.items():
            masks.setdefault(slot, []).append(mask)
    given = {slot: range(sizes[slot]) for summand in summands for slot in summand.given}
    tested = {slot: list(atoms(sizes[slot], own)) for slot, own in masks.items() if slot not in given}
    return {**tested, **given}


def _extreme(
    tables: Sequence[_Table],
    choices: Mapping[int, Sequence[int]],
    best: Callable[[Iterable[Fraction]], Fraction],
) -> Fraction:
    # A variable that many terms share, such as the action, goes last, or it would join them all.
    uses = Counter(slot for table in tables for slot in table.slots)
    rank = {slot: place for place, slot in enumerate(sorted(uses, key=lambda slot: (uses[slot], slot)))}
    buckets: list[list[_Table]] = [[] for _ in range(len(rank) + 1)]

    def file(table: _Table) -> None:
        buckets[min((rank[slot] for slot in table.slots), default=len(rank))].append(table)

    for table in tables:
        file(table)
    room = MAX_ENTRIES
    for slot, place in rank.items():
        for group in _groups(buckets[place], choices, MAX_TABLE if room > 0 else 0):
            reduced = _eliminate(group, slot, choices, best)
            room -= len(reduced.entries) * len(choices[slot]) * len(group)
            file(reduced)
    return sum((table.entries[()] for table in buckets[-1]), Fraction(0))


def _groups(tables: Sequence[_Table], choices: Mapping[int, Sequence[int]], most: int) -> list[list[_Table]]:
    """`tables` in groups whose joint table has at most `most` entries, or no more than the group's first."""
    groups: list[list[_Table]] = []
    scope: set[int] = set()
    for table in tables:
        joint = scope.union(table.slots)
        if groups and (joint == scope or math.prod(len(choices[slot]) for slot in joint) <= most):
            groups[-1].append(table)
            scope = joint
        else:
            groups.append([table])
            scope = set(table.slots)
    return groups


def _eliminate(
    group: Sequence[_Table],
    slot: int,
    choices: Mapping[int, Sequence[int]],
    best: Callable[[Iterable[Fraction]], Fraction],
) -> _Table:
    kept = tuple(sorted({other for table in group for other in table.slots} - {slot}))
    order = (*kept, slot)
    lookups = [(table.entries, [order.index(own) for own in table.slots]) for table in group]

    def total(row: tuple[int, ...]) -> Fraction:
        amounts = (entries[tuple(row[place] for place in places)] for entries, places in lookups)
        return sum(filter(None, amounts), Fraction(0))

    rows = itertools.product(*(choices[other] for other in kept))
    return _Table(kept, {row: best(total((*row, position)) for position in choices[slot]) for row in rows})
