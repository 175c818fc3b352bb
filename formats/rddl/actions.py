"""The legal joint actions. Each is held as the action fluents that it moves off their defaults."""

import itertools
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from pacmdp.formats.rddl.expressions import (
    ONE,
    ZERO,
    Apply,
    Constant,
    Expression,
    combine,
    operations,
    parts,
    raise_fault,
    reads,
    size,
    substitute,
)
from pacmdp.formats.rddl.intervals import interval
from pacmdp.formats.rddl.limits import MAX_JOINT_ACTIONS, Work
from pacmdp.formats.rddl.vocabulary import BOOLEAN, Vocabulary
from pacmdp.reference.errors import LimitError, ModelError

ACTION_VARIABLE = "action"
NOOP = "noop"
_FEWER = "Only an instance with fewer joint actions can be read."
_SEARCH_WEIGHT = 5
# This many labels are listed in the time of one folding step.
_LISTING_DISCOUNT = 4

# An action fluent, with a value other than its default.
Change: TypeAlias = tuple[str, Constant]
# The conditions that the fluents yet to be decided must meet.
_Open: TypeAlias = tuple[Expression, ...]


class Restriction(NamedTuple):
    """What an expression becomes under the joint actions that give its action fluents the values `setting`.

    `actions` are their labels. None stands for all that are in no other restriction.
    """

    expression: Expression
    actions: list[str] | None
    setting: Mapping[str, Constant]


