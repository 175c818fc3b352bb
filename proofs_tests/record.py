"""`python -m pacmdp.proofs_tests.record FILE` runs each long check that is stale, and writes all the results."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from pacmdp.formats.files import replacing
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.ledger import checks_of, claims
from pacmdp.proofs_tests.recorded import code_hash, stored


def main(path: Path) -> None:
    """Each result is saved as it comes, so a run that is cut short resumes. A failure is recorded like a pass."""
    long = {
        f"{claim}: {own.name}": own for claim in claims() for own in checks_of(claim).values() if own.long
    }
    entries = {name: stored().get(name) for name in long}
    for name, check in long.items():
        if (entries[name] or {}).get("code") != (code := code_hash(check)):
            print(f"running {name}", file=sys.stderr)
            entries[name] = {"code": code, "evidence": asdict(run_check(check))}
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(entries, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
