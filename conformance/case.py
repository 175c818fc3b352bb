"""What a subject is judged on."""

from dataclasses import dataclass
from fractions import Fraction

from pacmdp.conformance.stakes import DEFAULT_RESIDUAL, DEFAULT_SHARE, DOUBLE_ROUNDING, WIDE_SHARE, Stakes
from pacmdp.reference.algorithms.base import AgentSettings, Algorithm
from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step

# The m of an f-IE that keeps every sample. No run is this long.
UNCAPPED = 2**53
_VALUE_SHARE = Fraction(1, 10**4)


@dataclass(frozen=True)
class Allowance:
    """What the user declares about the subject's arithmetic, and about the models that it can take.

    tolerance: how far an action's value, or a reported Q, may be from the exact one.
    residual: where the subject's planner stops. By default 1e-5 of the rewards at stake.
    exact: the subject computes exactly, so it must also take the right side of an exact tie.
    may_shift: its Q values may all be off by one constant, or by one positive factor.
    continuing: it knows nothing of episodes, so no probe may end or be cut short.
    dbn: it takes a factored model only as a DBN, with parents for each action and variable.
    """

    tolerance: Fraction | None = None
    residual: Fraction | None = None
    exact: bool = False
    may_shift: bool = True
    continuing: bool = False
    dbn: bool = False


@dataclass(frozen=True, eq=False)
class CheckCase:
    """A model, the settings that the subject is said to have, and what the user declares about it.

    max_value: the subject's own Vmax, if the user declares one.
    measured: the stakes (see `stakes.py`) of a user's model. Those of a probe are its reward range.
    narrowed: the tolerance is cut to what is small beside the stakes.
    reading: the variant to report, such as known-rewards, if the rewards are not treated in the default way.
    hides_coupling: a live subject is told that every coupling value is 0. The rest of an outcome implies it.
    """

    problem: Problem
    settings: AgentSettings
    max_value: Fraction | None = None
    allowance: Allowance = Allowance()
    measured: Stakes | None = None
    narrowed: bool = False
    reading: str | None = None
    hides_coupling: bool = False

    def shown(self, step: Step) -> Step:
        """The step as a live subject sees it."""
        return step._replace(coupling=0) if self.hides_coupling else step

    @property
    def algorithm(self) -> type[Algorithm]:
        """The key by which trackers, faults and probes are looked up."""
        return type(self.settings.learner)

    @property
    def flat(self) -> bool:
        """Whether the subject sees the whole state as one factor."""
        return self.settings.flat or self.problem.is_flat

    @property
    def on_tree(self) -> bool:
        """Whether the subject learns the model's own tree of draws, in place of Strehl's factors."""
        return self.settings.learn_rewards and not self.flat

    @property
    def unknown_value(self) -> Fraction:
        """Vmax: the subject's own, or else that of the reward range."""
        usual = self.settings.reward_range.max_value(self.settings.gamma)
        return usual if self.max_value is None else self.max_value

    @property
    def stakes(self) -> Stakes:
        """The differences in reward that the subject has to tell apart."""
        width = self.settings.reward_range.width or Fraction(1)
        return self.measured or Stakes(width, width)

    @property
    def residual(self) -> Fraction:
        """The Bellman residual at which the subject may stop planning."""
        return self._allowed * (1 - self.settings.gamma) / 2

    @property
    def tolerance(self) -> Fraction:
        """How far below the best the value of a chosen action may be."""
        return min(self._allowed, self.narrow_for_actions) if self.narrowed else self._allowed

    @property
    def value_tolerance(self) -> Fraction:
        """How far from the exact one a reported Q may be."""
        return min(self._allowed, self.narrow_for_values) if self.narrowed else self._allowed

    @property
    def narrow_for_actions(self) -> Fraction:
        """The largest loss by one action that is small beside the stakes, even if it recurs at every step."""
        return WIDE_SHARE * self.stakes.least * (1 - self.settings.gamma)

    @property
    def narrow_for_values(self) -> Fraction:
        """The largest error of a reported Q that is small beside the stakes."""
        return WIDE_SHARE * self.stakes.usual

    @property
    def value_share(self) -> Fraction:
        """By default a Q in a trace may also be off by this share of its distance from 0 or Vmax, the nearer."""
        given = self.allowance
        by_default = given.tolerance is None and given.residual is None and not given.exact
        return _VALUE_SHARE if by_default and self.measured else Fraction(0)

    @property
    def _allowed(self) -> Fraction:
        # A residual t moves each Q by up to t / (1 - gamma), and so a gap between two by twice that.
        if self.allowance.residual is not None:
            return 2 * self.allowance.residual / (1 - self.settings.gamma)
        if self.allowance.tolerance is not None:
            return self.allowance.tolerance
        if self.allowance.exact:
            return Fraction(0)
        share = min(2 * DEFAULT_RESIDUAL / (1 - self.settings.gamma), DEFAULT_SHARE)
        return max(
            share * self.stakes.usual,
            DOUBLE_ROUNDING * abs(self.settings.reward_range.max_value(self.settings.gamma)),
        )
