"""The conditions under which a guarantee holds, each with a run of a real agent that fails without it."""

import itertools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from pacmdp.proofs_tests.checking.checks import Erratum, Sides
from pacmdp.proofs_tests.checking.reals import enclose
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.toolkit.agents import futures, learner_for, pel_agent, strehl_agent
from pacmdp.proofs_tests.toolkit.inputs import HALF, ONE, ZERO, fractions
from pacmdp.proofs_tests.toolkit.routes import prescribed
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.algorithms.pel import PEL
from pacmdp.reference.algorithms.strehl import FIE, FactoredAlgorithm, FRmax
from pacmdp.reference.environment import step_of
from pacmdp.reference.mistakes.actions import mistaken_actions
from pacmdp.reference.models.base import Model
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.models.trees import Component
from pacmdp.reference.planning.solver import Solution
from pacmdp.reference.planning.tabulate import plan
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.step import Step
from pacmdp.reference.structure import Structure

GAMMA, EPSILON, DELTA = fractions("1/2 1/4 1/10")
SETTINGS = "gamma = 1/2, epsilon = 1/4 and delta = 1/10"


def _tight(
    algorithm: type[FactoredAlgorithm], model: Model, scale: RewardScale = UNIT_RANGE, gamma: Fraction = GAMMA
) -> tuple[FactoredAlgorithm, int]:
    """The algorithm as the tight route sets it up, and that route's mistake bound."""
    bound = prescribed(algorithm, "tight", model.structure(), gamma, EPSILON, DELTA, scale)
    assert bound.mistakes is not None
    return learner_for(algorithm, bound), bound.mistakes


COUNTED_STEPS = 2_000_000
_LONGEST_LEAD = 100_000


class Lasso(NamedTuple):
    """The (state, action) pairs of a whole run: `lead`, and then `loop` for ever."""

    lead: Sequence[tuple[int, int]]
    loop: Sequence[tuple[int, int]]

    def mistakes_at_least(self, optimal: Solution, epsilon: Fraction, bound: int) -> Sides:
        """The mistaken actions among the first COUNTED_STEPS, each a policy mistake too, against `bound`."""
        mistaken = mistaken_actions(optimal, epsilon)
        turns, rest = divmod(COUNTED_STEPS - len(self.lead), len(self.loop))
        parts = ((1, self.lead), (turns, self.loop), (1, self.loop[:rest]))
        return Sides(sum(times for times, part in parts for s, a in part if a in mistaken(s)), bound)

    def mistakes_at_most(self, optimal: Solution, bound: int) -> Sides:
        """The steps that can be mistakes, against `bound`. In a loop of optimal actions, V^A = V*."""
        if all(action in optimal.optimal_actions(state) for state, action in self.loop):
            return Sides(len(self.lead), bound)
        # There may be no end to them, which passes any bound.
        return Sides(bound + 1, bound)


def follow(model: Model, agent: Agent, reported: Callable[[Step], Step] = lambda step: step) -> Lasso:
    """Run in a model with no randomness, from state 0 until the state and the agent's memory recur.

    The agent sees each step as `reported`.
    """
    first_seen: dict[tuple[int, Hashable], int] = {}
    pairs: list[tuple[int, int]] = []
    state = 0
    while (start := first_seen.setdefault((state, agent.memory()), len(pairs))) == len(pairs):
        if len(pairs) > _LONGEST_LEAD:
            raise RuntimeError("the run does not repeat")
        action = agent.act(state)
        (outcome,) = model.outcomes(state, action)
        agent.observe(reported(step_of(state, action, outcome)))
        pairs.append((state, action))
        state = 0 if outcome.terminated else outcome.next_state
    return Lasso(pairs[:start], pairs[start:])


def _pit(*, one_step: bool) -> TableModel:
    """Action 0 pays nothing and falls into state 1, which is worthless. Action 1 pays 2/5 and stays."""
    pit = [(1, 1, 0, one_step)]
    return TableModel([[pit, [(1, 0, "2/5", one_step)]], [pit, pit]])


def _rmax_as_promised(model: Model) -> Sides:
    learner, bound = _tight(FRmax, model)
    return follow(model, strehl_agent(learner, model, GAMMA)).mistakes_at_most(plan(model, GAMMA), bound)


def _hidden_clock() -> Sides:
    unlimited = _pit(one_step=False)
    learner, bound = _tight(FRmax, unlimited)
    agent = strehl_agent(learner, unlimited, GAMMA)
    run = follow(_pit(one_step=True), agent, lambda step: step._replace(terminated=False, truncated=True))
    return run.mistakes_at_least(plan(unlimited, GAMMA), EPSILON, bound)


