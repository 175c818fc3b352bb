"""Finite Markov chains, solved exactly. A learner with finite memory and its own coins is one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from flint import fmpq, fmpq_mat

from pacmdp.proofs_tests.toolkit.hypotheses import require

Place = TypeVar("Place", bound=Hashable)

_MAX_NODES = 64
_MAX_BITS = 100_000


def diagonal(entries: Sequence[int]) -> fmpq_mat:
    """The matrix with these entries on its diagonal."""
    return fmpq_mat([[int(entry) * (i == j) for j in range(len(entries))] for i, entry in enumerate(entries)])


def first_arrival(step: fmpq_mat, targets: Sequence[bool]) -> fmpq_mat:
    """From each node, the law of the first target that the chain is at, now or later."""
    nodes = range(len(targets))
    identity, at_target = diagonal([1] * len(nodes)), diagonal(targets)
    paths = (identity + step) ** len(nodes) * at_target
    waiting = [not targets[i] and any(paths[i, j] != 0 for j in nodes) for i in nodes]
    return (identity - diagonal(waiting) * step).solve(at_target)


def as_fraction(value: fmpq) -> Fraction:
    """The same number."""
    return Fraction(int(value.p), int(value.q))


class Move(NamedTuple):
    """One way for a step to go. `to` is the next node, or None if the chain stops."""

    chance: Fraction
    reward: Fraction
    to: Hashable


class MarkovChain(Generic[Place]):
    """The chain on the nodes that `moves` can reach from `starts`, with the transition matrix `step`.

    Results list the nodes in the order of `nodes`, where the starts come first.
    """

    def __init__(self, starts: Iterable[Place], moves: Callable[[Place], Iterable[Move]]) -> None:
        self.nodes = list(starts)
        self._moves = []
        for node in self.nodes:
            own = [move for move in moves(node) if move.chance]
            self._moves.append(own)
            for move in own:
                if move.to is not None and move.to not in self.nodes:
                    self.nodes.append(move.to)  # type: ignore[arg-type]
            require(len(self.nodes) <= _MAX_NODES, f"a learner with at most {_MAX_NODES} situations")
        self.step = fmpq_mat(
            [[self._total(m.chance for m in own if m.to == to) for to in self.nodes] for own in self._moves]
        )

    @staticmethod
    def _total(terms: Iterable[Fraction]) -> fmpq:
        return fmpq(*sum(terms, Fraction(0)).as_integer_ratio())

    def values(self, gamma: Fraction) -> list[Fraction]:
        """The expected discounted reward from each node."""
        rewards = fmpq_mat([[self._total(m.chance * m.reward for m in own)] for own in self._moves])
        system = diagonal([1] * len(self.nodes)) - self.step * fmpq(*gamma.as_integer_ratio())
        return [as_fraction(value) for value in system.solve(rewards).entries()]

    def chance_of_more(self, visits: int, targets: Sequence[bool]) -> Fraction:
        """The chance that a run from the first node is at a target more than `visits` times."""
        wait = first_arrival(self.step, targets)
        lap = wait * self.step
        bits = max(int(entry.q).bit_length() for entry in lap.entries())
        require(visits * bits <= _MAX_BITS, "a smaller bound, or simpler chances")
        return as_fraction((lap**visits * wait * fmpq_mat([[1]] * len(self.nodes)))[0, 0])
