"""f-Rmax agents with one fault each."""

from collections import defaultdict

from catalogue import entry
from plain_factored import END, Rmax


@entry("f-rmax", "known")
class KnownOneEarly(Rmax):
    """A component is used from m - 1 samples on."""

    def needed(self, i):
        return max(self.m[i] - 1, 1)


@entry("f-rmax", "known")
class KnownByPairVisits(Rmax):
    """A pair is known only once it has itself been tried max(m) times, although components are shared."""

    def __init__(self, init):
        super().__init__(init)
        self.visits = defaultdict(int)

    def observe(self, step):
        super().observe(step)
        self.visits[step.state, step.action] += 1
        self.stale |= self.visits[step.state, step.action] == max(self.m)

    def known(self, state, action):
        return self.visits[state, action] >= max(self.m)


@entry("f-rmax", "known")
class KnownBySmallestM(Rmax):
    """Every count is compared with the smallest m, not with its own factor's."""

    def needed(self, i):
        return min(self.m)


@entry("f-rmax", "known")
class KnownSkipsLastFactor(Rmax):
    """The loop over several factors stops one short, so the last needs only a single sample."""

    def known(self, state, action):
        counts = self.counts(state, action)
        return all(counts) and all(counts[i] >= self.m[i] for i in range(max(len(counts) - 1, 1)))


@entry("f-rmax", "known", flat=True)
class KnownByWholeState(Rmax):
    """No action of a state is known until all of them are."""

    def known(self, state, action):
        return all(Rmax.known(self, state, other) for other in self.actions)


@entry("f-rmax", "known")
class DropsTruncatedSteps(Rmax):
    """A truncated step is not counted."""

    def observe(self, step):
        if not step.truncated:
            super().observe(step)


@entry("f-rmax", "unknown-value")
class UnknownWorthOneReward(Rmax):
    """An unknown pair is worth the top reward, not divided by 1 - gamma."""

    def unknown_value(self, state, action):
        return self.init["reward_range"][1]


@entry("f-rmax", "unknown-value")
class UnknownPaysOwnReward(Rmax):
    """An unknown pair pays its own reward before it goes to the state worth Vmax."""

    def unknown_value(self, state, action):
        return self.reward(state, action) + self.gamma * self.vmax


@entry("f-rmax", "unknown-value")
class UnknownFromRangeWidth(Rmax):
    """Vmax is computed from the width of the reward range instead of its top."""

    def unknown_value(self, state, action):
        low, high = self.init["reward_range"]
        return (high - low) / (1 - self.gamma)


@entry("f-rmax", "unknown-value", flat=True)
class UnknownDiscountedOnce(Rmax):
    """An unknown pair moves to the state worth Vmax but pays nothing on the way."""

    def unknown_value(self, state, action):
        return self.gamma * self.vmax


@entry("f-rmax", "law")
class SlidingWindow(Rmax):
    """A component keeps its latest m samples instead of its first."""

    def record(self, i, samples, value):
        samples.append(value)
        del samples[: -self.m[i]]
        self.stale |= len(samples) == self.m[i]


@entry("f-rmax", "law")
class CountsOnBetweenPlans(Rmax):
    """Full components go on taking samples, which show whenever another one fills."""

    def record(self, i, samples, value):
        samples.append(value)
        self.stale |= len(samples) == self.m[i]


@entry("f-rmax", "law")
class IdentifiersCollide(Rmax):
    """The estimate pools the full components of all factors that have the same identifier."""

    def chance(self, key, value):
        lists = [self.samples[i, key[1]] for i in range(len(self.m))]
        size = self.model["factors"][key[0]]
        full = [samples for samples, m in zip(lists, self.m, strict=True) if len(samples) == m]
        pool = [seen for samples in full for seen in samples if seen == END or seen < size]
        return pool.count(value) / len(pool)


