"""Warm-started value iteration for compiled f-Rmax and f-IE, carried only as far as the next action needs.

Values are stored less Vmax, so that an unknown pair and a clipped one are both exactly 0. A sweep bounds the
error of every Q, rounding included. Sweeping stops once that leaves no doubt of the action. If doubt remains
that no proof of a tie removes, the caller decides exactly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.compiling import compiled, inlined, lean
from pacmdp.experiments.kernels.strehl_model import (
    LARGEST_COUNT,
    VERSION,
    CompiledGraph,
    CountingRules,
    Counts,
    GraphArrays,
    Indices,
    is_known,
)
from pacmdp.experiments.kernels.strehl_ties import Groups, are_tied, find_groups, keeps_vmax, same_payment
from pacmdp.reference.planning.float_solver import Floats, Integers

# The places in `Plan.sizes` and `Plan.bounds`.
_STATES, _BLOCKS, _UNKNOWN, _SWEEPS_SINCE_CHANGE, _GROUPED_AT, SWEEPS = range(6)
_SHIFT, _ERROR, _ROUNDING = range(3)
IN_DOUBT = -1
# Past this many sweeps of one plan, solving exactly is likely to be quicker.
_MOST_SWEEPS = 20_000


class BackupRule(NamedTuple):
    """The constants of Q = min(ceiling, R - top + bonus + gamma T^ V), where `top` is the greatest reward.

    horizon: gamma / (1 - gamma). accuracy: the error allowed in a recorded Q. It decides no action.
    relative_error, fixed_error: a backup is off by at most the first times the largest value, plus the second.
    """

    actions: int
    gamma: float
    horizon: float
    ceiling: float
    accuracy: float
    relative_error: float
    fixed_error: float
    can_end: bool
    max_value: float


class Plan(NamedTuple):
    """A plan in the making.

    value: by node. base: by pair, R - top + bonus, or infinity if it is unknown, or minus that if unavailable.
    q: by pair, before clipping. With the shift in `bounds` added, it is within the error in `bounds`.
    is_open: by state, whether sweeps cover it. The others are held at Vmax, or the plan is out of date.
    states, blocks: those that a sweep visits, as many as `sizes` says. in_use: by source, scratch space.
    proved_at: by pair, the last version of the equations in which it was proved to be a best action.
    """

    value: Floats
    base: Floats
    q: Floats
    is_open: NDArray[np.bool_]
    states: Indices
    blocks: Indices
    in_use: NDArray[np.bool_]
    proved_at: Integers
    sizes: Integers
    bounds: Floats
    groups: Groups


def first_plan(shared: CompiledGraph, backup: BackupRule) -> Plan:
    """Every state is worth Vmax, and the end of an episode 0."""
    graph, states = shared.arrays, shared.end
    pairs, value = len(graph.root), np.zeros(states + 1 + len(graph.node_source))
    value[states] = -backup.max_value
    return Plan(
        value=value,
        base=np.zeros(pairs),
        q=np.zeros(pairs),
        is_open=np.zeros(states, np.bool_),
        states=np.zeros(states, np.uint32),
        blocks=np.zeros(len(graph.blocks), np.uint32),
        in_use=np.zeros(len(graph.first_cell), np.bool_),
        proved_at=np.full(pairs, -1),
        sizes=np.zeros(6, np.int64),
        bounds=np.zeros(3),
        groups=Groups(
            np.arange(states + 1), np.zeros(states + 3, np.int64), np.zeros((shared.terms + 1, 2), np.int64)
        ),
    )


@inlined
def forget(is_open: NDArray[np.bool_]) -> None:
    """The equations have changed. The values stay, to start the next search."""
    for state in range(len(is_open)):
        is_open[state] = False


@lean
def _prepare(
    graph: GraphArrays, rules: CountingRules, counts: Counts, backup: BackupRule, plan: Plan, asked: int
) -> None:
    """Work out each pair's `base`, and list what a sweep must visit."""
    components, actions, in_use = graph.components, backup.actions, plan.in_use
    states = unknown = 0
    for state in range(len(plan.is_open)):
        is_open = True
        for pair in range(state * actions, (state + 1) * actions):
            bonus = 0.0
            for factor in range(components.shape[1]):
                bonus = max(bonus, counts.bonus[components[pair, factor]])
            if rules.bonus_ends and is_known(components, counts.samples, rules.m, pair):
                bonus = 0.0
            plan.base[pair] = counts.reward[pair] + bonus if graph.available[pair] else -math.inf
            if plan.base[pair] == math.inf:
                unknown = 1
                if backup.ceiling == 0 and state != asked:
                    is_open = False
                    break
        plan.is_open[state] = is_open
        if is_open:
            plan.states[states] = state
            states += 1
            if components.shape[1] == 1:
                for pair in range(state * actions, (state + 1) * actions):
                    in_use[components[pair, 0]] = True
    used = 0
    for block in range(len(graph.blocks)):
        source = graph.blocks[block, 0]
        # With several factors, nearly every component is shared with some open state.
        if (in_use[source] or components.shape[1] != 1) and counts.bonus[source] < math.inf:
            plan.blocks[used] = block
            used += 1
        unknown |= not graph.is_product and counts.bonus[source] == math.inf
        in_use[source] = False
    plan.sizes[_STATES], plan.sizes[_BLOCKS], plan.sizes[_UNKNOWN] = states, used, unknown
    plan.sizes[_SWEEPS_SINCE_CHANGE] = plan.sizes[_GROUPED_AT] = 0
    plan.bounds[_ERROR] = math.inf


