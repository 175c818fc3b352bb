"""The value of a given policy, and values over a finite horizon."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from operator import mul
from typing import TypeAlias

from flint import fmpz

from pacmdp.reference.errors import LimitError
from pacmdp.reference.models.base import Problem
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.planning.solver import Values, solve_table

# For each state, an action or a law on actions.
Policy: TypeAlias = Mapping[int, int | Mapping[int, Fraction]]

MAX_HORIZON_WORK = 10**8
# A product costs about one more unit of work for each this many bits.
_BITS_PER_UNIT = 4096


def policy_values(table: Table, policy: Policy, gamma: Fraction, horizon: int | None = None) -> Values:
    """V^pi(s), or with a horizon V^pi(s, H): the expected sum of gamma^t r_t over t < H."""
    followed = {state: [followed_row(rows, policy[state])] for state, rows in table.items()}
    return solve_table(followed, gamma) if horizon is None else horizon_values(followed, gamma, horizon)


def unavailable_choice(policy: Policy, model: Problem) -> tuple[int, int] | None:
    """The first state where `policy` may play an unavailable action, with that action."""
    for state, choice in policy.items() if model.restricts_actions else ():
        for action in choice if isinstance(choice, Mapping) else [choice]:
            if model.stand_in(state, action) != action:
                return state, action
    return None


def followed_row(rows: Sequence[Row], choice: int | Mapping[int, Fraction]) -> Row:
    """One step of a policy that chooses so among `rows`."""
    if not isinstance(choice, Mapping):
        return rows[choice]
    total = math.lcm(*(rows[action].total * chance.denominator for action, chance in choice.items()))
    weights: Counter[int] = Counter()
    for action, chance in choice.items():
        row = rows[action]
        scale = chance.numerator * (total // (row.total * chance.denominator))
        for successor, weight in zip(row.successors, row.weights, strict=True):
            weights[successor] += scale * weight
    reward = sum((chance * rows[action].reward for action, chance in choice.items()), Fraction(0))
    return Row(reward, list(weights), list(weights.values()), total)


def horizon_values(table: Table, gamma: Fraction, horizon: int) -> Values:
    """The best expected discounted sum of `horizon` rewards, by backward induction. gamma may be 1."""
    every_row = [row for rows in table.values() for row in rows]
    unit = math.lcm(*(row.reward.denominator for row in every_row))
    growth = gamma.denominator * math.lcm(*(row.total for row in every_row))
    entries = sum(len(row.successors) + 4 for row in every_row)
    if horizon * entries * (1 + horizon * growth.bit_length() // _BITS_PER_UNIT) > MAX_HORIZON_WORK:
        raise LimitError(
            "horizon",
            "it is too long for exact values on a model of this size",
            "Give a shorter one, or none for an infinite horizon.",
        )
    scaled = {
        state: [
            (int(row.reward * unit), gamma.numerator * growth // (gamma.denominator * row.total), row)
            for row in rows
        ]
        for state, rows in table.items()
    }
    # After h steps, a state's value is its numerator over unit * growth^h.
    numerators, power = dict.fromkeys(table, fmpz(0)), fmpz(1)
    for _ in range(horizon):
        power *= growth
        later = numerators.__getitem__
        numerators = {
            state: max(
                paid * power + scale * sum(map(mul, row.weights, map(later, row.successors)))
                for paid, scale, row in rows
            )
            for state, rows in scaled.items()
        }
    common = power * unit
    return Values({state: (each, common) for state, each in numerators.items()}, gamma.as_integer_ratio())
