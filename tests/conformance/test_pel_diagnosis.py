"""Faults of PEL and D-PEL that the checker does not list: it must find the part, and name no cause."""

import math
import os
import random

import numpy as np
import pytest
from zoo import FAULTY
from zoo.pel import Pel

import pacmdp

DEEP = os.environ.get("HYPOTHESIS_PROFILE") == "deep"


class CountsTwice(Pel):
    def score(self, chance):
        return 2 * math.log(chance)


class AddsProbabilities(Pel):
    def score(self, chance):
        return chance


class Forgets(Pel):
    def combined(self, score, other):
        return 0.999 * score + other


class KeepsOnlyTheLastStep(Pel):
    def combined(self, score, other):
        return other


class Floors(Pel):
    def likelihoods(self, step):
        return [np.maximum(1e-9, each) for each in super().likelihoods(step)]


class Underflows(Pel):
    def score(self, chance):
        return chance

    def combined(self, score, other):
        return score * other

    def rejects(self, top, score, threshold):
        return top > threshold * score


class SkipsTheLastStep(Pel):
    def observe(self, step):
        if not step.terminated:
            super().observe(step)


class RestartsAfterElimination(Pel):
    def observe(self, step):
        before = self.survivors()
        super().observe(step)
        if self.survivors() != before:
            self.scores = [[0] * size for size in self.sets]


class DoublesTheThreshold(Pel):
    def threshold(self):
        return 2 * super().threshold()


class ForgetsTheLogarithm(Pel):
    def rejects(self, top, score, threshold):
        return top - score > threshold


class Revives(Pel):
    def observe(self, step):
        self.plausible = [list(range(size)) for size in self.sets]
        super().observe(step)


class DropsOneAtATime(Pel):
    def observe(self, step):
        before = list(self.plausible)
        super().observe(step)
        for i, old in enumerate(before):
            self.plausible[i] = sorted(self.plausible[i] + [v for v in old if v not in self.plausible[i]][1:])


class EliminatesEveryFifthStep(Pel):
    steps = 0

    def observe(self, step):
        self.steps += 1
        super().observe(step)

    def rejects(self, top, score, threshold):
        return self.steps % 5 == 0 and super().rejects(top, score, threshold)


class StopsAtOneSingleton(Pel):
    def observe(self, step):
        if all(len(alive) > 1 for alive in self.plausible):
            super().observe(step)


class ComparesWithTheEliminated(Pel):
    def observe(self, step):
        for i, chances in enumerate(self.likelihoods(step)):
            own = [
                s + (math.log(p) if p else -math.inf) for s, p in zip(self.scores[i], chances, strict=True)
            ]
            kept = [v for v in self.plausible[i] if not self.rejects(max(own), own[v], self.threshold())]
            self.scores[i], self.plausible[i] = own, kept or self.plausible[i]


class IgnoresEliminations(Pel):
    def survivors(self):
        return range(len(self.parameters))


class LearnsOnlyFromItsOwnAction(Pel):
    def act(self, state):
        self.chosen = super().act(state)
        return self.chosen

    def observe(self, step):
        if step.action == self.chosen:
            super().observe(step)


class IgnoresTheLikeliest(Pel):
    def rejects(self, top, score, threshold):
        return score < top and -score > math.log(threshold)


class Pessimist(Pel):
    def parameter(self, state):
        return self.best(self.survivors(), lambda theta: -self.q[theta, state].max())


class AveragesSurvivors(Pel):
    def act(self, state):
        return int(self.q[self.survivors(), state].mean(axis=0).argmax())


class Myopic(Pel):
    def solve(self, reward, moves, residual):
        return reward


class MixesParameters(Pel):
    def act(self, state):
        reward, moves = (each[self.survivors()] for each in self.model)
        q = np.zeros(reward.shape[1:])
        for _ in range(int(12 / (1 - self.gamma))):
            q = (reward + self.gamma * moves @ q.max(axis=1)).max(axis=0)
        return int(q[state].argmax())

    def solve(self, reward, moves, residual):
        self.model = reward, moves


