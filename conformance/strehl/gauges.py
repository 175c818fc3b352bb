"""Reading a difference of two Q values off a subject's actions alone.

A gauge is a tiny model. From `HOME` the script goes to `SCALES`, a state with two actions, each of which leads
to some *spokes*, states that pay a reward and lead home. Whatever the two actions have in common cancels, so a
gauge isolates one part of the algorithm. The second action is paid a *handicap* more than the first, and the
handicap at which the subject changes its choice is how much more it thinks that the first is otherwise worth.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from pacmdp.conformance.judge import Run
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.strehl.scenarios import Scenario

HOME, SCALES = 0, 1
HALF = Fraction(1, 2)
MARGIN = Fraction(1, 256)
REACH = Fraction(3, 4)
# So small that no mistake in the bonus reaches another part's gauge.
FAINT_BETA = Fraction(1, 8192)
_FACTOR_SIZES = (3, 2)


class Spoke(NamedTuple):
    """The rewards of a state's two actions, and where they lead. With `stays`, the first loops instead.

    visits: how often each action is taught, if not as often as in the other spokes.
    """

    first: float
    second: float
    to: str = "0"
    stays: bool = False
    visits: int | None = None


@dataclass(frozen=True)
class Gauge:
    """States are digits, the spokes from 2, and "E" is the end of the episode. Rewards are shares of `span`.

    first, second: where each sample of the two actions leads.
    m, beta: one for each factor. visits: how often each action of a spoke is taught.
    level: the mean of the two actions' rewards. swapped: they trade their indices.
    forward: the spokes are taught last, so that their values must travel back.
    truncated: the episode is cut short at each sample of the first action. lucky: a spoke that pays 1/8 on entry.
    pause: moves at home just before the question. nudged: one more pair becomes known before those.
    """

    first: str
    second: str
    spokes: tuple[Spoke, ...] = (Spoke(0, 0),)
    m: tuple[int, ...] = (1,)
    beta: tuple[Fraction, ...] = ()
    visits: int = 1
    gamma: Fraction = HALF
    level: Fraction = HALF
    span: tuple[int, int] = (0, 1)
    swapped: bool = False
    forward: bool = False
    truncated: bool = False
    lucky: int = 0
    pause: str = ""
    nudged: bool = False

    def scenario(self, handicap: Fraction) -> Scenario:
        """Its last step asks the question."""
        moves, factored = " ".join(self._moves()), len(self.m) > 1
        states = _FACTOR_SIZES[0] * _FACTOR_SIZES[1] if factored else 2 + len(self.spokes) + ("E" in moves)
        paid = [self.level - handicap / 2, self.level + handicap / 2][:: -1 if self.swapped else 1]
        shares: list[Sequence[float | Fraction]] = [(0, 0), paid, *(spoke[:2] for spoke in self.spokes)]
        low, high = self.span
        return Scenario(
            gamma=str(self.gamma),
            m=self.m,
            beta=tuple(str(beta * (high - low)) for beta in self.beta),
            states=states,
            parents=(("x", "y", "a"),) * 2 * factored,
            rewards=tuple(tuple(str(low + Fraction(own) * (high - low)) for own in row) for row in shares),
            ends="E" in moves,
            noisy=bool(self.lucky),
            moves=moves.replace("E", str(states - 1)),
            sizes=_FACTOR_SIZES,
            lucky=self.lucky,
            span=self.span,
        )

    def _moves(self) -> Iterator[str]:
        # Home's second action is left untried, which fixes its value, unless that would lure from a loop.
        closed = any(spoke.stays for spoke in self.spokes)
        yield from ["00", "10"][: 1 + closed] * self.visits
        lessons = [self._teach_spoke(2 + place) for place in reversed(range(len(self.spokes)))]
        lessons.append(self._teach_scales())
        for lesson in reversed(lessons) if self.forward else lessons:
            yield from lesson
        # An action that loops leaves the script at the scales.
        if not self.second.endswith(str(SCALES)):
            yield from [*["10"] * self.nudged, *self.pause.split(), "01"]
        else:
            yield from [f"{int(not self.swapped)}1"] * 2
        yield "00"

    def _teach_spoke(self, state: int) -> Iterator[str]:
        spoke = self.spokes[state - 2]
        for _ in range(spoke.visits or self.visits):
            for action in (0, 1):
                to = str(state) if spoke.stays and action == 0 else spoke.to
                yield from [f"0{state}", f"{action}{to}", *self._way_home(to)]

    def _teach_scales(self) -> Iterator[str]:
        at_scales = False
        for place, samples in enumerate((self.first, self.second)):
            cut = self.truncated and place == 0
            for to in samples:
                yield from ["01"] * (not at_scales)
                yield f"{place ^ self.swapped}{to}" + "!" * cut
                at_scales = to == str(SCALES)
                yield from () if cut or at_scales else self._way_home(to)

    def _way_home(self, state: str) -> Iterator[str]:
        while state not in (str(HOME), "E"):
            spoke = self.spokes[int(state) - 2]
            yield f"{int(spoke.stays)}{spoke.to}"
            state = spoke.to


class Unanswered(Exception):
    """The subject broke down before a gauge could be read."""


@lru_cache(maxsize=1024)
def _probe(scenario: Scenario) -> Probe:
    return scenario.probe("gauge")


@dataclass
class Bench:
    """Puts gauges to one subject.

    tolerance: how far from the best a chosen action may be, given the discount.
    zoom: multiplies every reward. pause: what the subject needs before its plan is up to date.
    votes: how often each question is put, for a subject that sometimes chooses at random.
    asked: every run so far. surprises: those of the gauges that did not read as the paper says.
    """

    ask: Callable[[Probe], Run]
    has_bonus: bool
    tolerance: Callable[[Fraction], Fraction]
    zoom: int = 1
    pause: str = "00 00"
    votes: int = 1
    asked: list[Run] = field(default_factory=list)
    surprises: list[Run] = field(default_factory=list)

    def choices(self, scenario: Scenario) -> list[int]:
        """What the subject chooses at each step."""
        probe = _probe(scenario)
        self.asked.append(self.ask(probe))
        choices = [step.choice for step in self.asked[-1].steps()]
        if len(choices) < len(probe.script):
            raise Unanswered
        return choices

    def faint(self, m: Sequence[int]) -> tuple[Fraction, ...]:
        """A beta for each factor that changes nothing, if the algorithm has one."""
        return (FAINT_BETA,) * len(m) * self.has_bonus

    def prefers_first(self, gauge: Gauge, handicap: Fraction) -> bool:
        """Whether it takes the first action although the second is paid `handicap` more."""
        low, high = gauge.span
        prompt = gauge.forward and set(self.pause.split()) == {"00"}
        scenario = replace(
            gauge,
            beta=gauge.beta or self.faint(gauge.m),
            pause="" if prompt else self.pause,
            span=(low * self.zoom, high * self.zoom),
        ).scenario(handicap)
        ayes = Counter[bool]()
        while max(ayes.values(), default=0) <= self.votes // 2:
            # A later start, since a subject that seeds itself would repeat its draws.
            delayed = replace(scenario, moves="00 " * ayes.total() + scenario.moves)
            ayes[self.choices(delayed)[-1] == gauge.swapped] += 1
        return ayes[True] > ayes[False]

    def margin(self, gauge: Gauge) -> Fraction:
        """How near to the paper's a reading must be."""
        return min(max(MARGIN, 2 * self.tolerance(gauge.gamma)), REACH / 4)

    def reads(self, gauge: Gauge, value: float | Fraction, margin: Fraction | None = None) -> bool:
        """Whether the subject changes its choice within `margin` of the handicap `value`."""
        centre, margin = Fraction(round(value * 4096), 4096), margin or self.margin(gauge)
        reach = 2 * min(gauge.level, 1 - gauge.level)
        return self.prefers_first(gauge, max(centre - margin, -reach)) and (
            centre + margin > reach or not self.prefers_first(gauge, centre + margin)
        )

    def reading(self, gauge: Gauge, reach: Fraction = REACH) -> float:
        """The handicap at which the subject changes its choice, by bisection."""
        low, high = -reach, reach
        while high - low > MARGIN:
            middle = (low + high) / 2
            low, high = (middle, high) if self.prefers_first(gauge, middle) else (low, middle)
        return float(low + high) / 2

    def misreading(
        self, gauge: Gauge, *accepted: float, reach: Fraction = REACH, slack: int = 1
    ) -> float | None:
        """None if the gauge reads as one of the `accepted` values, and else its reading."""
        start = len(self.asked)
        if any(self.reads(gauge, value, slack * self.margin(gauge)) for value in accepted):
            return None
        reading = self.reading(gauge, reach)
        self.surprises += self.asked[start:]
        return reading
