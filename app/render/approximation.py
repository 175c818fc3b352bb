"""An `ApproximateResult` as text and as JSON."""

import itertools
import math
from fractions import Fraction
from functools import partial

from pacmdp.api.approximate import ApproximateResult
from pacmdp.render.documents import Document
from pacmdp.render.solution import (
    by_state,
    choice_document,
    heading_lines,
    inputs_document,
    more_states,
    state_table,
)
from pacmdp.render.text import blocks, bullets, paragraph, rounded

MAX_LISTED_Q = 1_000_000


def approximation_text(found: ApproximateResult, limit: int) -> str:
    """The start value and its error, then a row for each of the first `limit` states."""
    shown = list(itertools.islice(found.values, limit))

    def near(number: float) -> str:
        return f"~{rounded(Fraction(number), 8)}" if math.isfinite(number) else "-"

    error = rounded(Fraction(found.error), 2, "up")
    lines = [
        *heading_lines(found),
        f"start value: {found.start_value!r}",
        f"error: at most {error} in every value, proved with rounding included",
    ]
    table = state_table(found, shown, found.values, found.q, near, found.candidate_actions, "may be optimal")
    return blocks(
        [
            "\n".join(map(paragraph, lines)),
            table + more_states(len(found.values) - len(shown)),
            "~ marks a float rounded for display. --json gives every digit.",
            bullets("Notes:", found.notes),
        ]
    )


def approximation_document(found: ApproximateResult) -> Document:
    """Values are floats, so they are JSON numbers. Q is left out if it has very many entries."""
    listed = partial(by_state, found.states.size)
    q = found.q if len(found.q) * found.actions.size <= MAX_LISTED_Q else None
    return {
        **inputs_document(found),
        "policy": found.policy if isinstance(found.policy, str) else listed(found.policy, choice_document),
        "approximate": True,
        "error": found.error,
        "start_value": found.start_value,
        "values": listed(found.values, float),
        "candidate_actions": listed(found.candidate_actions, list),
        "q": listed(q, lambda own: [each if math.isfinite(each) else None for each in own]),
        "notes": list(found.notes),
    }
