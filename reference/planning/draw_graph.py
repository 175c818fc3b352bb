"""The trees of draws of all reachable pairs, as one graph in arrays.

A *source* is a component or a known law, and a *cell* is one possible outcome of a source. A vector of
*chances*, one for each cell, makes the graph an MDP. Equal subtrees are stored once, so a product of draws is
summed one variable at a time, and pairs share whatever work their components have in common.

Nodes are numbered from the bottom: the states' rows, the end of an episode, and then the draws, level by
level. A path pays its pair's reward plus those of its edges. A pair is `row * actions + action`.
"""

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pacmdp.reference.errors import LimitError, TooLargeError, located
from pacmdp.reference.laws import integer_weights
from pacmdp.reference.models.base import END, Problem
from pacmdp.reference.models.trees import Component, Law, Leaf, LeafParts, Node, StepTree, VariableDraw
from pacmdp.reference.planning.float_solver import Entries, Flags, Floats, Integers, spans
from pacmdp.reference.planning.reachability import reachable
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.tabulate import check_size

Key = TypeVar("Key", bound=Hashable)

MAX_BRANCHES = 8_000_000
_ZERO = Fraction(0)


class Level(NamedTuple):
    """Draws whose children all lie in lower levels, sorted by source.

    nodes, edges: their numbers. starts: where each node's edges start, counted from the level's first.
    source: by node. cell, child: by edge. A node has one edge for each cell of its source, in order.
    """

    nodes: slice
    edges: slice
    starts: Integers
    source: Integers
    cell: Integers
    child: Integers

    def total(self, by_edge: Floats) -> Floats:
        """The sum over each node's edges, along the last axis."""
        return np.add.reduceat(by_edge, self.starts, axis=-1)


# From a level and the value below each of its edges, the value of each of its nodes.
Reduction: TypeAlias = Callable[[Level, Floats], Floats]


def mean_under(chances: Floats) -> Reduction:
    """The usual reduction: the expectation."""
    return lambda level, below: level.total(chances.take(level.cell, axis=-1) * below)


