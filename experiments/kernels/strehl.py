"""Compiled f-Rmax, f-IE and f-IE0."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.base import WORK_IN_A_SLICE, Kernel, Recording, Repetition
from pacmdp.experiments.kernels.compiling import compiled, lean
from pacmdp.experiments.kernels.randomness import Stream, draw, stream
from pacmdp.experiments.kernels.strehl_counts import Counts, Rules, is_known, no_counts, observe
from pacmdp.experiments.kernels.strehl_exact import ExactPlan, ExactSettings
from pacmdp.experiments.kernels.strehl_layout import Layout, factored_layout, flat_layout
from pacmdp.experiments.kernels.strehl_planning import (
    IN_DOUBT,
    SWEEPS,
    Equations,
    Plan,
    choose,
    first_plan,
    forget,
    write_q,
)
from pacmdp.experiments.rounding import UNDERFLOW, check_size, relative_error
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.experiments.world import Arrays, Floats, Integers, World
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.strehl import FIE
from pacmdp.reference.models.base import Problem

# No run is long enough to tell these from anything larger.
_LARGEST_M = 2**62
_LARGEST_BETA = Fraction(10**200)
# The error allowed in a recorded Q, as a share of the least difference between two rewards.
_ACCURACY = Fraction(1, 10**8)
_FIRST_REVIEW = 64
# The places in `_Log.place`, which holds a run between calls of `_run`.
_STEP, _STATE, _KEPT, _AMC, _SETTLED, _REVIEW, _MARK, _VERSION, _ASKED = range(9)
_NOTHING = -1


class _Log(NamedTuple):
    """The totals at each checkpoint, and the (state, action, entry) and Q values of the first steps."""

    checkpoints: Integers
    amc: Integers
    reward: Floats
    steps: Integers
    q: Floats
    place: Integers
    earned: Floats
    finished: NDArray[np.bool_]


class _Policy(NamedTuple):
    """By state: the action, and the count of samples kept when it was chosen. It holds until the next is kept.

    exact_at: by state, the version of the equations for which the exact planner filled `is_best` and `exact_q`.
    """

    action: Integers
    chosen_at: Integers
    rank: Integers
    exact_at: Integers
    is_best: NDArray[np.bool_]
    exact_q: Floats


@dataclass(frozen=True)
class StrehlKernel(Kernel):
    """Whether a run has settled is reviewed each time it grows by a quarter, and at its end."""

    arrays: Arrays
    layout: Layout
    rules: Rules
    equations: Equations
    exact: ExactSettings

    def run(
        self, seed: int, repetition: int, checkpoints: Sequence[int], *, stop_early: bool = False
    ) -> Repetition:
        return self._simulate(seed, repetition, checkpoints, stop_early, 0)[0]

    def record(self, seed: int, repetition: int, steps: int) -> Recording:
        log = self._simulate(seed, repetition, [steps], False, steps)[1]
        states, actions, entries = log.steps.T.tolist()
        return Recording(states, actions, entries, log.q.tolist())

    def final_counts(self, seed: int, repetition: int, steps: int) -> Counts:
        """What the same run has kept after `steps` steps."""
        return self._simulate(seed, repetition, [steps], True, 0)[2]

    def _simulate(
        self, seed: int, repetition: int, checkpoints: Sequence[int], stop_early: bool, recorded: int
    ) -> tuple[Repetition, _Log, Counts]:
        arrays, layout, rules, equations = self.arrays, self.layout, self.rules, self.equations
        counts, marks = no_counts(layout, rules), np.array(checkpoints, np.int64)
        steps, q = np.zeros((recorded, 3), np.int64), np.zeros((recorded, arrays.actions))
        place = np.array([0, -1, 0, 0, 0, _FIRST_REVIEW, 0, 0, _NOTHING])
        finished = np.zeros(len(layout.root), np.bool_)
        log = _Log(marks, np.zeros_like(marks), np.zeros(len(marks)), steps, q, place, np.zeros(1), finished)
        # Recorded Q values come from a second plan, which leaves the agent's own as it would be.
        plan = first_plan(layout, equations)
        shown = first_plan(layout, equations) if recorded else plan
        states = len(plan.is_open)
        policy = _Policy(
            action=np.zeros(states, np.int64),
            chosen_at=np.full(states, -1),
            rank=np.zeros(arrays.actions, np.int64),
            exact_at=np.full(states, -1),
            is_best=np.zeros((states, arrays.actions), np.bool_),
            exact_q=np.zeros((states, arrays.actions)),
        )
        random, exact = stream(seed, repetition), None
        while not _run(
            arrays, layout, rules, counts, equations, plan, shown, policy, random, log, stop_early
        ):
            stop_if_asked()
            if (state := int(place[_ASKED])) != _NOTHING:
                exact = exact or ExactPlan(self.exact, layout, rules, counts)
                values = exact.q_values(state, int(place[_VERSION]))
                best = max(values)
                policy.is_best[state] = [each == best for each in values]
                policy.exact_q[state], policy.exact_at[state] = list(map(float, values)), place[_VERSION]
        learned = len(np.unique(layout.components[counts.samples[layout.components] >= rules.m]))
        totals = tuple(log.amc.tolist()), tuple(log.reward.tolist())
        return Repetition(*totals, int(place[_STEP]), learned, None, bool(place[_SETTLED])), log, counts


def strehl_kernel(
    world: World,
    problem: Problem,
    setting: AgentSettings,
    layout: Layout | None = None,
) -> StrehlKernel:
    """`layout` is that of another kernel with the same world and factors, to save making it again."""
    algorithm, beta, clip = setting.algorithm, setting.beta or (), setting.clip
    is_rmax = algorithm == "f-rmax"
    m = np.array([min(each, _LARGEST_M) for each in setting.m or ()], np.int64)
    beta, clip, top = () if is_rmax else tuple(beta), clip or is_rmax, setting.reward_range.high
    max_value = setting.reward_range.max_value(setting.gamma)
    check_size(
        (max(map(abs, (top, *world.rewards))) + (0 if clip else max(beta))) / (1 - setting.gamma), "values"
    )
    check_size(1 / (1 - setting.gamma), "horizons such as 1 / (1 - gamma)")
    rewards = tuple(dict.fromkeys((top, *world.rewards)))
    kind_of = {reward: kind for kind, reward in enumerate(rewards)}
    kinds = np.array([kind_of[reward] for reward in world.rewards])
    rules = Rules(
        m=m,
        needed=m if is_rmax else np.ones_like(m),
        beta=np.zeros(len(m)) if is_rmax else np.array([float(min(each, _LARGEST_BETA)) for each in beta]),
        beta_kind=np.array([beta.index(each) if each else -1 for each in beta] or [-1] * len(m)),
        # The top reward is taken off before rounding, so that a shift of all rewards costs no digits.
        reward=np.array([float(reward - top) for reward in rewards]),
        mean_kind=kinds[world.mean_kind],
        entry_kind=kinds[world.entry_kind],
        first_entry=world.arrays.first,
        reward_limit=int(m.max()) if setting.learn_rewards else 0,
        bonus_ends=algorithm == "f-ie0",
        least_tried=setting.ties == "least-tried",
    )
    if layout is None:
        layout = (flat_layout if setting.flat or problem.is_flat else factored_layout)(world)
    grid = (
        setting.learner.bonus_grid(setting.reward_range) if isinstance(setting.learner, FIE) else Fraction(1)
    )
    exact = ExactSettings(setting.gamma, max_value, clip, rewards, beta, grid)
    return StrehlKernel(world.arrays, layout, rules, _equations(world, layout, rules, exact), exact)


def _equations(world: World, layout: Layout, rules: Rules, exact: ExactSettings) -> Equations:
    """A backup that is nearly best has terms of at most three times the largest value, unless some cancel."""
    terms = int((np.diff(layout.first_cell)[layout.components] + 3).sum(axis=1).max())
    averaged = int(np.diff(world.arrays.first).max()) if rules.reward_limit else 0
    error = relative_error(2 * (terms + averaged + 8))
    cancelling = min(rules.beta.max(), -rules.reward.min()) + rules.reward.max()
    gaps = [high - low for low, high in itertools.pairwise(sorted(exact.rewards))]
    return Equations(
        actions=world.arrays.actions,
        gamma=float(exact.gamma),
        horizon=float(exact.gamma / (1 - exact.gamma)),
        ceiling=0.0 if exact.clip else math.inf,
        accuracy=float(_ACCURACY * min(gaps, default=abs(exact.rewards[0]) or 1)),
        relative_error=error,
        fixed_error=float(error * cancelling)
        + float(min(exact.grid, _LARGEST_BETA)) * any(exact.beta)
        + UNDERFLOW,
        can_end=bool((world.arrays.successor < 0).any()),
        max_value=float(exact.max_value),
    )


@lean
def _decide(
    layout: Layout,
    rules: Rules,
    counts: Counts,
    equations: Equations,
    plan: Plan,
    policy: _Policy,
    state: int,
    version: int,
) -> int:
    """The action by floats, or else by the exact planner's answer, or `IN_DOUBT` if that has yet to be asked."""
    chosen = choose(layout, rules, counts, equations, plan, state, policy.rank)
    if chosen == IN_DOUBT and policy.exact_at[state] == version:
        for action in range(equations.actions):
            if policy.is_best[state, action] and (chosen < 0 or policy.rank[action] < policy.rank[chosen]):
                chosen = action
    return chosen


