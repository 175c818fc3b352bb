"""The search for a policy, and for the witnesses that prove most about it."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from pacmdp.bounds.certify.affine import Expansion
from pacmdp.bounds.certify.balls import Ball
from pacmdp.bounds.certify.box import Box, by_size
from pacmdp.bounds.certify.comparison import Proved, Witness, compare, interval_witness, together
from pacmdp.bounds.certify.guesses import Equations, Guess, always, at_centre, at_worst
from pacmdp.bounds.certify.paths import Paths, count_paths
from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.float_solver import Flags, Floats

# The affine witness lists each draw of each path, and has a column for each chance that the policy depends on.
MAX_LISTED_DRAWS = 12_000_000
MAX_DERIVATIVES = 12_000_000
MAX_PATH_DERIVATIVES = 400_000_000
MIXING_GRID = 1000

_MAX_LISTED_TRANSITIONS = 2_000_000
_TIE = 1e-12
_LARGEST_VALUE = 10**100
# D is also tried without the components whose intervals reach further than each of these from their centres.
_WIDTHS = (1, 0.2, 0.05, 0.01)


class Attempt(NamedTuple):
    """What one witness proves, with the guesses behind its E and F."""

    name: str
    proved: Proved
    upper: Guess
    lower: Guess


class Found(NamedTuple):
    """A policy, as a chance for each state and action, with all that was proved of it."""

    policy: Floats
    attempts: tuple[Attempt, ...]

    @property
    def proved(self) -> Proved:
        """The best of all attempts, state by state."""
        return reduce(together, (each.proved for each in self.attempts), self.attempts[0].proved)


class Search:
    """What stays the same as the data grow. With `affine` False, only the interval witness is used.

    available: by row and action, those that a planned policy may play. By default all.
    """

    def __init__(
        self, graph: DrawGraph, gamma: Fraction, *, affine: bool = True, available: Flags | None = None
    ) -> None:
        if (
            max(map(abs, graph.rewards)) * max(1, len(graph.levels)) > _LARGEST_VALUE * (1 - gamma)
            or float(gamma) == 1
        ):
            raise LimitError(
                "values", "they are too large for doubles", "Scale the rewards down, or lower gamma."
            )
        self.graph, self._gamma, self._rewards = graph, gamma, Ball.around(graph.rewards)
        self._available = np.full((graph.end, graph.actions), True) if available is None else available
        paths = count_paths(graph)
        fits = affine and paths * len(graph.levels) <= MAX_LISTED_DRAWS
        listed = fits or paths <= _MAX_LISTED_TRANSITIONS * graph.actions
        self._equations = Equations(graph, gamma, listed=listed)
        self._paths = Paths(graph, self._rewards) if fits else None

    def judge(self, box: Box, policy: Floats) -> Found:
        """All that can be proved of `policy`."""
        return Found(policy, (self._by_intervals(box, policy), *self._by_expansion(box, policy)))

    def plan(self, box: Box, *, mix: bool = False) -> Found:
        """The policy with the least proved loss, among a few that suit the data."""
        paid = self._rewards.middle
        greedy = _with_ties_in_order(self._equations.solve(box, at_centre(box), paid), self._available)
        found = [self.judge(box, greedy.policy)]
        # With thin data, the best policy in the worst model keeps away from what was never tried.
        cautious = _with_ties_in_order(
            self._equations.solve(box, at_worst(box), paid), self._available
        ).policy
        if not np.array_equal(cautious, greedy.policy):
            attempt = self._by_intervals(box, cautious, found[0].attempts[0].upper)
            if _rank(attempt.proved) < 2 * _rank(found[0].proved):
                found.append(Found(cautious, (attempt, *self._by_expansion(box, cautious))))
        if mix and (mixed := self._mixed(box, greedy)) is not None:
            found.append(self.judge(box, mixed))
        return min(found, key=lambda each: _rank(each.proved))

    def _attempt(
        self, name: str, box: Box, policy: Floats, witness: Witness, upper: Guess | None = None
    ) -> Attempt:
        solve, paid = self._equations.solve, witness.paid.middle
        upper = upper or solve(box, box.best_laws, paid, witness.excess)
        lower = solve(box, box.best_laws, -paid, np.repeat(witness.shortfall, self.graph.actions), policy)
        return Attempt(
            name, compare(box, self._gamma, policy, witness, upper.values, lower.values), upper, lower
        )

    def _by_intervals(self, box: Box, policy: Floats, upper: Guess | None = None) -> Attempt:
        witness, zeros = interval_witness(self._rewards, policy), np.zeros(len(policy))
        attempt = self._attempt("interval", box, policy, witness, upper)
        # Guesses of 0 give the range of the rewards over 1 - gamma, so failed guesses never prove less than that.
        crude = compare(box, self._gamma, policy, witness, zeros, zeros)
        return attempt._replace(proved=together(attempt.proved, crude))

    def _by_expansion(self, box: Box, policy: Floats) -> Iterator[Attempt]:
        for witness, _ in self._affine_witnesses(box, policy):
            attempt = self._attempt("affine", box, policy, witness)
            if np.isfinite(attempt.proved).all():
                yield attempt

    def _affine_witnesses(self, box: Box, policy: Floats) -> Iterator[tuple[Witness, Floats]]:
        """D is the derivative of the policy's value, in all its chances and then only in the better known ones."""
        graph, paths = self.graph, self._paths
        if paths is None:
            return
        own = self._equations.solve(box, at_centre(box), self._rewards.middle, policy=policy)
        expansion, inverse = (
            Expansion(box, paths, self._gamma, own.values),
            self._equations.inverse(policy, own.chances),
        )
        played = policy.ravel()[paths.entry_pair]
        source = np.searchsorted(graph.first_cell, paths.entry_cell, "right") - 1
        widths = np.maximum.reduceat(box.width, graph.first_cell[:-1]) if len(box.width) else box.width
        used = np.isin(np.arange(len(widths)), source[played > 0]) & (np.diff(graph.first_cell) > 1)
        used[len(graph.components) :] = False
        for sources in _distinct(used & (widths <= most) for most in _WIDTHS):
            cells = np.repeat(sources, np.diff(graph.first_cell))
            columns = int(cells.sum())
            if (
                len(graph.root) * columns <= MAX_DERIVATIVES
                and len(paths.pair) * columns <= MAX_PATH_DERIVATIVES
            ):
                kept, direct = np.append(cells, False)[paths.entry_cell], np.zeros((graph.end, columns))
                places = (
                    paths.entry_pair[kept] // graph.actions,
                    (np.cumsum(cells) - 1)[paths.entry_cell[kept]],
                )
                np.add.at(direct, places, (played * expansion.slope.middle)[kept])
                yield expansion.witness(policy, sources, inverse(direct, False) if columns else direct)

    def _mixed(self, box: Box, greedy: Guess) -> Floats | None:
        """Each action has weight (U - G) / (U + G), where G is its gap to the best and U the doubt about that gap."""
        first = next(self._affine_witnesses(box, greedy.policy), None)
        if first is None or not np.isfinite(first[1]).all():
            return None
        q, doubt = greedy.q.reshape(greedy.policy.shape), first[1].reshape(greedy.policy.shape)
        gap = q.max(axis=1, keepdims=True) - q
        weights = np.divide(doubt - gap, doubt + gap, out=np.zeros_like(q), where=doubt > gap)
        weights = np.maximum(weights * self._available, greedy.policy)
        shares = np.floor(weights / weights.sum(axis=1, keepdims=True) * MIXING_GRID)
        mixed: Floats = (
            shares + greedy.policy * (MIXING_GRID - shares.sum(axis=1, keepdims=True))
        ) / MIXING_GRID
        return mixed

    def shares_of_doubt(self, box: Box, found: Found) -> Floats:
        """Roughly, each component's share of the loss at the worst state."""
        graph, paid, equations = self.graph, self._rewards.middle, self._equations
        row = int(found.proved.loss.argmax())
        best = min(found.attempts, key=lambda each: each.proved.loss[row])
        cells, sources = np.arange(len(box.centre)), len(graph.outcomes)
        alike = by_size(graph.first_cell[:-1], len(cells))

        def most(slope: Floats) -> Floats:
            return box.supports(slope, cells, alike, sources)[: len(graph.components)]

        shares = most(equations.gradient(found.attempts[0].upper, paid, row))
        shares += most(equations.gradient(found.attempts[0].lower, -paid, row))
        if best is not found.attempts[0] and shares.any():
            # To first order, only what the policy and its rival do differently counts.
            own = equations.solve(box, at_centre(box), paid, policy=found.policy)
            rival = own._replace(policy=best.upper.policy)
            first_order = most(equations.gradient(rival, paid, row) - equations.gradient(own, paid, row))
            shares = first_order + shares / shares.sum() * max(0, best.proved.loss[row] - first_order.sum())
        return np.asarray(shares / (shares.sum() or 1))


def _with_ties_in_order(guess: Guess, available: Flags) -> Guess:
    """Ties go to the lowest action, and not to rounding. Less is proved of a policy that prefers actions in a cycle."""
    q = np.where(available, guess.q.reshape(guess.policy.shape), -np.inf)
    best = q.max(axis=1, keepdims=True)
    return guess._replace(policy=always((q >= best - _TIE * np.abs(best)).argmax(axis=1), len(q[0])))


def _rank(proved: Proved) -> float:
    """The worst state decides, and the others break near ties."""
    return float(proved.loss.max() + proved.loss.mean() / 100)


def _distinct(masks: Iterator[Flags]) -> list[Flags]:
    return list({mask.tobytes(): mask for mask in masks}.values())
