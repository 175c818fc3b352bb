"""These need Coq, so `make proofs` runs them and `make test` does not."""

import re
import subprocess

import pytest
from command import document

pytestmark = pytest.mark.coq

MIXED = "--factors 2:4,3:6 --gamma 0.9 --epsilon 5 --delta 0.05 --reward-range -3 7"
QUEUE = "queue --epsilon 0.1 --delta 0.1"
ROUTES = [(MIXED, name, route) for name in ("f-rmax", "f-ie") for route in ("paper", "tight")]
ROUTES += [(MIXED, "f-ie0", "tight"), (MIXED, "f-rmax", "support")]
ROUTES += [
    (QUEUE, name, route) for name in ("pel", "d-pel") for route in ("printed", "paper", "tight", "instance")
]


def coqc(folder, text):
    (folder / "checked.v").write_text(text)
    return subprocess.run(["coqc", "checked.v"], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(("options", "algorithm", "route"), ROUTES, ids=[f"{a}-{r}" for _, a, r in ROUTES])
def test_the_printed_numbers_pass_and_one_less_does_not(tmp_path, options, algorithm, route):
    printed = document(f"bound {options} --algorithm {algorithm} --certificate", tmp_path / "out.v")[
        "routes"
    ][route]
    preamble, *modules = re.split(r"(?m)^(?=Module )", (tmp_path / "out.v").read_text())
    (module,) = [
        each for each in modules if each.startswith(f"Module {algorithm.replace('-', '_')}_{route}.")
    ]
    assert f"Definition mistakes : R := {printed['mistakes']}." in module
    name, value = ("m_2", printed["m"][1]) if "m" in printed else ("mistakes", printed["mistakes"])
    lowered = module.replace(
        f"Definition {name} : R := {value}.", f"Definition {name} : R := {int(value) - 1}."
    )
    # One run of Coq: it must get through the true module, and stop at the lowered number's own lemma.
    text = f"{preamble}{module}Module Lowered.\n{lowered}End Lowered.\n"
    failed_line = int(re.search(r"line (\d+)", coqc(tmp_path, text).stderr)[1])
    assert failed_line > (preamble + module).count("\n")
    assert text.splitlines()[failed_line - 2].startswith(f"  Lemma {name}_is_enough")


@pytest.mark.parametrize(
    "options",
    [
        "--factors 1:3,2:4 --parameters 2 --gamma 0 --epsilon 0.5 --delta 0.1",
        "--parameters 2 --gamma 0.5 --epsilon 1 --delta 0.5",
        "--factors 2:5x10000 --algorithm f-ie --gamma 0.999999 --epsilon 1 --delta 1e-30",
        "sysadmin:3 --algorithm f-ie --m 1e12 --delta 0.1",
    ],
)
def test_whole_certificates_pass_at_the_edges(tmp_path, options):
    document(f"bound {options} --certificate", tmp_path / "out.v")
    finished = coqc(tmp_path, (tmp_path / "out.v").read_text())
    assert finished.returncode == 0, finished.stderr
