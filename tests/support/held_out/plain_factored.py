"""Plain f-Rmax and clipped f-IE, in small methods that the other agents override."""

import itertools
import math
from collections import defaultdict

END = "end"
TOLERANCE = 1e-12


class Rmax:
    def __init__(self, init):
        self.init, self.model = init, init["model"]
        self.gamma, self.m, self.beta, self.vmax = init["gamma"], init["m"], init["beta"], init["vmax"]
        self.states, self.actions = range(self.model["states"]), range(self.model["actions"])
        self.pairs = list(itertools.product(self.states, self.actions))
        self.factor_values = list(itertools.product(*map(range, self.model["factors"])))
        self.ends = {tuple(ending) for ending in self.model["ends"] or ()}
        self.tolerance = min(TOLERANCE, init["residual"])
        self.samples = defaultdict(list)
        self.q = [[self.vmax for _ in self.actions] for _ in self.states]
        self.stale = True

    def act(self, state):
        if self.stale:
            self.plan()
            self.stale = False
        return {"action": self.choose(state), "q": [float(q) for q in self.q[state]]}

    def choose(self, state):
        return self.q[state].index(max(self.q[state]))

    def observe(self, step):
        for i, (key, value) in enumerate(
            zip(self.keys(step.state, step.action), self.seen(step), strict=True)
        ):
            self.record(i, self.samples[key], value)

    def seen(self, step):
        """The value that the step gives each factor."""
        if step.terminated and self.model["ends"] is None:
            return (END,)
        return self.factor_values[step.next_state]

    def record(self, i, samples, value):
        if len(samples) < self.m[i]:
            samples.append(value)
            self.stale |= len(samples) >= self.needed(i)

    def needed(self, i):
        """How many samples a component of factor i needs before it is used."""
        return self.m[i]

    def keys(self, state, action):
        return list(enumerate(self.model["components"][state][action]))

    def counts(self, state, action):
        return [len(self.samples[key]) for key in self.keys(state, action)]

    def known(self, state, action):
        return all(count >= self.needed(i) for i, count in enumerate(self.counts(state, action)))

    def chance(self, key, value):
        samples = self.samples[key]
        return samples.count(value) / max(len(samples), 1)

    def law(self, state, action):
        """The estimated chance of going on from each next state."""
        keys = self.keys(state, action)
        chances = (math.prod(map(self.chance, keys, values)) for values in self.factor_values)
        return {after: p for after, p in enumerate(chances) if p and (state, action, after) not in self.ends}

    def reward(self, state, action):
        return self.model["reward"][state][action]

    def unknown_value(self, state, action):
        return self.vmax

    def equations(self):
        """The reward and the law of each known pair."""
        return {pair: (self.reward(*pair), self.law(*pair)) for pair in self.pairs if self.known(*pair)}

    def values(self):
        return [max(row) for row in self.q]

    def backup(self, reward, law, values):
        return reward + self.gamma * sum(p * values[after] for after, p in law.items())

    def sweep(self, equations):
        values, change = self.values(), 0
        for (state, action), (reward, law) in equations.items():
            q = self.backup(reward, law, values)
            change = max(change, abs(q - self.q[state][action]))
            self.q[state][action] = q
        return change

    def plan(self):
        equations = self.equations()
        for state, action in self.pairs:
            if (state, action) not in equations:
                self.q[state][action] = self.unknown_value(state, action)
        self.solve(equations)

    def solve(self, equations):
        for _ in range(self.most_sweeps()):
            if self.sweep(equations) <= self.tolerance:
                break

    def most_sweeps(self):
        """Enough sweeps to shrink any error by e^-50, in case rounding keeps the values moving."""
        return math.ceil(50 / (1 - self.gamma))


class IntervalEstimation(Rmax):
    def needed(self, i):
        return 1

    def bonus(self, counts):
        return max(beta / math.sqrt(count) for beta, count in zip(self.beta, counts, strict=True))

    def reward(self, state, action):
        return super().reward(state, action) + self.bonus(self.counts(state, action))

    def backup(self, reward, law, values):
        return min(self.vmax, super().backup(reward, law, values))
