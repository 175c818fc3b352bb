"""The samples and CPU time that a certificate takes, against interval value iteration on the same intervals.

Every component has m draws, and delta is 0.1. An m is the least of 1, 1.5, 2, 3, 5, 7 times a power of ten at which
the bound at the worst state is at most epsilon: for the expected counts, rounded, and for nine in ten sets of
sampled counts. Storm then checks the interval bounds. Needs stormpy 2, and about two minutes.
"""

import sys
import time
from bisect import bisect_left
from fractions import Fraction
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import stormpy
from stormpy.datastructures import SparseMatrixBuilder
from stormpy.models import SparseMdp, SparseModelComponents, StateLabeling

from pacmdp import load
from pacmdp.bounds.certify.box import Box
from pacmdp.bounds.certify.search import Search
from pacmdp.experiments.calibration.design import tested_sizes
from pacmdp.experiments.calibration.trials import Sampler
from pacmdp.reference.models.views import FlatTree, own_tree
from pacmdp.reference.planning.draw_graph import DrawGraph
from pacmdp.reference.planning.float_solver import Floats

DELTA, GAMMA = Fraction(1, 10), Fraction(19, 20)
SIZES = tested_sizes(10**9)
SAMPLED_SETS, RUNS = 40, 3
SHARED_RING = Path(__file__).with_name("shared_ring.toml")
ROWS = [
    ("sysadmin:3", GAMMA, 0.1),
    ("sysadmin:4", GAMMA, 0.1),
    ("sysadmin:4", GAMMA, 1),
    (SHARED_RING, GAMMA, 0.1),
    ("queue", Fraction(9, 10), 0.01),
    ("riverswim", GAMMA, 100),
    ("gym:FrozenLake-v1", GAMMA, 0.05),
]


def expected_counts(graph: DrawGraph, m: int) -> list[int]:
    """Rounded so that each component's add up to m."""
    chances, edges = graph.true_chances(), graph.first_cell[: len(graph.components) + 1]
    totals = (np.cumsum([0, *chances[first:last]]) for first, last in pairwise(edges))
    return [round(m * high) - round(m * low) for own in totals for low, high in pairwise(own)]


def measure(
    graph: DrawGraph, gamma: Fraction, epsilon: float, *, affine: bool, looks: int, mix: bool
) -> tuple[int, int, float]:
    """The m for expected counts, the m for sampled ones, and the seconds for one certificate of those.

    looks: how many sizes are fixed in advance, which share delta. With 0 the certificate holds at any time.
    """
    search, sampler = Search(graph, gamma, affine=affine), Sampler(graph)
    seconds: list[float] = []

    def proves(counts: list[int], m: int) -> bool:
        start = time.process_time()
        box = Box(graph, counts, DELTA / looks, m) if looks else Box(graph, counts, DELTA)
        loss = search.plan(box, mix=mix).proved.loss.max()
        seconds.append(time.process_time() - start)
        return bool(loss <= epsilon)

    def mostly_proves(m: int) -> bool:
        failures = 0
        for counts in sampler.counts(m, m, range(SAMPLED_SETS)).tolist():
            failures += not proves(counts, m)
            if failures > DELTA * SAMPLED_SETS:
                return False
        return True

    first = bisect_left(SIZES, True, key=lambda m: proves(expected_counts(graph, m), m))
    sampled = next(filter(mostly_proves, SIZES[first - 1 :]))
    return SIZES[first], sampled, float(np.median(seconds[-SAMPLED_SETS:]))


