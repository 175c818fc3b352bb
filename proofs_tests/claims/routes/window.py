"""The window lemma: a mistake of PEL is likely to be followed by information."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import sympy
from hypothesis import strategies as st

from pacmdp.bounds import formula, symbols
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
from pacmdp.proofs_tests.checking.reals import Quantity, Real, compare, exp, sqrt
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.routes.steps import definition, require_short, symbols_of
from pacmdp.reference import bhattacharyya
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.fast.pel import pel
from pacmdp.reference.environment import step_of
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.tabulate import plan

Chances = Sequence[Sequence[Fraction]]


def two_state_model(pays: Sequence[Fraction], moves: Sequence[Fraction]) -> TableModel:
    """Two states and two actions. By state and then action: the chance of reward 1, and that of state 1 next."""
    require(len(pays) == len(moves) == 4, "four chances of paying and four of moving in each model")
    require(all(0 <= chance <= 1 for chance in (*pays, *moves)), "chances in [0, 1]")
    require_short(*pays, *moves)
    rows = [
        [
            (p * q, int(after), int(paid))
            for paid, p in bernoulli(pay).items()
            for after, q in bernoulli(move).items()
        ]
        for pay, move in zip(pays, moves, strict=True)
    ]
    return TableModel([rows[:2], rows[2:]])


def _loss(
    pays: Chances,
    moves: Chances,
    gamma: Fraction,
    delta: Fraction,
    horizon: int,
    kappa: Fraction,
    shares: tuple[Fraction, ...] = (Fraction(1),) * 3,
) -> Sides:
    require(
        1 <= len(pays) == len(moves) <= 6 and 1 <= horizon <= 6, "1 to 6 models, and a horizon from 1 to 6"
    )
    require(
        0 <= gamma < 1 and 0 < delta < 1 and 0 <= kappa <= 100,
        "0 <= gamma < 1, 0 < delta < 1, 0 <= kappa <= 100",
    )
    members = list(map(two_state_model, pays, moves))
    truth, solutions = members[0], [plan(member, gamma) for member in members]
    least_coefficient = exp(-kappa)

    @cache
    def coefficient(state: int, action: int) -> Real:
        best = max(solution.value(state) for solution in solutions)
        optimistic = next(
            member
            for member, solution in zip(members, solutions, strict=True)
            if solution.value(state) == best and action in solution.optimal_actions(state)
        )
        laws = truth.outcomes(state, action), optimistic.outcomes(state, action)
        return Real(lambda bits: bhattacharyya.coefficient(*laws, bits))

    def window(agent: Agent, state: int, steps: int, product: Quantity) -> tuple[Fraction, Fraction]:
        """The return until the window turns informative or ends, and the chance that it turns informative."""
        if not steps:
            return Fraction(0), Fraction(0)
        action = agent.act(state)
        paid, product = truth.mean_reward(state, action), coefficient(state, action) * product
        if compare(product, least_coefficient) == -1:
            return paid, Fraction(1)
        informative = Fraction(0)
        for outcome, chance in truth.outcomes(state, action).items():
            later = agent.copy()
            later.observe(step_of(state, action, outcome))
            rest, turns = (0, 1) if later.learned() else window(later, outcome.next_state, steps - 1, product)
            paid, informative = paid + gamma * chance * rest, informative + chance * turns
        return paid, informative

    paid, informative = window(pel(ListedFamily(dict(enumerate(members))), gamma, delta), 0, horizon, 1)
    bound = shares[0] * gamma**horizon + shares[1] * sqrt(2 * kappa) + shares[2] * informative
    return Sides(solutions[0].value(0) - paid, bound / (1 - gamma))


def _families(size: int) -> st.SearchStrategy[Inputs]:
    row = st.lists(st.integers(0, 4).map(lambda k: Fraction(k, 4)), min_size=4, max_size=4)
    chances = st.lists(row, min_size=size, max_size=size)
    return st.fixed_dictionaries(
        {
            "pays": chances,
            "moves": chances,
            "gamma": proper_fractions(10),
            "delta": proper_fractions(10),
            "horizon": st.integers(1, 4),
            "kappa": st.integers(0, 30).map(lambda k: Fraction(k, 100)),
        }
    )


def _bandit(true_chance: str, hoped_chance: str, other_chance: str, gamma: str, kappa: str) -> Inputs:
    return {
        "pays": [[Fraction(first), Fraction(other_chance)] * 2 for first in (true_chance, hoped_chance)],
        "moves": [[Fraction(0)] * 4] * 2,
        "gamma": Fraction(gamma),
        "delta": Fraction(1, 10),
        "horizon": 1,
        "kappa": Fraction(kappa),
    }


def chance_is_what_is_left(name: str, horizon_counts: int = 1) -> bool:
    """Whether the route's p is v - gamma^H - sqrt(2 kappa), at its own H and the kappa that its M pays for."""

    def agrees(algorithm: str) -> bool:
        route = formula(algorithm, name)
        v, threshold = (symbols_of(route)[each] for each in ("v", "G"))
        (steps,) = definition(route, "H").atoms(sympy.ceiling)
        tail = sympy.exp(steps.args[0] * sympy.log(symbols.gamma))
        (windows,) = definition(route, "M").atoms(sympy.ceiling)
        kappa = 3 * threshold * symbols.k / (2 * windows.args[0]) if name == "tight" else 0
        left = v - horizon_counts * tail - sympy.sqrt(2 * kappa)
        return bool(sympy.simplify(definition(route, "p") - left) == 0)

    return agrees("pel") and agrees("d-pel")


