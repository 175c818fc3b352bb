"""A branch: one possibility for which parameter values the subject has eliminated.

When a likelihood ratio equals the threshold, a subject that works in floats may keep the value or drop it. We
call that value *doubtful*. A branch with few doubtful values is split, into one for each subset that may have
been kept. A branch with many stays whole, and allows whatever any of those subsets would.
"""

import copy
import itertools
from collections.abc import Collection, Hashable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, Self, TypeAlias

from pacmdp.reference.agents.fast.pel_lists import LikelihoodFactor, PlausibleList
from pacmdp.reference.agents.fast.pel_members import Indices, Members

Tie: TypeAlias = Literal["keep", "eliminate", "either"]
Survivors: TypeAlias = tuple[tuple[int, ...], ...]


class Branch:
    """`lists` hold every value that may have survived, and `doubtful` those of them that may not have.

    eliminated: how many values had left the lists by the end of the last step.
    held: if the subject keeps one parameter from step to step, those that it may be.
    picks_again: it may also have lost that parameter, and be about to pick another.
    allowed: the actions found so far, by state. It is emptied when they may have changed.
    """

    def __init__(self, sizes: Sequence[int], threshold: Fraction) -> None:
        self.lists = [PlausibleList(size) for size in sizes]
        self.doubtful: list[frozenset[int]] = [frozenset()] * len(sizes)
        self.threshold, self.eliminated = threshold, 0
        self.held: Indices | None = None
        self.picks_again = False
        self.allowed: dict[int, tuple[int, ...]] = {}

    def possible(self) -> Survivors:
        """The values that may have survived."""
        return tuple(plausible.values for plausible in self.lists)

    def composites(self, members: Members) -> tuple[Indices, Indices]:
        """The whole parameters that may have survived, and those that must have."""
        possible = members.composite(self.possible())
        if not any(self.doubtful):
            return possible, possible
        pairs = zip(self.lists, self.doubtful, strict=True)
        certain = [sorted(set(plausible.values) - doubts) for plausible, doubts in pairs]
        return possible, members.composite(certain) if all(certain) else possible[:0]

    def key(self) -> Hashable:
        """Equal for branches that will behave alike. All have seen the same steps, so likelihoods are left out."""
        held = None if self.held is None else self.held.tobytes()
        return self.possible(), tuple(self.doubtful), held, self.picks_again

    def fits(self, survivors: Sequence[Sequence[int]]) -> bool:
        """Whether the subject may have these survivors, in any order."""
        return len(survivors) == len(self.lists) and all(
            tuple(given) == plausible.values
            or (len(given) > 0 and set(plausible.values) - doubts <= set(given) <= set(plausible.values))
            for given, plausible, doubts in zip(survivors, self.lists, self.doubtful, strict=True)
        )

    def may_be_emptied(self, index: int, factors: Sequence[LikelihoodFactor]) -> bool:
        """Whether `factors` may be 0 on all that the subject has in one list."""
        plausible, doubts = self.lists[index], self.doubtful[index]
        if not doubts:
            return not plausible.allows(factors)
        zeros = (not all(factor.at(value) for factor in factors) for value in plausible.values)
        if len(doubts) == len(plausible.values):
            return any(zeros)
        return all(zero or value in doubts for value, zero in zip(plausible.values, zeros, strict=True))

    def remove(self, index: int, values: Collection[int]) -> None:
        """Eliminate `values` from one list."""
        self.lists[index].remove(values)
        self.doubtful[index] = self.doubtful[index].difference(values)

    def test(self, index: int, tie: Tie) -> tuple[bool, bool]:
        """Steps 5b and 5c on one list. Says whether anything changed, and whether there was a tie."""
        above, equal = self.lists[index].compare_with(self.threshold)
        if not above and not equal:
            return False, False
        before = self.doubtful[index]
        gone = self._surely_beaten(index, above) if before else list(above)
        if tie == "eliminate":
            gone += equal
        self.doubtful[index] = before.union(above, equal if tie == "either" else ())
        self.remove(index, gone)
        return bool(gone) or self.doubtful[index] != before, bool(equal)

    def likeliest_certain(self, index: int) -> tuple[int, ...]:
        """The likeliest of the values that must have survived in one list."""
        plausible, doubts = self.lists[index], self.doubtful[index]
        if len(doubts) == len(plausible.values):
            return ()
        if doubts:
            plausible = plausible.copy()
            plausible.remove(doubts)
        return plausible.likeliest()

    def _surely_beaten(self, index: int, values: Sequence[int]) -> list[int]:
        """Those of `values` that a certain survivor eliminates. A doubtful one may be gone, so does not count."""
        return [
            value
            for best in self.likeliest_certain(index)[:1]
            for value in values
            if Fraction(*self.lists[index].ratio(best, value)) > self.threshold
        ]

    def settled(self, survivors: Sequence[Collection[int]]) -> Self:
        """A branch without doubts, in which just the doubtful values among `survivors` are left."""
        twin = copy.copy(self)
        twin.lists = [plausible.copy() for plausible in self.lists]
        for plausible, doubts, kept in zip(twin.lists, self.doubtful, survivors, strict=True):
            plausible.remove(doubts.difference(kept))
        twin.doubtful, twin.allowed = [frozenset()] * len(self.lists), {}
        return twin

    def ways(self) -> Iterator[Self]:
        """A branch for each way of settling the doubts that leaves no list empty."""
        choices = [
            [
                kept
                for count in range(len(doubts), -1, -1)
                for kept in itertools.combinations(sorted(doubts), count)
                if kept or len(doubts) < len(plausible.values)
            ]
            for plausible, doubts in zip(self.lists, self.doubtful, strict=True)
        ]
        return map(self.settled, itertools.product(*choices))
