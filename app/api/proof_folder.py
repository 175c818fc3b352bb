"""`bound --proof`: a folder in which `make` has Coq prove the printed guarantees. It holds none of the user's text."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

from pacmdp import __version__
from pacmdp.bounds.applications import Application, application, coq_file
from pacmdp.bounds.catalogue import formula
from pacmdp.bounds.marks import source_texts
from pacmdp.bounds.records import AlgorithmBound, Question
from pacmdp.formats.files import PathName, guard_outputs, make_folder, reading, replacing
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import show

_SIGNATURE = "# Written by pacmdp bound --proof"
_GOALS = "Guarantees.v"
_PARTS = ("Statements", "Proofs")

_MAKEFILE = """\
{signature}, version {version}.
check: {needs}
\tcoqc -Q . Pacmdp {goals}
\t@echo "Coq accepted every theorem in {goals}."

%.vo: %.v
\tcoqc -Q . Pacmdp $<

.PHONY: check

{rules}
"""

_README = """\
# The guarantees of one `pacmdp bound`, proved in Coq

Run `make`, or `make -j4`. The first run takes a few minutes. It needs Coq 8.16 and the Interval library; on Debian,
`apt-get install --no-install-recommends make coq libcoq-interval`.

## What is proved

Each module of `Guarantees.v` applies one route's theorem to the printed numbers. Its `guarantee` says: on every
model of the stated sizes, with chance at least 1 - delta, the agent's own value is more than epsilon below the
optimum on at most `mistakes` steps. That holds for any rule for ties, and for every finite length of run.
Here gamma = {gamma} and delta = {delta}.

| Module | Reward range | epsilon | mistakes |
|---|---|---|---|
{rows}
{left_out}
In Coq the reward range has width 1, so epsilon and beta are divided by the width of the range above. To audit a
statement, read its definitions in `Statements/`. `Proofs/` needs no reading. `make` ends by listing the axioms in use,
which should all be those of the standard library's real numbers and classical logic.

## What is taken as given

- Your model has the stated sizes and reward range. On `support`, that includes the supports and the most draws in a
  step; on `instance`, the least distance b_min. An infinite b_min is written as a number that is large enough.
- The conditions that `bound` printed hold, such as exact planning and no time limit.
- The agent that you run acts as the one defined in `Statements/` does on the rescaled rewards. No Python is verified.
"""


def guard_proof_folder(
    folder: Path, *, inputs: Iterable[PathName] = (), files: Iterable[PathName | None] = ()
) -> None:
    """Refuse a folder in which a proof would overwrite one of `inputs`, other `files`, or work that is not a proof."""
    names = ["Makefile", "README.md", _GOALS, *(name for name in source_texts() if name.startswith(_PARTS))]
    paths = [folder / name for name in names]
    guard_outputs(
        inputs=inputs, files=[*files, *paths], folders=[folder, *(folder / each for each in _PARTS)]
    )
    with reading(folder):
        ours = paths[0].is_file() and paths[0].read_bytes().startswith(_SIGNATURE.encode())
        if not ours and (taken := next((path for path in paths if path.exists()), None)):
            raise InputError(
                str(folder), f"the proof would overwrite {taken}", "Name an empty or a new folder."
            )


def write_proof_folder(
    folder: Path, algorithms: Mapping[str, AlgorithmBound], gamma: Fraction, delta: Fraction
) -> None:
    """Write the goals of each machine-checked route, with the Coq files that they need."""
    files = _files(algorithms, gamma, delta)
    for name, text in files.items():
        path = folder / name
        make_folder(path.parent)
        with reading(path):
            if path.is_file() and path.read_bytes() == text.encode():
                continue  # It keeps its date, so `make` need not compile it again.
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())


def _files(algorithms: Mapping[str, AlgorithmBound], gamma: Fraction, delta: Fraction) -> dict[str, str]:
    goals: dict[str, Application] = {}
    rows, left_out = [], []
    for algorithm, own in algorithms.items():
        for found in (each for each in own.routes.values() if each.guaranteed):
            route = formula(algorithm, found.route)
            name = route.coq_name
            if found.basis != "machine-checked" or found.epsilon is None or found.mistakes is None:
                left_out.append(f"`{name}`")
                continue
            question = Question(found.structure, gamma, delta, own.reward_range, own.b_min)
            goals[name] = application(route, question, found)
            rows.append(f"| `{name}` | {own.reward_range} | {show(found.epsilon)} | {show(found.mistakes)} |")
    if not goals:
        raise InputError("--proof", "no machine-checked route has a mistake bound here", "Leave it out.")
    together = ", ".join(f"{name}.guarantee" for name in goals)
    text = f"{coq_file(goals)}\nDefinition guarantees := (tt, {together}).\nPrint Assumptions guarantees.\n"
    sources = _needed_by(text)
    rules = "\n".join(f"{name}o: {_compiled_imports(source)}" for name, source in sources.items())
    unproved = (
        f"\nNot proved here, as they are not machine-checked or have no count: {', '.join(left_out)}.\n"
    )
    # The Makefile goes first: it marks the folder as a proof, so that one cut short can be written again.
    return {
        "Makefile": _MAKEFILE.format(
            signature=_SIGNATURE,
            version=__version__,
            needs=_compiled_imports(text),
            goals=_GOALS,
            rules=rules,
        ),
        "README.md": _README.format(
            gamma=show(gamma), delta=show(delta), rows="\n".join(rows), left_out=unproved * bool(left_out)
        ),
        _GOALS: text,
        **sources,
    }


def _imports(text: str) -> list[str]:
    commands = " ".join(re.findall(r"From Pacmdp Require\s(.*?)\.\s", text, re.DOTALL))
    return [f"{part}/{name}.v" for part, name in re.findall(r"(\w+)\.(\w+)", commands)]


def _compiled_imports(text: str) -> str:
    return " ".join(f"{name}o" for name in _imports(text))


def _needed_by(text: str) -> dict[str, str]:
    """The shipped files that `text` imports, directly or not."""
    shipped, waiting = source_texts(), _imports(text)
    needed: dict[str, str] = {}
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed[name] = shipped[name]
            waiting += _imports(shipped[name])
    return dict(sorted(needed.items()))