_NEARLY = Fraction(99, 100)
_WHOLE = Fraction(1)

CLAIMS = (
    Claim(
        id="tight/window",
        title="The window lemma",
        statement="Call the next H steps informative if they eliminate a value, or if the Bhattacharyya distances"
        " between the optimistic and the true laws add up over them to more than kappa. With W = 1/(1 - gamma),"
        " V*(s) - V^agent(history) <= W (gamma^H + sqrt(2 kappa) + P(informative)). For D-PEL, the distances are"
        " those of each variable, at the coupling values that occur.",
        hypotheses=("The true parameter is still plausible.", "Every reward of every member lies in [0, 1]."),
        uses=("pel/lemma-6", "pel/lemma-7", "pel/lemma-15"),
        status="holds as printed",
        basis="Our own proof. Follow the true law until the window would turn informative, and the optimistic model"
        " from then on. That process has coefficient at least exp(-kappa) with the all-optimistic one, so their"
        " total variation is at most sqrt(2 kappa). The checks run PEL, and not D-PEL's variable-by-variable form.",
        checks=(
            Inequality(
                name="first-window",
                statement="The lemma for the real PEL at its first step, over the whole tree of histories. In place of"
                " V^agent it counts only the rewards until the window turns informative or ends, which is a stronger"
                " claim. `pays` and `moves` give each model's chances of reward 1 and of state 1 next, by state and"
                " then action. The first model is true.",
                sides=_loss,
                search=Random(
                    st.integers(2, 3).flatmap(_families),
                    80,
                    "2 or 3 models of 2 states and 2 actions, and H up to 4",
                ),
                examples=(
                    _bandit("0.45", "0.55", "0.5499", "0", "0.00503"),
                    _bandit("0", "1", "0.999", "0", "0"),
                    _bandit("1", "1", "1", "0.5", "0"),
                ),
                neighbours=(
                    Neighbour("0.99 gamma^H", {"shares": (_NEARLY, _WHOLE, _WHOLE)}),
                    Neighbour("0.99 sqrt(2 kappa)", {"shares": (_WHOLE, _NEARLY, _WHOLE)}),
                    Neighbour("0.99 P(informative)", {"shares": (_WHOLE, _WHOLE, _NEARLY)}),
                ),
            ),
            Symbolic(
                name="shares",
                statement="The tight route's p is v - gamma^H - sqrt(2 kappa), with v = epsilon/W, its own H before"
                " rounding up, and the kappa that its M pays for.",
                holds=lambda **changes: chance_is_what_is_left("tight", **changes),
                neighbours=(Neighbour("the same without gamma^H", {"horizon_counts": 0}),),
            ),
        ),
    ),
)
