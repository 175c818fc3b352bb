from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from pacmdp import evaluate_claim
from pacmdp.bounds.catalogue import routes_of
from pacmdp.proofs_tests.checking.checks import Inequality
from pacmdp.proofs_tests.checking.running import run_check
from pacmdp.proofs_tests.checking.values import inputs_text
from pacmdp.proofs_tests.ledger import checks_of, claims, errata
from pacmdp.proofs_tests.recorded import recorded_evidence
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.render.errata_page import errata_page

CHECKS = [(claim, name) for claim in claims() for name in checks_of(claim)]
NUMBERED = {
    "strehl": {"theorem": [1, 2, 3, 4], "lemma": [1, 2, 3, 4, 5, 6], "corollary": [1]},
    "pel": {"theorem": [4, 13, 19], "lemma": [6, 7, 8, 11, 15, 18, 22], "proposition": [10, 17, 23]},
}


@pytest.mark.parametrize(("claim", "name"), CHECKS)
def test_the_check_passes_and_refutes_its_neighbours(claim, name, effort):
    check = checks_of(claim)[name]
    evidence = recorded_evidence(claim, check) if check.long else run_check(check, effort=effort)
    assert evidence.source != "stale", "run make long-checks"
    assert evidence.failure is None
    if isinstance(check, Inequality) and not check.long:
        assert evaluate_claim(claim, inputs_text(check.examples[0]), check=name).holds is not False


def test_every_numbered_result_and_erratum_is_there():
    ids = [
        f"{paper}/{kind}-{n}"
        for paper, kinds in NUMBERED.items()
        for kind, numbers in kinds.items()
        for n in numbers
    ]
    assert len(ids) == 24
    assert [name for name in ids if name not in claims() or not claims()[name].checks] == []
    assert {f"X{n}" for n in range(1, 10)} | {f"C{n}" for n in range(1, 7)} <= {
        each.name for each in errata()
    }


def test_every_reference_leads_to_a_claim_and_none_in_a_circle():
    routes = [
        route for name in ("f-rmax", "f-ie", "f-ie0", "pel", "d-pel") for route in routes_of(ALGORITHMS[name])
    ]
    cited = {step.claim for route in routes for step in route.steps} - {"definition"}
    used = set(TopologicalSorter({claim.id: claim.uses for claim in claims().values()}).static_order())
    assert cited | used | {each.claim for each in errata()} <= set(claims())


def test_a_claim_that_is_false_as_printed_has_a_counterexample():
    false = {claim.id for claim in claims().values() if claim.status == "false as printed"}
    assert false <= {each.claim for each in errata()}


def test_the_errata_page_is_current():
    assert (Path(__file__).parents[2] / "docs/errata.md").read_text(encoding="utf-8") == errata_page()
