"""The least tested m from which all larger tested ones have a failure rate of at most delta.

A survey of every m proposes the answer. Fresh draws then test from the largest m downwards, as far as the
proposal, and stop at the first m that does not pass. A false answer needs the largest m whose true rate
exceeds delta to pass its own test. That is one fixed test, so the confidence needs no correction however
many m are tested, and no rate has to fall monotonically. Nothing is ever tested again.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from pacmdp.experiments.calibration.design import MAX_DRAWS, Design, rate_bounds
from pacmdp.experiments.calibration.trials import Trial, Verdict
from pacmdp.experiments.statistics import Estimate
from pacmdp.experiments.threads import on_threads

Stage: TypeAlias = Literal["survey", "confirmation"]
Progress: TypeAlias = Callable[[int, int], None]

# Draws are planned for together, in batches that are small enough to stay in the cache.
_COST_OF_A_BATCH = 2 * 10**7


@dataclass(frozen=True)
class Tally:
    """The draws of one stage at one m.

    unfilled: those that left some component with fewer than m samples.
    rate: the share of failures. Each of its ends is an exact bound at the design's confidence.
    passed: in a survey, the share is at most delta. In a confirmation, its upper bound is.
    """

    stage: Stage
    m: int
    draws: int
    failures: int
    unfilled: int
    rate: Estimate
    passed: bool


def search(
    trial: Trial, design: Design, seed: int, workers: int, progress: Progress | None = None
) -> tuple[int | None, tuple[Tally, ...]]:
    """The answer, if there is one, and every tally. `progress` gets the draws done and the most there can be."""
    draws = _Draws(trial, design, seed, workers, progress)
    tallies = [draws.tally("survey", m) for m in design.sizes]
    last_miss = max((each.m for each in tallies if not each.passed), default=0)
    proposed = [m for m in design.sizes if m > last_miss]
    draws.total = draws.done + len(proposed) * design.draws
    answer = None
    for m in reversed(proposed):
        tallies.append(draws.tally("confirmation", m))
        if not tallies[-1].passed:
            break
        answer = m
    return answer, tuple(tallies)


class _Draws:
    def __init__(
        self, trial: Trial, design: Design, seed: int, workers: int, progress: Progress | None
    ) -> None:
        self._trial, self._design, self._seed, self._workers = trial, design, seed, workers
        self._progress = progress
        self.done, self.total = 0, design.most_draws

    def tally(self, stage: Stage, m: int) -> Tally:
        design, confirming = self._design, stage == "confirmation"
        draws = design.draws if confirming else design.survey_draws
        # No two draws share a number, whatever their m and stage.
        first = (2 * m + confirming) * MAX_DRAWS
        failures = unfilled = 0

        def count(batches: dict[int, list[Verdict]]) -> None:
            nonlocal failures, unfilled
            verdicts = [each for batch in batches.values() for each in batch]
            failures += sum(each.failed for each in verdicts)
            unfilled += sum(each.unfilled for each in verdicts)
            self.done += len(verdicts)
            if self._progress:
                self._progress(self.done, self.total)

        numbers = range(first, first + draws)
        size = max(1, min(_COST_OF_A_BATCH // self._trial.cost, -(-draws // self._workers)))
        on_threads(
            lambda k: self._trial(m, self._seed, numbers[k : k + size]),
            range(0, draws, size),
            self._workers,
            count,
        )
        rate = rate_bounds(failures, draws, design.confidence)
        passed = rate.high <= design.delta if confirming else failures <= design.delta * draws
        return Tally(stage, m, draws, failures, unfilled, rate, passed)
