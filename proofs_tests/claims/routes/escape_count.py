"""The tight route's count of the steps at which an escape is near."""

import math
from fractions import Fraction

import sympy
from hypothesis import strategies as st

from pacmdp.bounds import formula, symbols
from pacmdp.bounds.strehl import chernoff
from pacmdp.proofs_tests.checking.checks import (
    Inequality,
    Inputs,
    Neighbour,
    Random,
    Sides,
    Symbolic,
    require,
)
from pacmdp.proofs_tests.checking.laws import proper_fractions
from pacmdp.proofs_tests.checking.reals import exp
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.routes.random_ties import (
    FAIR_COIN,
    bandit_mistakes,
    bandits,
    near_escapes,
    tossing_learners,
)
from pacmdp.proofs_tests.claims.routes.steps import (
    binomial_below,
    definition,
    require_settings,
    require_short,
    symbols_of,
    whole_step,
)
from pacmdp.proofs_tests.claims.strehl.tables import fractions


def _one_step(gamma: Fraction, c: Fraction, p: Fraction, u: Fraction, boost: Fraction = Fraction(1)) -> Sides:
    require(0 < p < u <= 1 and 0 <= gamma < 1 and 0 < c < 1, "0 < p < u <= 1, 0 <= gamma < 1, and 0 < c < 1")
    require_short(gamma, c, p, u)
    return Sides(exp(boost * c * p * (1 - gamma)) * (1 - c * u), 1 - gamma * c * u)


def _next_mean(power: int = 1) -> bool:
    gamma, c, q, v = sympy.symbols("gamma c q v")
    u = q + gamma * (1 - q) * v
    return bool(sympy.expand(q * (1 - c) + (1 - q) * (1 - gamma**power * c * v) - (1 - c * u)) == 0)


def _waiting(
    gamma: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    escapes: int,
    chance: Fraction,
    share: Fraction = Fraction(1),
) -> Sides:
    require_settings(gamma, epsilon, delta)
    require(escapes >= 1 and 0 < chance <= 1, "at least one escape, and 0 < chance <= 1")
    u = chance / (1 - gamma * (1 - chance))
    require(u > epsilon * (1 - gamma) / 3, "a chance high enough that u > epsilon/(3W) between escapes")
    route = formula("f-rmax", "tight")
    allowed = whole_step(route, "mistakes", gamma=gamma, epsilon=epsilon, delta=delta, zeta=escapes)
    return Sides(binomial_below(math.floor(share * allowed), chance, escapes), delta / 2)


@st.composite
def _slowest_escapes(draw: st.DrawFn) -> Inputs:
    gamma, epsilon = draw(proper_fractions(5)), draw(proper_fractions(10))
    p = epsilon * (1 - gamma) / 3
    least = p * (1 - gamma) / (1 - gamma * p)
    return {
        "gamma": gamma,
        "epsilon": epsilon,
        "delta": draw(proper_fractions()),
        "escapes": draw(st.integers(1, 12)),
        "chance": Fraction(math.floor(4096 * least) + 1, 4096),
    }


def _routes_use_the_count(shares: int = 3) -> bool:
    def agrees(algorithm: str) -> bool:
        route = formula(algorithm, "tight")
        zeta, confidence = (symbols_of(route)[name] for name in ("zeta", "L"))
        p = symbols.epsilon / (shares * symbols.W)
        expected = symbols.W * chernoff(zeta, confidence) / p
        written = definition(route, "mistakes").replace(sympy.floor, sympy.Id)
        return bool(sympy.expand(written - expected) == 0)

    return all(map(agrees, ("f-rmax", "f-ie", "f-ie0")))


_FORESEEN = Neighbour("zeta + 3 gamma W^2 G/epsilon, which needs a fixed tie rule", {"foreseen": True})

