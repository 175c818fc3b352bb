"""Checking a document against the schema, with one message for the first fault."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import ErrorDetails, ValidationError

from pacmdp.formats.toml.schema import KEYS_BY_TAG, VALIDATOR
from pacmdp.reference.errors import ModelError, quoted, suggest

FORMAT = 1
MISPLACED = "If it is the top-level key, move it above the first [header]."
_ITEM_NAMES = {"reward": "term", "terminal": "case", "unavailable": "case", "rules": "rule", "table": "row"}


def check_shape(document: Mapping[str, Any]) -> None:
    """Refuse another format, an unknown or missing key, and a value of the wrong type."""
    if not document:
        raise ModelError("", "it is empty", "Declare at least the tables state and actions.")
    # First, because a newer format's keys would otherwise be reported as misspelt.
    version = document.get("format", FORMAT)
    if type(version) is int and version != FORMAT:
        raise ModelError(
            "format",
            f"the file is in format {quoted(version)}, and this version of pacmdp reads format {FORMAT}",
            "Upgrade pacmdp." if version > FORMAT else f"Write format = {FORMAT}.",
        )
    try:
        VALIDATOR.validate_python(document)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better thing to report.
        first = min(error.errors(include_url=False), key=lambda fault: fault["type"] == "missing")
        raise _translated(first) from None


def _translated(fault: ErrorDetails) -> ModelError:
    tags, path = fault["loc"][::2], fault["loc"][1::2]
    top_level = KEYS_BY_TAG["document"]
    if fault["type"] == "missing":
        return ModelError(_place(path[:-1]), f"the key {quoted(path[-1])} is missing", "Add it.")
    if fault["type"] == "extra_forbidden":
        key = str(path[-1])
        fix = MISPLACED if key in top_level else suggest(key, KEYS_BY_TAG[str(tags[-1])])
        where, cause = _place(path[:-1]), f"there is no such key as {quoted(key)}"
    else:
        where, cause, fix = (
            _place(path),
            f"{_shown(fault['input'])} does not fit here",
            f"Give {fault['msg']}.",
        )
    if len(path) > 1 and path[1] in top_level and fix != MISPLACED:
        fix += f" If {quoted(path[1])} is the top-level key, move it above the first [header]."
    return ModelError(where, cause, fix)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "a table" if isinstance(value, dict) else "a list" if isinstance(value, list) else quoted(value)


def _place(path: Sequence[int | str]) -> str:
    """("next", "x", 0, "when") as "next.x, rule 1, when", which is how the models name places."""
    place = ""
    for depth, step in enumerate(path):
        if isinstance(step, int):
            is_rule = depth == 2 and path[0] == "next"
            item = "rule" if is_rule else _ITEM_NAMES.get(str(path[depth - 1]), "item")
            place = f"{place.removesuffix('.rules')}, {item} {step + 1}"
        else:
            separator = "" if not depth else ", " if isinstance(path[depth - 1], int) else "."
            place += separator + (step if step.isprintable() and len(step) <= 60 else quoted(step))
    return place
