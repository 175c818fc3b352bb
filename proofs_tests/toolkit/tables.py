"""Small flat MDPs from lists of fractions."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from pacmdp.proofs_tests.checking.checks import require
from pacmdp.proofs_tests.toolkit.hypotheses import require_laws
from pacmdp.proofs_tests.toolkit.laws import Law
from pacmdp.reference.laws import integer_weights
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
