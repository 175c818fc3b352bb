"""The records that `check` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from pacmdp import __version__
from pacmdp.conformance.judge import Verdict
from pacmdp.conformance.tracker import Expectation, Mismatch
from pacmdp.reference.display import Displayed
from pacmdp.reference.models.base import Problem
from pacmdp.reference.step import Step


@dataclass(frozen=True)
class FirstDivergence:
    """The first step that the algorithm forbids.

    line: its line in a trace. mismatch: whether the action, the Q values or the survivors were wrong.
    observed: the step, with what the subject chose and reported. expected: what the algorithm says there.
    settings: the options that repeat the check on this model.
    """

    line: int | None
    mismatch: Mismatch
    observed: Step
    expected: Expectation
    tolerance: Fraction
    settings: str
    problem: Problem = field(repr=False, compare=False)


@dataclass(frozen=True)
class CheckResult(Displayed):
    """A judgement of one implementation.

    verdict: "conforms", "variant", "deviates" or "inconclusive".
    step: where it first went wrong, from 0. probe: on which probe, for a live subject.
    diagnosis: a fault's id. For a live subject that broke down: "crash", "timeout" or "bad-reply".
    explains_all: whether that fault accounts for every step. For a trace, a diagnosis always does.
    closest: for a trace that no one fault explains, the fault that explains most of it.
    variants: the declared or inferred variants. guarantee: whether the theorem covers them.
    not_ruled_out: the faults that would also have passed, as far as we looked.
    tolerance: for a live subject, that of the failing probe, or else the largest of any probe.
    value_share: a reported Q may also be off by this share of its distance from 0 or Vmax, the nearer.
    probes: how many a live subject was given. saved, replay: a failing probe's files, and how to judge them.
    notes: how the model of a trace was read.
    """

    algorithm: str
    subject: str
    verdict: Verdict
    summary: str
    step: int | None = None
    probe: str | None = None
    diagnosis: str | None = None
    explains_all: bool = False
    closest: str | None = None
    cause: str | None = None
    divergence: FirstDivergence | None = None
    variants: tuple[str, ...] = ()
    guarantee: str | None = None
    exercised: Mapping[str, int] = field(default_factory=dict)
    not_ruled_out: tuple[str, ...] = ()
    tolerance: Fraction | None = None
    value_share: Fraction = Fraction(0)
    probes: int | None = None
    stderr: str = ""
    saved: Path | None = None
    replay: str | None = None
    notes: tuple[str, ...] = ()
    version: str = __version__

    @property
    def passed(self) -> bool:
        """Whether the verdict is "conforms" or "variant"."""
        return self.verdict in ("conforms", "variant")
