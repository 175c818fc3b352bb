"""Small families with scripts: crafted ones, on which each fault must choose a forbidden action, and random ones.

In most crafted probes, the agent flips a coin of unknown bias that pays on heads, or rests for a sure reward. It
should flip for just as long as a good bias is plausible, so its action shows the step at which that one is
eliminated. Random probes shrink towards one state, one parameter and few steps.
"""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.pel.gauges import GAUGES, IMPOSSIBLE, bracket
from pacmdp.conformance.pel.tracker import EMPTIED, PelTracker
from pacmdp.conformance.probe import Probe
from pacmdp.reference.algorithms.pel import DPEL, PEL, EliminationAlgorithm
from pacmdp.reference.step import Step

# The names of the probes in which every step is equally likely under all parameters begin with this.
NO_EVIDENCE = "no-evidence"
_FAMILIES = 10
_LOW, _SHRINKING, _LIKELIEST = "threshold-without-3", "shrinking-threshold", "likeliest-parameter"

# Under these, tails multiply the ratio by 7/4: 1.75, 3.06, 5.36, 9.38, 16.4, 28.7, 50.3.
_BIASES = "0.3, 0.6"

_COIN = """\
discount = 0.5
reward = [
  { when = { do = "rest" }, value = 0.45 },
  { when = { do = "flip", "heads'" = true }, value = 1 },
]

[parameters]
bias = { values = [BIASES] }

[state]
heads = "bool"

[actions]
do = ["rest", "flip"]

[next]
heads = [{ when = { do = "flip" }, p = "bias" }]
"""

_SLOT_MACHINE = """\
discount = 0.5
reward = [{ when = { do = "rest" }, value = 0.5 }, { when = { win = true }, value = 1 }]

[parameters]
chance = { values = [0.1, 0.9] }

[state]
place = ["here"]

[actions]
do = ["rest", "play"]

[coupling.win]
values = "bool"
rules = [{ when = { do = "play" }, p = "chance" }, { set = false }]

[next]
"""

# "left" is optimistic on the left, and on average. On the right it rests, where "right" is optimistic and plays.
_TWO_ROOMS = """\
discount = 0.25
reward = [{ when = { do = "rest" }, value = 0.5 }, { when = { win = true }, value = 1 }]

[parameters]
lucky = { values = ["left", "right"] }

[state]
room = ["left", "right"]

[actions]
do = ["rest", "play"]

[coupling.win]
values = "bool"
rules = [
  { when = { do = "rest" }, set = false },
  { when = { room = "left", lucky = "left" }, p = 0.95 },
  { when = { room = "right", lucky = "right" }, p = 0.8 },
  { p = 0.1 },
]

[next]
room = [{ when = { room = "left" }, set = "right" }, { set = "left" }]
"""

# Running pays more than resting, so only the end of the episode counts against it.
_FRAGILE_MACHINE = """\
discount = 0.9
reward = [{ when = { do = "rest" }, value = 0.45 }, { when = { do = "run" }, value = 1 }]
terminal = [{ when = { "broken'" = true } }]

[parameters]
risk = { values = [0.05, 0.5] }

[state]
broken = "bool"

[actions]
do = ["rest", "run"]

[next]
broken = [{ when = { do = "run" }, p = "risk" }, { set = false }]
"""

_TWO_COINS = f"""\
discount = 0.5
reward = [
  {{ when = {{ do = "rest" }}, value = 0.4 }},
  {{ when = {{ do = "gold", "heads'" = true }}, value = 1 }},
  {{ when = {{ do = "silver", "heads'" = true }}, value = "5/6" }},
]

[parameters]
gold_bias = {{ values = [{_BIASES}] }}
silver_bias = {{ values = [{_BIASES}] }}

[state]
heads = "bool"

[actions]
do = ["rest", "gold", "silver"]

[next]
heads = [{{ when = {{ do = "gold" }}, p = "gold_bias" }}, {{ when = {{ do = "silver" }}, p = "silver_bias" }}]
"""

_THREE_COINS = f"""\
discount = 0.5
reward = [
  {{ when = {{ do = "rest" }}, value = 0.45 }},
  {{ when = {{ do = "flip" }}, per = ["a'", "b'", "c'"], value = "1/3" }},
]

[parameters]
a_bias = {{ values = [{_BIASES}] }}
b_bias = {{ values = [{_BIASES}] }}
c_bias = {{ values = [{_BIASES}] }}

[state]
a = "bool"
b = "bool"
c = "bool"

[actions]
do = ["rest", "flip"]

[next]
a = [{{ when = {{ do = "flip" }}, p = "a_bias" }}]
b = [{{ when = {{ do = "flip" }}, p = "b_bias" }}]
c = [{{ when = {{ do = "flip" }}, p = "c_bias" }}]
"""


