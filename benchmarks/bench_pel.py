"""Exact PEL and D-PEL on the queue: against plain fractions, and over a million steps. Times are CPU times."""

import gc
import itertools
import random
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.environment import Environment, interact, step_of
from pacmdp.reference.models.base import Outcome
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.pel_examples import queue
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.step import Step

sys.path.append(str(Path(__file__).parent.parent / "tests" / "support"))
from plain_pel import PlainPel, optimal_q, tabulate_members

GAMMA, DELTA = Fraction(9, 10), Fraction(1, 10)
STEPS, SEEDS = 10_000, (0, 1, 2)
EARLY, LATE = 100_000, 1_000_000
AGENTS = {
    "PEL": partial(FastElimination, decomposed=False),
    "D-PEL": partial(FastElimination, decomposed=True),
}


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = job(*arguments)
    return time.process_time() - start, result


def replay(agent: Agent, steps: Iterable[Step]) -> None:
    for step in steps:
        agent.act(step.state)
        agent.observe(step)


def replay_plain(plain: PlainPel, steps: Iterable[Step]) -> None:
    for step in steps:
        if plain.allowed_actions(step.state)[0] != step.action:
            sys.exit("The two PELs chose different actions.")
        plain.observe(step[:2], Outcome(step.reward, step.next_state, step.terminated, step.coupling))


def plan_plainly() -> tuple[Any, Any]:
    family = queue()
    laws = tabulate_members(family)
    return laws, [optimal_q(own, family.states.size, family.actions.size, GAMMA) for own in laws]


def against_plain_fractions() -> None:
    """Each agent replays its own run, so that sampling is not timed. The plain one replays PEL's."""
    plain_planning, (laws, q) = timed(plan_plainly)
    gc.freeze()  # Otherwise the collector would charge each agent for scanning the plain tables.
    times: dict[str, list[tuple[float, float]]] = {"plain PEL": [], "PEL": [], "D-PEL": []}
    for seed, (name, make) in itertools.product(SEEDS, AGENTS.items()):
        environment = Environment(queue().true_model(), random.Random(seed))
        steps = list(interact(environment, make(queue(), GAMMA, DELTA), STEPS))
        planning, agent = timed(make, queue(), GAMMA, DELTA)
        times[name].append((planning, timed(replay, agent, steps)[0]))
        if name == "PEL":
            plain = PlainPel(laws, q, DELTA)
            times["plain PEL"].append((plain_planning, timed(replay_plain, plain, steps)[0]))
            if plain.plausible() != agent.plausible():
                sys.exit("The two PELs kept different parameters.")
    means = {
        name: [statistics.mean(each) for each in zip(*runs, strict=True)] for name, runs in times.items()
    }
    plain_steps = means["plain PEL"][1]
    print(f"{STEPS:,} steps, mean of {len(SEEDS)} seeds      speed-up, counting the planning of")
    print(f"{'':10} planning s  steps s     neither       both  ours only")
    for name, (planning, stepping) in means.items():
        total = planning + stepping
        ratios = plain_steps / stepping, (plain_planning + plain_steps) / total, plain_steps / total
        shown = "".join(f"{ratio:11.0f}" for ratio in ratios) if name in AGENTS else ""
        print(f"{name:10} {planning:10.2f} {stepping:8.3f} {shown}")


def slow_service() -> Iterator[Step]:
    """The fast rate is never tried, so no agent reaches a singleton and stops updating."""
    environment, state = Environment(queue().true_model(), random.Random(0)), 0
    while True:
        yield (step := step_of(state, 0, environment.step(state, 0)))
        state = step.next_state


def endless_ties() -> tuple[Agent, Iterator[Step]]:
    """Every other step lands exactly on the threshold, and is settled from the counts."""
    chances = Fraction(1, 7), Fraction(6, 7)
    coins = ListedFamily({p: TableModel([[[(p, 0, 1), (1 - p, 0, 0)]]]) for p in chances})
    agent = AGENTS["PEL"](coins, GAMMA, Fraction(1, 2))
    return agent, itertools.cycle([Step(0, 0, Fraction(k), 0) for k in (0, 1)])


def step_times(agent: Agent, steps: Iterator[Step]) -> list[float]:
    """Microseconds a step, early and late. Copies of both ages take the same further steps in turn."""
    replay(agent, itertools.islice(steps, EARLY))
    young = agent.copy()
    replay(agent, itertools.islice(steps, LATE - EARLY))
    block = list(itertools.islice(steps, STEPS))
    rounds = [[timed(replay, each.copy(), block)[0] for each in (young, agent)] for _ in range(15)]
    return [statistics.median(each) / STEPS * 1e6 for each in zip(*rounds, strict=True)]


def memory_held(start: Callable[[], tuple[Agent, Iterator[Step]]]) -> list[float]:
    """Kilobytes in use, early and late."""
    tracemalloc.start()
    agent, steps = start()
    held = []
    for count in (EARLY, LATE - EARLY):
        replay(agent, itertools.islice(steps, count))
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] / 1000)
    tracemalloc.stop()
    return held


def over_a_million_steps() -> None:
    cases = {
        name: lambda make=make: (make(queue(), GAMMA, DELTA), slow_service()) for name, make in AGENTS.items()
    }
    print(f"\nAfter {EARLY:,} steps, and after {LATE:,}")
    print(f"{'':10}    microseconds a step  ratio         kB held  ratio")
    for name, start in (cases | {"PEL, ties": endless_ties}).items():
        (early, late), (before, after) = step_times(*start()), memory_held(start)
        speed = f"{early:14.1f} {late:7.1f} {late / early:6.2f}"
        print(f"{name:10} {speed} {before:8.0f} {after:6.0f} {after / before:6.2f}", flush=True)


if __name__ == "__main__":
    against_plain_fractions()
    over_a_million_steps()
