"""The audit gives a mark only to what Coq really proved."""

import pytest

from pacmdp.proofs_tests.coq_audit import AuditFailure, audit, main

pytestmark = pytest.mark.coq

EXAMPLE = ": forall xs : list nat, app (app xs xs) nil = app xs xs.\nProof. intros xs. now apply a. Qed."
FILES = {
    "Statements/A.v": "(** @claim strehl/lemma-1\n    A stand-in. *)\n"
    "Definition a_statement : Prop := forall n : list nat, app n nil = n.\n",
    "Proofs/A.v": "From Pacmdp Require Import Statements.A.\nTheorem a : a_statement.\n"
    "Proof. intros n. induction n; simpl; congruence. Qed.\n",
    "Examples/A.v": "Require List.\nFrom Pacmdp Require Import Statements.A Proofs.A.\n"
    f"Example a_example {EXAMPLE}\n",
}


def written(folder, file="", old="", new=""):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace(old, new) if name == file else text)
    return folder


def test_a_proof_earns_a_mark_which_goes_stale_with_its_source(tmp_path):
    sources, build = written(tmp_path / "coq"), tmp_path / "build"
    assert [each["covers"] for each in audit(sources, build)["claims"]["strehl/lemma-1"]] == ["claim"]
    main(sources, build, write=True)
    main(sources, build, write=False)
    with pytest.raises(AuditFailure, match="stale"):
        main(written(sources, "Proofs/A.v", "intros n.", "intro n."), build, write=False)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("Proofs/A.v", "congruence. Qed.", "Admitted.", "has Admitted"),
        (
            "Proofs/A.v",
            "Theorem a : a_statement.\nProof. intros n. induction n; simpl; congruence.",
            "Variable x : a_statement.\nTheorem a : a_statement.\nProof. exact x.",
            "assume more",
        ),
        (
            "Proofs/A.v",
            "a : a_statement.\nProof. intros n.",
            "a : forall n : list nat, n = n -> app n nil = n.\nProof. intros n _.",
            "expected to have type",
        ),
        ("Examples/A.v", EXAMPLE, ": True.\nProof. exact I. Qed.", "does not apply"),
        ("Examples/A.v", EXAMPLE, ": True := let _ := a in I.", "does not apply"),
        ("Examples/A.v", "now apply a.", "pose proof a. apply List.app_nil_r.", "does not apply"),
        ("Examples/A.v", EXAMPLE, ": True.\nProof. exact (proj2 (conj a I)). Qed.", "is trivial"),
        (
            "Examples/A.v",
            EXAMPLE,
            "xs : False -> app xs nil = xs :> list nat := fun _ => a xs.",
            "is trivial",
        ),
        ("Examples/A.v", EXAMPLE, ": a_statement := a.", "only restates"),
        ("Examples/A.v", "a_example", "another", "a_example must be proved"),
        ("Statements/A.v", "lemma-1", "lemma-99", "not in the ledger"),
    ],
)
def test_anything_less_is_refused(tmp_path, file, old, new, words):
    with pytest.raises(AuditFailure, match=words):
        audit(written(tmp_path / "coq", file, old, new), tmp_path / "build")
