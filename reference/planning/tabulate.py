"""A model as a table for the planner."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import partial

from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.errors import InputError, LimitError, TooLargeError, located
from pacmdp.reference.models.base import Model, Problem, acting_model
from pacmdp.reference.planning.reachability import reachable
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.solver import Solution, solve_table

MAX_STATES = 50_000
MAX_PAIRS = 250_000
MAX_ENTRIES = 8_000_000
# A walk that has listed this much, and may be heading past a limit, stops to count what is left.
_PAIRS_BEFORE_FORECAST, _ENTRIES_BEFORE_FORECAST = 2_000, 100_000
_FORECAST_PAIRS = 2_500_000


def model_row(model: Model, state: int, action: int) -> Row:
    """R(s, a) and T(. | s, a). Termination is the chance of stopping."""
    return Row(model.mean_reward(state, action), *model.successor_weights(state, action))


def tabulate(model: Model, roots: Iterable[int] | None = None) -> Table:
    """The rows of the states that can be reached from `roots`, in order of index.

    Without `roots`: every state if they fit under the limits, and otherwise those reached from the start.
    """
    table: dict[int, list[Row]] = {}
    entries, has_forecast = 0, False
    sources = list(model.start if roots is None else roots)

    def successors(state: int) -> Iterable[int]:
        nonlocal entries, has_forecast
        if state in table:
            return ()
        rows = []
        for action in range(model.actions.size):
            rows.append(model_row(model, state, action))
            entries += len(rows[-1].successors)
            check_size(model, len(rows[-1].successors), entries)
        table[state] = rows
        if not has_forecast and _looks_large(model, len(table), entries):
            has_forecast = True
            check_size(model, *forecast(model, sources))
        return itertools.chain.from_iterable(row.successors for row in rows)

    check = partial(check_size, model)
    with suggesting_floats(model), located(model.name):
        states = reachable(sources, successors, check)
    if roots is None and model.states.size <= MAX_STATES:
        with suppress(LimitError), located(model.name):
            states = reachable(range(model.states.size), successors, check)
    return {state: table[state] for state in states}


def _looks_large(model: Model, listed: int, entries: int) -> bool:
    states, actions = model.states.size, model.actions.size
    if listed * actions < _PAIRS_BEFORE_FORECAST and entries < _ENTRIES_BEFORE_FORECAST:
        return False
    return states > MAX_STATES or states * actions > MAX_PAIRS or 2 * entries * states > MAX_ENTRIES * listed


def forecast(model: Model, roots: Collection[int]) -> tuple[int, int]:
    """At least how many states `roots` reach, and by how many transitions, without listing any. It may say 0."""
    import numpy as np

    from pacmdp.reference.planning.products import has_rules, product_graph

    if not has_rules(model):
        return 0, 0
    try:
        graph = product_graph(model, most_rows=_FORECAST_PAIRS)
    except InputError:
        return 0, 0
    reached = graph.reached(roots)
    paths = graph.ahead_under(np.ones(len(graph.truth)))(np.ones(len(reached)))
    # Paths with different coupling values may lead to one state.
    return int(reached.sum()), int(paths[reached].sum()) // model.coupling.size


def is_too_large(problem: Problem) -> bool:
    """Whether the problem is past the limits of `tabulate`. Where that cannot be found quickly, whether it may be."""
    states, actions = problem.states.size, problem.actions.size
    if problem.is_flat or (states**2 * actions <= MAX_ENTRIES and states * actions <= MAX_PAIRS):
        return False
    try:
        reached, entries = forecast(acting_model(problem), problem.start)
        check_size(problem, reached or states, entries)
    except InputError:
        return True
    return False


def floats_advice(problem: Problem, learner: Algorithm | None = None) -> str:
    """What to do about a problem that is too large to solve exactly, or for an exact run of `learner`."""
    from pacmdp.reference.planning import products

    pairs = problem.states.size * problem.actions.size
    if learner is None:
        command = "solve --approximate"
        fits = products.has_rules(acting_model(problem)) and pairs <= products.MAX_ROWS
    else:
        command = "simulate"
        fits = products.learns_a_product(problem, learner) and pairs <= products.MAX_LEARNED_ROWS
    if fits:
        return f"Use `pacmdp {command}`, which works in floats and takes larger models."
    return f"`pacmdp {command}` cannot take it either. Use a smaller model, or `pacmdp bound`, which needs no plan."


@contextmanager
def suggesting_floats(problem: Problem) -> Iterator[None]:
    """Give any refusal of exact planning the advice to plan in floats."""
    try:
        yield
    except TooLargeError as error:
        raise TooLargeError(error.where, error.cause, floats_advice(problem)) from None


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
    raise TooLargeError(
        "states",
        f"more than {excess} can be reached, which is past the limit of exact planning",
        "Use a smaller model. Bounds need no planning, and have no such limit.",
    )
