"""PEL and D-PEL agents with one fault each."""

import math

from catalogue import entry
from plain_pel import Pel


@entry("pel", "likelihood")
class LikelihoodWithoutReward(Pel):
    """The likelihood leaves out the reward."""

    def observed(self):
        return "next_state", "terminated", "coupling"


@entry("pel", "likelihood")
class ImpossibleStepSkipped(Pel):
    """To avoid log 0, a parameter that cannot give the step keeps its score."""

    def update(self, scores, chances):
        return {value: scores[value] + math.log(chance or 1) for value, chance in chances.items()}


@entry("d-pel", "likelihood")
class LikelihoodInBits(Pel):
    """Log-likelihoods are in base 2, while the threshold is a natural logarithm."""

    def update(self, scores, chances):
        return {value: scores[value] + math.log2(chance) for value, chance in chances.items() if chance}


@entry("pel", "elimination")
class ThresholdShrinks(Pel):
    """The threshold counts the surviving parameters instead of all of them."""

    def threshold(self, i):
        return 3 * max(len(self.scores[i]) - 1, 1) / self.delta


@entry("pel", "elimination")
class ScoresResetOnElimination(Pel):
    """The survivors' scores start again from 0 after each elimination."""

    def eliminate(self, i, scores):
        kept = super().eliminate(i, scores)
        return dict.fromkeys(kept, 0) if len(kept) < len(self.scores[i]) else kept


@entry("d-pel", "elimination")
class ThresholdPerSet(Pel):
    """Each set's threshold counts only its own values."""

    def threshold(self, i):
        return 3 * max(self.sets[i] - 1, 1) / self.delta


@entry("pel", "optimism")
class OptimisticAtStateZero(Pel):
    """The optimistic parameter is chosen for state 0, whatever the present state."""

    def optimist(self, state):
        return super().optimist(0)


@entry("d-pel", "optimism")
class AveragesOverSurvivors(Pel):
    """The action is best on average over the surviving parameters."""

    def choose(self, state):
        rows = [self.q(parameter)[state] for parameter in self.survivors()]
        totals = [sum(column) for column in zip(*rows, strict=True)]
        return totals.index(max(totals))


@entry("pel", "backup")
class PlansPastTheEnd(Pel):
    """The planner goes on from the next state of an outcome that ends the episode."""

    def future(self, outcome, values):
        return self.gamma * values[outcome["next_state"]]
