"""The parts that only save work. The solver mends their faults, so its own tests cannot see them."""

import random
from fractions import Fraction as F

import numpy as np
import plain_planner as plain
import pytest

from pacmdp import TableModel
from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning import float_solver, linear, policies, solver, tabulate
from pacmdp.reference.planning.linear import Equation, elimination_order, solve_sparse
from pacmdp.reference.planning.rows import Row

GAMMA = F(9, 10)


def untied_table(seed, size=24, scale=1, spread=1):
    """Its weights are multiples of `spread`, and its rewards of `scale`."""
    generator = random.Random(seed)

    def row():
        weights = [generator.randint(1, 9) * spread for _ in range(2)]
        reward = F(generator.randint(-999, 999), generator.randint(500, 999)) * scale
        return Row(reward, generator.sample(range(size), 2), weights, sum(weights))

    return {state: [row() for _ in range(generator.randint(2, 3))] for state in range(size)}


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or function(*given))
    return calls


@pytest.mark.parametrize(
    ("limits", "shape"),
    [
        ({}, {}),
        ({}, {"scale": 10**500}),
        ({}, {"scale": F(1, 10**500)}),
        ({}, {"spread": 10**400}),
        ({"_MOST_SWEEPS": 0}, {}),
        ({"_MOST_SWEEPS": 0, "_DENSE_CELLS": 0, "_DENSE_STATES": 0}, {}),
        ({"_MOST_SWEEPS": 0, "_DENSE_CELLS": 0, "_DENSE_STATES": 0}, {"size": 64}),
        ({"_MOST_SWEEPS": 0, "MAX_DENSE_STATES": 0, "_evaluate": None}, {}),
    ],
    ids=[
        "plain",
        "huge",
        "tiny",
        "long weights",
        "dense solve",
        "filled solve",
        "sparse solve",
        "sweeps only",
    ],
)
def test_floats_guess_the_optimal_policy_where_nothing_ties(limits, shape, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setattr(float_solver, name, value)
    table = untied_table(1, **shape)
    policy = float_solver.float_policy(table, GAMMA)
    found = policies.policy_values(table, policy, GAMMA)
    values = {state: found.value(state) for state in table}
    for state, rows in table.items():
        assert values[state] == max(plain.backup(row, GAMMA, values) for row in rows)


def test_a_right_guess_is_evaluated_once_and_screens_out_every_other_action(monkeypatch):
    table = untied_table(2)
    evaluations, backups = calls_of(monkeypatch, linear, "evaluate"), calls_of(monkeypatch, solver, "backup")
    float_solves = calls_of(monkeypatch, float_solver, "_evaluate")
    policy = solver.solve_table(table, GAMMA).policy
    assert (len(evaluations), len(backups), len(float_solves)) == (1, 0, 1)
    solver.solve_table(table, GAMMA, policy)
    assert (len(evaluations), len(backups), len(float_solves)) == (2, 0, 1)


def test_a_ring_is_solved_without_a_dense_matrix(monkeypatch):
    monkeypatch.setattr(linear, "MAX_DENSE_STATES", 0)
    ring = {state: [Row(F(state == 0), [(state + 1) % 40], [1])] for state in range(40)}
    assert solver.solve_table(ring, GAMMA).value(0) == 1 / (1 - GAMMA**40)


def test_a_star_is_eliminated_from_its_leaves_within_its_budget():
    star = {0: [1, 2, 3], 1: [0], 2: [0], 3: [0]}
    # The hub's equation keeps 2 terms and then 1, and the last leaf's none. Each update costs one more.
    assert elimination_order(star, 6) == [(1, {0}), (2, {0}), (0, {3}), (3, set())]
    assert elimination_order(star, 5) is None


def test_equations_shed_common_factors():
    equation = Equation(12, 18, {1: 30, 2: 4})
    equation.reduce()
    assert equation == Equation(6, 9, {1: 15, 2: 2})
    assert Equation(3, 1, {1: 1}).solve({1: (2, 7)}) == (3, 7)
    assert Equation(6, 1, {1: 1}).solve({1: (2, 7)}) == (3, 14)


def test_the_work_limit_of_a_horizon_counts_the_length_of_the_numbers(monkeypatch):
    # 4 steps of 5 units, on numbers that end with 4 * 2048 bits and so cost 3 times as much.
    table, gamma = {0: [Row(F(1), [0], [1])]}, F(1, 2**2047)
    monkeypatch.setattr(policies, "MAX_HORIZON_WORK", 60)
    assert policies.horizon_values(table, gamma, 4).value(0) == sum(gamma**t for t in range(4))
    monkeypatch.setattr(policies, "MAX_HORIZON_WORK", 59)
    with pytest.raises(LimitError):
        policies.horizon_values(table, gamma, 4)


def test_sweeps_alone_find_the_policy_before_the_first_float_solve(monkeypatch):
    solves = calls_of(monkeypatch, float_solver, "_evaluate")
    # Walking to the end of the chain pays 100 * 0.9^19 > 1, and stopping pays 1.
    table = {state: [Row(F(1)), Row(F(0), [state + 1], [1])] for state in range(19)} | {19: [Row(F(100))]}
    assert float_solver.float_policy(table, GAMMA) == dict.fromkeys(range(19), 1) | {19: 0}
    assert len(solves) == 1


@pytest.mark.parametrize(("size", "dense"), [(512, True), (513, False)])
def test_a_large_float_matrix_is_sparse(size, dense, monkeypatch):
    solves = calls_of(monkeypatch, np.linalg, "solve")
    float_solver.float_policy({state: [Row(F(1), [0], [1])] for state in range(size)}, GAMMA)
    assert len(solves) == dense


@pytest.mark.parametrize(("size", "dense_solves"), [(20, 1), (21, 0)])
def test_a_float_matrix_a_twentieth_full_is_solved_densely(size, dense_solves, monkeypatch):
    monkeypatch.setattr(float_solver, "_DENSE_CELLS", 0)
    monkeypatch.setattr(float_solver, "_DENSE_STATES", 0)
    solves = calls_of(monkeypatch, np.linalg, "solve")
    float_solver.float_policy({state: [Row(F(1), [0], [1])] for state in range(size)}, GAMMA)
    assert len(solves) == dense_solves


@pytest.mark.parametrize(("size", "guesses"), [(16, 0), (17, 1)])
def test_small_tables_skip_the_floats_and_the_search_for_blocks(size, guesses, monkeypatch):
    floats, searches = (
        calls_of(monkeypatch, float_solver, "float_policy"),
        calls_of(monkeypatch, linear, "blocks"),
    )
    screens = calls_of(monkeypatch, solver, "_Screen")
    solver.solve_table(untied_table(3, size), GAMMA)
    assert (len(floats), len(searches), len(screens)) == (guesses,) * 3


def test_elimination_cancels_as_it_goes():
    # x_i = (1 + the sum of the others) / 8 has the solution 1/4. Uncancelled, the last pivot would be huge.
    equations = {i: Equation(8, 1, {j: 1 for j in range(5) if j != i}) for i in range(5)}
    order = elimination_order({i: equation.terms for i, equation in equations.items()}, 100)
    assert solve_sparse(equations, order) == dict.fromkeys(range(5), (1, 4))
    assert equations[order[-1][0]] == Equation(4, 1, {})


@pytest.mark.parametrize(("limit", "size"), [("MAX_STATES", 3), ("MAX_PAIRS", 6), ("MAX_ENTRIES", 6)])
def test_a_model_of_exactly_a_limit_is_listed_whole(limit, size, monkeypatch):
    loops = TableModel([[[(1, state, 0)]] * 2 for state in range(3)])
    monkeypatch.setattr(tabulate, limit, size)
    assert list(tabulate.tabulate(loops)) == [0, 1, 2]
    monkeypatch.setattr(tabulate, limit, size - 1)
    assert list(tabulate.tabulate(loops)) == [0]


@pytest.mark.parametrize(("most_swept", "solves"), [(148 * 6, 0), (148 * 6 - 1, 1)])
def test_sweeps_replace_float_solves_only_where_they_can_afford_to_converge(most_swept, solves, monkeypatch):
    # 37 / (1 - 3/4) sweeps, over a matrix of 4 cells and 2 rewards.
    monkeypatch.setattr(float_solver, "MAX_DENSE_STATES", 1)
    monkeypatch.setattr(float_solver, "_MOST_SWEPT_ENTRIES", most_swept)
    calls = calls_of(monkeypatch, float_solver, "_evaluate")
    float_solver.float_policy({state: [Row(F(1), [0], [1])] for state in range(2)}, F(3, 4))
    assert len(calls) == solves


@pytest.mark.parametrize(("width", "rounds"), [(8, 3), (9, 21)])
def test_a_gain_is_passed_on_at_once_only_by_narrow_rows(width, rounds, monkeypatch):
    # A chain of 20 that pays at its end. Otherwise each round moves the gain one state, and one confirms.
    table = {s: [Row(F(0)), Row(F(0), [s + 1] * width, [1] * width, width)] for s in range(20)}
    table[20] = [Row(F(1))]
    calls = calls_of(monkeypatch, linear, "evaluate")
    assert solver.solve_table(table, GAMMA, {0: 0}).value(0) == GAMMA**20
    assert len(calls) == rounds
