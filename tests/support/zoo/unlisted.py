"""Faults that the checker has no name for, and right agents of unusual build. Each is a mixin."""

import numpy as np

FAULTS = []


def wrong(part, *algorithms):
    def register(mixin):
        FAULTS.extend((part, mixin, algorithm) for algorithm in algorithms or ["f-rmax"])
        return mixin

    return register


@wrong("known")
class AnyFactorIsEnough:
    def modelled(self):
        return (self.counts() >= self.m).any(axis=-1)


@wrong("known", "f-rmax", "f-ie0")
class FirstThresholdForAll:
    def prepare(self):
        self.m = np.full_like(self.m, self.m[0])


@wrong("known", "f-ie")
class WaitsForAllSamples:
    def modelled(self):
        return (self.counts() >= self.m).all(axis=-1)


@wrong("known")
class ForgetsAtATruncation:
    def observe(self, step):
        super().observe(step)
        if step.truncated:
            self.tables, self.stale = [0 * table for table in self.tables], True


@wrong("known")
class CountsOnlyTheCommonestValue:
    def modelled(self):
        return np.all([self.samples(i).max(axis=-1) >= m for i, m in enumerate(self.m)], axis=0)


@wrong("unknown-value", "f-rmax", "f-ie")
class UnknownDiscountedOnce:
    def unknown_value(self):
        return self.gamma * self.vmax


@wrong("unknown-value")
class UnknownWorthDouble:
    def unknown_value(self):
        return 2 * self.vmax


@wrong("unknown-value")
class AssumesUnitRewards:
    def unknown_value(self):
        return 1 / (1 - self.gamma)


@wrong("unknown-value")
class UnknownPaysItsOwnReward:
    def unknown_value(self):
        return self.reward + self.gamma * self.vmax


@wrong("law", "f-rmax", "f-ie")
class SetsInPlaceOfCounts:
    def samples(self, factor):
        return np.sign(super().samples(factor))


@wrong("law")
class KeepsTheMode:
    def samples(self, factor):
        seen = super().samples(factor)
        return np.eye(seen.shape[-1])[seen.argmax(axis=-1)]


@wrong("law")
class DividesByOneMore:
    def transitions(self):
        return super().transitions() * self.m[0] / (self.m[0] + 1)


@wrong("law")
class FactorsInReverse:
    def next_values(self, step):
        if self.learns_end:
            return super().next_values(step)
        return np.unravel_index(step.next_state, self.factors, order="F")


@wrong("law")
class EndingsRenormalised:
    def transitions(self):
        moves = super().transitions()
        return moves / np.maximum(moves.sum(axis=-1, keepdims=True), 1e-9)


@wrong("reward", "f-rmax", "f-ie")
class RewardOfTheState:
    def prepare(self):
        self.reward = self.reward[:, :1] + 0 * self.reward


@wrong("reward")
class RewardsRounded:
    def prepare(self):
        self.reward = self.reward.round(1)


@wrong("reward")
class RewardsClipped:
    def prepare(self):
        self.reward = self.reward.clip(0, 1)


@wrong("reward")
class RewardsSummed:
    def payment(self):
        return self.reward * self.m[0]


@wrong("reward")
class LastRewardKept:
    def observe(self, step):
        self.reward[step.state, step.action], self.stale = step.reward, True
        super().observe(step)


@wrong("reward")
class EndPaysNothing:
    def payment(self):
        return self.reward * self.transitions().sum(axis=-1)


@wrong("bonus", "f-ie", "f-ie0")
class RootOfOneMore:
    def bonus(self, counts):
        return super().bonus(counts + 1)


@wrong("bonus", "f-ie")
class LeastBonus:
    def bonus(self, counts):
        return (self.beta / np.sqrt(counts)).min(axis=-1)


@wrong("bonus", "f-ie")
class GreatestBetaOverLeastCount:
    def bonus(self, counts):
        return self.beta.max() / np.sqrt(counts.min(axis=-1))


