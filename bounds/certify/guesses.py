"""Float solutions of the equations that the comparison lemma then checks. Nothing here has to be right."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csr_array, identity
from scipy.sparse.linalg import aslinearoperator, gmres, splu

from pacmdp.bounds.certify.box import Box
from pacmdp.reference.planning.draw_graph import DrawGraph, GraphMoves, Level
from pacmdp.reference.planning.float_solver import Floats, Integers, solve_floats

# From a level and the value below each edge, the chance of each edge.
LawChoice = Callable[[Level, Floats], Floats]

_MOST_ROUNDS = 60
_DENSE_STATES = 400
_SETTLED = 1e-13
# Any nearer to 1, and rounding could make I - gamma T singular.
_LARGEST_GAMMA = 1 - 2.0**-44


class Guess(NamedTuple):
    """A solution. `policy` is a chance for each state and action, `q` is by pair, and `chances` by edge."""

    values: Floats
    q: Floats
    policy: Floats
    chances: Floats
    settled: bool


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

    Each node may choose its own law, and a policy may be mixed, which `solve_floats` does not allow.
    listed: a policy's transitions are few enough to list. Otherwise its equations are solved by iteration.
    """

    def __init__(self, graph: DrawGraph, gamma: Fraction, *, listed: bool) -> None:
        self.graph, self.gamma, self._listed = graph, min(float(gamma), _LARGEST_GAMMA), listed
        self._rows = np.concatenate((np.arange(graph.end + 1), graph.end + 1 + graph.first_edge))
        self._columns = np.concatenate((np.arange(graph.end + 1), graph.edge_child))

    def solve(
        self, box: Box, laws: LawChoice, paid: Floats, bonus: Floats | float = 0, policy: Floats | None = None
    ) -> Guess:
        """Policy iteration, in which the laws improve along with the actions."""
        graph, centre = self.graph, box.centre[None]
        guess = self._improved(np.zeros(graph.end), laws, paid, bonus, policy)
        if guess.settled or policy is not None or not self._listed:
            return guess
        # News of a distant reward may travel only one state a round. `solve_floats` is built for that.
        rewards = (graph.mean_rewards(centre, paid) + bonus).reshape(1, graph.end, -1)
        start = solve_floats(GraphMoves(graph, centre), rewards, Fraction(self.gamma)).values[0]
        return self._improved(start, laws, paid, bonus, policy)

    def _improved(
        self, values: Floats, laws: LawChoice, paid: Floats, bonus: Floats | float, policy: Floats | None
    ) -> Guess:
        graph, chances = self.graph, np.empty(len(self.graph.edge_cell))

        def mean(level: Level, below: Floats) -> Floats:
            chances[level.edges] = laws(level, below)
            return level.total(chances[level.edges] * below)

        for _ in range(_MOST_ROUNDS):
            q = (graph.sweep(self.gamma * values, mean, paid) + bonus).reshape(graph.end, -1)
            played = always(q.argmax(axis=1), graph.actions) if policy is None else policy
            residual = (played * q).sum(axis=1) - values
            if settled := bool(np.abs(residual).max() <= _SETTLED * np.abs(values).max()):
                break
            values = values + self.inverse(played, chances)(residual, False)
        return Guess(values, q.ravel(), played, chances, settled)

    def inverse(self, policy: Floats, chances: Floats) -> Callable[[Floats, bool], Floats]:
        """Solves (I - gamma T) x = b, or with True its transpose, where T is the policy's transition matrix."""
        size, roots, step = self.graph.end, self.roots(policy), self.step(chances)
        if not self._listed:
            # The product of these matrices is too large to form.
            leaves = identity(self.graph.nodes, format="csr")[:, :size]
            moves = (
                aslinearoperator(roots)
                @ aslinearoperator(step) ** len(self.graph.levels)
                @ aslinearoperator(leaves)
            )
            system = aslinearoperator(identity(size)) - self.gamma * moves
            return lambda b, transposed: _iterated(system, b, transposed)
        for _ in self.graph.levels:
            roots = roots @ step
        if size <= _DENSE_STATES:
            dense = lu_factor(np.eye(size) - self.gamma * roots.toarray()[:, :size], check_finite=False)
            return lambda b, transposed: lu_solve(dense, b, trans=int(transposed), check_finite=False)
        sparse = splu((identity(size) - self.gamma * roots[:, :size]).tocsc())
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
