"""Values in floats with a proved error, for models that may be too large to solve exactly."""

from collections import deque
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from pacmdp.reference.errors import LimitError
from pacmdp.reference.models.base import Model
from pacmdp.reference.planning.float_solver import (
    Flags,
    Floats,
    Sweep,
    float_unit,
    rounded_table,
    rounding_error,
    solve_floats,
    sweeps,
)
from pacmdp.reference.planning.policies import Policy, followed_row
from pacmdp.reference.planning.products import ProductGraph, has_rules, product_graph
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.tabulate import tabulate

MAX_HORIZON_WORK = 10**12
_WORK_OF_A_CALL = 10**5


class FloatModel(NamedTuple):
    """One MDP on `states`, with rewards in units of `unit`. An unavailable action pays minus infinity.

    ahead: from V to the mean value of the successor, by state and action. work: about its products.
    valid: by state, whether its rules hold. The others cannot be reached from those.
    table: its exact rows, if they were listed.
    """

    states: Sequence[int]
    valid: Flags
    rewards: Floats
    ahead: Callable[[Floats], Floats]
    unit: float
    reward_size: float
    roundings: int
    work: int
    table: Table | None = None

    def backup(self, gamma: Fraction) -> Callable[[Floats], Floats]:
        """From V to Q."""

        def q_values(values: Floats) -> Floats:
            q = self.ahead(float(gamma) * values)
            q += self.rewards
            return q

        return q_values


def float_model(model: Model) -> FloatModel:
    """A rule-based model is taken a variable at a time. Any other, or one with too many states, is listed."""
    if not has_rules(model):
        return listed_model(model)
    try:
        graph = product_graph(model)
    except LimitError as error:
        try:
            return listed_model(model)
        except LimitError:
            raise error from None
    found = true_model(graph)
    return found if graph.valid.all() else found._replace(valid=graph.reached(model.start))


def true_model(graph: ProductGraph) -> FloatModel:
    """The graph under its true chances."""
    rewards = np.where(graph.available, graph.mean_rewards(graph.truth), -np.inf)
    ahead, states = graph.ahead_under(graph.truth), range(len(rewards))
    return FloatModel(
        states, graph.valid, rewards, ahead, graph.unit, graph.reward_size, graph.roundings, graph.work
    )


def listed_model(model: Model) -> FloatModel:
    """The states that `tabulate` lists."""
    table = tabulate(model)
    moves, rewards, size = rounded_table(table)
    unit = float_unit(size)
    rewards = rewards[0] * (float(size) / unit)
    for row, state in enumerate(table if model.restricts_actions else ()):
        rewards[row, np.setdiff1d(np.arange(model.actions.size), model.available(state))] = -np.inf

    def ahead(values: Floats) -> Floats:
        return moves.ahead(values[None]).reshape(rewards.shape)

    valid = np.ones(len(table), np.bool_)
    return FloatModel(list(table), valid, rewards, ahead, unit, 2, moves.roundings + 4, moves.size, table)


def solve_model(
    model: FloatModel,
    gamma: Fraction,
    policy: Policy | Literal["uniform"] | None = None,
    horizon: int | None = None,
) -> Sweep:
    """Q* and V*, or those of `policy`, in the model's `unit`."""
    backup, values, roundings = model.backup(gamma), np.zeros(len(model.states)), model.roundings
    value_of = None
    if policy is not None:
        value_of, roundings = _following(model, policy), roundings + model.rewards.shape[1] + 2
    if horizon is None:
        if model.table is not None:
            values = _listed_guess(model, model.table, gamma, policy)
        return deque(sweeps(backup, values, gamma, roundings, model.reward_size, value_of), 1)[0]
    if horizon * (model.work + _WORK_OF_A_CALL) > MAX_HORIZON_WORK:
        raise LimitError(
            "horizon", "it is too long for a model of this size", "Give a shorter one, or none for no end."
        )
    error = 0.0
    for _ in range(horizon):
        q = backup(values)
        error = float(gamma) * error + 2 * rounding_error(roundings, model.reward_size + abs(values).max())
        values = q.max(axis=1) if value_of is None else value_of(q)
    return Sweep(q, values, float(error), final=True)


def _listed_guess(
    model: FloatModel, table: Table, gamma: Fraction, policy: Policy | Literal["uniform"] | None
) -> Floats:
    """Policy iteration, whose time does not grow as gamma nears 1."""
    if isinstance(policy, str):
        available = (np.flatnonzero(own).tolist() for own in np.isfinite(model.rewards))
        laws = (dict.fromkeys(own, Fraction(1, len(own))) for own in available)
        policy = dict(zip(table, laws, strict=True))
    if policy is not None:
        table = {state: [followed_row(rows, policy[state])] for state, rows in table.items()}
    moves, rewards, size = rounded_table(table)
    values: Floats = solve_floats(moves, rewards, gamma).values[0] * (float(size) / model.unit)
    return values


def _following(model: FloatModel, policy: Policy | Literal["uniform"]) -> Callable[[Floats], Floats]:
    """From Q to the policy's V."""
    if isinstance(policy, str):
        available = np.isfinite(model.rewards)
        chances = available / available.sum(axis=1, keepdims=True)
    else:
        chances = np.zeros(model.rewards.shape)
        for row, state in enumerate(model.states):
            choice = policy.get(state, {})
            for action, chance in [(choice, 1)] if isinstance(choice, int) else choice.items():
                chances[row, action] = chance
    taken = chances > 0
    return lambda q: (np.where(taken, q, 0) * chances).sum(axis=1)
