"""How much is at stake in a model, and so which tolerances are narrow.

The range of the rewards is no guide, as one penalty makes it as large as we like. The gaps between
neighbouring rewards are: they scale with the rewards, do not move with a shift, and a penalty adds only one.
"""

import itertools
import statistics
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from pacmdp.reference.errors import ModelError
from pacmdp.reference.models.base import Family, Problem, acting_model
from pacmdp.reference.models.views import MAX_LISTED_LEAVES, own_tree

# Shares of a stake: where a planner is taken to stop, the cap on a default tolerance, and what counts as wide.
DEFAULT_RESIDUAL = Fraction(1, 10**5)
DEFAULT_SHARE = Fraction(1, 100)
WIDE_SHARE = Fraction(1, 20)
# A few dozen roundings in double precision.
DOUBLE_ROUNDING = Fraction(1, 2**48)
MOST_PAIRS = 5_000


class Stakes(NamedTuple):
    """The range that some numbers would span if evenly spaced, at their `usual` (median) or `least` gap."""

    usual: Fraction
    least: Fraction


def stakes_among(numbers: Iterable[Fraction]) -> Stakes | None:
    """The stakes of `numbers`, or None if they are all equal."""
    gaps = [high - low for low, high in itertools.pairwise(sorted(set(numbers)))]
    if not gaps:
        return None
    usual = min(len(gaps) * statistics.median_low(gaps), sum(gaps, Fraction(0)))
    return Stakes(usual, len(gaps) * min(gaps))


def stakes_of_rewards(rewards: Iterable[Fraction], *, can_terminate: bool) -> Stakes | None:
    """The stakes of a model's `rewards`. An ended episode pays 0 for ever, so 0 is then one of them."""
    levels = {*rewards, *[Fraction(0)] * can_terminate}
    found = stakes_among(levels)
    # Among n random numbers the least gap is about 1/n of the usual one. Past that, most gaps are penalties.
    return found and found._replace(usual=min(found.usual, found.least * (len(levels) - 1)))


def reward_stakes(problem: Problem, visited: Iterable[int]) -> Stakes | None:
    """The stakes of `problem`, from all its states or, if it is large, from the first that were `visited`."""
    actions = range(min(problem.actions.size, MOST_PAIRS))
    states = set()
    for state in range(problem.states.size) if problem.states.size * len(actions) <= MOST_PAIRS else visited:
        states.add(state)
        if len(states) * len(actions) >= MOST_PAIRS:
            break
    pairs = list(itertools.product(states, actions))
    groups = []
    if isinstance(problem, Family):
        groups.append({outcome.reward for pair in pairs for outcome in problem.likelihoods(*pair)})
    try:
        model = acting_model(problem)
        groups.append({model.mean_reward(*pair) for pair in pairs})
    except ModelError:  # Parameters need not have actual values.
        if not groups:
            leaves = itertools.chain.from_iterable(itertools.starmap(own_tree(problem).leaves, pairs))
            groups.append({leaf.reward for leaf in itertools.islice(leaves, MAX_LISTED_LEAVES)})
    found = (stakes_of_rewards(group, can_terminate=problem.can_terminate) for group in groups)
    return min(filter(None, found), default=None)
