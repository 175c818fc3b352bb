"""`GraphMoves`, compiled. Calibration solves many thousands of small models, on which NumPy's gathers are slow."""

import numpy as np

from pacmdp.experiments.kernels.compiling import compiled
from pacmdp.reference.planning.draw_graph import DrawGraph, GraphMoves
from pacmdp.reference.planning.float_solver import Entries, Floats, Integers


class CompiledMoves(GraphMoves):
    """The same sums as `GraphMoves`, so the same bound on their rounding holds.

    paths: by pair, at least as many as its paths that do not end the episode.
    """

    def __init__(self, graph: DrawGraph, chances: Floats, paths: Integers) -> None:
        super().__init__(graph, chances)
        self._paths, self._by_cell = paths, np.ascontiguousarray(chances.T)
        self._edges = graph.first_edge, graph.edge_cell, graph.edge_child

    def ahead(self, values: Floats) -> Floats:
        """See `Moves`."""
        return _ahead(np.ascontiguousarray(values), self._by_cell, self._graph.root, *self._edges)

    def entries(self, models: Integers, pairs: Integers) -> Entries:
        """See `Moves`."""
        graph, most = self._graph, int(self._paths[pairs].sum())
        found = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most)
        count = _list_paths(found, self._chances, models, graph.root[pairs], graph.end, *self._edges)
        return found[0][:count], found[1][:count], found[2][:count]


@compiled
def _ahead(
    values: Floats, by_cell: Floats, root: Integers, first_edge: Integers, cell: Integers, child: Integers
) -> Floats:
    """The models run along the last axis, so that the inner loop is vectorised."""
    models, end = values.shape
    worth = np.zeros((end + len(first_edge), models))
    for row in range(end):
        for model in range(models):
            worth[row, model] = values[model, row]
    for draw in range(len(first_edge) - 1):
        own = worth[end + 1 + draw]
        for edge in range(first_edge[draw], first_edge[draw + 1]):
            chance, below = by_cell[cell[edge]], worth[child[edge]]
            for model in range(models):
                own[model] += chance[model] * below[model]
    found = np.empty((models, len(root)))
    for model in range(models):
        for pair in range(len(root)):
            found[model, pair] = worth[root[pair], model]
    return found


@compiled
def _list_paths(
    found: Entries,
    chances: Floats,
    models: Integers,
    roots: Integers,
    end: int,
    first_edge: Integers,
    cell: Integers,
    child: Integers,
) -> int:
    """Fills `found` with the paths of positive chance, depth first, and returns how many there are."""
    places, successors, weights = found
    nodes, reached, count = np.empty(len(cell) + 1, np.int64), np.empty(len(cell) + 1), 0
    for place in range(len(roots)):
        own, waiting = chances[models[place]], 0
        if roots[place] < end:
            places[count], successors[count], weights[count] = place, roots[place], 1.0
            count += 1
        elif roots[place] > end:
            nodes[0], reached[0], waiting = roots[place], 1.0, 1
        while waiting:
            waiting -= 1
            draw, before = nodes[waiting] - end - 1, reached[waiting]
            for edge in range(first_edge[draw], first_edge[draw + 1]):
                node, chance = child[edge], before * own[cell[edge]]
                if chance and node > end:
                    nodes[waiting], reached[waiting] = node, chance
                    waiting += 1
                elif chance and node < end:
                    places[count], successors[count], weights[count] = place, node, chance
                    count += 1
    return count