def _flips(sides: str, action: int = 1) -> tuple[Step, ...]:
    """Steps from tails, for a text of H and T."""
    heads = [int(side == "H") for side in "T" + sides]
    return tuple(Step(before, action, Fraction(after), after) for before, after in pairwise(heads))


def _coin(name: str, biases: str, sides: str, delta: str, catches: Sequence[str] = ()) -> Probe:
    return Probe(name, _COIN.replace("BIASES", biases), _flips(sides), tuple(catches), delta=Fraction(delta))


@cache
def crafted(algorithm: type[EliminationAlgorithm]) -> tuple[Probe, ...]:
    """The probes for PEL or D-PEL, smallest first."""
    half, quarter, tenth = Fraction(1, 2), Fraction(1, 4), Fraction(1, 10)
    decomposed = algorithm.decomposed
    too_high = ("pel-threshold",) if decomposed else ()
    probes = [
        _coin("unlikely-but-plausible", _BIASES, "TT", "1/10", [_LIKELIEST]),
        Probe(
            "optimism-by-state",
            _TWO_ROOMS,
            (Step(0, 0, half, 1), Step(1, 0, half, 0)),
            ("frozen-parameter",),
            delta=tenth,
        ),
        _coin("impossible-outcome", "0.3, 1", "TT", "1/10"),
        # The ratio is 6 after one step, and so is the threshold.
        _coin("exact-tie", '"1/7", "6/7"', "TTT", "1/2", ["eliminates-on-tie"]),
        Probe(
            "evidence-in-rewards", _SLOT_MACHINE, _flips("TTT"), ("reward-ignored", _LIKELIEST), delta=tenth
        ),
        Probe(
            "evidence-in-termination",
            _FRAGILE_MACHINE,
            (Step(0, 1, Fraction(1), 1, terminated=True),) * 3,
            (_LIKELIEST,),
            delta=Fraction(1, 20),
        ),
        # Between them, these two hold the threshold to within about 5% on each side: 30 keeps 28.7, and 27 does not.
        _coin("just-below-the-threshold", _BIASES, "T" * 8, "1/10", [_LOW, _LIKELIEST]),
        _coin("just-above-the-threshold", _BIASES, "T" * 6 + "HHH", "1/9", [_LIKELIEST]),
        # The first tails rule out the bias 1. The threshold stays at 24, and does not fall to 12.
        _coin(
            "threshold-after-an-elimination", f"{_BIASES}, 1", "T" * 7, "1/4", [_LOW, _SHRINKING, _LIKELIEST]
        ),
        # D-PEL's thresholds are 36 and 24 on these two, and PEL's are 84 and 36.
        Probe(
            "three-coins-at-once",
            _THREE_COINS,
            _flips("T" * 9),
            (_LOW, _LIKELIEST, *too_high) if decomposed else (_LIKELIEST,),
            delta=quarter,
        ),
        Probe(
            "two-coins-in-turn",
            _TWO_COINS,
            _flips("T" * 7) + _flips("T" * 8, action=2),
            (_LOW, _SHRINKING, _LIKELIEST, *too_high),
            delta=quarter,
        ),
    ]
    probes += [*_planning_probes(), *map(without_evidence, range(_FAMILIES)), IMPOSSIBLE.probe(1, "look")]
    for gauge in GAUGES:
        probes += bracket(gauge, float(gauge.threshold(decomposed=decomposed)))
    return tuple(sorted(probes, key=lambda probe: len(probe.script)))


_CHANCES = ("1/2", "1/4", "3/4", "1/10", "9/10")
_VALUES = st.builds(
    lambda low, high, more: [low, high, *more],
    st.sampled_from(("1/3", "1/4", "1/10", "2/5")),
    st.sampled_from(("2/3", "3/4", "9/10", "3/5")),
    st.sampled_from(((), ("1/2",), ("1",), ("0",), ("4/5",), ("1/5", "19/20"))),
)
_SURE = ("1/2", "9/20", "11/20")
_GAMBLES = (("0", "1"), ("0", "9/10"), ("1", "0"), ("1/10", "1"))
_DELTAS = ("1/2", "9/10", "1/5", "1/10")
_DISCOUNTS = ("1/2", "9/10", "1/4")
_MAX_PARAMETERS = {PEL: 2, DPEL: 3}


