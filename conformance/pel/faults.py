"""The named faults of PEL and D-PEL."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pacmdp.conformance.pel.parts import Parts
from pacmdp.conformance.pel.wrong_choices import Frozen, Likeliest
from pacmdp.conformance.pel.wrong_likelihoods import NextStateLikelihood, TransitionLikelihood
from pacmdp.conformance.tracker import Fault
from pacmdp.reference.agents.pel import threshold
from pacmdp.reference.algorithms.pel import DPEL, PEL

_BOTH = (PEL, DPEL)


def _swap(**changes: Any) -> Callable[[Parts], Parts]:
    return lambda parts: replace(parts, **changes)


FAULTS: tuple[Fault[Parts], ...] = (
    Fault(
        "threshold-without-3",
        _BOTH,
        "The threshold lacks its factor of 3, so parameters are eliminated too soon. Compare log-likelihoods"
        " with log(3 (|Theta| - 1) / delta), or for D-PEL with log(3 sum(|Theta^i| - 1) / delta).",
        (
            _swap(threshold=lambda first, _, delta: threshold(first, delta) / 3),
            _swap(threshold=lambda first, _, delta: sum(first) / delta),
        ),
    ),
    Fault(
        "shrinking-threshold",
        _BOTH,
        "The threshold is computed from the number of survivors, so it falls with each elimination."
        " Compute it once, from the size of the whole parameter set.",
        tuple(
            _swap(threshold=lambda _, present, delta: threshold(present, delta), threshold_at_once=at_once)
            for at_once in (False, True)
        ),
    ),
    Fault(
        "eliminates-on-tie",
        _BOTH,
        "A parameter is eliminated when the likelihood ratio equals the threshold. Test with >, not with >=.",
        (_swap(tie="eliminate"),),
        exact_only=True,
    ),
    Fault(
        "reward-ignored",
        _BOTH,
        "The likelihood is that of the transition alone, so nothing is learned from rewards. Use the"
        " probability of the whole outcome: reward, coupling values, next state and termination.",
        (_swap(likelihood=TransitionLikelihood), _swap(likelihood=NextStateLikelihood)),
    ),
    Fault(
        "likeliest-parameter",
        _BOTH,
        "The agent acts on the likeliest parameter, so it does not explore. Use likelihoods only to eliminate,"
        " and act on the survivor with the greatest V* at the present state.",
        (_swap(choice=Likeliest()),),
    ),
    Fault(
        "frozen-parameter",
        _BOTH,
        "The optimistic parameter is chosen once and kept until an elimination. It depends on the state:"
        " at every step, take the survivor with the greatest V* at the present state.",
        (
            _swap(choice=Frozen(lambda _, state: [state])),
            _swap(choice=Frozen(lambda _, state: [state], until_its_own=True)),
            _swap(choice=Frozen(lambda plans, _: list(plans.members.family.start))),
            _swap(choice=Frozen(lambda plans, _: plans.reachable)),
        ),
    ),
    Fault(
        "pel-threshold",
        (DPEL,),
        "The threshold counts whole parameters, as PEL's does, so values are eliminated too late."
        " Use 3 sum(|Theta^i| - 1) / delta: a sum over the components, not a product.",
        (_swap(threshold=lambda first, _, delta: threshold([math.prod(first)], delta)),),
    ),
)
