"""How optimistic and how accurate f-Rmax, f-IE and f-IE0 are at the tight route's settings."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import sympy
from hypothesis import strategies as st

from pacmdp.bounds import formula, symbols
from pacmdp.proofs_tests.checking.checks import Inequality, Neighbour, Random, Sides, Symbolic, require
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.claims.routes.snapshots import agents_known_mdp, value_errors
from pacmdp.proofs_tests.claims.routes.steps import definition, require_short, symbols_of
from pacmdp.proofs_tests.claims.routes.worst_samples import FORMAT, SCOPE, Moment, example, moments
from pacmdp.proofs_tests.claims.strehl.chains import Chain, Move
from pacmdp.proofs_tests.claims.strehl.tables import exactly, fractions


def _larger_error(
    algorithm: str,
    allowed: Fraction,
    m_share: Fraction = Fraction(1),
    acting_as: str | None = None,
    **inputs: Any,
) -> Sides:
    moment = Moment(**inputs)
    agent, optimal = moment.reached_by(algorithm, m_share=m_share, acting_as=acting_as)
    return Sides(max(value_errors(agent, optimal, moment.gamma)), allowed * moment.epsilon)


def _tossing_error(
    algorithm: str,
    allowed: Fraction,
    coins: Sequence[Fraction],
    m_share: Fraction = Fraction(1),
    greedy: bool = True,
    **inputs: Any,
) -> Sides:
    require(len(coins) == 4 and all(0 <= coin <= 1 for coin in coins), "four coins, each in [0, 1]")
    require_short(*coins)
    moment = Moment(**inputs)
    agent, optimal = moment.reached_by(algorithm, m_share=m_share)
    known_mdp = agents_known_mdp(agent, optimal.table)

    def moves(node: tuple[int, int, int]) -> Iterator[Move]:
        state, earlier, last = node
        tied, coin = agent.allowed_actions(state) if greedy else (0, 1), coins[2 * earlier + last]
        for action, tossed in ((tied[0], 1 - coin), (tied[-1], coin)):
            row = known_mdp[state][action]
            if not row.successors:
                yield Move(tossed, row.reward, None)
            for after, weight in zip(row.successors, row.weights, strict=True):
                yield Move(tossed * Fraction(weight, row.total), row.reward, (after, last, action))

    run = Chain([(state, 0, 0) for state in known_mdp], moves)
    earned = zip(run.nodes, run.values(moment.gamma), strict=True)
    return Sides(
        max(max(agent.q_values(node[0])) - value for node, value in earned), allowed * moment.epsilon
    )


def _random_ties(algorithm: str, allowed: Fraction, fewer_samples: Neighbour) -> Inequality:
    coins = {"coins": fractions("1/2", "9/10", "1/10", "1/3")}
    any_coins = st.fixed_dictionaries({"coins": exactly(4, st.sampled_from(fractions("1/2", "1/10", 0, 1)))})
    return Inequality(
        name="random-ties",
        statement="The real agent breaks each tie by a coin that depends on its last two actions: `coins` gives the"
        " four chances of action 1. After any history, its V exceeds that rule's exact value in the known-pair MDP by"
        f" at most {allowed} of epsilon.{FORMAT}",
        sides=partial(_tossing_error, algorithm, allowed),
        search=Random(st.builds(lambda one, other: {**one, **other}, moments(), any_coins), 12, SCOPE),
        examples=({**_LEAKS[0], **coins}, {**_UNEQUAL_ACTIONS, **coins}),
        neighbours=(
            fewer_samples,
            Neighbour("a coin that may pick an action that is not greedy", {"greedy": False}),
        ),
    )


def _least_optimistic(beta_share: Fraction = Fraction(1), **inputs: Any) -> Sides:
    agent, optimal = Moment(**inputs).reached_by("f-ie", beta_share=beta_share)
    pairs = (
        pair for state in optimal.table for pair in zip(optimal.q(state), agent.q_values(state), strict=True)
    )
    return Sides(*max(pairs, key=lambda pair: pair[0] - pair[1]))


def _written(algorithm: str, name: str) -> sympy.Expr:
    """A step, with gamma taken to be positive so that its roots simplify."""
    return definition(formula(algorithm, "tight"), name).subs(symbols.gamma, _GAMMA).subs(_x(), _X)


def _x() -> sympy.Symbol:
    return symbols_of(formula("f-rmax", "tight"))["x_i"]


def _model_error(algorithm: str) -> sympy.Expr:
    kappa = symbols.n * _X / _written(algorithm, "r_i")
    return sympy.sqrt(sympy.factor(kappa * _GAMMA * symbols.W**3 / 2))


def _a_third(algorithm: str, shares: int = 3) -> bool:
    return bool(sympy.simplify(_model_error(algorithm) - symbols.epsilon / shares) == 0)


def _bonus_covers_pinsker(factors: sympy.Expr = symbols.n) -> bool:
    needed = _GAMMA * symbols.W * sympy.sqrt(factors * _X / 2)
    return all(sympy.simplify(_written(name, "beta_i") - needed) == 0 for name in ("f-ie", "f-ie0"))


def _two_thirds(model_counts: int = 1) -> bool:
    bonus = _written("f-ie", "beta_i") / sympy.sqrt(_written("f-ie", "r_i"))
    error = symbols.W * bonus + model_counts * _model_error("f-ie")
    root_gamma, root_w = sympy.symbols("g w", positive=True)
    gaps = (error - 2 * symbols.epsilon / 3, bonus - _written("f-ie", "b_max"))
    return all(sympy.simplify(gap.subs({_GAMMA: root_gamma**2, symbols.W: root_w**2})) == 0 for gap in gaps)


def _shares(algorithm: str) -> Symbolic:
    return Symbolic(
        name="shares",
        statement="At m_i = r_i, each row has KL at most kappa = n x_i/r_i, and sqrt(kappa gamma W^3 / 2) = epsilon/3.",
        holds=partial(_a_third, algorithm),
        neighbours=(Neighbour("epsilon/4", {"shares": 4}),),
    )


_GAMMA, _X = sympy.symbols("gamma x", positive=True)
_SEARCH = Random(moments(), 40, SCOPE)
_THIRD = Fraction(1, 3)
# A paying state leaks into a worthless one, and the samples understate or overstate the leak.
_LEAKS = tuple(example("0.99", "1", "1 1 0 0", "1/300 1/300 1 1", lean) for lean in ("-1 -1 0 0", "1 1 0 0"))
_UNEQUAL_ACTIONS = example("0.5", "0.1", "1 1 1 0", "0.25 0.5 0.5 0.5", "1 -1 0 0")
_SLIGHTLY_FEWER = Neighbour("90% of the prescribed m", {"m_share": Fraction(9, 10)})
_FEWER_SAMPLES = Neighbour("40% of the prescribed m", {"m_share": Fraction(2, 5)})
_KNOWN = "Mean rewards are known and lie in [0, 1], and the factors are independent given the pair."
_FIRST_SAMPLES = "Each component keeps its first m_i samples, and planning is exact."
_CLIPPED = "Q is clipped at W inside the Bellman operator."
_ERRORS = (
    "V* exceeds the agent's V by at most epsilon/3, and that V exceeds its value in the known-pair MDP, under"
    " any tie rule, by at most epsilon/3"
)

CLAIMS = (
    Claim(
        id="tight/f-rmax",
        title="The sample size of f-Rmax",
        statement="Let W = 1/(1 - gamma), x_i = x(d_i, log(2N/delta)), and m_i >= 9 n gamma W^3 x_i/(2 epsilon^2)."
        f" With chance 1 - delta/2, at all times, {_ERRORS}. So the count of tight/escape-count bounds the mistakes.",
        hypotheses=(_KNOWN, _FIRST_SAMPLES),
        uses=("tight/kl-tail", "tight/kl-simulation", "tight/escape-count"),
        status="holds as printed",
        basis="Our own proof. KL adds up over independent factors. The simulation lemma is applied to the known-pair"
        " MDP, once for an optimal policy and once for the agent's.",
        checks=(
            Inequality(
                name="errors",
                statement="Both errors of the real f-Rmax at the prescribed m are at most epsilon/3, on samples within"
                f" the tail bound.{FORMAT}",
                sides=partial(_larger_error, "f-rmax", _THIRD),
                search=_SEARCH,
                examples=_LEAKS,
                neighbours=(_FEWER_SAMPLES,),
            ),
            _shares("f-rmax"),
        ),
    ),
    Claim(
        id="tight/optimism",
        title="A smaller bonus keeps f-IE optimistic",
        statement="Let W = 1/(1 - gamma), x_i = x(d_i, log(2 N m_i/delta)), and beta_i = gamma W sqrt(n x_i/2). With"
        " chance 1 - delta/2, f-IE has Q >= Q* at every pair and all times.",
        hypotheses=(_KNOWN, _FIRST_SAMPLES, _CLIPPED),
        uses=("tight/kl-tail",),
        status="holds as printed",
        basis="Our own proof. By Pinsker's inequality, gamma (T - T^) V* <= gamma W sqrt(sum of x_i/(2 c_i)),"
        " which is at most the bonus. So the clipped operator maps any Q above Q* to another.",
        checks=(
            Inequality(
                name="q-above-optimal",
                statement="Q* <= Q for the real f-IE at the prescribed m and beta, at the pair where they are closest,"
                f" on samples within the tail bound.{FORMAT}",
                sides=_least_optimistic,
                search=_SEARCH,
                examples=(example("0.01", "0.001", "0 0 1 1", "0.5 0.5 1 1", "-1 -1 0 0"),),
                neighbours=(Neighbour("a beta that is 1% smaller", {"beta_share": Fraction(99, 100)}),),
            ),
            Symbolic(
                name="bonus",
                statement="The beta_i of f-IE and f-IE0 is Pinsker's bound for n factors that each have KL x_i.",
                holds=_bonus_covers_pinsker,
                neighbours=(Neighbour("the bound for one factor", {"factors": 1}),),
            ),
        ),
    ),
    Claim(
        id="tight/f-ie",
        title="The sample size of f-IE",
        statement="With the x_i and beta_i of tight/optimism, let m_i >= 9 n (gamma W^2 + sqrt(gamma W^3))^2 x_i/"
        "(8 epsilon^2). On the same event, f-IE's V exceeds its value in the known-pair MDP, under any tie rule,"
        " by at most 2 epsilon/3. So the count of tight/escape-count bounds the mistakes.",
        hypotheses=(_KNOWN, _FIRST_SAMPLES, _CLIPPED),
        uses=("tight/optimism", "tight/kl-simulation", "tight/escape-count"),
        status="holds as printed",
        basis="Our own proof. Clipping only lowers values, a bonus of at most b on known pairs adds at most W b, and"
        " the simulation lemma bounds the rest. That holds for every fixed greedy policy, and no random or"
        " history-dependent tie rule earns less than the worst of them.",
        checks=(
            Inequality(
                name="errors",
                statement="The error of the real f-IE at the prescribed m and beta, with its bonus rounded, is at most"
                f" 2 epsilon/3, on samples within the tail bound.{FORMAT}",
                sides=partial(_larger_error, "f-ie", 2 * _THIRD),
                search=_SEARCH,
                examples=_LEAKS,
                neighbours=(_SLIGHTLY_FEWER,),
            ),
            _random_ties("f-ie", 2 * _THIRD, _SLIGHTLY_FEWER),
            Symbolic(
                name="shares",
                statement="At m_i = r_i the bonus is b_max, and W b_max + sqrt(kappa gamma W^3 / 2) = 2 epsilon/3.",
                holds=_two_thirds,
                neighbours=(Neighbour("the same without the model's error", {"model_counts": 0}),),
            ),
        ),
    ),
    Claim(
        id="tight/f-ie0",
        title="With no bonus on known pairs, f-Rmax's sample size is enough",
        statement="f-IE0 is f-IE with no bonus on known pairs. With the x_i and beta_i of tight/optimism, let"
        f" m_i >= 9 n gamma W^3 x_i/(2 epsilon^2). With chance 1 - delta/2, at all times, {_ERRORS}. So the count of"
        " tight/escape-count bounds the mistakes.",
        hypotheses=(_KNOWN, _FIRST_SAMPLES, _CLIPPED),
        uses=("tight/optimism", "tight/kl-simulation", "tight/escape-count"),
        status="holds as printed",
        basis="Our own variant and proof. Q stays above the optimal values of the MDP that has the estimates on known"
        " pairs and the truth elsewhere: Pinsker's inequality covers those values too, though they depend on the"
        " samples. The simulation lemma then gives both errors.",
        checks=(
            Inequality(
                name="errors",
                statement="Both errors of the real f-IE0 at the prescribed m and beta are at most epsilon/3, on samples"
                f" within the tail bound.{FORMAT}",
                sides=partial(_larger_error, "f-ie0", _THIRD),
                search=_SEARCH,
                examples=_LEAKS,
                neighbours=(_FEWER_SAMPLES, Neighbour("f-IE itself at this m", {"acting_as": "f-ie"})),
            ),
            _random_ties("f-ie0", _THIRD, _FEWER_SAMPLES),
            _shares("f-ie0"),
        ),
    ),
)
