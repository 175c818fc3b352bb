"""A law as a file writes it: each probability is a number, a parameter's name or "rest"."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from pacmdp.formats.toml.scope import REST, Scope
from pacmdp.formats.toml.values import Written, is_boolean, is_numeric, number, value_of
from pacmdp.reference import laws
from pacmdp.reference.chances import Chance
from pacmdp.reference.errors import ModelError, quoted, suggest
from pacmdp.reference.variables import Value, Variable, label


class Chances:
    """A law that may depend on the parameters named in `parameters`. One that does not is checked at once."""

    def __init__(self, entries: Iterable[tuple[Value, Written]], scope: Scope, where: str) -> None:
        self._entries: dict[Value, Fraction | str] = {}
        for outcome, written in entries:
            if outcome in self._entries:
                raise ModelError(where, f"{quoted(label(outcome))} is listed twice", "List it once.")
            self._entries[outcome] = _probability(written, scope, where)
        names = [own for own in self._entries.values() if isinstance(own, str)]
        if names.count(REST) > 1:
            raise ModelError(where, f'"{REST}" is used twice', "Give a probability for one of them.")
        self.parameters = [name for name in names if name != REST]
        self._where = where
        self._fixed = None if self.parameters else self._evaluated({})

    @classmethod
    def over(
        cls, variable: Variable, written: Written | Mapping[str, Written], scope: Scope, where: str
    ) -> "Chances":
        """A law on the values of `variable`. A single probability is that of true."""
        if isinstance(written, Mapping):
            return cls(((value_of(variable, key, where), p) for key, p in written.items()), scope, where)
        if not is_boolean(variable):
            raise ModelError(
                where,
                f'one probability is the chance of true, and {quoted(variable.name)} is not "bool"',
                "Give each value its own, as in dist = { low = 0.25, high = 0.75 }.",
            )
        return cls([(True, written), (False, REST)], scope, where)

    def at(self, known: Mapping[str, Any]) -> Mapping[Value, Any]:
        """The law where the parameters have their values in `known`, which are numbers or each a `Chance`."""
        return self._fixed or self._evaluated(known)

    def _evaluated(self, known: Mapping[str, Any]) -> dict[Value, Any]:
        stated = {
            outcome: known[own] if isinstance(own, str) else own
            for outcome, own in self._entries.items()
            if own != REST
        }
        rest = 1 - sum(stated.values())
        if isinstance(rest, Chance):
            return {outcome: stated.get(outcome, rest) for outcome, own in self._entries.items() if own != 0}
        setting = ", ".join(f"{name}={label(known[name])}" for name in self.parameters)
        where = f"{self._where} at {setting}" if setting else self._where
        return laws.checked(
            ((outcome, stated.get(outcome, max(rest, 0))) for outcome in self._entries), where
        )


def _probability(written: Written, scope: Scope, where: str) -> Fraction | str:
    if not isinstance(written, str) or not (written[:1].isalpha() or written.startswith("_")):
        return number(written, where)
    if written == REST:
        return written
    if written not in scope.parameters:
        fix = suggest(written, scope.parameters) if scope.parameters else "Declare it in [parameters]."
        raise ModelError(where, f"{quoted(written)} is neither a number nor a parameter", fix)
    if not is_numeric(scope.variable(written, where)):
        raise ModelError(
            where, f"the parameter {quoted(written)} has labels, not numbers", "Test it in when instead."
        )
    return written
