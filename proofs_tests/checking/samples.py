"""A few cases of an inequality, to draw its bound against the true quantity."""

from contextlib import suppress
from fractions import Fraction

import hypothesis

from pacmdp.conformance.searching import quiet_settings
from pacmdp.proofs_tests.checking.checks import HypothesisUnmet, Inequality, Inputs, Random
from pacmdp.proofs_tests.checking.reals import enclose

_MOST = 60


def sample_sides(check: Inequality) -> list[tuple[Fraction, Fraction]]:
    """(left, right) for the check's examples, and for some of the cases that it searches."""
    cases: list[Inputs] = []
    if isinstance(check.search, Random):
        settings = quiet_settings(min(_MOST, check.search.cases), [hypothesis.Phase.generate])

        @hypothesis.seed(0)
        @settings
        @hypothesis.given(check.search.strategy)
        def keep(inputs: Inputs) -> None:
            cases.append(inputs)

        keep()
    else:
        every = list(check.search.cases())
        cases = every[:: len(every) // _MOST + 1]
    found = []
    for inputs in (*check.examples, *cases):
        with suppress(HypothesisUnmet):
            sides = check.sides(**inputs)
            found.append((enclose(sides.left).low, enclose(sides.right).low))
    return found
