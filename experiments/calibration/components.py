"""The components that reachable pairs use, and the empirical model that their counts give."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import cast

import numpy as np

from pacmdp.experiments.kernels.compiling import compiled
from pacmdp.experiments.world import Floats, Integers
from pacmdp.reference.environment import step_of
from pacmdp.reference.errors import LimitError
from pacmdp.reference.models.base import END, Model
from pacmdp.reference.models.trees import Component
from pacmdp.reference.models.views import FactoredTree, FlatTree, ProductTree
from pacmdp.reference.planning.rows import Row, Table

MAX_CELLS = 4_000_000

Law = Mapping[int, Fraction]


class Components:
    """laws: a row of chances for each component, over its possible values. A cell is a place in that array.
    of_pair: each pair's component for each factor.
    """

    def __init__(self, model: Model, table: Table, *, flat: bool) -> None:
        self._table = table
        flat = flat or model.is_flat
        tree = FlatTree(model) if flat else FactoredTree(model)
        pairs = [(state, action) for state, rows in table.items() for action in range(len(rows))]
        laws = _true_laws(model, tree, pairs)
        width = max(map(len, laws.values()))
        if len(laws) * width > MAX_CELLS:
            raise LimitError(
                "components",
                f"there are {len(laws):,}, with up to {width:,} values, which is too many to draw",
                "Use a smaller model.",
            )
        self.laws = np.zeros((len(laws), width))
        cell_of: dict[Hashable, dict[int, int]] = {}
        for number, (component, law) in enumerate(laws.items()):
            # Padded in front, because NumPy gives the last value whatever rounding leaves over.
            self.laws[number, -len(law) :] = list(map(float, law.values()))
            cell_of[component] = {
                value: cell for cell, value in enumerate(law, (number + 1) * width - len(law))
            }
        numbers = {component: number for number, component in enumerate(laws)}
        self.of_pair = np.array([[numbers[each] for each in tree.components(*pair)] for pair in pairs])
        values = {state: (state,) if flat else model.states.positions(state) for state in table}
        self._start_products(sum(len(row.successors) for rows in table.values() for row in rows))
        for factor in range(len(tree.factor_names())):
            own = ((cell_of[tree.components(s, a)[factor]], table[s][a]) for s, a in pairs)
            cells = (cells[values[after][factor]] for cells, row in own for after in row.successors)
            self._multiply_by(np.fromiter(cells, np.int64))

    def _start_products(self, entries: int) -> None:
        # An entry's chance is a product of one cell a factor. Entries that begin alike share that work.
        self._parents, self._cells = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._leaves = np.zeros(entries, np.int64)

    def _multiply_by(self, cells: Integers) -> None:
        keys, which = np.unique(self._leaves * self.laws.size + cells, return_inverse=True)
        self._leaves = len(self._parents) + which
        self._parents = np.concatenate([self._parents, keys // self.laws.size])
        self._cells = np.concatenate([self._cells, keys % self.laws.size])

    def chances(self, frequencies: Floats) -> Floats:
        """Strehl's Equations 6 and 7 for each entry of the table. `frequencies` has a number for each cell."""
        return _products(frequencies.ravel(), self._parents, self._cells, self._leaves)

    def exact_table(self, counts: Integers, m: int) -> Table:
        """The same model exactly, from the count of each cell among `m` samples."""
        tally, products = counts.ravel().tolist(), [1]
        for parent, cell in zip(self._parents[1:].tolist(), self._cells[1:].tolist(), strict=True):
            products.append(products[parent] * tally[cell])
        weights, total = map(products.__getitem__, self._leaves.tolist()), m ** self.of_pair.shape[1]

        def believed(row: Row) -> Row:
            own = list(itertools.islice(weights, len(row.successors)))
            return Row(
                row.reward, list(itertools.compress(row.successors, own)), list(filter(None, own)), total
            )

        return {state: list(map(believed, rows)) for state, rows in self._table.items()}


def _true_laws(model: Model, tree: ProductTree, pairs: list[tuple[int, int]]) -> dict[Component, Law]:
    """Each component's law, read from the first pair that uses it. Values rise, and `END` is last."""
    laws: dict[Component, Law] = {}
    for pair in pairs:
        new: dict[Component, dict[int, Fraction]] = {
            each: defaultdict(Fraction) for each in tree.components(*pair) if each not in laws
        }
        for outcome, chance in model.outcomes(*pair).items() if new else ():
            sample = tree.values(step_of(*pair, outcome))
            for component, law in new.items():
                law[cast("int", sample[component.factor])] += chance
        for component, law in new.items():
            laws[component] = {
                value: law[value] for value in sorted(law, key=lambda value: (value == END, value))
            }
    return laws


@compiled
def _products(frequencies: Floats, parents: Integers, cells: Integers, leaves: Integers) -> Floats:
    products, chances = np.empty(len(parents)), np.empty(len(leaves))
    products[0] = 1
    for node in range(1, len(parents)):
        products[node] = products[np.uint64(parents[node])] * frequencies[np.uint64(cells[node])]
    for entry in range(len(leaves)):
        chances[entry] = products[np.uint64(leaves[entry])]
    return chances