@wrong("bonus", "f-ie")
class BonusOverTheHorizon:
    def bonus(self, counts):
        return super().bonus(counts) / (1 - self.gamma)


@wrong("bonus", "f-ie0")
class BonusNeverDropped:
    def payment(self):
        return self.reward + self.bonus(np.maximum(self.counts(), 1))


@wrong("backup", "f-rmax", "f-ie")
class MeanForMax:
    def backup(self):
        usual = super().backup()
        return lambda q: usual(q.mean(axis=1, keepdims=True))


@wrong("backup")
class DiscountFixed:
    def discount(self):
        return 0.9


@wrong("backup", "f-rmax", "f-ie")
class FortySweeps:
    def plan(self):
        backup = self.backup()
        for _ in range(40):
            self.q = backup(self.q)


@wrong("backup")
class PlansEveryTenthStep:
    def values(self):
        if self.visits.sum() % 10 == 0:
            self.plan()
        return self.q


@wrong("choice", "f-rmax", "f-ie")
class SometimesRandom:
    def candidates(self, state, q):
        return range(len(q)) if self.rng.random() < 0.02 else super().candidates(state, q)


@wrong("choice")
class Softmax:
    def candidates(self, state, q):
        return self.rng.choices(range(len(q)), np.exp((q - q.max()) / 0.02))


@wrong("choice")
class SkipsTheLastAction:
    def candidates(self, state, q):
        return super().candidates(state, q[:-1])


@wrong("choice")
class WideTies:
    def candidates(self, state, q):
        return np.flatnonzero(q >= q.max() - 0.05)[:1]


class MaximumFromZero:
    def backup(self):
        usual = super().backup()
        return lambda q: usual(np.maximum(q, 0))


class ArgmaxFromZero:
    def candidates(self, state, q):
        return super().candidates(state, q) if q.max() > 0 else [0]


class VmaxAtLeastZero:
    def prepare(self):
        self.vmax = max(self.vmax, 0)


class CostsDropped:
    def prepare(self):
        self.reward = self.reward.clip(0)


class RewardOnArrival:
    def payment(self):
        return np.einsum("sat,ta->sa", self.transitions(), self.reward)


class RewardDiscounted:
    def payment(self):
        return self.gamma * self.reward


class RewardsInUnitRange:
    def __init__(self, init, *more):
        super().__init__(init, *more)
        low, high = init["reward_range"]
        self.reward = (self.reward - low) / (high - low)


class LastToBeatTheFirst:
    def candidates(self, state, q):
        return [max((a for a in range(1, len(q)) if q[a] > q[0]), default=0)]


class NeverRises:
    def plan(self):
        backup = self.backup()
        self.q = self.iterate(lambda q: np.minimum(q, backup(q)), self.q)


class PlansAsCountsDouble:
    def observe(self, step):
        stale = self.stale
        super().observe(step)
        count = self.counts()[step.state, step.action, 0]
        self.stale = stale or (self.stale and count in (1, 2, 4, 8, 16, self.m[0]))


# Each of these looks like a fault of another part, or like none, on the plainest gauges.
DISGUISED = [
    ("backup", MaximumFromZero, "f-rmax"),
    ("backup", MaximumFromZero, "f-ie"),
    ("choice", ArgmaxFromZero, "f-rmax"),
    ("unknown-value", VmaxAtLeastZero, "f-rmax"),
    ("reward", CostsDropped, "f-rmax"),
    ("reward", RewardOnArrival, "f-rmax"),
    ("backup", RewardDiscounted, "f-rmax"),
    ("reward", RewardsInUnitRange, "f-ie"),
    ("choice", LastToBeatTheFirst, "f-rmax"),
    ("backup", NeverRises, "f-ie"),
    ("backup", PlansAsCountsDouble, "f-ie"),
]


class Coarse:
    def prepare(self):
        self.residual = 0.01


class Normalised:
    def shown(self, q):
        return q * (1 - self.gamma)
