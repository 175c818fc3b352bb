"""PEL and D-PEL are the agents of the Coq theorems, along runs on a small family.

Coq's family is read off the members' laws, not from the likelihoods that the agents use. Coq checks the plans,
the lists after every step, and that exactly the allowed actions are optimistic.
"""

import itertools
from collections import Counter
from fractions import Fraction as F

import pytest
from coq_replay import check_replay, function, histories, run_of, successor, term

from pacmdp import Rule, RuleFamily, Term, make_agent
from pacmdp.reference.planning.tabulate import plan

pytestmark = pytest.mark.coq

GAMMA = F(1, 2)
STEPS = 18
# Both thresholds are then 27, which a ratio can equal: the odds of the values below are powers of 3.
DELTA = {"pel": F(5, 9), "d-pel": F(1, 3)}

PRELUDE = """From Pacmdp Require Import Statements.Basics Statements.Runs Statements.Elimination.
From Pacmdp Require Import Proofs.Sums Proofs.EliminationTactics.
Open Scope nat_scope."""


def coin(chance):
    return {True: chance, False: 1 - chance}


# The first draw decides which component the second reads. One value of `sale` is ruled out by a single step.
STALL = RuleFamily(
    parameters={"call": [F(1, 4), F(3, 4)], "sale": [F(1, 4), F(3, 4), F(1)]},
    actual={"call": F(3, 4), "sale": F(1, 4)},
    state={"sold": "bool"},
    actions={"open": "bool"},
    coupling={"caller": ("bool", [Rule(given=["call"], law=coin)])},
    next={
        "sold": [
            Rule(when={"open": True, "caller": True}, given=["sale"], law=coin),
            Rule(when={"open": True}, given=["call"], law=coin),
            Rule(law=coin(F(1, 2))),
        ]
    },
    reward=[Term(when={"open": True, "sold'": True}, value=1), Term(when={"open": False}, value="2/5")],
    terminal=[{"sold": True, "sold'": True}],
)
VECTORS = list(itertools.product(*map(range, STALL.parameter_sets())))
MEMBERS = {vector: STALL.member(STALL.parameters.index(vector)) for vector in VECTORS}


def draws_of(outcome):
    """Newest first."""
    return outcome.next_state, outcome.coupling


def outcome_functions():
    """The reward and the successor, from the pair and the draws."""
    seen = {
        (*pair, draws_of(outcome)): outcome
        for member in MEMBERS.values()
        for pair in STALL.pairs()
        for outcome in member.outcomes(*pair)
    }
    rewards = {key: outcome.reward for key, outcome in seen.items()}
    following = {key: successor(outcome.next_state, outcome.terminated) for key, outcome in seen.items()}
    return f"{function(rewards, F(0))} {function(following, 'None')}"


def joint_family():
    law = {
        (number, *pair, draws_of(outcome)): chance
        for number, member in enumerate(MEMBERS.values())
        for pair in STALL.pairs()
        for outcome, chance in member.outcomes(*pair).items()
    }
    return f"joint_test {len(MEMBERS)} (tuples (fun _ => [0; 1]) 2) {function(law, F(0))}"


def next_draw(member, pair, past):
    """The law of the draw that follows the draws `past`."""
    weights = Counter()
    for outcome, chance in member.outcomes(*pair).items():
        drawn, *earlier = draws_of(outcome)[-1 - len(past) :]
        if tuple(earlier) == past:
            weights[drawn] += chance
    return {drawn: weight / weights.total() for drawn, weight in weights.items()}


def decomposed_family():
    owners, law = {}, {}
    for pair, past in itertools.product(STALL.pairs(), [(), (0,), (1,)]):
        laws = {vector: next_draw(member, pair, past) for vector, member in MEMBERS.items()}
        owners[*pair, past] = owner = next(
            i
            for i in range(len(STALL.components))
            if all(laws[one] == laws[other] for one in VECTORS for other in VECTORS if one[i] == other[i])
        )
        law |= {(vector[owner], *pair, past, x): p for vector in VECTORS for x, p in laws[vector].items()}
    sizes = term(STALL.parameter_sets())
    return f"component_tests (Decomposable {sizes} 2 (fun _ => [0; 1]) {function(owners, 0)} {function(law, F(0))})"


def definitions(algorithm, steps):
    joint, states = algorithm == "pel", range(STALL.states.size)
    values = {
        ((number,) if joint else vector, state): plan(member, GAMMA, states).value(state)
        for number, (vector, member) in enumerate(MEMBERS.items())
        for state in states
    }
    return [
        PRELUDE,
        f"Definition K := Knowledge ({joint_family() if joint else decomposed_family()} {outcome_functions()})"
        f" [0; 1] [0; 1] {term(GAMMA)} {term(DELTA[algorithm])} {function(values, F(0))} 0.",
        "Goal forall theta, In theta (parameters (sizes K)) -> is_optimal (state_list K) (action_list K)"
        " (outcome_list K) (discount_of K) (member K theta) (plans K theta). replay_plans. Qed.",
        *histories(steps, draws_of),
    ]


def claims(agent, steps, lists_of=lambda agent: agent.plausible()):
    made, checked = [], set()
    for time, step in enumerate(steps):
        proof = f"replay_lists J{time - 1}" if time else "reflexivity"
        made.append([f"Lemma J{time} : plausible K h{time} = {term(lists_of(agent))}. {proof}. Qed."])
        if (situation := (term(lists_of(agent)), step.state)) not in checked:
            checked.add(situation)
            for action in range(STALL.actions.size):
                sign = "" if action in agent.allowed_actions(step.state) else "~"
                goal = f"{sign} exists theta, optimistic K h{time} theta {action}"
                made[-1].append(f"Goal {goal}. replay_action J{time}. Qed.")
        agent.observe(step)
    return [" ".join(each) for each in made]


def agent_for(algorithm, delta=None):
    return make_agent(STALL, algorithm, gamma=GAMMA, delta=delta or DELTA[algorithm])


def eliminating_at_the_threshold(algorithm, steps):
    return claims(agent_for(algorithm, DELTA[algorithm] + F(1, 10**9)), steps)


def with_pels_lists(algorithm, steps):
    """Each list holds the values that occur in PEL's one list, at the same threshold."""

    def projected(agent):
        (members,) = agent.plausible()
        return [sorted(set(values)) for values in zip(*(VECTORS[each] for each in members), strict=True)]

    return claims(agent_for("pel"), steps, projected)


@pytest.mark.parametrize(
    ("algorithm", "seed", "twin"),
    [
        ("pel", 1, eliminating_at_the_threshold),
        ("d-pel", 1, eliminating_at_the_threshold),
        ("d-pel", 36, with_pels_lists),
    ],
)
def test_the_lists_and_the_actions(tmp_path, algorithm, seed, twin):
    steps = run_of(agent := agent_for(algorithm), STALL.true_model(), STEPS, seed)
    assert all(len(values) == 1 for values in agent.plausible()) and any(step.terminated for step in steps)
    own = claims(agent_for(algorithm), steps)
    check_replay(tmp_path, definitions(algorithm, steps), own, twin(algorithm, steps))
