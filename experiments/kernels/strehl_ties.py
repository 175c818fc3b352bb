"""Proofs that two Q values are exactly equal. Floats cannot give one, and solving exactly is slow.

States are put in groups of equal value. One group is worth Vmax. In each other group, all the actions that may
be best have the same reward, bonus and chance of reaching each group. The greatest difference of values within
a group is then at most gamma times itself, and so is 0. Floats only propose the groups.
"""

import math
from typing import NamedTuple

import numpy as np

from pacmdp.experiments.kernels.compiling import compiled, lean
from pacmdp.experiments.kernels.strehl_counts import TOP_REWARD, Counts, Rules, is_known
from pacmdp.experiments.kernels.strehl_layout import Layout
from pacmdp.experiments.world import Floats, Integers

# The product of two of these fits in 64 bits.
_LARGEST_TOTAL = 2**31
_AT_VMAX = -2


class Groups(NamedTuple):
    """Both arrays have two more places than there are states: -2 for Vmax, and -1 for the end of an episode.

    group: by state, the place that stands for its group. balance: scratch space, all 0 between uses.
    """

    group: Integers
    balance: Integers


@compiled
def same_payment(layout: Layout, rules: Rules, counts: Counts, one: int, other: int) -> bool:
    """True only if the two pairs have exactly the same reward and bonus."""
    if counts.reward_kind[one] != counts.reward_kind[other]:
        return False
    components, samples = layout.components, counts.samples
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
def _total(layout: Layout, counts: Counts, pair: int) -> int:
    """The product of the pair's counts, or 0 if that is too large."""
    total = 1.0
    for factor in range(layout.components.shape[1]):
        total *= counts.samples[layout.components[pair, factor]]
    return int(total) if total < _LARGEST_TOTAL else 0


@lean
def _add_weights(layout: Layout, counts: Counts, groups: Groups, pair: int, times: int) -> int:
    """Add `times` each successor's weight to its group's balance. Returns the sum of the weights."""
    found = 0
    for move in range(layout.first_move[pair], layout.first_move[pair + 1]):
        weight = 1
        for factor in range(layout.components.shape[1]):
            cell = layout.first_cell[layout.components[pair, factor]]
            while layout.cell_value[cell] != layout.samples[layout.move_shown[move], factor]:
                cell += 1
            weight *= counts.tally[cell]
            if weight == 0:
                break
        groups.balance[groups.group[layout.move_successor[move]]] += times * weight
        found += weight
    return found


@lean
def _clear(layout: Layout, groups: Groups, pair: int) -> bool:
    """Whether the groups that the pair can reach were in balance. They are afterwards."""
    level = True
    for move in range(layout.first_move[pair], layout.first_move[pair + 1]):
        group = groups.group[layout.move_successor[move]]
        level &= groups.balance[group] == 0
        groups.balance[group] = 0
    return level


@lean
def are_tied(
    layout: Layout, rules: Rules, counts: Counts, base: Floats, groups: Groups, one: int, other: int
) -> bool:
    """True only if the two pairs have the same Q, given that each group has one value."""
    if base[one] == math.inf or base[other] == math.inf:
        return bool(base[one] == base[other])
    if not same_payment(layout, rules, counts, one, other):
        return False
    if layout.root[one] == layout.root[other]:
        return True
    mine, theirs = _total(layout, counts, one), _total(layout, counts, other)
    if mine == 0 or theirs == 0:
        return False
    tied = _add_weights(layout, counts, groups, one, theirs) == mine
    tied &= _add_weights(layout, counts, groups, other, -mine) == theirs
    tied &= _clear(layout, groups, one)
    return _clear(layout, groups, other) and tied


@lean
def keeps_vmax(layout: Layout, counts: Counts, groups: Groups, pair: int) -> bool:
    """True only if the pair pays the top reward, and leads only to states that are worth Vmax."""
    if counts.reward_kind[pair] != TOP_REWARD:
        return False
    total = _total(layout, counts, pair)
    if total == 0:
        return False
    _add_weights(layout, counts, groups, pair, 1)
    keeps = groups.balance[_AT_VMAX] == total
    _clear(layout, groups, pair)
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
    layout: Layout,
    rules: Rules,
    counts: Counts,
    base: Floats,
    q: Floats,
    error: float,
    clipped: bool,
    groups: Groups,
) -> None:
    """`q` is by pair, less Vmax and before clipping, and is within `error`."""
    group = groups.group
    states = len(group) - 2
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
                    holds = holds or base[pair] == math.inf or keeps_vmax(layout, counts, groups, pair)
            elif first != state:
                for member in (first, state):
                    for pair in range(member * actions, (member + 1) * actions):
                        if holds and pair != leader[first] and q[pair] >= best[member] - 2 * error:
                            holds = are_tied(layout, rules, counts, base, groups, leader[first], pair)
            if not holds:
                group[state], changed = state, True
