"""Writes a policy in the forms that `planner_output` reads."""

import json
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from pacmdp.formats.files import replacing
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import fraction_text
from pacmdp.reference.models.base import Problem
from pacmdp.reference.planning.policies import Policy
from pacmdp.reference.planning.tabulate import MAX_STATES


def check_policy_path(path: Path) -> None:
    """Refuse a name that the reader would not know."""
    if path.suffix.lower() not in (".json", ".csv"):
        raise InputError(str(path), "its name does not say how to write a policy", "Use .json or .csv.")


def write_policy(path: Path, policy: Policy, model: Problem) -> None:
    """Where `model` is small enough to be solved at all states, those that `policy` lacks get their first action."""
    check_policy_path(path)
    whole = model.states.size <= MAX_STATES
    states = range(model.states.size) if whole else policy
    laws = {state: _law(policy[state] if state in policy else model.stand_in(state, 0)) for state in states}
    if path.suffix.lower() == ".json":
        choices = {fraction_text(state): law if len(law) > 1 else min(law) for state, law in laws.items()}
        lines = [json.dumps({"policy": list(choices.values()) if whole else choices})]
    elif all(len(law) == 1 for law in laws.values()):
        lines = ["state,policy", *(f"{fraction_text(state)},{min(law)}" for state, law in laws.items())]
    else:
        lines = ["state,action,probability"]
        lines += [f"{fraction_text(state)},{a},{p}" for state, law in laws.items() for a, p in law.items()]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _law(choice: int | Mapping[int, Fraction]) -> dict[int, str]:
    chances = choice if isinstance(choice, Mapping) else {choice: Fraction(1)}
    return {action: fraction_text(chance) for action, chance in chances.items() if chance}
