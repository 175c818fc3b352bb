"""`python -m pacmdp.proofs_tests.record FILE` runs each long check that is stale, and writes all the results."""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from pacmdp.formats.files import replacing
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.ledger import checks_of, claims
from pacmdp.proofs_tests.recorded import code_hash, recorded_evidence


def main(path: Path) -> None:
    """Write the result of every long check to `path`. A failure is recorded like any other result."""
    entries = {}
    for claim in claims():
        for check in (each for each in checks_of(claim).values() if each.long):
            evidence = recorded_evidence(claim, check)
            if evidence.source == "stale":
                print(f"running {claim}: {check.name}", file=sys.stderr)
                evidence = run_check(check)
            entries[f"{claim}: {check.name}"] = {
                "code": code_hash(check),
                "evidence": asdict(replace(evidence, source="run")),
            }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(entries, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
