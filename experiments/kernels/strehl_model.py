"""The empirical model of compiled f-Rmax and f-IE: a `DrawGraph`, and the samples kept of its components.

Sources, cells and nodes are those of `reference/planning/draw_graph.py`. Rewards are stored by *kind*: a place
in a tuple of exact rewards, so that equal rewards can be recognised without comparing floats.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.compiling import compiled, inlined, lean
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.experiments.world import World
from pacmdp.reference.agents.fast.planner import ExactPlanner
from pacmdp.reference.environment import step_of
from pacmdp.reference.exact import ceiling_of_root
from pacmdp.reference.laws import integer_weights
from pacmdp.reference.models.trees import Component, VariableDraw
from pacmdp.reference.models.views import OutcomeTree, ProductTree
from pacmdp.reference.planning.available import available_flags
from pacmdp.reference.planning.draw_graph import DrawGraph, mixture
from pacmdp.reference.planning.float_solver import Flags, Floats, Integers
from pacmdp.reference.planning.rows import Row

# Unsigned, which spares the inner loops a test for a negative index.
Indices = NDArray[np.uint32]

# No run is long enough to tell this count from a larger one.
LARGEST_COUNT = 2**62
# The product of two numbers below this fits in 64 bits.
LARGEST_TOTAL = 2**31
NO_CELL = 2**32 - 1
# A possible path is never rounded to an impossible one.
_LEAST_CHANCE = 1e-300
# `Counts.clock` counts the steps that changed the equations, the cells that have a sample, and walks of a tree.
VERSION, CELLS_SEEN, _WALKS = range(3)


class GraphArrays(NamedTuple):
    """A `DrawGraph` for compiled code. The `World`'s states have their own rows, and any others follow.

    is_product: the model is Strehl's, in which each pair draws once from every factor and has one reward.
    components: by pair and factor, D(s, a).
        Unless the model is Strehl's, it has no columns.
    drawn: by entry of the `World`, the cells that its step samples, padded with `NO_CELL`.
    cell_source, factor: each cell's source, and each component's factor.
    blocks: runs of nodes that draw from one source, children first. A row holds the source, the first node,
        the number of nodes and the first edge.
    reward_kind: by pair, the kind of its reward.
        If paths pay differently it is the greatest, and only pairs with the same tree share the kind.
    shortfall: by edge, how much less the best path through it pays than the best path through its node.
    available: by pair, whether the state has the action.
    """

    is_product: bool
    components: Indices
    drawn: Indices
    first_cell: Integers
    cell_source: Indices
    factor: Indices
    blocks: Indices
    node_source: Integers
    first_edge: Integers
    child: Indices
    root: Indices
    reward_kind: Integers
    shortfall: Floats
    available: Flags


@dataclass(frozen=True)
class CompiledGraph:
    """The arrays, with the exact numbers behind them. Kernels that differ only in m or beta can share one.

    rewards: by kind. The `World`'s come first.
    end: the node that ends an episode, which is also the number of states.
    terms: a bound on the sum of the numbers of branches, plus 3 a draw, along one path.
    one_reward_kinds: how many of the first kinds are paid on every path.
    shortfalls: by edge. known_laws: each known law as integer weights and their total.
    most_components: the most that one pair can draw from.
    """

    arrays: GraphArrays
    rewards: tuple[Fraction, ...]
    end: int
    terms: int
    one_reward_kinds: int
    shortfalls: Sequence[Fraction]
    known_laws: Sequence[tuple[Sequence[int], int]]
    most_components: int


def compile_graph(world: World, graph: DrawGraph) -> CompiledGraph:
    """`graph` must start from the start states of `world`."""
    tree, widths = graph.tree, np.diff(graph.first_cell)
    states = list(dict.fromkeys([*world.states, *graph.states]))
    rows = np.array([graph.row_of[state] for state in states])
    pairs = (rows[:, None] * graph.actions + np.arange(graph.actions)).ravel()
    renumbered = np.concatenate([np.argsort(rows), np.arange(graph.end, graph.nodes)]).astype(np.uint32)
    is_product = isinstance(tree, ProductTree) and not isinstance(tree, OutcomeTree)
    components = np.zeros((len(pairs), 0), np.uint32)
    if is_product and isinstance(tree, ProductTree):
        used = (tree.components(state, action) for state in states for action in range(graph.actions))
        components = np.array([[graph.number_of[each] for each in own] for own in used], np.uint32)
    child, blocks = _blocks(graph, renumbered, simplify=is_product)
    kinds: dict[Fraction | tuple[Fraction, int], int] = {
        reward: kind for kind, reward in enumerate(world.rewards)
    }
    paid = list(zip(graph.root_reward[pairs].tolist(), graph.root[pairs].tolist(), strict=True))
    shortfalls, best, varies = _shortfalls(graph)
    greatest = [graph.rewards[reward] + best[root] for reward, root in paid]
    keys = [(own, root) if varies[root] else own for own, (_, root) in zip(greatest, paid, strict=True)]
    for key in keys:
        if not isinstance(key, tuple):
            kinds.setdefault(key, len(kinds))
    one_reward_kinds = len(kinds)
    arrays = GraphArrays(
        is_product=is_product,
        components=components,
        drawn=_drawn_cells(world, graph),
        first_cell=graph.first_cell,
        cell_source=np.repeat(np.arange(len(widths), dtype=np.uint32), widths),
        factor=np.array([each.factor for each in graph.components], np.uint32),
        blocks=blocks,
        node_source=graph.node_source,
        first_edge=graph.first_edge,
        child=child,
        root=renumbered[graph.root[pairs]],
        reward_kind=np.array([kinds.setdefault(key, len(kinds)) for key in keys]),
        shortfall=np.array(list(map(float, shortfalls))) if shortfalls else np.zeros(len(graph.edge_child)),
        available=available_flags(world.model, states).ravel(),
    )
    rewards = tuple(key[0] if isinstance(key, tuple) else key for key in kinds)
    terms = sum(int(widths[level.source].max()) + 3 for level in graph.levels)
    chances = iter(graph.known_chances)
    known = [integer_weights([next(chances) for _ in own]) for own in graph.outcomes[len(graph.components) :]]
    most = 0 if is_product else _most_components(graph)
    return CompiledGraph(arrays, rewards, graph.end, terms, one_reward_kinds, shortfalls, known, most)


def _blocks(graph: DrawGraph, renumbered: Indices, *, simplify: bool) -> tuple[Indices, Indices]:
    """Each edge's child, and the blocks. `renumbered` is changed to send each node to the one that stands for it.

    In Strehl's models a draw with one outcome can be passed over, as its frequency is 1 whenever the pair is
    known. Nodes that then have the same children are merged, which proves many ties.
    """
    child, blocks, widths = np.zeros(len(graph.edge_child), np.uint32), [], np.diff(graph.first_cell).tolist()
    for level in graph.levels:
        child[level.edges] = renumbered[level.child]
        sources, places, counts = np.unique(level.source, return_index=True, return_counts=True)
        for source, place, count in zip(sources.tolist(), places.tolist(), counts.tolist(), strict=True):
            node, edge = level.nodes.start + place, level.edges.start + level.starts[place]
            children = different = child[edge : edge + count * widths[source]].reshape(count, -1)
            if simplify and widths[source] == 1:
                renumbered[node : node + count] = children[:, 0]
                continue
            if simplify and count > 1:
                different, number = np.unique(children, axis=0, return_inverse=True)
                children[: len(different)], renumbered[node : node + count] = different, node + number.ravel()
            blocks.append((source, node, len(different), edge))
    return child, np.array(blocks, np.uint32).reshape(-1, 4)


def _shortfalls(graph: DrawGraph) -> tuple[list[Fraction], list[Fraction], list[bool]]:
    """Each edge's shortfall, or none if no edge pays. By node: the most that a path pays, and whether they differ.

    Shortfalls all have one sign, so their sums lose no digits, whatever the rewards are.
    """
    shortfalls: list[Fraction] = []
    best, varies = [Fraction(0)] * graph.nodes, [False] * graph.nodes
    if graph.edge_reward.any():
        edges = list(zip(graph.edge_reward.tolist(), graph.edge_child.tolist(), strict=True))
        for node, (first, end) in enumerate(itertools.pairwise(graph.first_edge.tolist()), graph.end + 1):
            paid = [graph.rewards[reward] + best[child] for reward, child in edges[first:end]]
            best[node] = max(paid)
            shortfalls += [best[node] - each for each in paid]
            varies[node] = any(shortfalls[first:]) or any(varies[child] for _, child in edges[first:end])
    return shortfalls, best, varies


def _most_components(graph: DrawGraph) -> int:
    below: list[frozenset[int]] = [frozenset()] * (graph.end + 1)
    shared: dict[frozenset[int], frozenset[int]] = {}
    children, edges = graph.edge_child.tolist(), itertools.pairwise(graph.first_edge.tolist())
    for source, (first, end) in zip(graph.node_source.tolist(), edges, strict=True):
        own = frozenset([source] * (source < len(graph.components)))
        found = own.union(*(below[child] for child in children[first:end]))
        below.append(shared.setdefault(found, found))
    return max(map(len, below))


def _drawn_cells(world: World, graph: DrawGraph) -> Indices:
    tree, space, first = graph.tree, world.model.states, world.arrays.first
    positions, sizes = cache(space.positions), [variable.size for variable in space.variables]
    drawn = np.full((first[-1], len(graph.levels)), NO_CELL, np.uint32)

    @cache
    def cells_by_position(draw: VariableDraw, size: int) -> Integers:
        assert isinstance(draw.source, Component)
        source, cells = graph.number_of[draw.source], np.full(size, NO_CELL)
        for cell, outcome in enumerate(graph.outcomes[source], graph.first_cell[source]):
            cells[draw.position(outcome)] = cell
        return cells

    by_row = None if world.listed else np.array(list(map(positions, world.states)))
    for pair, (state, action) in enumerate(itertools.product(world.states, range(graph.actions))):
        own, row = drawn[first[pair] : first[pair + 1]], pair // graph.actions
        if (draws := tree.independent_draws(state, action)) is None:
            for cells, outcome in zip(own, world.outcomes(row, action), strict=True):
                seen = tree.observed(step_of(state, action, outcome))
                cells[: len(seen)] = [graph.cell(*each) for each in seen]
            continue
        # The next state shows each draw, so a pair's entries are done together.
        if by_row is None:
            after = np.array([positions(outcome.next_state) for outcome in world.outcomes(row, action)])
        else:
            after = by_row[world.arrays.successor[first[pair] : first[pair + 1]]]
        unknown = [variable for variable, draw in enumerate(draws) if isinstance(draw.source, Component)]
        for place, variable in enumerate(unknown):
            own[:, place] = cells_by_position(draws[variable], sizes[variable])[after[:, variable]]
    return drawn


class CountingRules(NamedTuple):
    """An algorithm's settings. The first four arrays are by factor.

    needed: the count from which a component takes part in the model.
    beta_kind: equal for equal betas, and -1 for a beta of 0.
    reward: by kind, less the top of the reward range. top_kind: the kind of that top, or -1.
    entry_kind, first_entry: the kind of reward of each entry of the `World`, and where each pair's entries start.
    reward_limit: how many of a pair's rewards are averaged, or 0 if none are.
    bonus_ends: a known pair has no bonus, as in f-IE0.
    """

    m: Integers
    needed: Integers
    beta: Floats
    beta_kind: Integers
    reward: Floats
    top_kind: int
    entry_kind: Integers
    first_entry: Integers
    reward_limit: int
    bonus_ends: bool
    least_tried: bool


class Counts(NamedTuple):
    """The first m_i samples of each component, and the model that they give.

    samples: by source, c_i. tally, chance: by cell, how often it was seen, and its frequency.
        A known law has its integer weights here, so that it reads like a full component.
    bonus: by source, beta_i / sqrt(c_i), or infinity while it takes no part in the model.
    seen, support: a source's cells that have a sample, listed from its first cell on, and how many they are.
    reward: by pair, the mean less the top reward, or infinity while there is none.
        A path that meets a component that is not full counts as paying the top.
    reward_kind: by pair. A mean of unequal samples has a negative kind of its own.
    reward_count, reward_tally: how many rewards were kept, by pair and by entry of the `World`.
    met: by pair, the components whose least count is its rank in a tie.
        The last source pads it, and has a count too large to matter.
    met_at: by state, the number of cells seen when `met` was listed for its pairs.
    node_walk, source_walk: the last walk that came to each draw and each source.
    total: by node, a common denominator of its paths' chances, or 0 if that would be too large.
    """

    samples: Integers
    tally: Integers
    chance: Floats
    bonus: Floats
    seen: Indices
    support: Integers
    reward: Floats
    reward_kind: Integers
    reward_count: Integers
    reward_tally: Integers
    clock: Integers
    met: Indices
    met_at: Integers
    node_walk: Integers
    source_walk: Integers
    total: Integers


def no_counts(shared: CompiledGraph, rules: CountingRules) -> Counts:
    """Before the first step."""
    graph = shared.arrays
    sources, cells, pairs = len(graph.first_cell), len(graph.cell_source), len(graph.root)
    counts = Counts(
        samples=np.zeros(sources, np.int64),
        tally=np.zeros(cells, np.int64),
        chance=np.zeros(cells),
        bonus=np.full(sources, math.inf),
        seen=np.arange(cells, dtype=np.uint32),
        support=np.zeros(sources, np.int64),
        reward=np.full(pairs, math.inf) if rules.reward_limit else rules.reward[graph.reward_kind],
        reward_kind=-2 - np.arange(pairs) if rules.reward_limit else graph.reward_kind,
        reward_count=np.zeros(pairs, np.int64),
        reward_tally=np.zeros(len(rules.entry_kind) if rules.reward_limit else 0, np.int64),
        clock=np.zeros(3, np.int64),
        met=graph.components if graph.is_product else np.zeros((pairs, shared.most_components), np.uint32),
        met_at=np.full(shared.end, -1),
        node_walk=np.zeros(len(graph.node_source), np.int64),
        source_walk=np.zeros(sources, np.int64),
        total=np.ones(shared.end + 1 + len(graph.node_source), np.int64),
    )
    counts.samples[-1] = LARGEST_COUNT
    for source, (weights, total) in enumerate(shared.known_laws, len(graph.factor)):
        own = slice(*graph.first_cell[source : source + 2])
        counts.samples[source], counts.support[source] = min(total, LARGEST_TOTAL), len(weights)
        counts.tally[own] = [min(weight, LARGEST_TOTAL) for weight in weights]
        counts.chance[own], counts.bonus[source] = [weight / total for weight in weights], 0.0
    if not graph.is_product:
        average_over_paths(graph, rules, counts)
    return counts


@inlined
def is_known(components: Indices, samples: Integers, m: Integers, pair: int) -> bool:
    """Whether every c_i of a pair of Strehl's model has reached m_i."""
    known = True
    for factor in range(components.shape[1]):
        known &= samples[components[pair, factor]] >= m[factor]
    return known


