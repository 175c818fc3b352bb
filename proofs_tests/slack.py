"""Where the slack goes: from a printed bound down to our best one, changing one lemma at a time."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from pacmdp.bounds.records import RouteBound


class Stage(NamedTuple):
    """A number of mistakes.

    kind: "guaranteed", "measured", or "shape" for a number that shares out the gap and bounds nothing.
    claim: the id of the claim that this stage brings in.
    """

    label: str
    mistakes: Fraction
    kind: str
    claim: str | None = None


def _value(route: RouteBound, symbol: str) -> Fraction:
    return next(line.value.low for line in route.work if str(line.symbol) == symbol and line.value)


def rmax_stages(routes: Mapping[str, RouteBound]) -> list[Stage]:
    """f-Rmax. The paper's bound is the tight one times a factor for each of three lemmas."""
    printed, paper, tight = (routes[name] for name in ("printed", "paper", "tight"))
    mistakes, escapes = _value(paper, "mistakes"), _value(tight, "zeta")
    # Pinsker's inequality puts the two tails on one scale: L1^2 <= 2 KL.
    tails = _value(paper, "x_i") / (2 * _value(tight, "x_i"))
    return [
        Stage("The printed order, with its constant set to 1", _value(printed, "mistakes"), "shape"),
        Stage("The paper route: every constant explicit", mistakes, "guaranteed", "strehl/theorem-2"),
        Stage("With the KL tail in place of Theorem 3", mistakes / tails, "shape", "tight/kl-tail"),
        Stage(
            "With the KL simulation lemma in place of Corollary 1 and Lemma 2",
            mistakes * escapes / _value(paper, "zeta"),
            "shape",
            "tight/kl-simulation",
        ),
        Stage(
            "The tight route: no blocks in Theorem 1",
            _value(tight, "mistakes"),
            "guaranteed",
            "tight/escape-count",
        ),
        Stage("If only the escapes themselves were mistakes", escapes, "shape", "strehl/theorem-1"),
    ]


def pel_stages(routes: Mapping[str, RouteBound]) -> list[Stage]:
    """D-PEL. Each route is a number of informative events, times the mistakes that each may cost."""
    printed, paper, tight, instance = (routes[name] for name in ("printed", "paper", "tight", "instance"))
    mistakes = _value(paper, "mistakes")
    return [
        Stage("Theorem 19 as printed", _value(printed, "mistakes"), "guaranteed", "pel/theorem-19"),
        Stage("The paper route: the proof's own constant", mistakes, "guaranteed", "algebra/constant-1000"),
        Stage(
            "With the window lemma's events in place of Lemma 8's",
            mistakes * _value(tight, "M") / _value(paper, "N_2"),
            "shape",
            "tight/window",
        ),
        Stage(
            "The tight route: its own count in place of Lemma 11",
            _value(tight, "mistakes"),
            "guaranteed",
            "tight/window-count",
        ),
        Stage(
            "The instance route: this family's least distance",
            _value(instance, "mistakes"),
            "guaranteed",
            "tight/instance",
        ),
        Stage(
            "If only informative steps were mistakes", _value(instance, "M"), "shape", "pel/proposition-17"
        ),
    ]
