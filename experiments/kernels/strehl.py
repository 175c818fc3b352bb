"""Compiled f-Rmax, f-IE and f-IE0."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.base import WORK_IN_A_SLICE, Kernel, Repetition, RunLog
from pacmdp.experiments.kernels.compiling import compiled, lean
from pacmdp.experiments.kernels.randomness import Stream, draw, stream
from pacmdp.experiments.kernels.strehl_model import (
    CELLS_SEEN,
    LARGEST_COUNT,
    NO_CELL,
    VERSION,
    CompiledGraph,
    CountingRules,
    Counts,
    ExactPlan,
    ExactSettings,
    GraphArrays,
    average_over_paths,
    compile_graph,
    list_components_met,
    no_counts,
    observe,
)
from pacmdp.experiments.kernels.strehl_planning import (
    IN_DOUBT,
    SWEEPS,
    BackupRule,
    Plan,
    choose,
    first_plan,
    forget,
    write_q,
)
from pacmdp.experiments.rounding import UNDERFLOW, check_size, relative_error
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.experiments.world import World, WorldArrays
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FactoredAlgorithm
from pacmdp.reference.models.base import NO_VALUE, Problem
from pacmdp.reference.models.views import FlatTree, OutcomeTree
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.float_solver import Floats, Integers

# No run is long enough to tell this from anything larger.
_LARGEST_BETA = Fraction(10**200)
# The error allowed in a recorded Q, as a share of the least difference between two rewards.
_ACCURACY = Fraction(1, 10**8)
_FIRST_REVIEW = 64
# The places in `_Progress.place`, which holds a run between calls of `_run`.
_STEP, _STATE, _KEPT, _AMC, _SETTLED, _REVIEW, _MARK, _ASKED = range(8)
_NOTHING = -1


class _Progress(NamedTuple):
    """earned: the total reward. finished: by pair, whether it is known to have nothing more to teach."""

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
    """A run is checked for having settled each time its length has grown by a quarter, and at its end."""

    arrays: WorldArrays
    graph: CompiledGraph
    rules: CountingRules
    backup: BackupRule
    exact: ExactSettings

    def final_counts(self, seed: int, repetition: int, steps: int) -> Counts:
        """What a run has kept after `steps` steps."""
        counts = no_counts(self.graph, self.rules)
        self._learn(counts, stream(seed, repetition), self._new_log([steps]), stop_early=True)
        return counts

    def _play(self, seed: int, repetition: int, log: RunLog, stop_early: bool) -> Repetition:
        return self._learn(no_counts(self.graph, self.rules), stream(seed, repetition), log, stop_early)

    def _learn(self, counts: Counts, random: Stream, log: RunLog, stop_early: bool) -> Repetition:
        arrays, graph, rules, backup = self.arrays, self.graph.arrays, self.rules, self.backup
        place = np.array([0, -1, 0, 0, 0, _FIRST_REVIEW, 0, _NOTHING])
        progress = _Progress(place, np.zeros(1), np.zeros(len(graph.root), np.bool_))
        # Recorded Q values come from a second plan, which leaves the agent's own as it would be.
        plan = first_plan(self.graph, backup)
        recording_plan = first_plan(self.graph, backup) if len(log.steps) else plan
        states = len(plan.is_open)
        policy = _Policy(
            action=np.zeros(states, np.int64),
            chosen_at=np.full(states, -1),
            rank=np.zeros(arrays.actions, np.int64),
            exact_at=np.full(states, -1),
            is_best=np.zeros((states, arrays.actions), np.bool_),
            exact_q=np.zeros((states, arrays.actions)),
        )
        exact = ExactPlan(self.exact, self.graph, rules, counts)
        while not _run(
            arrays,
            graph,
            rules,
            counts,
            backup,
            plan,
            recording_plan,
            policy,
            random,
            progress,
            log,
            stop_early,
        ):
            stop_if_asked()
            if (state := int(place[_ASKED])) != _NOTHING:
                available = graph.available[state * arrays.actions :]
                values = [
                    q if has else NO_VALUE for q, has in zip(exact.q_values(state), available, strict=False)
                ]
                best = max(values)
                policy.is_best[state] = [each == best for each in values]
                pairs = state * arrays.actions + np.flatnonzero(policy.is_best[state])
                plan.proved_at[pairs] = counts.clock[VERSION]
                policy.exact_q[state], policy.exact_at[state] = (
                    list(map(float, values)),
                    counts.clock[VERSION],
                )
        learned = int(np.count_nonzero(counts.samples[: len(graph.factor)] >= rules.m[graph.factor]))
        return log.result(place[_STEP], learned, settled=place[_SETTLED])


def strehl_kernel(
    world: World, problem: Problem, settings: AgentSettings, shared: CompiledGraph | None = None
) -> StrehlKernel:
    """`shared` is the algorithm's tree on this world, if it has been compiled already."""
    learner, gamma, top = settings.learner, settings.gamma, settings.reward_range.high
    assert isinstance(learner, FactoredAlgorithm)
    if shared is None:
        tree = learner.tree(problem)
        # Counting successors and averaging rewards gives the same Q as counting both together, and is quicker.
        tree = FlatTree(problem) if isinstance(tree, OutcomeTree) else tree
        shared = compile_graph(world, DrawGraph(problem, tree))
    m, beta = np.array([min(each, LARGEST_COUNT) for each in learner.m], np.int64), settings.beta or ()
    largest = max(map(abs, (top, *shared.rewards, *world.rewards)))
    check_size((largest + (0 if settings.clip else max(beta))) / (1 - gamma), "values")
    check_size(1 / (1 - gamma), "horizons such as 1 / (1 - gamma)")
    averages = settings.learn_rewards and shared.arrays.is_product
    rules = CountingRules(
        m=m,
        needed=np.ones_like(m) if beta else m,
        beta=np.array([float(min(each, _LARGEST_BETA)) for each in beta]) if beta else np.zeros(len(m)),
        beta_kind=np.array([beta.index(each) if each else -1 for each in beta] or [-1] * len(m), np.int64),
        # The top reward is taken off before rounding, so that a shift of all rewards costs no digits.
        reward=np.array([float(reward - top) for reward in shared.rewards]),
        top_kind=shared.rewards.index(top) if top in shared.rewards[: shared.one_reward_kinds] else -1,
        entry_kind=world.entry_kind,
        first_entry=world.arrays.first,
        reward_limit=int(m.max()) if averages else 0,
        bonus_ends=isinstance(learner, FIE0),
        least_tried=learner.ties == "least-tried",
    )
    grid = learner.bonus_grid(settings.reward_range) if isinstance(learner, FIE) else Fraction(0)
    exact = ExactSettings(gamma, settings.reward_range.max_value(gamma), settings.clip, beta, grid)
    return StrehlKernel(world.arrays, shared, rules, _backup_rule(world, shared, rules, exact, top), exact)


