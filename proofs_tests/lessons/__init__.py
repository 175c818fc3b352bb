"""How to teach each claim. The text is in the TOML files here, with LaTeX between dollar signs."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pacmdp.proofs_tests.checking.checks import Inequality, Neighbour
from pacmdp.proofs_tests.ledger import checks_of, claims


@dataclass(frozen=True)
class Lesson:
    """The idea in two sentences, the shortest right proof that we know, and the case that comes closest."""

    idea: str
    steps: Sequence[str]
    formula: str | None = None
    tight: str | None = None


@dataclass(frozen=True)
class Exercise:
    """Find inputs that refute `neighbour`. `start` shows their format as JSON, and `answer` is one solution."""

    check: Inequality
    neighbour: Neighbour
    task: str
    hint: str
    start: str
    answer: str


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def lessons() -> Mapping[str, Lesson]:
    """The lessons by claim id, in the order of the files, except that a claim follows those that it uses."""
    written = {
        claim: own
        for name in ("strehl", "pel", "routes", "support", "certify", "scope")
        for claim, own in _read(name).items()
    }

    def after_its_uses(claim: str) -> list[str]:
        return [*(each for used in claims()[claim].uses for each in after_its_uses(used)), claim]

    return {each: Lesson(**written[each]) for claim in written for each in after_its_uses(claim)}


@cache
def exercises() -> Mapping[str, Exercise]:
    """The exercises, by the id of their claim."""
    found = {}
    for claim, own in _read("exercises").items():
        check = checks_of(claim)[own["check"]]
        assert isinstance(check, Inequality)
        (neighbour,) = (each for each in check.neighbours if each.description == own["neighbour"])
        found[claim] = Exercise(**own | {"check": check, "neighbour": neighbour})
    return found