class _Pair(NamedTuple):
    """A chance is a fraction, or the name of a parameter.

    win: the chance of the second payment.
    move: the chance of the second target.
    """

    win: str
    payments: tuple[str, str]
    move: str
    targets: tuple[int, int]


class _Run(NamedTuple):
    """Some steps that force the same action and the same two draws."""

    action: int
    wins: bool
    moves: bool
    length: int


def _sure(payment: str, target: int) -> _Pair:
    return _Pair("1/2", (payment, payment), "1/2", (target, target))


def _walk(
    name: str,
    discount: str,
    parameters: Sequence[Sequence[str]],
    pairs: Sequence[Sequence[_Pair]],
    end: int | None = None,
) -> Probe:
    """The script keeps to action 0, which must not depend on a parameter."""
    script = _script([_Run(0, False, False, 2 * len(pairs))], pairs, end)
    source = _source(discount, parameters, pairs, end)
    return Probe(f"{NO_EVIDENCE}-{name}", source, script, delta=Fraction(1, 10))


def _planning_probes() -> list[Probe]:
    chances = [["1/10", "9/10"]]

    def gamble(payments: tuple[str, str], target: int) -> _Pair:
        return _Pair("theta0", payments, "1/2", (target, target))

    def patience(name: str, later: str) -> Probe:
        """1 now and then 1/2 for ever, or nothing now and then `later`. They are 0.02 apart in value."""
        ends = [[_sure(paid, state), gamble(("0", "1/4"), state)] for state, paid in ((1, "1/2"), (2, later))]
        return _walk(name, "99/100", chances, [[_sure("1", 1), _sure("0", 2)], *ends])

    # Each of two gambles in a row is good under some parameter, but no parameter makes both good.
    in_a_row = [[_sure("7/10", 0), gamble(("0", "1"), 1)], [_sure("0", 0), gamble(("1", "0"), 0)]]
    # The end would be worth having, if the episode went on from there.
    rich_end = [[_sure("3/5", 0), gamble(("0", "1"), 1)], [_sure("1", 1), _sure("1", 1)]]
    # Each action is best under one parameter, and one of the two promises a little more.
    close_calls = [
        [[_sure("0", 0), gamble(("0", first), 0), gamble((second, "0"), 0)]]
        for first, second in (("9/10", "451/500"), ("451/500", "9/10"))
    ]
    # Every value is below 0, so a maximum that starts at 0 is wrong: over next actions, or over parameters.
    costs_ahead = [[_sure("-1/8", 1), _sure("-1/4", 0)], [_sure("-1", 0), gamble(("-1", "-3/4"), 0)]]
    costly_bets = [
        [[_sure("-1", 0), gamble(("-1", first), 0), gamble((second, "-1"), 0)]]
        for first, second in (("-1/4", "-1/2"), ("-1/2", "-1/4"))
    ]
    return [
        _walk("costs-ahead", "1/2", chances, costs_ahead),
        *(_walk(f"costly-bets-{place}", "1/2", chances, pairs) for place, pairs in enumerate(costly_bets, 1)),
        *(_walk(f"close-call-{place}", "1/2", chances, pairs) for place, pairs in enumerate(close_calls, 1)),
        patience("patience", "5103/10000"),
        patience("impatience", "5099/10000"),
        _walk("one-parameter-throughout", "9/10", chances, in_a_row),
        _walk("nothing-after-the-end", "1/2", chances, rich_end, end=1),
    ]


@cache
def without_evidence(seed: int) -> Probe:
    """A random family of two components, in which the script goes round the states and learns nothing."""
    choose, states = random.Random(seed).choice, range(4)

    def gamble() -> _Pair:
        win, move = choose([("theta0", "theta1"), ("theta1", "theta0"), ("theta0", "1"), ("theta1", "1")])
        targets = choose([(stay, go) for stay in states for go in states if move != "1" or stay == go])
        return _Pair(win, choose([("0", "1"), ("1", "0"), ("0", "3/4"), ("3/4", "0")]), move, targets)

    pairs = [[_sure(choose(_SURE), (state + 1) % len(states)), gamble(), gamble()] for state in states]
    parameters = [["1/10", "9/10"], ["4/5", "1/20", "1/2"]]
    return _walk(str(seed), choose(("1/4", "1/2", "3/4")), parameters, pairs)


