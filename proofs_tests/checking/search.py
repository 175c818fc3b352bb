"""Looks for a counterexample to an inequality, or to one of its false neighbours, and samples its cases."""

import itertools
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import hypothesis
from hypothesis import Phase

from pacmdp.conformance.searching import quiet_settings
from pacmdp.proofs_tests.checking.checks import HypothesisUnmet, Inequality, Inputs, Random, Sides
from pacmdp.proofs_tests.checking.reals import enclose
from pacmdp.proofs_tests.checking.values import holds, inputs_text, ratio

_PLOTTED = 60


class _Refuted(Exception):
    pass


@dataclass
class InputSearch:
    """A search for inputs that refute `check`, with a neighbour's `changes`. Each distinct input counts once."""

    check: Inequality
    changes: Mapping[str, Any]
    tried: int = 0
    cases: int = 0
    undecided: int = 0
    closest: Fraction | None = None
    counterexample: tuple[Inputs, Sides] | None = None

    def run(self, *, effort: int, seed: int, shrink: bool) -> None:
        """Without `shrink`, stop at the first counterexample. With it, look for a minimal one."""
        self._seen: dict[str, tuple[Sides | None, bool | None, Fraction | None]] = {}
        search = self.check.search
        if not isinstance(search, Random):
            ordered = (
                (search.cases(), self.check.examples) if shrink else (self.check.examples, search.cases())
            )
            any(map(self._refutes, itertools.chain(*ordered)))
        elif not any(map(self._refutes, self.check.examples)) or shrink:
            self._draw(search, effort, seed, shrink)

    def _evaluate(self, inputs: Inputs) -> tuple[Sides | None, bool | None, Fraction | None]:
        key = inputs_text(inputs)
        if key not in self._seen:
            self.tried += 1
            try:
                sides = self.check.sides(**inputs, **self.changes)
            except HypothesisUnmet:
                self._seen[key] = None, True, None
            else:
                _, verdict, closeness = self._seen[key] = sides, holds(sides), ratio(sides)
                self.cases += 1
                self.undecided += verdict is None
                if closeness is not None:
                    self.closest = max(closeness, self.closest or closeness)
        return self._seen[key]

    def _refutes(self, inputs: Inputs) -> bool:
        sides, verdict, _ = self._evaluate(inputs)
        if sides is not None and verdict is False:
            self.counterexample = inputs, sides
        return verdict is False

    def _draw(self, search: Random, effort: int, seed: int, shrink: bool) -> None:
        @hypothesis.seed(seed)
        @quiet_settings(search.cases * effort, [Phase.generate, Phase.target, *[Phase.shrink] * shrink])
        @hypothesis.given(search.strategy)
        def attempt(inputs: Inputs) -> None:
            if self._refutes(inputs):
                raise _Refuted
            # A float only steers the search.
            hypothesis.target(float(self._evaluate(inputs)[2] or 0))

        # Hypothesis replays its smallest failure last, so that is the one which is kept.
        with suppress(_Refuted):
            attempt()


def sample_sides(check: Inequality) -> list[tuple[Fraction, Fraction]]:
    """(left, right) for the check's examples, and for some of the cases that it searches."""
    cases: list[Inputs] = []
    if isinstance(check.search, Random):
        settings = quiet_settings(min(_PLOTTED, check.search.cases), [Phase.generate])

        @hypothesis.seed(0)
        @settings
        @hypothesis.given(check.search.strategy)
        def keep(inputs: Inputs) -> None:
            cases.append(inputs)

        keep()
    else:
        every = list(check.search.cases())
        cases = every[:: len(every) // _PLOTTED + 1]
    found = []
    for inputs in (*check.examples, *cases):
        with suppress(HypothesisUnmet):
            sides = check.sides(**inputs)
            found.append((enclose(sides.left).low, enclose(sides.right).low))
    return found
