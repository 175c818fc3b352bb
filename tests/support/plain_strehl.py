"""Strehl's equations, transcribed slowly from the list of all steps so far. It shares no code with the agents."""

import itertools
import math
from fractions import Fraction as F

from pacmdp.reference.environment import step_of


def samples(model, history, m, state, action, factor):
    """The first m_i values seen for the component that (state, action) uses."""
    identifier = model.dependencies(state, action)[factor]
    return [
        value(model, step, factor)
        for step in history
        if model.dependencies(step.state, step.action)[factor] == identifier
    ][: m[factor]]


def value(model, step, factor):
    if model.is_flat:
        return "end" if step.terminated else step.next_state
    return model.states.positions(step.next_state)[factor]


def rounded_bonus(beta, count, grid):
    """The least multiple of the grid that is at least beta / sqrt(count), by bisection."""
    low, high = -1, math.ceil(beta / grid)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if (middle * grid) ** 2 * count >= beta**2 else (middle, high)
    return high * grid


def equation(model, history, state, action, *, algorithm, m, beta, grid, learn_rewards):
    """(constant, {next state: probability}), or None where Q is Vmax."""
    seen = [samples(model, history, m, state, action, factor) for factor in range(len(m))]
    known = all(len(own) >= needed for own, needed in zip(seen, m, strict=True))
    rewards = [step.reward for step in history if (step.state, step.action) == (state, action)][: max(m)]
    if not all(seen) or (algorithm == "f-rmax" and not known) or (learn_rewards and not rewards):
        return None
    reward = (
        sum(rewards) / len(rewards)
        if learn_rewards
        else sum(outcome.reward * p for outcome, p in model.outcomes(state, action).items())
    )
    if algorithm == "f-ie" or not known:
        reward += max(rounded_bonus(own, len(each), grid) for own, each in zip(beta, seen, strict=True))
    law = {}
    for values in itertools.product(*map(set, seen)):
        if values != ("end",):
            successor = model.states.index(values)
            if not model.ends(state, action, successor):
                law[successor] = math.prod(
                    F(own.count(v), len(own)) for v, own in zip(values, seen, strict=True)
                )
    return reward, law


def satisfies_equations(q, model, history, *, gamma, vmax, clip, **settings):
    """The operator is a contraction, so the only Q that passes is the right one."""
    for state, action in model.pairs():
        found = equation(model, history, state, action, **settings)
        expected = vmax
        if found is not None:
            expected = found[0] + gamma * sum(p * max(q[successor]) for successor, p in found[1].items())
        if q[state][action] != (min(expected, vmax) if clip else expected):
            return False
    return True


def tree_q(model, tree, history, q, state, action, *, m, gamma, vmax):
    """The right-hand side of f-Rmax on a tree of draws, and the pair's smallest count.

    It never walks the tree. It goes through the model's outcomes, asks which draws
    gave each, and takes the chance of a known draw from the true model, by dividing out the unknown ones.
    """
    seen = [draw for step in history for draw in tree.observed(step)]
    value, counts = F(0), [math.inf]
    for outcome, chance in model.outcomes(state, action).items():
        draws = tree.observed(step_of(state, action, outcome))
        known = chance / math.prod(tree.true_law(component)[x] for component, x in draws)
        weight, reached, is_cut = known, True, False
        for component, x in draws:
            kept = [y for other, y in seen if other == component][: m[component.factor]]
            counts += [len(kept)] * reached
            reached = reached and x in kept
            is_cut = is_cut or len(kept) < m[component.factor]
            weight *= 0 if is_cut else F(kept.count(x), len(kept))
        later = 0 if outcome.terminated else max(q[outcome.next_state])
        value += weight * (outcome.reward + gamma * later - vmax)
    # The paths that are cut have all the chance that is left.
    return vmax + value, min(counts)
