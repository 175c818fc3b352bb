"""Exact sampling from a model, and the loop in which an agent meets it."""

import itertools
import random
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Generic, TypeVar

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.laws import integer_weights
from pacmdp.reference.models.base import Model, Outcome
from pacmdp.reference.step import Step

T = TypeVar("T")

_MAX_LISTED_VARIABLES = 6
_CACHED_PAIRS = 2**16


class Die(Generic[T]):
    """A rational law, sampled without rounding: a uniform integer below the common denominator."""

    def __init__(self, law: Mapping[T, Fraction]) -> None:
        self._faces = list(law)
        weights, self._total = integer_weights(law.values())
        self._edges = list(itertools.accumulate(weights))
        self._bits = (self._total - 1).bit_length()

    def roll(self, generator: random.Random) -> T:
        """One sample. It uses only the generator's raw bits, so a seed gives the same run on any machine."""
        while (number := generator.getrandbits(self._bits)) >= self._total:
            pass
        return self._faces[bisect_right(self._edges, number)]


class Environment:
    """A model with a source of randomness."""

    def __init__(self, model: Model, generator: random.Random) -> None:
        self._model, self._generator = model, generator
        self._start = Die(model.start)
        # With many variables, a pair has too many joint outcomes to list, and each is drawn in turn.
        self._listed = len(model.states.variables) + len(model.coupling.variables) <= _MAX_LISTED_VARIABLES
        self._die = lru_cache(_CACHED_PAIRS)(lambda state, action: Die(model.outcomes(state, action)))

    def reset(self) -> int:
        """A start state."""
        return self._start.roll(self._generator)

    def step(self, state: int, action: int) -> Outcome:
        """What follows `action` in `state`."""
        if self._listed:
            return self._die(state, action).roll(self._generator)
        return self._model.sample(state, action, lambda law: Die(law).roll(self._generator))


def step_of(state: int, action: int, outcome: Outcome) -> Step:
    """The record of one outcome."""
    return Step(
        state, action, outcome.reward, outcome.next_state, outcome.terminated, False, outcome.coupling
    )


def interact(environment: Environment, agent: Agent, steps: int) -> Iterator[Step]:
    """Each step, before the agent has learned from it. An episode that ends starts again."""
    state = environment.reset()
    for _ in range(steps):
        action = agent.act(state)
        step = step_of(state, action, environment.step(state, action))
        yield step
        agent.learn(step)
        state = environment.reset() if step.terminated else step.next_state
