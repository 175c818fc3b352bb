"""The messages that a live subject receives, as JSON values. docs/protocol.md is their manual."""

import math
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.dbn import dbn_parents
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.errors import LimitError
from pacmdp.reference.exact import fraction_text
from pacmdp.reference.models.base import Family, Model, Problem, acting_model
from pacmdp.reference.step import Step

PROTOCOL_VERSION = 1
MAX_ENTRIES = 5_000_000

Message: TypeAlias = dict[str, Any]
Writer: TypeAlias = Callable[[Fraction], float | str]


def init_message(case: CheckCase) -> Message:
    """The settings and all that the algorithm may know of the model."""
    number, settings = _writer(case.allowance.exact), case.settings
    return {
        "type": "init",
        "protocol": PROTOCOL_VERSION,
        "algorithm": settings.algorithm,
        "exact": case.allowance.exact,
        "gamma": number(settings.gamma),
        "m": list(settings.m or ()),
        "beta": [number(beta) for beta in (settings.beta or ())],
        "delta": None if settings.delta is None else number(settings.delta),
        "reward_range": [number(settings.reward_range.low), number(settings.reward_range.high)],
        "vmax": number(case.unknown_value),
        "residual": number(case.residual),
        "model": _model(case, number),
    }


def act_message(state: int) -> Message:
    """The only message that gets a reply."""
    return {"type": "act", "state": state}


def observe_message(step: Step, exact: bool) -> Message:
    """What happened. With `exact`, the reward is text such as "9/10"."""
    return {
        "type": "observe",
        "state": step.state,
        "action": step.action,
        "reward": _writer(exact)(step.reward),
        "next_state": step.next_state,
        "terminated": step.terminated,
        "truncated": step.truncated,
        "coupling": step.coupling,
    }


def set_sizes(case: CheckCase) -> tuple[int, ...]:
    """The size of each set of parameter values that the algorithm tests. Strehl's algorithms have none."""
    learner = case.settings.learner
    if not isinstance(learner, EliminationAlgorithm):
        return ()
    return learner.tested_sets(learner.family(case.problem).parameter_sets())


def _writer(exact: bool) -> Writer:
    return fraction_text if exact else float


def _model(case: CheckCase, number: Writer) -> Message:
    problem = case.problem
    sizes = {"states": problem.states.size, "actions": problem.actions.size}
    if isinstance(learner := case.settings.learner, EliminationAlgorithm):
        return sizes | _family(learner.family(problem), case, number, decomposed=learner.decomposed)
    parents = {"parents": dbn_parents(problem, flat=case.flat)} if case.allowance.dbn else {}
    return sizes | _structure(acting_model(problem), number, flat=case.flat) | parents


def _structure(model: Model, number: Writer, *, flat: bool) -> Message:
    states, actions = model.states.size, model.actions.size
    factors = [states] if flat else [variable.size for variable in model.states.variables]
    lists_ends = model.can_terminate and not flat
    _check_size(model, states * actions * (1 + len(factors) + (states if lists_ends else 0)))
    numbering: list[dict[Hashable, int]] = [{} for _ in factors]

    def components(state: int, action: int) -> list[int]:
        identifiers = ((state, action),) if flat else model.dependencies(state, action)
        return [seen.setdefault(each, len(seen)) for seen, each in zip(numbering, identifiers, strict=True)]

    candidates = range(states if lists_ends else 0)
    ends = [[*pair, after] for pair in model.pairs() for after in candidates if model.ends(*pair, after)]
    return {
        "factors": factors,
        "reward": _by_pair(model, lambda state, action: number(model.mean_reward(state, action))),
        "components": _by_pair(model, components),
        "ends": None if flat else ends,
    }


def _family(family: Family, case: CheckCase, number: Writer, *, decomposed: bool) -> Message:
    count = family.parameters.size
    _check_size(family, family.states.size * family.actions.size * count)
    values = np.transpose(Members(family, decomposed=decomposed).component_values).tolist()
    entries = 0

    def outcomes(state: int, action: int) -> list[Message]:
        nonlocal entries
        likelihoods = family.likelihoods(state, action)
        entries += len(likelihoods) * count
        _check_size(family, entries)
        listed = []
        for outcome, factors in likelihoods.items():
            chances = (
                math.prod((row[value] for row, value in zip(factors, own, strict=True)), start=Fraction(1))
                for own in values
            )
            entry = outcome._asdict() | {
                "reward": number(outcome.reward),
                "coupling": 0 if case.hides_coupling else outcome.coupling,
                "probability": list(map(number, chances)),
            }
            if decomposed:
                entry["likelihood"] = [list(map(number, row)) for row in factors]
            listed.append(entry)
        return listed

    return {
        "sets": list(set_sizes(case)),
        "parameters": values if decomposed else [[parameter] for parameter in range(count)],
        "outcomes": _by_pair(family, outcomes),
    }


def _by_pair(problem: Problem, entry: Callable[[int, int], Any]) -> list[list[Any]]:
    actions = range(problem.actions.size)
    return [[entry(state, action) for action in actions] for state in range(problem.states.size)]


def _check_size(problem: Problem, entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            problem.name,
            f"a live subject would be sent more than {MAX_ENTRIES:,} numbers",
            "Use a smaller model, or check a trace.",
        )
