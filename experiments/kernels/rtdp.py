"""RTDP-IE, compiled: the rule of `reference.agents.rtdp_ie` in floats, with ties to the lowest action.

Each Q has a 64-bit tag, a hash of the exact numbers that it was made from, so equal tags mark an exact tie.
Where two values with other tags are within rounding of each other, the reference agent chooses.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.base import WORK_IN_A_SLICE, Kernel, Repetition, RunLog
from pacmdp.experiments.kernels.compiling import inlined, lean
from pacmdp.experiments.kernels.randomness import Stream, draw, generator, stream
from pacmdp.experiments.rounding import check_size, relative_error
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.experiments.world import World, WorldArrays
from pacmdp.reference.agents.rtdp_ie import GRID, RtdpIe
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.models.base import Problem
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.available import available_flags
from pacmdp.reference.planning.float_solver import Flags, Floats, Integers
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.step import Step

Tags = NDArray[np.uint64]

_IN_DOUBT = -1
_SHORTEST_SCRIPT = 16
# The places in `_Estimates.place` and `_Estimates.totals`.
_STEP, _ROW, _MISTAKES, _MARK = range(4)
_EARNED, _LARGEST = range(2)


class _UpdateRule(NamedTuple):
    """Two values may be out of order within `relative_doubt` times the largest V so far, plus `fixed_doubt`.

    reward_tag, next_place: by entry, its reward's tag, and its successor's place in `_Estimates.value`.
    """

    gamma: float
    beta: float
    relative_doubt: float
    fixed_doubt: float
    reward_tag: Tags
    next_place: NDArray[np.uint64]
    steps_in_a_slice: int


class _Estimates(NamedTuple):
    """What one run has learned.

    q, tag, visits: by pair. rewards_tag: by pair, the sum of the tags of the rewards seen.
    seen: by entry, a count. value, value_tag, greedy: by row. The first two end with an ended episode's.
    """

    q: Floats
    tag: Tags
    rewards_tag: Tags
    visits: Integers
    seen: Integers
    value: Floats
    value_tag: Tags
    greedy: Integers
    place: Integers
    totals: Floats


@dataclass(frozen=True)
class RtdpKernel(Kernel):
    """Its learning never ends, so no run is settled and none stops early. The rewards are the `World`'s.

    available: by row and action. An unavailable action keeps a Q of minus infinity.
    """

    arrays: WorldArrays
    gamma: Fraction
    scale: RewardScale
    beta: Fraction
    rewards: tuple[Fraction, ...]
    entry_kind: Integers
    rule: _UpdateRule
    available: Flags

    def _play(self, seed: int, repetition: int, log: RunLog, stop_early: bool) -> Repetition:
        run, random = self._start(), stream(seed, repetition)
        exact, exact_steps = self._exact_actions(seed, repetition), 0
        script = np.zeros(0, np.int64)
        while run.place[_MARK] < len(log.checkpoints):
            stop_if_asked()
            in_doubt = _loop(self.arrays, self.rule, run, script, random, log)
            step = int(run.place[_STEP])
            # Doubts come in bursts, so the reference catches up and then plays a little further.
            ahead = min(_SHORTEST_SCRIPT + step // 8, self.rule.steps_in_a_slice // 16 + 1) * in_doubt
            skipped = step - exact_steps
            script = np.fromiter(islice(exact, skipped, skipped + ahead) if ahead else (), np.int64)
            exact_steps = step + ahead if ahead else exact_steps
        return log.result(run.place[_STEP], int(np.count_nonzero(run.visits)))

    def _start(self) -> _Estimates:
        pairs, first_q = len(self.arrays.is_mistake), float(self.scale.max_value(self.gamma))
        rows = pairs // self.arrays.actions
        return _Estimates(
            q=np.where(self.available.ravel(), first_q, -np.inf),
            tag=np.ones(pairs, np.uint64),
            rewards_tag=np.zeros(pairs, np.uint64),
            visits=np.zeros(pairs, np.int64),
            seen=np.zeros(len(self.entry_kind), np.int64),
            value=np.append(np.full(rows, first_q), 0.0),
            value_tag=(np.arange(rows + 1) < rows).astype(np.uint64),
            greedy=self.available.argmax(axis=1),
            place=np.array([0, -1, 0, 0]),
            totals=np.array([0.0, abs(first_q)]),
        )

    def _exact_actions(self, seed: int, repetition: int) -> Iterator[int]:
        """The reference agent's actions on the same random numbers."""
        world, random = self.arrays, generator(seed, repetition)
        # The agent reads only the sizes of its model, and which actions each state has.
        blank = TableModel([[[(1, 0, 0)] if has else None for has in own] for own in self.available.tolist()])
        agent, row = RtdpIe(blank, self.gamma, self.scale, self.beta), -1
        while True:
            stop_if_asked()
            if row < 0:
                row = int(world.start_rows[world.start_cumulative.searchsorted(random.random(), "right")])
            action = agent.act(row)
            yield action
            first, end = world.first[row * world.actions + action :][:2]
            entry = first + world.cumulative[first:end].searchsorted(random.random(), "right")
            after, reward = int(world.successor[entry]), self.rewards[self.entry_kind[entry]]
            agent.observe(Step(row, action, reward, max(after, 0), terminated=after < 0))
            row = after


