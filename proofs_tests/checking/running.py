"""Runs one check, and then its false neighbours."""

from pacmdp.proofs_tests.checking.checks import Check, Erratum, Inequality, Random, Symbolic
from pacmdp.proofs_tests.checking.evidence import Evidence, Kind
from pacmdp.proofs_tests.checking.search import InputSearch
from pacmdp.proofs_tests.checking.values import holds, inputs_text, sides_text
from pacmdp.reference.exact import to_decimal

# A neighbour is searched for longer, and always from one seed, so that luck does not fail a sound check.
_NEIGHBOUR_EFFORT = 10


def run_check(check: Check, *, effort: int = 1, seed: int = 0) -> Evidence:
    """Run `check` and its false neighbours. `effort` multiplies the number of random cases."""
    if isinstance(check, Erratum):
        return _erratum(check)
    return _symbolic(check) if isinstance(check, Symbolic) else _inequality(check, effort, seed)


def kind_of(check: Check) -> Kind:
    """The kind of evidence that `check` gives."""
    if not isinstance(check, Inequality):
        return "symbolic" if isinstance(check, Symbolic) else "counterexample"
    if check.confidence:
        return "statistical"
    return "exact on random instances" if isinstance(check.search, Random) else "exhaustive"


def _survivors_failure(survivors: list[str]) -> str | None:
    return f"The check cannot fail: it did not refute {'; '.join(survivors)}." if survivors else None


def _inequality(check: Inequality, effort: int, seed: int) -> Evidence:
    found = InputSearch(check, {})
    found.run(effort=effort, seed=seed, shrink=True)
    refuted: list[str] = []
    survivors: list[str] = []
    for neighbour in check.neighbours:
        attempt = InputSearch(check, neighbour.changes)
        attempt.run(effort=_NEIGHBOUR_EFFORT, seed=0, shrink=False)
        (refuted if attempt.counterexample else survivors).append(neighbour.description)
    failure = _survivors_failure(survivors)
    if found.counterexample:
        inputs, sides = found.counterexample
        failure = f"It says {sides_text(sides)} on {inputs_text(inputs)}"
    elif found.cases == found.undecided:
        failure = "No case met the hypotheses and was decided."
    return Evidence(
        check.name,
        kind_of(check),
        check.statement,
        scope=check.search.scope,
        confidence=check.confidence,
        cases=found.cases,
        tried=found.tried,
        undecided=found.undecided,
        closest=None if found.closest is None else f"{to_decimal(found.closest, 6, 'down'):g}",
        refuted=tuple(refuted),
        too_loose=check.too_loose,
        failure=failure,
    )


def _symbolic(check: Symbolic) -> Evidence:
    survivors = [each.description for each in check.neighbours if check.holds(**each.changes)]
    return Evidence(
        check.name,
        "symbolic",
        check.statement,
        refuted=tuple(each.description for each in check.neighbours if each.description not in survivors),
        failure=_survivors_failure(survivors) if check.holds() else "Sympy does not confirm it.",
    )


def _erratum(check: Erratum) -> Evidence:
    broken, mended = check.broken(), check.mended()
    failure = None
    if holds(broken) is not False:
        failure = f"The counterexample refutes nothing: {sides_text(broken)}"
    elif not holds(mended):
        failure = f"The repaired statement says {sides_text(mended)}"
    scope = f"unrepaired, it says {sides_text(broken)}; repaired, {sides_text(mended)}"
    return Evidence(check.name, "counterexample", check.title, scope=scope, failure=failure)
