"""The Markov chain that a state and a real agent's memory form together, in the true model."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from pacmdp.proofs_tests.checking.checks import require
from pacmdp.proofs_tests.claims.pel.families import Setting, Situation
from pacmdp.proofs_tests.claims.pel.inputs import ONE
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.environment import step_of
from pacmdp.reference.errors import ImpossibleObservationError
from pacmdp.reference.laws import merge
from pacmdp.reference.step import Step

MOST_STEPS = 60
MOST_NODES = 5_000


class Edge(NamedTuple):
    """One outcome of the agent's action. `target` is None if it would leave no plausible value."""

    chance: Fraction
    step: Step
    target: int | None


def situation(step: Step) -> Situation:
    """What decides the laws of a step's draws."""
    return step.state, step.action, step.coupling


class Chain:
    """Nodes are numbered as they are found. Node 0 is the new agent in state 0."""

    def __init__(self, setting: Setting) -> None:
        self._outcomes = cache(setting.family.true_model().outcomes)
        self._numbers: dict[Hashable, int] = {}
        self.nodes: list[tuple[int, FastElimination]] = []
        self.edges = cache(self._edges)
        self._number(0, setting.agent)

    def _number(self, state: int, agent: FastElimination) -> int:
        number = self._numbers.setdefault((state, agent.memory()), len(self.nodes))
        if number == len(self.nodes):
            require(number < MOST_NODES, f"an agent with at most {MOST_NODES:,} distinct memories")
            self.nodes.append((state, agent))
        return number

    def _edges(self, node: int) -> list[Edge]:
        state, agent = self.nodes[node]
        action = agent.act(state)
        found = []
        for outcome, chance in self._outcomes(state, action).items():
            step, later = step_of(state, action, outcome), agent.copy()
            try:
                later.observe(step)
            except ImpossibleObservationError:
                found.append(Edge(chance, step, None))
            else:
                found.append(Edge(chance, step, self._number(step.next_state, later)))
        return found

    def plausible(self, node: int | None) -> tuple[tuple[int, ...], ...]:
        """The agent's lists. There are none once it has refused an observation."""
        return () if node is None else self.nodes[node][1].plausible()

    def has_truth(self, node: int | None) -> bool:
        """Whether every list still holds its true value."""
        return node is not None and all(0 in values for values in self.plausible(node))

    def chance(
        self,
        start: int,
        steps: int,
        event: Callable[[int, Edge, tuple[Situation, ...]], bool],
        *,
        remember: bool = False,
    ) -> Fraction:
        """The chance of meeting `event` within `steps`. With `remember` it is told the situations so far."""
        require(1 <= steps <= MOST_STEPS, f"1 to {MOST_STEPS} steps")
        law: dict[tuple[int, tuple[Situation, ...]], Fraction] = {(start, ()): ONE}
        met = Fraction(0)
        for _ in range(steps):
            onward = []
            for (node, past), weight in law.items():
                for edge in self.edges(node):
                    longer = tuple(sorted((*past, situation(edge.step)))) if remember else ()
                    if event(node, edge, longer):
                        met += weight * edge.chance
                    elif edge.target is not None:
                        onward.append(((edge.target, longer), weight * edge.chance))
            law = merge(onward)
            require(len(law) <= MOST_NODES, f"at most {MOST_NODES:,} distinct histories")
        return met

    def value(self, start: int, steps: int, gamma: Fraction) -> Fraction:
        """The expected discounted sum of the next `steps` rewards. Nothing is paid after a refusal."""
        require(steps <= MOST_STEPS, f"a horizon of at most {MOST_STEPS} steps")
        law, value = {start: ONE}, Fraction(0)
        for _ in range(steps):
            edges = [
                (edge, weight * edge.chance) for node, weight in law.items() for edge in self.edges(node)
            ]
            value += sum(weight for edge, weight in edges if edge.step.reward)
            law = merge((edge.target, gamma * weight) for edge, weight in edges if edge.target is not None)
        return value
