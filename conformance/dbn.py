"""A factored model as a dynamic Bayesian network (DBN), for code that cannot take arbitrary components."""

import itertools
from collections.abc import Hashable

from pacmdp.reference.models.base import Problem, acting_model


def dbn_parents(problem: Problem, *, flat: bool) -> list[list[list[int]]] | None:
    """By action and factor, the factors whose present values its next value depends on.

    None unless the components are just the rows of those tables: one for each action and value of the parents.
    """
    actions = range(problem.actions.size)
    if flat:
        return [[[0]] for _ in actions]
    model = acting_model(problem)
    states = list(itertools.product(*(range(variable.size) for variable in model.states.variables)))
    parents: list[list[list[int]]] = [[] for _ in actions]
    for factor in range(len(states[0])):
        users: dict[Hashable, list[tuple[int, tuple[int, ...]]]] = {}
        for (state, values), action in itertools.product(enumerate(states), actions):
            users.setdefault(model.dependencies(state, action)[factor], []).append((action, values))
        if any(len({action for action, _ in pairs}) > 1 for pairs in users.values()):
            return None
        for action in actions:
            rows = [[values for _, values in pairs] for pairs in users.values() if pairs[0][0] == action]
            own = [
                i for i in range(len(states[0])) if all(len({each[i] for each in row}) == 1 for row in rows)
            ]
            if len({tuple(row[0][i] for i in own) for row in rows}) < len(rows):
                return None
            parents[action].append(own)
    return parents
