"""What a route is asked, and what it answers."""

from dataclasses import dataclass, field
from fractions import Fraction

from sympy import Expr

from pacmdp.bounds.route import Basis
from pacmdp.reference.errors import LimitError
from pacmdp.reference.intervals import MAX_BITS, Interval
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Structure

SMALLEST_EXPONENT = 100
_SMALLEST = Fraction(1, 10**SMALLEST_EXPONENT)


@dataclass(frozen=True)
class Question:
    """Everything but epsilon that a bound depends on.

    can_terminate: None if only the model's sizes are known. It is then assumed never to end.
    b_min: None is infinite.
    """

    structure: Structure
    gamma: Fraction
    delta: Fraction
    scale: RewardScale
    b_min: Fraction | None = None
    can_terminate: bool | None = None
    max_bits: int = MAX_BITS

    def __post_init__(self) -> None:
        if 1 - self.gamma < _SMALLEST:
            raise LimitError("gamma", "it is too close to 1", f"Keep 1 - gamma above 1e-{SMALLEST_EXPONENT}.")

    @property
    def value_span(self) -> Fraction:
        """Vmax - Vmin, in the user's units. No policy loses more, so a larger epsilon says nothing."""
        return self.scale.width / (1 - self.gamma)

    def unit_epsilon(self, epsilon: Fraction) -> Fraction:
        """The user's epsilon for rewards in [0, 1]."""
        if epsilon < _SMALLEST * self.scale.width:
            raise LimitError(
                "epsilon", "it is too small", f"Keep it above 1e-{SMALLEST_EXPONENT} of the reward range."
            )
        return epsilon / self.scale.width


@dataclass(frozen=True)
class WorkLine:
    """One step with its value, for rewards in [0, 1].

    An input has no `expression`. `factor` names the kind of factor, for a step that depends on one.
    """

    symbol: Expr
    expression: Expr | None
    value: Interval | None
    claim: str
    meaning: str
    factor: str | None = None


@dataclass(frozen=True)
class RouteBound:
    """One route's numbers, in the user's units.

    epsilon: the accuracy that they are for. In an inverse it is None where m guarantees nothing, and
        0 where m is enough for every positive epsilon; `mistakes` is then None too.
    m, beta: one entry a factor, where the algorithm has them. Beta is rounded up.
    bonus_bits: f-IE may round each bonus up to a multiple of 2^-bonus_bits (for rewards in [0, 1]).
    settled: False if some rounding could not be decided. The numbers then hold, but may not be the least.
    """

    route: str
    basis: Basis
    epsilon: Fraction | None
    mistakes: int | None
    m: tuple[int, ...] | None = None
    beta: tuple[Fraction, ...] | None = None
    bonus_bits: int | None = None
    settled: bool = True
    work: tuple[WorkLine, ...] = field(default=(), repr=False)

    @property
    def guaranteed(self) -> bool:
        """Whether a proof stands behind these numbers."""
        return self.basis != "shape only" and self.epsilon is not None
