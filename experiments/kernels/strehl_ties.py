"""Proofs that two Q values are exactly equal. Floats cannot give one, and solving exactly is slow.

States are put in groups of equal value. One group is worth Vmax. In each other group, all the actions that may
be best have the same reward, bonus and chance of reaching each group. The greatest difference of values within
a group is then at most gamma times itself, and so is 0. Floats only propose the groups.
"""

import math
from typing import NamedTuple

import numpy as np

from pacmdp.experiments.kernels.compiling import compiled, lean
from pacmdp.experiments.kernels.strehl_model import (
    LARGEST_TOTAL,
    CountingRules,
    Counts,
    GraphArrays,
    is_known,
)
from pacmdp.reference.planning.float_solver import Floats, Integers

# Two more groups: the states that are worth Vmax, and the paths that meet a component with too few samples.
_AT_VMAX, _STOPPED = -1, -2


class Groups(NamedTuple):
    """group: by state, and last for the end of an episode, the state that stands for its group.

    balance: by group, scratch space that is all 0 between uses. stack: scratch space for (node, weight) rows.
    """

    group: Integers
    balance: Integers
    stack: Integers


@compiled
def same_payment(graph: GraphArrays, rules: CountingRules, counts: Counts, one: int, other: int) -> bool:
    """True only if the two pairs have exactly the same reward and bonus."""
    if counts.reward_kind[one] != counts.reward_kind[other]:
        return False
    components, samples = graph.components, counts.samples
    if rules.bonus_ends:
        known = is_known(components, samples, rules.m, one)
        if known != is_known(components, samples, rules.m, other):
            return False
        if known:
            return True
    for factor in range(len(rules.m)):
        if rules.beta_kind[factor] >= 0:
            # Among factors with one beta, the least count gives the bonus.
            mine = theirs = rules.m.max()
            for alike in range(len(rules.m)):
                if rules.beta_kind[alike] == rules.beta_kind[factor]:
                    mine = min(mine, samples[components[one, alike]])
                    theirs = min(theirs, samples[components[other, alike]])
            if mine != theirs:
                return False
    return True


@lean
def _total(graph: GraphArrays, counts: Counts, pair: int) -> int:
    """A common denominator of the chances of the pair's paths, or 0 if that is too large."""
    total = float(counts.total[graph.root[pair]])
    for factor in range(graph.components.shape[1]):
        source = graph.components[pair, factor]
        if graph.first_cell[source + 1] - graph.first_cell[source] > 1:
            total *= counts.samples[source]
    return int(total) if total < LARGEST_TOTAL else 0


@lean
def _spread(graph: GraphArrays, counts: Counts, groups: Groups, pair: int, weight: int) -> int:
    """Share `weight`, a multiple of the pair's `_total`, among the groups that it leads to, by their chances.

    Returns the change in the number of groups whose balance is not 0.
    """
    stack, balance, waiting, change = groups.stack, groups.balance, 1, 0
    stack[0, 0], stack[0, 1] = graph.root[pair], weight
    while waiting:
        waiting -= 1
        node, weight = stack[waiting, 0], stack[waiting, 1]
        draw = node - len(groups.group)
        if draw < 0 or counts.bonus[graph.node_source[draw]] == math.inf:
            group = groups.group[node] if draw < 0 else _STOPPED
            change += int(balance[group] == 0) - int(balance[group] == -weight)
            balance[group] += weight
            continue
        source = graph.node_source[draw]
        first, share = graph.first_cell[source], weight // counts.samples[source]
        for place in range(first, first + counts.support[source]):
            cell = counts.seen[place]
            stack[waiting, 0] = graph.child[graph.first_edge[draw] + cell - first]
            stack[waiting, 1] = share * counts.tally[cell]
            waiting += 1
    return change


@lean
def are_tied(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    base: Floats,
    groups: Groups,
    one: int,
    other: int,
) -> bool:
    """True only if the two pairs have the same Q, given that each group has one value."""
    if base[one] == math.inf or base[other] == math.inf:
        return bool(base[one] == base[other])
    if not same_payment(graph, rules, counts, one, other):
        return False
    if graph.root[one] == graph.root[other]:
        return True
    weight = _total(graph, counts, one) * _total(graph, counts, other)
    if weight == 0:
        return False
    if _spread(graph, counts, groups, one, weight) + _spread(graph, counts, groups, other, -weight) == 0:
        return True
    _spread(graph, counts, groups, one, -weight)
    _spread(graph, counts, groups, other, weight)
    return False


@lean
def keeps_vmax(graph: GraphArrays, rules: CountingRules, counts: Counts, groups: Groups, pair: int) -> bool:
    """True only if the pair pays the top reward, and leads only to what is worth Vmax."""
    total = _total(graph, counts, pair)
    if counts.reward_kind[pair] != rules.top_kind or total == 0:
        return False
    _spread(graph, counts, groups, pair, total)
    keeps = groups.balance[_AT_VMAX] + groups.balance[_STOPPED] == total
    _spread(graph, counts, groups, pair, -total)
    return bool(keeps)


@compiled
def _propose(best: Floats, error: float, group: Integers) -> None:
    """Join each lone state to the first of about its value, which a hash table of rounded values finds."""
    size = 2 * len(best) + 1
    firsts = np.full(size, -1)
    for state in range(len(best)):
        if group[state] == state and abs(best[state]) < error * 2.0**60:
            place = int(-best[state] / (8 * error)) % size
            while firsts[place] >= 0 and abs(best[firsts[place]] - best[state]) > 2 * error:
                place = (place + 1) % size
            if firsts[place] < 0:
                firsts[place] = state
            group[state] = firsts[place]


@compiled
def find_groups(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    base: Floats,
    q: Floats,
    error: float,
    clipped: bool,
    groups: Groups,
) -> None:
    """`q` is by pair, less Vmax and before clipping, and is within `error`."""
    group = groups.group
    states = len(group) - 1
    actions = len(q) // states
    best, leader = np.empty(states), np.arange(0, len(q), actions)
    for state in range(states):
        for pair in range(state * actions, (state + 1) * actions):
            leader[state] = pair if q[pair] > q[leader[state]] else leader[state]
        best[state] = q[leader[state]]
        group[state] = _AT_VMAX if clipped and best[state] >= -error else state
    _propose(best, error, group)
    changed = True
    while changed:
        changed = False
        for state in range(states):
            first, holds = group[state], True
            if first == _AT_VMAX:
                holds = best[state] >= error
                for pair in range(state * actions, (state + 1) * actions):
                    holds = holds or base[pair] == math.inf or keeps_vmax(graph, rules, counts, groups, pair)
            elif first != state:
                for member in (first, state):
                    for pair in range(member * actions, (member + 1) * actions):
                        if holds and pair != leader[first] and q[pair] >= best[member] - 2 * error:
                            holds = are_tied(graph, rules, counts, base, groups, leader[first], pair)
            if not holds:
                group[state], changed = state, True