@entry("f-rmax", "law")
class FirstFactorFastest(Rmax):
    """An observed next state is decoded with the first factor changing fastest."""

    def seen(self, step):
        if self.model["ends"] is None:
            return super().seen(step)
        rest, values = step.next_state, []
        for size in self.model["factors"]:
            rest, value = divmod(rest, size)
            values.append(value)
        return values


@entry("f-rmax", "law", flat=True)
class GuardedDivision(Rmax):
    """The counts are divided by n + 0.001, to avoid a division by zero."""

    def chance(self, key, value):
        return self.samples[key].count(value) / (len(self.samples[key]) + 0.001)


@entry("f-rmax", "law", flat=True)
class SuccessorsAsSet(Rmax):
    """Outcomes are kept as a set, so all that were seen are equally likely."""

    def chance(self, key, value):
        distinct = set(self.samples[key])
        return (value in distinct) / len(distinct)


@entry("f-rmax", "reward", flat=True)
class FirstSampledReward(Rmax):
    """A pair's first sampled reward takes the place of its mean."""

    def __init__(self, init):
        super().__init__(init)
        self.paid = {}

    def observe(self, step):
        self.paid.setdefault((step.state, step.action), step.reward)
        super().observe(step)

    def reward(self, state, action):
        return self.paid.get((state, action), super().reward(state, action))


@entry("f-rmax", "reward")
class NegativeRewardsClipped(Rmax):
    """Rewards below zero are taken as zero."""

    def reward(self, state, action):
        return max(super().reward(state, action), 0)


@entry("f-rmax", "reward")
class RewardOfNextState(Rmax):
    """The reward table is indexed by the next state instead of the present one."""

    def reward(self, state, action):
        law, table = self.law(state, action), self.model["reward"]
        ending = (1 - sum(law.values())) * table[state][action]
        return ending + sum(p * table[after][action] for after, p in law.items())


@entry("f-rmax", "backup")
class DiscountsTheReward(Rmax):
    """The discount multiplies the reward as well as the future."""

    def backup(self, reward, law, values):
        return super().backup(self.gamma * reward, law, values)


@entry("f-rmax", "backup")
class TwentySweeps(Rmax):
    """Each plan is twenty sweeps from the last one, converged or not."""

    def most_sweeps(self):
        return 20


@entry("f-rmax", "backup")
class SignedResidual(Rmax):
    """The stopping test lacks abs(), so falling values count as converged."""

    def sweep(self, equations):
        before = [row[:] for row in self.q]
        super().sweep(equations)
        return max(self.q[state][action] - before[state][action] for state, action in self.pairs)


@entry("f-rmax", "backup")
class MaximumStartsAtZero(Rmax):
    """The running maximum for a state's value starts at 0."""

    def values(self):
        return [max(0, *row) for row in self.q]


@entry("f-rmax", "backup", flat=True)
class TruncationEnds(Rmax):
    """A truncated step is learned as the end of the episode."""

    def seen(self, step):
        return (END,) if step.truncated else super().seen(step)


@entry("f-rmax", "backup")
class EndingsRenormalised(Rmax):
    """The chance of ending is shared out among the next states that go on."""

    def backup(self, reward, law, values):
        total = sum(law.values())
        return super().backup(reward, {after: p / total for after, p in law.items()}, values)


@entry("f-rmax", "choice")
class RoundedArgmax(Rmax):
    """Q is rounded to one decimal before the best action is taken."""

    def choose(self, state):
        return max(self.actions, key=lambda action: round(self.q[state][action], 1))


@entry("f-rmax", "choice")
class ComparesWithFirstAction(Rmax):
    """The argmax loop never updates its best value, so the last action that beats action 0 wins."""

    def choose(self, state):
        q = self.q[state]
        return max((action for action in self.actions if q[action] > q[0]), default=0)


@entry("f-rmax", "choice")
class ChoosesBeforePlanning(Rmax):
    """The action is chosen just before the plan is brought up to date."""

    def act(self, state):
        action = self.choose(state)
        return super().act(state) | {"action": action}