class JointActions:
    """The joint actions that change at most `most` fluents, the smallest first.

    Each meets the `conditions` that read only actions. One that interval arithmetic shows to break another
    condition in every state is left out too.
    """

    def __init__(self, vocabulary: Vocabulary, conditions: Sequence[Expression], most: int) -> None:
        self._defaults, self._values = vocabulary.actions, vocabulary.values
        self._work = Work("folding the joint actions into the expressions", _FEWER)
        options = {
            name: [(name, value) for value in self._values[name] if value != default]
            for name, default in self._defaults.items()
        }
        changes = [change for own in options.values() for change in own]
        rank = {change: position for position, change in enumerate(changes)}
        hidden = [_without_state(condition, self._defaults, {}) for condition in conditions]
        found = [
            sorted(map(rank.__getitem__, each)) for each in _search(self._defaults, options, hidden, most)
        ]
        if not found:
            raise ModelError(
                "", "no action is legal", "Look for a mistake in the constraints or max-nondef-actions."
            )
        names = list(map(self._label, changes))
        self.labels: list[str] = []
        self._changes = changes
        self._making: dict[str, list[tuple[str, int]]] = {name: [] for name in options}
        for positions in sorted(found, key=lambda positions: (len(positions), positions)):
            self.labels.append("+".join(names[position] for position in positions) or NOOP)
            for position in positions:
                self._making[changes[position][0]].append((self.labels[-1], position))

    def restrictions(self, expression: Expression) -> list[Restriction]:
        """One for each way in which a legal action sets the action fluents of `expression`. Largest last."""
        mentioned = sorted(name for name in reads(expression) if name in self._defaults)
        changes: dict[str, list[int]] = {}
        for name in mentioned:
            self._work.spend(len(self._making[name]) // _LISTING_DISCOUNT)
            for label, change in self._making[name]:
                changes.setdefault(label, []).append(change)
        classes: dict[tuple[int, ...], list[str]] = {}
        for label, changed in changes.items():
            classes.setdefault(tuple(changed), []).append(label)
        counts = {changed: len(labels) for changed, labels in classes.items()}
        if len(changes) < len(self.labels):
            counts[()] = len(self.labels) - len(changes)
        largest = max(reversed(counts), key=counts.__getitem__)
        if largest and () in counts:
            classes[()] = self.other_than(changes)
        defaults = {name: self._defaults[name] for name in mentioned}

        def restricted(changed: tuple[int, ...], labels: list[str] | None) -> Restriction:
            own = dict(map(self._changes.__getitem__, changed))
            return Restriction(
                substitute(expression, defaults | own, self._work), labels, ChainMap(own, defaults)
            )

        listed = [restricted(changed, classes[changed]) for changed in counts if changed != largest]
        return [*listed, restricted(largest, None)]

    def other_than(self, labels: Iterable[str]) -> list[str]:
        """The remaining labels."""
        self._work.spend(len(self.labels) // _LISTING_DISCOUNT)
        taken = set(labels)
        return [label for label in self.labels if label not in taken]

    def _label(self, change: Change) -> str:
        name, value = change
        if self._values[name] is not BOOLEAN:
            return f"{name}={self._values[name][value]}"
        if not value:
            return f"~{name}"
        return f"{name}()" if name == NOOP else name


def _without_state(
    part: Expression, actions: Mapping[str, Constant], done: dict[int, Expression]
) -> Expression:
    """`part`, with only the range of each piece that reads the state and no action."""
    if reads(part) <= actions.keys():
        return part
    if id(part) not in done:
        if actions.keys().isdisjoint(reads(part)):
            done[id(part)] = combine("unknown", *interval(part) or ())
        else:
            assert isinstance(part, Apply)
            done[id(part)] = combine(
                part.operator, *(_without_state(x, actions, done) for x in part.operands)
            )
    return done[id(part)]


class _Choices(NamedTuple):
    """`total` sets of changes: those of all the `earlier` ones, each with `change` added if there is one."""

    total: int
    earlier: Sequence["_Choices"] = ()
    change: Change | None = None

    def listed(self) -> Iterator[tuple[Change, ...]]:
        waiting: list[tuple[_Choices, tuple[Change, ...]]] = [(self, ())]
        while waiting:
            choices, later = waiting.pop()
            changes = (choices.change, *later) if choices.change else later
            waiting += [(each, changes) for each in choices.earlier]
            if not choices.earlier:
                yield changes


def _union(several: Sequence[_Choices]) -> _Choices:
    return several[0] if len(several) == 1 else _Choices(sum(each.total for each in several), several)


def _search(
    defaults: Mapping[str, Constant],
    options: Mapping[str, Sequence[Change]],
    conditions: Sequence[Expression],
    most: int,
) -> Iterator[tuple[Change, ...]]:
    """Decide the fluents in order. Choices that leave the same conditions open go on together."""
    work = Work("finding the legal joint actions", _FEWER)
    frozen = _never_changed(defaults, options, conditions)

    @cache
    def left_by(condition: Expression, name: str, value: Constant) -> _Open | None:
        work.spend(_SEARCH_WEIGHT * size(condition))
        return _still_open([substitute(condition, {name: value})])

    def after(open_: _Open, name: str, value: Constant) -> _Open | None:
        work.spend(1 + len(open_))
        kept: list[Expression] = []
        for condition in open_:
            left = left_by(condition, name, value) if name in reads(condition) else (condition,)
            if left is None:
                return None
            kept += left
        return tuple(dict.fromkeys(kept))

    def met_by_defaults(open_: _Open) -> bool:
        work.spend(sum(map(size, open_)))
        return _still_open(substitute(condition, defaults) for condition in open_) is not None

    first = _still_open(substitute(condition, frozen) for condition in conditions)
    # By the conditions left open and the number of changes made.
    layer = {} if first is None else {(first, 0): _Choices(1)}
    finished: list[_Choices] = []
    for name in (name for name in defaults if name not in frozen):
        following: dict[tuple[_Open, int], list[_Choices]] = {}
        for (open_, made), choices in layer.items():
            if made == most:
                finished += [choices] if met_by_defaults(open_) else []
                continue
            ways = [(defaults[name], made, choices)]
            ways += [(each[1], made + 1, _Choices(choices.total, [choices], each)) for each in options[name]]
            for value, count, longer in ways:
                if (left := after(open_, name, value)) is not None:
                    following.setdefault((left, count), []).append(longer)
        layer = {key: _union(several) for key, several in following.items()}
        left_by.cache_clear()
        _check_count(choices for (open_, _), choices in layer.items() if not open_)
    finished += layer.values()
    _check_count(finished)
    return itertools.chain.from_iterable(choices.listed() for choices in finished)


def _check_count(legal: Iterable[_Choices]) -> None:
    if sum(choices.total for choices in legal) > MAX_JOINT_ACTIONS:
        raise LimitError("", f"there are more than {MAX_JOINT_ACTIONS:,} legal joint actions", _FEWER)


def _still_open(conditions: Iterable[Expression]) -> _Open | None:
    """The conditions that action fluents can yet decide, or None if one cannot hold."""
    kept = []
    for condition in (part for whole in conditions for part in parts(whole, "^")):
        ends = interval(condition)
        if ends == (ZERO, ZERO):
            return None
        if reads(condition) and ends != (ONE, ONE):
            kept.append(condition)
        elif not reads(condition) and all(part.operator != "unknown" for part in operations(condition)):
            raise_fault(condition)
    return tuple(kept)


def _never_changed(
    defaults: Mapping[str, Constant],
    options: Mapping[str, Sequence[Change]],
    conditions: Sequence[Expression],
) -> dict[str, Constant]:
    """The fluents that a condition of their own holds at the default, such as a move with no road."""
    return {
        name: defaults[name]
        for condition in conditions
        if len(reads(condition)) == 1
        for name in reads(condition)
        if all(substitute(condition, {name: value}) is False for _, value in options[name])
    }
