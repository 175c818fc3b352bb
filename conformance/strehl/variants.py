"""Forms of f-Rmax and f-IE that are common, and not wrong."""

import sys
from collections.abc import Sequence
from dataclasses import replace

from pacmdp.conformance.strehl.parts import Parts
from pacmdp.conformance.tracker import Variant, using
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.errors import InputError

ALL = (FRmax, FIE, FIE0)
WITH_BONUS = (FIE, FIE0)
KNOWN, ESTIMATED, LEARNED = "known-rewards", "estimated-rewards", "learned-rewards"
_STALE = "the proof needs the policy to be greedy for the newest counts"


def refuse_on_probes(declared: Sequence[str]) -> None:
    """A probe tells its subject the mean rewards, and not how rewards follow from outcomes."""
    if ESTIMATED in declared:
        raise InputError("variant", f"{ESTIMATED} is only for traces", f"Use {LEARNED}, or check a --trace.")


def keep_all(parts: Parts) -> Parts:
    """No sample is dropped."""
    return replace(parts, kept=(sys.maxsize,) * len(parts.kept))


def plan_when_known(parts: Parts) -> Parts:
    """An R-max that samples on after m often plans only when something becomes known."""
    lazy = not parts.has_bonus and parts.schedule == "at once"
    return replace(parts, schedule="when known") if lazy else parts


VARIANTS: tuple[Variant[Parts], ...] = (
    # These two change the settings, m among them, and not the parts: see `check_trace`.
    Variant(KNOWN, "", ALL, "It learns Strehl's factors, and is given the true mean rewards.", None, ()),
    Variant(ESTIMATED, "", ALL, "It works the rewards out from the outcomes that it has seen.", None, ()),
    Variant(
        LEARNED,
        "rewards",
        ALL,
        "R(s, a) is the mean of the pair's first rewards.",
        "m_i pays for them only in a flat agent, and for random ones only in f-Rmax",
        (
            using(rewards_kept=lambda parts: max(parts.kept)),
            using(rewards_kept=lambda parts: max(parts.algorithm.m)),
        ),
    ),
    Variant(
        "unclipped",
        "clipping",
        WITH_BONUS,
        "Q may exceed Vmax, as the paper prints it.",
        "Strehl's Theorem 1 is false once Q exceeds Vmax",
        (using(ceiling=None),),
    ),
    Variant(
        "untried-first",
        "order",
        WITH_BONUS,
        "An action with a count of 0 is taken before any other.",
        None,
        (using(untried_first=True),),
    ),
    Variant(
        "replan-late",
        "schedule",
        ALL,
        "Each action is chosen before the last step is learned.",
        _STALE,
        (using(schedule="late"), using(schedule="late within an episode")),
    ),
    Variant(
        "replan-at-episode-end",
        "schedule",
        ALL,
        "The plan changes only between episodes.",
        _STALE,
        (using(schedule="episode end"),),
    ),
    Variant(
        "all-samples",
        "samples",
        ALL,
        "Samples after the first m_i are used too.",
        "the proof's union bound covers only the first m_i samples",
        (keep_all, lambda parts: plan_when_known(keep_all(parts))),
    ),
    Variant("shifted-q", "", ALL, "Every reported Q is off by one constant.", None, ()),
    Variant("scaled-q", "", ALL, "Every reported Q is multiplied by one positive factor.", None, ()),
    Variant(
        "declared-vmax",
        "",
        ALL,
        "An unknown pair is worth the value given with --vmax.",
        "the bounds take Vmax from the reward range",
        (),
    ),
)
