"""The objects and fluents of a problem, and the values that its instance gives them."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from pacmdp.formats.rddl.blocks import Source
from pacmdp.formats.rddl.expressions import Constant
from pacmdp.formats.rddl.limits import MAX_ACTION_FLUENTS, MAX_STATE_FLUENTS
from pacmdp.formats.rddl.syntax import Entry
from pacmdp.reference.errors import LimitError, ModelError, quoted, suggest
from pacmdp.reference.variables import Value, label

STATE, ACTION, NON_FLUENT = "state-fluent", "action-fluent", "non-fluent"
INTERMEDIATE = ("interm-fluent", "derived-fluent")
_EXAMPLES = {"bool": "true or false", "int": "a whole number", "real": "a finite number"}
# For a fluent: each value as expressions hold it, and as the model shows it.
Values: TypeAlias = Mapping[Constant, Value]
BOOLEAN: Values = {False: False, True: True}


class Fluent(NamedTuple):
    """A declared pvariable. `range` is "bool", "int", "real" or the name of a type."""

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
    """The names of one problem.

    objects: for each type, the position of each of its objects or enum values.
    state: the start of each ground state fluent.
    actions: the default of each ground action fluent.
    values: those of each ground state fluent, next value, action fluent and random interm-fluent.
    """

    def __init__(self, source: Source) -> None:
        self.objects = _objects(source)
        self.values: dict[str, Values] = {}
        self.fluents: dict[str, Fluent] = {}
        for content, place in source.domain.section("pvariables"):
            self._declare(content, place)
        listed = [entry for block in source.data for entry in block.section("init_non_fluent")]
        self.non_fluents = self._values(listed, NON_FLUENT)
        self.actions = self._defaults(ACTION, MAX_ACTION_FLUENTS)
        self.state = self._defaults(STATE, MAX_STATE_FLUENTS)
        self.state |= self._values(source.instance.section("init_state"), STATE)
        self.values |= {f"{name}'": self.values[name] for name in self.state}

    def values_of(self, range_name: str) -> Values:
        """The values of "bool" or of a type."""
        if range_name == "bool":
            return BOOLEAN
        return {Fraction(position): f"@{name}" for name, position in self.objects[range_name].items()}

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

    def members(self, type_name: str, place: str) -> dict[str, int]:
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
        if kind == "observ-fluent":
            raise ModelError(
                place,
                f"the {kind} {quoted(name)} is not supported",
                "Only fully observed problems can be read: the guarantees are for MDPs.",
            )
        if declared.range not in _EXAMPLES:
            self.members(declared.range, place)
        elif declared.range != "bool" and kind in (STATE, ACTION):
            raise ModelError(
                place,
                f"the {kind} {quoted(name)} has the type {declared.range}, which is not supported",
                "If it has finitely many values, make it an enum, or write the model in TOML.",
            )
        if name in self.fluents:
            raise ModelError(place, f"{quoted(name)} is declared twice", "Declare it once.")
        if name.endswith("'"):
            raise ModelError(place, f"{quoted(name)} is declared with a prime", "Remove the prime.")
        if declared.default is None and kind not in INTERMEDIATE:
            raise ModelError(place, f"{quoted(name)} has no default", "Add ', default = ...' after its type.")
        self.count(types, place)
        default = (
            False if kind in INTERMEDIATE else self._typed(declared.default, declared.range, name, place)
        )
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
            names = [ground_name(fluent.name, row) for row in self.tuples(fluent.types)]
            defaults |= dict.fromkeys(names, fluent.default)
            self.values |= dict.fromkeys(names, self.values_of(fluent.range))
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
            value = self._typed(written, fluent.range, ground, place)
            if values.setdefault(ground, value) != value:
                raise ModelError(place, f"{quoted(ground)} is given two different values", "Keep one.")
        return values

    def _typed(self, value: object, range_name: str, name: str, place: str) -> Constant:
        if range_name not in _EXAMPLES and isinstance(value, str):
            return Fraction(self.objects[range_name][self.member(value, range_name, place)])
        if isinstance(value, bool) and range_name == "bool":
            return value
        if isinstance(value, Fraction) and (
            range_name == "real" or (range_name, value.denominator) == ("int", 1)
        ):
            return value
        raise ModelError(
            place,
            f"{quoted(name)} is of type {range_name}, and is given {quoted(label(value))}",
            f"Give it {_EXAMPLES.get(range_name, 'a value of that type')}.",
        )


def _objects(source: Source) -> dict[str, dict[str, int]]:
    objects: dict[str, dict[str, int]] = {}
    enums = set()
    for (type_name, kind), place in source.domain.section("types"):
        if type_name in enums or (type_name in objects and kind != "object"):
            raise ModelError(place, f"the type {quoted(type_name)} is declared twice", "Declare it once.")
        objects[type_name] = {} if kind == "object" else _positions(kind, place)
        if kind != "object":
            enums.add(type_name)
    for (type_name, names), place in (entry for block in source.data for entry in block.section("objects")):
        if type_name not in objects:
            raise ModelError(
                place, f"there is no type called {quoted(type_name)}", suggest(type_name, objects)
            )
        if objects[type_name]:
            raise ModelError(place, f"the type {quoted(type_name)} has two lists of objects", "Merge them.")
        objects[type_name] = _positions(names, place)
    return objects


def _positions(names: Iterable[str], place: str) -> dict[str, int]:
    positions: dict[str, int] = {}
    for name in names:
        if name.removeprefix("@") in positions:
            raise ModelError(place, f"the object {quoted(name)} is listed twice", "List it once.")
        positions[name.removeprefix("@")] = len(positions)
    return positions
