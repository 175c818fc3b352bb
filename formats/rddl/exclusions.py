"""The steps that a file rules out, where its formulas need not have a value.

A step is ruled out if its state breaks an invariant or has ended the episode, if its action breaks a
precondition, or if its next state breaks an invariant. So is one that the start cannot reach. The model has
such steps all the same, so there a stand-in takes the place of a value that is missing.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import TypeAlias, TypeVar

from pacmdp.formats.rddl.constraints import Constraints
from pacmdp.formats.rddl.expressions import (
    ONE,
    ZERO,
    Constant,
    Expression,
    combine,
    is_faulty,
    parts,
    raise_fault,
    reads,
    size,
    substitute,
)
from pacmdp.formats.rddl.intervals import interval
from pacmdp.formats.rddl.limits import MAX_WALKED_PAIRS, MAX_WALKED_TRANSITIONS, Work
from pacmdp.formats.rddl.operators import UndefinedError
from pacmdp.formats.rddl.vocabulary import Values, Vocabulary
from pacmdp.reference.errors import LimitError, ModelError, located
from pacmdp.reference.models.base import Model
from pacmdp.reference.planning.reachability import reachable
from pacmdp.reference.planning.tabulate import MAX_STATES
from pacmdp.reference.variables import Value

T = TypeVar("T")
# Values for some of the fluents.
Setting: TypeAlias = Mapping[str, Constant]

_NOTE = (
    "Where the file rules a step out, or the start cannot reach it, a formula has no value or no action is legal."
    " A value that is shown for such a state means nothing."
)


class _Walk(Enum):
    """How far it is known whether a step that can be reached from the start lacks a value."""

    NOT_BEGUN = auto()
    UNDER_WAY = auto()
    ONE_DOES = auto()
    NONE_DOES = auto()
    UNDECIDED = auto()


class Exclusions:
    """Evaluates a problem's formulas for `model`, which is asked nothing until a value is found missing."""

    def __init__(self, vocabulary: Vocabulary, constraints: Constraints, model: Model) -> None:
        self._values, self._model, self._walk = vocabulary.values, model, _Walk.NOT_BEGUN
        self._invariants = [each.expression for each in constraints.invariants]
        going_on = [
            combine("~", part) for each in constraints.endings for part in parts(each.expression, "|")
        ]
        self._of_states = [*self._invariants, *going_on]
        self._of_steps = self._of_states + [
            each.expression for each in (*constraints.on_actions, *constraints.preconditions)
        ]

    def setting(self, given: Sequence[str], values: Sequence[Value]) -> Setting:
        """The model's `values` of the fluents `given`, as expressions hold them."""
        return {
            name: value
            if isinstance(value, bool)
            else next(held for held, shown in self._values[name].items() if shown == value)
            for name, value in zip(given, values, strict=True)
        }

    def function(
        self,
        expression: Expression,
        given: Sequence[str],
        actions: Sequence[Setting],
        result: Callable[[Expression], T],
        stand_in: T,
        where: str,
    ) -> Callable[..., T]:
        """The `result` of `expression` as a function of the fluents `given`, for use under any of `actions`."""

        def evaluate(*values: Value) -> T:
            known = self.setting(given, values)
            with located(where):
                try:
                    return result(substitute(expression, known))
                except UndefinedError:
                    if not self._excuses(ruled_out=self._rules_out(known, actions)):
                        raise
                    return stand_in

        return evaluate

    def check(self, expression: Expression, action: Setting) -> None:
        """Refuse an operation on constants, such as Bernoulli(1.5), that has no value and that a step needs."""
        if is_faulty(expression):
            # If the search is too long, the mistake is reported when that step is evaluated.
            with suppress(LimitError):
                linked = _linked(self._of_steps, {*reads(expression), *action})
                conditions = [combine("fails", expression), *(substitute(each, action) for each in linked)]
                for example in self._examples(conditions):
                    raise_fault(substitute(expression, example))

    def excuses_dead_end(self, state: Setting) -> bool:
        """Whether states with these values need no legal action: they are ruled out, or never reached."""
        return self._excuses(ruled_out=self._is_impossible(self._of_states, state))

    def breaks_invariants(self, state: Setting) -> bool:
        """Whether every state with these values does."""
        return self._is_impossible(self._invariants, state)

    def _excuses(self, *, ruled_out: bool) -> bool:
        """Whether a stand-in may be used. If so, the model's notes say that one is."""
        if ruled_out:
            excused = self._walked() is not _Walk.ONE_DOES
        else:
            # Only in a model this small does a command list the states that cannot be reached.
            excused = self._model.states.size <= MAX_STATES and self._walked() is _Walk.NONE_DOES
        if excused and _NOTE not in self._model.notes:
            self._model.notes += (_NOTE,)
        return excused

    def _rules_out(self, known: Setting, actions: Sequence[Setting]) -> bool:
        after = {name[:-1]: value for name, value in known.items() if name.endswith("'")}
        return self.breaks_invariants(after) or all(
            self._is_impossible(self._of_steps, {**known, **action}) for action in actions
        )

    def _is_impossible(self, conditions: Sequence[Expression], known: Setting) -> bool:
        left = [substitute(condition, known) for condition in _linked(conditions, set(known))]
        return next(self._examples(left), None) is None

    def _examples(self, conditions: Sequence[Expression]) -> Iterator[Setting]:
        work = Work("telling whether the constraints rule a step out", "Guard the formula with an if.")
        return (
            setting for setting, left in cases(combine("^", *conditions), self._values, work) if left is True
        )

    def _walked(self) -> _Walk:
        """Invariants are only a promise. If the start leads to a step with no value, no stand-in may hide it."""
        if self._walk is _Walk.UNDER_WAY:
            self._walk = _Walk.ONE_DOES
        elif self._walk is _Walk.NOT_BEGUN:
            self._walk, found = _Walk.UNDER_WAY, _Walk.NOT_BEGUN
            try:
                _take_every_step(self._model)
                found = _Walk.NONE_DOES
            except (LimitError, ModelError):
                found = _Walk.UNDECIDED
            finally:
                self._walk = found if self._walk is _Walk.UNDER_WAY else self._walk
        return self._walk


