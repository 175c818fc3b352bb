"""A model as a table for the planner."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from pacmdp.reference.errors import LimitError, located
from pacmdp.reference.models.base import Model, Problem
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.solver import Solution, solve_table

MAX_STATES = 50_000
MAX_PAIRS = 250_000
MAX_ENTRIES = 8_000_000


def model_row(model: Model, state: int, action: int) -> Row:
    """R(s, a) and T(. | s, a). Termination is the chance of stopping."""
    return Row(model.mean_reward(state, action), *model.successor_weights(state, action))


def tabulate(model: Model, roots: Iterable[int] | None = None) -> Table:
    """The rows of the states that can be reached from `roots`, in order of index.

    Without `roots`: every state if they fit under the limits, and otherwise those reached from the start.
    """
    table: dict[int, list[Row]] = {}
    with located(model.name):
        entries = _extend(table, model, model.start if roots is None else roots, 0)
    if roots is None and model.states.size <= MAX_STATES:
        with suppress(LimitError), located(model.name):
            whole = dict(table)
            _extend(whole, model, range(model.states.size), entries)
            table = whole
    return dict(sorted(table.items()))


def plan(model: Model, gamma: Fraction, roots: Iterable[int] | None = None) -> Solution:
    """Solve `model` exactly, on the states that `tabulate` lists."""
    return solve_table(tabulate(model, roots), gamma)


def _extend(table: dict[int, list[Row]], model: Model, roots: Iterable[int], entries: int) -> int:
    """Add every state that `roots` lead to, and return the new count of entries."""
    waiting = list(set(roots) - table.keys())
    found = {*table, *waiting}
    check_size(model, len(found), entries)
    while waiting:
        state = waiting.pop()
        table[state] = []
        for action in range(model.actions.size):
            row = model_row(model, state, action)
            table[state].append(row)
            entries += len(row.successors)
            if len(found) < model.states.size and not found.issuperset(row.successors):
                waiting += set(row.successors) - found
                found.update(row.successors)
            check_size(model, len(found), entries)
    return entries


def check_size(model: Problem, states: int, entries: int) -> None:
    """Refuse more reachable states or transitions than can be planned for."""
    if states > MAX_STATES:
        excess = f"{MAX_STATES:,} states"
    elif states * model.actions.size > MAX_PAIRS:
        excess = f"{MAX_PAIRS:,} state-action pairs"
    elif entries > MAX_ENTRIES:
        excess = f"{MAX_ENTRIES:,} transitions"
    else:
        return
    raise LimitError(
        "states",
        f"more than {excess} can be reached, which is past the limit of exact planning",
        "Use a smaller model. Bounds need no planning, and have no such limit.",
    )
