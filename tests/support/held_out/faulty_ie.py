"""f-IE agents with one fault each."""

import math
import random

from catalogue import entry
from plain_factored import IntervalEstimation, Rmax


@entry("f-ie", "known")
class WaitsForTwoSamples(IntervalEstimation):
    """A component that is still filling is used only when its count is above 1."""

    def needed(self, i):
        return min(2, self.m[i])


@entry("f-ie", "unknown-value")
class UntriedWorthRewardPlusBeta(IntervalEstimation):
    """An untried pair is backed up as a loop to itself with count 1, instead of being worth Vmax."""

    def unknown_value(self, state, action):
        return min(self.vmax, (self.model["reward"][state][action] + max(self.beta)) / (1 - self.gamma))


@entry("f-ie", "law")
class DividesByM(IntervalEstimation):
    """Counts are divided by m even while there are fewer samples."""

    def chance(self, key, value):
        return self.samples[key].count(value) / self.m[key[0]]


@entry("f-ie", "law", flat=True)
class AddOneSmoothing(IntervalEstimation):
    """Every next state starts with one imagined sample."""

    def chance(self, key, value):
        return (self.samples[key].count(value) + 1) / (len(self.samples[key]) + len(self.states))


@entry("f-ie", "reward")
class RewardsRescaled(IntervalEstimation):
    """Rewards are scaled to [0, 1], while beta and Vmax stay in the model's units."""

    def reward(self, state, action):
        low, high = self.init["reward_range"]
        scaled = (self.model["reward"][state][action] - low) / (high - low or 1)
        return scaled + self.bonus(self.counts(state, action))


@entry("f-ie", "bonus")
class LargestBetaSmallestCount(IntervalEstimation):
    """The bonus pairs the largest beta with the smallest count, even from different factors."""

    def bonus(self, counts):
        return max(self.beta) / math.sqrt(min(counts))


@entry("f-ie", "bonus")
class MeanBonus(IntervalEstimation):
    """The factors' bonuses are averaged instead of maximised."""

    def bonus(self, counts):
        return sum(beta / math.sqrt(n) for beta, n in zip(self.beta, counts, strict=True)) / len(counts)


@entry("f-ie", "bonus", flat=True)
class BetaUnderTheRoot(IntervalEstimation):
    """The bonus is sqrt(beta / n)."""

    def bonus(self, counts):
        return math.sqrt(self.beta[0] / counts[0])


@entry("f-ie", "bonus")
class IntegerRoot(IntervalEstimation):
    """The root of the count is rounded down to a whole number."""

    def bonus(self, counts):
        return max(beta / math.isqrt(n) for beta, n in zip(self.beta, counts, strict=True))


@entry("f-ie", "bonus")
class BonusDiscounted(IntervalEstimation):
    """The bonus is added inside the discounted term."""

    def bonus(self, counts):
        return self.gamma * super().bonus(counts)


@entry("f-ie", "bonus")
class BonusOnlyAtTheRoot(IntervalEstimation):
    """The bonus is added to Q after planning, so it never spreads to other states."""

    def reward(self, state, action):
        return Rmax.reward(self, state, action)

    def plan(self):
        super().plan()
        for state, action in self.pairs:
            if self.known(state, action):
                raised = self.q[state][action] + self.bonus(self.counts(state, action))
                self.q[state][action] = min(self.vmax, raised)


@entry("f-ie", "backup")
class PlansAtPowersOfTwo(IntervalEstimation):
    """The plan is renewed only when a count doubles or reaches m."""

    def record(self, i, samples, value):
        if len(samples) < self.m[i]:
            samples.append(value)
            self.stale |= len(samples).bit_count() == 1 or len(samples) == self.m[i]


@entry("f-ie", "backup")
class NeverRaisesQ(IntervalEstimation):
    """A backup may only lower Q, on the belief that optimistic values never rise."""

    def sweep(self, equations):
        values, change = self.values(), 0
        for (state, action), (reward, law) in equations.items():
            fall = max(self.q[state][action] - self.backup(reward, law, values), 0)
            self.q[state][action] -= fall
            change = max(change, fall)
        return change


@entry("f-ie", "choice")
class LeftoverExploration(IntervalEstimation):
    """One action in fifty is taken at random."""

    def __init__(self, init):
        super().__init__(init)
        self.random = random.Random(1)

    def choose(self, state):
        return self.random.choice(self.actions) if self.random.random() < 0.02 else super().choose(state)
