"""pacmdp explain and pacmdp book."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pacmdp.cli import options as opt
from pacmdp.cli.paths import Role
from pacmdp.cli.progress import counted_progress
from pacmdp.cli.scratch import hypothesis_scratch
from pacmdp.render.documents import to_json
from pacmdp.render.text import printable


def explain(
    claim: Annotated[
        str, Argument(metavar="CLAIM", help="An id such as strehl/lemma-1. `pacmdp verify` lists them.")
    ],
    answer: Annotated[str | None, Option(metavar="JSON", help="Mark your answer to its exercise.")] = None,
    json: opt.Json = False,
) -> None:
    """Teach one claim: its idea, its proof, an example and an exercise."""
    with hypothesis_scratch():
        from pacmdp.api.explain import explain, mark_exercise
        from pacmdp.render.explanation import explanation_text, mark_text

        if answer is not None:
            marked = mark_exercise(claim, answer)
            print(to_json(asdict(marked) | {"correct": marked.holds is False}) if json else mark_text(marked))
            raise Exit(0 if marked.holds is False else 1)
        found = explain(claim)
    print(to_json(asdict(found)) if json else explanation_text(found))
    raise Exit(0 if found.claim.passed else 1)


def book(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder to write the site into."), Role.OUTPUT_FOLDER
    ],
    workers: opt.Workers = None,
    json: opt.Json = False,
) -> None:
    """Write both papers as a site that works offline. It runs every check, so it takes a minute or two."""
    with hypothesis_scratch(), counted_progress("checks and pages") as progress:
        from pacmdp.website.build import book

        built = book(out, workers=workers or os.cpu_count() or 1, progress=progress)
    document = {"version": built.version} | asdict(built) | {"index": str(built.index)}
    print(to_json(document) if json else printable(f"Wrote {len(built.pages)} pages. Open {built.index}"))
    raise Exit(0 if built.passed else 1)
