"""Follows a subject with an exact f-Rmax or f-IE, or with a variant or a fault of one."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.strehl.parts import Parts, correct_parts
from pacmdp.conformance.tracker import Expectation, Mismatch, Tracker
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.exact import show
from pacmdp.reference.step import Step

_FLOAT_ROUNDING = 1e-12
_EQUATIONS = {
    FRmax: "Strehl, Section III: Q = Vmax if some c_i < m_i, and R + gamma T^ V otherwise.",
    FIE: "Strehl, Section V and Equation 14: Q = Vmax if some c_i = 0, and R + max beta_i / sqrt(c_i)"
    " + gamma T^ V otherwise.",
    FIE0: "Strehl, Section V and Equation 14, with no bonus once every c_i >= m_i.",
}
_ON_A_TREE = (
    "f-Rmax on a tree of draws: a path is worth Vmax once it comes to a component with under m_i samples, and"
    " else its reward plus gamma V. The counts are those of the components that the samples lead to."
)


class _View(NamedTuple):
    """What the agent's present Q says of one state.

    floats: `q` in floats, with nan where any reported Q will do.
    forbids: some action is not allowed, so a subject can be seen to go wrong here.
    learned: the actions whose Q can be told from an unknown pair's.
    doubtful: the actions that only a wide tolerance allows.
    """

    allowed: frozenset[int]
    q: tuple[Fraction, ...]
    floats: tuple[float, ...]
    forbids: bool
    learned: tuple[int, ...]
    doubtful: frozenset[int]


class _Units(NamedTuple):
    """A reported Q is the exact one times `scale`, plus `shift`."""

    scale: float = 1.0
    shift: float = 0.0


def _possible_units(theirs: float, ours: float, slack: float) -> list[_Units]:
    """The first value is Vmax in any correct agent, so it shows the shift, or else the scale."""
    if not slack < abs(theirs - ours) < math.inf:
        return [_Units()]
    scale = theirs / ours if ours else 0
    return [_Units(shift=theirs - ours), *[_Units(scale)] * (0 < scale < math.inf)]


def _is_missing(value: Fraction | float) -> bool:
    return isinstance(value, float) and math.isnan(value)


class StrehlTracker(Tracker):
    """`_learner` counts every step. `_acting` gives Q: it is the learner, or an older copy if planning lags."""

    def __init__(self, case: CheckCase, changes: Sequence[Callable[[Parts], Parts]] = ()) -> None:
        parts = correct_parts(case)
        for change in changes:
            parts = change(parts)
        self._parts, self._tolerance = parts, case.tolerance
        self._narrow = case.narrow_for_actions if case.tolerance > case.narrow_for_actions else None
        self._value_tolerance, self._value_share = float(case.value_tolerance), float(case.value_share)
        self._narrow_for_values = float(case.narrow_for_values)
        self._max_value = float(parts.unknown_value)
        self._like_unknown = parts.unknown_value - self._tolerance, parts.unknown_value + self._tolerance
        self._learner = parts.build()
        self._snapshots = parts.schedule in ("episode end", "when known")
        self._acting = self._learner.copy() if self._snapshots else self._learner
        self._plain = parts.schedule == "at once" and parts.seen is None
        self._held: Step | None = None
        self._views: dict[int, _View] = {}
        self._plan = self._ends = self._truncations = self._values_seen = 0
        self._units = [] if case.allowance.may_shift else [_Units()]

    @property
    def work(self) -> int:  # type: ignore[override]
        return self._learner.meter[0]

    def _view(self, state: int) -> _View:
        if self._plan != self._acting.updates:
            self._plan, self._views = self._acting.updates, {}
        if (view := self._views.get(state)) is None:
            problem = self._parts.case.problem
            q, available = problem.masked(state, self._acting.q_values(state)), problem.available(state)
            least = max(q) - self._tolerance
            allowed = [action for action, value in enumerate(q) if value >= least]
            doubtful = frozenset[int]()
            if self._narrow is not None and len(allowed) > 1:
                safe = max(q) - self._narrow
                doubtful = frozenset(action for action in allowed if q[action] < safe)
            floats = list(problem.masked(state, list(map(float, q)), math.nan))
            if self._parts.untried_first:
                untried = [action for action in available if not all(self._acting.counts(state, action))]
                allowed = untried or allowed
                floats = [math.nan if action in untried else value for action, value in enumerate(floats)]
            low, high = self._like_unknown
            learned = tuple(action for action in available if not low <= q[action] <= high)
            view = self._views[state] = _View(
                frozenset(allowed), q, tuple(floats), len(allowed) < len(available), learned, doubtful
            )
        return view

    def judge(self, step: Step) -> Mismatch | None:
        view = self._view(step.state)
        if step.choice not in view.allowed:
            return "action"
        if step.choice in view.doubtful:
            self.may_lean = True
        if step.q is None or all(map(_is_missing, step.q)):
            self.informative += view.forbids
            return None
        self.informative += view.forbids or any(not _is_missing(step.q[action]) for action in view.learned)
        self._values_seen += 1
        return None if self._values_agree(step.q, view.floats) else "q"

    def _values_agree(self, reported: Sequence[Fraction | float], exact: Sequence[float]) -> bool:
        for theirs, ours in zip(map(float, reported), exact, strict=True):
            if math.isnan(theirs - ours):
                continue
            relative = self._value_share * min(abs(ours), abs(self._max_value - ours))
            shift = self._units[0].shift if self._units else 0
            rounding = _FLOAT_ROUNDING * max(abs(ours), abs(shift), abs(self._max_value))
            slack = max(self._value_tolerance, relative) + rounding
            narrow = max(self._narrow_for_values, relative)
            if self._parts.case.narrowed:
                slack = min(slack, narrow)
            self._units = self._units or _possible_units(theirs, ours, slack)
            errors = {each: abs((theirs - each.shift) / each.scale - ours) for each in self._units}
            if not (fitting := [each for each, error in errors.items() if error <= slack]):
                return False
            self._units = fitting
            if errors[fitting[0]] > narrow:
                self.may_lean = True
        return True

    def observe(self, step: Step) -> None:
        self._ends += step.terminated
        self._truncations += step.truncated
        if self._plain:
            self._learner.learn(step)
            return
        schedule, episode_over = self._parts.schedule, step.terminated or step.truncated
        due = [step]
        if schedule.startswith("late"):
            due, self._held = [] if self._held is None else [self._held], step
            if episode_over and schedule != "late":
                due, self._held = [*due, step], None
        for each in due:
            for seen in self._parts.seen(each) if self._parts.seen else [each]:
                self._learner.learn(seen)
        if self._snapshots and self._learner.updates != self._acting.updates:
            newly_known = self._learner.learned() != self._acting.learned()
            if episode_over if schedule == "episode end" else newly_known:
                self._acting = self._learner.copy()

    def expectation(self, state: int) -> Expectation:
        view, parts = self._view(state), self._parts
        details = [
            f"Vmax is {show(parts.unknown_value)}" + (", and Q is clipped there." if parts.clips else ".")
        ]
        scale, shift = self._units[0] if self._units else _Units()
        if shift:
            details.append(f"The subject's first Q was off by {shift:.9g}, which was taken as its shift.")
        if scale != 1:
            details.append(f"The subject's first Q was {scale:.9g} of Vmax, which was taken as its scale.")
        return Expectation(
            allowed=tuple(sorted(view.allowed)),
            q=view.q,
            equation=_ON_A_TREE if parts.case.on_tree else _EQUATIONS[parts.case.algorithm],
            counts=parts.case.problem.masked(
                state, [tuple(self._acting.counts(state, action)) for action in range(len(view.q))], ()
            ),
            details=tuple(details),
        )

    def exercised(self) -> Mapping[str, int]:
        return {
            "components known": self._learner.learned(),
            "model changes": self._acting.updates,
            "terminations": self._ends,
            "truncations": self._truncations,
            "steps with Q values": self._values_seen,
        }

    def inferred(self) -> Sequence[str]:
        scale, shift = self._units[0] if self._units else _Units()
        declared = self._parts.case.max_value is not None
        return ["shifted-q"] * bool(shift) + ["scaled-q"] * (scale != 1) + ["declared-vmax"] * declared
