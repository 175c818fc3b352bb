"""Rows of float probabilities as exact laws, rescaled only on request."""

from collections.abc import Sequence
from fractions import Fraction

from pacmdp.reference.errors import ModelError
from pacmdp.reference.exact import to_decimal

# Wide enough for a long row that was normalised in float32, and far below any slip of the pen.
TOLERANCE = Fraction(1, 10**5)
_NORMALISE = "Pass --normalise (in Python, normalise=True) to rescale rows that miss 1 by rounding error."


class Rows:
    """Checks rows one by one, and keeps a record of what rescaling changed."""

    def __init__(self, *, normalise: bool) -> None:
        self._normalise = normalise
        self._rescaled = 0
        self._largest_change = Fraction(0)

    def law(self, row: Sequence[Fraction], where: str) -> Sequence[Fraction]:
        """`row`, summing to exactly 1. A complement such as 1 - 0.9 - 0.1, just below 0, is rescaled to 0."""
        least = min(row, default=Fraction(0))
        if least < 0 and (least < -TOLERANCE or not self._normalise):
            raise ModelError(
                where,
                f"the probability {to_decimal(least, 6, 'nearest'):g} is negative",
                "Correct that entry." if least < -TOLERANCE else _NORMALISE,
            )
        kept = row if least >= 0 else [max(probability, Fraction(0)) for probability in row]
        total = sum(kept, Fraction(0))
        if total == 1 and least >= 0:
            return row
        if abs(total - 1) > TOLERANCE:
            raise ModelError(
                where,
                f"the probabilities sum to {to_decimal(total, 8, 'nearest'):g}, not 1",
                "Correct the row: that is more than rounding error.",
            )
        if not self._normalise:
            sum_text = f"1 {'+' if total > 1 else '-'} {to_decimal(abs(total - 1), 2, 'nearest'):e}"
            raise ModelError(where, f"the probabilities sum to {sum_text}, not exactly 1", _NORMALISE)
        self._rescaled += 1
        self._largest_change = max(self._largest_change, -least, max(row) * abs(1 / total - 1))
        return [probability / total for probability in kept]

    @property
    def notes(self) -> list[str]:
        """What to tell the user about the rows so far."""
        if not self._rescaled:
            return []
        rows = "1 row was" if self._rescaled == 1 else f"{self._rescaled:,} rows were"
        change = to_decimal(self._largest_change, 2, "up")
        return [f"{rows} rescaled to sum to 1. The largest change to a probability was {change:e}."]
