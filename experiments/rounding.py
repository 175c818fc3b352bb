"""How far doubles can be from the exact numbers. Every kernel and `calibrate` take their margins from here.

A float decides only when it leads by more than its error. Anything closer is decided exactly.
"""

from fractions import Fraction

from pacmdp.reference.errors import LimitError

# Twice the most that one operation can lose. The spare half covers the rounding of the bounds themselves.
_ONE_ROUNDING = 2.0**-52
_LARGEST = 10**100
# More than underflow can lose in any one sum.
UNDERFLOW = 1e-290


def relative_error(operations: int) -> float:
    """The error of a sum, as a share of the sum of its terms' sizes, if none is rounded more often."""
    return operations * _ONE_ROUNDING


def check_size(size: Fraction, where: str) -> None:
    """Refuse a size at which totals, or their squares, would overflow or vanish."""
    if size and not Fraction(1, _LARGEST) <= abs(size) <= _LARGEST:
        raise LimitError(
            where,
            f"they are too {'large' if abs(size) > 1 else 'small'} for doubles",
            "Keep their size between 1e-100 and 1e100, or use `pacmdp run`, which is exact.",
        )
