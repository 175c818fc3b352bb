"""The plans of every member, asked what is within a tolerance of the best.

Float bounds on V* and Q* settle nearly every question. A member is solved exactly only where they do not.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pacmdp.conformance.case import CheckCase
from pacmdp.reference.agents.fast.pel import Likelihood
from pacmdp.reference.agents.fast.pel_members import Indices, Members
from pacmdp.reference.agents.fast.pel_plans import Plans
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.planning.available import available_flags
from pacmdp.reference.planning.float_solver import Floats

Mask: TypeAlias = NDArray[np.bool_]

# Far above the relative error of one backup in floats, over the most outcomes that a family may list.
_ROUNDING = 1e-9
_LARGEST_TOLERANCE = Fraction(10**100)


class _Bounds(NamedTuple):
    """At one state, by parameter, and in the scale of the estimates.

    low, high: bounds on V*.
    tolerance_low, tolerance_high: the tolerance, less and plus any rounding.
    surely_good, maybe_good: by action too, whether Q* is within the tolerance of V*.
    """

    low: Floats
    high: Floats
    tolerance_low: float
    tolerance_high: float
    surely_good: Mask
    maybe_good: Mask


class TolerantPlans(Plans):
    """An action is good for a parameter if it is within `tolerance` of optimal.

    reachable: the states that the start states lead to.
    """

    def __init__(self, members: Members, gamma: Fraction, tolerance: Fraction) -> None:
        super().__init__(members, gamma)
        self.reachable = list(self._regions)
        self._tolerance = tolerance
        self._bounds = cache(self._find_bounds)
        self._unit = cache(self._find_unit)

    def q(self, parameter: int, state: int) -> tuple[Fraction, ...]:
        """Q*_theta(s, a) for each action."""
        return self._solution(parameter, state).q(state)

    def optimistic_actions(self, parameters: Indices, rivals: Indices, state: int) -> tuple[int, ...]:
        """The good actions of each of `parameters` whose V* is within the tolerance of every rival's."""
        if not len(rivals):
            return self.good_actions(parameters, state)
        bounds = self._bounds(state)
        near = self.nearly_optimistic(parameters, rivals, [state])
        surely_near = bounds.low[near] >= bounds.high[rivals].max() - bounds.tolerance_low
        greatest = cache(lambda: self.value(self.optimistic(rivals, state)[0], state))
        return self._actions(
            near, surely_near, lambda theta: self.value(theta, state) >= greatest() - self._tolerance, state
        )

    def good_actions(self, parameters: Indices, state: int) -> tuple[int, ...]:
        """The actions that are good for any of `parameters`."""
        return self._actions(parameters, np.ones(len(parameters), dtype=bool), lambda _: True, state)

    def nearly_optimistic(self, parameters: Indices, rivals: Indices, states: Sequence[int]) -> Indices:
        """Those of `parameters` whose mean V* on `states` may be within the tolerance of every rival's."""
        bounds = [self._bounds(state) for state in states]
        high = sum(own.high[parameters] + own.tolerance_high for own in bounds)
        low = np.max(sum(own.low[rivals] for own in bounds), initial=-np.inf)
        near: Indices = parameters[high >= low]
        return near

    def favouring(self, parameters: Indices, state: int, action: int) -> Indices:
        """Those of `parameters` for which the bounds do not rule out `action`."""
        found: Indices = parameters[self._bounds(state).maybe_good[parameters, action]]
        return found

    def _actions(
        self, parameters: Indices, surely_counts: Mask, counts: Callable[[int], bool], state: int
    ) -> tuple[int, ...]:
        """The good actions of those `parameters` that count, of which there is at least one."""
        bounds = self._bounds(state)
        maybe_good = bounds.maybe_good[parameters]
        actions: list[int] = np.flatnonzero(maybe_good.any(axis=0)).tolist()
        if len(actions) == 1:
            return tuple(actions)
        proved = bounds.surely_good[parameters[surely_counts]]
        return tuple(
            action
            for action in actions
            if proved[:, action].any()
            or any(
                counts(theta) and self.q(theta, state)[action] >= self.value(theta, state) - self._tolerance
                for theta in parameters[maybe_good[:, action]].tolist()
            )
        )

    def _find_unit(self, states: tuple[int, ...]) -> Fraction:
        """The reward that the estimates on `states` call 1."""
        actions = range(self.members.family.actions.size)
        laws = (self.members.likelihoods(state, action) for state in states for action in actions)
        return max(abs(outcome.reward) for law in laws for outcome in law) or Fraction(1)

    def _find_bounds(self, state: int) -> _Bounds:
        members, region = self.members, self._region(state)
        low, high, place = region.estimates.low, region.estimates.high, region.place
        unit = self._unit(tuple(place))
        q_low, q_high = np.zeros((2, members.size, members.family.actions.size))
        size = 1 + abs(high[:, place[state]]).max()
        # Bounds are infinite when gamma is all but 1. What follows from them is then NaN, and proves nothing.
        with np.errstate(invalid="ignore"):
            for action in range(members.family.actions.size):
                for outcome, factors in members.likelihoods(state, action).items():
                    chance = np.ones(members.size)
                    for own, values in zip(factors, members.component_values, strict=True):
                        chance *= np.array([p.numerator / p.denominator for p in own])[values]
                    reward, after = float(outcome.reward / unit), outcome.next_state
                    for q, v in ((q_low, low), (q_high, high)):
                        ahead = 0 if outcome.terminated else v[:, place[after]]
                        q[:, action] += chance * (reward + float(self._gamma) * ahead)
                        size = max(size, np.max(np.abs(ahead)))
            tolerance = float(min(self._tolerance / unit, _LARGEST_TOLERANCE))
            slack = _ROUNDING * (size + tolerance)
            v_low, v_high = low[:, place[state]], high[:, place[state]]
            available = available_flags(members.family, [state])
            return _Bounds(
                v_low,
                v_high,
                tolerance - slack,
                tolerance + slack,
                surely_good=available & (v_high[:, None] - q_low <= tolerance - slack),
                maybe_good=available & ~(v_low[:, None] - q_high > tolerance + slack),
            )


class Tables:
    """What all trackers of one case share: the members, and their plans and likelihoods once these are needed.

    Nothing here refers to the case, so it is all freed with it.
    """

    def __init__(self, case: CheckCase) -> None:
        self.members = Members(
            EliminationAlgorithm.family(case.problem), decomposed=case.algorithm.decomposed
        )
        self._gamma, self._tolerance = case.settings.gamma, case.tolerance
        self._likelihoods: dict[type[Likelihood], Likelihood] = {}

    @cached_property
    def plans(self) -> TolerantPlans:
        """V* and Q* of every member."""
        return TolerantPlans(self.members, self._gamma, self._tolerance)

    def likelihood(self, kind: type[Likelihood]) -> Likelihood:
        """The one likelihood of this kind."""
        if kind not in self._likelihoods:
            self._likelihoods[kind] = kind(self.members)
        return self._likelihoods[kind]


_TABLES: WeakKeyDictionary[CheckCase, Tables] = WeakKeyDictionary()


def tables_of(case: CheckCase) -> Tables:
    """The tables of `case`."""
    if case not in _TABLES:
        _TABLES[case] = Tables(case)
    return _TABLES[case]
