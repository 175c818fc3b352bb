"""The calculator's own routes, as numbers or expressions that a check can compare."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from sympy import Expr, Symbol, floor

from pacmdp.bounds import Route, formula, symbols
from pacmdp.bounds.evaluation import Evaluator
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.bounds.route_numbers import numbers_of
from pacmdp.proofs_tests.checking.reals import ExactReal
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.structure import Structure


def symbols_of(route: Route) -> dict[str, Symbol]:
    """Every symbol that the route defines or reads, by name."""
    return {each.name: each for step in route.steps for each in (step.symbol, *step.expression.free_symbols)}


def definition(route: Route, name: str) -> Expr:
    """One step as it is written, with no earlier step substituted."""
    return next(step.expression for step in route.steps if step.symbol.name == name)


class RouteSteps:
    """The values of a route's steps, by name. `given` holds its inputs, and may replace any step."""

    def __init__(self, algorithm: str, route: str, **given: Fraction | int) -> None:
        chosen = formula(algorithm, route)
        self._symbols = vars(symbols) | symbols_of(chosen)
        self._at = Evaluator(chosen, {self._symbols[name]: value for name, value in given.items()})

    def real(self, step: str | Expr) -> ExactReal:
        """The value of a step, or of an expression in the route's symbols."""
        expression = self._symbols[step] if isinstance(step, str) else step
        return ExactReal(lambda bits: self._at.close(expression, bits // 4))

    def rounded_up(self, name: str) -> int:
        """The least whole number that is at least the step."""
        return self._at.integer(self._symbols[name])

    def rounded_down(self, name: str) -> int:
        """The greatest whole number that is at most the step."""
        return self._at.integer(floor(self._symbols[name], evaluate=False))

    def escapes(self, structure: Structure, m: Sequence[int]) -> int:
        """The step zeta, which is a sum over the factors."""
        factors = zip(structure.factors, m, strict=True)
        kinds = [{symbols.N_i: factor.components, symbols.m_i: size} for factor, size in factors]
        return self._at.given({}, kinds).integer(self._symbols["zeta"])


@lru_cache(maxsize=1024)
def prescribed(
    algorithm: type[Algorithm],
    route: str,
    structure: Structure,
    gamma: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    scale: RewardScale = UNIT_RANGE,
) -> RouteBound:
    """What the route gives: the mistake bound, with any m and beta. None of its conditions is checked."""
    return numbers_of(formula(algorithm.name, route), Question(structure, gamma, delta, scale), epsilon)