class DrawGraph:
    """`tree` on the states that possible outcomes lead to from `roots`, by default the start states.

    Only `true_chances` asks the tree for a true law. Arrays of floats may have leading axes, which broadcast.

    states: rising. A state's row is its place here, and `end` is the node after the last row.
    components: factor by factor. They are the first sources, and the known laws follow.
    outcomes, first_cell: by source, the outcomes of its cells, and where those start.
    root, root_reward: by pair, its node and its reward. A pair that draws nothing has a row or `end`.
    node_source, first_edge: by draw, which is node `end + 1` onwards.
    edge_cell, edge_child, edge_reward: by edge.
    rewards: the different exact rewards, with 0 first. `root_reward` and `edge_reward` are places in it.
    """

    def __init__(self, problem: Problem, tree: StepTree, roots: Iterable[int] | None = None) -> None:
        self.tree, self.actions = tree, problem.actions.size
        built = _Builder(problem, tree)
        with located(problem.name):
            self.states = reachable(
                problem.start if roots is None else roots,
                built.add_state,
                lambda found: check_size(problem, found),
            )
        self.end, self.rewards = len(self.states), tuple(built.rewards)
        self.row_of = {state: row for row, state in enumerate(self.states)}
        self._lay_out(built, self._number_sources(built))

    def _number_sources(self, built: "_Builder") -> Integers:
        """Returns our number for each of the builder's sources."""
        found = list(built.sources)
        ranks = [each.factor if isinstance(each, Component) else math.inf for each in found]
        order = sorted(range(len(found)), key=ranks.__getitem__)
        self.components = [each for k in order if isinstance(each := found[k], Component)]
        self.number_of = {component: number for number, component in enumerate(self.components)}
        self.outcomes = [built.outcomes[k] for k in order]
        self.first_cell = np.cumsum([0, *map(len, self.outcomes)])
        self.known_chances = [p for law in found if isinstance(law, _KnownLaw) for p in law.chances]
        return np.argsort(np.array(order, np.int64))

    def _lay_out(self, built: "_Builder", source_number: Integers) -> None:
        draws, heights = list(built.draws), np.array(built.heights, np.int64)
        sources = source_number[[source for source, _, _ in draws]]
        order = np.lexsort((sources, heights))
        number = {_leaf(state): row for state, row in self.row_of.items()} | {_leaf(END): self.end}
        number.update(zip(order.tolist(), itertools.count(self.end + 1)))
        draws = [draws[k] for k in order.tolist()]
        self.node_source = sources[order]
        widths = np.diff(self.first_cell)[self.node_source]
        self.first_edge = np.concatenate(([0], np.cumsum(widths)))
        self.edge_cell = spans(self.first_cell[self.node_source], widths)
        self.edge_child = np.array([number[each] for _, _, children in draws for each in children], np.int64)
        self.edge_reward = np.array([each for _, rewards, _ in draws for each in rewards], np.int64)
        roots = [each for state in self.states for each in built.roots[state]]
        self.root_reward, self.root = np.array([(paid, number[node]) for paid, node in roots]).T.copy()
        self.nodes = self.end + 1 + len(draws)
        limits = np.cumsum(np.bincount(heights)).tolist()
        self.levels = list(itertools.starmap(self._level, itertools.pairwise(limits)))

    def _level(self, low: int, high: int) -> Level:
        edges = slice(int(self.first_edge[low]), int(self.first_edge[high]))
        return Level(
            nodes=slice(self.end + 1 + low, self.end + 1 + high),
            edges=edges,
            starts=self.first_edge[low:high] - edges.start,
            source=self.node_source[low:high],
            cell=self.edge_cell[edges],
            child=self.edge_child[edges],
        )

    def cell(self, component: Component, outcome: Hashable) -> int | None:
        """The cell of one observed draw, or None if the graph has no such component or outcome."""
        return self._cells.get((component, outcome))

    @cached_property
    def _cells(self) -> dict[tuple[Component, Hashable], int]:
        own = zip(self.components, self.outcomes, strict=False)
        return dict(zip(((each, one) for each, outcomes in own for one in outcomes), itertools.count()))

    def true_chances(self) -> list[Fraction]:
        """The exact chance of every cell in the true model."""
        laws = zip(map(self.tree.true_law, self.components), self.outcomes, strict=False)
        return [law.get(each, _ZERO) for law, outcomes in laws for each in outcomes] + self.known_chances

    def sweep(self, values: Floats, reduce: Reduction, paid: Floats | None = None, end: float = 0) -> Floats:
        """Back every tree up from its leaves, and return the result for each pair.

        values, end: the worth of a leaf, by its successor's row, and if it ends the episode.
        paid: a float for each of `rewards`, to be added along the way. By default nothing is.
        """
        worth = np.empty((*values.shape[:-1], self.nodes))
        worth[..., : self.end], worth[..., self.end] = values, end
        for level in self.levels:
            below = worth.take(level.child, axis=-1)
            if paid is not None:
                below += paid[self.edge_reward[level.edges]]
            worth[..., level.nodes] = reduce(level, below)
        at_roots: Floats = np.take(worth, self.root, axis=-1)
        return at_roots if paid is None else at_roots + paid[self.root_reward]

    def without(self, chances: Floats, unknown: Flags) -> Floats:
        """`chances`, with 0 in the cells of the components that `unknown` flags. Paths then stop at them."""
        return np.where(self._by_source(unknown).repeat(np.diff(self.first_cell), axis=-1), 0.0, chances)

    def _by_source(self, unknown: Flags) -> Flags:
        known = np.zeros((*unknown.shape[:-1], len(self.outcomes) - len(self.components)), np.bool_)
        return np.concatenate((unknown, known), axis=-1)

    def mean_rewards(
        self, chances: Floats, paid: Floats, unknown: Flags | None = None, max_value: float = 0
    ) -> Floats:
        """Each pair's mean reward. A path that meets an `unknown` component pays `max_value` in all.

        So Q = mean_rewards + gamma * sweep(V, mean_under(without(chances, unknown))).
        """
        if unknown is None:
            return self.sweep(np.zeros((*chances.shape[:-1], self.end)), mean_under(chances), paid)
        mean, stops = mean_under(self.without(chances, unknown)), self._by_source(unknown)
        # By node: the chances that a path from it is finished and that it is not, and what finished ones pay.
        sums = np.zeros((3, *chances.shape[:-1], self.nodes))
        sums[0, ..., : self.end + 1] = 1
        for level in self.levels:
            below = sums.take(level.child, axis=-1)
            below[2] += below[0] * paid[self.edge_reward[level.edges]]
            sums[..., level.nodes] = mean(level, below)
            sums[1][..., level.nodes] += stops.take(level.source, axis=-1)
        finished, stopped, earned = sums[..., self.root]
        rewards: Floats = finished * paid[self.root_reward] + earned + stopped * max_value
        return rewards

    def exact_table(
        self,
        chances: Sequence[Fraction],
        unknown: Flags | None = None,
        max_value: Fraction = _ZERO,
    ) -> Table:
        """The same MDP without rounding, for `solve_table`."""
        cells = itertools.pairwise(self.first_cell.tolist())
        laws = [integer_weights(chances[low:high]) for low, high in cells]
        stops = set() if unknown is None else set(np.flatnonzero(unknown).tolist())
        # By node: a row for the paths that finish, and the chance of the others.
        below = [(Row(_ZERO, (state,), (1,)), _ZERO) for state in self.states]
        below.append((Row(_ZERO), _ZERO))
        edges = list(zip(self.edge_reward.tolist(), self.edge_child.tolist(), strict=True))

        def paying(reward: int, node: int) -> tuple[Row, Fraction]:
            row, stopped = below[node]
            if reward:
                row = row._replace(reward=row.reward + (1 - stopped) * self.rewards[reward])
            return row, stopped

        for source, first in zip(self.node_source.tolist(), self.first_edge.tolist(), strict=False):
            weights, total = laws[source]
            if source in stops:
                below.append((Row(_ZERO), Fraction(1)))
            else:
                parts = [(weight, *paying(*edges[k])) for k, weight in enumerate(weights, first) if weight]
                below.append(mixture(parts, total))
        rows = (
            row._replace(reward=row.reward + stopped * max_value) if stopped else row
            for row, stopped in map(paying, self.root_reward.tolist(), self.root.tolist())
        )
        return {state: list(itertools.islice(rows, self.actions)) for state in self.states}


