"""Float solutions of the equations that the comparison lemma then checks. Nothing here has to be right."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, gmres, splu

from pacmdp.bounds.certify.box import Box
from pacmdp.reference.planning.draw_graph import DrawGraph, Level
from pacmdp.reference.planning.float_solver import Floats, Integers

# From a level and the value below each edge, the chance of each edge.
LawChoice = Callable[[Level, Floats], Floats]

_MOST_ROUNDS = 60
_DENSE_STATES = 400
_SETTLED = 1e-13


class Guess(NamedTuple):
    """A solution. `policy` is a chance for each state and action, `q` is by pair, and `chances` by edge."""

    values: Floats
    q: Floats
    policy: Floats
    chances: Floats


def always(chosen: Integers, actions: int) -> Floats:
    """The policy that takes one action in each state."""
    return np.equal.outer(chosen, np.arange(actions)).astype(float)


def at_centre(box: Box) -> LawChoice:
    """The empirical model."""
    return lambda level, _: box.centre[level.cell]


def at_worst(box: Box) -> LawChoice:
    """The law in the box that makes each node's mean least."""
    return lambda level, values: box.best_laws(level, -values)


class Equations:
    """X(s) = bonus(s, a) + E[paid + gamma X(s')], for the best action or under a policy.

    listed: a policy's transitions are few enough to list. Otherwise its equations are solved by iteration.
    """

    def __init__(self, graph: DrawGraph, gamma: float, *, listed: bool) -> None:
        self.graph, self.gamma, self._listed = graph, gamma, listed
        self._rows = np.concatenate((np.arange(graph.end + 1), graph.end + 1 + graph.first_edge))
        self._columns = np.concatenate((np.arange(graph.end + 1), graph.edge_child))

    def solve(
        self, laws: LawChoice, paid: Floats, bonus: Floats | float = 0, policy: Floats | None = None
    ) -> Guess:
        """Policy iteration, in which the laws improve along with the actions."""
        graph = self.graph
        values, chances = np.zeros(graph.end), np.empty(len(graph.edge_cell))

        def mean(level: Level, below: Floats) -> Floats:
            chances[level.edges] = laws(level, below)
            return level.total(chances[level.edges] * below)

        for _ in range(_MOST_ROUNDS):
            q = (graph.sweep(self.gamma * values, mean, paid) + bonus).reshape(graph.end, -1)
            played = always(q.argmax(axis=1), graph.actions) if policy is None else policy
            residual = (played * q).sum(axis=1) - values
            if np.abs(residual).max() <= _SETTLED * np.abs(values).max():
                break
            values = values + self.inverse(played, chances)(residual, False)
        return Guess(values, q.ravel(), played, chances)

    def inverse(self, policy: Floats, chances: Floats) -> Callable[[Floats, bool], Floats]:
        """Solves (I - gamma T) x = b, or with True its transpose, where T is the policy's transition matrix."""
        size, roots, step = self.graph.end, self.roots(policy), self.step(chances)
        if not self._listed:
            return lambda b, transposed: _iterated(self._operator(roots, step), b, transposed)
        for _ in self.graph.levels:
            roots = roots @ step
        if size <= _DENSE_STATES:
            dense = lu_factor(np.eye(size) - self.gamma * roots.toarray()[:, :size], check_finite=False)
            return lambda b, transposed: lu_solve(dense, b, trans=int(transposed), check_finite=False)
        identity = csr_array((np.ones(size), np.arange(size), np.arange(size + 1)))
        sparse = splu((identity - self.gamma * roots[:, :size]).tocsc())
        return lambda b, transposed: sparse.solve(b, "NT"[transposed])

    def roots(self, policy: Floats) -> Any:
        """From each state to the nodes at which its actions' trees begin."""
        graph, played = self.graph, np.flatnonzero(policy)
        places = played // graph.actions, graph.root[played]
        return csr_array((policy.ravel()[played], places), shape=(graph.end, graph.nodes))

    def step(self, chances: Floats) -> Any:
        """From each node to its children. A leaf stays where it is."""
        entries = np.concatenate((np.ones(self.graph.end + 1), chances))
        return csr_array((entries, self._columns, self._rows), shape=(self.graph.nodes,) * 2)

    def _operator(self, roots: Any, step: Any) -> Any:
        graph = self.graph

        def forwards(x: Floats) -> Floats:
            worth = np.pad(x, (0, graph.nodes - graph.end))
            for _ in graph.levels:
                worth = step @ worth
            return np.asarray(x - self.gamma * (roots @ worth))

        def backwards(x: Floats) -> Floats:
            flow = roots.T @ x
            for _ in graph.levels:
                flow = step.T @ flow
            return np.asarray(x - self.gamma * flow[: graph.end])

        return LinearOperator((graph.end,) * 2, forwards, backwards, dtype=float)

    def gradient(self, guess: Guess, paid: Floats, row: int) -> Floats:
        """The derivative of the value of the state in `row`, in the chance of each cell."""
        graph = self.graph
        visits = self.inverse(guess.policy, guess.chances)((np.arange(graph.end) == row).astype(float), True)
        below = np.empty(len(graph.edge_cell))

        def mean(level: Level, values: Floats) -> Floats:
            below[level.edges] = values
            return level.total(guess.chances[level.edges] * values)

        graph.sweep(self.gamma * guess.values, mean, paid)
        arriving, passing, step = (
            self.roots(guess.policy).T @ visits,
            np.zeros(graph.nodes),
            self.step(guess.chances),
        )
        for _ in graph.levels:
            passing += arriving
            arriving = step.T @ arriving
        flow = np.repeat(passing[graph.end + 1 :], np.diff(graph.first_edge))
        return np.bincount(graph.edge_cell, flow * below, graph.first_cell[-1]).astype(float)


def _iterated(operator: Any, b: Floats, transposed: bool) -> Floats:
    return np.asarray(gmres(operator.T if transposed else operator, b, rtol=1e-7, restart=60, maxiter=20)[0])
