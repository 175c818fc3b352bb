"""Histories that keep a wrong value alive for long, and the times of Lemmas 18 and 22 along them."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from pacmdp.proofs_tests.checking.checks import require
from pacmdp.proofs_tests.claims.pel.agent_chain import situation
from pacmdp.proofs_tests.claims.pel.families import Setting, Situation, optimist, solutions
from pacmdp.proofs_tests.claims.pel.inputs import coin
from pacmdp.proofs_tests.claims.pel.stopping_times import POWER
from pacmdp.reference.bhattacharyya import stopping_time
from pacmdp.reference.environment import step_of
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.sprt import sprt
from pacmdp.reference.step import Step

MOST_STEPS = 10_000
_MOST_BITS = 10_000


class Visit(NamedTuple):
    """One step. For each list: the optimistic value, and the step's likelihood under each value."""

    step: Step
    optimistic: tuple[int, ...]
    likelihoods: Sequence[Sequence[Fraction]]
    eliminates: bool


def stalling_run(setting: Setting, delay: int) -> Iterator[Visit]:
    """The real agent's steps, until the truth is lost or the optimistic law of the next step is the true one.

    For the first `delay` steps of each optimistic parameter, the outcome is the one that keeps its likelihood
    ratios nearest to 1. After that it is the one that counts most against it.
    """
    require(0 <= delay <= MOST_STEPS, f"a delay of 0 to {MOST_STEPS:,}")
    family, agent = setting.family, setting.agent.copy()
    members, solved = agent.likelihood.members, solutions(family, setting.gamma)
    outcomes = cache(family.true_model().outcomes)
    choose = cache(lambda lists, *pair: optimist(solved, members.composite(lists).tolist(), *pair))
    served: Counter[int] = Counter()
    state = 0
    for time in itertools.count():
        require(time < MOST_STEPS, f"a history of at most {MOST_STEPS:,} steps")
        action, lists = agent.act(state), agent.plausible()
        theta = choose(lists, state, action)
        values = tuple(int(own[theta]) for own in members.component_values)
        factors = members.likelihoods(state, action)
        ratios = {
            outcome: [own[value] / own[0] for own, value in zip(factors[outcome], values, strict=True)]
            for outcome in outcomes(state, action)
        }
        if all(ratio == 1 for own in ratios.values() for ratio in own):
            return
        served[theta] += 1
        so_far = [Fraction(*own.ratio(value, 0)) for own, value in zip(agent.lists, values, strict=True)]
        require(max(own.denominator for own in so_far).bit_length() <= _MOST_BITS, "a shorter delay")
        outcome = _most_even(ratios, so_far) if served[theta] <= delay else _most_telling(ratios)
        step = step_of(state, action, outcome)
        agent.observe(step)
        if not all(0 in own for own in agent.plausible()):
            return
        yield Visit(step, values, factors[outcome], agent.plausible() != lists)
        state = step.next_state


def _most_even(ratios: Mapping[Outcome, Sequence[Fraction]], so_far: Sequence[Fraction]) -> Outcome:
    def evenness(outcome: Outcome) -> Fraction:
        after = [old * new for old, new in zip(so_far, ratios[outcome], strict=True)]
        return sum((ratio if ratio <= 1 else 1 / ratio for ratio in after), Fraction(0))

    return max(ratios, key=evenness)


def _most_telling(ratios: Mapping[Outcome, Sequence[Fraction]]) -> Outcome:
    return min(ratios, key=lambda outcome: sum(ratios[outcome]))


def information_time(
    setting: Setting, i: int, value: int, situations: Sequence[Situation], rate: Fraction
) -> int | None:
    """The first step by whose end the draws' distances from the truth add up to 1.5 log(1/rate), if any."""
    draws = [
        (time, true, rival)
        for time, at in enumerate(situations, 1)
        for true, rival in zip(setting.stages(i, 0, at), setting.stages(i, value, at), strict=True)
        if true != rival
    ]
    # Any observation that the rival allows will do, as only the laws enter the sum.
    seen = [next(iter(rival)) for _, _, rival in draws]
    stop = stopping_time(
        lambda past: draws[len(past)][1], lambda past: draws[len(past)][2], seen, rate, power=POWER
    )
    return None if stop is None else draws[stop - 1][0]


def _test_time(visits: Sequence[Visit], i: int, value: int, rate: Fraction, strict: bool) -> int | None:
    def hypothesis(own: int) -> Any:
        """The test reads only the chance of what happened, which is called 1 here."""
        return lambda past: dict(enumerate(coin(visits[len(past)].likelihoods[i][own])))

    decision = sprt(hypothesis(0), hypothesis(value), [1] * len(visits), rate, strict=strict)
    return None if decision is None else decision.time


def while_tests_are_timely(setting: Setting, visits: Sequence[Visit], strict: bool) -> Sequence[Visit]:
    """The visits before the first step at which some wrong value has reached N^B and not N^W."""
    rate = 1 / setting.agent.threshold
    for i, size in enumerate(setting.sizes):
        for value in range(1, size):
            stop = _test_time(visits, i, value, rate, strict)
            running = visits if stop is None else visits[: stop - 1]
            late = information_time(setting, i, value, [situation(own.step) for own in running], rate)
            if late is not None:
                visits = visits[: late - 1]
    return visits