@inlined
def observe(
    graph: GraphArrays, rules: CountingRules, counts: Counts, pair: int, entry: int
) -> tuple[bool, bool]:
    """Keep what there is room for. Returns whether anything was kept, and whether the equations changed."""
    kept, changed, usable = False, False, True
    for place in range(graph.drawn.shape[1]):
        cell = graph.drawn[entry, place]
        if cell == NO_CELL:
            break
        source = graph.cell_source[cell]
        factor, count = graph.factor[source], counts.samples[source] + 1
        usable &= count >= rules.needed[factor]
        if count > rules.m[factor]:
            continue
        first = np.uint32(graph.first_cell[source])
        if counts.tally[cell] == 0:
            counts.seen[first + counts.support[source]] = cell
            counts.support[source] += 1
            counts.clock[CELLS_SEEN] += 1
        counts.tally[cell] += 1
        counts.samples[source], kept = count, True
        if count >= rules.needed[factor]:
            for each in range(first, first + counts.support[source]):
                counts.chance[counts.seen[each]] = counts.tally[counts.seen[each]] / count
            counts.bonus[source], changed = rules.beta[factor] / math.sqrt(count), True
    if counts.reward_count[pair] < rules.reward_limit:
        kind, kept = rules.entry_kind[entry], True
        counts.reward_tally[entry] += 1
        counts.reward_count[pair] += 1
        if counts.reward_count[pair] == 1:
            counts.reward[pair], counts.reward_kind[pair] = rules.reward[kind], kind
            changed |= usable
        elif kind != counts.reward_kind[pair]:
            # Summed afresh, as the error of a running mean would grow with the count.
            total = 0.0
            for each in range(rules.first_entry[pair], rules.first_entry[pair + 1]):
                total += counts.reward_tally[each] * rules.reward[rules.entry_kind[each]]
            counts.reward[pair], counts.reward_kind[pair] = total / counts.reward_count[pair], -2 - pair
            changed |= usable
    counts.clock[VERSION] += changed
    return kept, changed


