"""The keys and types of format 1.

The schema is written for pydantic's validator directly: importing `BaseModel` and building classes
would take longer than reading a small model and computing its bounds.

Every node first chooses by the type of its value. So a wrong value gives one error, which says what
was expected, and an error's location alternates between the tag chosen and the key or index.
"""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic_core import CoreSchema, SchemaValidator, core_schema

from pacmdp.formats.toml.syntax import Real

KEYS_BY_TAG: dict[str, list[str]] = {}


class _Form(NamedTuple):
    kind: type
    tag: str
    schema: CoreSchema


def _either(expected: str, *forms: _Form) -> CoreSchema:
    tags = {form.kind: form.tag for form in forms}
    return core_schema.tagged_union_schema(
        {form.tag: form.schema for form in forms},
        lambda value: tags.get(type(value)),
        custom_error_type="wrong_type",
        custom_error_message=expected,
    )


def _scalars(*kinds: type) -> list[_Form]:
    return [_Form(kind, kind.__name__, core_schema.any_schema()) for kind in kinds]


def _list(item: CoreSchema) -> _Form:
    return _Form(list, "list", core_schema.list_schema(item))


def _by_name(item: CoreSchema) -> _Form:
    return _Form(dict, "names", core_schema.dict_schema(values_schema=item))


def _record(tag: str, keys: Mapping[str, CoreSchema], *required: str) -> _Form:
    KEYS_BY_TAG[tag] = list(keys)
    fields = {key: core_schema.typed_dict_field(own, required=key in required) for key, own in keys.items()}
    return _Form(dict, tag, core_schema.typed_dict_schema(fields, extra_behavior="forbid"))


_NUMBERS = _scalars(int, Real, str)
_VALUES = _scalars(bool, int, Real, str)

_INTEGER = _either("a whole number", *_scalars(int))
_NUMBER = _either('a number, such as 0.25 or "1/3"', *_NUMBERS)
_VALUE = _either("one value: true, false, a number or a label in quotes", *_VALUES)
_NAMES = _either('a list of names, such as ["x", "y"]', _list(_either("a name in quotes", *_scalars(str))))
_LAW = _by_name(_NUMBER)

_DOMAIN = _either(
    '"bool", a list of labels, or { min = 0, max = 9 }',
    *_scalars(str),
    _list(_either("a label in quotes, or a whole number", *_scalars(bool, int, str))),
    _record("range", {"min": _INTEGER, "max": _INTEGER}, "min", "max"),
)
_DOMAINS = _either('a table of variables, such as { x = "bool" }', _by_name(_DOMAIN))
_PARAMETER = _either(
    '"any", a list of values, or { min = 0.1, max = 0.9, step = 0.1 }',
    *_scalars(str),
    _list(_VALUE),
    _record(
        "parameter",
        {
            "min": _NUMBER,
            "max": _NUMBER,
            "step": _NUMBER,
            "values": _either('"any" or a list of values', *_scalars(str), _list(_VALUE)),
            "actual": _VALUE,
        },
    ),
)
_WANTED = _either(
    "a value, a list of values, or { min = 1, max = 5 }",
    *_VALUES,
    _list(_VALUE),
    _record("interval", {"min": _NUMBER, "max": _NUMBER}),
)
_WHEN = _either("a table of conditions, such as { x = true }", _by_name(_WANTED))
_ROW = _either(
    "a row, such as [true, 0.9]", _list(_either("a value, a probability or a law", *_VALUES, _LAW))
)
_RULE = _record(
    "rule",
    {
        "when": _WHEN,
        "given": _NAMES,
        "set": _VALUE,
        "add": _either("a whole number, or a law such as { -1 = 0.5, 1 = 0.5 }", *_scalars(int), _LAW),
        "p": _NUMBER,
        "dist": _either("a law, such as { low = 0.25, high = 0.75 }", _LAW),
        "table": _either("a list of rows, such as [[false, 0.1], [true, 0.9]]", _list(_ROW)),
    },
)
_RULES = _either(
    "a list of rules, such as [ { p = 0.5 } ]", _list(_either("a rule, such as { p = 0.5 }", _RULE))
)
_COUPLING = _either(
    'a table such as { values = "bool", rules = [ { p = 0.5 } ] }',
    _record("coupling", {"values": _DOMAIN, "rules": _RULES}, "values", "rules"),
)
_TERM = _either(
    "a term, such as { when = { x = true }, value = 1 }",
    _record("term", {"when": _WHEN, "per": _NAMES, "value": _NUMBER}, "value"),
)
_ENDING = _either("a case, such as { when = { x = true } }", _record("case", {"when": _WHEN}, "when"))
_START = _either("a value, or a law such as { 1 = 0.5, 2 = 0.5 }", *_VALUES, _LAW)

_DOCUMENT = _record(
    "document",
    {
        "format": _INTEGER,
        "name": _either("text in quotes", *_scalars(str)),
        "discount": _NUMBER,
        "reward_range": _either("two numbers, such as [0, 1]", _list(_NUMBER)),
        "parameters": _either("a table of parameters", _by_name(_PARAMETER)),
        "state": _DOMAINS,
        "actions": _DOMAINS,
        "start": _either("a table of values, such as { x = true }", _by_name(_START)),
        "coupling": _either("a table of coupling variables", _by_name(_COUPLING)),
        "next": _either("a table with the rules of each variable", _by_name(_RULES)),
        "reward": _either("a list of terms, such as [ { when = { x = true }, value = 1 } ]", _list(_TERM)),
        "terminal": _either("a list of cases, such as [ { when = { x = true } } ]", _list(_ENDING)),
        "unavailable": _either(
            'a list of cases, such as [ { when = { x = 0, move = "left" } } ]', _list(_ENDING)
        ),
    },
    "state",
    "actions",
)

VALIDATOR = SchemaValidator(_either("a table", _DOCUMENT))
