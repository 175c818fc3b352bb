"""A tiny model with a script of forced steps, on which a live subject is questioned."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from pacmdp.conformance.case import Allowance, CheckCase
from pacmdp.conformance.dbn import dbn_parents
from pacmdp.formats.toml import parse_toml
from pacmdp.reference.algorithms.base import AgentOptions, AgentSettings, Algorithm
from pacmdp.reference.models.base import Problem
from pacmdp.reference.models.reward_range import reward_range
from pacmdp.reference.step import Step


@dataclass(frozen=True, eq=False)
class Probe:
    """The subject is asked to act before each step of `script`, and then sees that step whatever it chose.

    source: the model as TOML, with its discount, so that a failure can be saved and replayed.
    script: steps that the model allows. Each starts where the last one led, unless that one ended the episode.
    catches: the faults that must choose a forbidden action here, however they break ties.
    origin: the description that it was made from, by which it can be varied.
    hides_coupling: the subject sees a model with random rewards and no coupling variable, which TOML cannot state.
    """

    name: str
    source: str
    script: tuple[Step, ...]
    catches: tuple[str, ...] = ()
    m: tuple[int, ...] = ()
    beta: tuple[Fraction, ...] = ()
    delta: Fraction | None = None
    origin: object = None
    hides_coupling: bool = False

    @cached_property
    def problem(self) -> Problem:
        """The model."""
        return parse_toml(self.source, self.name)

    def suits(self, allowance: Allowance) -> bool:
        """Whether the subject can take this probe, by what the user declares of it."""
        if allowance.continuing and (self.problem.can_terminate or any(s.truncated for s in self.script)):
            return False
        return not allowance.dbn or dbn_parents(self.problem, flat=len(self.m) <= 1) is not None

    def case(self, algorithm: type[Algorithm], allowance: Allowance) -> CheckCase:
        """The probe as a case for `algorithm`."""
        problem = self.problem
        assert problem.discount is not None
        options = AgentOptions(
            m=self.m or None,
            beta=self.beta or None,
            delta=self.delta,
            flat=len(self.m) == 1,
            known_rewards=True,
        )
        scale = reward_range(problem, None, means=False)
        settings = AgentSettings(algorithm.read(problem, options), problem.discount, scale, delta=self.delta)
        return CheckCase(problem, settings, allowance=allowance, hides_coupling=self.hides_coupling)
