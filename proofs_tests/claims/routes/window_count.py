"""How many windows can be informative, and how many mistakes that allows."""

import math
from collections.abc import Hashable
from fractions import Fraction

import sympy
from hypothesis import strategies as st

from pacmdp.bounds import formula, symbols
from pacmdp.proofs_tests.checking.checks import (
    Exhaustive,
    Inequality,
    Neighbour,
    Random,
    Sides,
    Symbolic,
    require,
)
from pacmdp.proofs_tests.checking.laws import proper_fractions
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.routes.steps import (
    binomial_below,
    definition,
    require_short,
    symbols_of,
    whole_step,
)
from pacmdp.proofs_tests.claims.routes.window import chance_is_what_is_left
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.fast.pel import pel
from pacmdp.reference.bhattacharyya import least_distance
from pacmdp.reference.environment import step_of
from pacmdp.reference.laws import merge
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.table import TableModel

_MOST_WINDOWS = 300


def _too_many_tries(
    windows: int, chance: Fraction, horizon: int, delta: Fraction, share: Fraction = Fraction(1)
) -> Sides:
    require(windows >= 1 and horizon >= 1, "at least one window, and a horizon from 1 up")
    require(0 < chance < 1 and 0 < delta < 1, "a chance and a delta strictly between 0 and 1")
    require_short(chance, delta, Fraction(windows), Fraction(horizon))
    allowed = whole_step(formula("pel", "tight"), "mistakes", M=windows, p=chance, H=horizon, delta=delta)
    tries = math.floor(share * allowed / horizon) + 1
    return Sides(horizon * binomial_below(tries, chance, windows), delta / 3)


def _solves_chernoff(divisor: int = 2) -> bool:
    def agrees(algorithm: str, name: str) -> bool:
        route = formula(algorithm, name)
        windows, p, confidence = (symbols_of(route)[each] for each in "MpL")
        mean = p * definition(route, "mistakes").replace(sympy.floor, sympy.Id) / symbols.H
        failure = symbols.H * sympy.exp(-definition(route, "L"))
        solved = sympy.expand((mean - windows) ** 2 - divisor * mean * confidence) == 0
        return bool(solved and (mean - windows).is_positive and failure == symbols.delta / 3)

    return all(agrees(algorithm, name) for algorithm in ("pel", "d-pel") for name in ("tight", "instance"))


def _still_undecided(chance: Fraction, delta: Fraction, share: Fraction = Fraction(1)) -> Sides:
    require(0 < chance < Fraction(1, 2) and 0 < delta < 1, "0 < chance < 1/2, and 0 < delta < 1")
    require_short(chance, delta)
    truth, rival = (TableModel([[[(p, 0, 1), (1 - p, 0, 0)]]]) for p in (chance, 1 - chance))
    family = ListedFamily({"true": truth, "rival": rival})
    b_min = least_distance(family.rival_laws(joint=True))
    assert b_min is not None
    windows = whole_step(formula("pel", "instance"), "M", k=1, delta=delta, b_min=b_min)
    require(windows <= _MOST_WINDOWS, f"an M of at most {_MOST_WINDOWS}")
    start = pel(family, Fraction(1, 2), delta)
    agents: dict[Hashable, Agent] = {start.memory(): start}
    futures: dict[Hashable, list[tuple[Hashable, Fraction]]] = {}

    def after(memory: Hashable) -> list[tuple[Hashable, Fraction]]:
        if memory not in futures:
            futures[memory] = []
            for outcome, p in truth.outcomes(0, 0).items():
                later = agents[memory].copy()
                later.observe(step_of(0, 0, outcome))
                if not later.learned():
                    agents[later.memory()] = later
                    futures[memory].append((later.memory(), p))
        return futures[memory]

    undecided = {start.memory(): Fraction(1)}
    for _ in range(math.floor(share * windows) - 1):
        undecided = merge(
            (later, mass * p) for memory, mass in undecided.items() for later, p in after(memory)
        )
    return Sides(sum(undecided.values(), Fraction(0)), delta / 3)


