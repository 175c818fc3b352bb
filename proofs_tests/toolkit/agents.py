"""The package's real agents: new, one step on, or placed at a chosen moment of their learning."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeVar

from pacmdp.bounds.records import RouteBound
from pacmdp.proofs_tests.toolkit.inputs import ONE
from pacmdp.proofs_tests.toolkit.laws import l1_distance
from pacmdp.proofs_tests.toolkit.tables import least_values
from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.agents.fast.strehl import FastFRmax
from pacmdp.reference.agents.strehl import is_known
from pacmdp.reference.algorithms.pel import PEL, EliminationAlgorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.environment import step_of
from pacmdp.reference.models.base import Family, Model
from pacmdp.reference.planning.auxiliary import known_pair_mdp
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.solver import Solution
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.step import Step

AnyAgent = TypeVar("AnyAgent", bound=Agent)


def strehl_agent(
    learner: FactoredAlgorithm, model: Model, gamma: Fraction, scale: RewardScale = UNIT_RANGE
) -> FastFRmax:
    """A new f-Rmax, f-IE or f-IE0."""
    agent = learner.agent(model, gamma, scale)
    assert isinstance(agent, FastFRmax)
    return agent


def pel_agent(
    family: Family, gamma: Fraction, delta: Fraction, algorithm: type[EliminationAlgorithm] = PEL
) -> FastElimination:
    """A new PEL or D-PEL."""
    agent = algorithm(delta).agent(family, gamma, UNIT_RANGE)
    assert isinstance(agent, FastElimination)
    return agent


def learner_for(
    algorithm: type[FactoredAlgorithm],
    bound: RouteBound,
    m_share: Fraction = ONE,
    beta_share: Fraction = ONE,
    **others: Any,
) -> FactoredAlgorithm:
    """`algorithm` at the m and beta of `bound`, or at these shares of them. `others` are further settings."""
    if bound.beta is not None:
        others |= {"beta": tuple(beta * beta_share for beta in bound.beta), "bonus_bits": bound.bonus_bits}
    return algorithm(tuple(math.ceil(size * m_share) for size in bound.m or ()), **others)


def futures(model: Model, agent: AnyAgent, state: int) -> Iterator[tuple[Step, Fraction, AnyAgent]]:
    """Each step that the agent's next action can lead to, its chance, and a copy of the agent that has seen it."""
    action = agent.act(state)
    for outcome, chance in model.outcomes(state, action).items():
        step, later = step_of(state, action, outcome), agent.copy()
        later.observe(step)
        yield step, chance, later


def model_error(agent: FastFRmax, model: Model, state: int, action: int) -> Fraction:
    """The L1 distance between the agent's law of the next state and the true one."""
    row = agent.row(state, action)
    estimate = {after: Fraction(n, row.total) for after, n in zip(row.successors, row.weights, strict=True)}
    return l1_distance(estimate, model.transition(state, action))


def agents_known_mdp(agent: FastFRmax, table: Table) -> Table:
    """M_K: the true model `table` on the agent's known pairs, with each other pair worth its Q."""
    known = {
        (state, action)
        for state, own in table.items()
        for action in range(len(own))
        if is_known(agent.counts(state, action), agent.m)
    }
    return known_pair_mdp(table, known, lambda state, action: agent.q_values(state)[action])


def optimism_error(agent: FastFRmax, optimal: Solution) -> Fraction:
    """The most by which the agent's V is below V* at any state."""
    return max(optimal.value(state) - max(agent.q_values(state)) for state in optimal.table)


def accuracy_error(agent: FastFRmax, known_mdp: Table, gamma: Fraction) -> Fraction:
    """The most by which the agent's V is above what some rule for breaking its ties earns in `known_mdp`."""
    earned = least_values(known_mdp, agent.allowed_actions, gamma)
    return max(max(agent.q_values(state)) - value for state, value in earned.items())


def larger_error(agent: FastFRmax, optimal: Solution, gamma: Fraction) -> Fraction:
    """The larger of the two errors that Strehl's Theorem 1 is about. `optimal` solves the true model."""
    known_mdp = agents_known_mdp(agent, optimal.table)
    return max(optimism_error(agent, optimal), accuracy_error(agent, known_mdp, gamma))
