"""Random tiny families with forced scripts. They shrink towards one state, one parameter and few steps."""

import json
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.pel.tracker import EMPTIED, pel_tracker
from pacmdp.conformance.probe import Probe
from pacmdp.reference.algorithms.pel import DPEL, PEL, EliminationAlgorithm
from pacmdp.reference.step import Step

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


def random_probes(algorithm: type[EliminationAlgorithm]) -> st.SearchStrategy[Probe]:
    """Probes for PEL or D-PEL. No script empties a list, whichever side of a tie is taken."""
    return _probes(algorithm)


@st.composite
def _probes(draw: st.DrawFn, algorithm: type[EliminationAlgorithm]) -> Probe:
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
    tracker = pel_tracker(probe.case(algorithm, Allowance()))
    for count, step in enumerate(probe.script):
        tracker.observe(step)
        if EMPTIED in tracker.exercised():
            assume(count > 0)
            return replace(probe, script=probe.script[:count])
    return probe
