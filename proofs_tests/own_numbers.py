"""An inequality on a user's own numbers."""

import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from pacmdp.proofs_tests.checking.checks import HypothesisUnmet, Inequality, Inputs, Sides
from pacmdp.proofs_tests.checking.values import inputs_text
from pacmdp.proofs_tests.claim import Claim
from pacmdp.reference.errors import InputError, LimitError, quoted, suggest
from pacmdp.reference.exact import exact

MAX_CHARACTERS = 100_000


def read_inputs(text: str) -> dict[str, Any]:
    """A user's inputs, from JSON. Each number is kept as text, so that it can be read exactly."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError("inputs", "they are too long", f"Use at most {MAX_CHARACTERS:,} characters.")
    try:
        inputs = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "inputs", f"they are not JSON ({error})", 'Write a fraction in quotes, as "1/3".'
        ) from None
    if not isinstance(inputs, dict):
        raise InputError("inputs", "they are not a JSON object", 'Write {"name": value, ...}.')
    return inputs


def choose_inequality(claim: Claim, name: str | None, inputs: Inputs) -> Inequality:
    """The claim's inequality called `name`, or else its first that takes exactly these inputs."""
    own = {check.name: check for check in claim.checks if isinstance(check, Inequality)}
    if not own:
        raise InputError(claim.id, "it has no inequality to evaluate", "Choose another claim.")
    if name is not None and name not in own:
        raise InputError(claim.id, f"it has no inequality called {quoted(name)}", suggest(name, own))
    candidates = list(own.values()) if name is None else [own[name]]
    for check in candidates:
        if check.examples[0].keys() == inputs.keys():
            return check
    raise InputError(claim.id, f"{candidates[0].name} takes other inputs", _like(candidates[0]))


def evaluate_on(check: Inequality, inputs: Mapping[str, Any]) -> tuple[Inputs, Sides]:
    """The inputs as exact numbers, and the two sides."""
    numbers = {name: _exact(value, check.examples[0][name], name) for name, value in inputs.items()}
    try:
        return numbers, check.sides(**numbers)
    except HypothesisUnmet as unmet:
        raise InputError(check.name, f"the check needs {unmet}", _like(check)) from None
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(check.name, "the inputs do not have the shape that it needs", _like(check)) from None


def _like(check: Inequality) -> str:
    return f"Give inputs like {inputs_text(check.examples[0])}"


def _exact(value: object, like: object, where: str) -> Any:
    """`value` in the shape and with the kinds of number of the example `like`."""
    if isinstance(like, list | tuple):
        if not isinstance(value, list | tuple):
            raise InputError(where, f"{quoted(value)} is not a list", "Give it the shape of the example.")
        models = (
            like
            if isinstance(like, tuple) and len(like) == len(value)
            else [like[0] if like else Fraction(0)] * len(value)
        )
        return type(like)(_exact(each, model, where) for each, model in zip(value, models, strict=True))
    if isinstance(like, bool):
        if not isinstance(value, bool):
            raise InputError(where, f"{quoted(value)} is not true or false", "Give one of those.")
        return value
    number = exact(value, where)
    if isinstance(like, int) and number.denominator != 1:
        raise InputError(where, f"{quoted(value)} is not a whole number", "Give a whole number there.")
    return number.numerator if isinstance(like, int) else number
