"""A model as a table for the planner."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial

from pacmdp.reference.errors import LimitError, located
from pacmdp.reference.models.base import Model, Problem
from pacmdp.reference.planning.reachability import reachable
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
    entries = 0

    def successors(state: int) -> Iterable[int]:
        nonlocal entries
        if state in table:
            return ()
        rows = []
        for action in range(model.actions.size):
            rows.append(model_row(model, state, action))
            entries += len(rows[-1].successors)
            check_size(model, 1, entries)
        table[state] = rows
        return itertools.chain.from_iterable(row.successors for row in rows)

    check = partial(check_size, model)
    with located(model.name):
        states = reachable(model.start if roots is None else roots, successors, check)
    if roots is None and model.states.size <= MAX_STATES:
        with suppress(LimitError), located(model.name):
            states = reachable(range(model.states.size), successors, check)
    return {state: table[state] for state in states}


def plan(model: Model, gamma: Fraction, roots: Iterable[int] | None = None) -> Solution:
    """Solve `model` exactly, on the states that `tabulate` lists."""
    return solve_table(tabulate(model, roots), gamma)


def check_size(model: Problem, states: int, entries: int = 0) -> None:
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