@compiled
def average_over_paths(graph: GraphArrays, rules: CountingRules, counts: Counts) -> None:
    """Work out `counts.reward` and `counts.total` from the full components, for a model that is not Strehl's."""
    # By node: the chance that a path from it comes to a leaf, and the mean shortfall of such paths, times that.
    finishes, short = np.zeros(len(counts.total)), np.zeros(len(counts.total))
    leaves = len(counts.total) - len(graph.node_source)
    finishes[:leaves] = 1.0
    for draw, source in enumerate(graph.node_source):
        if counts.bonus[source] < math.inf:
            node, first, common = leaves + draw, graph.first_cell[source], 1
            for cell in counts.seen[first : first + counts.support[source]]:
                edge = graph.first_edge[draw] + cell - first
                child, chance = graph.child[edge], counts.chance[cell]
                short[node] += chance * (short[child] + finishes[child] * graph.shortfall[edge])
                if finishes[child] > 0:
                    finishes[node] += max(chance * finishes[child], _LEAST_CHANCE)
                common *= counts.total[child] // max(math.gcd(common, counts.total[child]), 1)
                common *= common < LARGEST_TOTAL
            fits = float(common) * counts.samples[source] < LARGEST_TOTAL
            counts.total[node] = common * counts.samples[source] if fits else 0
    for pair, root in enumerate(graph.root):
        mean = finishes[root] * rules.reward[graph.reward_kind[pair]] - short[root]
        counts.reward[pair] = mean if finishes[root] > 0 else math.inf


