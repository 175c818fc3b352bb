"""Guesses at what a subject is: the algorithm, with some variants and perhaps one fault."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.pel.faults import FAULTS as PEL_FAULTS
from pacmdp.conformance.pel.tracker import PelTracker
from pacmdp.conformance.strehl.faults import FAULTS as STREHL_FAULTS
from pacmdp.conformance.strehl.tracker import StrehlTracker
from pacmdp.conformance.strehl.variants import VARIANTS
from pacmdp.conformance.tracker import Change, Fault, Tracker, Variant
from pacmdp.reference.algorithms.base import Algorithm, ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.errors import InputError, quoted, suggest


@dataclass(frozen=True)
class Checker:
    """How an algorithm is judged. Each fault and variant lists the algorithms that can have it."""

    tracker: Callable[[CheckCase, Sequence[Change]], Tracker]
    faults: Sequence[Fault[Any]]
    variants: Sequence[Variant[Any]] = ()


_STREHL = Checker(StrehlTracker, STREHL_FAULTS, VARIANTS)
_PEL = Checker(PelTracker, PEL_FAULTS)
CHECKERS = ByAlgorithm("checker", {FRmax: _STREHL, FIE: _STREHL, FIE0: _STREHL, PEL: _PEL, DPEL: _PEL})

FAULTS: dict[str, Fault[Any]] = {fault.id: fault for fault in STREHL_FAULTS}
FAULTS |= {fault.id: fault for fault in PEL_FAULTS}
VARIANTS_BY_NAME = {variant.name: variant for variant in VARIANTS}


@dataclass(frozen=True)
class Hypothesis:
    """The names of some variants and perhaps a fault, with the `changes` to a tracker's parts that make them."""

    variants: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    fault: str | None = None

    def tracker(self, case: CheckCase) -> Tracker:
        """An agent that behaves as this hypothesis says."""
        return CHECKERS[case.algorithm].tracker(case, self.changes)

    def without_fault(self) -> "Hypothesis":
        """The variants alone."""
        return Hypothesis(self.variants, self.changes[:-1]) if self.fault else self

    def with_each(self, faults: Iterable[Fault[Any]]) -> list["Hypothesis"]:
        """This hypothesis with one fault added, for each form of each of `faults`."""
        forms = ((fault.id, form) for fault in faults for form in fault.forms)
        return [Hypothesis(self.variants, (*self.changes, form), name) for name, form in forms]


def faults_of(
    algorithm: type[Algorithm], *, flat: bool, exact: bool, on_tree: bool = False
) -> list[Fault[Any]]:
    """The faults that such a subject can be seen to have."""
    return [
        fault
        for fault in CHECKERS[algorithm].faults
        if algorithm in fault.algorithms
        and not (fault.needs_factors and flat)
        and not (fault.needs_product and on_tree)
        and (exact or not fault.exact_only)
    ]


def correct_hypotheses(
    algorithm: type[Algorithm], declared: Iterable[str], *, infer: bool
) -> list[Hypothesis]:
    """Each combination of variants that has the `declared` ones, simplest first."""
    own = {
        variant.name: variant for variant in CHECKERS[algorithm].variants if algorithm in variant.algorithms
    }
    required: dict[str, str] = {}
    for name in declared:
        if name not in own:
            raise InputError(
                "variant", f"{algorithm.name} has none called {quoted(name)}", suggest(name, own)
            )
        if own[name].forms and required.setdefault(own[name].group, name) != name:
            raise InputError(
                "variant", f"{name} excludes {required[own[name].group]}", "Declare only one of them."
            )
    groups: dict[str, list[tuple[Variant[Any], Change] | None]] = {}
    for variant in own.values():
        choices = groups.setdefault(variant.group, [] if variant.group in required else [None])
        if required.get(variant.group, variant.name if infer else None) == variant.name:
            choices += [(variant, form) for form in variant.forms]
    combinations: list[Sequence[tuple[Variant[Any], Change]]] = [
        list(filter(None, choices)) for choices in itertools.product(*groups.values())
    ]
    return [
        Hypothesis(tuple(variant.name for variant, _ in chosen), tuple(form for _, form in chosen))
        for chosen in sorted(combinations, key=len)
    ]
