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
from pacmdp.experiments.kernels.strehl_counts import Counts, Rules, is_known
from pacmdp.experiments.kernels.strehl_layout import Indices, Layout
from pacmdp.experiments.kernels.strehl_ties import Groups, are_tied, find_groups, keeps_vmax, same_payment
from pacmdp.experiments.world import Floats, Integers

# The places in `Plan.sizes` and `Plan.bounds`.
_STATES, _COMPONENTS, _UNKNOWN, _SWEEPS_SINCE_CHANGE, _GROUPED_AT, SWEEPS = range(6)
_SHIFT, _ERROR, _ROUNDING = range(3)
IN_DOUBT = -1
# Past this many sweeps of one plan, solving exactly is likely to be quicker.
_MOST_SWEEPS = 20_000


class Equations(NamedTuple):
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

    value: by node. base: by pair, R - top + bonus, or infinity if it is unknown.
    q: by pair, before clipping. With the shift in `bounds` added, it is within the error in `bounds`.
    is_open: by state, whether sweeps cover it. The others are held at Vmax, or the plan is out of date.
    states, components: those that a sweep visits, as many as `sizes` says.
    """

    value: Floats
    base: Floats
    q: Floats
    is_open: NDArray[np.bool_]
    states: Indices
    components: Indices
    in_use: NDArray[np.bool_]
    sizes: Integers
    bounds: Floats
    groups: Groups


def first_plan(layout: Layout, equations: Equations) -> Plan:
    """Every state is worth Vmax, and the end of an episode 0."""
    pairs, components = len(layout.root), len(layout.first_cell) - 1
    states, value = pairs // equations.actions, np.zeros(layout.first_node[-1])
    value[states] = -equations.max_value
    return Plan(
        value=value,
        base=np.zeros(pairs),
        q=np.zeros(pairs),
        is_open=np.zeros(states, np.bool_),
        states=np.zeros(states, np.uint32),
        components=np.zeros(components, np.uint32),
        in_use=np.zeros(components, np.bool_),
        sizes=np.zeros(6, np.int64),
        bounds=np.zeros(3),
        groups=Groups(np.full(states + 2, -1), np.zeros(states + 2, np.int64)),
    )


@inlined
def forget(is_open: NDArray[np.bool_]) -> None:
    """The equations have changed. The values stay, to start the next search."""
    for state in range(len(is_open)):
        is_open[state] = False


@lean
def _prepare(
    layout: Layout, rules: Rules, counts: Counts, equations: Equations, plan: Plan, asked: int
) -> None:
    """Work out each pair's base, and list what a sweep must visit."""
    components, actions, in_use = layout.components, equations.actions, plan.in_use
    states = unknown = 0
    for state in range(len(plan.is_open)):
        is_open = True
        for pair in range(state * actions, (state + 1) * actions):
            bonus = 0.0
            for factor in range(len(rules.m)):
                bonus = max(bonus, counts.bonus[components[pair, factor]])
            if rules.bonus_ends and is_known(components, counts.samples, rules.m, pair):
                bonus = 0.0
            plan.base[pair] = counts.reward[pair] + bonus
            if plan.base[pair] == math.inf:
                unknown = 1
                if equations.ceiling == 0 and state != asked:
                    is_open = False
                    break
        plan.is_open[state] = is_open
        if is_open:
            plan.states[states] = state
            states += 1
            if len(rules.m) == 1:
                for pair in range(state * actions, (state + 1) * actions):
                    in_use[components[pair, 0]] = True
    used = 0
    for component in range(len(in_use) - 1, -1, -1):
        # With several factors, nearly every component is shared with some open state.
        if (in_use[component] or len(rules.m) > 1) and counts.bonus[component] < math.inf:
            plan.components[used] = component
            used += 1
        in_use[component] = False
    plan.sizes[_STATES], plan.sizes[_COMPONENTS], plan.sizes[_UNKNOWN] = states, used, unknown
    plan.sizes[_SWEEPS_SINCE_CHANGE] = plan.sizes[_GROUPED_AT] = 0
    plan.bounds[_ERROR] = math.inf


@inlined
def _expect(layout: Layout, counts: Counts, plan: Plan) -> None:
    """T^ V, from the last factor to the first."""
    value, children = plan.value, layout.children
    for place in range(plan.sizes[_COMPONENTS]):
        component = plan.components[place]
        node, first = layout.first_node[component], layout.first_cell[component]
        nodes, share = np.uint32(layout.first_node[component + 1] - node), 1 / counts.samples[component]
        for kind in range(first, first + counts.kinds[component]):
            cell = counts.seen[kind]
            chance, child = counts.tally[cell] * share, layout.first_child[cell]
            for k in range(nodes):
                value[node + k] = (value[node + k] if kind > first else 0.0) + chance * value[
                    children[child + k]
                ]