@lean
def list_components_met(
    graph: GraphArrays, counts: Counts, state: int, actions: int, stack: Integers
) -> None:
    """Fill `counts.met` for a state's pairs, with the components that the outcomes seen so far lead to."""
    leaves, met = len(counts.total) - len(graph.node_source), counts.met
    for pair in range(state * actions, (state + 1) * actions):
        counts.clock[_WALKS] += 1
        walk, listed, waiting = counts.clock[_WALKS], 0, 1
        stack[0, 0] = graph.root[pair]
        while waiting:
            waiting -= 1
            draw = stack[waiting, 0] - leaves
            if draw < 0 or counts.node_walk[draw] == walk:
                continue
            source = graph.node_source[draw]
            if source < len(graph.factor) and counts.source_walk[source] != walk:
                met[pair, listed], listed = source, listed + 1
            counts.node_walk[draw] = counts.source_walk[source] = walk
            first = graph.first_cell[source]
            for place in range(first, first + counts.support[source]):
                stack[waiting, 0] = graph.child[graph.first_edge[draw] + counts.seen[place] - first]
                waiting += 1
        for place in range(listed, met.shape[1]):
            met[pair, place] = len(counts.samples) - 1
    counts.met_at[state] = counts.clock[CELLS_SEEN]


@dataclass(frozen=True)
class ExactSettings:
    """What `CountingRules` rounds. beta: empty for f-Rmax. grid: a bonus is rounded up to a multiple of it."""

    gamma: Fraction
    max_value: Fraction
    clip: bool
    beta: tuple[Fraction, ...]
    grid: Fraction


