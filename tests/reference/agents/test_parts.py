"""The agents' parts one by one: what they count, what they skip, and where their limits lie."""

import math
from fractions import Fraction as F

import numpy as np
import pytest

from pacmdp import InputError, ListedFamily, Rule, RuleModel, Step, TableModel, Term, load, make_agent
from pacmdp.reference.agents import rtdp_ie
from pacmdp.reference.agents.fast import pel_estimates as estimates
from pacmdp.reference.agents.fast import pel_members as members
from pacmdp.reference.agents.fast import pel_plans as plans
from pacmdp.reference.agents.fast import planner
from pacmdp.reference.agents.fast.pel import Likelihood
from pacmdp.reference.agents.fast.pel_lists import LOG_UNITS, LikelihoodFactor, PlausibleList, fixed_log
from pacmdp.reference.errors import ImpossibleObservationError, LimitError
from pacmdp.reference.exact import ceiling_of_root
from pacmdp.reference.planning import float_solver
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.tabulate import plan

HALF = F(1, 2)
ARMS = TableModel([[[(1, 0, 0)], [(1, 0, 1)]]], discount=HALF)
AGENTS = [{"algorithm": "f-rmax", "m": 2}, {"algorithm": "rtdp-ie", "beta": 0}]


def coins(*chances, rewards=(1, 0)):
    def coin(chance):
        return TableModel([[[(chance, 0, rewards[0]), (1 - chance, 0, rewards[1])]]], discount=HALF)

    return ListedFamily(dict(enumerate(map(coin, chances))))


@pytest.mark.parametrize("settings", AGENTS, ids=lambda settings: settings["algorithm"])
@pytest.mark.parametrize("field", ["state", "action", "next_state", "coupling"])
def test_each_index_of_a_step_is_checked(settings, field):
    for wrong in (-1, 2 if field == "action" else 1, 0.5):
        with pytest.raises(InputError, match=f"^{field}: "):
            make_agent(ARMS, **settings).observe(Step(0, 0, F(0), 0)._replace(**{field: wrong}))
    with pytest.raises(InputError, match=r"^state: "):
        make_agent(ARMS, **settings).act(1)


@pytest.mark.parametrize(
    ("settings", "updates"),
    [
        ({"algorithm": "f-rmax"}, [0, 0, 1, 1, 1]),
        ({"algorithm": "f-rmax", "learn_rewards": True}, [0, 0, 1, 1, 1]),
        ({"algorithm": "f-ie", "beta": 1}, [1, 2, 3, 3, 3]),
    ],
)
def test_the_plan_changes_only_with_the_equations(settings, updates):
    agent, seen = make_agent(ARMS, m=3, **settings), []
    for _ in range(5):
        agent.observe(Step(0, 0, F(0), 0))
        seen.append((agent.updates, agent.learned()))
    assert seen == list(zip(updates, [0, 0, 1, 1, 1], strict=True))


def test_a_pair_whose_components_are_full_still_learns_its_reward():
    model = RuleModel(
        state={"x": [0]},
        actions={"a": range(2)},
        next={"x": [Rule(law={0: 1})]},
        reward=[Term(when={"a": 1}, value=1)],
        discount=0,
    )
    agent = make_agent(model, "f-rmax", m=2, learn_rewards=True)
    for action, reward, q in [(0, 0, (1, 1)), (0, 0, (0, 1)), (1, HALF, (0, HALF)), (1, 0, (0, F(1, 4)))]:
        agent.observe(Step(0, action, F(reward), 0))
        assert agent.q_values(0) == q
    agent.observe(Step(0, 1, F(1), 0))
    assert agent.q_values(0) == (0, F(1, 4))


def test_the_ceiling_of_a_root():
    for square in (F(k, 2) for k in range(40)):
        assert ceiling_of_root(square) == next(root for root in range(9) if root * root >= square)


def chain(asked):
    """State s leads to s + 1, and state 3 pays 8 and stops."""
    return lambda state: asked.append(state) or [Row(F(8)) if state == 3 else Row(F(0), [state + 1], [1])]


