"""PEL and D-PEL, compiled. The plans are exact, and the log-likelihoods are floats.

The values of all the lists lie side by side, each in a *slot*. A likelihood ratio within rounding of the
threshold is compared with it exactly. There is one difference from the reference: an observation that would
empty a list is ignored, where the reference refuses it. The run has by then lost the truth, and it goes on
with the survivors that it had. If the truth is off the family's grid, the reference ignores it too.
"""

import decimal
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.base import WORK_IN_A_SLICE, Kernel, Repetition, RunLog
from pacmdp.experiments.kernels.compiling import compiled, inlined
from pacmdp.experiments.kernels.pel_plans import Ranking, rank_members
from pacmdp.experiments.kernels.randomness import Stream, draw, stream
from pacmdp.experiments.rounding import relative_error
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.experiments.world import Recording, World, WorldArrays
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.agents.pel import threshold
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.models.base import Family, Problem
from pacmdp.reference.planning.float_solver import Floats, Integers

# The places in `_Lists.place`, which holds a run between calls of `_loop`.
_STEP, _ROW, _MISTAKES, _MARK, _COUNTED = range(5)
_DIGITS = 60
_NEVER = np.iinfo(np.int64).max


class LogLikelihoods(NamedTuple):
    """List i has the slots from `first[i]` up to `first[i + 1]`.

    slots: by parameter, its slot in each list. truth: those of the true parameter, or none if it is off the grid.
    kind: by entry of the `World`. Outcomes of one kind have the same likelihoods, and share a row of `logs`.
    logs: by kind and slot, the log-likelihood of one such outcome.
    alike: like `logs`. Slots of one list with the same number have exactly the same likelihood.
    rounding: the most that one observation adds to the error of a log-ratio, apart from the size of the ratio.
    """

    first: Integers
    slots: Integers
    truth: Integers
    kind: Integers
    logs: Floats
    alike: Integers
    rounding: float


class _Lists(NamedTuple):
    """One run's lists. The survivors of list i are `alive[first[i]:end[i]]`.

    total: by slot, its log-likelihood. ended: by slot, the number of steps made when it was eliminated.
    is_idle: by kind, whether it is known that it can never again tell survivors apart.
    counted: by kind, how often it has entered the totals.
    """

    alive: Integers
    end: Integers
    total: Floats
    ended: Integers
    is_idle: NDArray[np.bool_]
    counted: Integers
    place: Integers
    earned: Floats


