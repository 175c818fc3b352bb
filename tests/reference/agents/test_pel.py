import math
import random
from fractions import Fraction as F
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_pel import PlainDPel, PlainPel, component_vectors, optimal_q, tabulate_members
from rule_specs import random_spec

from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.agents.fast.pel_estimates import estimate
from pacmdp.reference.agents.fast.pel_lists import product_of_powers
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.agents.pel import DPel, Pel
from pacmdp.reference.environment import step_of
from pacmdp.reference.errors import ImpossibleObservationError, InputError, LimitError
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.models.builtin import builtin
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.family import RuleFamily
from pacmdp.reference.step import Step

HALF, GAMMA = F(1, 2), F(9, 10)
TINY = F(1, 10**30)
pel, d_pel = partial(FastElimination, decomposed=False), partial(FastElimination, decomposed=True)
both = pytest.mark.parametrize("make", [pel, d_pel, Pel, DPel])


def random_listed(rng):
    states, actions = rng.randint(1, 4), rng.randint(1, 3)

    def laws():
        """Two or three rival laws, on few outcomes, so that members agree in places and tie."""
        outcomes = [(rng.randrange(states), rng.randint(-1, 2), rng.random() < 0.15) for _ in range(3)]
        weights = [[rng.choice([0, 1, 1, 2, 3, 6]), rng.choice([0, 1, 2, 6]), 1] for _ in range(3)]
        return [[(F(w, sum(row)), *o) for w, o in zip(row, outcomes, strict=True)] for row in weights]

    rivals = [[laws() for _ in range(actions)] for _ in range(states)]
    tables = [[[rng.choice(pair) for pair in row] for row in rivals] for _ in range(rng.randint(1, 6))]
    return ListedFamily(dict(enumerate(map(TableModel, tables))))


def random_rules(rng):
    return random_spec(rng, rng.randint(1, 3), rng.randint(0, 2)).build()


def solved(family, gamma):
    laws = tabulate_members(family)
    return laws, [optimal_q(own, family.states.size, family.actions.size, gamma) for own in laws]


def follow_together(family, rng, steps):
    """Run each agent beside its transcription. Some actions are forced, and some outcomes are another member's."""
    gamma, delta = rng.choice([F(0), HALF, GAMMA, F(999, 1000)]), rng.choice([HALF, F(3, 4), F(1, 20)])
    laws, q = solved(family, gamma)
    for agent, plain in [
        (pel(family, gamma, delta), PlainPel(laws, q, delta)),
        (d_pel(family, gamma, delta), PlainDPel(laws, q, delta, component_vectors(family))),
    ]:
        truth, state = rng.choice(laws), 0
        for _ in range(steps):
            assert agent.plausible() == plain.plausible()
            assert agent.allowed_actions(state) == plain.allowed_actions(state)
            action = rng.randrange(family.actions.size) if rng.random() < 0.4 else agent.act(state)
            law = (rng.choice(laws) if rng.random() < 0.1 else truth)[state, action]
            (seen,) = rng.choices(list(law), list(law.values()))
            step = Step(state, action, seen.reward, seen.next_state, seen.terminated, coupling=seen.coupling)
            if plain.observe((state, action), seen):
                agent.observe(step)
            else:
                with pytest.raises(ImpossibleObservationError):
                    agent.observe(step)
            restarts = seen.terminated or rng.random() < 0.1
            state = rng.randrange(family.states.size) if restarts else seen.next_state
        for own, exact in zip(agent.lists, plain.likelihoods, strict=True):
            first, *rest = exact.values()
            assert [F(*ratio) for ratio in own.ratios()] == [later / first for later in rest]
            assert own.likeliest() == tuple(value for value in exact if exact[value] == max(exact.values()))


@pytest.mark.parametrize("draw", [random_listed, random_rules])
@given(rng=st.randoms(use_true_random=True))
def test_agents_equal_the_paper_step_by_step(draw, rng):
    follow_together(draw(rng), rng, 80)


