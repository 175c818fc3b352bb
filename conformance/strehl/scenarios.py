"""Tiny models with scripts, for probing f-Rmax and f-IE.

These agents never see a probability, so every next value is equally likely and the script alone decides
what they learn.
"""

import itertools
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import TypeVar

from pacmdp.conformance.case import Allowance
from pacmdp.conformance.probe import Probe
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.environment import step_of
from pacmdp.reference.models.base import acting_model
from pacmdp.reference.step import Step

T = TypeVar("T")
Pick = Callable[[int], int]

_REWARDS = ("0", "1/8", "1/4", "3/8", "1/2", "5/8", "3/4", "7/8")


@dataclass(frozen=True)
class Scenario:
    """A probe in brief.

    parents: for two factors x and y, of `sizes` values, what each is given. Empty for a flat model of `states` states.
    rewards: by state index, then action.
    ends: the last state ends the episode.
    noisy: reaching the state `lucky` pays 1/8 of the top reward more, so that a learned reward differs from the mean.
    moves: "action" and "next state" as two digits for each step, with "!" after one that is truncated.
    span: the reward range.
    """

    gamma: str
    m: Sequence[int]
    beta: Sequence[str]
    states: int
    parents: Sequence[Sequence[str]]
    rewards: Sequence[Sequence[str]]
    ends: bool
    noisy: bool
    moves: str
    sizes: Sequence[int] = (2, 2)
    lucky: int = 0
    span: Sequence[int] = (0, 1)

    def first(self, steps: int) -> "Scenario":
        """The same, with only the first `steps` moves."""
        return replace(self, moves=" ".join(self.moves.split()[:steps]))

    def zoomed(self, factor: int) -> "Scenario":
        """The same, with the rewards and the bonus `factor` times as large."""

        def scaled(numbers: Sequence[str]) -> list[str]:
            return [str(Fraction(each) * factor) for each in numbers]

        span = [end * factor for end in self.span]
        return replace(self, rewards=list(map(scaled, self.rewards)), beta=scaled(self.beta), span=span)

    def varied(self, rng: random.Random) -> "Scenario":
        """The same moves and a few more, with each reward moved a little towards the middle of the range."""
        middle = Fraction(sum(self.span), 2)

        def moved(reward: Fraction) -> str:
            return str(reward + (middle - reward) * Fraction(rng.randrange(16), 256))

        rewards = [[moved(Fraction(each)) for each in row] for row in self.rewards]
        more = (f"{rng.randrange(len(rewards[0]))}{rng.randrange(self.states)}" for _ in range(8))
        return replace(self, rewards=rewards, moves=" ".join([self.moves, *more]))

    def fitted(self, allowance: Allowance) -> "Scenario":
        """The nearest scenario that the subject can take: with no end, or with a table for each action."""
        found = self
        if allowance.continuing:
            # The state that was the end becomes an ordinary one, which pays as the first does.
            rewards = [*self.rewards, *[self.rewards[0]] * (self.states - len(self.rewards))]
            found = replace(found, ends=False, rewards=rewards, moves=self.moves.replace("!", ""))
        if allowance.dbn:
            found = replace(found, parents=[[*dict.fromkeys([*given, "a"])] for given in self.parents])
        return found

    def source(self) -> str:
        """The model as TOML."""
        sizes = dict(zip("xy", self.sizes, strict=True)) if self.parents else {"s": self.states}
        states = [
            dict(zip(sizes, values, strict=True)) for values in itertools.product(*map(range, sizes.values()))
        ]
        terms = [
            _term({**state, "a": action}, reward)
            for state, rewards in zip(states, self.rewards, strict=False)
            for action, reward in enumerate(rewards)
            if reward != "0"
        ]
        if self.noisy:
            terms.append(_term(_reaching(states[self.lucky]), str(Fraction(self.span[1], 8))))
        lines = [f'discount = "{self.gamma}"', "reward = [", *terms, "]"]
        if tuple(self.span) != (0, 1):
            lines.append(f"reward_range = {list(self.span)}")
        if self.ends:
            lines.append(f"terminal = [{{ when = {_tests(_reaching(states[-1]))} }}]")
        lines += ["[state]", *(f"{name} = {{ min = 0, max = {size - 1} }}" for name, size in sizes.items())]
        lines += ["[actions]", f"a = {{ min = 0, max = {len(self.rewards[0]) - 1} }}", "[next]"]
        for (name, size), given in zip(sizes.items(), self.parents or [["s", "a"]], strict=True):
            law = ", ".join(f'{value} = "1/{size}"' for value in range(size))
            lines.append(f"{name} = [{{ given = {json.dumps(list(given))}, dist = {{ {law} }} }}]")
        return "\n".join(lines) + "\n"

    def probe(self, name: str, catches: Sequence[str] = ()) -> Probe:
        """The probe in full."""
        source = self.source()
        model, state = acting_model(parse_toml(source, name)), 0
        script: list[Step] = []
        outcomes = cache(lambda *pair: {each.next_state: each for each in model.outcomes(*pair)})
        for move in self.moves.split():
            action, successor = int(move[0]), int(move[1])
            outcome = outcomes(state, action)[successor]
            script.append(step_of(state, action, outcome)._replace(truncated=move.endswith("!")))
            state = 0 if outcome.terminated or move.endswith("!") else successor
        beta = tuple(map(Fraction, self.beta))
        return Probe(name, source, tuple(script), tuple(catches), tuple(self.m), beta, origin=self)


def _reaching(state: dict[str, int]) -> dict[str, int]:
    return {f'"{name}\'"': value for name, value in state.items()}


def _tests(when: dict[str, int]) -> str:
    return "{ " + ", ".join(f"{name} = {own}" for name, own in when.items()) + " }"


def _term(when: dict[str, int], value: str) -> str:
    return f'  {{ when = {_tests(when)}, value = "{value}" }},'


def draw_scenario(pick: Pick, algorithm: str, *, flat: bool, most_steps: int) -> Scenario:
    """`pick(k)` gives a number below k. Lower numbers give simpler scenarios, which is how they shrink."""

    def choose(options: Sequence[T]) -> T:
        return options[pick(len(options))]

    has_bonus = "beta" in ALGORITHMS[algorithm].takes
    factored = not flat and pick(3) == 2
    episodic = not factored and pick(3) == 2
    ends = episodic and pick(3) > 0
    live_states, actions = (4, 2) if factored else (choose((1, 2, 2, 3, 3)), choose((2, 2, 2, 3)))
    n, states = 1 + factored, live_states + ends
    parents = (
        [choose((["a"], [own, "a"], [other, "a"], [own])) for own, other in ("xy", "yx")] if factored else []
    )
    moves = []
    for _ in range(1 + pick(most_steps)):
        action, successor = pick(actions), pick(states)
        moves.append(f"{action}{successor}" + "!" * (episodic and successor < live_states and pick(4) == 3))
    return Scenario(
        gamma=choose(("1/2", "3/4", "9/10")),
        m=[choose((1, 2, 2, 3, 3, 4)) for _ in range(n)],
        beta=[choose(("1/8", "1/4", "1/2", "1", "2")) for _ in range(n)] if has_bonus else [],
        states=states,
        parents=parents,
        rewards=[[choose(_REWARDS) for _ in range(actions)] for _ in range(live_states)],
        ends=ends,
        noisy=pick(4) == 3,
        moves=" ".join(moves),
    )