def _backup_rule(
    world: World, shared: CompiledGraph, rules: CountingRules, exact: ExactSettings, top: Fraction
) -> BackupRule:
    """A backup that is nearly best has terms of at most three times the largest value, unless some cancel."""
    graph = shared.arrays
    averaged = int(np.diff(world.arrays.first).max()) if rules.reward_limit else 0
    averaged += 0 if graph.is_product else 2 * shared.terms
    error = relative_error(2 * (shared.terms + averaged + 8))
    cancelling = min(rules.beta.max(initial=0), -rules.reward.min(initial=0)) + rules.reward.max(initial=0)
    # A chance that underflows is multiplied by a reward.
    underflow = UNDERFLOW * (1 - rules.reward.min(initial=0) + shared.terms * graph.shortfall.max(initial=0))
    gaps = [high - low for low, high in itertools.pairwise(sorted({top, *shared.rewards}))]
    return BackupRule(
        actions=world.arrays.actions,
        gamma=float(exact.gamma),
        horizon=float(exact.gamma / (1 - exact.gamma)),
        ceiling=0.0 if exact.clip else math.inf,
        accuracy=float(_ACCURACY * min(gaps, default=abs(top) or 1)),
        relative_error=error,
        fixed_error=float(error * cancelling + min(exact.grid, _LARGEST_BETA) * any(exact.beta) + underflow),
        can_end=shared.end in graph.child or shared.end in graph.root,
        max_value=float(exact.max_value),
    )


@lean
def _decide(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    plan: Plan,
    policy: _Policy,
    state: int,
) -> int:
    """The action by floats, or else by the exact planner's answer, or `IN_DOUBT` if that has yet to be asked."""
    if not graph.is_product and rules.least_tried and counts.met_at[state] != counts.clock[CELLS_SEEN]:
        list_components_met(graph, counts, state, backup.actions, plan.groups.stack)
    chosen = choose(graph, rules, counts, backup, plan, state, policy.rank)
    if chosen == IN_DOUBT and policy.exact_at[state] == counts.clock[VERSION]:
        for action in range(backup.actions):
            if policy.is_best[state, action] and (chosen < 0 or policy.rank[action] < policy.rank[chosen]):
                chosen = action
    return chosen


