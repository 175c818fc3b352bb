"""What compiled f-Rmax and f-IE keep of their experience."""

import math
from typing import NamedTuple

import numpy as np

from pacmdp.experiments.kernels.compiling import inlined
from pacmdp.experiments.kernels.strehl_layout import Indices, Layout
from pacmdp.experiments.world import Floats, Integers

# Equal rewards are of one kind, and this is the kind of the greatest that the range allows.
TOP_REWARD = 0


class Rules(NamedTuple):
    """An algorithm's settings. The first four arrays are by factor.

    needed: the count from which a component takes part in the model.
    reward_limit: how many of a pair's rewards are kept, or 0 if rewards are known.
    beta_kind: equal for equal betas, and -1 for a beta of 0.
    reward: by kind, less the top reward. mean_kind, entry_kind: by pair, and by entry of the `World`.
    """

    m: Integers
    needed: Integers
    beta: Floats
    beta_kind: Integers
    reward: Floats
    mean_kind: Integers
    entry_kind: Integers
    first_entry: Integers
    reward_limit: int
    bonus_ends: bool
    least_tried: bool


class Counts(NamedTuple):
    """The first m_i samples of each component, and each pair's first rewards.

    samples: by component, c_i. tally: by cell, how often it was seen.
    bonus: by component, beta_i / sqrt(c_i), or infinity while it takes no part in the model.
    seen, kinds: a component's cells that have a sample, from its first cell on, and how many they are.
    reward: by pair, the mean less the top reward, or infinity while there is none.
    reward_kind: by pair, the mean's kind. A mean of unequal rewards has a negative one of its own.
    reward_tally: by entry of the `World`, how often its reward was kept.
    """

    samples: Integers
    bonus: Floats
    tally: Integers
    seen: Indices
    kinds: Integers
    reward: Floats
    reward_count: Integers
    reward_kind: Integers
    reward_tally: Integers


def no_counts(layout: Layout, rules: Rules) -> Counts:
    """Before the first step."""
    components, cells, pairs = len(layout.first_cell) - 1, len(layout.cell_value), len(layout.root)
    return Counts(
        samples=np.zeros(components, np.int64),
        bonus=np.full(components, math.inf),
        tally=np.zeros(cells, np.int64),
        seen=np.zeros(cells, np.uint32),
        kinds=np.zeros(components, np.int64),
        reward=np.full(pairs, math.inf) if rules.reward_limit else rules.reward[rules.mean_kind],
        reward_count=np.zeros(pairs, np.int64),
        reward_kind=-1 - np.arange(pairs) if rules.reward_limit else rules.mean_kind,
        reward_tally=np.zeros(len(rules.entry_kind) if rules.reward_limit else 0, np.int64),
    )


@inlined
def is_known(components: Indices, count: Integers, m: Integers, pair: int) -> bool:
    """Whether every c_i has reached m_i."""
    known = True
    for factor in range(len(m)):
        known &= count[components[pair, factor]] >= m[factor]
    return known


@inlined
def observe(layout: Layout, rules: Rules, counts: Counts, pair: int, entry: int) -> bool:
    """Keep what there is room for, and say whether the equations have changed."""
    changed, usable = False, True
    for factor in range(len(rules.m)):
        component = layout.components[pair, factor]
        count = counts.samples[component] + 1
        usable &= count >= rules.needed[factor]
        if count > rules.m[factor]:
            continue
        cell = first = layout.first_cell[component]
        while layout.cell_value[cell] != layout.samples[layout.shown[entry], factor]:
            cell += 1
        if counts.tally[cell] == 0:
            counts.seen[first + counts.kinds[component]] = cell
            counts.kinds[component] += 1
        counts.tally[cell] += 1
        counts.samples[component] = count
        if count >= rules.needed[factor]:
            counts.bonus[component] = rules.beta[factor] / math.sqrt(count)
            changed = True
    kept = counts.reward_count[pair]
    if kept < rules.reward_limit:
        kind = rules.entry_kind[entry]
        counts.reward_tally[entry] += 1
        counts.reward_count[pair] = kept + 1
        if kept == 0:
            counts.reward[pair], counts.reward_kind[pair] = rules.reward[kind], kind
            changed |= usable
        elif kind != counts.reward_kind[pair]:
            # Summed afresh, as the error of a running mean would grow with the count.
            total = 0.0
            for each in range(rules.first_entry[pair], rules.first_entry[pair + 1]):
                total += counts.reward_tally[each] * rules.reward[rules.entry_kind[each]]
            counts.reward[pair], counts.reward_kind[pair] = total / (kept + 1), -1 - pair
            changed |= usable
    return changed