@dataclass(frozen=True)
class PelKernel(Kernel):
    """threshold: the exponential of the paper's G_th.

    factors: by kind, component and value, the exact likelihood. parts: by slot, its (component, value) pairs.
    """

    arrays: WorldArrays
    ranking: Ranking
    threshold: Fraction
    likelihoods: LogLikelihoods
    factors: Sequence[Sequence[Sequence[Fraction]]]
    parts: Integers

    def _play(self, seed: int, repetition: int, log: RunLog, stop_early: bool) -> Repetition:
        """The truth is at risk until every list is a singleton, so a settled run does not stop before then."""
        return self._eliminate(stream(seed, repetition), log, stop_early)[0]

    def record(self, seed: int, repetition: int, steps: int) -> Recording:
        log = self._new_log([steps], recorded=steps)
        _, ended = self._eliminate(stream(seed, repetition), log, stop_early=False)
        lists = np.split(ended, self.likelihoods.first[1:-1])
        plausible: list[Sequence[Sequence[int]]] = []
        for until in np.unique([*np.minimum(ended, steps), steps]):
            survivors = tuple(tuple(np.flatnonzero(own > len(plausible)).tolist()) for own in lists)
            plausible += [survivors] * (until - len(plausible))
        return Recording(log.steps, plausible=plausible)

    def _eliminate(self, random: Stream, log: RunLog, stop_early: bool) -> tuple[Repetition, Integers]:
        """One run, and the step at which each slot was eliminated."""
        likelihoods = self.likelihoods
        kinds, slots = likelihoods.logs.shape
        lists = _Lists(
            np.arange(slots),
            likelihoods.first[1:].copy(),
            np.zeros(slots),
            np.full(slots, _NEVER),
            np.zeros(kinds, bool),
            np.zeros(kinds, np.int64),
            np.array([0, -1, 0, 0, 0]),
            np.zeros(1),
        )
        limit = _log(self.threshold)
        # A survivor's total is at most the limit, so that bounds what each addition and subtraction loses.
        rounding = likelihoods.rounding + relative_error(4) * _log_size(self.threshold)
        rule = (self.arrays, self.ranking, likelihoods, limit, rounding)
        while lists.place[_MARK] < len(log.checkpoints):
            stop_if_asked()
            if _loop(*rule, lists, random, log, stop_early):
                self._eliminate_exactly(lists, limit, rounding * (lists.place[_COUNTED] + 1))
        survives = lists.ended == _NEVER
        kept_truth = bool(survives[likelihoods.truth].all()) if len(likelihoods.truth) else None
        settled = kept_truth is not False and bool(
            self.ranking.is_safe[survives[likelihoods.slots].all(axis=1)].all()
        )
        learned = slots - int(survives.sum())
        return log.result(lists.place[_STEP], learned, kept_truth=kept_truth, settled=settled), lists.ended

    def _eliminate_exactly(self, lists: _Lists, limit: float, error: float) -> None:
        """Test the slots that are within `error` of the limit, against each that may be the likeliest."""
        for own, first in enumerate(self.likelihoods.first[:-1]):
            alive = lists.alive[first : lists.end[own]]
            behind = -lists.total[alive]
            for slot in alive[behind >= limit - error]:
                if any(self._is_rejected(slot, rival, lists.counted) for rival in alive[behind <= error]):
                    lists.ended[slot] = lists.place[_STEP]
            kept = alive[lists.ended[alive] == _NEVER]
            alive[: len(kept)], lists.end[own] = kept, first + len(kept)

    def _is_rejected(self, slot: int, rival: int, counted: Integers) -> bool:
        powers: Counter[Fraction] = Counter({self.threshold: -1})
        for kind in np.flatnonzero(counted).tolist():
            for each, sign in ((rival, 1), (slot, -1)):
                for component, value in self.parts[each]:
                    powers[self.factors[kind][component][value]] += sign * int(counted[kind])
        return _exceeds_one({base: power for base, power in powers.items() if power})


def _exceeds_one(powers: dict[Fraction, int]) -> bool:
    """Whether the product of these powers does. Long logarithms spare a long run the enormous product."""
    with decimal.localcontext(decimal.Context(prec=_DIGITS, rounding=decimal.ROUND_HALF_EVEN, traps=[])):
        terms = [
            sign * power * decimal.Decimal(whole).ln()
            for base, power in powers.items()
            for whole, sign in ((base.numerator, 1), (base.denominator, -1))
        ]
        if abs(sum(terms)) * 10 ** (_DIGITS - 2) > len(terms) * sum(map(abs, terms)):
            return sum(terms) > 0
    return math.prod(base**power for base, power in powers.items()) > 1


def pel_kernel(world: World, problem: Problem, settings: AgentSettings) -> Kernel:
    """PEL or D-PEL on `world`, which is that of the family's true model."""
    learner = settings.learner
    assert isinstance(learner, EliminationAlgorithm)
    return pel_kernels(world, learner.family(problem), [learner])[0]


def pel_kernels(world: World, family: Family, learners: Sequence[EliminationAlgorithm]) -> list[Kernel]:
    """A kernel for each. They share the planning, which is most of the cost."""
    members = {each.decomposed: Members(family, decomposed=each.decomposed) for each in learners}
    ranking = rank_members(world, next(iter(members.values())))
    tables = {decomposed: _likelihoods(world, own) for decomposed, own in members.items()}
    limits = [threshold(members[each.decomposed].list_sizes, each.delta) for each in learners]
    return [
        PelKernel(world.arrays, ranking, limit, *tables[each.decomposed])
        for each, limit in zip(learners, limits, strict=True)
    ]


