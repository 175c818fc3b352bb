"""Errata C1, C2 and C5: what Theorems 4 and 19 need, and the paper does not say."""

import math
from collections.abc import Callable
from fractions import Fraction

from pacmdp.proofs_tests.checking.checks import Erratum, Sides
from pacmdp.proofs_tests.checking.reals import enclose, log
from pacmdp.proofs_tests.claims.pel.agent_chain import Chain
from pacmdp.proofs_tests.claims.pel.families import bandits, listed_setting
from pacmdp.proofs_tests.claims.pel.inputs import coin, numbers
from pacmdp.proofs_tests.claims.pel.route_steps import route_step
from pacmdp.reference import laws
from pacmdp.reference.agents.fast.pel import pel
from pacmdp.reference.mistakes.actions import mistaken_actions
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.tabulate import plan

_HALF = Fraction(1, 2)
_JACKPOT = 10**9


def _lottery(r_max: int) -> Sides:
    gamma, epsilon, luck = Fraction(1, 10), Fraction(2, 5), Fraction(1, _JACKPOT)
    true, wrong = (
        TableModel([[[(1, 0, _HALF)], [(chance, 0, _JACKPOT), (1 - chance, 0, 0)]]]) for chance in (0, luck)
    )
    agent = pel(ListedFamily({"true": true, "wrong": wrong}), gamma, _HALF)
    errs = agent.act(0) in mistaken_actions(plan(true, gamma), epsilon)(0)
    # The agent repeats its action until it eliminates, and each blank multiplies the ratio by 1/(1 - luck).
    pulls = math.floor(enclose(log(agent.threshold) / -log(1 - luck)).low) + 1
    return Sides(errs * pulls, route_step("mistakes", epsilon / r_max, gamma, _HALF, route="printed"))


def _chance_of_empty_list() -> Fraction:
    chain = Chain(listed_setting(**bandits("99/100", "0", "0"), gamma=_HALF, delta=_HALF))
    return chain.chance(0, 10, lambda _, edge, __: edge.target is None)


def _cross_products(seen: Callable[[tuple[int, ...]], bool]) -> Sides:
    def chance(*means: Fraction) -> Fraction:
        joint = laws.product([dict(enumerate(coin(mean))) for mean in means], "rewards")
        return sum((p for rewards, p in joint.items() if seen(rewards)), Fraction(0))

    low, high = numbers("1/4 3/4")
    return Sides(chance(low, low) * chance(high, high), chance(low, high) * chance(high, low), "=")


ERRATA = (
    Erratum(
        name="C1",
        claim="pel/theorem-4",
        title="Rmax must bound the rewards, not just their means",
        printed=(
            "Section 2.1 defines Rmax twice: as a bound on the mean reward, and as a bound on the reward itself."
            " Only Lemma 8 says that rewards are not negative."
        ),
        counterexample=(
            "There is one state. Arm A pays 1/2. Arm B pays 0, but under the wrong parameter it pays 10^9 with"
            " chance 10^-9, so no mean is above 1. With gamma = 1/10, epsilon = 2/5 and delta = 1/2, PEL surely"
            " pulls B 1,791,759,469 times, by the formula for its likelihood ratio. Each pull is a mistake, and"
            " Theorem 4 with Rmax = 1 allows 351,845."
        ),
        repaired="Every reward that any parameter can pay lies in [0, Rmax]. Here Rmax = 10^9.",
        broken=lambda: _lottery(1),
        mended=lambda: _lottery(_JACKPOT),
    ),
    Erratum(
        name="C2",
        claim="pel/theorem-4",
        title="The list of plausible parameters can become empty",
        printed="Algorithms 1 and 2 always pick a likeliest and an optimistic parameter from the list.",
        counterexample=(
            "One action pays 1 with chance 99/100, and never under either of two wrong parameters. With delta ="
            " 1/2, a first reward of 0 eliminates the truth. The next reward of 1 then eliminates both others."
        ),
        repaired=(
            "The list can empty only after the truth is lost, which has a chance of at most delta/3, so any rule"
            " for that case keeps the theorems. Our agents refuse the observation with an error."
        ),
        broken=lambda: Sides(_chance_of_empty_list(), 0, "="),
        mended=lambda: Sides(_chance_of_empty_list(), _HALF / 3),
    ),
    Erratum(
        name="C5",
        claim="pel/theorem-19",
        title="D-PEL must see each subsystem's reward",
        printed="Algorithm 2 observes only the total reward, yet Equation 7 gives each subsystem its own likelihood.",
        counterexample=(
            "Two subsystems each pay 1 with chance 1/4 or 3/4. A total of 1 has chance 3/8 if the two chances"
            " agree, and 5/8 if not. A product of one factor for each subsystem would need (3/8)^2 = (5/8)^2."
        ),
        repaired=(
            "The agent sees each reward whose law depends on a parameter, as it does a coupling variable. The"
            " likelihood is then a product. Rewards with a known law need not be seen apart."
        ),
        broken=lambda: _cross_products(lambda rewards: sum(rewards) == 1),
        mended=lambda: _cross_products(lambda rewards: rewards == (1, 0)),
    ),
)
