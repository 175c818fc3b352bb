"""f-Rmax, f-IE and f-IE0 are the agents of the Coq theorems, along runs on small models.

Coq rebuilds the samples from the history. It checks that the agent's whole Q table solves its own equations,
and that the allowed actions are the greedy ones. Rewards are mapped to a range of width 1, as the theorems ask.
"""

import itertools
from fractions import Fraction as F
from functools import partial

import pytest
from coq_replay import check_replay, function, histories, run_of, successor, term

from pacmdp import Rule, RuleModel, TableModel, Term, make_agent
from pacmdp.reference.models.base import END
from pacmdp.reference.models.trees import Component, Leaf
from pacmdp.reference.models.views import leaf_of, own_tree

pytestmark = pytest.mark.coq

GAMMA = F(2, 3)
STEPS = 25

PRELUDE = """From Coq Require Import Lra.
From Pacmdp Require Import Statements.Basics Statements.Mdp Statements.Runs.
From Pacmdp Require Import Statements.Factored Statements.FactoredIe Statements.Trees Statements.Support.
Definition agrees (states actions : list nat) G Q s (allowed : list nat) : Prop :=
  solves_backup states actions G Q /\\
  Forall (fun a => if existsb (Nat.eqb a) allowed then Q s a = greedy_value actions Q s
                   else Q s a < greedy_value actions Q s) actions /\\ In s states.
Definition each (xs : list nat) P := fold_right (fun x rest => P x /\\ rest) True xs.
Lemma each_in xs P : each xs P -> forall x, In x xs -> P x.
Proof. induction xs; simpl; intuition (subst; auto). Qed.
Lemma pair_by_pair states actions G Q :
  each states (fun s => each actions (fun a => Q s a = G (greedy_value actions Q) s a)) ->
  solves_backup states actions G Q.
Proof. intros H s a Hs. exact (each_in _ _ (each_in _ _ H s Hs) a). Qed.
Lemma by_squares beta c b grid : 0 <= beta -> 0 < c -> 0 <= grid <= b ->
  (b - grid) * (b - grid) * c <= beta * beta <= b * b * c -> beta / sqrt c <= b <= beta / sqrt c + grid.
Proof.
  intros Hb Hc Hg H. pose proof (sqrt_lt_R0 c Hc). rewrite <- (sqrt_sqrt c) in H by lra. set (r := sqrt c) in *.
  assert ((b - grid) * r <= beta <= b * r) by (split; apply Rsqr_incr_0_var; unfold Rsqr; nra).
  assert (beta / r * r = beta) by (field; lra). nra.
Qed.
Ltac numbers := cbv -[Rplus Rminus Rmult Rdiv Rinv Ropp Rmax Rmin Rle Rlt IZR].
Ltac extremes := repeat match goal with
  | |- context [Rmax ?x ?y] => first [rewrite (Rmax_left x y) by lra | rewrite (Rmax_right x y) by lra]
  | |- context [Rmin ?x ?y] => first [rewrite (Rmin_left x y) by lra | rewrite (Rmin_right x y) by lra] end.
Ltac settle := numbers; extremes; repeat apply conj; first [exact I | lra].
Ltac replay := split; [apply pair_by_pair; settle |
  split; [repeat apply Forall_cons; try apply Forall_nil; settle | cbv; tauto]].
Open Scope nat_scope."""


def coin(chance):
    return {True: chance, False: 1 - chance}


STOCK = {False: {0: "1/3", 1: "1/3", 2: "1/3"}, True: {0: "1/4", 1: "1/4", 2: "1/2"}}


def workshop(**rest):
    """Two factors of unequal size, with components that several pairs share."""
    return RuleModel(
        state={"lit": "bool", "stock": range(3)},
        actions={"work": "bool"},
        next={
            "lit": [Rule(given=["work"], law=lambda work: coin(F(1, 3) if work else F(3, 4)))],
            "stock": [Rule(given=["lit"], law=lambda lit: STOCK[lit])],
        },
        **rest,
    )


