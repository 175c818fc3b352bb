"""Plain PEL and D-PEL, in small methods that the other agents override. PEL is D-PEL with one set."""

import math

SLACK = 1e-11  # a ratio that equals the threshold but for rounding eliminates nothing


class Pel:
    def __init__(self, init):
        self.gamma, self.delta, self.model = init["gamma"], init["delta"], init["model"]
        self.decomposed = init["algorithm"] == "d-pel"
        self.sets, self.outcomes = self.model["sets"], self.model["outcomes"]
        # scores[i] maps each surviving value of set i to its log-likelihood.
        self.scores = [dict.fromkeys(range(size), 0) for size in self.sets]
        self.solved = {}

    def q(self, parameter):
        if parameter not in self.solved:
            self.solved[parameter] = self.solve(parameter)
        return self.solved[parameter]

    def solve(self, parameter):
        values = [0.0] * len(self.outcomes)
        for _ in range(math.ceil(50 / (1 - self.gamma))):
            q = [[self.backup(parameter, listed, values) for listed in row] for row in self.outcomes]
            before, values = values, [max(row) for row in q]
            if max(abs(new - old) for new, old in zip(values, before, strict=True)) <= 1e-13:
                break
        return q

    def backup(self, parameter, outcomes, values):
        return sum(o["probability"][parameter] * (o["reward"] + self.future(o, values)) for o in outcomes)

    def future(self, outcome, values):
        return 0 if outcome["terminated"] else self.gamma * values[outcome["next_state"]]

    def survivors(self):
        return [
            parameter
            for parameter, values in enumerate(self.model["parameters"])
            if all(value in scores for value, scores in zip(values, self.scores, strict=True))
        ]

    def optimist(self, state):
        return max(self.survivors(), key=lambda parameter: max(self.q(parameter)[state]))

    def choose(self, state):
        q = self.q(self.optimist(state))[state]
        return q.index(max(q))

    def act(self, state):
        lists = [sorted(scores) for scores in self.scores]
        return {"action": self.choose(state), "plausible": lists if self.decomposed else self.survivors()}

    def matches(self, outcome, step):
        return all(outcome[key] == getattr(step, key) for key in self.observed())

    def observed(self):
        return "reward", "next_state", "terminated", "coupling"

    def likelihood(self, outcomes, i, value):
        if self.decomposed:
            return sum(outcome["likelihood"][i][value] for outcome in outcomes)
        parameter = self.model["parameters"].index([value])
        return sum(outcome["probability"][parameter] for outcome in outcomes)

    def observe(self, step):
        outcomes = [o for o in self.outcomes[step.state][step.action] if self.matches(o, step)]
        for i, scores in enumerate(self.scores):
            chances = {value: self.likelihood(outcomes, i, value) for value in scores}
            if any(chances.values()):
                self.scores[i] = self.eliminate(i, self.update(scores, chances))

    def update(self, scores, chances):
        return {value: scores[value] + math.log(chance) for value, chance in chances.items() if chance}

    def threshold(self, i):
        return 3 * max(sum(size - 1 for size in self.sets), 1) / self.delta

    def eliminate(self, i, scores):
        floor = max(scores.values()) - math.log(self.threshold(i)) - SLACK
        return {value: score for value, score in scores.items() if score >= floor}
