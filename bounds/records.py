"""What a route is asked, what it answers, and the answers of all of an algorithm's routes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from sympy import Expr

from pacmdp.bounds.route import Basis, Premises
from pacmdp.reference.errors import InputError, LimitError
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
    structure: the sizes that this route counts. `m` and `beta` follow its factors.
    premises, conditions: what the proof takes for granted, and all that it assumes of the agent and the run.
    given_unknown_means: the agent is given mean rewards that depend on unknown chances, which is part of the
        answer. The numbers hold for such an agent, but are never recommended.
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
    structure: Structure = field(default_factory=Structure, repr=False)
    premises: Premises = field(default_factory=Premises, repr=False)
    conditions: tuple[str, ...] = field(default=(), repr=False)
    given_unknown_means: bool = False

    @property
    def guaranteed(self) -> bool:
        """Whether a proof stands behind these numbers."""
        return self.basis != "shape only" and self.epsilon is not None


@dataclass(frozen=True)
class Unstructured:
    """The best guaranteed bound if the structure were ignored: `title` says by which algorithm."""

    title: str
    route: str
    mistakes: int


@dataclass(frozen=True)
class AlgorithmBound:
    """One algorithm's routes.

    structure: the sizes of its first route. The `support` route has its own.
    n, N: for Strehl's algorithms, the factors and the components. For PEL and D-PEL, the sets that are
        tested separately and the values in them.
    recommended: the guaranteed route with the fewest mistakes (in an inverse, the least epsilon), if any.
        A route that is `given_unknown_means` is passed over.
    guarantee: what that route guarantees, in one sentence, or why none is recommended.
    conditions: what the guarantee assumes of the agent and of the run.
    b_min: where `uses_b_min`, the least distance rounded down; None is infinity.
    left_out: why each of its other routes cannot be had here.
    """

    algorithm: str
    structure: Structure
    n: int
    N: int
    reward_range: RewardScale
    routes: Mapping[str, RouteBound]
    recommended: str | None
    guarantee: str
    conditions: tuple[str, ...]
    notes: tuple[str, ...]
    unstructured: Unstructured | None = None
    b_min: Fraction | None = None
    uses_b_min: bool = False
    left_out: Mapping[str, InputError] = field(default_factory=dict, repr=False, compare=False)

    @property
    def best(self) -> RouteBound | None:
        """The recommended route's numbers."""
        return None if self.recommended is None else self.routes[self.recommended]
