"""The objects and fluents of a problem, and the values that its instance gives them."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from pacmdp.formats.rddl.blocks import Source
from pacmdp.formats.rddl.expressions import Constant
from pacmdp.formats.rddl.limits import MAX_ACTION_FLUENTS, MAX_STATE_FLUENTS
from pacmdp.formats.rddl.syntax import Entry
from pacmdp.reference.errors import LimitError, ModelError, quoted, suggest
from pacmdp.reference.variables import label

STATE, ACTION, NON_FLUENT = "state-fluent", "action-fluent", "non-fluent"
_SHARED = (
    "Write the model in TOML, where all uses of a coupling variable share one draw. Only a fluent that no"
    " random draw affects can be replaced by its expression."
)
_UNSUPPORTED_KINDS = {
    "observ-fluent": "Only fully observed problems can be read: the guarantees are for MDPs.",
    "interm-fluent": _SHARED,
    "derived-fluent": _SHARED,
}
_EXAMPLES = {"bool": "true or false", "int": "a whole number", "real": "a finite number"}


class Fluent(NamedTuple):
    """A declared pvariable. `range` is "bool", "int" or "real"."""

    name: str
    kind: str
    range: str
    types: tuple[str, ...]
    default: Constant
    place: str


def ground_name(name: str, objects: Sequence[str]) -> str:
    """Such as "running(c1)"."""
    return f"{name}({','.join(objects)})" if objects else name


class Vocabulary:
    """`state` maps each ground state fluent to its start, and `actions` each action fluent to its default."""

    def __init__(self, source: Source) -> None:
        self.objects = _objects(source)
        self.fluents: dict[str, Fluent] = {}
        for content, place in source.domain.section("pvariables"):
            self._declare(content, place)
        listed = [entry for block in source.data for entry in block.section("init_non_fluent")]
        self.non_fluents = self._values(listed, NON_FLUENT)
        self.actions = self._defaults(ACTION, MAX_ACTION_FLUENTS)
        self.state = self._defaults(STATE, MAX_STATE_FLUENTS)
        self.state |= self._values(source.instance.section("init_state"), STATE)

    def find(self, name: str, argument_count: int, place: str) -> Fluent:
        """The fluent `name`, which must take that many arguments."""
        if name not in self.fluents:
            raise ModelError(place, f"there is no fluent called {quoted(name)}", suggest(name, self.fluents))
        fluent = self.fluents[name]
        if argument_count != len(fluent.types):
            raise ModelError(
                place,
                f"{quoted(name)} has the wrong number of arguments",
                f"It is declared as {ground_name(name, fluent.types)}.",
            )
        return fluent

    def members(self, type_name: str, place: str) -> dict[str, None]:
        """The objects of a type, in order."""
        if type_name not in self.objects:
            raise ModelError(
                place, f"there is no type called {quoted(type_name)}", suggest(type_name, self.objects)
            )
        if not self.objects[type_name]:
            raise ModelError(
                place, f"the type {quoted(type_name)} has no objects", "List them in the objects section."
            )
        return self.objects[type_name]

    def member(self, written: str, type_name: str, place: str) -> str:
        """The object `written`, with or without an @, which must be of that type."""
        name, known = written.removeprefix("@"), self.objects[type_name]
        if name not in known:
            raise ModelError(
                place, f"{quoted(written)} is not an object of type {type_name}", suggest(name, known)
            )
        return name

    def count(self, types: Iterable[str], place: str) -> int:
        """The number of tuples of objects of these types."""
        return math.prod(len(self.members(type_name, place)) for type_name in types)

    def tuples(self, types: Iterable[str]) -> Iterator[tuple[str, ...]]:
        """The tuples of objects of these types, with the last one fastest."""
        return itertools.product(*(self.objects[type_name] for type_name in types))

    def _declare(self, declared: Any, place: str) -> None:
        name, kind, types = declared.name, declared.fluent_type, tuple(declared.param_types or ())
        if kind in _UNSUPPORTED_KINDS:
            raise ModelError(place, f"the {kind} {quoted(name)} is not supported", _UNSUPPORTED_KINDS[kind])
        if declared.range not in (_EXAMPLES if kind == NON_FLUENT else ["bool"]):
            raise ModelError(
                place,
                f"the {kind} {quoted(name)} has the type {declared.range}, which is not supported",
                "If it has finitely many values, write the model in TOML, which has any finite domain.",
            )
        if name in self.fluents:
            raise ModelError(place, f"{quoted(name)} is declared twice", "Declare it once.")
        if name.endswith("'"):
            raise ModelError(place, f"{quoted(name)} is declared with a prime", "Remove the prime.")
        if declared.default is None:
            raise ModelError(place, f"{quoted(name)} has no default", "Add ', default = ...' after its type.")
        self.count(types, place)
        default = _typed(declared.default, declared.range, name, place)
        self.fluents[name] = Fluent(name, kind, declared.range, types, default, place)

    def _defaults(self, kind: str, most: int) -> dict[str, Constant]:
        defaults: dict[str, Constant] = {}
        for fluent in (fluent for fluent in self.fluents.values() if fluent.kind == kind):
            if len(defaults) + self.count(fluent.types, fluent.place) > most:
                raise LimitError(
                    fluent.place,
                    f"with {quoted(fluent.name)} there are more than {most:,} ground {kind}s",
                    "Only an instance with fewer objects can be read.",
                )
            defaults |= {ground_name(fluent.name, row): fluent.default for row in self.tuples(fluent.types)}
        return defaults

    def _values(self, entries: Iterable[Entry], kind: str) -> dict[str, Constant]:
        values: dict[str, Constant] = {}
        for ((name, arguments), written), place in entries:
            fluent = self.find(name, len(arguments or ()), place)
            if fluent.kind != kind:
                raise ModelError(
                    place, f"{quoted(name)} is declared as {fluent.kind}", f"List only {kind}s here."
                )
            pairs = zip(arguments or (), fluent.types, strict=True)
            ground = ground_name(name, [self.member(each, type_name, place) for each, type_name in pairs])
            value = _typed(written, fluent.range, ground, place)
            if values.setdefault(ground, value) != value:
                raise ModelError(place, f"{quoted(ground)} is given two different values", "Keep one.")
        return values


def _objects(source: Source) -> dict[str, dict[str, None]]:
    objects: dict[str, dict[str, None]] = {}
    for (type_name, kind), place in source.domain.section("types"):
        if kind != "object":
            raise ModelError(
                place,
                f"the enum type {quoted(type_name)} is not supported",
                "Declare it as 'object', and list its values among the instance's objects.",
            )
        objects[type_name] = {}
    for (type_name, names), place in (entry for block in source.data for entry in block.section("objects")):
        if type_name not in objects:
            raise ModelError(
                place, f"there is no type called {quoted(type_name)}", suggest(type_name, objects)
            )
        if objects[type_name]:
            raise ModelError(place, f"the type {quoted(type_name)} has two lists of objects", "Merge them.")
        for name in names:
            if name in objects[type_name]:
                raise ModelError(place, f"the object {quoted(name)} is listed twice", "List it once.")
            objects[type_name][name] = None
    return objects


def _typed(value: object, range_name: str, name: str, place: str) -> Constant:
    if isinstance(value, bool) and range_name == "bool":
        return value
    if isinstance(value, Fraction) and (
        range_name == "real" or (range_name, value.denominator) == ("int", 1)
    ):
        return value
    raise ModelError(
        place,
        f"{quoted(name)} is of type {range_name}, and is given {quoted(label(value))}",
        f"Give it {_EXAMPLES[range_name]}.",
    )
