"""The available actions of some states, as an array."""

from collections.abc import Sequence

import numpy as np

from pacmdp.reference.models.base import Problem
from pacmdp.reference.planning.float_solver import Flags


def available_flags(problem: Problem, states: Sequence[int]) -> Flags:
    """By place in `states` and by action, whether the state has the action."""
    flags = np.full((len(states), problem.actions.size), not problem.restricts_actions)
    for row, state in enumerate(states if problem.restricts_actions else ()):
        flags[row, list(problem.available(state))] = True
    return flags