@st.composite
def random_probes(draw: st.DrawFn, algorithm: type[EliminationAlgorithm]) -> Probe:
    """Probes for PEL or D-PEL. No script empties a list, whichever side of a tie is taken."""
    # Indices are drawn from a fixed range and wrapped, so that a size can shrink without spoiling them.
    states, actions = draw(st.integers(1, 3)), draw(st.integers(2, 3))
    parameters = draw(st.lists(_VALUES, min_size=1, max_size=_MAX_PARAMETERS[algorithm]))
    unknown = st.integers(0, 2).map(lambda index: f"theta{index % len(parameters)}")
    known, target = st.sampled_from(_CHANCES), st.integers(0, 2).map(lambda state: state % states)
    moves = unknown | known, st.tuples(target, target)
    # A sure payment against gambles that may be better or worse, so that eliminations change the action.
    sure = st.builds(_Pair, st.just("1/2"), st.sampled_from(_SURE).map(lambda paid: (paid, paid)), *moves)
    gamble = st.builds(_Pair, unknown, st.sampled_from(_GAMBLES), *moves)
    pairs = [[draw(gamble if action else sure) for action in range(actions)] for _ in range(states)]
    end = states - 1 if draw(st.booleans()) and states > 1 else None
    source = _source(draw(st.sampled_from(_DISCOUNTS)), parameters, pairs, end)
    delta = Fraction(draw(st.sampled_from(_DELTAS)))
    action = st.sampled_from((1, 2, 0)).map(lambda own: min(own, actions - 1))
    run = st.builds(_Run, action, st.booleans(), st.booleans(), st.integers(1, 8))
    script = _script(draw(st.lists(run, min_size=2, max_size=8)), pairs, end)
    probe = Probe("random", source, script, delta=delta)
    has_zeros = any({"0", "1"}.intersection(values) for values in parameters)
    return _without_emptying(probe, algorithm) if has_zeros else probe


def _source(
    discount: str, parameters: Sequence[Sequence[str]], pairs: Sequence[Sequence[_Pair]], end: int | None
) -> str:
    rewards, wins, moves = [], [], []
    for state, row in enumerate(pairs):
        for action, pair in enumerate(row):
            when, (stay, go) = f"s = {state}, a = {action}", pair.targets
            rewards += [
                f'{{ when = {{ {when}, win = {win} }}, value = "{payment}" }}'
                for win, payment in zip(("false", "true"), pair.payments, strict=True)
                if payment != "0"
            ]
            wins.append(f'{{ when = {{ {when} }}, p = "{pair.win}" }}')
            law = f"set = {go}" if stay == go else f'dist = {{ {go} = "{pair.move}", {stay} = "rest" }}'
            moves.append(f"{{ when = {{ {when} }}, {law} }}")
    lines = [f'discount = "{discount}"', f"reward = {_array(rewards)}"]
    if end is not None:
        lines.append(f"""terminal = [{{ when = {{ "s'" = {end} }} }}]""")
    lines.append("\n[parameters]")
    lines += [f"theta{i} = {{ values = {json.dumps(own)} }}" for i, own in enumerate(parameters)]
    lines += [
        f"\n[state]\ns = {{ min = 0, max = {len(pairs) - 1} }}",
        f"\n[actions]\na = {{ min = 0, max = {len(pairs[0]) - 1} }}",
        f'\n[coupling.win]\nvalues = "bool"\nrules = {_array(wins)}',
        f"\n[next]\ns = {_array(moves)}\n",
    ]
    return "\n".join(lines)


def _array(items: Sequence[str]) -> str:
    return "[\n" + "".join(f"  {item},\n" for item in items) + "]"


def _script(runs: Sequence[_Run], pairs: Sequence[Sequence[_Pair]], end: int | None) -> tuple[Step, ...]:
    steps, state = [], 0
    for run in runs:
        for _ in range(run.length):
            pair = pairs[state][run.action]
            reward, after = Fraction(pair.payments[run.wins]), pair.targets[run.moves]
            steps.append(Step(state, run.action, reward, after, after == end, coupling=int(run.wins)))
            state = 0 if after == end else after
    return tuple(steps)


def _without_emptying(probe: Probe, algorithm: type[EliminationAlgorithm]) -> Probe:
    """The probe, up to the first step that may empty a list."""
    tracker = PelTracker(probe.case(algorithm, Allowance()))
    for count, step in enumerate(probe.script):
        tracker.observe(step)
        if EMPTIED in tracker.exercised():
            assume(count > 0)
            return replace(probe, script=probe.script[:count])
    return probe
