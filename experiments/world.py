"""A model as arrays. Probabilities and rewards are rounded to doubles; what is a mistake is decided exactly."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.rounding import check_size
from pacmdp.reference import laws
from pacmdp.reference.environment import step_of
from pacmdp.reference.mistakes.actions import mistaken_actions
from pacmdp.reference.models.base import END, Model, Outcome
from pacmdp.reference.planning.float_solver import Floats, Integers
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.solver import Solution, solve_table
from pacmdp.reference.planning.tabulate import tabulate
from pacmdp.reference.step import Step


class WorldArrays(NamedTuple):
    """What a kernel reads. A state is a row number here, and a pair is `row * actions + action`.

    The outcomes of a pair are the entries from `first[pair]` up to `first[pair + 1]`. For each entry:
    `cumulative` is its chance plus that of the earlier ones, and `successor` is a row, or -1 if it terminates.
    """

    actions: int
    first: Integers
    cumulative: Floats
    reward: Floats
    successor: Integers
    mean_reward: Floats
    is_mistake: NDArray[np.bool_]
    start_rows: Integers
    start_cumulative: Floats


class Recording(NamedTuple):
    """A row for each step, with its state's row, its action and its outcome's entry, and what the agent held."""

    steps: Integers
    q: Sequence[Sequence[float]] | None = None
    plausible: Sequence[Sequence[Sequence[int]]] | None = None


@dataclass(frozen=True)
class World:
    """The states that `model` can reach, in rising order of index, with their arrays and exact solution.

    listed: each pair's entries are those of `model.outcomes`, in order. Otherwise they are the successors
        of its row in `optimal.table`, which is quicker for a model whose outcome is just its next state.
    rewards: the different exact rewards. entry_kind, mean_kind: each entry's and each pair's place in them.
    """

    model: Model
    gamma: Fraction
    states: Sequence[int]
    arrays: WorldArrays
    optimal: Solution
    listed: bool
    rewards: tuple[Fraction, ...]
    entry_kind: Integers
    mean_kind: Integers

    def outcomes(self, row: int, action: int) -> list[Outcome]:
        """The exact outcome of each of the pair's entries."""
        state = self.states[row]
        if self.listed:
            return list(self.model.outcomes(state, action))
        own = self.optimal.table[state][action]
        return [Outcome(own.reward, successor) for successor in own.successors]

    def steps(self, recording: Recording) -> Iterator[Step]:
        """A kernel's recording, in the model's own indices and exact rewards."""
        outcomes, arrays = cache(self.outcomes), self.arrays
        for number, (row, action, entry) in enumerate(recording.steps.tolist()):
            outcome = outcomes(row, action)[entry - arrays.first[row * arrays.actions + action]]
            yield step_of(self.states[row], action, outcome)._replace(
                q=None if recording.q is None else recording.q[number],
                plausible=None if recording.plausible is None else recording.plausible[number],
            )


def build_world(model: Model, gamma: Fraction, epsilon: Fraction) -> World:
    """A mistake is an action with Q*(s, a) < V*(s) - epsilon."""
    table = tabulate(model, model.start)
    optimal, row_of = solve_table(table, gamma), {state: row for row, state in enumerate(table)} | {END: END}
    listed = not model.pays_its_mean or model.can_terminate or bool(model.coupling.variables)
    mistaken = mistaken_actions(optimal, epsilon)
    pairs = [(state, action, row) for state, rows in table.items() for action, row in enumerate(rows)]
    kinds: dict[Fraction, int] = {}
    mean_kind = np.array([kinds.setdefault(row.reward, len(kinds)) for _, _, row in pairs])
    entries = [
        _listed(model, state, action, kinds) if listed else _unlisted(row, kind)
        for (state, action, row), kind in zip(pairs, mean_kind, strict=True)
    ]
    check_size(max(map(abs, kinds)), f"{model.name}: rewards")
    rounded, entry_kind = np.array(list(map(float, kinds))), np.concatenate([own for _, own, _ in entries])
    arrays = WorldArrays(
        actions=model.actions.size,
        first=np.cumsum([0, *(len(successors) for _, _, successors in entries)]),
        cumulative=np.concatenate([cumulative for cumulative, _, _ in entries]),
        reward=rounded[entry_kind],
        successor=np.fromiter(
            (row_of[each] for _, _, successors in entries for each in successors), np.int64
        ),
        mean_reward=rounded[mean_kind],
        is_mistake=np.array([action in mistaken(state) for state, action, _ in pairs]),
        start_rows=np.array([row_of[state] for state in model.start]),
        start_cumulative=_cumulative(*laws.integer_weights(model.start.values())),
    )
    return World(model, gamma, list(table), arrays, optimal, listed, tuple(kinds), entry_kind, mean_kind)


def _cumulative(weights: Sequence[int], total: int) -> Floats:
    return np.array([partial / total for partial in itertools.accumulate(weights)])


def _listed(
    model: Model, state: int, action: int, kinds: dict[Fraction, int]
) -> tuple[Floats, Integers, Sequence[int]]:
    law = model.outcomes(state, action)
    rewards = np.array([kinds.setdefault(outcome.reward, len(kinds)) for outcome in law])
    successors = [END if outcome.terminated else outcome.next_state for outcome in law]
    return _cumulative(*laws.integer_weights(law.values())), rewards, successors


def _unlisted(row: Row, kind: int) -> tuple[Floats, Integers, Sequence[int]]:
    return (
        _cumulative(row.weights, row.total),
        np.full(len(row.successors), kind),
        row.successors,
    )
