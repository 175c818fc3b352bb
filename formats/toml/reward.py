"""The terms of the reward."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from pacmdp.formats.toml.scope import Scope
from pacmdp.formats.toml.values import is_boolean, is_numeric, number
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.rules.declarations import Condition, Term


def read_reward(written: Sequence[Mapping[str, Any]], scope: Scope) -> list[Term]:
    """The terms to add up. One with `per` becomes a term for each variable, so that none reads them all."""
    return [
        term
        for count, entry in enumerate(written, 1)
        for term in _terms(entry, scope, f"reward, term {count}")
    ]


def _terms(entry: Mapping[str, Any], scope: Scope, where: str) -> Iterator[Term]:
    # Everything is checked here, because the model numbers its terms differently from the file.
    when, per = scope.condition(entry, where), entry.get("per", [])
    for name in (*when, *per, entry["value"]):
        if name in scope.parameters:
            raise ModelError(
                where,
                f"the reward is a known function, so it cannot read the parameter {quoted(name)}",
                "Let the parameter drive a coupling variable, and pay on that.",
            )
    for name, values in when.items():
        if not values:
            raise ModelError(f"{where}, when", f"it allows no value of {quoted(name)}", "List at least one.")
    value = number(entry["value"], f"{where}, value")
    if "per" not in entry:
        yield Term(when=when, value=value)
    elif not per or len(set(per)) < len(per):
        raise ModelError(f"{where}, per", "it is empty or repeats a name", "List each variable once.")
    for name in per:
        yield _per_unit(name, value, when, scope, f"{where}, per")


def _per_unit(name: str, value: Fraction, when: Condition, scope: Scope, where: str) -> Term:
    variable = scope.variable(name, where)
    if not (is_boolean(variable) or is_numeric(variable)):
        raise ModelError(where, f"{quoted(name)} has labels, which cannot be counted", "Test it in when.")
    counts: Any = variable.values
    ends = value * min(counts), value * max(counts)
    return Term(when=when, given=[name], value=partial(operator.mul, value), bounds=(min(ends), max(ends)))