CLAIMS = (
    Claim(
        id="tight/window-count",
        title="From informative windows to mistakes",
        statement="Let k be the number of wrong values, G = log(3k/delta) and L = log(3H/delta). With chance"
        " 1 - 2 delta/3 the truth survives, and fewer than M = ceil(3Gk/(2 kappa)) + k disjoint windows are"
        " informative. If each mistake starts an informative window with chance above p, then outside another"
        " delta/3 there are at most H floor((M + L + sqrt(L^2 + 2ML))/p) mistakes.",
        hypotheses=("kappa and p are positive, and a window has H steps.",),
        uses=("tight/window", "pel/theorem-13", "pel/proposition-17"),
        status="holds as printed",
        basis="Our own proof. At most k windows eliminate a value, and each other informative one adds more than"
        " kappa to the distances of survivors, which stay below 3G/2 each. The steps with one remainder modulo H"
        " start disjoint windows, so their successes dominate a binomial's. Chernoff's bound is cited. The checks"
        " test this last step.",
        checks=(
            Inequality(
                name="binomial-tail",
                statement="Take one try more than the route allows to one remainder. H times the exact chance of"
                " fewer than M successes, each of chance p, is at most delta/3.",
                sides=_too_many_tries,
                search=Random(
                    st.fixed_dictionaries(
                        {
                            "windows": st.integers(1, 100),
                            "chance": proper_fractions(),
                            "horizon": st.integers(1, 50),
                            "delta": proper_fractions(),
                        }
                    ),
                    80,
                    "M up to 100, H up to 50, and p and delta in twentieths",
                ),
                examples=(
                    {"windows": 400, "chance": Fraction(1, 50), "horizon": 2, "delta": Fraction(1, 10)},
                ),
                neighbours=(Neighbour("5% fewer tries", {"share": Fraction(19, 20)}),),
            ),
            Symbolic(
                name="chernoff",
                statement="At the routes' number of tries, the mean mu is above M, and Chernoff's"
                " exp(-(mu - M)^2/(2 mu)) is exp(-L), which is delta/(3H).",
                holds=_solves_chernoff,
                neighbours=(Neighbour("3 mu in place of 2 mu", {"divisor": 3}),),
            ),
        ),
    ),
    Claim(
        id="tight/instance",
        title="A bound from the least distance in the family",
        statement="Let b_min be the least positive Bhattacharyya distance between two members' laws of one step; for"
        " D-PEL, of one variable. The count of tight/window-count then holds with kappa = 0, gamma^H <= v/4,"
        " p = 3v/4 and M = k max(1, ceil(3G/(2 b_min))) + 1, where v = epsilon (1 - gamma).",
        hypotheses=("The true parameter is in the family, and every reward of every member lies in [0, 1].",),
        uses=("tight/window", "tight/window-count", "tight/one-component"),
        status="holds as printed",
        basis="Our own proof. A wrong value survives fewer than 3G/(2 b_min) steps of positive distance, and is"
        " eliminated once.",
        checks=(
            Inequality(
                name="informative-steps",
                statement="One arm pays 1 with `chance`, and its one rival says 1 - `chance`. Every step is"
                " informative until the real PEL eliminates one of them. The exact chance of M such steps, at the"
                " route's M, is at most delta/3.",
                sides=_still_undecided,
                search=Exhaustive(
                    lambda: (
                        {"chance": Fraction(1, odds), "delta": Fraction(1, 10**digits)}
                        for odds in (100, 20, 10, 5, 4)
                        for digits in (1, 2, 4, 8)
                    ),
                    "chances of 1/100, 1/20, 1/10, 1/5 and 1/4, and delta of 0.1, 0.01, 10^-4 and 10^-8",
                ),
                examples=({"chance": Fraction(1, 4), "delta": Fraction(1, 10**11)},),
                neighbours=(Neighbour("80% of M", {"share": Fraction(4, 5)}),),
            ),
            Symbolic(
                name="shares",
                statement="The instance route's p is v - gamma^H, at its own H before rounding up.",
                holds=lambda **changes: chance_is_what_is_left("instance", **changes),
                neighbours=(Neighbour("the same without gamma^H", {"horizon_counts": 0}),),
            ),
        ),
    ),
)