@compiled
def _is_settled(
    arrays: Arrays,
    layout: Layout,
    rules: Rules,
    counts: Counts,
    equations: Equations,
    plan: Plan,
    policy: _Policy,
    place: Integers,
) -> bool:
    """Whether each pair that the policy can now reach has nothing to learn, and is no mistake.

    If an action is in doubt, the answer is False, and `place` names the state.
    """
    # The last place stands for the end of an episode, which is the successor -1.
    found, waiting = np.zeros(len(policy.action) + 1, np.bool_), np.zeros(len(policy.action) + 1, np.int64)
    found[place[_STATE]], waiting[0], left = True, place[_STATE], 1
    while left:
        left -= 1
        state, successors = waiting[left], arrays.start_rows
        if state >= 0:
            if policy.chosen_at[state] != place[_KEPT]:
                action = _decide(layout, rules, counts, equations, plan, policy, state, place[_VERSION])
                if action == IN_DOUBT:
                    place[_ASKED] = state
                    return False
                policy.action[state], policy.chosen_at[state] = action, place[_KEPT]
            pair = state * arrays.actions + policy.action[state]
            if arrays.is_mistake[pair] or counts.reward_count[pair] < rules.reward_limit:
                return False
            if not is_known(layout.components, counts.samples, rules.m, pair):
                return False
            successors = arrays.successor[arrays.first[pair] : arrays.first[pair + 1]]
        for successor in successors:
            if not found[successor]:
                found[successor], waiting[left] = True, successor
                left += 1
    return True