def test_the_planner_does_not_look_past_a_state_whose_value_it_has():
    asked, own = [], planner.ExactPlanner(HALF, None)
    assert own.q_values(2, chain([])) == (4,)
    assert own.q_values(0, chain(asked)) == (1,)
    assert set(asked) == {0, 1}


def test_the_planner_does_not_look_past_a_state_at_the_ceiling():
    rows = {0: [Row(F(0), [1], [1])], 1: [Row(F(2)), Row(F(0), [99], [1])]}
    assert planner.ExactPlanner(HALF, F(2)).q_values(0, rows.__getitem__) == (1,)


def test_the_planners_limit_counts_rows_and_transitions(monkeypatch):
    monkeypatch.setattr(planner, "MAX_ENTRIES", 7)
    assert planner.ExactPlanner(HALF, None).q_values(0, chain([])) == (1,)
    monkeypatch.setattr(planner, "MAX_ENTRIES", 6)
    with pytest.raises(LimitError):
        planner.ExactPlanner(HALF, None).q_values(0, chain([]))


@pytest.mark.parametrize("clipped", [frozenset(), frozenset({0, 1, 7})])
def test_clipping_catches_and_releases_states(clipped):
    table = {0: [Row(F(0), [1], [1])], 1: [Row(F(0)), Row(F(3), [1], [1])]}
    solution, held = planner.solve_clipped(table, HALF, F(4), clipped, {})
    assert (solution.value(0), solution.value(1), held) == (2, 4, {1})


