"""`python -m pacmdp.proofs_tests.coq_audit SOURCES BUILD [--write]` checks the Coq proofs.

It compiles them in BUILD, has Coq confirm that each tagged statement has its theorem and its example, and
reads their axioms from `Print Assumptions`. It then fails if the marks in SOURCES differ, or writes them.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pacmdp.bounds.marks import MARKS_FILE, source_texts, sources_hash
from pacmdp.formats.files import replacing
from pacmdp.proofs_tests.ledger import claims

STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "ClassicalEpsilon.constructive_indefinite_description",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
}
_TAGGED = re.compile(
    r"\(\*\*\s*@(?P<covers>claim|conditional|part|support)\b[ \t]*(?P<claim>[\w-]+/[\w-]+)?(?P<comment>.*?)\*\)\s*"
    r"(?P<statement>Definition (?P<name>\w+)_statement\b.*?\.)(?=\s|$)",
    re.DOTALL,
)
_FORBIDDEN = re.compile(
    r"\b(Admitted|admit|Axioms?|Parameters?|Conjecture|Unset \w+ Checking|bypass_check)\b"
)


class AuditFailure(Exception):
    """The proofs are not what the marks would say."""


def _coq(build: Path, *command: str) -> str:
    if shutil.which(command[0]) is None:
        raise AuditFailure(f"{command[0]} is not installed. On Debian: apt-get install coq libcoq-interval")
    finished = subprocess.run(command, cwd=build, capture_output=True, text=True)
    if finished.returncode:
        raise AuditFailure(finished.stdout[-2000:] + finished.stderr[-4000:])
    return finished.stdout


def _compile(texts: Mapping[str, str], build: Path) -> None:
    build.mkdir(parents=True, exist_ok=True)
    if set(source_texts(build)) - {"Audit.v", *texts}:
        shutil.rmtree(build)  # What a deleted file compiled to could still be imported.
    for name, text in texts.items():
        if found := _FORBIDDEN.search(re.sub(r"\(\*.*?\*\)", "", text, flags=re.DOTALL)):
            raise AuditFailure(f"{name} has {found[0]}")
        path = build / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    _coq(build, "coq_makefile", "-Q", ".", "Pacmdp", *texts, "-o", "Makefile")
    _coq(build, "make", f"-j{os.cpu_count() or 1}")


def _statements(texts: Mapping[str, str]) -> Iterator[dict[str, str]]:
    for file, text in texts.items():
        for match in _TAGGED.finditer(text) if file.startswith("Statements/") else ():
            if match["covers"] != "support" and match["claim"] not in claims():
                raise AuditFailure(
                    f"{file}: {match['name']} is tagged {match['claim']}, which is not in the ledger"
                )
            yield match.groupdict() | {
                "file": file,
                "comment": " ".join(match["comment"].split()).lstrip(": "),
            }


def _axioms(texts: Mapping[str, str], statements: list[dict[str, str]], build: Path) -> list[str]:
    def module(file: str) -> str:
        return "Pacmdp." + file.removesuffix(".v").replace("/", ".")

    def full_name(name: str) -> str:
        homes = [
            file
            for file, text in texts.items()
            if re.search(rf"^\s*(Theorem|Example) {name}\b", text, re.MULTILINE)
        ]
        if len(homes) != 1:
            raise AuditFailure(f"{name} must be proved in exactly one file, and is in {len(homes)}")
        return f"@{module(homes[0])}.{name}"

    checked = [
        f"({full_name(each['name'])} : {module(each['file'])}.{each['name']}_statement), "
        + full_name(each["name"] + "_example")
        for each in statements
    ]
    lines = [f"Require {module(file)}." for file in texts]
    lines += [f"Definition everything := (tt, {', '.join(checked)}).", "Print Assumptions everything."]
    (build / "Audit.v").write_text("\n".join(lines) + "\n", encoding="utf-8")
    printed = _coq(build, "coqc", "-Q", ".", "Pacmdp", "Audit.v")
    heading, *rest = printed.splitlines()
    axioms = sorted(line.split()[0] for line in rest if line[:1].strip())
    if heading not in ("Axioms:", "Closed under the global context") or not STANDARD_AXIOMS.issuperset(
        axioms
    ):
        raise AuditFailure(f"The proofs assume more than the standard library's axioms:\n{printed}")
    return axioms


def audit(sources: Path, build: Path) -> dict[str, Any]:
    """The marks that the proofs in `sources` earn."""
    texts = source_texts(sources)
    _compile(texts, build)
    statements = list(_statements(texts))
    by_claim: dict[str, list[dict[str, str]]] = {}
    for each in (own for own in statements if own["covers"] != "support"):
        by_claim.setdefault(each["claim"], []).append(
            {key: value for key, value in each.items() if key != "claim"}
        )
    return {"sources": sources_hash(texts), "axioms": _axioms(texts, statements, build), "claims": by_claim}


def main(sources: Path, build: Path, *, write: bool) -> None:
    """Check the marks, or write them."""
    found, path = audit(sources, build), sources / MARKS_FILE
    if write:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")
    elif found != json.loads(path.read_text(encoding="utf-8")):
        raise AuditFailure(f"{path} is stale. Run make marks.")
    print(
        f"Coq accepted {sum(map(len, found['claims'].values()))} theorems about {len(found['claims'])} claims."
    )


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]), write="--write" in sys.argv[3:])
    except AuditFailure as failure:
        sys.exit(str(failure))
