"""A TOML file to a rule-based model, or to a family if it has parameters that are all on grids."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pacmdp.formats.files import read_text
from pacmdp.formats.toml.chances import Chances
from pacmdp.formats.toml.reward import read_reward
from pacmdp.formats.toml.rules import read_rules
from pacmdp.formats.toml.scope import Scope
from pacmdp.formats.toml.shape import check_shape
from pacmdp.formats.toml.syntax import parse
from pacmdp.formats.toml.values import is_numeric, number, value_of
from pacmdp.reference.errors import ModelError, located, quoted
from pacmdp.reference.laws import UserLaw
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.family import RuleFamily
from pacmdp.reference.rules.model import ANY, RuleModel
from pacmdp.reference.variables import Value

MAX_FILE_CHARACTERS = 20_000_000


def read_toml(path: Path) -> RuleModel | RuleFamily:
    """The model or family in the file at `path`."""
    text = read_text(path, max_characters=MAX_FILE_CHARACTERS)
    with located(str(path)), _collector_paused():
        return parse_toml(text, path.stem)


def parse_toml(text: str, default_name: str) -> RuleModel | RuleFamily:
    """The model or family in `text`."""
    return _problem(parse(text), default_name)


def _problem(document: Mapping[str, Any], default_name: str) -> RuleModel | RuleFamily:
    check_shape(document)
    scope = Scope(document)
    arguments = _settings(document, default_name) | _dynamics(document, scope)
    parameters = scope.parameters | dict.fromkeys(scope.real_valued, ANY)
    build = RuleFamily if parameters and not scope.real_valued else RuleModel
    return build(parameters=parameters, actual=_actual(document, scope), **arguments)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Nearly every object made here lives on, and scanning them again and again makes reading superlinear."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _settings(document: Mapping[str, Any], default_name: str) -> dict[str, Any]:
    if not document.get("name", "").isprintable():
        raise ModelError(
            "name", f"{quoted(document['name'])} is not printable", "Use one line of plain text."
        )
    settings = {"name": document.get("name") or default_name}
    if "discount" in document:
        settings["discount"] = number(document["discount"], "discount")
    if "reward_range" in document:
        settings["reward_range"] = [number(end, "reward_range") for end in document["reward_range"]]
    return settings


def _dynamics(document: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
    coupling = {}
    for name, own in document.get("coupling", {}).items():
        where = f"coupling.{name}"
        coupling[name] = (
            scope.coupling[name],
            read_rules(own["rules"], scope.variable(name, where), scope, where),
        )
    return {
        "state": scope.state,
        "actions": scope.actions,
        "start": {name: _start(name, own, scope) for name, own in document.get("start", {}).items()},
        "coupling": coupling,
        "next": {
            name: read_rules(own, scope.state_variable(name, "next"), scope, f"next.{name}")
            for name, own in document.get("next", {}).items()
        },
        "reward": read_reward(document["reward"], scope) if "reward" in document else None,
        "terminal": [
            scope.condition(case, f"terminal, case {count}")
            for count, case in enumerate(document.get("terminal", []), 1)
        ],
        "unavailable": [
            Term(when=scope.condition(case, f"unavailable, case {count}"), value=1)
            for count, case in enumerate(document.get("unavailable", []), 1)
        ],
    }


def _start(name: str, written: Any, scope: Scope) -> Value | UserLaw:
    variable, where = scope.state_variable(name, "start"), f"start.{name}"
    if not isinstance(written, dict):
        return value_of(variable, written, where)
    chances = Chances.over(variable, written, scope, where)
    if chances.parameters:
        raise ModelError(where, "the start cannot depend on a parameter", "Give numbers.")
    return chances.at({})


def _actual(document: Mapping[str, Any], scope: Scope) -> dict[str, Value] | None:
    def read(name: str, written: Any) -> Value:
        variable, where = scope.variable(name, "parameters"), f"parameters.{name}.actual"
        return number(written, where) if is_numeric(variable) else value_of(variable, written, where)

    return {
        name: read(name, own["actual"])
        for name, own in document.get("parameters", {}).items()
        if isinstance(own, dict) and "actual" in own
    } or None
