"""The declared variables, and the conditions that name them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pacmdp.formats.toml.shape import MISPLACED
from pacmdp.formats.toml.values import is_numeric, meaning, number, value_of
from pacmdp.reference.errors import LimitError, ModelError, quoted, suggest
from pacmdp.reference.exact import show
from pacmdp.reference.rules.declarations import Condition
from pacmdp.reference.rules.model import ANY
from pacmdp.reference.rules.slots import untestable
from pacmdp.reference.variables import MAX_VALUES, Domain, Value, Variable

REST = "rest"
_NAME = re.compile(r"[^\W\d][\w-]{0,199}")


class Scope:
    """Every variable by name. The next value of a state variable `x` is there as `x'`."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._variables: dict[str, Variable] = {}
        coupling = {name: own["values"] for name, own in document.get("coupling", {}).items()}
        self.real_valued = {
            name
            for name, own in document.get("parameters", {}).items()
            if own == ANY or (isinstance(own, dict) and own.get("values") == ANY)
        }
        self.parameters = self._declare("parameters", document.get("parameters", {}))
        self.state = self._declare("state", document["state"])
        self.actions = self._declare("actions", document["actions"])
        self.coupling = self._declare("coupling", coupling)
        self._variables |= {f"{name}'": self._variables[name] for name in self.state}

    def _declare(self, table: str, written: Mapping[str, Any]) -> dict[str, Sequence[Value]]:
        read = _grid if table == "parameters" else _domain
        for name, domain in written.items():
            _check_name(name, table)
            where = f"{table}.{name}"
            if name in self._variables:
                raise ModelError(where, "the name is used twice", "Rename one.")
            self._variables[name] = Variable.read(name, read(domain, where), where)
        return {name: self._variables[name].values for name in written}

    def variable(self, name: str, where: str) -> Variable:
        """The variable called `name`."""
        if name not in self._variables:
            raise ModelError(
                where, f"there is no such variable as {quoted(name)}", suggest(name, self._variables)
            )
        return self._variables[name]

    def testable(self, name: str, where: str) -> Variable:
        """The variable called `name`, whose values a condition or a table is about to list."""
        if name in self.real_valued:
            raise untestable(name, where)
        return self.variable(name, where)

    def state_variable(self, name: str, where: str) -> Variable:
        """The state variable called `name`."""
        if name not in self.state:
            raise ModelError(where, f"{quoted(name)} is not a state variable", suggest(name, self.state))
        return self._variables[name]

    def condition(self, entry: Mapping[str, Any], where: str) -> Condition:
        """The `when` of a rule, a term or a terminal case."""
        where = f"{where}, when"
        return {
            name: _matching(self.testable(name, where), wanted, where)
            for name, wanted in entry.get("when", {}).items()
        }


def _check_name(name: str, table: str) -> None:
    if not _NAME.fullmatch(name):
        raise ModelError(
            table,
            f"{quoted(name)} is not a name",
            "Start with a letter, and use up to 200 letters, digits, _ and -.",
        )
    # Below a [header], reward_range = [0, 9] would otherwise quietly declare a variable with two values.
    if name == "reward_range":
        raise ModelError(table, "'reward_range' cannot name a variable", MISPLACED)
    if name == REST and table == "parameters":
        raise ModelError(table, f"'{REST}' means the remaining probability", "Rename the parameter.")


def _domain(written: Any, where: str) -> Domain:
    if isinstance(written, dict):
        if written["min"] > written["max"]:
            raise ModelError(where, "min is above max", "Swap them.")
        return range(written["min"], written["max"] + 1)
    if isinstance(written, str):
        return written
    for value in written:
        if isinstance(value, str) and not value.isprintable():
            raise ModelError(where, f"the label {quoted(value)} is not printable", "Use plain text.")
    return [meaning(value, where) for value in written]


def _grid(written: Any, where: str) -> Domain:
    if isinstance(written, list | str):
        if isinstance(written, str) and written != ANY:
            raise ModelError(where, f"{quoted(written)} is not a set of values", f'Give "{ANY}" or a list.')
        return [0] if written == ANY else _domain(written, where)  # "any" has numbers, and no list of them.
    keys = written.keys() - {"actual"}
    if keys == {"values"}:
        return _grid(written["values"], where)
    if keys != {"min", "max", "step"}:
        raise ModelError(where, "its values are not clear", "Give either values, or min, max and step.")
    low, high, step = (number(written[key], f"{where}.{key}") for key in ("min", "max", "step"))
    if step <= 0 or low > high:
        raise ModelError(where, "the grid does not rise", "Give a positive step, and a min of at most max.")
    steps = (high - low) / step
    if steps >= MAX_VALUES:
        raise LimitError(where, f"it has more than {MAX_VALUES:,} values", "Use a larger step.")
    if steps.denominator != 1:
        raise ModelError(
            where,
            f"steps of {quoted(show(step))} from min do not land on max",
            'Change max or step; a fraction such as "1/3" is allowed.',
        )
    return [low + count * step for count in range(steps.numerator + 1)]


def _matching(variable: Variable, wanted: Any, where: str) -> Sequence[Value]:
    if not isinstance(wanted, dict):
        return [value_of(variable, one, where) for one in (wanted if isinstance(wanted, list) else [wanted])]
    if not is_numeric(variable):
        raise ModelError(
            where, f"min and max need numbers, and {quoted(variable.name)} has labels", "List the values."
        )
    if not wanted:
        raise ModelError(where, f"the range of {quoted(variable.name)} has no ends", "Give min, max or both.")
    values: Any = variable.values
    ends = (values[0], values[-1]) if isinstance(values, range) else (min(values), max(values))
    low, high = (number(wanted.get(key, end), where) for key, end in zip(("min", "max"), ends, strict=True))
    if isinstance(values, range):
        return range(max(math.ceil(low), values.start), min(math.floor(high) + 1, values.stop))
    return [value for value in values if low <= value <= high]