CLAIMS = (
    Claim(
        id="tight/escape-count",
        title="Counting mistakes with no horizon",
        statement="An escape is a visit to a pair that is not known. Let u be the expected value of gamma^(the wait"
        " for the next escape), given the history before the action is chosen, and W = 1/(1 - gamma). With chance"
        " 1 - delta/2, at most 3 W^2 G(zeta, log(2/delta))/epsilon steps have u > epsilon/(3W). If the agent's errors"
        " of optimism and accuracy add up to at most 2 epsilon/3, no other step is a mistake.",
        hypotheses=(
            "There are never more than zeta escapes.",
            "The agent is greedy for a Q in [0, W] that changes only at escapes.",
            "Ties may be broken in any way, by the history or at random. Accuracy holds for each greedy policy.",
        ),
        uses=("tight/chernoff-constant", "strehl/theorem-1"),
        status="holds as printed",
        basis="Our own proof. Let p = epsilon/(3W) and lambda = c p/W. Among the earlier steps, let E count the escapes"
        " and B all those with u > p. Then exp(lambda B) (1 - c)^E (1 - gamma c u) is a supermartingale, and Ville's"
        " inequality bounds B. A smaller count, which needs a fixed tie rule, fails for a fair coin (S7).",
        checks=(
            Inequality(
                name="slowest-escapes",
                statement="Let each step be an escape with one fixed chance, high enough that u > epsilon/(3W)"
                " until the last escape. The chance that the wait for it exceeds the route's bound is at most"
                " delta/2. This is the count alone, on one kind of process, as an exact binomial sum.",
                sides=_waiting,
                search=Random(_slowest_escapes(), 40, "1 to 12 escapes, at about the lowest chance allowed"),
                examples=(
                    {
                        "gamma": Fraction(1, 2),
                        "epsilon": Fraction(1, 20),
                        "delta": Fraction(1, 10),
                        "escapes": 150,
                        "chance": Fraction(1, 238),
                    },
                ),
                neighbours=(Neighbour("a bound that is 10% lower", {"share": Fraction(9, 10)}),),
            ),
            Inequality(
                name="random-learners",
                statement="From state 0, a learner draws each action from coins[state][its last action], and moves by"
                " moves[state][action]. A pair that is not `known` is an escape, until there have been `escapes` of"
                " them. The exact chance that more steps have u > epsilon/(3W) than the route allows is at most"
                " delta/2.",
                sides=near_escapes,
                search=Random(
                    st.one_of(tossing_learners(1), tossing_learners(2)),
                    25,
                    "1 or 2 states, 2 actions, and 1 to 3 escapes",
                ),
                examples=(
                    {
                        "gamma": Fraction(1, 4),
                        "epsilon": Fraction(2, 5),
                        "delta": Fraction(1, 10),
                        "moves": [[fractions(1), fractions(1)]],
                        "known": [[True, False]],
                        "coins": [[fractions("11/12", "1/12"), fractions("10/11", "1/11")]],
                        "escapes": 3,
                    },
                ),
                neighbours=(_FORESEEN,),
            ),
            Inequality(
                name="random-f-rmax",
                statement="The real f-Rmax, in one state, picks among tied actions in proportion to `coin`. The exact"
                " chance that it makes more mistakes than the route allows is at most delta.",
                sides=bandit_mistakes,
                search=Random(st.one_of(bandits(2), bandits(3)), 25, "2 or 3 actions, and gamma up to 1/2"),
                examples=(FAIR_COIN,),
                neighbours=(_FORESEEN,),
            ),
            Symbolic(
                name="next-mean",
                statement="Let a step escape with chance q, and otherwise lead to a mean u of v, so that"
                " u = q + gamma (1 - q) v. Then q (1 - c) + (1 - q)(1 - gamma c v) = 1 - c u.",
                holds=_next_mean,
                neighbours=(Neighbour("the same with 1 - c v off an escape", {"power": 0}),),
            ),
            Inequality(
                name="supermartingale-step",
                statement="If u > p, then exp(lambda) (1 - c u) <= 1 - gamma c u.",
                sides=_one_step,
                search=Random(
                    st.builds(
                        lambda gamma, c, u, share: {"gamma": gamma, "c": c, "p": u * share, "u": u},
                        *[proper_fractions(100)] * 4,
                    ),
                    100,
                    "gamma, c, u and p/u in hundredths",
                ),
                examples=(
                    {
                        "gamma": Fraction(9, 10),
                        "c": Fraction(1, 100),
                        "p": Fraction(999, 10000),
                        "u": Fraction(1, 10),
                    },
                ),
                neighbours=(Neighbour("a lambda that is 1% larger", {"boost": Fraction(101, 100)}),),
            ),
            Symbolic(
                name="routes",
                statement="All three tight routes count W G(zeta, L)/p mistakes, at p = epsilon/(3W).",
                holds=_routes_use_the_count,
                neighbours=(Neighbour("p = epsilon/(2W)", {"shares": 2}),),
            ),
        ),
    ),
)