class ExactPlan:
    """The exact Q values that the `counts` of one run give as they grow, for choices that floats leave open."""

    def __init__(
        self, settings: ExactSettings, graph: CompiledGraph, rules: CountingRules, counts: Counts
    ) -> None:
        self._settings, self._graph, self._rules, self._counts = settings, graph, rules, counts
        self._planner = ExactPlanner(settings.gamma, settings.max_value if settings.clip else None)
        self._below: dict[int, tuple[Row, Fraction]] = {}
        self._rows: dict[int, tuple[object, Row]] = {}
        self._version = -1

    def q_values(self, state: int) -> tuple[Fraction, ...]:
        """Q(state, .). An unavailable action has that of its stand-in."""
        if self._version != self._counts.clock[VERSION]:
            self._version, self._below = self._counts.clock[VERSION], {}
            self._planner.forget()
        return self._planner.q_values(state, self._rows_of)

    def _rows_of(self, state: int) -> Sequence[Row]:
        stop_if_asked()
        actions = len(self._graph.arrays.root) // self._graph.end
        available = self._graph.arrays.available[state * actions : (state + 1) * actions]
        own = np.where(available, np.arange(actions), available.argmax())
        return [self._row(state * actions + action) for action in own.tolist()]

    def _row(self, pair: int) -> Row:
        graph, counts = self._graph.arrays, self._counts
        if max(counts.reward[pair], counts.bonus[graph.components[pair]].max(initial=0)) == math.inf:
            return Row(self._settings.max_value)
        samples = counts.samples[graph.components[pair]].tolist()
        inputs = (samples, int(counts.reward_count[pair])) if graph.is_product else self._version
        if pair not in self._rows or self._rows[pair][0] != inputs:
            row, stops = self._paths(int(graph.root[pair]))
            reward = self._reward(pair)
            # Sums of fractions are most of a row's cost, and these terms are usually 0.
            if self._settings.beta:
                reward += self._bonus(samples)
            if row.reward or stops:
                reward += row.reward + stops * (self._settings.max_value - reward)
            self._rows[pair] = inputs, row._replace(reward=reward)
        return self._rows[pair][1]

    def _bonus(self, samples: list[int]) -> Fraction:
        beta, grid = self._settings.beta, self._settings.grid
        if self._rules.bonus_ends and (samples >= self._rules.m).all():
            return Fraction(0)
        return grid * ceiling_of_root(max((b / grid) ** 2 / c for b, c in zip(beta, samples, strict=True)))

    def _reward(self, pair: int) -> Fraction:
        rules, counts, rewards = self._rules, self._counts, self._graph.rewards
        if not rules.reward_limit:
            return rewards[int(counts.reward_kind[pair])]
        entries = range(*rules.first_entry[pair : pair + 2])
        total = sum(int(counts.reward_tally[each]) * rewards[rules.entry_kind[each]] for each in entries)
        return Fraction(total, int(counts.reward_count[pair]))

    def _paths(self, node: int) -> tuple[Row, Fraction]:
        """A row for the paths from `node` that come to a leaf, and the chance of the others."""
        graph, counts, draw = self._graph.arrays, self._counts, node - self._graph.end - 1
        if draw < 0:
            return Row(Fraction(0), (node,), (1,)) if draw < -1 else Row(Fraction(0)), Fraction(0)
        if node not in self._below:
            source = graph.node_source[draw]
            if counts.bonus[source] == math.inf:
                return Row(Fraction(0)), Fraction(1)
            weights = counts.tally[slice(*graph.first_cell[source : source + 2])].tolist()
            if source >= len(graph.factor):
                weights = self._graph.known_laws[source - len(graph.factor)][0]
            parts = []
            for edge, weight in enumerate(weights, graph.first_edge[draw]):
                if weight:
                    row, stops = self._paths(int(graph.child[edge]))
                    if self._graph.shortfalls:
                        row = row._replace(reward=row.reward - (1 - stops) * self._graph.shortfalls[edge])
                    parts.append((weight, row, stops))
            self._below[node] = mixture(parts, sum(weights))
        return self._below[node]
