"""The faults of f-Rmax and f-IE that we can name, each made by swapping a part."""

from dataclasses import replace
from fractions import Fraction

from pacmdp.conformance.findings import Part
from pacmdp.conformance.strehl import faulty_counting as counting
from pacmdp.conformance.strehl.faulty_planning import FixedDepth, Incremental
from pacmdp.conformance.strehl.parts import Parts, overridden
from pacmdp.conformance.strehl.variants import ALL, WITH_BONUS, plan_when_known
from pacmdp.conformance.tracker import Change, Fault, using
from pacmdp.reference.algorithms.strehl import FIE0, FRmax
from pacmdp.reference.models.views import FlatTree

_WITH_THRESHOLD = (FRmax, FIE0)


def _off_by(known_at: int, kept: int) -> Change:
    def moved(sizes: tuple[int, ...], by: int) -> tuple[int, ...]:
        return tuple(max(1, size + by) for size in sizes)

    return lambda parts: replace(
        parts, known_at=moved(parts.known_at, known_at), kept=moved(parts.kept, kept)
    )


def _unknown_worth_rmax(parts: Parts) -> Parts:
    return replace(parts, unknown_value=parts.case.settings.reward_range.high)


def _vmax_is_rmax(parts: Parts) -> Parts:
    """The same slip, where f-IE also clips at it."""
    high = parts.case.settings.reward_range.high
    return replace(parts, unknown_value=high, ceiling=high if parts.clips else parts.ceiling)


def _wholly_flat(parts: Parts) -> Parts:
    return replace(parts, tree=FlatTree(parts.case.problem), known_at=parts.known_at[:1], kept=parts.kept[:1])


def _pooled(*, numbered: bool) -> Change:
    return lambda parts: replace(parts, tree=counting.PooledTree(parts.case.problem, numbered=numbered))


