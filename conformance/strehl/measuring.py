"""Measures each part of a live f-Rmax or f-IE against the paper's, with no list of faults.

The parts are taken in an order in which each gauge rests only on what was measured before it. Where an earlier
part is wrong, a later gauge allows for the measured value, or else is left out, so that one fault gives one
finding. A finding is not a verdict: that comes from the exact judge, which is given the surprising runs.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from pacmdp.conformance.findings import Finding, Part
from pacmdp.conformance.strehl.gauges import HALF, MARGIN, REACH, Bench, Gauge, Spoke, Unanswered
from pacmdp.conformance.strehl.scenarios import Scenario
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.strehl import FIE0, FRmax

_GAMMA = 0.5
_POOR, _RICH = Spoke(0, 0), Spoke(0.75, 0.75)
_GAP = _RICH.first
_BETA = Fraction(1, 4)
_WIDE_SPAN, _LOW_SPAN, _NEGATIVE_SPAN = (-2, 2), (-4, 1), (-2, -1)
_MOST_SAMPLES = 12
_ACTIONS, _QUESTIONS = 4, 80
_IDLE, _TRUNCATION, _TERMINATION = "00 " * 60, "00!", "0E"
_WAITS = {_IDLE: "many more steps", _TERMINATION: "a termination"}
# Two readings that differ by less are taken to be the same.
_SAME = 3 * float(MARGIN)
_GREEDY = "always an action with the greatest Q"
_LAW_OR_BACKUP = "either in the estimate or in the backup that uses it"


class Survey:
    """`run` gives the findings. `episodes`: whether the subject may be shown the end of an episode."""

    def __init__(self, bench: Bench, algorithm: type[Algorithm], *, flat: bool, episodes: bool) -> None:
        self._bench, self._algorithm, self._flat, self._episodes = bench, algorithm, flat, episodes
        self._found: dict[Part, Finding] = {}
        self.is_sharp = False  # Whether it was seen to follow small differences in reward.
        self._heeds_rewards = False  # Whether it takes an action that pays far more.
        self._excess = math.inf  # How far above Vmax an unknown pair is measured to be, if it is off.
        self._hidden: set[Part] = set()  # Parts that a fault elsewhere makes unreadable.
        self._late = 0  # The samples past m that a pair may need.
        self._discount = _GAMMA  # What the subject is measured to have.

    def run(self) -> list[Finding]:
        """At most one finding for each part, in the order measured."""
        with suppress(Unanswered):
            self.is_sharp = self._choice() and self._calibrate() and self._resolution()
            if self.is_sharp:
                self._known()
                if self._sound("law", "bonus") and self._one_step():
                    self._other_parts()
        # A stale plan was allowed for, so it is the cause of nothing else, and comes last.
        if self.is_sharp and (wait := _WAITS.get(self._bench.pause)):
            self._note("backup", "a new plan as the model changes", f"only after {wait}")
        return list(self._found.values())

    def _other_parts(self) -> None:
        stages = [self._law, self._reward, self._backup, self._unknown_value, self._bonus]
        stages += [self._episode_ends] * self._episodes + [self._factors] * (not self._flat)
        for stage in [*stages, self._ranking, self._below_zero]:
            with suppress(Unanswered):  # A subject that breaks down on one kind of model may take the others.
                stage()

    def _note(self, part: Part, paper: str, measured: str) -> None:
        self._found.setdefault(part, Finding(part, paper, measured))
        self._bench.surprises += self._bench.asked[-2:]

    def _sound(self, *parts: Part) -> bool:
        return not any(part in self._found or part in self._hidden for part in parts)

    def _full(self, m: Sequence[int]) -> int:
        """Enough samples for the subject to know a pair."""
        return max(m) if self._sound("known") and not self._late else 2 * max(m) + self._late

    def _gauge(
        self, first: str, second: str, *spokes: Spoke, m: tuple[int, ...] = (1,), **more: Any
    ) -> Gauge:
        """Each action's samples are repeated until there are enough."""
        full = self._full(m)
        first, second = (own * -(-full // len(own)) if own else "" for own in (first, second))
        return Gauge(first, second, spokes or (_POOR,), m, visits=full, **more)

    def _follows_rewards(self, gauge: Gauge) -> bool:
        """Whether it takes the better paid of two actions that are otherwise alike."""
        return self._bench.reads(gauge, 0, Fraction(1, 16))

    # The choice.

    def _share_of_best(self, best: int, gap: Fraction, questions: int) -> float:
        return self._share_among(
            [Fraction(5, 16) + gap * (each == best) for each in range(_ACTIONS)], questions
        )

    def _share_among(self, paid: Sequence[Fraction], questions: int) -> float:
        """How often it takes the best paid action of a single state."""
        rewards, best = tuple(str(each * self._bench.zoom) for each in paid), paid.index(max(paid))
        moves = " ".join(f"{step % _ACTIONS}0" for step in range(_ACTIONS * _MOST_SAMPLES + questions))
        beta, span = tuple(map(str, self._bench.faint([1]))), (0, self._bench.zoom)
        scenario = Scenario("1/2", (1,), beta, 1, (), (rewards,), False, False, moves, span=span)
        share = self._bench.choices(scenario)[-questions:].count(best) / questions
        self._bench.surprises += self._bench.asked[-1:] * (share < 1)
        return share

    def _choice(self) -> bool:
        """Whether its choices can be read at all. One state, where one action pays far more than the others."""
        shares = [self._share_of_best(best, HALF, _QUESTIONS) for best in range(_ACTIONS)]
        share = sum(shares) / _ACTIONS
        self._heeds_rewards = share == 1
        if share == 1 or 0.15 < share < 0.33:  # One in four is a tie, which is not the choice's doing.
            return True
        self._note("choice", _GREEDY, f"the best of {_ACTIONS} known actions in {share:.1%} of its choices")
        self._bench.votes = 5
        return min(shares) > 0.85 and self._share_of_best(1, 2 * MARGIN, _QUESTIONS) > 0.85

    def _ranking(self) -> None:
        """Whether it finds the best action where the others differ too."""
        for ranks in ((0, 3, 2, 1), (1, 2, 3, 0), (1, 0, 3, 2), (2, 3, 0, 1)):
            if not self._found and self._share_among([Fraction(rank, 4) for rank in ranks], _ACTIONS) < 1:
                paid = ", ".join(f"{rank / 4:g}" for rank in ranks)
                self._note("choice", _GREEDY, f"not the best of known actions that pay {paid}")

    def _calibrate(self) -> bool:
        """Find what it takes for the subject to act on what it has seen."""
        bench = self._bench
        pauses = [bench.pause, *[_TRUNCATION, _TERMINATION] * self._episodes, _IDLE]
        for self._late in (0, 2, _MOST_SAMPLES):
            for bench.pause in pauses:
                alike = self._gauge("2", "2")
                # Scripts of several lengths, as it may plan only at every so many steps.
                gauges = (replace(alike, visits=alike.visits + more) for more in range(6))
                if all(map(self._follows_rewards, gauges)):
                    return True
        self._late, bench.pause = 2, pauses[0]
        if self._heeds_rewards:
            if any(self._share_of_best(best, Fraction(1, 32), _ACTIONS) < 1 for best in range(_ACTIONS)):
                return True  # It is only blunt, which the next gauge looks into.
            repeated = (self._gauge("2", "2", swapped=swapped) for swapped in (False, True) * 3)
            if all(bench.reads(gauge, 0, Fraction(1)) for gauge in repeated):
                self._note("backup", "actions that lead to one state get one value from it", "they get two")
                return False
        untried = [self._gauge("", "2", swapped=swapped) for swapped in (False, True)] * 3
        if len({bench.prefers_first(gauge, Fraction(0)) for gauge in untried}) == 1:
            self._note(
                "reward", "R(s, a)", "of two known actions that lead alike, it does not take the better paid"
            )
        else:
            self._note("known", self._known_rule(1), "no pair is told from an untried one")
        return False

    def _resolution(self) -> bool:
        """Whether it tells close values apart."""
        gauges = [self._gauge("2", "2", level=Fraction(level, 100)) for level in (18, 31, 57, 72)]
        if all(self._bench.reads(gauge, 0) for gauge in gauges):
            return True
        self._bench.surprises += self._bench.asked[-2:]
        # The same small gap, made by the discount out of rewards that no rounding changes.
        ahead = self._gauge("2", "3", Spoke(1, 1), _POOR, gamma=MARGIN, level=Fraction(0))
        if all(
            self._bench.prefers_first(replace(ahead, swapped=each), Fraction(0)) for each in (False, True) * 3
        ):
            self._note("reward", "R(s, a)", f"rewards {float(MARGIN):.2g} apart are not put in order")
        else:
            self._note("choice", _GREEDY, f"an action that is worse by {float(MARGIN):.2g} is taken too")
        return False

    # When a pair is known.

    def _known_rule(self, *m: int) -> str:
        needed = max(m) if self._algorithm is FRmax else 1
        return f"a pair's estimate is used from sample {needed}, at m = {', '.join(map(str, m))}"

    def _threshold(self, *m: int) -> None:
        needed, most = max(m) if self._algorithm is FRmax else 1, 2 * max(m) + self._late
        gauge = Gauge("", "2" * (max(m) + 1 + self._late), m=m)

        def is_known(samples: int) -> bool:
            # At one level, a wrong value for unknown pairs could happen to lie between the two actions'.
            levels = (replace(gauge, first="2" * samples, level=Fraction(each, 16)) for each in (5, 11))
            return all(map(self._follows_rewards, levels))

        start = len(self._bench.asked)
        if is_known(needed) and (needed == 1 or not is_known(needed - 1)):
            return
        self._bench.surprises += self._bench.asked[start:]
        gauge = replace(gauge, second="2" * most)
        if not is_known(needed) and self._is_told_from_untried(replace(gauge, first="2" * needed)):
            return
        first = next((samples for samples in range(1, most + 1) if is_known(samples)), None)
        if first != needed:
            self._note(
                "known", self._known_rule(*m), f"from sample {first}" if first else f"not by sample {most}"
            )

    def _is_told_from_untried(self, gauge: Gauge) -> bool:
        """Whether the first action is known after all, but valued unlike one with more of the same samples."""
        tried, untried = (self._bench.reading(each) for each in (gauge, replace(gauge, first="")))
        if abs(tried) < _SAME or abs(tried - untried) < _SAME or abs(tried) > REACH - MARGIN:
            return False
        part: Part = "law"
        if self._bench.has_bonus and tried > 0:
            # A bonus is the same wherever the samples lead. Weight given to other states is not.
            richer = self._bench.reading(replace(gauge, spokes=(Spoke(0.5, 0.5),)))
            part = "bonus" if richer > tried - _SAME else "law"
        paper = f"with beta near 0, {len(gauge.first)} like samples give the same Q as {len(gauge.second)}"
        self._note(part, paper, f"a Q that differs by {tried:.2f}")
        return True

    def _last_count(self, m: int) -> None:
        """The sample after which the bonus stands still, whatever its formula."""
        gauges = (Gauge("2" * count, "2" * 3 * m, m=(m,), beta=(_BETA,)) for count in range(1, m + 2))
        last = next((len(gauge.first) for gauge in gauges if self._bench.reads(gauge, 0)), 1)
        # In f-IE, one sample too many is a matter of the law.
        if last not in (1, m) and (last < m or self._algorithm is FIE0):
            self._note("known", f"a component is full at sample {m}, at m = {m}", f"at sample {last}")

    def _known(self) -> None:
        for m in (4, 1, 11):
            if self._sound("known", "law", "bonus"):
                self._threshold(m)
        if self._bench.has_bonus and self._sound("known", "law", "bonus"):
            self._last_count(4)
        # If a tried action ties with an untried one, the choice depends on their order, or on chance.
        gauges = [self._gauge("", "2", swapped=swapped) for swapped in (False, True)] * 3
        if len({self._bench.prefers_first(gauge, Fraction(0)) for gauge in gauges}) > 1:
            self._bench.surprises += self._bench.asked[-len(gauges) :]
            self._note(
                "known", "each pair is known by its own counts", "it waits for the state's other actions"
            )

    # One step ahead.

    def _one_step(self) -> bool:
        """Measure the weight of a certain next state. False if the other gauges cannot be read without it."""
        bench = self._bench
        gauge = self._gauge("2", "3", _RICH, _POOR)
        many = self._gauge("2", "3", _RICH, _POOR, m=(3,))
        first = bench.misreading(gauge, _GAMMA * _GAP)
        reading = _GAMMA * _GAP if first is None else first
        slack = 1 if first is None else 2
        self._discount = reading / _GAP
        if (other := bench.misreading(many, reading, slack=slack)) is not None:
            weights = f"{self._discount / _GAMMA:z.2f} at m = 1, and {other / _GAP / _GAMMA:z.2f} at m = 3"
            self._note("law", "a next state that always followed has weight 1", weights)
            return False
        low = self._gauge("2", "3", Spoke(0.25, 0.25), _POOR, level=Fraction(1, 4))
        if (
            abs(reading) < REACH - MARGIN
            and bench.misreading(low, reading / 3, reach=HALF, slack=slack) is not None
        ):
            self._note(
                "reward", "R(s, a)", "equal differences in reward count for more at one level than another"
            )
            return False
        if first is None:
            return True
        if abs(reading) < _SAME and not bench.prefers_first(self._gauge("", "2"), Fraction(1, 4)):
            self._note("choice", _GREEDY, "the action with the greatest reward, known or not")
        else:
            self._note(
                "backup", f"the next state's value counts {_GAMMA} times", f"{self._discount:z.2f} times"
            )
        return _SAME < reading < REACH - MARGIN

    def _misreading(self, gauge: Gauge, *ahead: float) -> float | None:
        """For a gauge whose actions lead to values that differ by one of `ahead`: the difference measured."""
        accepted = [self._discount * each for each in ahead]
        reading = self._bench.misreading(gauge, *accepted, slack=1 if self._discount == _GAMMA else 2)
        return None if reading is None else reading / self._discount

    def _is_off_scale(self, ahead: float) -> bool:
        """Whether no handicap moved the subject, as when it takes a pair for unknown."""
        return abs(ahead * self._discount) > REACH - MARGIN

    def _law(self) -> None:
        for m, samples in ((5, "23323"), (3, "322"), (3, "233222"), (21, "3" * 15 + "233333")):
            gauge = replace(self._gauge(samples, "3", _RICH, _POOR, m=(m,)))
            # It may keep all its samples, and one that counts wrongly may keep any number.
            sizes = (m, len(gauge.first)) if self._sound("known") else range(1, len(gauge.first) + 1)
            shares = dict.fromkeys(gauge.first[:size].count("2") / size for size in sizes)
            if (ahead := self._misreading(gauge, *(_GAP * share for share in shares))) is None:
                continue
            seen = ", ".join("AB"[each == "3"] for each in gauge.first)
            if self._is_off_scale(ahead):
                self._note("known", self._known_rule(m), f"not after the next states {seen}")
            elif self._only_falls(gauge, ahead):
                self._hidden.add("law")
                paper = f"Q rises when a sample is good, as among the next states {seen}"
                self._note(
                    "backup", paper, "it only falls: a backup never raises Q, or is skipped if it would"
                )
            else:
                paper = f"after the next states {seen} at m = {m}, A has chance {next(iter(shares)):z.2f}"
                self._note("law", paper, f"{ahead / _GAP:z.2f}")
            return

    def _only_falls(self, gauge: Gauge, ahead: float) -> bool:
        """Whether a value that was too low is right once the same samples come with the best first."""
        right = _GAP * gauge.first.count("2") / len(gauge.first)
        if not self._bench.has_bonus or len(gauge.first) != gauge.m[0] or ahead > right:
            return False
        return self._bench.reads(replace(gauge, first="".join(sorted(gauge.first))), self._discount * right)

    def _reward(self) -> None:
        for samples in ("3222", "2333") if self._sound("known") else ():
            gauge = self._gauge(samples, "2", _POOR, _POOR, m=(4,), lucky=3)
            mean = samples.count("3") / 32
            if (reading := self._bench.misreading(gauge, 0, mean)) is not None and abs(reading) < 0.25:
                paper = f"the mean given, or that of the samples, which is {mean:z.3f} above a rival's"
                self._note("reward", paper, f"{reading:z.3f} above")
        # The spoke keeps the values above 0, so that only the rewards are below it.
        costs = self._gauge("2", "2", Spoke(1, 1), span=_WIDE_SPAN, level=Fraction(1, 4))
        if self._sound("backup") and not all(self._follows_rewards(each) for each in [costs] * 3):
            self._note("reward", "R(s, a)", "rewards below 0 are not put in order")
        wide = self._gauge("2", "3", Spoke(0.875, 0.875), Spoke(0.125, 0.125), span=_WIDE_SPAN)
        if (ahead := self._misreading(wide, _GAP)) is not None:
            self._note("reward", "the rewards 1.5 and -1.5 differ by 3", f"by {4 * ahead:z.2f}")

    def _backup(self) -> None:
        for spoke in (Spoke(0.75, 0.25), Spoke(0.25, 0.75)):
            if (ahead := self._misreading(self._gauge("2", "3", spoke, _POOR), _GAP)) is not None:
                paper = "a state whose actions are worth 0.25 and 0.75 more than another's is worth 0.75 more"
                self._note("backup", paper, f"{ahead:z.2f} more")
                return
        if self._discount != _GAMMA:
            return
        chain = Spoke(0, 0, "4"), Spoke(0, 0, "5"), Spoke(0, 0, "6"), Spoke(0, 0, "7"), _RICH, _POOR
        gauge = self._gauge("2", "3", *chain, gamma=Fraction(3, 4), forward=True)
        if (reading := self._bench.misreading(gauge, 0.75**3 * _GAP)) is not None:
            paper = f"a reward just learned, 3 steps ahead, counts {0.75**3:z.2f} times at gamma = 0.75"
            self._note(
                "backup", paper, f"{reading / _GAP:z.2f} times: the planner is cut short, or skips pairs"
            )
            return
        loops = Spoke(113 / 128, 0, stays=True), Spoke(112 / 128, 0, stays=True)
        gauge = self._gauge("3", "2", *loops, gamma=Fraction(63, 64), forward=True)
        if (reading := self._bench.misreading(gauge, -63 / 128, slack=2)) is not None:
            if abs(-128 * reading - 1) < 0.6:  # Yet it has just looked 3 steps ahead.
                self._note("law", "a state that always led to itself does so with chance 1", "0")
                return
            paper = "a reward paid for ever counts 63 times at gamma = 63/64"
            times = "no steady number of" if abs(reading) > REACH - MARGIN else f"{-128 * reading:z.1f}"
            self._note("backup", paper, f"{times} times: the planner is cut short")

    def _below_zero(self) -> None:
        """Known pairs whose values are below 0, and then a Vmax that is."""
        if self._found:
            return
        if not self._follows_rewards(self._gauge("2", "2", span=_LOW_SPAN)):
            self._note(
                "choice", _GREEDY, "not if every Q is below 0: the maximum starts at 0, or Q is cut off there"
            )
            return
        gauge = self._gauge("2", "3", Spoke(0.25, 0.25), _POOR, span=_LOW_SPAN)
        if (ahead := self._misreading(gauge, 0.25)) is not None:
            paper = "a state whose actions are worth 1.25 more than another's is worth 1.25 more, below 0 too"
            self._note("backup", paper, f"{5 * ahead:z.2f} more")
        elif self._bench.pause != _TERMINATION:  # An episode's end would be worth more than this Vmax.
            self._unknown_value_in(*_NEGATIVE_SPAN)

    def _unknown_value(self) -> None:
        for span in ((0, 1), _WIDE_SPAN):
            if self._sound("unknown-value", "reward"):
                self._unknown_value_in(*span)

    def _unknown_value_in(self, low: int, high: int) -> None:
        bench, vmax = self._bench, high / (1 - _GAMMA)
        paper = (
            f"an unknown pair is worth Vmax = {vmax:g}, at gamma = {_GAMMA} and rewards in [{low}, {high}]"
        )

        def worth(m: int) -> float | None:
            """Against an action that loops, or else one step ahead. None if it is Vmax."""
            waits = bench.pause != Bench.pause  # A loop leaves no time for a pause.
            loop = self._gauge("", "2" if waits else "1", m=(m,), span=(low, high))
            if waits:
                if not bench.prefers_first(loop, Fraction(-1)):
                    return float(low)
            elif self._discount <= _GAMMA and self._sound("known"):
                if (reading := bench.misreading(loop, 1, reach=Fraction(1), slack=2)) is not None:
                    return (low + (high - low) * (1 + reading) / 2) / (1 - self._discount)
            elif not bench.prefers_first(self._gauge("", "2", span=(low, high)), Fraction(-1)):
                return float(low) if self._discount <= _GAMMA and low == 0 else None
            if not self._sound("backup"):
                return None
            ahead = self._misreading(self._gauge("0", "2", Spoke(0.75, 0.75), m=(m,), span=(low, high)), 0.25)
            return None if ahead is None else (low + (high - low) * (ahead + 0.75)) / (1 - _GAMMA)

        one, three = worth(1), worth(3)
        values = [vmax if each is None else each for each in (one, three)]
        if abs(values[0] - values[1]) > 4 * _SAME * (high - low):
            ratios = f"an unknown pair seems worth {values[0]:z.2f} at m = 1, and {values[1]:z.2f} at m = 3"
            self._note("reward", f"rewards do not depend on m, so it is always {vmax:g}", ratios)
        elif one is not None and not (one > vmax > 0 and self._blames_rewards(one / vmax, (low, high))):
            self._excess = one - vmax
            floor = low == 0 and one < _SAME
            measured = "0, or less" if floor else f"{one:z.2f}"
            if not floor and self._shows_vmax() is None:
                measured += "; or else the rewards are scaled or shifted, which gives the same actions"
            self._note("unknown-value", paper, measured)

    def _shows_vmax(self) -> bool | None:
        """Whether the Q that it reports for an untried pair is Vmax. None if it reports none."""
        run = self._bench.asked[-1]
        q = next(iter(run.steps())).q
        return None if q is None else math.isclose(q[0], run.case.unknown_value, rel_tol=1e-3)

    def _blames_rewards(self, ratio: float, span: tuple[int, int]) -> bool:
        """Unknown pairs seem `ratio` times too good. Make a finding if it is the rewards that count too little."""
        bench, shown = self._bench, self._shows_vmax()
        if shown is False:
            return False
        patient = self._gauge("0", "2", _RICH, gamma=Fraction(3, 4))
        if abs(ratio - 1 / _GAMMA) < 4 * _SAME and bench.reads(patient, 1 - 0.75 * _GAP, 2 * MARGIN):
            other = (
                ""
                if shown
                else "; or else an unknown pair is worth Vmax / gamma, which gives the same actions"
            )
            self._note("backup", "only the next state's value is discounted", f"the reward is too{other}")
            return True
        bonus = Gauge("2", "2222", m=(16,), beta=(_BETA / 4,))
        if (
            span == _WIDE_SPAN
            and bench.has_bonus
            and bench.reads(bonus, 1 / 32)
            and bench.reads(replace(bonus, span=span), 1 / 8, 2 * MARGIN)
        ):
            self._note("reward", "R(s, a)", "it is divided by the range's width, and beta and Vmax are not")
            return True
        if shown or (bench.has_bonus and bench.reads(bonus, min(ratio / 32, 0.5), 2 * MARGIN)):
            self._note("reward", "R(s, a)", f"about {1 / ratio:.2f} of it, beside Vmax")
            return True
        return False

    # The bonus.

    def _bonus_gap(self, few: int, many: int, m: tuple[int, ...], beta: tuple[Fraction, ...]) -> float | None:
        """The bonus after `few` samples less that after `many`, unless it is the paper's."""

        def bonus(count: int, *, capped: bool) -> float:
            if self._algorithm is FIE0 and count >= max(m):
                return 0
            counts = [min(count, own) if capped else count for own in m]
            return max(float(own) / math.sqrt(each) for own, each in zip(beta, counts, strict=True))

        gaps = dict.fromkeys(bonus(few, capped=each) - bonus(many, capped=each) for each in (True, False))
        gauge = Gauge("2" * few, "2" * many, m=m, beta=beta)
        reading = self._bench.misreading(gauge, *gaps)
        if reading is not None and any(self._bench.reads(replace(gauge, nudged=True), gap) for gap in gaps):
            self._note(
                "backup", "a new plan as a bonus changes", "not always, until another pair is first tried"
            )
        elif reading is not None:
            settings = f"m = {', '.join(map(str, m))} and beta = {', '.join(map(str, beta))}"
            paper = f"from sample {few} to sample {many} the bonus falls by {next(iter(gaps)):z.3f}, at {settings}"
            # Right before m samples and right after them: it is only where they end that is wrong.
            at_m = self._sound("bonus") and many >= max(m) - 1 and self._vanishes(m, beta)
            self._note("known" if at_m else "bonus", paper, f"by {reading:z.3f}")
        return reading

    def _vanishes(self, m: tuple[int, ...], beta: tuple[Fraction, ...]) -> bool:
        gauge = Gauge("2", "2" * (2 * max(m) + 1), m=m, beta=beta)
        return self._algorithm is FIE0 and self._bench.reads(gauge, max(beta))

    def _bonus(self) -> None:
        if not self._bench.has_bonus or not self._sound("known", "reward"):
            return
        cases = [(1, 4, 16), (2, 11, 16)] + [(1, 3, 4), (1, 4, 4), (1, 7, 4)] * self._sound("law")
        if any(self._bonus_gap(few, many, (m,), (_BETA,)) is not None for few, many, m in cases):
            return
        gauge = Gauge("2", "3", (Spoke(0, 0, visits=1), Spoke(0, 0, visits=4)), (16,), (_BETA,))
        if self._sound("backup") and (ahead := self._misreading(gauge, 1 / 8)) is not None:
            self._note("bonus", "a bonus of 0.125 in the next state adds that to its value", f"{ahead:z.3f}")

    # The end of an episode.

    def _episode_ends(self, m: tuple[int, ...] = (1,)) -> None:
        last = Spoke(0.5, 0.5, "E")
        if not self._sound("law", "reward"):
            return
        if not self._follows_rewards(self._gauge("E", "E", m=m)):
            # Either the last reward is lost, or the whole of the last step is.
            untried = [self._gauge("", "E", m=m, swapped=swapped) for swapped in (False, True)] * 3
            if len({self._bench.prefers_first(gauge, Fraction(0)) for gauge in untried}) == 1:
                self._note("reward", "the step that ends an episode is paid", "its reward is not heeded")
            else:
                self._note("known", "a step that ends an episode counts as a sample", "it does not")
            return
        if (ahead := self._misreading(self._gauge("E", "2", last, m=m), -0.5)) is not None:
            worth = (ahead + 0.5) / (1 - self._discount)
            if abs(worth - self._excess) < 4 * _SAME:  # Both stand alike above the rewards.
                self._found.pop("unknown-value", None)
                self._note("reward", "R(s, a)", f"R(s, a) {-worth * (1 - _GAMMA):+.2f}")
                return
            measured = "more" if self._is_off_scale(ahead) else f"{worth:z.2f}"
            self._note(
                "backup", "what follows the end of an episode is worth 0", f"{measured}, where Vmax is 2"
            )
            return
        if len(m) > 1 or not self._sound("known"):
            return
        if (ahead := self._misreading(self._gauge("2EE2E", "E", last, m=(5,)), 0.2)) is not None:
            self._note(
                "law",
                "a pair that ended 3 episodes in 5 goes on with chance 0.40",
                f"{2 * ahead:z.2f}, {_LAW_OR_BACKUP}",
            )
        cut = self._gauge("2", "3", _RICH, _POOR, m=(2,), truncated=True)
        if (ahead := self._misreading(cut, _GAP)) is not None:
            if self._follows_rewards(replace(cut, second="22")) or abs(ahead) < 1.25:
                self._note(
                    "law",
                    "a truncated step leads to its next state",
                    f"it is given another value, {_LAW_OR_BACKUP}",
                )
            else:
                self._note("known", "a truncation changes no count", "samples are lost at a truncation")

    # Factors.

    def _factors(self) -> None:
        if not self._sound("known", "reward"):
            return
        if self._sound("law"):
            # The spokes are the states (1, 0), (1, 1), (2, 0) and (2, 1).
            spokes = _POOR, _RICH, _POOR, Spoke(0.25, 0.25)
            for m, samples, value in (((1, 1), "3", _GAP), ((3, 3), "255", _GAP * 2 / 9 + 1 / 9)):
                if (ahead := self._misreading(self._gauge(samples, "4", *spokes, m=m), value)) is not None:
                    paper = f"the product of the factors' frequencies, here giving a value of {value:z.2f}"
                    self._note("law", paper, "another" if self._is_off_scale(ahead) else f"{ahead:z.2f}")
                    return
        for m in ((2, 4), (4, 2)) if self._sound("law") else ():
            self._threshold(*m)
        self._sharing()
        if self._sound("known", "law") and self._bench.has_bonus:
            for beta in ((_BETA, _BETA / 2), (_BETA / 2, _BETA)) if self._sound("bonus", "reward") else ():
                self._bonus_gap(1, 4, (16, 16), beta)
            for m in ((2, 5), (5, 2)) if self._sound("bonus", "reward") else ():
                self._bonus_gap(1, 4, m, (_BETA, _BETA))
        if self._sound("known", "law"):
            # Each factor keeps its own number of samples, unless it keeps them all.
            gauge = self._gauge("3524", "4", _POOR, _RICH, _POOR, _POOR, m=(4, 2))
            if (ahead := self._misreading(gauge, _GAP / 2, _GAP / 4)) is not None:
                self._note(
                    "law",
                    "each factor keeps its own m_i samples, giving a chance of 0.50",
                    f"{ahead / _GAP:z.2f}",
                )
        if self._episodes and self._sound("known", "backup"):
            self._episode_ends((1, 1))

    def _sharing(self) -> None:
        """Both factors depend on the action alone, so what is learned in one state holds in all."""
        if self._bench.pause != Bench.pause or not self._sound("backup"):
            return
        beta = tuple(map(str, self._bench.faint([1, 1])))
        for best in (0, 1) * 2:
            rewards = (("1/2", "1/4")[:: -1 if best else 1],) * 4
            scenario = Scenario(
                "1/2", (2, 2), beta, 4, (("a",),) * 2, rewards, False, False, "00 10 00 10 00 03 00"
            )
            if self._bench.choices(scenario)[-1] != best and self._sound("choice"):
                self._note(
                    "known",
                    "pairs that share their components are known together",
                    "each needs its own visits",
                )
