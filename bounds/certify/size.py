"""Refuses a model that is too large for the graph of draws in seconds, where listing it would take minutes."""

import math
import random
import statistics

from pacmdp.reference.errors import LimitError, located
from pacmdp.reference.models.base import END, Problem
from pacmdp.reference.models.trees import Leaf, StepTree
from pacmdp.reference.planning.draw_graph import MAX_BRANCHES
from pacmdp.reference.planning.tabulate import MAX_PAIRS, MAX_STATES

_BATCH = 50


def refuse_if_too_large(problem: Problem, *, flat: bool) -> None:
    """Follows random paths for as long as most lead to new states. The graph has the last word on the rest."""
    tree = problem.declared_tree
    if tree is None:
        return
    generator, states = random.Random(0), list(problem.start)
    found, before, draws = set(states), 0, tree.independent_draws(states[0], 0)
    is_product = draws is not None
    # Each path of a product leads to a state of its own, unless it ends the episode.
    paths_are_states = is_product and not problem.can_terminate
    if paths_are_states:
        _check_states(problem, math.prod(len(tree.outcomes_of(each.source)) for each in draws or ()))
    while len(states) > before:
        before, paths = len(states) + _BATCH // 3, []
        for _ in range(_BATCH):
            state, action = generator.choice(states), generator.randrange(problem.actions.size)
            with located(problem.name):
                successor, count = _random_path(tree, state, action, generator)
            paths.append(count)
            if successor != END and successor not in found:
                found.add(successor)
                states.append(successor)
            reached = max(len(states), count if paths_are_states else 0)
            _check_states(problem, reached)
        # Only a product's paths are shared between pairs. A typical pair stands for the others, with a margin.
        pairs = reached * problem.actions.size if flat or not is_product else 1
        if pairs * statistics.median_low(paths) > 2 * MAX_BRANCHES:
            fix = "Leave out --flat, or use a smaller model." if flat else "Use a smaller model."
            raise _too_large(problem, f"its steps have more than {MAX_BRANCHES:,} branches in all", fix)


def _check_states(problem: Problem, reached: int) -> None:
    if reached > MAX_STATES or reached * problem.actions.size > MAX_PAIRS:
        excess = f"{MAX_STATES:,} states or {MAX_PAIRS:,} state-action pairs"
        raise _too_large(problem, f"more than {excess} can be reached", "Use a smaller model.")


def _random_path(tree: StepTree, state: int, action: int, generator: random.Random) -> tuple[int, int]:
    """Where it leads, and how many paths the pair would have if all branched as this one does."""
    widths, node = [], tree.root(state, action)
    while not isinstance(node, Leaf):
        outcomes = tree.outcomes_of(node.source)
        widths.append(len(outcomes))
        node = node.branch(generator.choice(outcomes))
    return node.successor, math.prod(widths)


def _too_large(problem: Problem, why: str, fix: str) -> LimitError:
    return LimitError(problem.name, f"it is too large to certify: {why}", fix)