@pytest.mark.parametrize("draw", [random_listed, random_rules])
@given(rng=st.randoms(use_true_random=True))
def test_the_fast_agents_equal_the_plain_ones(draw, rng):
    """Each outcome is a random member's, so that lists are also emptied."""
    family, gamma, delta = draw(rng), rng.choice([F(0), HALF, GAMMA]), rng.choice([HALF, F(3, 4), F(1, 20)])
    for makers in [(pel, Pel), (d_pel, DPel)]:
        fast, plain = (make(family, gamma, delta) for make in makers)
        for _ in range(25):
            state, action = rng.randrange(family.states.size), rng.randrange(family.actions.size)
            assert fast.allowed_actions(state) == plain.allowed_actions(state)
            law = family.member(rng.randrange(family.parameters.size)).outcomes(state, action)
            seen, refusals = rng.choice(list(law)), []
            for agent in (fast, plain):
                try:
                    agent.observe(step_of(state, action, seen))
                except ImpossibleObservationError as error:
                    refusals.append(str(error))
            assert refusals in ([], refusals[:1] * 2)
            assert (fast.plausible(), fast.learned()) == (plain.plausible(), plain.learned())


@pytest.mark.parametrize("name", ["markov-bandits", "needle-bandit:5", "tandem-queues"])
def test_agents_equal_the_paper_on_its_examples(name):
    follow_together(builtin(name), random.Random(1), 300)


@pytest.mark.parametrize("draw", [random_listed, random_rules])
@given(rng=st.randoms(use_true_random=True))
def test_the_factors_multiply_to_each_members_law(draw, rng):
    family = draw(rng)
    for pair in family.pairs():
        factored = family.likelihoods(*pair)
        laws = [
            {
                o: p
                for o, rows in factored.items()
                if (p := math.prod(rows[i][v] for i, v in enumerate(vector)))
            }
            for vector in component_vectors(family)
        ]
        assert laws == [family.member(theta).outcomes(*pair) for theta in range(family.parameters.size)]
        assert set(factored) == set().union(*laws)


@given(rng=st.randoms(use_true_random=True), digits=st.sampled_from([1, 3, 8, 11, 30]))
def test_float_bounds_hold_the_exact_values(rng, digits):
    family, gamma = random_listed(rng), 1 - F(1, 10**digits)
    laws, q = solved(family, gamma)
    unit = max(abs(outcome.reward) for own in laws for law in own.values() for outcome in law) or 1
    low, high, action = estimate(Members(family, decomposed=False), gamma, range(family.states.size))
    for at in np.ndindex(low.shape):
        row = q[at[0]][at[1]]
        assert float(low[at]) <= max(row) / unit <= float(high[at])
        assert action[at] == -1 or [a for a, value in enumerate(row) if value == max(row)] == [action[at]]
        assert digits > 3 or high[at] - low[at] < 1e-6


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60), st.integers(-9, 9)), max_size=8))
def test_product_of_powers(terms):
    powers = [(F(above, below), exponent) for above, below, exponent in terms]
    assert product_of_powers(powers) == math.prod(b**e for b, e in powers).as_integer_ratio()


def test_powers_cancel_before_they_are_taken():
    n = 10**18
    assert product_of_powers([(F(6), n + 1), (HALF, n), (F(1, 3), n)]) == (6, 1)


def coins(*chances):
    """One state and one action, which pays 1 with the parameter's chance."""
    return ListedFamily({k: TableModel([[[(p, 0, 1), (1 - p, 0, 0)]]]) for k, p in enumerate(chances)})


def after(agent, *rewards):
    twin = agent.copy()
    for reward in rewards:
        twin.observe(Step(0, 0, reward, 0))
    return twin


@both
def test_a_ratio_equal_to_the_threshold_never_eliminates(make):
    agent = make(coins(F(1, 7), F(6, 7)), HALF, HALF)
    assert after(agent, *[0, 1] * 500, 0).plausible() == ((0, 1),)
    assert after(agent, *[0, 1] * 500, 0, 0).plausible() == ((0,),)


@pytest.mark.parametrize(("shift", "survivors"), [(TINY, (0,)), (-TINY, (0, 1))])
def test_a_ratio_too_close_for_floats(shift, survivors):
    assert after(pel(coins(F(1, 7), F(6, 7)), HALF, HALF + shift), 0).plausible() == (survivors,)


def test_the_likeliest_value_is_found_exactly():
    # Only the second beats the last by more than the threshold, 12.
    agent = pel(coins(F(12, 13), F(12, 13) + TINY, F(1, 13)), HALF, HALF)
    assert after(agent, 1).plausible() == ((0, 1),)


