"""Learners that break ties with their own coins, solved exactly, and the count that they refute."""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction

from hypothesis import strategies as st

from pacmdp.bounds import formula
from pacmdp.proofs_tests.checking.checks import Erratum, Inputs, Sides, require
from pacmdp.proofs_tests.checking.laws import Law, proper_fractions, random_laws, require_laws
from pacmdp.proofs_tests.claims.routes.steps import require_settings, require_short, whole_step
from pacmdp.proofs_tests.claims.strehl.chains import Chain, Move
from pacmdp.proofs_tests.claims.strehl.tables import HALF, Moves, exactly, fractions, random_moves
from pacmdp.reference.agents.strehl.algorithms import Setting, f_rmax
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.rewards import UNIT_RANGE
from pacmdp.reference.step import Step

_ZERO, _ONE = fractions(0, 1)


def _allowed(gamma: Fraction, epsilon: Fraction, delta: Fraction, zeta: int, foreseen: bool) -> int:
    """The route's count, or with `foreseen` the smaller one of S7: zeta + floor(3 gamma W^2 G/epsilon)."""
    route = formula("f-rmax", "tight")
    scaled = epsilon / gamma if foreseen else epsilon
    return foreseen * zeta + whole_step(
        route, "mistakes", gamma=gamma, epsilon=scaled, delta=delta, zeta=zeta
    )


def near_escapes(
    gamma: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    moves: Moves,
    known: Sequence[Sequence[bool]],
    coins: Moves,
    escapes: int,
    foreseen: bool = False,
) -> Sides:
    """The chance that more steps have u > epsilon/(3W) than the route allows."""
    require_settings(gamma, epsilon, delta)
    require_laws(*(law for own in moves for law in own))
    require_laws(*(law for own in coins for law in own))
    require(len(moves[0][0]) == len(moves) == len(coins), "moves and coins for each state")
    require(len(coins[0][0]) == len(moves[0]), "coins with one entry an action")
    require(1 <= escapes <= 8, "1 to 8 escapes")

    def steps(state: int, last: int) -> Iterator[tuple[Fraction, bool, int, int]]:
        for action, tossed in enumerate(coins[state][last]):
            for after, chance in enumerate(moves[state][action]):
                yield tossed * chance, not known[state][action], after, action

    def until_an_escape(node: tuple[int, int]) -> Iterator[Move]:
        for chance, escaped, after, action in steps(*node):
            yield Move(chance, _ONE, None) if escaped else Move(chance, _ZERO, (after, action))

    def until_the_last_escape(node: tuple[int, int, int]) -> Iterator[Move]:
        for chance, escaped, after, action in steps(*node[:2]):
            used = node[2] + escaped
            yield Move(chance, _ZERO, (after, action, used) if used < escapes else None)

    run = Chain([(0, 0, 0)], until_the_last_escape)
    waiting = Chain(dict.fromkeys(node[:2] for node in run.nodes), until_an_escape)
    u = dict(zip(waiting.nodes, waiting.values(gamma), strict=True))
    near = [u[node[:2]] > epsilon * (1 - gamma) / 3 for node in run.nodes]
    return Sides(run.chance_of_more(_allowed(gamma, epsilon, delta, escapes, foreseen), near), delta / 2)


def tossing_learners(states: int) -> st.SearchStrategy[Inputs]:
    """Inputs of `near_escapes`, with two actions and coins that seldom pick the second."""
    coin = st.sampled_from([[1 - p, p] for p in fractions("1/2", "1/4", "1/8", "1/16", 0, 1)])
    return st.fixed_dictionaries(
        {
            "gamma": st.sampled_from(fractions("1/100", "1/4", "1/2")),
            "epsilon": st.sampled_from(fractions("9/10", "2/5")),
            "delta": st.sampled_from(fractions("9/10", "1/10")),
            "moves": random_moves(states, 2),
            "known": exactly(states, st.sampled_from([[True, False], [True, True], [False, True]])),
            "coins": exactly(states, exactly(2, coin)),
            "escapes": st.integers(1, 3),
        }
    )


def bandit_mistakes(
    gamma: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    rewards: Sequence[Fraction],
    coin: Law,
    foreseen: bool = False,
) -> Sides:
    """The chance that the real f-Rmax, in one state, makes more mistakes than the route allows."""
    require_settings(gamma, epsilon, delta)
    require_laws(coin)
    require(len(rewards) == len(coin) <= 4 and min(coin) > 0, "up to 4 actions, each with a positive chance")
    require(all(0 <= reward <= 1 for reward in rewards), "rewards in [0, 1]")
    require_short(*rewards, *coin)
    # With one state there is one outcome, so the route prescribes m = 1.
    fresh = f_rmax(Setting(TableModel([[[(1, 0, reward)] for reward in rewards]]), gamma, UNIT_RANGE, [1]))
    agents = {fresh.memory(): fresh}

    def moves(memory: Hashable) -> Iterator[Move]:
        tied = agents[memory].allowed_actions(0)
        for action in tied:
            later = agents[memory].copy()
            later.observe(Step(0, action, rewards[action], 0))
            agents.setdefault(later.memory(), later)
            yield Move(coin[action] / sum(coin[each] for each in tied), rewards[action], later.memory())

    run = Chain([fresh.memory()], moves)
    mistaken = [value < max(rewards) / (1 - gamma) - epsilon for value in run.values(gamma)]
    return Sides(run.chance_of_more(_allowed(gamma, epsilon, delta, len(coin), foreseen), mistaken), delta)


def bandits(actions: int) -> st.SearchStrategy[Inputs]:
    """Inputs of `bandit_mistakes`. A known action ties with an unknown one only if it pays 1."""
    return st.fixed_dictionaries(
        {
            "gamma": st.sampled_from(fractions("1/100", "1/4", "1/2")),
            "epsilon": proper_fractions(10),
            "delta": st.sampled_from(fractions("9/10", "1/100")),
            "rewards": exactly(actions, st.sampled_from(fractions(1, 0, "1/2"))),
            "coin": random_laws(actions).filter(all),
        }
    )


FAIR_COIN: Inputs = {
    "gamma": Fraction(1, 100),
    "epsilon": Fraction(2, 5),
    "delta": Fraction(1, 100),
    "rewards": fractions(0, 1),
    "coin": [HALF, HALF],
}

ERRATA = (
    Erratum(
        name="S7",
        claim="tight/escape-count",
        title="A count that needs escapes to be foreseen fails under random ties",
        printed="A greedy learner makes at most zeta + 3 gamma W^2 G(zeta, log(2/delta))/epsilon mistakes, however it"
        " breaks ties. The proof of that count needs the history to decide whether a step escapes.",
        counterexample="There is one state, and two actions that pay 0 and 1. With gamma = 1/100, epsilon = 2/5 and"
        " delta = 1/100, m is 1 and that count is 2. Until f-Rmax has tried the worse action, both are worth Vmax to"
        " it. Let a fair coin choose. Each step up to the first try of the worse action then loses about 1/2 in"
        " expectation, and is a mistake. There are more than 2 with chance 1/4.",
        repaired="The count is 3 W^2 G(zeta, log(2/delta))/epsilon, which holds for every tie rule. It is larger by at"
        " most a factor 1/gamma, before rounding.",
        broken=lambda: bandit_mistakes(**FAIR_COIN, foreseen=True),
        mended=lambda: bandit_mistakes(**FAIR_COIN),
    ),
)
