"""A model's components as arrays, with the sums that give T^ V for all pairs at once.

T^ V is summed over one factor at a time. A partial sum is a node: a component, with a child for each of its
values. Equal nodes are stored once, so pairs share whatever work their components have in common.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.world import Integers, World
from pacmdp.reference.errors import InputError

# Unsigned, which spares the inner loops a test for a negative index.
Indices = NDArray[np.uint32]


class Layout(NamedTuple):
    """A cell is a value that a component can sample. Nodes are the states, the end of an episode, then sums.

    components: by pair and factor. They are numbered factor by factor.
    shown: by entry of the `World`, a row of `samples`, which has the value that each factor then sees.
    first_cell, first_node: by component, where its cells and its nodes start.
    first_child: by cell, where `children` lists its child under each node of its component.
    root: by pair, the node that is T^ V.
    first_move, move_shown, move_successor: each pair's entries, less those that differ only in what T^ ignores.
    """

    components: Indices
    shown: Integers
    samples: Integers
    first_cell: Integers
    cell_value: Integers
    first_node: Indices
    first_child: Indices
    children: Indices
    root: Indices
    first_move: Integers
    move_shown: Integers
    move_successor: Integers


def flat_layout(world: World) -> Layout:
    """A component and a node for each pair. The end of an episode is one more value."""
    end, pairs = len(world.states), np.arange(len(world.arrays.mean_reward), dtype=np.uint32)
    shown = np.where(world.arrays.successor < 0, end, world.arrays.successor)
    components, samples = pairs.reshape(-1, 1), np.arange(end + 1).reshape(-1, 1)
    first_cell, cell_value = _cells(world, components, shown, samples)
    nodes = np.arange(end + 1, end + len(pairs) + 2, dtype=np.uint32)
    first_child, children = np.arange(len(cell_value), dtype=np.uint32), cell_value.astype(np.uint32)
    return Layout(
        components,
        shown,
        samples,
        first_cell,
        cell_value,
        nodes,
        first_child,
        children,
        nodes[:-1],
        *_moves(world, shown),
    )


def factored_layout(world: World) -> Layout:
    """The model's own components."""
    model = world.model
    pairs = [(state, action) for state in world.states for action in range(world.arrays.actions)]
    numbers: dict[tuple[int, Hashable], int] = {}
    by_factor = [
        [numbers.setdefault((factor, identifier), len(numbers)) for identifier in identifiers]
        for factor, identifiers in enumerate(zip(*(model.dependencies(*pair) for pair in pairs), strict=True))
    ]
    components = np.array(by_factor, np.uint32).T.copy()
    shown, next_states = _next_states(world)
    samples = np.array([model.states.positions(state) for state in next_states])
    first_cell, cell_value = _cells(world, components, shown, samples)
    sums = _Sums(world, [each.tolist() for each in np.split(cell_value, first_cell[1:-1])])
    roots = [sums.root(*pair, tuple(own)) for pair, own in zip(pairs, components.tolist(), strict=True)]
    return Layout(
        components, shown, samples, first_cell, cell_value, *sums.arrays(roots), *_moves(world, shown)
    )


def _moves(world: World, shown: Integers) -> tuple[Integers, Integers, Integers]:
    first, size = world.arrays.first, int(shown.max()) + 1
    pairs = np.repeat(np.arange(len(first) - 1), np.diff(first))
    keys, entries = np.unique(pairs * size + shown, return_index=True)
    return (
        np.searchsorted(keys // size, np.arange(len(first))),
        shown[entries],
        world.arrays.successor[entries],
    )


def _next_states(world: World) -> tuple[Integers, list[int]]:
    """Each entry's place in a list of states. A step that ends an episode still shows its next state."""
    arrays, places = world.arrays, {state: row for row, state in enumerate(world.states)}
    shown = arrays.successor.copy()
    for pair in np.unique(np.searchsorted(arrays.first, np.flatnonzero(shown < 0), "right") - 1).tolist():
        shown[arrays.first[pair] : arrays.first[pair + 1]] = [
            places.setdefault(outcome.next_state, len(places))
            for outcome in world.outcomes(*divmod(pair, arrays.actions))
        ]
    return shown, list(places)


def _cells(
    world: World, components: Indices, shown: Integers, samples: Integers
) -> tuple[Integers, Integers]:
    size, entries = int(samples.max()) + 1, np.diff(world.arrays.first)
    keys = np.concatenate(
        [
            np.unique(np.repeat(own.astype(np.int64), entries) * size + values[shown])
            for own, values in zip(components.T, samples.T, strict=True)
        ]
    )
    return np.searchsorted(keys // size, np.arange(int(components.max()) + 2)), keys % size


class _Sums:
    def __init__(self, world: World, values: Sequence[Sequence[int]]) -> None:
        self._model, self._values = world.model, values
        self._sizes = [variable.size for variable in world.model.states.variables]
        self._rows = {state: row for row, state in enumerate(world.states)}
        self._end = len(world.states)
        self._count = self._end + 1
        self._nodes: list[dict[tuple[int, ...], int]] = [{} for _ in values]
        self._done: dict[tuple[tuple[int, ...], int], int] = {}

    def root(self, state: int, action: int, components: tuple[int, ...]) -> int:
        if self._model.can_terminate:
            self._done = {}  # Which next states end the episode depends on the pair.
        return self._node(state, action, components, 0)

    def _node(self, state: int, action: int, left: tuple[int, ...], prefix: int) -> int:
        """The sum over the last factors, whose components are `left`, given the index of the first ones."""
        # A component with one value needs no sum: its frequency is 1 whenever the pair is used.
        while left and len(self._values[left[0]]) == 1:
            left, prefix = left[1:], prefix * self._sizes[-len(left)] + self._values[left[0]][0]
        if not left:
            return self._leaf(state, action, prefix)
        if (left, prefix) not in self._done:
            first, nodes = prefix * self._sizes[-len(left)], self._nodes[left[0]]
            children = tuple(
                self._node(state, action, left[1:], first + each) for each in self._values[left[0]]
            )
            if children not in nodes:
                nodes[children] = self._count
                self._count += 1
            self._done[left, prefix] = nodes[children]
        return self._done[left, prefix]

    def _leaf(self, state: int, action: int, next_state: int) -> int:
        if self._model.can_terminate and self._model.ends(state, action, next_state):
            return self._end
        if next_state not in self._rows:
            raise InputError(
                self._model.name,
                "its factors are not independent, so the agent's model can reach states that it cannot",
                "Use --flat, or `pacmdp run`.",
            )
        return self._rows[next_state]

    def arrays(self, roots: Sequence[int]) -> tuple[Indices, Indices, Indices, Indices]:
        """A `Layout` from `first_node` to `root`, with the nodes renumbered component by component."""
        order = [*range(self._end + 1), *(node for nodes in self._nodes for node in nodes.values())]
        renumbered, counts = np.argsort(order).astype(np.uint32), list(map(len, self._nodes))
        children = [child for nodes in self._nodes for cell in zip(*nodes, strict=True) for child in cell]
        return (
            np.cumsum([self._end + 1, *counts]).astype(np.uint32),
            np.cumsum([0, *np.repeat(counts, list(map(len, self._values)))]).astype(np.uint32),
            renumbered[np.array(children, np.int64)],
            renumbered[list(roots)],
        )