def rtdp_kernel(world: World, problem: Problem, settings: AgentSettings) -> Kernel:
    """RTDP-IE on `world`, which is that of `problem`."""
    scale, (beta,) = settings.reward_range, settings.beta or ()
    if problem.can_terminate:
        scale = scale.including(Fraction(0))
    horizon = 1 / (1 - world.gamma)
    check_size(horizon, "horizons such as 1 / (1 - gamma)")
    check_size((max(map(abs, (scale.high, *world.rewards))) + beta) * horizon, "values")
    # A Q that is nearly best has terms of at most three times the largest V, and twice the gains that cancel.
    entries = int(np.diff(world.arrays.first).max())
    error = relative_error(entries + 8) * float(horizon)
    gains = float(max(Fraction(0), *world.rewards) + beta)
    tags = np.random.SFC64(0).random_raw(len(world.rewards))[world.entry_kind]
    fixed = 2 * error * gains + float(8 * horizon / GRID)
    steps = 1 + 8 * WORK_IN_A_SLICE // (entries + world.arrays.actions)
    places = (world.arrays.successor % (len(world.states) + 1)).astype(np.uint64)
    rule = _UpdateRule(float(world.gamma), float(beta), 3 * error, fixed, tags, places, steps)
    available = available_flags(problem, world.states)
    return RtdpKernel(
        world.arrays, world.gamma, scale, beta, world.rewards, world.entry_kind, rule, available
    )


@inlined
def _scramble(number: np.uint64) -> np.uint64:
    """The last stage of SplitMix64."""
    number = (number ^ (number >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    number = (number ^ (number >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return number ^ (number >> np.uint64(31))


@lean
def _loop(  # noqa: C901 (a call inside the step loop would cost more than the step)
    world: WorldArrays,
    rule: _UpdateRule,
    run: _Estimates,
    script: Integers,
    random: Stream,
    log: RunLog,
) -> bool:
    """Go on for a slice of work, with `script` for the first actions. Returns whether a doubt stopped it."""
    checkpoints, amc, reward, recorded, q_log = log
    q, tag, rewards_tag, visits, seen, value, value_tag, greedy, place, totals = run
    gamma, beta, relative_doubt, fixed_doubt, reward_tag, next_place, _ = rule
    actions, start, row, mistakes = world.actions, place[_STEP], place[_ROW], place[_MISTAKES]
    step, earned, largest, action = start, totals[_EARNED], totals[_LARGEST], 0
    last_step = start + max(len(script), rule.steps_in_a_slice)
    while place[_MARK] < len(checkpoints) and step < last_step and action != _IN_DOUBT:
        pause = checkpoints[place[_MARK]]
        for _ in range(min(pause, last_step) - step):
            if row < 0:
                row = world.start_rows[draw(random, world.start_cumulative, 0, len(world.start_rows))]
            action = script[step - start] if step - start < len(script) else greedy[row]
            if action == _IN_DOUBT:
                break
            base = np.uint64(row * actions)
            pair = base + np.uint64(action)
            first, end = world.first[pair], world.first[pair + np.uint64(1)]
            entry = np.uint64(draw(random, world.cumulative, first, end))
            if step < len(recorded):
                recorded[step, 0], recorded[step, 1], recorded[step, 2] = row, action, entry
                for each in range(actions):
                    q_log[step, each] = q[row * actions + each]
            step += 1
            mistakes += world.is_mistake[pair]
            earned += world.reward[entry]

            visits[pair] += 1
            seen[entry] += 1
            rewards_tag[pair] += reward_tag[entry]
            # Rewards are summed afresh, as the error of a running total would grow with the visits.
            total, inputs = 0.0, rewards_tag[pair]
            for other in range(np.uint64(first), np.uint64(end)):
                after = next_place[other]
                total += seen[other] * (world.reward[other] + gamma * value[after])
                inputs += np.uint64(seen[other]) * value_tag[after]
            q[pair] = total / visits[pair] + beta / math.sqrt(visits[pair])
            tag[pair] = _scramble(inputs)
            best, top, second = base, q[base], -math.inf
            for later in range(1, actions):
                rival = base + np.uint64(later)
                second = max(second, min(top, q[rival]))
                if q[rival] > top:
                    best, top = rival, q[rival]
            largest = max(largest, abs(top))
            greedy[row], value[row], value_tag[row] = best - base, top, tag[best]
            near = top - relative_doubt * largest - fixed_doubt
            if second >= near:
                for each in range(actions - 1, -1, -1):
                    if q[row * actions + each] >= near:
                        greedy[row] = each
                        if tag[row * actions + each] != tag[best]:
                            greedy[row], value_tag[row] = _IN_DOUBT, _scramble(np.uint64(step))
                            break
            row = world.successor[entry]
        if step == pause:
            amc[place[_MARK]], reward[place[_MARK]] = mistakes, earned
            place[_MARK] += 1
    place[_STEP], place[_ROW], place[_MISTAKES] = step, row, mistakes
    totals[_EARNED], totals[_LARGEST] = earned, largest
    return action == _IN_DOUBT
