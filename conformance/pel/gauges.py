"""Gauges: probes that show, from actions alone, the likelihood ratio at which a subject drops a parameter.

The subject may rest for a sure reward, or bet. Betting is better only under a good parameter, so an optimist
bets just while a good one is plausible. The script never bets: it forces looks, whose results are evidence
against the good parameter by a ratio that we choose. The last action shows whether that ratio was enough.
In the paper the answer is the threshold, however the evidence comes. Each gauge varies one thing.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from pacmdp.conformance.findings import Part
from pacmdp.conformance.probe import Probe
from pacmdp.reference.agents.pel import threshold
from pacmdp.reference.step import Step

REST, BET = 0, 1
MARGIN = 1.02

_HALF, _RARE = Fraction(1, 2), Fraction(1, 10**6)
_OTHER_VALUES = ("1/1000000", "1/500000", "1/2")
_LOOKS = {
    "e": "against",
    "f": "favour",
    "u": "unlikely",
    "x": "refute",
    "w": "weaken",
    "v": "revive",
    "z": "impossible",
    "p": "peek",
}


@dataclass(frozen=True)
class Gauge:
    """`setting` says in words what it varies, and `part` is what is wrong if only that changes the answer.

    script: a letter for each step. The `e` steps share the evidence against the good values equally, and each
        `f` halves the ratio. `z` is impossible under a good value, and `x` under the value x. `w` counts
        heavily against x, and `v` for it. `u` is very unlikely under all.
        `p` settles the other component. `.` rests, and `|` rests and is truncated.
    values: a letter for each value of the parameter. g is good, and the others bad. The evidence counts
        against g and m, and for b and x.
    sign: where a look's result is seen. "both" is the reward and the next state, and "place" is the next
        state when the look tells nothing in the state that it leads to. "reward" shows in a coupling
        variable too, and "reward alone" does not.
    shown: the result of each look. chance: its probability under the values that it favours.
    other: there is a second component, which `p` observes, or else each `e` too.
    """

    name: str
    setting: str
    part: Part
    script: str = "e"
    values: str = "gb"
    sign: Literal["state", "reward", "reward alone", "coupling", "end", "both", "place"] = "state"
    shown: bool = True
    chance: Fraction = _HALF
    other: Literal["apart", "together"] | None = None
    delta: Fraction = Fraction(1, 10)
    rest: str = "1/2"

    def threshold(self, *, decomposed: bool) -> Fraction:
        """The ratio above which the paper drops the good values."""
        sizes = [len(self.values), len(_OTHER_VALUES) if self.other else 1]
        return threshold(sizes if decomposed else [math.prod(sizes)], self.delta)

    def probe(self, ratio: float | Fraction, label: str) -> Probe:
        """The probe in which the likelihood ratio against the good values rises to `ratio`."""
        lead_up = self.script[: self.script.rfind("e") + 1]
        each = ratio * 2 ** lead_up.count("f")
        if lead_up.count("e") > 1:
            each **= 1 / lead_up.count("e")
        looks = [letter for letter in _LOOKS if letter in self.script + "p" * bool(self.other)]
        source = self._source(looks, Fraction(each).limit_denominator(2000))
        script, hides = tuple(self._steps(looks)), self.sign == "reward alone"
        return Probe(f"{self.name}-{label}", source, script, delta=self.delta, hides_coupling=hides)

    def _chance(self, look: str, value: str, ratio: Fraction) -> Fraction:
        doubted = value in "gm"
        chance = {
            "e": self.chance / ratio if doubted else self.chance,
            "f": _HALF if doubted else _HALF / 2,
            "u": _RARE,
            "x": _HALF * (value != "x"),
            "w": _RARE if value == "x" else _HALF,
            "v": _HALF if value == "x" else _RARE,
            "z": self.chance * (value != "g"),
            "p": _HALF,
        }[look]
        return chance if self.shown else 1 - chance

    def _source(self, looks: list[str], ratio: Fraction) -> str:
        kinds = [f"{'good' if value == 'g' else 'bad'}{place}" for place, value in enumerate(self.values)]

        def rule(action: str, kind: str, chance: Fraction | str) -> str:
            return f'  {{ when = {{ do = "{action}", kind = "{kind}" }}, p = "{chance}" }},'

        by_kind = list(zip(kinds, self.values, strict=True))
        bets = [rule("bet", kind, "9/10" if value == "g" else "1/10") for kind, value in by_kind]
        results = [
            rule(_LOOKS[look], kind, self._chance(look, value, ratio))
            for look in looks
            for kind, value in by_kind
        ]
        if self.sign == "place":
            results.insert(0, '  { when = { do = "against", lit = true }, p = "1/2" },')
        pay = {
            "reward": "sign = true",
            "reward alone": "sign = true",
            "both": 'do = "against", "lit\'" = true',
        }
        lines = [
            'discount = "1/2"',
            "reward = [",
            f'  {{ when = {{ do = "rest" }}, value = "{self.rest}" }},',
            '  { when = { do = "bet", "lit\'" = true }, value = 1 },',
            *([f'  {{ when = {{ {pay[self.sign]} }}, value = "1/10" }},'] if self.sign in pay else []),
            "]",
        ]
        if self.sign == "end":
            lines.append('terminal = [{ when = { do = "against", "lit\'" = true } }]')
        lines += ["[parameters]", *[f"other = {json.dumps(_OTHER_VALUES)}"] * bool(self.other)]
        lines += [f"kind = {json.dumps(kinds)}", "[state]", 'lit = "bool"', "[actions]"]
        lines.append(f"do = {json.dumps(['rest', 'bet', *(_LOOKS[look] for look in looks)])}")
        coupled = results if self._is_coupled else []
        if self.other:
            coupled = [f'  {{ when = {{ do = "{_LOOKS[look]}" }}, p = "other" }},' for look in self._peeks]
        if coupled:
            lines += ["[coupling.sign]", 'values = "bool"', "rules = [", *coupled, "  { set = false },", "]"]
        lines += [
            "[next]",
            "lit = [",
            *bets,
            *([] if self._is_coupled else results),
            "  { set = false },",
            "]",
        ]
        return "\n".join(lines) + "\n"

    @property
    def _is_coupled(self) -> bool:
        return self.sign in ("reward", "reward alone", "coupling")

    @property
    def _peeks(self) -> str:
        return {None: "", "apart": "p", "together": "pe"}[self.other]

    def _steps(self, looks: list[str]) -> Iterator[Step]:
        state = 0
        for letter in self.script + ".":
            if letter in looks:
                after = int(self.shown and not self._is_coupled)
                sign = int(letter in self._peeks or (self.shown and self._is_coupled))
                paid = Fraction(self.shown and self.sign in ("reward", "reward alone", "both"), 10)
                step = Step(state, 2 + looks.index(letter), paid, after, self.sign == "end", coupling=sign)
            else:
                step = Step(state, REST, Fraction(self.rest), 0, truncated=letter == "|")
            yield step
            state = 0 if step.terminated else step.next_state


PLAIN = Gauge("one-look", "in one step", "elimination")
RICH = Gauge("rich-rest", "when the sure reward is higher", "optimism", rest="17/20")
LATE = Gauge("late-look", "in one step, after 7 that tell nothing", "elimination", "." * 7 + "e")
SPREAD = Gauge("eight-looks", "over 8 steps", "likelihood", "e" * 8)
STRICT = Gauge("small-delta", "when delta is 1/1000", "elimination", delta=Fraction(1, 1000))
IMPOSSIBLE = Gauge("impossible", "", "likelihood", "z", chance=Fraction(1, 1000), delta=Fraction(1, 10**12))
SIGNS = (
    Gauge("reward", "when the evidence is in the reward", "likelihood", sign="reward"),
    Gauge("no-reward", "when the evidence is a reward not paid", "likelihood", sign="reward", shown=False),
    Gauge("coupling", "when the evidence is in a coupling variable", "likelihood", sign="coupling"),
    Gauge(
        "reward-alone", "when nothing but the reward shows the evidence", "likelihood", sign="reward alone"
    ),
    Gauge("both", "when the reward and the next state show the same draw", "likelihood", sign="both"),
    Gauge("place", "when the evidence depends on the state that the step left", "likelihood", sign="place"),
    Gauge("end", "when the evidence comes as an episode ends", "likelihood", sign="end"),
)
# A gauge comes after those whose faults would upset it too.
GAUGES = (
    PLAIN,
    RICH,
    LATE,
    SPREAD,
    *SIGNS,
    Gauge("rare", "when the outcome is rare under every value", "likelihood", chance=_RARE),
    STRICT,
    Gauge("crowd", "among five values, of which two are likeliest", "elimination", values="bmgmb"),
    Gauge("runner-up", "when only one of three values is likelier", "elimination", values="bgm"),
    Gauge("two-at-once", "when three values must go in one step", "elimination", values="gggb"),
    Gauge("after-another", "after another value has been eliminated", "elimination", "xe", "xbg"),
    Gauge("reversed", "when later steps favour it again", "elimination", "eff", "gbb"),
    Gauge("dead-rival", "when an eliminated value would now be the likeliest", "elimination", "wvve", "gxb"),
    Gauge("second-component", "in the second of two components", "elimination", other="apart"),
    Gauge("other-settled", "once the other component is settled", "elimination", "pe", other="apart"),
    Gauge("both-components", "when two components lose values at once", "elimination", other="together"),
    Gauge("mixed", "when some steps favour it", "likelihood", "ffefee"),
    Gauge("across-elimination", "across the elimination of another value", "likelihood", "exe", "gbx"),
    Gauge("across-ends", "over three episodes", "likelihood", "eee", sign="end"),
    Gauge("across-truncation", "across a truncation", "likelihood", "e|e"),
    Gauge("very-late", "in one step, after 250 that tell nothing", "elimination", "." * 250 + "e"),
    Gauge("long-pause", "in two steps that are 250 apart", "likelihood", "e" + "." * 250 + "e"),
    Gauge("underflow", "after a history whose probability is 1e-360", "likelihood", "u" * 60 + "e"),
)


def bracket(gauge: Gauge, ratio: float) -> tuple[Probe, Probe]:
    """The probes just below and just above `ratio`."""
    return gauge.probe(ratio / MARGIN, "below"), gauge.probe(ratio * MARGIN, "above")
