"""Scores `check` on the agents in tests/support/held_out/, whose author had not seen the checker.

Each agent is probed as a program that shows only its actions, or with --with-q its values too.
"""

import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pacmdp

FOLDER = Path(__file__).parents[1] / "tests" / "support" / "held_out"


def judged(agent: dict) -> tuple[str, str | None, list[str]]:
    """The verdict, the first part named, and every cause that was given as confirmed."""
    command = [
        sys.executable,
        str(FOLDER / "agent.py"),
        agent["name"],
        *["noq"] * ("--with-q" not in sys.argv),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        found = pacmdp.check(
            algorithm=agent["algorithm"], command=command, flat=agent["flat"], timeout=60, save=scratch
        )
    causes = dict.fromkeys(filter(None, [found.diagnosis, *(each.cause for each in found.findings)]))
    return found.verdict, found.findings[0].part if found.findings else None, list(causes)


def main() -> None:
    agents = json.loads((FOLDER / "manifest.json").read_text(encoding="utf-8"))
    totals = Counter()
    with ProcessPoolExecutor() as pool:
        for agent, (verdict, part, causes) in zip(agents, pool.map(judged, agents), strict=True):
            kind = "correct" if agent["correct"] else "faulty" if agent["changes_actions"] else "harmless"
            totals.update([kind, f"{kind}: {verdict}"])
            totals["faulty: right part first"] += kind == "faulty" and part == agent["part"]
            print(f"{agent['name']}: {verdict}; {part} for {agent['part']}; causes {causes}", flush=True)
            if causes:
                print(f"    really: {agent['fault']}")
    for name, count in sorted(totals.items()):
        print(f"{count:4} {name}")


if __name__ == "__main__":
    main()
