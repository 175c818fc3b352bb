"""The checker's own checks: each way in which a check should fail, does."""

from dataclasses import replace
from fractions import Fraction as F

import pytest
from command import document, pacmdp, refusal
from hypothesis import strategies as st

from pacmdp.proofs_tests import ledger, recorded
from pacmdp.proofs_tests.checking.checks import (
    Erratum,
    Exhaustive,
    Inequality,
    Neighbour,
    Random,
    Sides,
    Symbolic,
)
from pacmdp.proofs_tests.checking.reals import compare, exp, log, sqrt
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.claim import Claim
from pacmdp.proofs_tests.toolkit.hypotheses import require


def squares(n, limit=100):
    require(n >= 0, "n from 0 up")
    return Sides(n * n, limit * n)


SQUARES = Inequality(
    name="squares",
    statement="n^2 <= 100 n",
    sides=squares,
    search=Exhaustive(lambda: ({"n": n} for n in range(-3, 51)), "n up to 50"),
    examples=({"n": 2},),
    neighbours=(Neighbour("49 in place of 100", {"limit": 49}),),
)


def test_a_pass_counts_its_cases_and_its_closest():
    evidence = run_check(SQUARES)
    assert (evidence.failure, evidence.cases, evidence.tried, evidence.closest) == (None, 51, 54, "0.5")


def test_a_failure_is_shrunk_to_the_least_counterexample():
    wide = Random(st.fixed_dictionaries({"n": st.integers(0, 10**9)}), 50, "any n")
    assert run_check(replace(SQUARES, search=wide)).failure == 'It says 10201 <= 10100 on {"n": 101}'


@pytest.mark.parametrize(
    ("check", "words"),
    [
        (replace(SQUARES, neighbours=(Neighbour("50", {"limit": 50}),)), "cannot fail"),
        (
            replace(
                SQUARES, search=Exhaustive(list, ""), examples=({"n": -1},), too_loose="-", neighbours=()
            ),
            "No case",
        ),
        (
            Symbolic(name="s", statement="", holds=lambda x=0: True, neighbours=(Neighbour("x", {"x": 1}),)),
            "cannot fail",
        ),
        (
            Symbolic(name="s", statement="", holds=lambda x=0: False, neighbours=(Neighbour("x", {"x": 1}),)),
            "not confirm",
        ),
    ],
)
def test_a_check_that_shows_nothing_fails(check, words):
    assert words in run_check(check).failure


@pytest.mark.parametrize(
    ("broken", "mended", "words"), [((1, 1), (1, 1), "refutes nothing"), ((2, 1), (2, 1), "repaired")]
)
def test_an_erratum_must_break_and_then_mend(broken, mended, words):
    texts = dict.fromkeys(("name", "claim", "title", "printed", "counterexample", "repaired"), "")
    assert (
        words
        in run_check(Erratum(**texts, broken=lambda: Sides(*broken), mended=lambda: Sides(*mended))).failure
    )


def test_reals_are_compared_without_slack():
    assert compare(log(1 + F(1, 10**100)), F(1, 10**100)) == -1
    assert compare(sqrt(F(9, 4)), F(3, 2)) == 0
    assert compare(exp(log(2)), 2) is None
    with pytest.raises(TypeError):
        compare(0.1, 1)


def test_a_recorded_result_counts_only_for_the_code_that_made_it():
    claim, check = next(
        (name, own) for name in ledger.claims() for own in ledger.checks_of(name).values() if own.long
    )
    assert recorded.recorded_evidence(claim, check).source == "recorded"
    assert recorded.recorded_evidence(claim, replace(check, examples=check.examples * 2)).source == "stale"


def test_a_refuted_claim_exits_with_1_and_shows_its_counterexample(monkeypatch):
    false = replace(SQUARES, search=Exhaustive(lambda: ({"n": n} for n in range(200)), "n below 200"))
    texts = dict.fromkeys(("title", "statement", "basis"), "x")
    claim = Claim(id="x/y", **texts, hypotheses=(), uses=(), status="holds as printed", checks=(false,))
    monkeypatch.setattr(ledger, "claims", lambda: {claim.id: claim})
    finished = pacmdp("verify --workers 1")
    assert finished.status == 1
    assert '{"n": 101}' in finished.out
    assert pacmdp("""verify x/y --on '{"n": 7}'""")[:2] == (
        0,
        "x/y, squares: n^2 <= 100 n\n  49 <= 700 holds\n",
    )
    assert "needs n from 0 up" in refusal("""verify x/y --on '{"n": -7}'""")
    assert "not a whole number" in refusal("""verify x/y --on '{"n": 0.5}'""")
    assert "takes other inputs" in refusal("""verify x/y --on '{"k": 1}'""")
    assert "not JSON" in refusal("verify x/y --on n=1")


def test_the_command_reports_status_and_evidence():
    (claim,) = document("verify pel/lemma-15 --workers 2")["claims"]
    assert (claim["id"], claim["status"]) == ("pel/lemma-15", "holds as printed")
    assert all(evidence["passed"] for evidence in claim["evidence"])
    assert "Did you mean 'strehl/lemma-1'" in refusal("verify strehl/lemma1")