PAY = [Term(when={"work": True, "stock": 2}, value=3), Term(when={"lit'": True}, value=1)]
ENDLESS = workshop(reward=[*PAY, Term(value=-1)], reward_range=(-1, 3))
ENDING = workshop(reward=PAY, reward_range=(0, 4), terminal=[{"work": True, "stock'": 0}])
FLAT = TableModel(
    [
        [[("1/2", 0, "1/4"), ("1/2", 1, 0)], [("1/3", 1, 1, True), ("2/3", 1, "1/2")]],
        [[("1/2", 0, 1), ("1/2", 0, 0, True)], [("3/4", 0, 0), ("1/4", 1, 1)]],
    ],
    reward_range=(0, 1),
)
# A bet draws twice from p. A pass draws from a known law, and then from q or not at all.
BETS = RuleModel(
    parameters={"p": "any", "q": "any"},
    actual={"p": "3/5", "q": "1/2"},
    state={"ahead": "bool"},
    actions={"bet": "bool"},
    coupling={"first": ("bool", [Rule(when={"bet": True}, given=["p"], law=coin), Rule(law=coin(F(2, 3)))])},
    next={
        "ahead": [
            Rule(when={"bet": True}, given=["p"], law=coin),
            Rule(when={"first": True}, given=["q"], law=coin),
        ]
    },
    reward=[
        Term(when={"first": True, "ahead'": True}, value=2),
        Term(when={"first": True, "ahead": True}, value=1),
        Term(when={"first": False}, value=-1),
    ],
    terminal=[{"bet": True, "ahead": True, "ahead'": False}],
    reward_range=(-1, 3),
)


def numbering(items):
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def value_claims(model, steps, origin, agent):
    """That `agent` solves the `equations` in the world `E`. `origin` is the reward that Coq calls 0."""
    spaces = f"(seq 0 {model.states.size}) (seq 0 {model.actions.size})"
    for time, step in enumerate(steps):
        # A larger table takes Coq longer, so it is checked less often.
        if time % model.states.size == 0:
            q = {
                (s, a): (agent.q_values(s)[a] - origin / (1 - GAMMA)) / model.declared_range.width
                for s, a in model.pairs()
            }
            now, allowed = f"(state_after E 0 h{time})", term(agent.allowed_actions(step.state))
            yield f"Goal agrees {spaces} (equations h{time}) {function(q, F(0))} {now} {allowed}. replay. Qed."
        agent.observe(step)


def tuple_of(model, step):
    """The value of each factor, the last one first. A flat model has one more value, for the end."""
    if model.is_flat:
        return (model.states.size if step.terminated else step.next_state,)
    return model.states.positions(step.next_state)[::-1]


def factored_definitions(model, m):
    """The model as a `factored_mdp`. The agents never read its laws, so they are left at 0."""
    pairs, states, scale = list(model.pairs()), range(model.states.size), model.declared_range
    sizes = [factor.values for factor in model.structure().factors]
    numbers = [numbering(model.dependencies(*pair)[i] for pair in pairs) for i in range(len(sizes))]
    dependency = {
        (*pair, i): numbers[i][j] for pair in pairs for i, j in enumerate(model.dependencies(*pair))
    }
    reward = {pair: (model.mean_reward(*pair) - scale.low) / scale.width for pair in pairs}
    following = {
        (*pair, model.states.positions(after)[::-1]): successor(after, model.ends(*pair, after))
        for pair, after in itertools.product(pairs, states)
    }
    return [
        f"Definition F := FactoredMdp {len(sizes)} (fun i => nth i {term(sizes)} 0)"
        f" (fun i => nth i {term(list(map(len, numbers)))} 0) {function(dependency, 0)} (fun _ _ _ => 0%R)"
        f" {function(reward, F(0))} {function(following, 'None')}.",
        f"Definition E := plain_world F. Definition m i := nth i {term(m)} 0.",
    ]


def bonus_definitions(agent, m, beta, width):
    """The agent's rounded bonuses, each shown to lie in the interval that the theorems allow."""
    table = {(i, c): agent.bonus_term(i, c) / width for i, most in enumerate(m) for c in range(1, most + 1)}
    yield f"Definition bonus := {function(table, F(0))}."
    for i, c in table:
        exact = f"over_root (fun _ => {term(beta[i] / width)}) {i} {c}"
        yield (
            f"Goal ({exact} <= bonus {i} {c} <= {exact} + {term(F(1, 2**64))})%R."
            " apply by_squares; settle. Qed."
        )


def keeping_one_more(build, m):
    """It counts a component as known at m_i, like the true agent, but goes on to keep one more sample."""
    twin = build(m=m)
    twin.has_room = lambda component: twin.n.get(component, 0) <= m[component.factor]
    return twin


def adding_the_bonuses(build, m):
    twin = build(m=m)
    twin.bonus = lambda counts: sum(itertools.starmap(twin.bonus_term, enumerate(counts)))
    return twin


def unclipped(build, m):
    return build(m=m, clip=False)