@compiled
def _is_settled(
    arrays: WorldArrays,
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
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
                action = _decide(graph, rules, counts, backup, plan, policy, state)
                if action == IN_DOUBT:
                    place[_ASKED] = state
                    return False
                policy.action[state], policy.chosen_at[state] = action, place[_KEPT]
            pair = state * arrays.actions + policy.action[state]
            if arrays.is_mistake[pair] or counts.reward_count[pair] < rules.reward_limit:
                return False
            for cell in graph.drawn[arrays.first[pair] : arrays.first[pair + 1]].ravel():
                if cell == NO_CELL:
                    continue
                source = graph.cell_source[cell]
                if counts.samples[source] < rules.m[graph.factor[source]]:
                    return False
            successors = arrays.successor[arrays.first[pair] : arrays.first[pair + 1]]
        for successor in successors:
            if not found[successor]:
                found[successor], waiting[left] = True, successor
                left += 1
    return True


@lean
def _record_q(
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    recording_plan: Plan,
    policy: _Policy,
    state: int,
    out: Floats,
) -> bool:
    """Write Q(state, .), or return False if the exact planner must first be asked for it."""
    is_exact = policy.exact_at[state] == counts.clock[VERSION]
    if not is_exact and not write_q(graph, rules, counts, backup, recording_plan, state, out):
        return False
    for action in range(len(out)):
        out[action] = policy.exact_q[state, action] if is_exact else out[action] + backup.max_value
    return True


@lean
def _run(  # noqa: C901 (a call inside the step loop would cost more than the step)
    arrays: WorldArrays,
    graph: GraphArrays,
    rules: CountingRules,
    counts: Counts,
    backup: BackupRule,
    plan: Plan,
    recording_plan: Plan,
    policy: _Policy,
    random: Stream,
    progress: _Progress,
    log: RunLog,
    stop_early: bool,
) -> bool:
    """Go on filling `log`, and say whether the run is over. It pauses after a slice of work, and when in doubt."""
    actions, first, cumulative, paid, successor, _, is_mistake, start_rows, start_cumulative = arrays
    action_of, chosen_at, place = policy.action, policy.chosen_at, progress.place
    finished, recorded = progress.finished, len(log.steps)
    step, state, kept, amc, reward = (
        place[_STEP],
        place[_STATE],
        place[_KEPT],
        place[_AMC],
        progress.earned[0],
    )
    if state < 0:
        state = start_rows[draw(random, start_cumulative, 0, len(start_rows))]
    last_step, sweep_cost = step + WORK_IN_A_SLICE, len(graph.child) + len(finished) + 100
    place[_ASKED], plan.sizes[SWEEPS], recording_plan.sizes[SWEEPS], kept_before = _NOTHING, 0, 0, kept
    while place[_MARK] < len(log.checkpoints):
        mark = place[_MARK]
        pause = min(place[_REVIEW], log.checkpoints[mark])
        end = step if place[_SETTLED] and stop_early else min(pause, last_step)
        while step < end:
            if chosen_at[state] != kept:
                action = _decide(graph, rules, counts, backup, plan, policy, state)
                if action == IN_DOUBT:
                    place[_ASKED] = state
                    break
                action_of[state], chosen_at[state] = action, kept
                sweeps = plan.sizes[SWEEPS] + recording_plan.sizes[SWEEPS]
                if sweeps * sweep_cost + 16 * (kept - kept_before) > 4 * WORK_IN_A_SLICE:
                    break
            if step < recorded and not _record_q(
                graph, rules, counts, backup, recording_plan, policy, state, log.q[step]
            ):
                place[_ASKED] = state
                break
            pair = state * actions + action_of[state]
            entry = draw(random, cumulative, first[pair], first[pair + 1])
            if step < recorded:
                log.steps[step, 0], log.steps[step, 1], log.steps[step, 2] = state, action_of[state], entry
            if not finished[pair]:
                has_kept, changed = observe(graph, rules, counts, pair, entry)
                kept += has_kept
                finished[pair] = graph.is_product and not has_kept
                if changed:
                    if not graph.is_product:
                        average_over_paths(graph, rules, counts)
                    forget(plan.is_open)
                    forget(recording_plan.is_open)
            amc += is_mistake[pair]
            reward += paid[entry]
            state = successor[entry]
            if state < 0:
                state = start_rows[draw(random, start_cumulative, 0, len(start_rows))]
            step += 1
        place[_STEP], place[_STATE], place[_KEPT], place[_AMC], progress.earned[0] = (
            step,
            state,
            kept,
            amc,
            reward,
        )
        if not (place[_SETTLED] and stop_early):
            if step < pause:
                return False
            if step == place[_REVIEW] or step == log.checkpoints[-1]:
                if not place[_SETTLED]:
                    place[_SETTLED] = _is_settled(arrays, graph, rules, counts, backup, plan, policy, place)
                if place[_ASKED] != _NOTHING:
                    return False
                place[_REVIEW] += place[_REVIEW] // 4
        if step == log.checkpoints[mark] or (place[_SETTLED] and stop_early):
            log.amc[mark], log.reward[mark] = amc, reward
            place[_MARK] += 1
    return True
