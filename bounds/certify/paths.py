"""Every path of every pair's tree, listed in arrays. The list does not depend on the data."""

import numpy as np

from pacmdp.bounds.certify.balls import Ball
from pacmdp.bounds.certify.box import by_size
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.float_solver import Integers, spans


def count_paths(graph: DrawGraph) -> float:
    """How many `Paths` would list."""
    return float(graph.sweep(np.ones(graph.end), lambda level, below: level.total(below), end=1).sum())


class Paths:
    """The paths in order of pair.

    pair, successor, reward: by path. The successor is a row, or `graph.end`.
    cells: by draw and path, the cell taken. After the path has ended it is `no_cell`, which is one past the last.

    The j-th draw of a path from one source is a *slot* of its pair, and a slot with an outcome is a *term*.
    term: by draw and path. term_pair: by term. on_every_path: by term, whether its slot is.

    A pair with a cell that its tree has is an *entry*.
    term_entry: by term. entry_pair, entry_cell: by entry.
    group_pair, alike: the entries fall into groups, one for each pair and source.
    """

    def __init__(self, graph: DrawGraph, rewards: Ball) -> None:
        self.no_cell = int(graph.first_cell[-1])
        self._walk(graph, rewards)
        source_of = np.repeat(np.arange(len(graph.outcomes) + 1), [*np.diff(graph.first_cell), 1])
        sources, depth = source_of[self.cells], len(self.cells)
        earlier = np.array([(sources[:k] == sources[k]).sum(axis=0) for k in range(depth)])
        terms, self.term = _numbered((self.pair * (self.no_cell + 1) + self.cells) * depth + earlier)
        entries, self.term_entry = _numbered(terms // depth)
        self.entry_pair, self.entry_cell = np.divmod(entries, self.no_cell + 1)
        self.term_pair = self.entry_pair[self.term_entry]
        groups, group = _numbered(self.entry_pair * (len(graph.outcomes) + 1) + source_of[self.entry_cell])
        self.group_pair = groups // (len(graph.outcomes) + 1)
        self.alike = by_size(np.searchsorted(group, np.arange(len(groups))), len(entries))
        _, slot = _numbered(group[self.term_entry] * depth + terms % depth)
        through = np.bincount(slot[self.term.ravel()])[slot]
        drawn = self.entry_cell[self.term_entry] < self.no_cell
        self.on_every_path = drawn & (through == np.bincount(self.pair)[self.term_pair])

    def _walk(self, graph: DrawGraph, rewards: Ball) -> None:
        # A leaf has one edge, to itself, which draws and pays nothing.
        leaves = np.arange(graph.end + 1)
        first = np.concatenate((leaves, graph.end + 1 + graph.first_edge))
        child = np.concatenate((leaves, graph.edge_child))
        cell = np.concatenate((np.full(len(leaves), self.no_cell), graph.edge_cell))
        paid = np.concatenate((np.zeros_like(leaves), graph.edge_reward))
        node, self.pair, self.reward = graph.root, np.arange(len(graph.root)), rewards[graph.root_reward]
        self.cells = np.empty((0, len(node)), np.int64)
        for _ in range(max(1, len(graph.levels))):
            branches = first[node + 1] - first[node]
            parent, edge = np.repeat(np.arange(len(node)), branches), spans(first[node], branches)
            node, self.pair, self.reward = (
                child[edge],
                self.pair[parent],
                self.reward[parent] + rewards[paid[edge]],
            )
            self.cells = np.vstack((self.cells[:, parent], cell[edge]))
        self.successor = node


def _numbered(keys: Integers) -> tuple[Integers, Integers]:
    """The different keys in rising order, and each key's place among them."""
    different, places = np.unique(keys, return_inverse=True)
    return different, places.reshape(keys.shape)
