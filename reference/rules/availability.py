"""Which actions each state of a rule-based model has, and which parts of a box of pairs are available.

Nothing is listed. A box is cut along the variables that the conditions read, until each piece is decided.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from pacmdp.reference.errors import InputError, LimitError, ModelError, quoted
from pacmdp.reference.models.base import no_action
from pacmdp.reference.rules.boxes import Box, Budget, Context, Memo, allowed, lowest, members, split
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.slots import Slots
from pacmdp.reference.rules.terms import Summand
from pacmdp.reference.variables import Space

# With this few pairs, every search runs to its end.
MAX_LISTED_PAIRS = 2**18
_STEPS_ON_BOXES = 3_000_000
_STEPS_ON_FUNCTIONS = 200_000
_LEAST_STEPS = 2_000


class Availability:
    """An action is unavailable where any of the `unavailable` terms pays something other than 0."""

    def __init__(self, unavailable: Sequence[Term], slots: Slots, states: Space, actions: Space) -> None:
        if not isinstance(unavailable, Sequence):
            raise ModelError(
                "unavailable", f"{quoted(unavailable)} is not a list", "Give a list of Term objects."
            )
        self._slots, self._states, self._actions = slots, states, actions
        self.terms = [
            Summand(term, slots, f"unavailable, case {k}", [slots.state, slots.action])
            for k, term in enumerate(unavailable, 1)
        ]
        self._amounts = {term: Memo(term.amount, term.reads) for term in self.terms}
        self._by_state = Memo(self._list_actions, [0])
        self._by_pair = Memo(self._find_stand_in, [0, 1])

    # One state.

    def available(self, state: int) -> Sequence[int]:
        """See `Problem.available`."""
        return self._by_state.at({0: state})

    def stand_in(self, state: int, action: int) -> int:
        """See `Problem.stand_in`."""
        return self._by_pair.at({0: state, 1: action})

    def _list_actions(self, key: Context) -> Sequence[int]:
        (state,) = key.values()
        if self._actions.size > MAX_LISTED_PAIRS:
            raise LimitError(
                "actions",
                f"there are more than {MAX_LISTED_PAIRS:,}, too many to list those that a state has",
                "Use fewer. Bounds have no such limit.",
            )
        if found := tuple(self._among(state, range(self._actions.size))):
            return found
        raise no_action(self._states.describe(state))

    def _find_stand_in(self, key: Context) -> int:
        state, action = key.values()
        return action if action in self._among(state, [action]) else self.available(state)[0]

    def _among(self, state: int, actions: Iterable[int]) -> Iterator[int]:
        context = dict(zip(self._slots.state, self._states.positions(state), strict=True))
        for action in actions:
            context.update(zip(self._slots.action, self._actions.positions(action), strict=True))
            if not any(amount.at(context) for amount in self._amounts.values()):
                yield action

    # Boxes of pairs.

    def pieces(self, boxes: Iterable[Box], kept: Collection[int]) -> Iterator[Box]:
        """Available boxes within `boxes`, in which the slots `kept` take every value that available pairs give them.

        Raises `LimitError` if the search is too long.
        """
        if not self.terms:
            yield from boxes
            return
        budget = self._budget(shares=len(self._slots.coupling) + len(self._slots.next))
        for box in boxes:
            terms, start = list[Summand](), dict(box)
            for (slots, group), example in zip(self._groups, self._examples, strict=True):
                if slots.isdisjoint(box) and slots.isdisjoint(kept):
                    start.update(example)
                else:
                    terms += group
            for piece, undecided in self._search(start, terms, kept, budget):
                if (found := self._example(piece, undecided, budget)) is not None:
                    yield found

    def cover(self, boxes: Sequence[Box], kept: Collection[int]) -> Sequence[Box]:
        """`pieces`, or `boxes` themselves where those cannot be found. A count from it is never too low."""
        try:
            return list(self.pieces(boxes, kept))
        except InputError:
            return boxes

    @cached_property
    def pair_count(self) -> int | None:
        """The number of available pairs, or None if they are too hard to count."""
        pairs = self._slots.state.start, self._slots.action.stop
        try:
            return self._count({}, self.terms, set(range(*pairs)), {}, self._budget())
        except (InputError, RecursionError):
            return None

    def check_states(self) -> None:
        """Refuse a state with no action. If the search is too long, each state is checked as it is used."""
        waiting: list[Box] = [{}]
        budget, slots = self._budget(), self._slots
        with suppress(LimitError):
            while waiting:
                box = waiting.pop()
                if (found := self._example(box, self.terms, budget)) is None:
                    state = self._states.index(lowest(box.get(slot, 1)) for slot in slots.state)
                    raise no_action(self._states.describe(state))
                served = {slot: mask for slot, mask in found.items() if slot in slots.state}
                waiting += split(box, served, slots.sizes)[1]

    def _budget(self, shares: int = 1) -> Budget:
        steps = _STEPS_ON_FUNCTIONS if any(term.given for term in self.terms) else _STEPS_ON_BOXES
        if (pairs := self._states.size * self._actions.size) <= MAX_LISTED_PAIRS:
            steps = shares * max(steps, 4 * pairs * _work(self.terms))
        return Budget(max(steps // shares, _LEAST_STEPS), "unavailable", "finding the available pairs")

    @cached_property
    def _groups(self) -> list[tuple[set[int], list[Summand]]]:
        """The terms, in groups that share no variable, each with the slots that it reads."""
        groups: list[tuple[set[int], list[Summand]]] = []
        for term in self.terms:
            met = [group for group in groups if not group[0].isdisjoint(term.reads)]
            groups = [group for group in groups if group[0].isdisjoint(term.reads)]
            slots = set(term.reads).union(*(own for own, _ in met))
            groups.append((slots, [*(each for _, own in met for each in own), term]))
        return groups

    @cached_property
    def _examples(self) -> list[Box]:
        """For each group, a box that it allows."""
        budget = self._budget()
        found = [self._example({}, terms, budget) for _, terms in self._groups]
        if None in found:
            raise no_action(self._states.describe(0))
        return [each or {} for each in found]

    def _example(self, box: Box, terms: Sequence[Summand], budget: Budget) -> Box | None:
        """A part of `box` that `terms` allow, if there is one."""
        return next((piece for piece, _ in self._search(box, terms, None, budget)), None)

    def _search(
        self, box: Box, terms: Sequence[Summand], along: Collection[int] | None, budget: Budget
    ) -> Iterator[tuple[Box, list[Summand]]]:
        """Cut `box` `along` some slots, or all. Gives each piece that is not ruled out, with its undecided terms."""
        waiting = [(box, terms)]
        while waiting:
            box, terms = waiting.pop()
            if (undecided := self._undecided(box, terms, budget)) is None:
                continue
            if parts := next(filter(None, (self._cut(box, term, along) for term in undecided)), None):
                waiting += [(part, undecided) for part in reversed(parts)]
            else:
                yield box, undecided

    def _count(
        self, box: Box, terms: Sequence[Summand], slots: set[int], known: dict[Hashable, int], budget: Budget
    ) -> int:
        """The assignments to `slots` within `box` that `terms` allow. Many boxes leave the same question open."""
        if (undecided := self._undecided(box, terms, budget)) is None:
            return 0
        read, sizes = {slot for term in undecided for slot in term.reads}, self._slots.sizes
        free = math.prod(allowed(box, slot, sizes).bit_count() for slot in slots - read)
        if not undecided:
            return free
        key = tuple(undecided), tuple(map(box.get, sorted(read)))
        if key not in known:
            parts = self._cut(box, undecided[0], None)
            known[key] = sum(self._count(part, undecided, read, known, budget) for part in parts)
        return free * known[key]

    def _undecided(self, box: Box, terms: Sequence[Summand], budget: Budget) -> list[Summand] | None:
        """The terms that may rule out some of `box`, or None if one rules out all of it."""
        budget.spend(_work(terms))
        found, sizes = [], self._slots.sizes
        for term in terms:
            if any(not mask & box.get(slot, mask) for slot, mask in term.when.items()):
                continue
            if any(allowed(box, slot, sizes) & ~mask for slot, mask in term.when.items()) or any(
                allowed(box, slot, sizes).bit_count() > 1 for slot in term.given
            ):
                found.append(term)
            elif self._amounts[term].at({slot: lowest(box.get(slot, 1)) for slot in term.reads}):
                return None
        return found

    def _cut(self, box: Box, term: Summand, along: Collection[int] | None) -> list[Box]:
        """`box` in parts that `term` tells apart by one slot, if it can. Actions come first, as they decide most."""
        slots = [slot for slot in reversed(term.reads) if along is None or slot in along]
        masks = [(slot, allowed(box, slot, self._slots.sizes)) for slot in slots]
        for slot, mask in masks:
            if outside := mask & ~term.when.get(slot, mask):
                return [{**box, slot: outside}, {**box, slot: mask - outside}]
        for slot, mask in masks:
            if slot in term.given and mask.bit_count() > 1:
                return [{**box, slot: 1 << position} for position in members(mask)]
        return []


def _work(terms: Sequence[Summand]) -> int:
    """The steps that it takes to test a box against `terms`."""
    return sum(len(term.reads) for term in terms)
