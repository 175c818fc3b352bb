"""Hypotheses that many claims share, and the limits that keep exact arithmetic quick."""

from collections.abc import Sequence
from fractions import Fraction

from pacmdp.proofs_tests.checking.checks import HypothesisUnmet
from pacmdp.proofs_tests.toolkit.inputs import HALF


def require(condition: object, hypothesis: str) -> None:
    """State one hypothesis. The text completes "The claim needs ..."."""
    if not condition:
        raise HypothesisUnmet(hypothesis)


def require_short(*values: Fraction, digits: int = 12) -> None:
    """Exact powers and long sums grow with the length of their inputs."""
    longest = max((max(abs(value.numerator), value.denominator) for value in values), default=0)
    require(longest <= 10**digits, f"fractions of at most {digits} digits above and below")


def require_proper(**values: Fraction) -> None:
    """Each lies strictly between 0 and 1."""
    for name, value in values.items():
        require(0 < value < 1, f"0 < {name} < 1")
    require_short(*values.values())


def require_chances(chances: Sequence[Fraction]) -> None:
    """Each lies in [0, 1]."""
    require(all(0 <= chance <= 1 for chance in chances), "chances from 0 to 1")
    require_short(*chances)


def require_laws(*laws: Sequence[Fraction]) -> None:
    """Each is a probability vector, and all have one length."""
    require(len({len(law) for law in laws}) == 1, "laws of one length")
    require(all(sum(law) == 1 and min(law) >= 0 for law in laws), "probabilities from 0 up that sum to 1")


def require_settings(gamma: Fraction, epsilon: Fraction = HALF, delta: Fraction = HALF) -> None:
    """The ranges that every route assumes, for rewards in [0, 1]. The defaults suit any gamma."""
    require(0 <= gamma < 1, "0 <= gamma < 1")
    require(0 < epsilon < 1 / (1 - gamma), "0 < epsilon < 1/(1 - gamma)")
    require(0 < delta < 1, "0 < delta < 1")
    require_short(gamma, epsilon, delta, digits=30)


def require_pel_settings(gamma: Fraction, epsilon: Fraction = HALF, delta: Fraction = HALF) -> None:
    """The same, for the PEL paper, whose discount is positive."""
    require_proper(gamma=gamma, delta=delta)
    require_settings(gamma, epsilon, delta)
