"""The legal joint actions. Each is held as the action fluents that it moves off their defaults."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pacmdp.formats.rddl.expressions import ZERO, Constant, Expression, number, parts, reads, size, substitute
from pacmdp.formats.rddl.intervals import interval
from pacmdp.formats.rddl.limits import MAX_JOINT_ACTIONS, Work
from pacmdp.reference.errors import LimitError, ModelError

ACTION_VARIABLE = "action"
NOOP = "noop"
_FEWER = "Only an instance with fewer joint actions can be read."
_SEARCH_WEIGHT = 5


class Restriction(NamedTuple):
    """What an expression becomes under the joint actions that agree on the action fluents in it.

    `actions` are their labels. None stands for all that are in no other restriction.
    """

    expression: Expression
    actions: list[str] | None


class JointActions:
    """The joint actions that satisfy `legal` and change at most `most` fluents, the smallest first."""

    def __init__(self, defaults: Mapping[str, Constant], legal: Expression, most: int) -> None:
        self._defaults = defaults
        self._work = Work("folding the joint actions into the expressions", _FEWER)
        names = list(defaults)
        search = _all_subsets(len(names), most) if legal is True else _search(defaults, legal, most)
        found = list(itertools.islice(search, MAX_JOINT_ACTIONS + 1))
        if len(found) > MAX_JOINT_ACTIONS:
            raise LimitError("", f"there are more than {MAX_JOINT_ACTIONS:,} legal joint actions", _FEWER)
        if not found:
            raise ModelError(
                "", "no action is legal", "Look for a mistake in the constraints or max-nondef-actions."
            )
        self.labels: list[str] = []
        self._changing: dict[str, list[str]] = {name: [] for name in names}
        for positions in sorted(found, key=lambda positions: (len(positions), positions)):
            changed = [names[position] for position in positions]
            self.labels.append("+".join(map(self._label, changed)) or NOOP)
            for name in changed:
                self._changing[name].append(self.labels[-1])

    def restrictions(self, expression: Expression) -> list[Restriction]:
        """One for each way in which a legal action sets the action fluents of `expression`. Largest last."""
        mentioned = sorted(name for name in reads(expression) if name in self._defaults)
        changes: dict[str, list[str]] = {}
        for name in mentioned:
            self._work.spend(len(self._changing[name]))
            for label in self._changing[name]:
                changes.setdefault(label, []).append(name)
        classes: dict[tuple[str, ...], list[str]] = {}
        for label, changed in changes.items():
            classes.setdefault(tuple(changed), []).append(label)
        counts = {changed: len(labels) for changed, labels in classes.items()}
        if len(changes) < len(self.labels):
            counts[()] = len(self.labels) - len(changes)
        largest = max(reversed(counts), key=counts.__getitem__)
        if largest and () in counts:
            classes[()] = self.other_than(changes)
        self._work.spend(len(counts) * size(expression))
        defaults = {name: self._defaults[name] for name in mentioned}

        def restricted(changed: tuple[str, ...]) -> Expression:
            return substitute(expression, defaults | {name: not defaults[name] for name in changed})

        listed = [
            Restriction(restricted(changed), classes[changed]) for changed in counts if changed != largest
        ]
        return [*listed, Restriction(restricted(largest), None)]

    def other_than(self, labels: Iterable[str]) -> list[str]:
        """The remaining labels."""
        self._work.spend(len(self.labels))
        taken = set(labels)
        return [label for label in self.labels if label not in taken]

    def _label(self, name: str) -> str:
        if self._defaults[name]:
            return f"~{name}"
        return f"{name}()" if name == NOOP else name


def _all_subsets(count: int, most: int) -> Iterator[tuple[int, ...]]:
    for changed in range(min(count, most) + 1):
        yield from itertools.combinations(range(count), changed)


def _search(defaults: Mapping[str, Constant], legal: Expression, most: int) -> Iterator[tuple[int, ...]]:
    """Decide the fluents in order, and leave a branch once the constraints cannot hold on it."""
    work = Work("finding the legal joint actions", _FEWER)
    frozen = _never_changed(defaults, legal)
    free = [(position, name) for position, name in enumerate(defaults) if name not in frozen]
    branches: list[tuple[tuple[int, ...], int, Expression]] = [((), 0, substitute(legal, frozen))]
    while branches:
        changed, decided, remaining = branches.pop()
        work.spend(_SEARCH_WEIGHT * size(remaining))
        if len(changed) == most or decided == len(free):
            if number(substitute(remaining, defaults)):
                yield changed
        elif interval(remaining) != (ZERO, ZERO):
            position, name = free[decided]
            branches.append((changed, decided + 1, substitute(remaining, {name: defaults[name]})))
            flipped = substitute(remaining, {name: not defaults[name]})
            branches.append(((*changed, position), decided + 1, flipped))


def _never_changed(defaults: Mapping[str, Constant], legal: Expression) -> dict[str, Constant]:
    """The fluents that a condition of their own holds at the default, such as a move with no road."""
    return {
        name: defaults[name]
        for condition in parts(legal, "^")
        if len(reads(condition)) == 1
        for name in reads(condition)
        if substitute(condition, {name: not defaults[name]}) is False
    }
