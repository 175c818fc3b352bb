"""What a guarantee needs of the rewards."""

from dataclasses import replace
from fractions import Fraction

from pacmdp.bounds import formula
from pacmdp.bounds.parametric import count_mistakes
from pacmdp.bounds.records import Question
from pacmdp.proofs_tests.checking.checks import Erratum, Sides
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.scope.loops import follow
from pacmdp.proofs_tests.claims.scope.prescribed import DELTA, EPSILON, prescribed
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.fast.pel import pel
from pacmdp.reference.agents.strehl.algorithms import f_rmax
from pacmdp.reference.environment import step_of
from pacmdp.reference.mistakes.actions import mistaken_actions
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.tabulate import plan
from pacmdp.reference.rewards import UNIT_RANGE
from pacmdp.reference.structure import Structure

_JACKPOT = 2000


def _chance_of_locking_on(*, learn_rewards: bool) -> Sides:
    """With one state and two arms, an agent that has stopped learning makes a mistake at every step or at none."""
    gamma = Fraction(1, 1000)
    model = TableModel([[[("1/2", 0, 1), ("1/2", 0, 0)], [(1, 0, "1/5")]]])
    setting, bound = prescribed("f-rmax", model, gamma=gamma)
    mistaken = mistaken_actions(plan(model, gamma), EPSILON)(0)

    def beyond(agent: Agent, steps_left: int) -> Fraction:
        action, futures = agent.act(0), []
        for outcome, chance in model.outcomes(0, action).items():
            later = agent.copy()
            later.observe(step_of(0, action, outcome))
            futures.append((later, chance))
        if all(later.memory() == agent.memory() for later, _ in futures):
            return Fraction(action in mistaken)
        if not steps_left:
            raise RuntimeError("the agent is still learning after as many steps as the bound")
        return sum((chance * beyond(later, steps_left - 1) for later, chance in futures), Fraction(0))

    assert bound.mistakes is not None
    return Sides(beyond(f_rmax(replace(setting, learn_rewards=learn_rewards)), bound.mistakes), DELTA)


def _rare_jackpot(*, means: bool) -> Sides:
    gamma, epsilon, delta = Fraction(1, 10), Fraction(2, 5), Fraction(1, 2)
    steady, rare = [(1, 0, "1/2")], Fraction(1, _JACKPOT)
    truth = TableModel([[steady, [(1, 0, 0)]]])
    family = ListedFamily(
        {"true": truth, "hoped": TableModel([[steady, [(rare, 0, _JACKPOT), (1 - rare, 0, 0)]]])}
    )
    scale = reward_range(family, UNIT_RANGE if means else None, means=means)
    question = Question(Structure(parameter_sets=family.parameter_sets()), gamma, delta, scale)
    bound = count_mistakes(formula("pel", "tight"), question, epsilon).mistakes
    run, optimal = follow(truth, pel(family, gamma, delta)), plan(truth, gamma)
    return run.mistakes_at_least(optimal, epsilon, bound) if means else run.mistakes_at_most(optimal, bound)


CLAIMS = (
    Claim(
        id="scope/known-rewards",
        title="f-Rmax and f-IE are given the mean rewards",
        statement="Their mistake bounds can fail if the agent learns a random reward from its m samples.",
        hypotheses=(),
        uses=(),
        status="holds as printed",
        basis="Strehl assumes that R(s, a) is known, so m pays only for the transitions. The counterexample shows"
        " that this cannot be dropped. It follows the real agent through every history until it stops learning.",
        checks=(),
    ),
    Claim(
        id="scope/realised-rewards",
        title="For PEL, the range covers every reward that any member can pay",
        statement="The mistake bounds of PEL and D-PEL can fail if the range covers only the mean rewards, or only"
        " the true model's rewards.",
        hypotheses=(),
        uses=(),
        status="holds as printed",
        basis="The proofs turn a gap in value into a distance between laws, and a rare large reward makes a large gap"
        " from a small distance. The counterexample runs the real PEL until its memory repeats.",
        checks=(),
    ),
)

ERRATA = (
    Erratum(
        name="S4",
        claim="scope/known-rewards",
        title="The prescribed m is too small to learn a random reward",
        printed="The mistake bound holds when f-Rmax learns each mean reward from its m samples.",
        counterexample="There is one state. A risky arm pays 1 or 0 with equal chances, and a safe arm pays 1/5. With"
        " gamma = 1/1000, epsilon = 1/4 and delta = 1/10, the tight route has m = 1. If the one sample is 0, the agent"
        " plays safe for ever. The numbers are the chance of endless mistakes, and delta.",
        repaired="Give the agent the true mean rewards. Learning them is covered only where the reward is a fixed"
        " function of something that is sampled before the pair is known.",
        broken=lambda: _chance_of_locking_on(learn_rewards=True),
        mended=lambda: _chance_of_locking_on(learn_rewards=False),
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
)
