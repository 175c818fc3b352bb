from fractions import Fraction as F

import plain_planner as plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning import float_solver, linear
from pacmdp.reference.planning.linear import blocks
from pacmdp.reference.planning.policies import horizon_values, policy_values
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.solver import solve_table

GAMMA = F(9, 10)
RANDOMS = st.randoms(use_true_random=True)
GAMMAS = st.sampled_from([F(0), F(1, 10**400), F(1, 2), GAMMA, 1 - F(1, 10**30)])
SCALES = st.sampled_from([1, 10**500, F(1, 10**500)])


def force(patch, path):
    """Send even the smallest table down one path."""
    if path != "small":
        patch.setattr(linear, "SMALL", 0)
        patch.setattr(linear, "sparse_budget", lambda size: 10**9 if path == "sparse" else -1)
        patch.setattr(float_solver, "_DENSE_CELLS", 0 if path == "sparse" else 10**9)
        patch.setattr(float_solver, "_DENSE_STATES", 0)
        patch.setattr(float_solver, "MAX_DENSE_STATES", 30)


def assert_meets_bellman(solution, table, gamma):
    """The equation has one solution, so this proves optimality."""
    values = {state: solution.value(state) for state in table}
    for state, rows in table.items():
        q = tuple(plain.backup(row, gamma, values) for row in rows)
        optimal = tuple(action for action, each in enumerate(q) if each == max(q))
        assert (values[state], solution.q(state)) == (max(q), q)
        assert (solution.optimal_actions(state), solution.policy[state]) == (optimal, optimal[0])


def loop(reward):
    return Row(F(reward), [0], [1])


@pytest.mark.parametrize(
    ("table", "gamma", "q", "optimal"),
    [
        ({0: [loop("1/2"), Row(F(10))]}, GAMMA, (F(19, 2), 10), (1,)),
        ({0: [loop("-3/2"), Row(F(-10))]}, GAMMA, (F(19, 2) - 20, -10), (1,)),
        ({0: [Row(F(1, 10)), Row(F(0), [1], [1])], 1: [Row(F(1))]}, GAMMA, (F(1, 10), F(9, 10)), (1,)),
        ({0: [loop(0), loop(0)]}, GAMMA, (0, 0), (0, 1)),
        ({0: [loop(1), loop(1)]}, GAMMA, (10, 10), (0, 1)),
        ({0: [loop("3/8")]}, F(1, 2), (F(3, 4),), (0,)),
    ],
)
def test_small_cases(table, gamma, q, optimal):
    solution = solve_table(table, gamma)
    assert (solution.q(0), solution.value(0), solution.optimal_actions(0)) == (q, max(q), optimal)
    assert 0 in solution and 2 not in solution


@pytest.mark.parametrize("path", ["small", "dense", "sparse"])
@given(RANDOMS, GAMMAS, SCALES, st.booleans())
def test_the_planner_equals_the_best_of_all_policies(path, random, gamma, scale, warm):
    table = plain.random_table(random, random.randint(1, 4), scale=scale)
    start = {state: random.randint(-1, 3) for state in [*list(table)[1:], -5]} if warm else None
    with pytest.MonkeyPatch.context() as patch:
        force(patch, path)
        solution = solve_table(table, gamma, start)
    assert {state: solution.value(state) for state in table} == plain.best_of_all_policies(table, gamma)
    assert_meets_bellman(solution, table, gamma)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", ["small", "dense", "sparse"])
@given(RANDOMS, GAMMAS.filter(lambda gamma: gamma.denominator < 10**99), SCALES)
def test_larger_tables_meet_the_bellman_equation(path, random, gamma, scale):
    table = plain.random_table(random, random.randint(15, 40), width=random.choice([2, 4, 12]), scale=scale)
    with pytest.MonkeyPatch.context() as patch:
        force(patch, path)
        assert_meets_bellman(solve_table(table, gamma), table, gamma)