class GraphMoves:
    """The graph as `Moves` for `solve_floats`. `chances` has a line for each model."""

    def __init__(self, graph: DrawGraph, chances: Floats) -> None:
        self._graph, self._chances = graph, chances
        self._widths = np.diff(graph.first_edge)
        self.size = len(chances) * (len(graph.edge_cell) + len(graph.root))
        cells = np.diff(graph.first_cell)
        self.roundings = sum(int(cells[level.source].max()) + 4 for level in graph.levels) + 8

    def ahead(self, values: Floats) -> Floats:
        """See `Moves`."""
        return self._graph.sweep(values, mean_under(self._chances))

    def entries(self, models: Integers, pairs: Integers) -> Entries:
        """See `Moves`. Only these pairs' paths are listed, a draw at a time."""
        graph, found = self._graph, list[Entries]()
        places, nodes, chances = np.arange(len(pairs)), graph.root[pairs], np.ones(len(pairs))
        first_cells = models * self._chances.shape[1]
        while len(nodes):
            if nodes.min() <= graph.end:
                arrived, going = nodes < graph.end, nodes > graph.end
                found.append((places[arrived], nodes[arrived], chances[arrived]))
                places, nodes, chances = places[going], nodes[going], chances[going]
            draws = nodes - (graph.end + 1)
            widths = self._widths[draws]
            edges, places = spans(graph.first_edge[draws], widths), places.repeat(widths)
            chances = chances.repeat(widths) * self._chances.take(
                first_cells[places] + graph.edge_cell[edges]
            )
            nodes = graph.edge_child[edges]
        places, nodes, chances = map(np.concatenate, zip(*found, strict=True))
        return places, nodes, chances


def mixture(parts: Sequence[tuple[int, Row, Fraction]], total: int) -> tuple[Row, Fraction]:
    """One draw. Each branch has a weight out of `total`, a row for its finished paths, and the others' chance."""
    common = math.lcm(*(row.total for _, row, _ in parts))
    weights: dict[int, int] = {}
    for weight, row, _ in parts:
        scale = weight * (common // row.total)
        for successor, each in zip(row.successors, row.weights, strict=True):
            weights[successor] = weights.get(successor, 0) + scale * each
    reward = sum((Fraction(weight, total) * row.reward for weight, row, _ in parts if row.reward), _ZERO)
    stopped = sum((Fraction(weight, total) * chance for weight, _, chance in parts if chance), _ZERO)
    return Row(reward, list(weights), list(weights.values()), total * common), stopped


class _KnownLaw(NamedTuple):
    outcomes: tuple[Hashable, ...]
    chances: tuple[Fraction, ...]


class _Numbering(Generic[Key]):
    """Numbers things in the order in which they are first met."""

    def __init__(self, *first: Key) -> None:
        self._numbers = {key: number for number, key in enumerate(first)}
        self._keys = list(first)

    def __call__(self, key: Key) -> int:
        number = self._numbers.setdefault(key, len(self._keys))
        if number == len(self._keys):
            self._keys.append(key)
        return number

    def __getitem__(self, number: int) -> Key:
        return self._keys[number]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._keys)


# A reward's number, and a draw's number or a `_leaf`.
_Subtree: TypeAlias = tuple[int, int]
# A source, with the reward and the child of each edge.
_Draw: TypeAlias = tuple[int, tuple[int, ...], tuple[int, ...]]