def cases(
    condition: Expression, values: Mapping[str, Values], work: Work
) -> Iterator[tuple[Setting, Expression]]:
    """Disjoint settings that cover where `condition` is not false, each with what it is there.

    That is True, unless it has no value.
    """
    waiting: list[tuple[Setting, Expression]] = [({}, condition)]
    while waiting:
        setting, left = waiting.pop()
        work.spend(len(setting) + 5 * size(left))
        ends = interval(left)
        if ends == (ZERO, ZERO):
            continue
        if not reads(left) or (ends == (ONE, ONE) and not is_faulty(left)):
            yield setting, True if reads(left) else left
            continue
        # The narrowest part is the soonest decided.
        narrowest = min((reads(part) for part in parts(left, "^") if reads(part)), key=len)
        name = min(narrowest)
        waiting += [({**setting, name: each}, substitute(left, {name: each})) for each in values[name]]


def _linked(conditions: Sequence[Expression], names: set[str]) -> list[Expression]:
    """The conditions that read one of `names`, or share a fluent with such a condition, and so on."""
    linked, others = list[Expression](), list(conditions)
    while found := [each for each in others if not names.isdisjoint(reads(each))]:
        linked += found
        others = [each for each in others if names.isdisjoint(reads(each))]
        names = names.union(*map(reads, found))
    return linked


def _take_every_step(model: Model) -> None:
    """Evaluate every step that can be reached from the start, or raise a `LimitError` if they are many."""
    pairs = transitions = 0

    def successors(state: int) -> Iterable[int]:
        nonlocal pairs, transitions
        pairs += model.actions.size
        for action in model.available(state) if pairs <= MAX_WALKED_PAIRS else ():
            model.mean_reward(state, action)
            found = model.successor_weights(state, action)[0]
            if (transitions := transitions + len(found)) > MAX_WALKED_TRANSITIONS:
                break
            yield from found
        if pairs > MAX_WALKED_PAIRS or transitions > MAX_WALKED_TRANSITIONS:
            raise LimitError(model.name, "too many steps can be reached", "Rely on the invariants.")

    reachable(model.start, successors)