def _stay_or_quit(*, zero_in_range: bool) -> Sides:
    model = TableModel([[[(1, 0, -1)], [(1, 0, "-1.1", True)]]])
    scale = reward_range(model, None, means=True) if zero_in_range else RewardScale(*fractions("-2 -1"))
    learner, bound = _tight(FIE, model, scale)
    run, optimal = follow(model, strehl_agent(learner, model, GAMMA, scale)), plan(model, GAMMA)
    return (
        run.mistakes_at_most(optimal, bound)
        if zero_in_range
        else run.mistakes_at_least(optimal, EPSILON, bound)
    )


def _end_or_earn() -> TableModel:
    return TableModel([[[(1, 0, 0, True)], [(1, 0, "2/5")]]])


def _end_left_unknown() -> Sides:
    model = _end_or_earn()
    learner, bound = _tight(FRmax, model)
    agent = strehl_agent(learner, _pit(one_step=False), GAMMA)
    run = follow(model, agent, lambda step: step._replace(terminated=False, next_state=int(step.terminated)))
    return run.mistakes_at_least(plan(model, GAMMA), EPSILON, bound)


_COUNT = (
    "The numbers set its mistakes in the first 2,000,000 steps against the bound; once repaired, all its steps"
    " before it is optimal for good."
)
_BASIS = (
    "The counterexample shows that it cannot be dropped. The real agent is run at the tight route's m until its state"
    " and memory repeat, which fixes the whole run."
)


_JACKPOT = 2000
_MYOPIC = Fraction(1, 1000)


def _risky_and_safe() -> TableModel:
    return TableModel([[[("1/2", 0, 1), ("1/2", 0, 0)], [(1, 0, "1/5")]]])


def _chance_of_locking_on(*, learn_rewards: bool) -> Sides:
    """With one state and two arms, an agent that has stopped learning makes a mistake at every step or at none."""
    gamma, model = _MYOPIC, _risky_and_safe()
    learner, bound = _tight(FRmax, model, gamma=gamma)
    mistaken = mistaken_actions(plan(model, gamma), EPSILON)(0)

    def beyond(agent: Agent, steps_left: int) -> Fraction:
        ahead = list(futures(model, agent, 0))
        if all(later.memory() == agent.memory() for _, _, later in ahead):
            return Fraction(agent.act(0) in mistaken)
        if not steps_left:
            raise RuntimeError("the agent is still learning after as many steps as the bound")
        return sum((chance * beyond(later, steps_left - 1) for _, chance, later in ahead), ZERO)

    learner = replace(learner, rewards="outcomes" if learn_rewards else "known")
    return Sides(beyond(strehl_agent(learner, model, gamma), bound), DELTA)


def _both_repairs() -> Sides:
    """With the `support` route's m, the agent's last choice depends only on how many risky samples paid."""
    gamma, model = _MYOPIC, _risky_and_safe()
    tree = FRmax((), rewards="outcomes").tree(model)
    bound = prescribed(FRmax, "support", tree.structure(), gamma, EPSILON, DELTA)
    learner = learner_for(FRmax, bound, rewards="outcomes")
    agent, (m,) = strehl_agent(learner, model, gamma), learner.m
    mistaken = mistaken_actions(plan(model, gamma), EPSILON)(0)
    (risky, win), (_, loss), (safe, sure) = (
        tree.observed(Step(0, action, reward, 0))[0]
        for action, reward in ((0, ONE), (0, ZERO), (1, Fraction(1, 5)))
    )
    ways = sum(
        math.comb(m, wins)
        for wins in range(m + 1)
        if mistaken.intersection(
            agent.having_seen({risky: {win: wins, loss: m - wins}, safe: {sure: m}}).allowed_actions(0)
        )
    )
    assert bound.mistakes is not None and 2 * m <= bound.mistakes
    return Sides(
        max(Fraction(ways, 2**m), enclose(_chance_of_locking_on(learn_rewards=False).left).high), DELTA
    )


def _rare_jackpot(*, means: bool) -> Sides:
    gamma, epsilon, delta = Fraction(1, 10), Fraction(2, 5), HALF
    steady, rare = [(1, 0, "1/2")], Fraction(1, _JACKPOT)
    truth = TableModel([[steady, [(1, 0, 0)]]])
    family = ListedFamily(
        {"true": truth, "hoped": TableModel([[steady, [(rare, 0, _JACKPOT), (1 - rare, 0, 0)]]])}
    )
    scale = reward_range(family, UNIT_RANGE if means else None, means=means)
    sets = Structure(parameter_sets=family.parameter_sets())
    bound = prescribed(PEL, "tight", sets, gamma, epsilon, delta, scale).mistakes
    assert bound is not None
    run, optimal = follow(truth, pel_agent(family, gamma, delta)), plan(truth, gamma)
    return run.mistakes_at_least(optimal, epsilon, bound) if means else run.mistakes_at_most(optimal, bound)


