"""Coq proves the guarantees that `bound --proof` writes, and neither side can drift from the other.

These start from the files that `make proofs` has just compiled, so that each takes seconds.
"""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from command import document
from sympy import Rational

from pacmdp.bounds import formula
from pacmdp.proofs_tests.coq_audit import STANDARD_AXIOMS
from pacmdp.proofs_tests.coq_routes import route_goals

pytestmark = pytest.mark.coq

COMPILED = Path(__file__).parents[2] / "build" / "coq"


def proof_folder(folder, line):
    printed = document(f"bound {line} --proof", folder)
    for source in folder.glob("*/*.v"):
        compiled = COMPILED / source.relative_to(folder)
        assert compiled.read_text() == source.read_text(), "run make proofs"
        shutil.copy(compiled.with_suffix(".vo"), source.parent)
    assert run(folder, "make", "--touch").returncode == 0
    return printed


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def failing_module(folder, file, finished):
    """The module in which Coq stopped."""
    line = int(re.search(rf'{file}", line (\d+)', finished.stderr)[1])
    return re.findall(r"Module (\w+)", "\n".join((folder / file).read_text().splitlines()[:line]))[-1]


@pytest.mark.parametrize(
    "line",
    [
        "queue --epsilon 0.1 --delta 0.1",
        "gym:FrozenLake-v1 --gamma 0.95 --epsilon 0.05 --delta 0.1",
        "sysadmin:3 --m 1e12 --delta 0.1",
    ],
)
def test_make_proves_every_guaranteed_row(tmp_path, line):
    printed = proof_folder(tmp_path, line)
    goals = (tmp_path / "Guarantees.v").read_text()
    for algorithm, own in printed["algorithms"].items():
        for name, route in own["routes"].items():
            module = f"{algorithm}_{name}".replace("-", "_")
            found = re.search(rf"Module {module}\.\n.*\n.* {route['mistakes']}\.\n", goals)
            assert bool(found) == route["guaranteed"]
    finished = run(tmp_path, "make")
    assert finished.returncode == 0, finished.stderr
    axioms = set(re.findall(r"(?m)^(\w+\.\w+)", finished.stdout))
    assert axioms and axioms <= STANDARD_AXIOMS


@pytest.fixture
def tight(tmp_path):
    """A folder with the files that the goals of f-Rmax's tight route need."""
    for part in ("Statements", "Proofs"):
        shutil.copytree(COMPILED / part, tmp_path / part)
    return formula("f-rmax", "tight")


@pytest.mark.parametrize(("factor", "module"), [("1/1000", "f_rmax_tight_first"), ("2", "refused_")])
def test_coq_rejects_a_route_whose_m_is_too_small_or_not_the_least(tmp_path, tight, factor, module):
    *others, samples = tight.per_factor
    changed = replace(samples, expression=samples.expression * Rational(factor))
    (tmp_path / "Goals.v").write_text(route_goals([replace(tight, per_factor=(*others, changed))])[0])
    finished = run(tmp_path, "coqc", "-Q", ".", "Pacmdp", "Goals.v")
    assert failing_module(tmp_path, "Goals.v", finished).startswith(module)


def test_coq_rejects_the_route_if_its_own_constant_changes(tmp_path):
    proof_folder(tmp_path, "--factors 2:4 --algorithm f-rmax --gamma 0.9 --epsilon 1 --delta 0.1")
    source = tmp_path / "Statements" / "FactoredRmax.v"
    source.write_text(source.read_text().replace(":= 9 * n", ":= 18 * n"))
    # With -vos Coq takes the library's proofs on trust, as if they had been mended to fit the new constant.
    for file in re.findall(r"Pacmdp (\w+/\w+\.v)", run(tmp_path, "make", "--dry-run").stdout):
        skipped = run(tmp_path, "coqc", "-vos", "-Q", ".", "Pacmdp", file)
        assert skipped.returncode == 0, skipped.stderr
    finished = run(tmp_path, "coqc", "-vok", "-Q", ".", "Pacmdp", "Guarantees.v")
    assert failing_module(tmp_path, "Guarantees.v", finished) == "f_rmax_tight"
