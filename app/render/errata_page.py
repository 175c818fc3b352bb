"""`python -m pacmdp.render.errata_page FILE` writes the manual's page of errata from the ledger."""

import sys
from collections.abc import Iterator
from pathlib import Path

from pacmdp.proofs_tests.ledger import claims, errata
from pacmdp.render.documents import save_text
from pacmdp.render.explanation import COPY_ONLY

_INTRODUCTION = """\
# Errata

Each entry is a statement that fails, a case that shows it, and the statement that we use in its place. Each is
executable: `pacmdp verify X1` evaluates both statements on the case. `make pages` writes this page from the
[ledger](ledger.md)."""
_SECTIONS = {
    "X": "Strehl, *Model-Based Reinforcement Learning in Factored-State MDPs*",
    "C": "Dyagilev, Mannor and Shimkin, *Reinforcement Learning with Polynomial Learning Rate in Parameterized Models*",
    "S": "Conditions that a guarantee needs",
}


def _plain(text: str) -> str:
    return text.translate(str.maketrans({each: "\\" + each for each in "*_<|["}))


def _parts() -> Iterator[str]:
    yield _INTRODUCTION
    for letter, heading in _SECTIONS.items():
        yield f"## {heading}"
        for each in (own for own in errata() if own.name[0] == letter):
            yield f"### {each.name}. {_plain(each.title)}"
            copy = f" {COPY_ONLY}" * each.copy_only
            lines = {
                f"The statement (`{each.claim}`)": each.printed + copy,
                "Counterexample": each.counterexample,
                "Repaired": each.repaired,
            }
            yield "\n".join(f"- **{label}.** {_plain(text)}" for label, text in lines.items())
    yield "## Every claim that does not simply hold as printed"
    rows = (
        f"| `{claim.id}` | {claim.status} | {_plain(claim.basis)} |"
        for claim in claims().values()
        if claim.status != "holds as printed"
    )
    yield "\n".join(["| Claim | Status | Basis |", "|---|---|---|", *rows])


def errata_page() -> str:
    """The page, as Markdown."""
    return "\n\n".join(_parts()) + "\n"


if __name__ == "__main__":
    save_text(errata_page(), Path(sys.argv[1]))
