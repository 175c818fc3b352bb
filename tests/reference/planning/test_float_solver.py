"""The float solver's error bound, against the exact solver."""

from fractions import Fraction as F

import numpy as np
import pytest
from drawn_models import random_model

from pacmdp.reference.models.views import own_tree
from pacmdp.reference.planning.draw_graph import DrawGraph, GraphMoves
from pacmdp.reference.planning.float_solver import rounded_table, scaled, solve_floats
from pacmdp.reference.planning.solver import solve_table


def assert_within_error(found, line, table, gamma, unit):
    exact, error = solve_table(table, gamma), F(found.error[line])
    assert error < 1e-12 / (1 - gamma) ** 2
    for state, q, contenders in zip(table, found.q[line], found.contenders[line], strict=True):
        assert all(abs(F(own) - true / unit) <= error for own, true in zip(q, exact.q(state), strict=True))
        assert contenders[list(exact.optimal_actions(state))].all()


@pytest.mark.parametrize("gamma", [F(0), F(9, 10), F(99_999, 10**5)])
@pytest.mark.parametrize("seed", range(8))
def test_each_model_of_a_batch_is_within_its_error(seed, gamma):
    problem, rng = random_model(seed), np.random.default_rng(seed)
    graph = DrawGraph(problem, own_tree(problem))
    laws = graph.outcomes[: len(graph.components)]
    exact = [
        [F(int(k), 7) for law in laws for k in rng.multinomial(7, [1 / len(law)] * len(law))]
        + graph.known_chances
        for _ in range(4)
    ]
    chances, (paid, unit) = np.array(exact, float), scaled(graph.rewards)
    rewards = graph.mean_rewards(chances, paid).reshape(4, graph.end, -1)
    found = solve_floats(GraphMoves(graph, chances), rewards, gamma, reward_size=len(graph.levels) + 1)
    for line, table in enumerate(map(graph.exact_table, exact)):
        assert_within_error(found, line, table, gamma, unit)
        moves, rewards, own_unit = rounded_table(table)
        assert_within_error(solve_floats(moves, rewards, gamma), 0, table, gamma, own_unit)
