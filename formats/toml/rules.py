"""A variable's rules, with their five kinds of outcome."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from pacmdp.formats.toml.chances import Chances
from pacmdp.formats.toml.scope import Scope
from pacmdp.formats.toml.values import meaning, value_of
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.rules.declarations import Rule
from pacmdp.reference.variables import Value, Variable, label

_OUTCOME_KEYS = ("set", "add", "p", "dist", "table")


class _Law(NamedTuple):
    """A law as a function of values by name. `implied` are the names that it reads besides `given`."""

    implied: Sequence[str]
    at: Callable[[Mapping[str, Any]], Mapping[Value, Any]]


def read_rules(
    written: Sequence[Mapping[str, Any]], target: Variable, scope: Scope, where: str
) -> list[Rule]:
    """The ordered rules of `target`."""
    return [_rule(entry, target, scope, f"{where}, rule {count}") for count, entry in enumerate(written, 1)]


def _rule(entry: Mapping[str, Any], target: Variable, scope: Scope, where: str) -> Rule:
    when, given = scope.condition(entry, where), entry.get("given", [])
    kinds = [key for key in _OUTCOME_KEYS if key in entry]
    if len(kinds) > 1:
        raise ModelError(where, f"it has two outcomes, {kinds[0]} and {kinds[1]}", "Keep one.")
    if not kinds:
        if "given" not in entry:
            raise ModelError(
                where,
                "it has no outcome",
                f"Give one of {', '.join(_OUTCOME_KEYS)}; or, for a structure-only rule, a given list.",
            )
        return Rule(when=when, given=given)
    law = _outcome(kinds[0], entry, target, scope, f"{where}, {kinds[0]}")
    if not law.implied and kinds != ["table"]:
        return Rule(when=when, given=given, law=law.at({}))
    names = [*given, *(name for name in dict.fromkeys(law.implied) if name not in given)]
    return Rule(when=when, given=names, law=partial(_by_position, law, names))


def _by_position(law: _Law, names: Sequence[str], *values: Any) -> Mapping[Value, Any]:
    return law.at(dict(zip(names, values, strict=True)))


def _outcome(kind: str, entry: Mapping[str, Any], target: Variable, scope: Scope, where: str) -> _Law:
    if kind == "table":
        return _table(entry[kind], entry.get("given", []), target, scope, where)
    if kind == "add":
        return _add(entry[kind], target, scope, where)
    if kind == "set":
        return _Law((), Chances([(value_of(target, entry[kind], where), 1)], scope, where).at)
    chances = Chances.over(target, entry[kind], scope, where)
    return _Law(chances.parameters, chances.at)


def _add(written: Any, target: Variable, scope: Scope, where: str) -> _Law:
    values = target.values
    if target.name not in scope.state or not isinstance(values, range):
        raise ModelError(
            where, f"{quoted(target.name)} is not a state variable with a min and a max", "Use set or dist."
        )
    law = written if isinstance(written, dict) else {written: 1}
    steps = Chances(((_step(key, where), p) for key, p in law.items()), scope, where)
    return _Law([target.name, *steps.parameters], partial(_moved, target, steps, where))


def _moved(target: Variable, steps: Chances, where: str, known: Mapping[str, Any]) -> dict[Value, Any]:
    now = known[target.name]
    after = {now + step: p for step, p in steps.at(known).items()}
    for value in after:
        if value not in target.values:
            raise ModelError(
                where,
                f"it takes {quoted(target.name)} from {now} to {quoted(value)}, out of its range",
                f"Put a rule for {target.name} = {now} before it, or narrow its when.",
            )
    return after


def _step(written: int | str, where: str) -> int:
    step = meaning(written, where)
    if type(step) is not int:
        raise ModelError(where, f"{quoted(written)} is not a whole number", "Write steps such as -1, 0 or 1.")
    return step


def _table(
    written: Sequence[Sequence[Any]], given: Sequence[str], target: Variable, scope: Scope, where: str
) -> _Law:
    parents = [scope.testable(name, where) for name in given]
    rows: dict[tuple[Value, ...], Chances] = {}
    for count, row in enumerate(written, 1):
        place = f"{where}, row {count}"
        if len(row) != len(given) + 1 or any(isinstance(cell, dict) for cell in row[:-1]):
            raise ModelError(
                place,
                "it does not match given",
                f"Write one value for each of the {len(given)} in given, then a probability or a law.",
            )
        key = tuple(value_of(parent, cell, place) for parent, cell in zip(parents, row, strict=False))
        if key in rows:
            raise ModelError(place, "an earlier row has the same values", "Keep one.")
        rows[key] = Chances.over(target, row[-1], scope, place)
    implied = [name for chances in rows.values() for name in chances.parameters]
    return _Law(implied, partial(_looked_up, rows, given, where))


def _looked_up(
    rows: Mapping[tuple[Value, ...], Chances], given: Sequence[str], where: str, known: Mapping[str, Any]
) -> Mapping[Value, Any]:
    key = tuple(known[name] for name in given)
    if key not in rows:
        setting = ", ".join(f"{name}={label(known[name])}" for name in given)
        raise ModelError(where, f"there is no row for {setting or 'the rule'}", "Add one.")
    return rows[key].at(known)
