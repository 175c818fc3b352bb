"""A real agent of Strehl's, stopped at a chosen moment of its learning."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from pacmdp.reference.agents.strehl.agent import FactoredAgent
from pacmdp.reference.agents.strehl.estimators import FirstSamples
from pacmdp.reference.agents.strehl.factoring import Component
from pacmdp.reference.agents.strehl.optimism import is_known
from pacmdp.reference.planning.auxiliary import known_pair_mdp
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.solver import Solution, solve_table

# How often each component saw each value.
Seen = Mapping[Component, Mapping[int, int]]


class _GivenSamples(FirstSamples):
    """Tallies that are set at once, since a prescribed m may run to billions."""

    def __init__(self, m: Sequence[int], seen: Seen) -> None:
        super().__init__(m)
        for component, times in seen.items():
            self._tallies[component] = tuple(sorted(entry for entry in times.items() if entry[1]))
            self._counts[component] = sum(times.values())
            self.full += self._counts[component] == m[component.factor]


def having_seen(agent: FactoredAgent, seen: Seen) -> FactoredAgent:
    """A copy of a new agent, as it would be with these samples."""
    later = agent.copy()
    later.samples = _GivenSamples(agent.samples.m, seen)
    later.replan()
    return later


def agents_known_mdp(agent: FactoredAgent, table: Table) -> Table:
    """M_K: the true model `table` on the agent's known pairs, with each other pair worth its Q."""
    known = {
        (state, action)
        for state, rows in table.items()
        for action in range(len(rows))
        if is_known(agent.counts(state, action), agent.samples.m)
    }
    return known_pair_mdp(table, known, lambda state, action: agent.q_values(state)[action])


def least_greedy_values(agent: FactoredAgent, table: Table, gamma: Fraction) -> dict[int, Fraction]:
    """The least that any tie rule earns in M_K: the optimum of the greedy actions, with rewards negated."""
    costs = {}
    for state, rows in agents_known_mdp(agent, table).items():
        greedy = [rows[a]._replace(reward=-rows[a].reward) for a in agent.allowed_actions(state)]
        costs[state] = greedy + greedy[:1] * (len(rows) - len(greedy))  # The solver wants equal lengths.
    worst = solve_table(costs, gamma)
    return {state: -worst.value(state) for state in table}


class ValueErrors(NamedTuple):
    """The most, over states, by which the agent's V is below V*, and above any tie rule's value in M_K."""

    optimism: Fraction
    accuracy: Fraction


def value_errors(agent: FactoredAgent, optimal: Solution, gamma: Fraction) -> ValueErrors:
    """The two errors that Strehl's Theorem 1 is about. `optimal` solves the true model."""
    earned = least_greedy_values(agent, optimal.table, gamma)
    believed = {state: max(agent.q_values(state)) for state in earned}
    return ValueErrors(
        max(optimal.value(state) - believed[state] for state in earned),
        max(believed[state] - earned[state] for state in earned),
    )