@pytest.mark.parametrize(("edge", "allowed"), [(TINY, (1,)), (0, (0, 1)), (-TINY, (0,))])
def test_values_too_close_for_floats(edge, allowed):
    def arms(*pay):
        return TableModel([[[(1, 0, reward)] for reward in pay]])

    assert pel(ListedFamily({0: arms(1, 0), 1: arms(0, 1 + edge)}), GAMMA, HALF).allowed_actions(0) == allowed
    assert pel(ListedFamily({0: arms(1, 1 + edge)}), GAMMA, HALF).allowed_actions(0) == allowed


@both
def test_losing_the_truth_is_explained_and_changes_nothing(make):
    agent = after(make(coins(F(99, 100), 0, 0), HALF, HALF), 0)
    assert (agent.plausible(), agent.learned()) == (((1, 2),), 1)
    before = agent.memory()
    with pytest.raises(ImpossibleObservationError, match="only under parameters that were eliminated"):
        agent.observe(Step(0, 0, F(1), 0))
    with pytest.raises(ImpossibleObservationError, match=r"under every parameter.*exactly 0 or 1"):
        agent.observe(Step(0, 0, HALF, 0))
    assert agent.memory() == before


@both
def test_a_singleton_stops_updating(make):
    assert after(make(coins(0), HALF, HALF), 1, 7).plausible() == ((0,),)
    assert after(make(coins(0, 1), HALF, HALF), 1, 0).plausible() == ((1,),)


@both
def test_memory_depends_on_survivors_and_ratios_alone(make):
    agent = make(coins(F(1, 3), F(2, 3)), HALF, F(1, 100))
    assert after(agent, 1, 0, 0, 1).memory() == agent.memory()
    assert len({after(agent, 1).memory(), after(agent, 0, 1, 1).memory()}) == 1
    assert len({agent.memory(), after(agent, 1).memory(), after(agent, 0).memory()}) == 3
    assert agent.q_values(0) is None


def test_copies_choose_separately():
    agent = pel(builtin("needle-bandit:2"), GAMMA, HALF)
    assert agent.allowed_actions(0) == (0, 1)
    assert after(agent, 0, 0).allowed_actions(0) == (1,)
    assert agent.allowed_actions(0) == (0, 1)


def test_the_queue_with_float_rewards_and_numpy_indices():
    queue = builtin("queue")
    exact, floating = d_pel(queue, GAMMA, F(1, 10)), d_pel(queue, GAMMA, F(1, 10))
    assert (exact.threshold, pel(queue, GAMMA, F(1, 10)).threshold) == (720, 21840)
    for _ in range(3):
        exact.observe(Step(0, 0, F(607, 617), 1, coupling=2))
        floating.observe(Step(np.int64(0), np.int64(0), 1 - 1 / 61.7, np.int64(1), np.False_, coupling=2))
    # Three arrivals make 9/10 likelier than 1/10 by 729, which is more than 720.
    assert floating.plausible() == (tuple(range(1, 9)), tuple(range(9)), tuple(range(9)))
    assert floating.memory() == exact.memory()
    plans = exact.plans
    assert plans.value(205, 0) == F(498069389959664150, 50394456296285477)
    assert [plans.optimal_actions(205, s) for s in range(51)] == [(0,)] * 7 + [(3,)] * 43 + [(1, 3)]


@pytest.mark.parametrize(
    "step", [Step(1, 0, 0, 0), Step(0, -1, 0, 0), Step(0, 0, 0, 5), Step(0, 0, math.nan, 0)]
)
def test_a_step_from_another_model_is_refused(step):
    with pytest.raises(InputError, match=r"indices|finite"):
        pel(coins(HALF, 1), HALF, HALF).observe(step)


def test_a_state_from_another_model_is_refused():
    with pytest.raises(InputError, match="Use 0 to 0"):
        pel(coins(HALF, 1), HALF, HALF).act(3)


@pytest.mark.parametrize(
    ("count", "width", "message"),
    [(40, 2, "parameter values, and"), (14, 12, "in all"), (2, 10, "in all"), (2, 40, "one step")],
)
def test_large_families_are_refused(count, width, message):
    family = RuleFamily(
        parameters={f"p{k}": [F(1, 3), HALF] for k in range(count)},
        state={f"x{k}": "bool" for k in range(width)},
        actions={},
        next={f"x{k}": [Rule(given=[f"p{k % count}"], law=bernoulli)] for k in range(width)},
        reward=[Term(when={"x0": True}, value=1)],
    )
    with pytest.raises(LimitError, match=message):
        d_pel(family, GAMMA, HALF)