@pytest.mark.parametrize(
    ("module", "limit", "make"),
    [
        (rtdp_ie, "MAX_ACTIONS", lambda: make_agent(ARMS, "rtdp-ie", beta=0)),
        (members, "MAX_PARAMETERS", lambda: make_agent(coins(HALF, F(1, 3)), "pel", delta=HALF)),
        (plans, "MAX_OUTCOMES", lambda: make_agent(coins(HALF, F(1, 3)), "pel", delta=HALF)),
    ],
)
def test_a_limit_admits_a_problem_of_exactly_its_size(module, limit, make, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    assert make().act(0) == 0
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(LimitError):
        make()


@pytest.mark.parametrize("batch", [1, 2**17])
def test_floats_settle_every_action_that_is_clearly_best(batch, monkeypatch):
    monkeypatch.setattr(estimates, "_ENTRIES_IN_A_BATCH", batch)

    def member(chance):
        wait = [(chance, 1, 0), (1 - chance, 0, 0)]
        return TableModel([[[(1, 0, "1/5")], wait], [[(1, 0, -1, True)], [(1, 1, 1)]], [[(1, 2, 0)]] * 2])

    family, gamma = ListedFamily({"slow": member(F(1, 100)), "fast": member(HALF)}), F(9, 10)
    found = estimates.estimate(members.Members(family, decomposed=False), gamma, [0, 1, 2])
    assert found.action.tolist() == [[0, 1, -1], [1, 1, -1]]
    for theta, values in enumerate([(2, 10, 0), (F(90, 11), 10, 0)]):
        for low, value, high in zip(found.low[theta], values, found.high[theta], strict=True):
            assert value - F(1, 10**10) < low < value < high < value + F(1, 10**10)


def test_members_are_solved_exactly_only_where_floats_leave_a_doubt(monkeypatch):
    family = load("needle-bandit:3")
    own = plans.Plans(members.Members(family, decomposed=False), HALF)
    assert [own.value(theta, 0) for theta in range(3)] == [plan(family.member(0), HALF).value(0)] * 3
    monkeypatch.setattr(plans, "solve_table", None)
    assert own.optimistic(np.arange(3), 0) == [0, 1, 2]
    own = plans.Plans(members.Members(family, decomposed=False), HALF)
    assert [own.optimal_actions(theta, 0) for theta in range(3)] == [(0,), (1,), (2,)]
    assert [own.optimistic_optimal_actions(np.array([theta]), 0) for theta in (0, 2)] == [(0,), (2,)]
    assert own.optimistic(np.array([1]), 0) == [1]


def test_fixed_logarithms_are_within_one_unit():
    assert abs(fixed_log(3, 7) - math.log(3 / 7) * LOG_UNITS) < 1


@pytest.mark.parametrize("steps", [1, 7, 200])
def test_ratios_at_and_beside_the_threshold_after_rounding_has_piled_up(steps):
    hair, plausible = F(1, 10**30), PlausibleList(5)
    factor = LikelihoodFactor([F(1, 3) - hair, F(6, 7), F(1, 3), F(1, 3) + hair, F(1, 9)], np.arange(5))
    for _ in range(steps):
        plausible.update([factor])
    assert plausible.likeliest() == (1,)
    assert plausible.compare_with(F(18, 7) ** steps) == ([0, 4], [2])
    assert plausible.compare_with(F(54, 7) ** steps) == ([], [4])
    assert plausible.ratios()[-1] == ((F(1, 9) / (F(1, 3) - hair)) ** steps).as_integer_ratio()


def test_an_impossible_step_is_described_with_the_rewards_that_were_possible():
    agent = make_agent(coins(HALF, F(1, 3)), "pel", delta=HALF)
    with pytest.raises(ImpossibleObservationError, match=r"\(reward 2; next state 0\).*exactly 0 or 1\.$"):
        agent.observe(Step(0, 0, F(2), 0))
    with pytest.raises(ImpossibleObservationError, match=r"next state 0; terminated\).*Check the step"):
        agent.observe(Step(0, 0, F(1), 0, True))
    with pytest.raises(ImpossibleObservationError, match=r"; coupling true\).*exactly 1\.$"):
        make_agent(load("needle-bandit:2"), "pel", delta=HALF).observe(Step(0, 0, F(0), 0, coupling=1))


@pytest.mark.parametrize(("guess", "residual"), [(F(3), 0), (F(5), HALF)])
def test_the_error_of_floats_is_twice_the_bound_from_the_residual_and_rounding(guess, residual, monkeypatch):
    # V* = (3/4) / (1 - 3/4) = 3. Two outcomes and one component make 2 * 2 + 2 + 8 roundings.
    monkeypatch.setattr(float_solver, "_policy_iteration", lambda *_: np.array([[float(guess)]]))
    found = estimates.estimate(members.Members(coins(F(3, 4)), decomposed=False), F(3, 4), [0])
    backed_up, error = F(3, 4) * (1 + guess), 2 * (residual + 2 * 14 * (1 + guess) / 2**52) * 4
    assert (found.low[0, 0], found.high[0, 0]) == (backed_up - error, backed_up + error)


def test_floats_claim_nothing_once_gamma_is_within_2_to_the_minus_40_of_one():
    own = members.Members(coins(HALF), decomposed=False)
    assert np.isfinite(estimates.estimate(own, 1 - F(1, 2**40), [0]).high).all()
    assert np.isinf(estimates.estimate(own, 1 - F(1, 2**40 + 1), [0]).high).all()


@pytest.mark.parametrize(("gap", "action"), [(F(1, 2**44), -1), (F(1, 2**45) * 3, 0)])
def test_an_action_is_certain_only_if_it_leads_by_twice_the_error(gap, action):
    # With no future the error is 2 * 2 * 12 * 2^-52 * (1 + 1), which is 3/4 of 2^-45.
    family = ListedFamily({0: TableModel([[[(1, 0, 1)], [(1, 0, 1 - gap * F(2, 3))]]])})
    assert estimates.estimate(members.Members(family, decomposed=False), F(0), [0]).action == [[action]]


def test_a_batch_holds_as_many_members_as_fit(monkeypatch):
    batches, solve = [], estimates.solve_floats
    monkeypatch.setattr(estimates, "_ENTRIES_IN_A_BATCH", 4)
    monkeypatch.setattr(
        estimates, "solve_floats", lambda *given: batches.append(len(given[1])) or solve(*given)
    )
    estimates.estimate(members.Members(coins(HALF, F(1, 3), F(1, 4)), decomposed=False), HALF, [0])
    assert batches == [2, 1]


def two_factors():
    """x and y keep their values, and each is one component."""
    rules = {name: [Rule(law={0: 1})] for name in "xy"}
    return RuleModel(state={"x": [0], "y": [0]}, actions={"a": [0]}, next=rules, reward=[], discount=0)


def test_rewards_are_averaged_over_as_many_steps_as_the_largest_m():
    agent = make_agent(two_factors(), "f-ie", m=[1, 3], beta=0, learn_rewards=True)
    for reward in (1, 0, 0, 1):
        agent.observe(Step(0, 0, F(reward), 0))
    assert agent.q_values(0) == (F(1, 3),)


@pytest.mark.parametrize(("ends", "grid"), [((0, 3), F(3, 2**64)), ((0, 0), F(1, 2**64))])
def test_the_bonus_is_rounded_up_to_the_grid_of_the_reward_range(ends, grid):
    agent = make_agent(two_factors(), "f-ie", m=2, beta=F(1, 10**30), clip=False, reward_range=ends)
    agent.observe(Step(0, 0, F(0), 0))
    assert agent.q_values(0) == (grid,)


def test_a_row_is_built_again_only_when_its_samples_change():
    agent = make_agent(ARMS, "f-ie", m=2, beta=0)
    agent.observe(Step(0, 0, F(0), 0))
    row = agent.row(0, 0)
    agent.observe(Step(0, 1, F(1), 0))
    assert agent.row(0, 0) is row


def test_a_copy_of_a_planner_keeps_its_plans_to_itself():
    own = planner.ExactPlanner(HALF, None)
    assert own.copy().q_values(0, chain([])) == (1,)
    assert own.q_values(0, lambda state: [Row(F(0), [1], [1])]) == (0,)


@pytest.mark.parametrize("clipped", [frozenset(), frozenset({0})])
def test_a_state_worth_exactly_the_ceiling_stays_as_it_was(clipped):
    assert planner.solve_clipped({0: [Row(F(1), [0], [1])]}, HALF, F(2), clipped, {})[1] == clipped


@pytest.mark.parametrize("units", [0, 1, 2, 3])
def test_rtdp_rounds_the_smallest_bonuses_up_by_less_than_one_unit(units):
    agent = make_agent(ARMS, "rtdp-ie", beta=F(units, 2**64), gamma=0)
    for visits in range(1, 6):
        agent.observe(Step(0, 0, F(0), 0))
        assert agent.q_values(0)[0] * 2**64 == next(k for k in range(4) if k * k * visits >= units**2)


def test_the_limit_on_probabilities_is_shared_among_the_members(monkeypatch):
    monkeypatch.setattr(plans, "MAX_PROBABILITIES", 6)
    assert make_agent(coins(HALF, F(1, 3), F(1, 4)), "pel", delta=HALF).act(0) == 0
    monkeypatch.setattr(plans, "MAX_PROBABILITIES", 5)
    with pytest.raises(LimitError):
        make_agent(coins(HALF, F(1, 3), F(1, 4)), "pel", delta=HALF)


@pytest.mark.parametrize(("sampled", "listed"), [(1, 1), (2, 2)])
def test_once_enough_outcomes_are_listed_the_rest_are_projected(sampled, listed, monkeypatch):
    # Four pairs of 2 outcomes each pass a limit of 7. Counting 1 for each unlisted pair hides that at first.
    family = ListedFamily({0: TableModel([[[(HALF, 0, 0), (HALF, 0, 1)]] * 4])})
    asked, likelihoods = [], family.likelihoods
    family.likelihoods = lambda *pair: asked.append(pair) or likelihoods(*pair)
    monkeypatch.setattr(plans, "MAX_OUTCOMES", 7)
    monkeypatch.setattr(plans, "SAMPLED_OUTCOMES", sampled)
    with pytest.raises(LimitError):
        make_agent(family, "pel", delta=HALF, gamma=HALF)
    assert len(asked) == listed


def test_a_state_at_the_ceiling_needs_its_successors_once_it_is_asked_about():
    rows = {0: [Row(F(0), [1], [1])], 1: [Row(F(2)), Row(F(0), [2], [1])], 2: [Row(F(1))]}
    own = planner.ExactPlanner(HALF, F(2))
    assert [own.q_values(state, rows.__getitem__) for state in (0, 1)] == [(1,), (2, HALF)]


def test_a_plan_is_kept_until_it_is_forgotten_and_then_starts_the_next(monkeypatch):
    guesses, solve = [], planner.solve_table
    monkeypatch.setattr(planner, "solve_table", lambda *given: guesses.append(given[2]) or solve(*given))
    own, rows = planner.ExactPlanner(HALF, None), [Row(F(0)), Row(F(1), [0], [1])]
    for _ in range(2):
        assert own.q_values(0, lambda _: rows) == own.q_values(0, lambda _: rows) == (0, 2)
        own.forget()
    assert guesses == [{}, {0: 1}]


def test_steps_that_can_teach_nothing_are_not_looked_at():
    agent = make_agent(ARMS, "f-rmax", m=1)
    for _ in range(2):
        agent.observe(Step(0, 0, F(0), 0))
    assert agent.act(0) == 1
    agent.tree = agent.planner = None
    agent.observe(Step(0, 0, F(0), 0))
    assert (agent.act(0), agent.q_values(0)) == (1, (1, 2))


def test_a_clear_comparison_takes_no_exact_product(monkeypatch):
    plausible = PlausibleList(3)
    plausible.update([LikelihoodFactor([F(1), F(1, 2), F(1, 8)], np.arange(3))])
    monkeypatch.setattr(plausible, "ratio", None)
    assert [list(plausible.compare_with(F(limit)).above) for limit in (9, 7, 3, F(3, 2))] == [
        [],
        [2],
        [2],
        [1, 2],
    ]
    assert plausible.likeliest() == (0,)


def test_the_bonus_is_the_largest_of_the_factors():
    agent = make_agent(two_factors(), "f-ie", m=9, beta=[1, 3], clip=False)
    for _ in range(4):
        agent.observe(Step(0, 0, F(0), 0))
    assert agent.q_values(0) == (F(3, 2),)


def test_the_estimated_law_is_the_product_of_the_factors_frequencies():
    model = RuleModel(
        state={"x": range(2), "y": range(3)},
        actions={"a": [0]},
        next={name: [Rule(law={0: 1})] for name in "xy"},
        reward=[],
        terminal=[{"x'": 0, "y'": 0}],
        discount=HALF,
    )
    agent = make_agent(model, "f-rmax", m=3)
    for x, y in [(0, 2), (1, 0), (1, 2)]:
        agent.observe(Step(0, 0, F(0), 3 * x + y))
    assert agent.row(0, 0) == Row(0, [2, 3, 5], [1 * 2, 2 * 1, 2 * 2], 9)


def test_the_plausible_parameters_are_listed_again_only_when_one_is_lost(monkeypatch):
    agent = make_agent(coins(HALF, F(1, 3)), "pel", delta=HALF)
    assert agent.act(0) == 0
    monkeypatch.setattr(members.Members, "composite", None)
    agent.observe(Step(0, 0, F(1), 0))
    assert agent.act(0) == 0


def test_steps_with_the_same_ratios_share_one_factor():
    def die(p):
        return TableModel([[[(p, 0, 0), (2 * p, 0, 1), (1 - 3 * p, 0, HALF)]]])

    own = Likelihood(members.Members(ListedFamily({0: die(F(1, 8)), 1: die(F(1, 4))}), decomposed=False))
    ((first,),), ((second,),) = (own.of(Step(0, 0, F(reward), 0)) for reward in (0, 1))
    assert first is second
    assert first.probabilities == (HALF, 1)
