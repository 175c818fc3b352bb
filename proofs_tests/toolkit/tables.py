"""Small flat MDPs from lists of fractions."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from pacmdp.proofs_tests.toolkit.hypotheses import require, require_chances, require_laws
from pacmdp.proofs_tests.toolkit.laws import Law, coin
from pacmdp.reference.laws import integer_weights
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.solver import solve_table

Rewards = Sequence[Sequence[Fraction]]
Moves = Sequence[Sequence[Law]]

MAX_STATES = 12
MAX_ACTIONS = 4


def require_rewards(rewards: Rewards, states: int) -> None:
    """One in [0, 1] for each state and action."""
    require(1 <= states <= MAX_STATES, f"1 to {MAX_STATES} states")
    require(len(rewards) == states and len(set(map(len, rewards))) == 1, "a reward for each state and action")
    require(1 <= len(rewards[0]) <= MAX_ACTIONS, f"1 to {MAX_ACTIONS} actions")
    require(all(0 <= reward <= 1 for own in rewards for reward in own), "rewards in [0, 1]")


def row_of(reward: Fraction, law: Law) -> Row:
    """A pair that pays `reward`, and reaches state k with chance law[k]. With any chance left, it stops."""
    support = {state: chance for state, chance in enumerate(law) if chance}
    weights, total = integer_weights([*support.values(), Fraction(1) - sum(law)])
    return Row(reward, list(support), weights[:-1], total)


def table_of(rewards: Rewards, moves: Moves) -> Table:
    """Both are indexed by state, and then by action."""
    require_rewards(rewards, len(moves))
    require_laws(*(law for own in moves for law in own))
    require(len(moves[0][0]) == len(moves), "laws with one entry a state")
    return {
        state: [row_of(*pair) for pair in zip(rewards[state], own, strict=True)]
        for state, own in enumerate(moves)
    }


def policy_of(actions: Sequence[int], table: Table) -> dict[int, int]:
    """One action for each state."""
    require(len(actions) == len(table), "a policy with one action a state")
    require(all(0 <= action < len(table[0]) for action in actions), "a policy whose actions exist")
    return dict(enumerate(actions))


def chain_table(rewards: Sequence[Fraction], chain: Sequence[Law]) -> Table:
    """A Markov chain, as an MDP with one action."""
    return table_of([[reward] for reward in rewards], [[law] for law in chain])


def least_values(
    table: Table, allowed: Callable[[int], Sequence[int]], gamma: Fraction
) -> dict[int, Fraction]:
    """The least that any rule earns by the `allowed` actions: their optimum, with the rewards negated."""
    costs = {}
    for state, own in table.items():
        kept = [own[action]._replace(reward=-own[action].reward) for action in allowed(state)]
        costs[state] = kept + kept[:1] * (len(own) - len(kept))  # The solver wants equal lengths.
    worst = solve_table(costs, gamma)
    return {state: -worst.value(state) for state in table}


def paying_model(wins: Rewards, moves: Moves, loss: int = 0) -> TableModel:
    """A pair pays 1 with its chance in `wins`, or else `loss`. It moves by its law in `moves`, independently."""

    def outcomes(win: Fraction, law: Law) -> list[tuple[Fraction, int, int]]:
        return [
            (p * q, after, paid) for after, p in enumerate(law) for paid, q in ((loss, 1 - win), (1, win))
        ]

    return TableModel([list(map(outcomes, *own)) for own in zip(wins, moves, strict=True)])


def two_state_model(pays: Sequence[Fraction], moves: Sequence[Fraction]) -> TableModel:
    """Two states and two actions. By state and then action: the chance of reward 1, and that of state 1 next."""
    require(len(pays) == len(moves) == 4, "four chances of paying and four of moving in each model")
    require_chances([*pays, *moves])
    laws = list(map(coin, moves))
    return paying_model([pays[:2], pays[2:]], [laws[:2], laws[2:]])
