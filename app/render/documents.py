"""JSON building blocks. An exact value is a string, such as "9/10" or "3", so no reader rounds it."""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, TypeAlias

from pacmdp.reference.exact import fraction_text
from pacmdp.reference.models.base import NO_VALUE
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Structure

Document: TypeAlias = dict[str, Any]

_LARGEST_SAFE_INTEGER = 2**53


def to_json(document: Document) -> str:
    """One JSON document."""
    return json.dumps(document, indent=2)


def value(number: Fraction | int | None) -> str | None:
    """An exact value."""
    return None if number is None else fraction_text(number)


def values(numbers: Iterable[Fraction | int] | None) -> list[str | None] | None:
    """A list of exact values, with null for the Q of an unavailable action."""
    return (
        None if numbers is None else [None if each == NO_VALUE else fraction_text(each) for each in numbers]
    )


def size(count: int) -> int | str:
    """A size or an index: a JSON number while every reader holds it exactly, and a string beyond."""
    return count if count <= _LARGEST_SAFE_INTEGER else fraction_text(count)


def ends(scale: RewardScale | None) -> list[str] | None:
    """A reward range."""
    return None if scale is None else [fraction_text(scale.low), fraction_text(scale.high)]


def factors(structure: Structure) -> list[Document]:
    """Each factor's name and sizes."""
    return [
        {"name": each.name, "d": size(each.values), "N": size(each.components)} for each in structure.factors
    ]
