"""Small families with scripts, on which each fault of PEL and D-PEL must choose a forbidden action.

In most, the agent flips a coin of unknown bias that pays on heads, or rests for a sure reward. It should flip
for just as long as a good bias is plausible, so its action shows the step at which that one is eliminated.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

from pacmdp.conformance.probe import Probe
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.step import Step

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
    return tuple(sorted(probes, key=lambda probe: len(probe.script)))
