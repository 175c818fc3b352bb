"""The live checker against agents that were written apart from it."""

import os
import re
import runpy
import shutil
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from zoo import CORRECT, FAULTY, Specimen, unlisted

import pacmdp
from pacmdp.conformance.hypotheses import FAULTS
from pacmdp.conformance.strehl.faults import PARTS

AGENTS = Path(__file__).parents[2] / "examples" / "agents"
DEEP = os.environ.get("HYPOTHESIS_PROFILE") == "deep"
# Deep, the correct agents get at least 1,000 runs between them.
SEEDS = range(-(-1000 // len(CORRECT))) if DEEP else [1]
RANDOM_MODELS = 10 if DEEP else 2


@cache
def checked(specimen, seed=0, show=False, random_models=0):
    return pacmdp.check(
        algorithm=specimen.algorithm,
        agent=specimen.factory(seed, show),
        seed=seed,
        random_models=random_models,
        exact=specimen.exact,
        flat=not DEEP and specimen.diagnosis in PARTS and not FAULTS[specimen.diagnosis].needs_factors,
    )


def one_of_each(items, key):
    """The first with each key, or under the deep profile all."""
    return items if DEEP else list({key(each): each for each in reversed(items)}.values())


SAMPLE = one_of_each(FAULTY, lambda each: each.diagnosis if each.algorithm.startswith("f-") else each)
RIGHT = one_of_each(CORRECT, lambda each: each.variants[:1] or each)


@pytest.mark.parametrize("specimen", SAMPLE, ids=str)
def test_each_fault_is_caught_from_actions_alone_and_never_misnamed(specimen):
    result = checked(specimen, show=False)
    assert result.verdict == "deviates"
    assert result.diagnosis in (specimen.diagnosis, None)
    if specimen.diagnosis in PARTS:
        assert [each.part for each in result.findings] == [PARTS[specimen.diagnosis][0]]


@pytest.mark.parametrize("show", [False, True] if DEEP else [False])
def test_four_in_five_faults_are_named(show):
    missed = [str(each) for each in SAMPLE if checked(each, show=show).diagnosis != each.diagnosis]
    assert 5 * len(missed) <= len(SAMPLE), missed


@pytest.mark.parametrize(("part", "mistake", "algorithm"), one_of_each(unlisted.FAULTS, lambda each: each[0]))
def test_a_fault_with_no_name_gets_its_part_and_no_cause(part, mistake, algorithm):
    result = checked(Specimen(algorithm, mistake=mistake))
    assert (result.verdict, result.diagnosis) == ("deviates", None)
    assert [each.part for each in result.findings] == [part]


@pytest.mark.parametrize(("part", "mistake", "algorithm"), unlisted.DISGUISED[: None if DEEP else 4])
def test_a_disguised_fault_gets_its_own_part(part, mistake, algorithm):
    factory = Specimen(algorithm, mistake=mistake).factory()
    result = pacmdp.check(algorithm=algorithm, agent=factory, flat=True, random_models=0)
    assert (result.verdict, result.diagnosis) == ("deviates", None)
    assert [each.part for each in result.findings] == [part]


def test_independent_faults_are_each_measured():
    mistakes = unlisted.SetsInPlaceOfCounts, unlisted.MeanForMax, unlisted.RootOfOneMore
    factory = Specimen("f-ie", mistake=type("Three", mistakes, {})).factory()
    result = pacmdp.check(algorithm="f-ie", agent=factory, flat=True)
    numbers = {each.part: float(re.search(r"[\d.]+", each.measured)[0]) for each in result.findings}
    # Two values seen, so each gets a half; the mean of 1/4 and 3/4; and beta = 1/4 at the counts 1 and 4.
    expected = {"law": 1 / 2, "backup": 1 / 2, "bonus": (2**-0.5 - 5**-0.5) / 4}
    assert numbers == pytest.approx(expected, abs=0.01)


def test_the_step_shown_is_one_that_the_paper_forbids():
    factory = Specimen("f-ie", mistake=unlisted.RootOfOneMore).factory(show=True)
    result = pacmdp.check(algorithm="f-ie", agent=factory, flat=True)
    assert (result.variants, result.divergence.mismatch) == ((), "q")
    assert min(np.subtract(result.divergence.observed.q, list(map(float, result.divergence.expected.q)))) < 0


def test_a_coarse_planner_is_told_the_residual_with_which_it_conforms():
    options = {"algorithm": "f-rmax", "flat": True, "random_models": 0}
    factory = Specimen("f-rmax", mistake=unlisted.Coarse).factory(show=True)
    result = pacmdp.check(agent=factory, **options)
    assert (result.verdict, result.findings) == ("inconclusive", ())
    assert result.summary.endswith("--residual 0.01.")
    assert pacmdp.check(agent=factory, residual="0.01", **options).verdict == "conforms"


def test_scaled_values_are_a_variant_and_a_pass_without_values_is_weaker():
    specimen, options = Specimen("f-rmax", mistake=unlisted.Normalised), {"flat": True, "random_models": 0}
    result = pacmdp.check(algorithm="f-rmax", agent=specimen.factory(show=True), **options)
    assert result.variants == ("scaled-q",)
    assert "1 - gamma" in result.notes[0]
    assert "weaker" in pacmdp.check(algorithm="f-rmax", agent=specimen.factory(), **options).notes[0]


@pytest.mark.parametrize("specimen", RIGHT, ids=str)
def test_correct_agents_raise_no_alarm(specimen):
    for seed in SEEDS:
        result = checked(specimen, seed, show=bool(seed % 2), random_models=RANDOM_MODELS)
        assert result.verdict in (("conforms", "variant") if specimen.variants else ("conforms",)), seed
        assert set(result.variants) <= set(specimen.variants), seed


@pytest.mark.parametrize("specimen", [each for each in RIGHT if len(each.variants) == 1], ids=str)
def test_a_variant_is_named(specimen):
    result = checked(specimen, 1, show=True, random_models=RANDOM_MODELS)
    # Under clipping an untried action is already among the best, so taking it first only breaks a tie.
    assert tuple(result.variants) == (() if specimen.variants == ("untried-first",) else specimen.variants)


def test_the_javascript_example_conforms():
    if shutil.which("node") is None and not os.environ.get("CI"):
        pytest.skip("node is not installed")
    command = ["node", str(AGENTS / "f_rmax.js")]
    assert (
        pacmdp.check(algorithm="f-rmax", command=command, random_models=RANDOM_MODELS).verdict == "conforms"
    )


def test_the_python_example_conforms_as_a_program():
    command = [sys.executable, str(AGENTS / "f_rmax.py")]
    assert (
        pacmdp.check(algorithm="f-rmax", command=command, random_models=RANDOM_MODELS).verdict == "conforms"
    )


def test_the_one_line_assertion():
    pacmdp.assert_conforms(runpy.run_path(str(AGENTS / "f_rmax.py"))["FactoredRmax"], "f-rmax")
    with pytest.raises(AssertionError, match=FAULTY[0].diagnosis):
        pacmdp.assert_conforms(FAULTY[0].factory(), FAULTY[0].algorithm)
