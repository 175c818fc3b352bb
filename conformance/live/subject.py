"""An implementation that can be questioned, the reading of its replies, and a Python object as one."""

import math
import numbers
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.live.messages import Message, init_message, set_sizes
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.exact import exact
from pacmdp.reference.step import Step


class Reply(NamedTuple):
    """The subject's action, with whatever else it chose to show. `plausible` has a list for each set."""

    action: int
    q: Sequence[Fraction | float] | None = None
    plausible: Sequence[Sequence[int]] | None = None


class SubjectFailure(Exception):
    """The subject crashed, hung or replied with nonsense. `kind` is "crash", "timeout" or "bad-reply".

    out_of_step: it wrote more replies than were asked for, so earlier ones may have answered another question.
    """

    def __init__(self, kind: str, message: str, stderr: str = "", *, out_of_step: bool = False) -> None:
        super().__init__(kind, message, stderr)
        self.kind, self.message, self.stderr, self.out_of_step = kind, message, stderr, out_of_step


class LiveSubject(ABC):
    """Each method raises `SubjectFailure` if the subject misbehaves."""

    @abstractmethod
    def start(self, case: CheckCase) -> None:
        """Begin afresh, having learned nothing."""

    @abstractmethod
    def act(self, state: int) -> Reply:
        """What the subject would do. The reply is checked to fit the case."""

    @abstractmethod
    def observe(self, step: Step) -> None:
        """What happened, which may be another action than the subject's own."""


class ReplyReader:
    """Reads the replies for one case. Keys that it does not know are ignored."""

    def __init__(self, case: CheckCase) -> None:
        self._actions = case.problem.actions.size
        self._sets = set_sizes(case)
        self._exact = case.allowance.exact

    def read(self, answer: object) -> Reply:
        """`answer` is an action, or a mapping with one. Anything else raises `SubjectFailure`."""
        if not isinstance(answer, Mapping):
            return Reply(_index(answer, self._actions, "the action"))
        if "action" not in answer:
            raise _bad(f'the reply {quoted(answer)} has no "action"')
        q, plausible = answer.get("q"), answer.get("plausible")
        return Reply(
            _index(answer["action"], self._actions, "the action"),
            None if q is None else self._values(q),
            None if plausible is None else self._survivors(plausible),
        )

    def _values(self, q: object) -> list[Any]:
        values = _listed(q, '"q"')
        if len(values) != self._actions:
            raise _bad(f'"q" needs one value for each of the {self._actions} actions, and has {len(values)}')
        return [self._value(value) for value in values]

    def _value(self, value: object) -> Any:
        if isinstance(value, float) and math.isfinite(value) and not self._exact:
            return float(value)
        try:
            number = exact(value, "q")
            return number if self._exact else float(number)
        except InputError as error:
            raise _bad(f'in "q", {error.cause}') from None
        except OverflowError:
            raise _bad('"q" holds a number that is too large for a float') from None

    def _survivors(self, plausible: object) -> list[list[int]]:
        if not self._sets:
            raise _bad('the reply has "plausible", which only PEL and D-PEL can show')
        lists = _listed(plausible, '"plausible"')
        if len(self._sets) == 1 and not any(map(_is_list, lists)):
            lists = [lists]
        if len(lists) != len(self._sets):
            raise _bad(f'"plausible" needs one list for each of the {len(self._sets)} sets')
        return [
            sorted(
                {_index(value, size, "the plausible value") for value in _listed(own, 'a set in "plausible"')}
            )
            for own, size in zip(lists, self._sets, strict=True)
        ]


def _is_list(value: object) -> bool:
    # A numpy array with no dimensions claims to be iterable, and is not.
    is_scalar = getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_scalar


def _listed(value: Any, name: str) -> list[object]:
    if not _is_list(value):
        raise _bad(f"{name} is {quoted(value)}, which is not a list")
    return list(value)


def _index(value: Any, size: int, name: str) -> int:
    """Some languages have only floats, so 1.0 is taken as 1."""
    is_number = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
    if not (is_number and value == value and 0 <= value < size and value == int(value)):
        raise _bad(f"{name} {quoted(value)} is not a whole number from 0 to {size - 1}")
    return int(value)


def _bad(message: str) -> SubjectFailure:
    return SubjectFailure("bad-reply", message)


TRACEBACK_FRAMES = 6
TRACEBACK_CHARACTERS = 2000


class ObjectSubject(LiveSubject):
    """`factory(init)` makes a fresh agent with `act(state)` and `observe(step)`. There is no time limit."""

    _agent: Any
    _replies: ReplyReader
    _exact: bool

    def __init__(self, factory: Callable[[Message], Any]) -> None:
        if not callable(factory):
            raise InputError(
                "agent",
                f"{quoted(factory)} cannot be called",
                "Give a class or a function that makes a fresh agent from the init message.",
            )
        self._factory = factory

    def start(self, case: CheckCase) -> None:
        self._replies, self._exact = ReplyReader(case), case.allowance.exact
        self._agent = _call("making the agent", self._factory, init_message(case))
        for method in ("act", "observe"):
            if not callable(getattr(self._agent, method, None)):
                raise InputError(
                    "agent",
                    f"the {type(self._agent).__name__} that it made has no method {method}",
                    "Return an object with act(state) and observe(step).",
                )

    def act(self, state: int) -> Reply:
        return self._replies.read(_call("act", self._agent.act, state))

    def observe(self, step: Step) -> None:
        reward: Any = step.reward if self._exact else float(step.reward)
        seen = step._replace(reward=reward, q=None, plausible=None, chosen=None)
        _call("observe", self._agent.observe, seen)


def _call(doing: str, function: Callable[[Any], Any], argument: object) -> Any:
    try:
        return function(argument)
    except (Exception, SystemExit) as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        lines = traceback.format_exception(type(error), error, own_frames, limit=-TRACEBACK_FRAMES)
        end = "".join(lines).rstrip()[-TRACEBACK_CHARACTERS:]
        raise SubjectFailure("crash", f"{doing} raised {type(error).__name__}", end) from error
