"""Agents that are written in unusual ways, but are correct."""

import itertools
import math
import random
from collections import defaultdict
from fractions import Fraction

from catalogue import entry
from plain_factored import END, IntervalEstimation, Rmax
from plain_pel import Pel


def fraction(number):
    """The simple fraction that a float stands for, or else its exact value."""
    simple = Fraction(number).limit_denominator(10**7)
    return simple if float(simple) == number else Fraction(number)


def best_actions(q):
    return [action for action, value in enumerate(q) if value >= max(q) - 1e-12]


def solve_linear(rows):
    """Gauss-Jordan elimination on a diagonally dominant system, whose last column is the right side."""
    for i in range(len(rows)):
        pivot = rows[i] = [x / rows[i][i] for x in rows[i]]
        for j, row in enumerate(rows):
            if j != i and row[i]:
                rows[j] = [x - row[i] * y for x, y in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


@entry("f-rmax")
class PolicyIteration(Rmax):
    """Plans by policy iteration."""

    number = float

    def evaluate(self, policy, equations):
        rows = []
        for state, action in enumerate(policy):
            reward, law = equations.get((state, action), (self.vmax, {}))
            row = [(after == state) - self.gamma * law.get(after, 0) for after in self.states]
            rows.append([self.number(x) for x in (*row, reward)])
        return solve_linear(rows)

    def solve(self, equations):
        policy, tried = (0,) * len(self.states), set()
        while policy not in tried:
            tried.add(policy)
            values = self.evaluate(policy, equations)
            for (state, action), (reward, law) in equations.items():
                self.q[state][action] = self.backup(reward, law, values)
            policy = tuple(row.index(max(row)) for row in self.q)


@entry("f-rmax")
class ExactFractions(PolicyIteration):
    """Never rounds."""

    number = Fraction

    def __init__(self, init):
        super().__init__(init | {"gamma": fraction(init["gamma"]), "vmax": fraction(init["vmax"])})

    def chance(self, key, value):
        return Fraction(self.samples[key].count(value), len(self.samples[key]))

    def reward(self, state, action):
        return fraction(super().reward(state, action))


@entry("f-rmax")
class RandomTies(Rmax):
    """Breaks ties at random, so the same question may get two answers."""

    def __init__(self, init):
        super().__init__(init)
        self.random = random.Random(3)

    def choose(self, state):
        return self.random.choice(best_actions(self.q[state]))


@entry("f-rmax")
class ColdStartHighestTies(Rmax):
    """Plans from zero each time, and takes the highest of the best actions."""

    def plan(self):
        self.q = [[0.0 for _ in self.actions] for _ in self.states]
        super().plan()

    def choose(self, state):
        return best_actions(self.q[state])[-1]


@entry("f-rmax")
class ReachableOnly(Rmax):
    """Plans when asked, and only for the states that its model reaches from there."""

    def __init__(self, init):
        super().__init__(init)
        self.planned = set()

    def act(self, state):
        if self.stale:
            self.planned, self.stale = set(), False
        equations, frontier = {}, [state]
        while frontier:
            here = frontier.pop()
            if here not in self.planned:
                self.planned.add(here)
                for action in self.actions:
                    if self.known(here, action):
                        law = self.law(here, action)
                        equations[here, action] = self.reward(here, action), law
                        frontier.extend(law)
        self.solve(equations)
        return super().act(state)


@entry("f-rmax", flat=True)
class AbsorbingStates(Rmax):
    """Builds a textbook MDP, with one absorbing state for the unknown and one for the end."""

    def plan(self):
        top, table = self.vmax * (1 - self.gamma), {}
        for pair in self.pairs:
            known = self.known(*pair)
            table[pair] = (self.reward(*pair), self.samples[self.keys(*pair)[0]]) if known else (top, ["top"])
        values = dict(enumerate(self.values())) | {"top": self.vmax, END: 0}
        for _ in range(self.most_sweeps()):
            for (state, action), (reward, afters) in table.items():
                self.q[state][action] = reward + self.gamma * sum(map(values.get, afters)) / len(afters)
            change = max(abs(max(self.q[state]) - values[state]) for state in self.states)
            values.update(enumerate(self.values()))
            if change <= self.tolerance:
                break


@entry("f-ie")
class GaussSeidel(IntervalEstimation):
    """Sweeps backwards, and uses each new value at once."""

    def sweep(self, equations):
        values, change = self.values(), 0
        for (state, action), (reward, law) in reversed(equations.items()):
            q = self.backup(reward, law, values)
            change = max(change, abs(q - self.q[state][action]))
            self.q[state][action] = q
            values[state] = max(self.q[state])
        return change


@entry("f-ie")
class LeastTriedTies(IntervalEstimation):
    """Takes the least tried of the best actions."""

    def choose(self, state):
        return min(best_actions(self.q[state]), key=lambda action: sum(self.counts(state, action)))


@entry("f-ie")
class ReplaysItsLog(IntervalEstimation):
    """Only logs its steps, and rebuilds every estimate from the whole log when it is asked."""

    def __init__(self, init):
        super().__init__(init)
        self.log = []

    def observe(self, step):
        self.log.append((self.keys(step.state, step.action), self.seen(step)))

    def act(self, state):
        samples = defaultdict(list)
        for key, value in itertools.chain.from_iterable(itertools.starmap(zip, self.log)):
            if len(samples[key]) < self.m[key[0]]:
                samples[key].append(value)
        self.stale |= any(values != self.samples[key] for key, values in samples.items())
        self.samples = samples
        return super().act(state)


@entry("pel")
class ExactLikelihoods(Pel):
    """Keeps likelihoods as products of fractions."""

    def __init__(self, init):
        super().__init__(init)
        self.scores = [dict.fromkeys(scores, 1) for scores in self.scores]

    def update(self, scores, chances):
        return {value: scores[value] * fraction(chance) for value, chance in chances.items() if chance}

    def eliminate(self, i, scores):
        floor = max(scores.values()) * fraction(self.delta) / (3 * max(self.sets[i] - 1, 1))
        return {value: score for value, score in scores.items() if score >= floor}


@entry("pel")
class UpperEnvelope(Pel):
    """Picks no parameter: it takes the highest action that is best on the survivors' largest Q."""

    def choose(self, state):
        rows = [self.q(parameter)[state] for parameter in self.survivors()]
        return best_actions([max(column) for column in zip(*rows, strict=True)])[-1]


@entry("d-pel")
class NormalisedPosterior(Pel):
    """Keeps each set's log-posterior, and looks at the parameters from last to first."""

    def update(self, scores, chances):
        scores = super().update(scores, chances)
        total = math.log(sum(map(math.exp, scores.values())))
        return {value: score - total for value, score in scores.items()}

    def survivors(self):
        return super().survivors()[::-1]