@inlined
def _expect(graph: GraphArrays, counts: Counts, plan: Plan) -> None:
    """T^ V at each node, from the leaves up. A node whose component has too few samples stays at Vmax."""
    value, child, blocks = plan.value, graph.child, graph.blocks
    for place in range(plan.sizes[_BLOCKS]):
        block = plan.blocks[place]
        source, node, nodes = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        first = graph.first_cell[source]
        width = np.uint64(graph.first_cell[source + 1] - first)
        for each in range(first, first + counts.support[source]):
            cell = counts.seen[each]
            chance, edge = counts.chance[cell], np.uint64(blocks[block, 3] + cell - first)
            for k in range(nodes):
                earlier = value[node + k] if each > first else 0.0
                value[node + k] = earlier + chance * value[child[edge + k * width]]


@lean
def _sweep(graph: GraphArrays, counts: Counts, backup: BackupRule, plan: Plan) -> None:
    """Back up every open state at once, and bound the error that is left."""
    _expect(graph, counts, plan)
    value, q, base, gamma, actions = plan.value, plan.q, plan.base, backup.gamma, backup.actions
    states = plan.states[: plan.sizes[_STATES]]
    for state in states:
        for pair in range(state * actions, (state + 1) * actions):
            q[pair] = base[pair] + gamma * value[graph.root[pair]] if base[pair] < math.inf else 0.0
    low, high, greatest = math.inf, -math.inf, -math.inf
    largest = abs(value[len(plan.is_open)]) if backup.can_end else 0.0
    for state in states:
        best = -math.inf
        for pair in range(state * actions, (state + 1) * actions):
            best = max(best, q[pair])
        best = min(best, backup.ceiling)
        low, high, greatest = (
            min(low, best - value[state]),
            max(high, best - value[state]),
            max(greatest, best),
        )
        largest = max(largest, abs(best), abs(value[state]))
        value[state] = best
    horizon, shift, error = backup.horizon, 0.0, max(high, -low)
    # Only the values count here. A large penalty is rounded coarsely, but matters only where it is nearly best.
    rounding = (backup.relative_error * largest + backup.fixed_error) * (1 + horizon)
    if (
        not (backup.can_end or plan.sizes[_UNKNOWN])
        and greatest + horizon * max(high, 0.0) + rounding < backup.ceiling
    ):
        # No value is pinned, so MacQueen's bounds hold, and the part of the change that all share is summed at once.
        shift, error = horizon * (low + high) / 2, (high - low) / 2
        for state in states:
            value[state] += shift
    plan.bounds[_SHIFT], plan.bounds[_ROUNDING] = shift, rounding
    plan.bounds[_ERROR] = horizon * error + rounding
    plan.sizes[_SWEEPS_SINCE_CHANGE] += 1
    plan.sizes[SWEEPS] += 1


@inlined
def _is_final(bounds: Floats, sizes: Integers) -> bool:
    """Whether more sweeps are of no use."""
    return bool(bounds[_ERROR] <= 2 * bounds[_ROUNDING] or sizes[_SWEEPS_SINCE_CHANGE] >= _MOST_SWEEPS)


@inlined
def _q(q: Floats, base: Floats, pair: int, shift: float, ceiling: float) -> float:
    return min(q[pair] + shift, ceiling) if base[pair] < math.inf else 0.0


