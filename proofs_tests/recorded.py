"""The shipped results of long checks. Each is tied to a hash of the code that its check can reach."""

import json
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from pacmdp.proofs_tests.checking import running
from pacmdp.proofs_tests.checking.checks import Check, Erratum
from pacmdp.proofs_tests.checking.evidence import Evidence
from pacmdp.proofs_tests.reach import digest


def code_hash(check: Check) -> str:
    """A digest of the check, and of all the code of this package that running it can reach."""
    return digest(check, running.run_check)


@cache
def stored() -> dict[str, Any]:
    """The shipped records, keyed by "claim: check". Each has its `code` digest and its `evidence`."""
    return dict(
        json.loads(files("pacmdp.proofs_tests").joinpath("recorded.json").read_text(encoding="utf-8"))
    )


def recorded_evidence(claim: str, check: Check) -> Evidence:
    """The shipped result, or an empty one marked stale if it was not made by this code."""
    entry = stored().get(f"{claim}: {check.name}")
    if entry is None or entry["code"] != code_hash(check):
        statement = check.title if isinstance(check, Erratum) else check.statement
        return Evidence(check.name, running.kind_of(check), statement, source="stale")
    evidence = Evidence(**entry["evidence"])
    return replace(evidence, refuted=tuple(evidence.refuted), source="recorded")
