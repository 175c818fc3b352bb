"""The claims' shared tools, against closed forms."""

import math
from dataclasses import replace
from fractions import Fraction as F

import pytest
from hypothesis import Phase, find, settings

from pacmdp.proofs_tests.checking.reals import log
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.ledger import checks_of
from pacmdp.proofs_tests.toolkit.laws import binomial_below, strayed_tally
from pacmdp.proofs_tests.toolkit.trees import FULL, NOT_FULL, ListedTrees, random_trees

FAIR = [F(1, 2)] * 2


@pytest.mark.parametrize("chance", [F(0), F(2, 7), F(1)])
def test_a_binomial_tail_is_the_sum_of_its_terms(chance):
    for trials in range(6):
        for successes in range(1, 8):
            terms = (
                math.comb(trials, k) * chance**k * (1 - chance) ** (trials - k)
                for k in range(min(successes, trials + 1))
            )
            assert binomial_below(trials, chance, successes) == sum(terms)


def test_a_tally_strays_to_the_last_count_that_is_allowed():
    # 100 KL is 2.01 at 60 heads, and 2.44 at 61.
    assert strayed_tally(FAIR, [0, 1], 100, log(9)) == [40, 60]
    assert strayed_tally([F(1), F(0)], [0, 1], 100, 50) == [100, 0]


def test_a_path_is_cut_at_its_first_component_that_is_not_full():
    sources = [(FAIR, [F(1, 4), F(3, 4)], FULL), (FAIR, FAIR, NOT_FULL)]
    # Two heads from source 0 lead to a toss of source 1, which pays 1 or ends the episode. Anything else pays 0.
    trees = ListedTrees(
        sources, [(F(0), 0), (F(1), 0), (F(0), -1)], [(1, [2, 1]), (0, [0, 3]), (0, [0, 4])], [[5]]
    )
    assert (trees.most_draws(), trees.most_draws(repeats=False)) == (3, 2)
    tables = trees.table(None), trees.table(F(2)), trees.table(F(2), estimated=True)
    found = [(row.reward, F(*row.weights, row.total)) for (row,) in (table[0] for table in tables)]
    assert found == [(F(1, 8), F(7, 8)), (F(1, 2), F(3, 4)), (F(9, 8), F(7, 16))]


def test_random_trees_choose_components_by_earlier_draws():
    def chooses(inputs):
        trees = ListedTrees(inputs["sources"], inputs["leaves"], inputs["draws"], inputs["roots"])
        second = {trees.source_at(path.draws[1]) for path in trees.paths(trees.roots[0][0]) if path.draws[1:]}
        return len(second.intersection(trees.unknown)) > 1

    quick = settings(max_examples=500, phases=[Phase.generate], derandomize=True, database=None)
    assert chooses(find(random_trees(), chooses, settings=quick))


@pytest.mark.parametrize(
    ("claim", "name"), [("support/kl-step", "chain-rule"), ("support/simulation", "value-gap")]
)
def test_random_trees_alone_refute_the_main_neighbour(claim, name):
    check = checks_of(claim)[name]
    harmless = {**check.examples[0], "sources": [(FAIR, FAIR, FULL)]}
    few = replace(check.search, cases=20)
    assert (
        run_check(replace(check, search=few, examples=(harmless,), neighbours=check.neighbours[:1])).failure
        is None
    )