def _log_size(number: Fraction) -> int:
    """More than the two logarithms that `_log` takes, together."""
    return number.numerator.bit_length() + number.denominator.bit_length()


def _log(number: Fraction) -> float:
    return math.log(number.numerator) - math.log(number.denominator) if number else -math.inf


def _likelihoods(
    world: World, members: Members
) -> tuple[LogLikelihoods, Sequence[Sequence[Sequence[Fraction]]], Integers]:
    """A kernel's `likelihoods`, `factors` and `parts`."""
    kinds: dict[tuple[tuple[Fraction, ...], ...], int] = {}
    impossible = [[Fraction(0)] * size for size in members.family.parameter_sets()]
    kind = [
        kinds.setdefault(
            tuple(map(tuple, members.likelihoods(state, action).get(outcome, impossible))), len(kinds)
        )
        for row, state in enumerate(world.states)
        for action in range(world.arrays.actions)
        for outcome in world.outcomes(row, action)
    ]
    first = np.cumsum([0, *members.list_sizes])
    logs = np.zeros((len(kinds), first[-1]))
    alike: Integers = np.zeros(logs.shape, np.int64)
    for factors, number in kinds.items():
        row, names = logs[number, :], alike[number, :]
        for component, probabilities in enumerate(factors):
            own = np.array([_log(p) for p in probabilities])
            numbers: dict[Fraction, int] = {}
            equal = np.array([numbers.setdefault(p, len(numbers)) for p in probabilities])
            if members.decomposed:
                names[first[component] : first[component + 1]] = equal
                row[first[component] : first[component + 1]] = own
            else:
                row += own[members.component_values[component]]
                names[:] = names * len(numbers) + equal[members.component_values[component]]
    values = members.component_values if members.decomposed else [np.arange(members.size)]
    slots = np.array(values, np.int64).reshape(-1, members.size).T + first[:-1]
    slots = np.ascontiguousarray(slots)
    size = max(sum(max(map(_log_size, own)) for own in factors) for factors in kinds)
    rounding = relative_error(len(members.component_values) + 8) * size
    if members.decomposed:
        parts = np.array([[(own, k)] for own, count in enumerate(members.list_sizes) for k in range(count)])
    else:
        parts = np.array([[*enumerate(own)] for own in np.transpose(members.component_values).tolist()])
    truth = np.zeros(0, np.int64) if members.family.off_grid else slots[members.family.actual].copy()
    return LogLikelihoods(first, slots, truth, np.array(kind), logs, alike, rounding), tuple(kinds), parts


