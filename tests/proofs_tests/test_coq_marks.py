import pytest
from command import document, refusal

from pacmdp.bounds import marks as coq_marks
from pacmdp.proofs_tests.ledger import fully_proved

PROVED = [
    "strehl/" + name
    for name in ("lemma-1", "corollary-1", "theorem-3", "lemma-2", "lemma-5", "theorem-2", "lemma-6")
]
PROVED += ["pel/" + name for name in ("lemma-6", "lemma-7", "lemma-8", "lemma-15", "theorem-13")]
PROVED += ["pel/proposition-17", "pel/proposition-23"]


def test_the_shipped_marks_are_those_of_the_shipped_sources():
    assert [claim for claim in PROVED if not fully_proved(claim)] == [], "run make marks"
    (claim,) = document("verify pel/lemma-7 --workers 1")["claims"]
    assert claim["machine_checked"]
    assert claim["coq"][0]["statement"] in coq_marks.source_texts()[claim["coq"][0]["file"]]


def test_a_changed_source_voids_every_mark(monkeypatch):
    changed = coq_marks.source_texts() | {"Proofs/New.v": ""}
    monkeypatch.setattr(coq_marks, "source_texts", lambda: changed)
    assert coq_marks.marks.__wrapped__() == {}


def test_a_claim_is_fully_proved_only_with_all_that_it_uses(monkeypatch):
    shipped = coq_marks.marks()["claims"]
    weakened = shipped | {"strehl/lemma-1": [shipped["strehl/lemma-1"][0] | {"covers": "conditional"}]}
    monkeypatch.setattr(coq_marks, "marks", lambda: {"claims": weakened})
    assert coq_marks.machine_checked("strehl/corollary-1")
    assert not fully_proved("strehl/corollary-1")


def test_a_bound_is_called_machine_checked_only_on_the_strength_of_a_mark(monkeypatch):
    def basis(model, algorithm="f-rmax"):
        return document(f"bound {model} --algorithm {algorithm} --gamma 0.9 --epsilon 1 --delta 0.1")[
            "routes"
        ]["paper"]["basis"]

    assert basis("sysadmin:3") == "machine-checked"
    assert basis("gym:FrozenLake-v1") == basis("sysadmin:3", "f-ie") == "repaired"
    monkeypatch.setattr(coq_marks, "marks", dict)
    assert basis("sysadmin:3") == "repaired"


def test_a_bound_with_no_arithmetic_has_no_certificate(tmp_path):
    assert "no guaranteed route" in refusal(
        "bound sysadmin:3 --m 5 --delta 0.1 --certificate", tmp_path / "out.v"
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", ["sysadmin:3", "gym:FrozenLake-v1"])
def test_a_route_has_one_basis_whatever_m_is(model):
    def bases(option):
        routes = document(f"bound {model} --algorithm f-rmax --gamma 0.9 --delta 0.1 {option}")["routes"]
        return {name: route["basis"] for name, route in routes.items()}

    assert bases("--m 5") == bases("--m 1e12") == bases("--epsilon 1")


@pytest.mark.parametrize("command", ["run", "simulate --runs 1"])
def test_a_flat_run_of_a_flat_model_has_the_guarantee_that_bound_gives(command):
    settings = "gym:FrozenLake-v1 --algorithm f-rmax --gamma 0.9 --epsilon 1 --delta 0.1"
    promised = document(f"bound {settings}")["guarantee"]
    assert document(f"{command} {settings} --steps 5 --flat")["guarantee"] == promised


def test_sizes_alone_are_said_to_be_of_a_task_that_never_ends():
    def conditions(subject):
        return " ".join(document(f"bound {subject} --gamma 0.9 --epsilon 1 --delta 0.1")["conditions"])

    assert "never ends" in conditions("--factors 2:4x3 --algorithm f-rmax")
    assert "never ends" in conditions("--parameters 3,3 --algorithm pel")
    assert "never ends" not in conditions("gym:FrozenLake-v1 --algorithm f-rmax")
