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
from pacmdp.proofs_tests.claims.routes.steps import (
    binomial_below,
    definition,
    require_settings,
    require_short,
    symbols_of,
    whole_step,
)


def _one_step(gamma: Fraction, c: Fraction, p: Fraction, u: Fraction, boost: Fraction = Fraction(1)) -> Sides:
    require(0 < p < u <= gamma < 1 and 0 < c < 1, "0 < p < u <= gamma < 1, and 0 < c < 1")
    require_short(gamma, c, p, u)
    return Sides(exp(boost * c * p * (1 - gamma) / gamma) * (1 - c * u / gamma), 1 - c * u)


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
    u = gamma * chance / (1 - gamma * (1 - chance))
    require(u > epsilon * (1 - gamma) / 3, "a chance high enough that u > epsilon/(3W) between escapes")
    route = formula("f-rmax", "tight")
    allowed = whole_step(route, "mistakes", gamma=gamma, epsilon=epsilon, delta=delta, zeta=escapes)
    return Sides(binomial_below(math.floor(share * allowed), chance, escapes), delta / 2)


@st.composite
def _slowest_escapes(draw: st.DrawFn) -> Inputs:
    gamma, epsilon = draw(proper_fractions(5)), draw(proper_fractions(10))
    p = epsilon * (1 - gamma) / 3
    least = p * (1 - gamma) / (gamma * (1 - p))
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


CLAIMS = (
    Claim(
        id="tight/escape-count",
        title="Counting mistakes with no horizon",
        statement="An escape is a visit to a pair that is not known. Let u be the expected value of gamma^(the wait"
        " for the next escape), and W = 1/(1 - gamma). With chance 1 - delta/2, at most"
        " zeta + 3 gamma W^2 G(zeta, log(2/delta))/epsilon steps have u > epsilon/(3W). If the agent's errors of"
        " optimism and accuracy add up to at most 2 epsilon/3, no other step is a mistake.",
        hypotheses=(
            "There are never more than zeta escapes.",
            "The agent is greedy for a Q in [0, W], and neither Q nor its policy changes between escapes.",
        ),
        uses=("tight/chernoff-constant", "strehl/theorem-1"),
        status="holds as printed",
        basis="Our own proof. Let p = epsilon/(3W) and lambda = c p/(gamma W). With E escapes and B other steps"
        " with u > p so far, exp(lambda B) (1 - c)^E (1 - c u) is a supermartingale. Ville's inequality bounds B.",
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
                        "chance": Fraction(1, 118),
                    },
                ),
                neighbours=(Neighbour("a bound that is 10% lower", {"share": Fraction(9, 10)}),),
            ),
            Inequality(
                name="supermartingale-step",
                statement="Off an escape, u grows to u/gamma on average, and exp(lambda) (1 - c u/gamma) <= 1 - c u.",
                sides=_one_step,
                search=Random(
                    st.builds(
                        lambda gamma, c, high, low: {
                            "gamma": gamma,
                            "c": c,
                            "p": gamma * high * low,
                            "u": gamma * high,
                        },
                        *[proper_fractions(100)] * 4,
                    ),
                    100,
                    "gamma, c, u/gamma and p/u in hundredths",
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
