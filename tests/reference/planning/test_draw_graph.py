"""The graph of draws, against a plain walk of each tree."""

from collections import Counter
from fractions import Fraction as F

import numpy as np
import pytest
from drawn_models import random_model

import pacmdp
from pacmdp.reference.models.base import END
from pacmdp.reference.models.trees import Component, Leaf
from pacmdp.reference.models.views import FactoredTree, FlatTree, OutcomeTree, own_tree
from pacmdp.reference.planning.draw_graph import DrawGraph, mean_under

TOP = F(17)


def plain_paths(tree, node, unknown):
    if isinstance(node, Leaf):
        return [(F(1), node)]
    learned = isinstance(node.source, Component)
    if learned and node.source in unknown:
        return [(F(1), Leaf(TOP, END))]
    law = tree.true_law(node.source) if learned else node.source
    return [(p * q, leaf) for y, p in law.items() for q, leaf in plain_paths(tree, node.branch(y), unknown)]


def check(problem, tree, seed):
    graph, rng = DrawGraph(problem, tree), np.random.default_rng(seed)
    exact, values = graph.true_chances(), rng.random(graph.end)
    chances, paid = np.array(exact, float), np.array(graph.rewards, float)
    for flags in (None, rng.random(len(graph.components)) < 0.3):
        unknown = set() if flags is None else {graph.components[k] for k in np.flatnonzero(flags)}
        table = graph.exact_table(exact, flags, TOP)
        q = graph.mean_rewards(chances, paid, flags, float(TOP))
        q += graph.sweep(values, mean_under(chances if flags is None else graph.without(chances, flags)))
        for pair, found in enumerate(q):
            state, action = graph.states[pair // graph.actions], pair % graph.actions
            paths, law, row = (
                plain_paths(tree, tree.root(state, action), unknown),
                Counter(),
                table[state][action],
            )
            for p, leaf in paths:
                law[leaf.successor] += p
            del law[END]
            assert row.reward == sum(p * leaf.reward for p, leaf in paths)
            assert {s: F(w, row.total) for s, w in zip(row.successors, row.weights, strict=True)} == law
            assert found == pytest.approx(
                row.reward + sum(p * values[graph.row_of[s]] for s, p in law.items())
            )


@pytest.mark.parametrize("source", ["sysadmin:3", "riverswim", "needle-bandit:3", "gym:FrozenLake-v1"])
def test_each_view_of_a_model(source):
    problem = pacmdp.load(source)
    for view in (own_tree, FlatTree, OutcomeTree, *([] if problem.is_flat else [FactoredTree])):
        check(problem, view(problem), 0)


@pytest.mark.parametrize("seed", range(30))
def test_random_trees(seed):
    problem = random_model(seed)
    check(problem, own_tree(problem), seed)


@pytest.mark.parametrize("seed", [1, 2, 4, 5])
def test_another_reduction_needs_no_true_chance(seed):
    problem = random_model(seed, actual="")
    tree = own_tree(problem)
    graph = DrawGraph(problem, tree)
    best = graph.sweep(
        np.zeros(graph.end),
        lambda level, below: np.maximum.reduceat(below, level.starts),
        np.array(graph.rewards, float),
    )
    assert best.tolist() == [max(y.reward for y in tree.leaves(s, a)) for s in graph.states for a in range(2)]
    cells = [graph.cell(each, y) for each in graph.components for y in tree.possible(each)]
    assert cells == list(range(graph.first_cell[len(graph.components)]))
    assert graph.cell(graph.components[0], "unheard of") is None


def test_a_product_is_not_listed():
    problem = pacmdp.load("sysadmin:7")
    graph = DrawGraph(problem, own_tree(problem))
    assert len(graph.edge_child) < len(graph.root) * graph.end / 3
