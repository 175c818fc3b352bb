"""What Coq has proved of each claim and route. `coq_audit` writes the marks, which count only for the same sources."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

SOURCES = Path(__file__).parents[1] / "proofs_tests" / "coq"
MARKS_FILE = "marks.json"


@dataclass(frozen=True)
class CoqTheorem:
    """A theorem that coqc accepted, with an example that meets its hypotheses.

    covers: "claim" for the whole claim at all sizes; "conditional" if it assumes a hard step; "part" for a
        step or a special case. `comment` says which.
    statement: its text, in `file`.
    """

    name: str
    covers: Literal["claim", "conditional", "part"]
    file: str
    comment: str
    statement: str


def source_texts(folder: Path = SOURCES) -> dict[str, str]:
    """Each Coq file, by its path within `folder`."""
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.v"))
    }


def sources_hash(texts: dict[str, str]) -> str:
    """It changes with any name or character."""
    return hashlib.sha256(json.dumps(texts, sort_keys=True).encode()).hexdigest()


@cache
def marks() -> dict[str, Any]:
    """The shipped marks, or none if they were made from other sources than those shipped."""
    stored: dict[str, Any] = json.loads((SOURCES / MARKS_FILE).read_text(encoding="utf-8"))
    return stored if stored.get("sources") == sources_hash(source_texts()) else {}


def theorems_of(claim: str) -> tuple[CoqTheorem, ...]:
    """All that Coq proves of `claim`."""
    return tuple(CoqTheorem(**each) for each in marks().get("claims", {}).get(claim, ()))


def machine_checked(claim: str) -> bool:
    """Whether the whole claim is proved, with no step assumed."""
    return any(theorem.covers == "claim" for theorem in theorems_of(claim))
