"""A `CheckResult` as JSON."""

import math

from pacmdp.api.check_result import CheckResult, FirstDivergence
from pacmdp.render.documents import Document, size, value, values


def check_document(result: CheckResult) -> Document:
    """Every key is always there, and is null where it does not apply."""
    return {
        "version": result.version,
        "algorithm": result.algorithm,
        "subject": result.subject,
        "verdict": result.verdict,
        "summary": result.summary,
        "step": result.step,
        "diagnosis": result.diagnosis,
        "explains_all": result.explains_all,
        "closest": result.closest,
        "cause": result.cause,
        "divergence": result.divergence and _divergence(result.divergence),
        "variants": result.variants,
        "guarantee": result.guarantee,
        "exercised": result.exercised,
        "not_ruled_out": result.not_ruled_out,
        "tolerance": value(result.tolerance),
        "value_share": value(result.value_share),
        "probes": result.probes,
        "probe": result.probe,
        "stderr": result.stderr,
        "saved": result.saved and str(result.saved),
        "replay": result.replay,
        "notes": result.notes,
    }


def _divergence(found: FirstDivergence) -> Document:
    step, expected = found.observed, found.expected
    return {
        "line": found.line,
        "mismatch": found.mismatch,
        "state": size(step.state),
        "action": step.choice,
        "allowed_actions": expected.allowed,
        "q": values(expected.q),
        "counts": expected.counts,
        "plausible": expected.plausible,
        "reported_q": step.q and [float(each) if math.isfinite(each) else None for each in step.q],
        "reported_plausible": step.plausible and [list(each) for each in step.plausible],
        "equation": expected.equation,
        "tolerance": value(found.tolerance),
        "settings": found.settings,
    }