class _Tail(NamedTuple):
    """A product from one variable on: its source, each cell's position and reward, its size, and the rest."""

    source: int
    positions: tuple[int, ...]
    rewards: tuple[int, ...]
    size: int
    rest: int


def _leaf(successor: int) -> int:
    """Negative, unlike the numbers of draws."""
    return END - 1 - successor


class _Builder:
    """Walks the trees, and numbers each different subtree once."""

    def __init__(self, problem: Problem, tree: StepTree) -> None:
        self._tree, self._actions = tree, range(problem.actions.size)
        self._sizes = [variable.size for variable in problem.states.variables]
        self.rewards = _Numbering(_ZERO)
        self.sources = _Numbering[Component | _KnownLaw]()
        self.draws = _Numbering[_Draw]()
        self.outcomes: list[Sequence[Hashable]] = []
        self.heights: list[int] = []
        self.roots: dict[int, list[_Subtree]] = {}
        self._tails = _Numbering[_Tail | tuple[Hashable]]()
        self._products: dict[tuple[int, int], _Subtree] = {}
        self._met: set[int] = set()
        self._branches = 0

    def add_state(self, state: int) -> set[int]:
        """Returns its successors, except perhaps some that were returned before."""
        self._met = set()
        try:
            self.roots[state] = [self._root(state, action) for action in self._actions]
        except RecursionError:
            raise LimitError("draws", "one step makes too many", "Use fewer variables.") from None
        return self._met - {END}

    def _root(self, state: int, action: int) -> _Subtree:
        draws = self._tree.independent_draws(state, action)
        parts = None if draws is None else self._tree.leaf_parts(state, action)
        if draws is None or parts is None:
            return self._walk(self._tree.root(state, action))
        return self._plus(self.rewards(parts.fixed), self._product(self._tail(draws, parts), 0, parts))

    def _walk(self, tree: Node | Leaf) -> _Subtree:
        if isinstance(tree, Leaf):
            self._met.add(tree.successor)
            return self.rewards(tree.reward), _leaf(tree.successor)
        source = self._source(tree.source)
        return self._draw(source, [self._walk(tree.branch(each)) for each in self.outcomes[source]])

    def _tail(self, draws: Sequence[VariableDraw], parts: LeafParts) -> int:
        tail = self._tails((parts.key,))
        for variable, draw in reversed(list(enumerate(draws))):
            source, pay = self._source(draw.source), parts.by_variable.get(variable)
            positions = tuple(map(draw.position, self.outcomes[source]))
            rewards = tuple(map(self.rewards, map(pay, positions))) if pay else (0,) * len(positions)
            tail = self._tails(_Tail(source, positions, rewards, self._sizes[variable], tail))
        return tail

    def _product(self, tail: int, prefix: int, parts: LeafParts) -> _Subtree:
        """The draws of `tail`, given the index that the earlier variables make."""
        if (found := self._products.get((tail, prefix))) is None:
            if isinstance(own := self._tails[tail], _Tail):
                below = [
                    self._plus(reward, self._product(own.rest, prefix * own.size + position, parts))
                    for position, reward in zip(own.positions, own.rewards, strict=True)
                ]
                found = self._draw(own.source, below)
            else:
                found = self._walk(parts.joint(prefix))
            self._products[tail, prefix] = found
        return found

    def _plus(self, reward: int, subtree: _Subtree) -> _Subtree:
        own, node = subtree
        return self.rewards(
            self.rewards[reward] + self.rewards[own]
        ) if reward and own else reward + own, node

    def _source(self, source: Component | Law) -> int:
        key = source if isinstance(source, Component) else _KnownLaw(tuple(source), tuple(source.values()))
        number = self.sources(key)
        if number == len(self.outcomes):
            self.outcomes.append(self._tree.outcomes_of(source))
        return number

    def _draw(self, source: int, below: Sequence[_Subtree]) -> _Subtree:
        self._branches += len(below)
        if self._branches > MAX_BRANCHES:
            raise TooLargeError(
                "draws", f"the steps have more than {MAX_BRANCHES:,} branches in all", "Use a smaller model."
            )
        if len(below) == 1 and isinstance(self.sources[source], _KnownLaw):
            return below[0]
        rewards, children = zip(*below, strict=True)
        # A reward that every branch pays moves up, so that trees which differ only in it are merged.
        common = rewards[0] if len(set(rewards)) == 1 else 0
        number = self.draws((source, (0,) * len(below) if common else rewards, children))
        if number == len(self.heights):
            self.heights.append(1 + max([self.heights[each] for each in children if each >= 0], default=0))
        return common, number