def storm_values(box: Box, gamma: float, allowed: Floats, nature: str) -> Floats:
    """The best values among the `allowed` actions of a flat model with known rewards, by robust value iteration.

    The discount becomes a stop, and the reward the chance that stopping wins. Storm refuses an interval that
    reaches 0, so such an end is raised to 1e-14.
    """
    graph, interval = box.graph, stormpy.Interval
    builder = SparseMatrixBuilder[interval](force_dimensions=False, has_custom_row_grouping=True)
    rewards, lines = np.array(graph.rewards, float), count()
    won, lost, least, span = graph.end, graph.end + 1, rewards.min(), np.ptp(rewards)
    for row in range(graph.end):
        for order, pair in enumerate(row * graph.actions + np.flatnonzero(allowed[row])):
            line, draw = next(lines), graph.root[pair] - graph.end - 1
            if not order:
                builder.new_row_group(line)
            for edge in sorted(range(*graph.first_edge[draw : draw + 2]), key=graph.edge_child.__getitem__):
                cell = graph.edge_cell[edge]
                chance = interval(gamma * max(box.low[cell], 1e-14), gamma * box.high[cell])
                builder.add_next_value(line, int(graph.edge_child[edge]), chance)
            share = (rewards[graph.root_reward[pair]] - least) / span
            for stop, weight in (won, share), (lost, 1 - share):
                if weight:
                    builder.add_next_value(line, stop, interval((1 - gamma) * weight))
    for stop, line in zip((won, lost), lines, strict=False):
        builder.new_row_group(line)
        builder.add_next_value(line, stop, interval(1.0))
    labels = StateLabeling(lost + 1)
    for label, state in (("init", 0), ("won", won)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    model = SparseMdp[interval](
        SparseModelComponents[interval](transition_matrix=builder.build(), state_labeling=labels)
    )
    environment = stormpy.environments.Environment()
    solver = environment.solver().min_max()
    solver.method = stormpy.environments.MinMaxMethod.VALUE_ITERATION
    solver.precision = stormpy.Rational("1/1000000000000")
    result = stormpy.model_checking(
        model,
        stormpy.parse_properties('Pmax=? [F "won"]')[0],
        uncertainty_resolution_mode=stormpy.UncertaintyResolutionMode.__members__[nature],
        environment=environment,
    )
    return (least + span * np.array([result.get_value(row) for row in range(graph.end)])) / (1 - gamma)


def compare_with_storm(name: str, m: int) -> None:
    problem = load(name)
    graph = DrawGraph(problem, FlatTree(problem))
    box = Box(graph, Sampler(graph).counts(m, 0, [0])[0].tolist(), DELTA)
    found = Search(graph, GAMMA, affine=False).plan(box)
    high = storm_values(box, float(GAMMA), np.ones_like(found.policy), "MAXIMIZE")
    low = storm_values(box, float(GAMMA), found.policy, "MINIMIZE")
    gap = np.abs([found.proved.high - high, found.proved.low - low]).max() / high.max()
    print(f"{name}, flat, m = {m:,}: the values differ from Storm's by {gap:.0e} of the largest", flush=True)
    if not gap < 1e-8:
        sys.exit("the bounds differ")


def compare(name: str | Path, gamma: Fraction, epsilon: float, *, looks: int = 0, mix: bool = False) -> None:
    problem = load(name)
    graph = DrawGraph(problem, own_tree(problem))
    peer = measure(graph, gamma, epsilon, affine=False, looks=looks, mix=False)
    ours = measure(graph, gamma, epsilon, affine=True, looks=looks, mix=mix)
    title = Path(name).stem + f", {looks} fixed m" * bool(looks) + ", mix" * mix
    sizes = "".join(f"{m:12,}" for m in (*peer[:2], *ours[:2]))
    ratios = f"{peer[1] / ours[1]:8.0f} {ours[2] / peer[2]:6.1f} {1000 * ours[2]:5.0f}"
    print(f"{title:28} {epsilon:7} {sizes} {ratios}", flush=True)


def draws_until_proved(
    graph: DrawGraph, search: Search, epsilon: float, seed: int, *, steered: bool
) -> float:
    """The mean draws of a component with several outcomes, when the total grows by a fifth between certificates.

    steered: most new draws go where the last certificate puts its doubt. Otherwise all components get as many.
    """
    random, truth = np.random.default_rng(seed), np.array(graph.true_chances(), float)
    edges = graph.first_cell[: len(graph.components) + 1]
    uncertain = np.diff(edges) > 1
    counts, weights = np.zeros(edges[-1], np.int64), uncertain / uncertain.sum()
    while True:
        more = np.ceil(max(counts.sum() / 5, 100 * uncertain.sum()) * weights).astype(np.int64)
        for draws, (first, last) in zip(more, pairwise(edges), strict=True):
            counts[first:last] += random.multinomial(draws, truth[first:last])
        found = search.plan(box := Box(graph, counts.tolist(), DELTA))
        if found.proved.loss.max() <= epsilon:
            return float(counts.sum() / uncertain.sum())
        if steered:
            weights = 0.9 * search.shares_of_doubt(box, found) + 0.1 * uncertain / uncertain.sum()


def compare_unequal(name: str, gamma: Fraction, epsilon: float) -> None:
    problem = load(name)
    graph = DrawGraph(problem, own_tree(problem))
    search = Search(graph, gamma)
    equal, steered = (
        np.median([draws_until_proved(graph, search, epsilon, seed, steered=each) for seed in range(RUNS)])
        for each in (False, True)
    )
    print(f"{name:28} {epsilon:7} {equal:12,.0f} {steered:11,.0f} {equal / steered:7.1f}", flush=True)


def main() -> None:
    print(f"{'':29}epsilon     interval     sampled        ours     sampled    fewer   time    ms")
    for row in ROWS:
        compare(*row)
    for looks, mix in (0, True), (1, False), (1, True), (len(SIZES), False), (len(SIZES), True):
        compare("sysadmin:4", GAMMA, 0.1, looks=looks, mix=mix)
    print(f"{'':29}epsilon        equal     steered   fewer")
    for name, gamma, epsilon in ROWS[1], *ROWS[-3:]:
        compare_unequal(str(name), gamma, epsilon)
    for name in "riverswim", "sysadmin:3":
        for m in 100, 100_000:
            compare_with_storm(name, m)


if __name__ == "__main__":
    main()
