"""What becomes of a check when its subject crashes, hangs or replies with nonsense.

A subject that has never given a valid reply has a broken adapter, which is an error of input. A later
breakdown costs only the rest of its probe. It proves nothing about the algorithm, but it bars a pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pacmdp.conformance.live.subject import SubjectFailure
from pacmdp.conformance.probe import Probe
from pacmdp.conformance.result import CheckResult
from pacmdp.reference.errors import InputError
from pacmdp.reference.step import Step

# The first probes are the smallest, and code that fails on one state or on m = 1 may yet take the others.
_MOST_BEFORE_A_REPLY = 5
_MOST_HANGS = 3
_MOST_BREAKDOWNS = 30
_QUOTED_LINES = 3


class Breakdown(NamedTuple):
    """A failure on a probe, after `step` valid replies."""

    failure: SubjectFailure
    probe: Probe
    step: int


@dataclass
class Breakdowns:
    """Those of the subject called `name`. `replied` is whether it has ever given a valid reply."""

    name: str
    seen: list[Breakdown] = field(default_factory=list)
    replied: bool = False

    def add(self, failure: SubjectFailure, probe: Probe, answered: Sequence[Step]) -> None:
        """Record a failure, or raise `InputError` if it shows that the adapter is broken."""
        self.seen.append(Breakdown(failure, probe, len(answered)))
        hopeless = failure.kind == "timeout" or len(self.seen) >= _MOST_BEFORE_A_REPLY
        if failure.out_of_step or (hopeless and not self.replied):
            raise self._broken_adapter(failure)

    @property
    def too_many(self) -> bool:
        """Whether more probes would only keep the user waiting."""
        hangs = sum(each.failure.kind == "timeout" for each in self.seen)
        return hangs >= _MOST_HANGS or len(self.seen) >= _MOST_BREAKDOWNS

    def _broken_adapter(self, failure: SubjectFailure) -> InputError:
        last_words = " | ".join(line.strip() for line in failure.stderr.splitlines()[-_QUOTED_LINES:])
        return InputError(
            self.name,
            f"the adapter is broken, so nothing was judged: {failure.message}"
            + (f" (its last words: {last_words})" if last_words else ""),
            "Make it answer the exchange at the top of docs/protocol.md, or start from examples/agents.",
        )

    def added_to(self, result: CheckResult) -> CheckResult:
        """`result`, which judges the steps that were answered, with what the breakdowns change."""
        if not self.seen:
            return result
        failure, probe, step = self.seen[0]
        note = (
            f"It broke down on {len(self.seen)} of the probes, whose remaining steps were not judged. The first"
            f" time was at step {step} of probe {probe.name} ({failure.kind}): {failure.message}."
            + " After that many, no more probes were given."
            * self.too_many
        )
        if result.verdict == "deviates":
            return replace(result, notes=(*result.notes, note), stderr=failure.stderr)
        return CheckResult(
            result.algorithm,
            result.subject,
            "inconclusive",
            f"No step that the subject answered shows a fault. {note}",
            step=step,
            probe=probe.name,
            diagnosis=failure.kind,
            tolerance=result.tolerance,
            probes=result.probes,
            stderr=failure.stderr,
            notes=result.notes,
        )