_HOME, _AWAY = 0, 1
_GOOD, _BAD = 0, 1
_ODDS = 500


def _lured(unknown_value: int) -> tuple[Fraction, int, int]:
    """The chance that f-Rmax keeps to a mistake at home for as long as `_AWAY` has an unknown pair; m; the bound.

    It tries unknown pairs first, so both pairs at home are known after 2m steps there, and at most m away.
    """
    chance, back = Fraction(1, _ODDS), [(1, _HOME, 0)]
    model = TableModel([[[(1, _HOME, 1)], [(chance, _AWAY, 0), (1 - chance, _HOME, 0)]], [back, back]])
    learner, bound = _tight(FRmax, model)
    agent = strehl_agent(learner, model, GAMMA, RewardScale(ZERO, unknown_value * (1 - GAMMA)))
    mistaken, (m,) = mistaken_actions(plan(model, GAMMA), EPSILON)(_HOME), learner.m

    def is_lured(hits: int) -> bool:
        seen = {
            Component(0, (_HOME, _GOOD)): {_HOME: m},
            Component(0, (_HOME, _BAD)): {_AWAY: hits, _HOME: m - hits},
        }
        return agent.having_seen(seen).act(_HOME) in mistaken

    lures = itertools.compress(itertools.count(), map(is_lured, range(m + 1)))
    weight = sum(math.comb(m, hits) * (_ODDS - 1) ** (m - hits) for hits in lures)
    return Fraction(weight, _ODDS**m), m, bound


def _above_vmax() -> Sides:
    lured, m, bound = _lured(10_000)
    # To get out it must arrive away 2m times. By Markov's inequality, `bound` tries are unlikely to do that.
    return Sides(lured - Fraction(bound, _ODDS * 2 * m), DELTA)


def _at_vmax() -> Sides:
    lured, m, bound = _lured(2)
    # Unless it is lured, it stays at home and plays optimally after at most 3m steps.
    return Sides(lured if 3 * m <= bound else 1, DELTA)


CLAIMS = (
    Claim(
        id="scope/time-limit",
        title="No time limit, unless the clock is part of the state",
        statement="The mistake bounds can fail if episodes are cut short by a clock that is not part of the state.",
        status="holds as printed",
        basis=f"The proofs need the agent to reach the unknown pairs that it heads for. {_BASIS}",
    ),
    Claim(
        id="scope/zero-in-range",
        title="The reward range contains 0 if episodes can end",
        statement="The mistake bounds can fail if the model can terminate and the reward range leaves out 0.",
        status="holds as printed",
        basis=f"An ended episode pays 0 for ever, and the proofs need Vmax to be above every value. {_BASIS}",
    ),
    Claim(
        id="scope/known-end",
        title="The end of an episode has its known value",
        statement="The mistake bounds can fail if the agent treats the end of an episode as a state to explore.",
        status="holds as printed",
        basis=f"No action is ever taken at the end, so it would stay unknown, and worth Vmax, for ever. {_BASIS}",
    ),
    Claim(
        id="scope/known-rewards",
        title="f-Rmax and f-IE are given the mean rewards",
        statement="Their mistake bounds can fail if the agent learns a random reward from its m samples.",
        status="holds as printed",
        basis="Strehl assumes that R(s, a) is known, so m pays only for the transitions. The counterexample shows"
        " that this cannot be dropped. It follows the real agent through every history until it stops learning."
        " The repair is the `support` route (support/f-rmax), whose m pays for the rewards too.",
    ),
    Claim(
        id="scope/realised-rewards",
        title="For PEL, the range covers every reward that any member can pay",
        statement="The mistake bounds of PEL and D-PEL can fail if the range covers only the mean rewards, or only"
        " the true model's rewards.",
        status="holds as printed",
        basis="The proofs turn a gap in value into a distance between laws, and a rare large reward makes a large gap"
        " from a small distance. The counterexample runs the real PEL until its memory repeats.",
    ),
    Claim(
        id="scope/q-at-most-vmax",
        title="Q never exceeds Vmax",
        statement="The mistake bounds of Strehl's algorithms can fail if an unknown pair is valued above Vmax.",
        status="holds as printed",
        basis="The proofs charge at most Vmax for each escape. With a higher value, a very unlikely escape is still"
        " worth chasing. The counterexample asks the real f-Rmax for its choice after every possible tally, and"
        " bounds the rest by Markov's inequality. It does not refute unclipped f-IE, which has no proof either.",
    ),
)