@lean
def _record_q(
    layout: Layout,
    rules: Rules,
    counts: Counts,
    equations: Equations,
    shown: Plan,
    policy: _Policy,
    state: int,
    version: int,
    out: Floats,
) -> bool:
    """Write Q(state, .), or return False if the exact planner must first be asked for it."""
    is_exact = policy.exact_at[state] == version
    if not is_exact and not write_q(layout, rules, counts, equations, shown, state, out):
        return False
    for action in range(len(out)):
        out[action] = policy.exact_q[state, action] if is_exact else out[action] + equations.max_value
    return True


@lean
def _run(  # noqa: C901 (a call inside the step loop would cost more than the step)
    arrays: Arrays,
    layout: Layout,
    rules: Rules,
    counts: Counts,
    equations: Equations,
    plan: Plan,
    shown: Plan,
    policy: _Policy,
    random: Stream,
    log: _Log,
    stop_early: bool,
) -> bool:
    """Go on filling `log`, and say whether the run is over. It pauses after a slice of work, and when in doubt."""
    actions, first, cumulative, paid, successor, _, is_mistake, start_rows, start_cumulative = arrays
    action_of, chosen_at, place = policy.action, policy.chosen_at, log.place
    finished, recorded = log.finished, len(log.steps)
    step, state, kept, amc, reward = place[_STEP], place[_STATE], place[_KEPT], place[_AMC], log.earned[0]
    if state < 0:
        state = start_rows[draw(random, start_cumulative, 0, len(start_rows))]
    last_step, sweep_cost = step + WORK_IN_A_SLICE, len(layout.children) + len(finished) + 100
    place[_ASKED], plan.sizes[SWEEPS], shown.sizes[SWEEPS], kept_before = _NOTHING, 0, 0, kept
    while place[_MARK] < len(log.checkpoints):
        mark = place[_MARK]
        pause = min(place[_REVIEW], log.checkpoints[mark])
        end = step if place[_SETTLED] and stop_early else min(pause, last_step)
        while step < end:
            if chosen_at[state] != kept:
                action = _decide(layout, rules, counts, equations, plan, policy, state, place[_VERSION])
                if action == IN_DOUBT:
                    place[_ASKED] = state
                    break
                action_of[state], chosen_at[state] = action, kept
                sweeps = plan.sizes[SWEEPS] + shown.sizes[SWEEPS]
                if sweeps * sweep_cost + 16 * (kept - kept_before) > 4 * WORK_IN_A_SLICE:
                    break
            if step < recorded and not _record_q(
                layout, rules, counts, equations, shown, policy, state, place[_VERSION], log.q[step]
            ):
                place[_ASKED] = state
                break
            pair = state * actions + action_of[state]
            entry = draw(random, cumulative, first[pair], first[pair + 1])
            if step < recorded:
                log.steps[step, 0], log.steps[step, 1], log.steps[step, 2] = state, action_of[state], entry
            if not finished[pair]:
                known = is_known(layout.components, counts.samples, rules.m, pair)
                finished[pair] = known and counts.reward_count[pair] >= rules.reward_limit
                kept += not finished[pair]
                if observe(layout, rules, counts, pair, entry):
                    place[_VERSION] += 1
                    forget(plan.is_open)
                    forget(shown.is_open)
            amc += is_mistake[pair]
            reward += paid[entry]
            state = successor[entry]
            if state < 0:
                state = start_rows[draw(random, start_cumulative, 0, len(start_rows))]
            step += 1
        place[_STEP], place[_STATE], place[_KEPT], place[_AMC], log.earned[0] = step, state, kept, amc, reward
        if not (place[_SETTLED] and stop_early):
            if step < pause:
                return False
            if step == place[_REVIEW] or step == log.checkpoints[-1]:
                if not place[_SETTLED]:
                    place[_SETTLED] = _is_settled(
                        arrays, layout, rules, counts, equations, plan, policy, place
                    )
                if place[_ASKED] != _NOTHING:
                    return False
                place[_REVIEW] += place[_REVIEW] // 4
        if step == log.checkpoints[mark] or (place[_SETTLED] and stop_early):
            log.amc[mark], log.reward[mark] = amc, reward
            place[_MARK] += 1
    return True