class WeighsByLikelihood(Pel):
    def parameter(self, state):
        def worth(theta):
            scores = zip(self.scores, self.parameters[theta], strict=True)
            return math.log(self.q[theta, state].max() + 1e-99) + sum(own[value] for own, value in scores)

        return self.best(self.survivors(), worth)


class Explores(Pel):
    def act(self, state):
        return self.rng.randrange(self.q.shape[2]) if self.rng.random() < 0.05 else super().act(state)


class MatchesWithoutTheReward(Pel):
    def likelihoods(self, step):
        seen = step.next_state, step.terminated, step.coupling
        alike = [
            each.get("likelihood", [each["probability"]])
            for each in self.outcomes[step.state][step.action]
            if (each["next_state"], each["terminated"], each["coupling"]) == seen
        ]
        return [np.sum(own, axis=0) for own in zip(*alike, strict=True)]


class SkipsZeros(Pel):
    def likelihoods(self, step):
        return [[chance or 1 for chance in own] for own in super().likelihoods(step)]


class ValuesFromZero(Pel):
    def solve(self, reward, moves, residual):
        q = np.zeros(reward.shape)
        for _ in range(int(25 / (1 - self.gamma))):
            q = reward + self.gamma * np.einsum("psat,pt->psa", moves, q.max(axis=2, initial=0))
        return q


class OptimismFromZero(Pel):
    def parameter(self, state):
        return max(self.survivors(), key=lambda theta: self.q[theta, state].max(initial=0))


class TwoFaults(Myopic, DoublesTheThreshold):
    pass


QUICK = [
    (MatchesWithoutTheReward, "pel", ["likelihood"]),
    (ValuesFromZero, "pel", ["optimism"]),
    (Forgets, "pel", ["likelihood"]),
    (DoublesTheThreshold, "d-pel", ["elimination"]),
    (WeighsByLikelihood, "pel", ["optimism"]),
]
MORE = [
    (MatchesWithoutTheReward, "d-pel", ["likelihood"]),
    (SkipsZeros, "pel", ["likelihood"]),
    (OptimismFromZero, "d-pel", ["optimism"]),
    *(
        (kind, "pel", ["likelihood"])
        for kind in (CountsTwice, AddsProbabilities, KeepsOnlyTheLastStep, Floors)
    ),
    *((kind, "d-pel", ["likelihood"]) for kind in (Underflows, SkipsTheLastStep, RestartsAfterElimination)),
    *(
        (kind, "pel", ["elimination"])
        for kind in (ForgetsTheLogarithm, Revives, DropsOneAtATime, ComparesWithTheEliminated)
    ),
    *((kind, "d-pel", ["elimination"]) for kind in (EliminatesEveryFifthStep, StopsAtOneSingleton)),
    *(
        (kind, "pel", ["optimism"])
        for kind in (IgnoresEliminations, Pessimist, AveragesSurvivors, Myopic, MixesParameters, Explores)
    ),
    (LearnsOnlyFromItsOwnAction, "pel", ["likelihood"]),
    (IgnoresTheLikeliest, "pel", ["elimination"]),
    (TwoFaults, "pel", ["optimism", "elimination"]),
]
LISTED = [each for each in FAULTY if "pel" in each.algorithm]


@pytest.mark.parametrize(("kind", "algorithm", "parts"), QUICK + MORE * DEEP)
def test_an_unlisted_fault_gets_its_part_from_actions_alone(kind, algorithm, parts):
    rng = random.Random(0)
    result = pacmdp.check(algorithm=algorithm, agent=lambda init: kind(init, rng), random_models=0)
    assert (result.verdict, result.diagnosis) == ("deviates", None)
    assert [(each.part, each.cause) for each in result.findings] == [(part, None) for part in parts]
    if kind is DoublesTheThreshold:  # 3 (2 - 1) / delta is 30.
        assert "ratio of 30 " in result.findings[0].paper
        assert "ratio of 60" in result.findings[0].measured


@pytest.mark.parametrize("specimen", LISTED if DEEP else LISTED[:1], ids=str)
def test_a_listed_fault_is_confirmed(specimen):
    options = {"agent": specimen.factory(), "exact": specimen.exact, "random_models": 0}
    findings = pacmdp.check(algorithm=specimen.algorithm, **options).findings
    assert [each.cause for each in findings] == [specimen.diagnosis]