@compiled
def _loop(
    world: WorldArrays,
    ranking: Ranking,
    likelihoods: LogLikelihoods,
    limit: float,
    rounding: float,
    lists: _Lists,
    random: Stream,
    log: RunLog,
    stop_early: bool,
) -> bool:
    """Go on for a slice of work. Returns whether it stopped because an elimination is in doubt."""
    checkpoints, amc, reward, recorded, _ = log
    # Each row's place in the ranking only ever moves down. It is checked again after each elimination.
    place, checked = np.zeros(len(ranking.actions), np.int64), np.zeros(len(ranking.actions), np.int64)
    saved, eliminations, in_doubt = lists.place, 1, False
    step, row, mistakes, earned = saved[_STEP], saved[_ROW], saved[_MISTAKES], lists.earned[0]
    stopped, last_step = stop_early and _is_over(ranking, likelihoods, lists), step + 4 * WORK_IN_A_SLICE
    while saved[_MARK] < len(checkpoints) and step < last_step:
        pause = checkpoints[saved[_MARK]]
        while step < pause and step < last_step and not stopped:
            if row < 0:
                row = world.start_rows[draw(random, world.start_cumulative, 0, len(world.start_rows))]
            if checked[row] != eliminations:
                place[row] = _first_survivor(
                    ranking.parameters[row], place[row], likelihoods.slots, lists.ended
                )
                checked[row] = eliminations
            action = ranking.actions[row, place[row]]
            pair = row * world.actions + action
            entry = draw(random, world.cumulative, world.first[pair], world.first[pair + 1])
            if step < len(recorded):
                recorded[step, 0], recorded[step, 1], recorded[step, 2] = row, action, entry
            step += 1
            mistakes += world.is_mistake[pair]
            earned += world.reward[entry]
            row, kind = world.successor[entry], likelihoods.kind[entry]
            if not lists.is_idle[kind]:
                eliminated, in_doubt, work = _observe(likelihoods, lists, kind, limit, rounding, step)
                last_step = step if in_doubt else last_step - work
                if eliminated:
                    eliminations += 1
                    stopped = stop_early and not in_doubt and _is_over(ranking, likelihoods, lists)
        if step == pause or stopped:
            amc[saved[_MARK]], reward[saved[_MARK]] = mistakes, earned
            saved[_MARK] += 1
    saved[_STEP], saved[_ROW], saved[_MISTAKES], lists.earned[0] = step, row, mistakes, earned
    return in_doubt


@compiled
def _first_survivor(parameters: Integers, place: int, slots: Integers, ended: Integers) -> int:
    own = 0
    while own < slots.shape[1]:
        if ended[slots[parameters[place], own]] == _NEVER:
            own += 1
        else:
            place, own = place + 1, 0
    return place


@compiled
def _is_over(ranking: Ranking, likelihoods: LogLikelihoods, lists: _Lists) -> bool:
    """Whether the truth is lost, or one parameter is left and it makes no mistake."""
    for slot in likelihoods.truth:
        if lists.ended[slot] != _NEVER:
            return True
    for own in range(len(lists.end)):
        if lists.end[own] > likelihoods.first[own] + 1:
            return False
    parameters = ranking.parameters[0]
    return bool(ranking.is_safe[parameters[_first_survivor(parameters, 0, likelihoods.slots, lists.ended)]])


@inlined
def _observe(
    likelihoods: LogLikelihoods, lists: _Lists, kind: int, limit: float, rounding: float, step: int
) -> tuple[bool, bool, int]:
    """Steps 4 and 5. Returns whether anything was eliminated, whether anything is in doubt, and the work done."""
    logs, alive, total = likelihoods.logs, lists.alive, lists.total
    tells_apart, empties, eliminated, in_doubt, work = False, False, False, False, 0
    for own in range(len(lists.end)):
        name, most = likelihoods.alike[kind, alive[likelihoods.first[own]]], -np.inf
        for k in range(likelihoods.first[own], lists.end[own]):
            most = max(most, logs[kind, alive[k]])
            tells_apart |= likelihoods.alike[kind, alive[k]] != name
        work += lists.end[own] - likelihoods.first[own]
        empties |= most == -np.inf
    if empties or not tells_apart:
        lists.is_idle[kind] = True
    else:
        lists.counted[kind] += 1
        lists.place[_COUNTED] += 1
        error = rounding * (lists.place[_COUNTED] + 1)
        for own in range(len(lists.end)):
            first, end, best = likelihoods.first[own], lists.end[own], -np.inf
            for k in range(first, end):
                total[alive[k]] += logs[kind, alive[k]]
                best = max(best, total[alive[k]])
            kept = first
            for k in range(first, end):
                slot = alive[k]
                # Measuring from the likeliest keeps the sums small, and so their rounding errors.
                total[slot] -= best
                if -total[slot] > limit + error:
                    lists.ended[slot], eliminated = step, True
                else:
                    in_doubt |= -total[slot] >= limit - error
                    alive[kept] = slot
                    kept += 1
            lists.end[own] = kept
    return eliminated, in_doubt, work