ERRATA = (
    Erratum(
        name="S1",
        claim="scope/time-limit",
        title="A time limit can keep an unknown state out of reach",
        printed="The mistake bound holds when a time limit restarts the run.",
        counterexample="One action pays 0 and leads to a worthless state; the other pays 2/5 and stays. With a limit"
        " of one step the worthless state is never tried, so f-Rmax heads for it for ever. Here"
        f" {SETTINGS}. {_COUNT}",
        repaired="Remove the limit, or make the clock part of the state, so that the last step really ends the"
        " episode. With a limit of one step, every step then ends it.",
        broken=_hidden_clock,
        mended=lambda: _rmax_as_promised(_pit(one_step=True)),
    ),
    Erratum(
        name="S2",
        claim="scope/zero-in-range",
        title="With negative rewards, the end can be worth more than Vmax",
        printed="The mistake bound holds for any range that covers the rewards paid.",
        counterexample="Staying pays -1; quitting pays -1.1 and ends the episode. The range [-2, -1] gives Vmax = -2,"
        " below the value of quitting. Clipping then makes the two actions tie, and f-IE ends up staying for ever."
        f" Here {SETTINGS}. {_COUNT}",
        repaired="If the model can terminate, the range must contain 0. Here that is [-1.1, 0].",
        broken=lambda: _stay_or_quit(zero_in_range=False),
        mended=lambda: _stay_or_quit(zero_in_range=True),
    ),
    Erratum(
        name="S3",
        claim="scope/known-end",
        title="An end that is left unknown attracts the agent for ever",
        printed="The mistake bound holds when the agent treats the end of an episode like any other state.",
        counterexample="One action pays 0 and ends the episode; the other pays 2/5 and stays. The end never gets a"
        f" sample, so f-Rmax values it at Vmax and ends every episode at once. Here {SETTINGS}. {_COUNT}",
        repaired="The end is worth 0, with no counts and no bonus. Only the chance of reaching it is learned.",
        broken=_end_left_unknown,
        mended=lambda: _rmax_as_promised(_end_or_earn()),
    ),
    Erratum(
        name="S4",
        claim="scope/known-rewards",
        title="The prescribed m is too small to learn a random reward",
        printed="The mistake bound holds when f-Rmax learns each mean reward from its m samples.",
        counterexample="There is one state. A risky arm pays 1 or 0 with equal chances, and a safe arm pays 1/5. With"
        " gamma = 1/1000, epsilon = 1/4 and delta = 1/10, the tight route has m = 1. If the one sample is 0, the agent"
        " plays safe for ever. The numbers are the chance of endless mistakes, and delta.",
        repaired="Take m from the `support` route (support/f-rmax), which counts the reward as part of what is drawn."
        " Or give the agent the true mean rewards, and keep m = 1. The check takes the larger chance of endless"
        " mistakes under the two repairs.",
        broken=lambda: _chance_of_locking_on(learn_rewards=True),
        mended=_both_repairs,
    ),
    Erratum(
        name="S5",
        claim="scope/realised-rewards",
        title="A rare large reward in a wrong model outlasts PEL's bound",
        printed="PEL's mistake bound holds for a range that covers every mean reward.",
        counterexample="One arm pays 1/2. The other pays 0, but a wrong model says that it pays 2,000 with chance"
        " 1/2,000. All means lie in [0, 1]. With gamma = 1/10, epsilon = 2/5 and delta = 1/2, PEL plays the second"
        " arm until that model is eliminated. The numbers are its mistakes, and the tight route's bound.",
        repaired="The range must cover every reward that any member can pay. Here that is [0, 2000].",
        broken=lambda: _rare_jackpot(means=True),
        mended=lambda: _rare_jackpot(means=False),
    ),
    Erratum(
        name="S6",
        claim="scope/q-at-most-vmax",
        title="Too much optimism makes a rare escape worth chasing",
        printed="The mistake bound holds for any optimistic value of the unknown pairs.",
        counterexample="At home, one action pays 1 and stays. The other pays 0, and with chance 1/500 visits a state"
        " that pays 0 and returns. Let f-Rmax value unknown pairs at 10,000, where Vmax is 2. Once its samples hold"
        " one such visit, it takes the bad action until it has made 2m visits, which takes about 1,000 m tries. Here"
        f" {SETTINGS}. The numbers are a lower bound on the chance of passing the tight route's bound, and delta.",
        repaired="Unknown pairs are worth exactly Vmax, and f-IE clips its Q there.",
        broken=_above_vmax,
        mended=_at_vmax,
    ),
)