@compiled
def _group(graph: GraphArrays, rules: CountingRules, counts: Counts, backup: BackupRule, plan: Plan) -> None:
    """Find the states of equal value, at most once for each doubling of the sweeps, and once at the end."""
    sweeps, last = plan.sizes[_SWEEPS_SINCE_CHANGE], plan.sizes[_GROUPED_AT]
    if sweeps >= 2 * last or (sweeps > last and _is_final(plan.bounds, plan.sizes)):
        q = np.zeros(len(plan.q))
        for pair in range(len(q)):
            if plan.is_open[pair // backup.actions]:
                q[pair] = _q(plan.q, plan.base, pair, plan.bounds[_SHIFT], math.inf)
            else:
                q[pair] = math.inf  # Clipped to Vmax, whatever the error.
        error, clipped = plan.bounds[_ERROR], backup.ceiling == 0
        find_groups(graph, rules, counts, plan.base, q, error, clipped, plan.groups)
        plan.sizes[_GROUPED_AT] = sweeps


@inlined
def _contest(
    q: Floats, base: Floats, bounds: Floats, ceiling: float, first: int, rank: Integers
) -> tuple[int, float, bool]:
    """Of the actions that may be best, the one that wins a tie; a lower bound on its Q; and whether it is best."""
    low, high = bounds[_SHIFT] - bounds[_ERROR], bounds[_SHIFT] + bounds[_ERROR]
    assured, chosen = -math.inf, -1
    for action in range(len(rank)):
        assured = max(assured, _q(q, base, first + action, low, ceiling))
    for action in range(len(rank)):
        if _q(q, base, first + action, high, ceiling) >= assured and (
            chosen < 0 or rank[action] < rank[chosen]
        ):
            chosen = action
    least, wins = _q(q, base, first + chosen, low, ceiling), True
    for action in range(len(rank)):
        wins &= action == chosen or _q(q, base, first + action, high, ceiling) <= least
    return chosen, least, wins


@lean
def _ties_with_rivals(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    plan: Plan,
    own: int,
    least: float,
) -> bool:
    """True only if no other action of the state beats the pair `own`, whose Q is at least `least`."""
    base, error, first = plan.base, plan.bounds[_ERROR], own - own % backup.actions
    for pair in range(first, first + backup.actions):
        if pair == own or _q(plan.q, base, pair, plan.bounds[_SHIFT] + error, backup.ceiling) <= least:
            continue
        same_sum = graph.root[pair] == graph.root[own] and max(base[pair], base[own]) < math.inf
        if same_sum and same_payment(graph, rules, counts, own, pair):
            continue
        if error > backup.accuracy and not _is_final(plan.bounds, plan.sizes):
            return False
        _group(graph, rules, counts, backup, plan)
        if backup.ceiling == 0 and keeps_vmax(graph, rules, counts, plan.groups, own):
            return True
        if not are_tied(graph, rules, counts, base, plan.groups, own, pair):
            return False
    return True


@inlined
def _rank_actions(
    met: Indices,
    samples: Integers,
    available: NDArray[np.bool_],
    least_tried: bool,
    first: int,
    rank: Integers,
) -> int:
    """Fill `rank` for the pairs from `first` on, and return the action that would win a tie of all."""
    favourite, lowest = 0, LARGEST_COUNT + 1
    for action in range(len(rank)):
        fewest, pair = LARGEST_COUNT if least_tried else 0, np.uint64(first + action)
        for place in range(met.shape[1]):
            fewest = min(fewest, samples[met[pair, place]])
        rank[action] = fewest
        if fewest < lowest and available[pair]:
            favourite, lowest = action, fewest
    return favourite


@lean
def choose(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    plan: Plan,
    state: int,
    rank: Integers,
) -> int:
    """The agent's action, or `IN_DOUBT`. `rank` is filled with each action's rank in a tie."""
    first = state * backup.actions
    favourite = first + _rank_actions(
        counts.met, counts.samples, graph.available, rules.least_tried, first, rank
    )
    bonus = counts.reward[favourite]
    for factor in range(graph.components.shape[1]):
        bonus = max(bonus, counts.bonus[graph.components[favourite, factor]])
    if bonus == math.inf and backup.ceiling == 0:
        return favourite - first  # Nothing beats Vmax, and it wins every tie.
    if not plan.is_open[state]:
        _prepare(graph, rules, counts, backup, plan, state)
    while True:
        error = plan.bounds[_ERROR]
        if error < math.inf:
            chosen, least, wins = _contest(plan.q, plan.base, plan.bounds, backup.ceiling, first, rank)
            if wins or plan.proved_at[first + chosen] == counts.clock[VERSION]:
                return chosen
            is_final = _is_final(plan.bounds, plan.sizes)
            # A proof of a tie is slow, so it is tried only now and then.
            if (is_final or plan.sizes[_SWEEPS_SINCE_CHANGE] % 8 == 1) and _ties_with_rivals(
                graph, rules, counts, backup, plan, first + chosen, least
            ):
                plan.proved_at[first + chosen] = counts.clock[VERSION]
                return chosen
            if is_final:
                return IN_DOUBT
        _sweep(graph, counts, backup, plan)


@lean
def write_q(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    plan: Plan,
    state: int,
    out: Floats,
) -> bool:
    """Q(state, .) less Vmax. Returns whether floats reached the accuracy."""
    if not plan.is_open[state]:
        _prepare(graph, rules, counts, backup, plan, state)
    while plan.bounds[_ERROR] > backup.accuracy:
        if _is_final(plan.bounds, plan.sizes):
            return False
        _sweep(graph, counts, backup, plan)
    for action in range(backup.actions):
        pair = state * backup.actions + action
        out[action] = _q(plan.q, plan.base, pair, plan.bounds[_SHIFT], backup.ceiling)
    return True