FAULTS: tuple[Fault[Parts], ...] = (
    Fault(
        "terminal-optimistic",
        ALL,
        "The end of an episode is treated as an ordinary state, which is never tried and so stays at Vmax."
        " Its value must be 0.",
        (using(seen=lambda step: [step._replace(terminated=False)]),),
    ),
    Fault(
        "truncation-as-termination",
        ALL,
        "A truncated step is recorded as the end of the episode. Record its next state as usual.",
        (using(seen=lambda step: [step._replace(terminated=step.terminated or step.truncated)]),),
    ),
    Fault(
        "unknown-worth-rmax",
        ALL,
        "An unknown pair is worth Rmax. It must be worth Rmax / (1 - gamma).",
        (
            _unknown_worth_rmax,
            _vmax_is_rmax,
            lambda parts: replace(_unknown_worth_rmax(parts), agent=counting.OptimisticRewardOnly),
        ),
    ),
    Fault(
        "unknown-worth-zero",
        ALL,
        "An unknown pair is worth 0, so nothing draws the agent to it. It must be worth Rmax / (1 - gamma).",
        (using(unknown_value=Fraction(0)),),
    ),
    Fault(
        "threshold-early",
        ALL,
        "A component counts as full after m - 1 samples. It needs m.",
        (_off_by(-1, -1), _off_by(-1, 0)),
    ),
    Fault(
        "threshold-late",
        _WITH_THRESHOLD,
        "A pair becomes known only after m + 1 samples. Test count >= m, not count > m.",
        (_off_by(1, 1),),
    ),
    Fault(
        "extra-sample",
        ALL,
        "A component keeps m + 1 samples. Record a sample while count < m, not count <= m.",
        (_off_by(0, 1), lambda parts: plan_when_known(_off_by(0, 1)(parts))),
    ),
    Fault(
        "double-count",
        ALL,
        "Each visit is counted twice, so a component fills after half of its samples.",
        (using(seen=lambda step: [step, step]),),
    ),
    Fault(
        "under-sampled",
        (FRmax,),
        "A pair's estimate is used in planning before each of its components has m samples.",
        (
            lambda parts: replace(parts, known_at=(1,) * len(parts.kept)),
            overridden(counting.OptimisticRewardOnly),
        ),
    ),
    Fault(
        "add-one-smoothing",
        ALL,
        "The estimates add one to every count. Equation 6 uses the plain frequencies.",
        (overridden(counting.Smoothed, ending=False), overridden(counting.Smoothed, ending=True)),
    ),
    Fault(
        "planner-cut-short",
        ALL,
        "The planner stops after a fixed number of steps or sweeps. Iterate until the values stand still, or"
        " declare its --residual.",
        (
            *(
                overridden(FixedDepth, depth=depth, hopeful=hopeful)
                for depth in (3, 2, 4, 5, 10, 50)
                for hopeful in (False, True)
            ),
            *(
                overridden(Incremental, scope=scope, every_step=every_step)
                for scope in ("all", "all in place")
                for every_step in (False, True)
            ),
        ),
        rare_forms=tuple(
            overridden(Incremental, scope="all", every_step=False, times=times)
            for times in (*range(2, 101), 200, 500)
        ),
    ),
    Fault(
        "partial-backup",
        ALL,
        "Only the pair or state that was just visited is backed up. A change must reach every pair.",
        tuple(
            overridden(Incremental, scope=scope, every_step=every_step, times=times)
            for scope in ("pair", "state")
            for every_step, times in ((False, 1), (True, 1), (False, 60))
        ),
    ),
    Fault(
        "gamma-twice",
        ALL,
        "The backup multiplies by gamma twice.",
        (lambda parts: replace(parts, gamma=parts.gamma**2),),
    ),
    Fault(
        "known-per-state",
        ALL,
        "Being known is decided for a whole state. It must be decided for each state and action.",
        (overridden(counting.KnownByStateVisits), overridden(counting.KnownWithAllActions)),
        needs_product=True,
    ),
    Fault(
        "flat-counts",
        ALL,
        "A pair's own visits stand in for the counts of its components, so nothing learned is shared.",
        (overridden(counting.FlatCounts), _wholly_flat),
        needs_factors=True,
        needs_product=True,
    ),
    Fault(
        "pooled-components",
        ALL,
        "Components are keyed by identifier alone, so different factors share samples. Key them by"
        " (factor, identifier).",
        (_pooled(numbered=True), _pooled(numbered=False)),
        needs_factors=True,
        needs_product=True,
    ),
    Fault(
        "unshared-component",
        ALL,
        "Pairs that share a component estimate it separately. All of them must use the same samples.",
        (overridden(counting.OwnEstimates),),
        needs_factors=True,
        needs_product=True,
    ),
    Fault(
        "bonus-without-root",
        WITH_BONUS,
        "The bonus is beta / c. Equation 14 has beta / sqrt(c).",
        (overridden(counting.BonusWithoutRoot),),
    ),
    Fault(
        "bonus-summed",
        WITH_BONUS,
        "The factors' bonuses are added up. Equation 14 takes the largest.",
        (overridden(counting.BonusSummed),),
        needs_factors=True,
    ),
)

_RULES: dict[tuple[Part, str], str] = {
    ("known", "a pair is known by the counts of its own components, each sample counted once, up to m_i"): (
        "threshold-early threshold-late double-count under-sampled known-per-state flat-counts"
    ),
    ("unknown-value", "an unknown pair is worth Vmax"): "unknown-worth-rmax unknown-worth-zero",
    ("law", "the product of the frequencies among each component's first m_i samples"): (
        "truncation-as-termination extra-sample add-one-smoothing pooled-components unshared-component"
    ),
    ("bonus", "the largest beta_i / sqrt(c_i)"): "bonus-without-root bonus-summed",
    ("backup", "Q solves Q = R + gamma T^ max Q, and an episode's end is worth 0"): (
        "terminal-optimistic planner-cut-short partial-backup gamma-twice"
    ),
}
# For each fault, the part that it lies in and what the paper has there.
PARTS = {fault: rule for rule, faults in _RULES.items() for fault in faults.split()}