def test_weights_beyond_the_range_of_floats():
    total = 10**400
    table = {s: [Row(F(s % 3), [s, (s + 1) % 20], [1, total - 1], total), Row(F(9))] for s in range(20)}
    assert_meets_bellman(solve_table(table, GAMMA), table, GAMMA)


@pytest.mark.parametrize("step", [1, -1])
def test_a_reward_too_far_away_for_floats_is_found_in_a_few_rounds(step, monkeypatch):
    rounds, evaluate = [], linear.evaluate
    monkeypatch.setattr(linear, "evaluate", lambda *given: rounds.append(1) or evaluate(*given))
    chain = range(600)[::step]
    table = {state: [Row(F(0)), Row(F(0), [state + step], [1])] for state in sorted(chain)}
    table[chain[-1]] = [Row(F(1))]
    assert solve_table(table, F(1, 1000)).value(chain[0]) == F(1, 1000) ** 599
    assert len(rounds) <= 3


def test_a_path_deeper_than_the_recursion_limit():
    table = {state: [Row(F(1), [state + 1], [1])] for state in range(5000)} | {5000: [Row(F(0))]}
    assert solve_table(table, GAMMA).value(0) == 10 * (1 - GAMMA**5000)


def test_a_block_too_tangled_to_solve_is_refused(monkeypatch):
    monkeypatch.setattr(linear, "MAX_DENSE_STATES", 19)
    table = {state: [Row(F(state), range(20), [1] * 20, 20)] for state in range(20)}
    with pytest.raises(LimitError, match="20 states all reach one another"):
        solve_table(table, GAMMA)


@given(RANDOMS)
def test_blocks_are_the_classes_of_mutual_reach_with_successors_first(random):
    rows = {state: own[0] for state, own in plain.random_table(random, 12).items()}
    reach = {state: {state, *row.successors} for state, row in rows.items()}
    for _ in rows:
        reach = {state: set().union(*(reach[other] for other in reach[state])) for state in rows}
    done = []
    for block in blocks(rows):
        done += block
        assert set(block) == {other for other in reach[block[0]] if block[0] in reach[other]}
        assert reach[block[0]] <= set(done)
    assert sorted(done) == sorted(rows)


def random_law(random, count):
    weights = [random.randint(1, 3) for _ in range(count)]
    return {action: F(weight, sum(weights)) for action, weight in enumerate(weights)}


@given(RANDOMS, GAMMAS)
def test_a_policys_value(random, gamma):
    table = plain.random_table(random, 5)
    policy = {
        state: random.choice([random.randrange(len(rows)), random_law(random, len(rows))])
        for state, rows in table.items()
    }
    laws = {state: {choice: 1} if isinstance(choice, int) else choice for state, choice in policy.items()}
    found = policy_values(table, policy, gamma)
    assert {state: found.value(state) for state in table} == plain.evaluate(table, laws, gamma)
    expected = dict.fromkeys(table, 0)
    for horizon in range(4):
        found = policy_values(table, policy, gamma, horizon)
        assert {state: found.value(state) for state in table} == expected
        expected = {
            state: sum(p * plain.backup(table[state][a], gamma, expected) for a, p in laws[state].items())
            for state in table
        }


@given(RANDOMS, st.sampled_from([F(0), GAMMA, F(1)]))
def test_the_optimum_over_a_finite_horizon(random, gamma):
    table = plain.random_table(random, 5)
    expected = dict.fromkeys(table, 0)
    for horizon in range(5):
        found = horizon_values(table, gamma, horizon)
        assert {state: found.value(state) for state in table} == expected
        expected = {s: max(plain.backup(row, gamma, expected) for row in rows) for s, rows in table.items()}


def test_an_endless_horizon_is_refused():
    with pytest.raises(LimitError, match="horizon"):
        horizon_values({0: [loop(1)]}, GAMMA, 10**9)