@lean
def _sweep(layout: Layout, counts: Counts, equations: Equations, plan: Plan) -> None:
    """Back up every open state at once, and bound the error that is left."""
    _expect(layout, counts, plan)
    value, q, base, gamma, actions = plan.value, plan.q, plan.base, equations.gamma, equations.actions
    states = plan.states[: plan.sizes[_STATES]]
    for state in states:
        for pair in range(state * actions, (state + 1) * actions):
            q[pair] = base[pair] + gamma * value[layout.root[pair]] if base[pair] < math.inf else 0.0
    low, high, greatest = math.inf, -math.inf, -math.inf
    largest = abs(value[len(plan.is_open)]) if equations.can_end else 0.0
    for state in states:
        best = -math.inf
        for pair in range(state * actions, (state + 1) * actions):
            best = max(best, q[pair])
        best = min(best, equations.ceiling)
        low, high, greatest = (
            min(low, best - value[state]),
            max(high, best - value[state]),
            max(greatest, best),
        )
        largest = max(largest, abs(best), abs(value[state]))
        value[state] = best
    horizon, shift, error = equations.horizon, 0.0, max(high, -low)
    # Only the values count here. A large penalty is rounded coarsely, but matters only where it is nearly best.
    rounding = (equations.relative_error * largest + equations.fixed_error) * (1 + horizon)
    if (
        not (equations.can_end or plan.sizes[_UNKNOWN])
        and greatest + horizon * max(high, 0.0) + rounding < equations.ceiling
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
def _group(layout: Layout, rules: Rules, counts: Counts, equations: Equations, plan: Plan) -> None:
    """Find the states of equal value, at most once for each doubling of the sweeps, and once at the end."""
    sweeps, last = plan.sizes[_SWEEPS_SINCE_CHANGE], plan.sizes[_GROUPED_AT]
    if sweeps >= 2 * last or (sweeps > last and _is_final(plan.bounds, plan.sizes)):
        q = np.zeros(len(plan.q))
        for pair in range(len(q)):
            if plan.is_open[pair // equations.actions]:
                q[pair] = _q(plan.q, plan.base, pair, plan.bounds[_SHIFT], math.inf)
            else:
                q[pair] = math.inf  # Clipped to Vmax, whatever the error.
        error, clipped = plan.bounds[_ERROR], equations.ceiling == 0
        find_groups(layout, rules, counts, plan.base, q, error, clipped, plan.groups)
        plan.sizes[_GROUPED_AT] = sweeps


@inlined
def _contest(
    q: Floats, base: Floats, bounds: Floats, ceiling: float, first: int, rank: Integers
) -> tuple[int, float, bool]:
    """The first in rank of the actions that may be best, the least that its Q can be, and whether it is best."""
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
    layout: Layout, rules: Rules, counts: Counts, equations: Equations, plan: Plan, own: int, least: float
) -> bool:
    """True only if no other action of the state beats the pair `own`, whose Q is at least `least`."""
    base, error, first = plan.base, plan.bounds[_ERROR], own - own % equations.actions
    for pair in range(first, first + equations.actions):
        if pair == own or _q(plan.q, base, pair, plan.bounds[_SHIFT] + error, equations.ceiling) <= least:
            continue
        same_sum = layout.root[pair] == layout.root[own] and max(base[pair], base[own]) < math.inf
        if same_sum and same_payment(layout, rules, counts, own, pair):
            continue
        if error > equations.accuracy and not _is_final(plan.bounds, plan.sizes):
            return False
        _group(layout, rules, counts, equations, plan)
        if equations.ceiling == 0 and keeps_vmax(layout, counts, plan.groups, own):
            return True
        if not are_tied(layout, rules, counts, base, plan.groups, own, pair):
            return False
    return True


@lean
def choose(
    layout: Layout, rules: Rules, counts: Counts, equations: Equations, plan: Plan, state: int, rank: Integers
) -> int:
    """The agent's action, or `IN_DOUBT`. `rank` is filled with each action's rank in a tie."""
    first, favourite, unknown = state * equations.actions, 0, False
    for action in range(equations.actions):
        fewest, bonus = counts.samples[layout.components[first + action, 0]], counts.reward[first + action]
        for factor in range(len(rules.m)):
            component = layout.components[first + action, factor]
            fewest, bonus = min(fewest, counts.samples[component]), max(bonus, counts.bonus[component])
        rank[action] = fewest if rules.least_tried else 0
        if action == 0 or rank[action] < rank[favourite]:
            favourite, unknown = action, bonus == math.inf
    if unknown and equations.ceiling == 0:
        return favourite  # Nothing beats Vmax, and it wins every tie.
    if not plan.is_open[state]:
        _prepare(layout, rules, counts, equations, plan, state)
    while True:
        error = plan.bounds[_ERROR]
        if error < math.inf:
            chosen, least, wins = _contest(plan.q, plan.base, plan.bounds, equations.ceiling, first, rank)
            if wins:
                return chosen
            is_final = _is_final(plan.bounds, plan.sizes)
            # A proof is dear, so it is tried only now and then.
            if (is_final or plan.sizes[_SWEEPS_SINCE_CHANGE] % 8 == 1) and _ties_with_rivals(
                layout, rules, counts, equations, plan, first + chosen, least
            ):
                return chosen
            if is_final:
                return IN_DOUBT
        _sweep(layout, counts, equations, plan)


@lean
def write_q(
    layout: Layout, rules: Rules, counts: Counts, equations: Equations, plan: Plan, state: int, out: Floats
) -> bool:
    """Q(state, .) less Vmax. Returns whether floats reached the accuracy."""
    if not plan.is_open[state]:
        _prepare(layout, rules, counts, equations, plan, state)
    while plan.bounds[_ERROR] > equations.accuracy:
        if _is_final(plan.bounds, plan.sizes):
            return False
        _sweep(layout, counts, equations, plan)
    for action in range(equations.actions):
        pair = state * equations.actions + action
        out[action] = _q(plan.q, plan.base, pair, plan.bounds[_SHIFT], equations.ceiling)
    return True
