"""The least tested m from which all larger tested ones have a failure rate of at most delta.

A survey of every m proposes the answer. Fresh draws then test from the largest m downwards, as far as the
proposal, and stop at the first m that does not pass. A false answer needs the largest m whose true rate
exceeds delta to pass its own test. That is one fixed test, so the confidence needs no correction however
many m are tested, and no rate has to fall monotonically. Nothing is ever tested again.

The same holds if the survey also chooses which m are tested, since it shares no draw with the tests.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from pacmdp.experiments.calibration.design import MAX_DRAWS, Design, rate_bounds
from pacmdp.experiments.calibration.trials import Trial, Verdict
from pacmdp.experiments.statistics import Estimate
from pacmdp.experiments.threads import on_threads

Stage: TypeAlias = Literal["survey", "confirmation"]
Progress: TypeAlias = Callable[[int, int], None]

# Draws are planned for together, in batches that are small enough to stay in the cache.
_COST_OF_A_BATCH = 2 * 10**7
# A narrow survey climbs until this many sizes in a row have no failure, so that the first test is nearly sure to pass.
_CLEAN_SIZES = 2
_USUAL_SURVEYS, _USUAL_TESTS = 6, 3


@dataclass(frozen=True)
class Tally:
    """The draws of one stage at one m.

    unfilled: those that left some component with fewer than m samples.
    rate: the share of failures. Each of its ends is an exact bound at the design's confidence.
    passed: in a survey, the share is at most delta. In a confirmation, its upper bound is.
    undecided: the failures that floats could not judge, on a large model. They may have been passes.
    """

    stage: Stage
    m: int
    draws: int
    failures: int
    unfilled: int
    rate: Estimate
    passed: bool
    undecided: int = 0


def search(
    trial: Trial, design: Design, seed: int, workers: int, progress: Progress | None = None
) -> tuple[int | None, tuple[Tally, ...]]:
    """The answer, if there is one, and every tally. `progress` gets the draws done and the most there can be."""
    draws = _Draws(trial, design, seed, workers, progress)
    return _confirmed([draws.tally("survey", m) for m in design.sizes], draws, design)


def narrow_search(
    trial: Trial, design: Design, seed: int, progress: Progress | None = None
) -> tuple[int | None, tuple[Tally, ...]]:
    """`search` for costly trials, on only the sizes over which the rate falls from 1 to 0."""
    # One thread, because the precision of ball arithmetic is a setting of the whole process.
    draws, sizes = _Draws(trial, design, seed, 1, progress), design.sizes
    draws.total = usual_narrow_draws(design)
    # Single draws find where to begin.
    start = bisect_left(sizes, True, hi=len(sizes) - 1, key=lambda m: not trial(m, seed, [0])[0].failed)
    survey: list[Tally] = []
    for m in reversed(sizes[: start + 1]):
        survey.insert(0, draws.tally("survey", m))
        if survey[0].failures == survey[0].draws:
            break
    for m in sizes[start + 1 :]:
        if [each.failures for each in survey[-_CLEAN_SIZES:]] == [0] * _CLEAN_SIZES:
            break
        survey.append(draws.tally("survey", m))
    return _confirmed(survey, draws, design)


def usual_narrow_draws(design: Design) -> int:
    """About how many draws `narrow_search` makes."""
    return min(design.most_draws, _USUAL_SURVEYS * design.survey_draws + _USUAL_TESTS * design.draws)


def _confirmed(survey: list[Tally], draws: "_Draws", design: Design) -> tuple[int | None, tuple[Tally, ...]]:
    last_miss = max((each.m for each in survey if not each.passed), default=0)
    proposed, tallies = [each.m for each in survey if each.m > last_miss], survey.copy()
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
        failures = unfilled = undecided = 0
        self.total = max(self.total, self.done + draws)

        def count(batches: dict[int, list[Verdict]]) -> None:
            nonlocal failures, unfilled, undecided
            verdicts = [each for batch in batches.values() for each in batch]
            failures += sum(each.failed for each in verdicts)
            unfilled += sum(each.unfilled for each in verdicts)
            undecided += sum(each.undecided for each in verdicts)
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
        if undecided:
            rate = replace(rate, low=rate_bounds(failures - undecided, draws, design.confidence).low)
        passed = rate.high <= design.delta if confirming else failures <= design.delta * draws
        return Tally(stage, m, draws, failures, unfilled, rate, passed, undecided)
