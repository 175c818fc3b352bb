"""A limit on an exact agent's plans, which commands set on a model too large to solve exactly.

Such an agent is quick while it knows little, so the job is refused only when a plan turns out large.
Work is counted, not timed, so the same job is refused on every machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from pacmdp.reference.errors import LimitError

# Work is counted in transitions, and setting a pair up costs as much as this many.
WORK_OF_A_PAIR = 100
# A longer job plans more often, so each of its plans must be smaller, down to the least.
_PAIRS_TIMES_STEPS = 4_000_000
_LEAST_PAIRS, _MOST_PAIRS = 8_000, 40_000


@dataclass
class _Allowance:
    work: int
    fix: str
    spent: int = 0


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


@contextmanager
def limiting_plans(steps: int, fix: str) -> Iterator[None]:
    """Refuse, with the advice `fix`, a plan that is too large for a job of `steps` steps."""
    pairs = min(max(_PAIRS_TIMES_STEPS // max(steps, 1), _LEAST_PAIRS), _MOST_PAIRS)
    token = _allowance.set(_Allowance(pairs * WORK_OF_A_PAIR, fix))
    try:
        yield
    finally:
        _allowance.reset(token)


def begin_plan() -> None:
    """Count from 0 again."""
    if allowance := _allowance.get():
        allowance.spent = 0


def spend_on_plan(work: int) -> None:
    """Call this before the work, where it may be large."""
    if allowance := _allowance.get():
        allowance.spent += work
        if allowance.spent > allowance.work:
            raise LimitError(
                "the agent's model",
                "it has grown too large to plan for exactly at each change",
                allowance.fix,
            )