def with_a_bonus_when_known(build, m):
    return build(m=m, algorithm="f-ie")


RULES = {
    "f-rmax": f"rmax_rule F {term(GAMMA)} m",
    "f-ie": f"ie_rule F {term(GAMMA)} true bonus",
    "f-ie0": f"ie0_rule F {term(GAMMA)} m bonus",
}


@pytest.mark.parametrize(
    ("algorithm", "model", "m", "twin"),
    [
        pytest.param("f-rmax", ENDLESS, (2, 3), keeping_one_more, id="f-rmax"),
        pytest.param("f-rmax", ENDING, (3, 2), keeping_one_more, id="f-rmax-ending"),
        pytest.param("f-rmax", FLAT, (3,), keeping_one_more, id="f-rmax-flat"),
        pytest.param("f-ie", ENDLESS, (2, 3), adding_the_bonuses, id="f-ie"),
        pytest.param("f-ie", FLAT, (3,), unclipped, id="f-ie-flat"),
        pytest.param("f-ie0", ENDING, (3, 2), with_a_bonus_when_known, id="f-ie0-ending"),
    ],
)
def test_on_strehls_factors(tmp_path, algorithm, model, m, twin):
    beta = None if algorithm == "f-rmax" else (F(3, 4), F(1))[: len(m)]
    build = partial(make_agent, model, algorithm=algorithm, gamma=GAMMA, beta=beta)
    steps = run_of(agent := build(m=m), model, STEPS, seed=1)
    assert agent.learned() >= 2
    assert any(step.terminated for step in steps) == model.can_terminate
    definitions = [
        PRELUDE,
        *factored_definitions(model, m),
        *(bonus_definitions(agent, m, beta, model.declared_range.width) if beta else ()),
        *histories(steps, partial(tuple_of, model)),
        f"Definition equations h := {RULES[algorithm]} (kept F m (experience E (fun w => w) 0 h)).",
    ]
    claims = partial(value_claims, model, steps, model.declared_range.low)
    check_replay(tmp_path, definitions, list(claims(build(m=m))), list(claims(twin(build, m))))


def paths(tree, node):
    """Each path as the numbers of its branches, with its leaf."""
    if isinstance(node, Leaf):
        return [((), node)]
    below = (paths(tree, node.branch(outcome)) for outcome in tree.outcomes_of(node.source))
    return [((number, *path), leaf) for number, own in enumerate(below) for path, leaf in own]


def tree_term(tree, node, width):
    """Each factor of the model here is one component, so it has the factor's number."""
    if isinstance(node, Leaf):
        return f"(Leaf {term(node.reward / width)} {successor(node.successor, node.successor == END)})"
    drawn = node.source
    source = (
        f"Component {drawn.factor}" if isinstance(drawn, Component) else f"Known {term([*drawn.values()])}"
    )
    branches = [tree_term(tree, node.branch(outcome), width) for outcome in tree.outcomes_of(drawn)]
    return f"(Node ({source}) (fun x => nth x {term(branches)} (Leaf 0%R None)))"


def test_on_a_tree_that_draws_twice_from_one_component(tmp_path):
    # With an odd m, a bet's first draw can be kept and its second dropped.
    m, tree, scale = (5, 3), own_tree(BETS), BETS.declared_range
    build = partial(make_agent, BETS, "f-rmax", gamma=GAMMA)
    steps = run_of(agent := build(m=m), BETS, STEPS, seed=1)
    assert agent.learned() == tree.structure().N == len(m) and any(step.terminated for step in steps)

    def path_of(step):
        (path,) = [
            path for path, leaf in paths(tree, tree.root(step.state, step.action)) if leaf == leaf_of(step)
        ]
        return path

    trees = {pair: tree_term(tree, tree.root(*pair), scale.width) for pair in BETS.pairs()}
    sizes = [factor.values for factor in tree.structure().factors]
    definitions = [
        PRELUDE,
        f"Definition trees := {function(trees, '(Leaf 0%R None)')}. Definition size c := nth c {term(sizes)} 0.",
        "Definition law (c x : nat) := 0%R. Definition E := tree_world size law trees.",
        *histories(steps, path_of),
        f"Definition equations h := tree_rmax_backup size trees {term(GAMMA)} {term(scale.high / scale.width)}"
        f" (fun c => nth c {term(m)} 0) (run_draws size law trees 0 h).",
    ]
    claims = partial(value_claims, BETS, steps, F(0))
    check_replay(tmp_path, definitions, list(claims(build(m=m))), list(claims(keeping_one_more(build, m))))
