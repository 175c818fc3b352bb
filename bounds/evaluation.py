"""Certified values of a route's expressions: exact where they are rational, and intervals elsewhere."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import reduce

from sympy import Add, Expr, Max, Mul, Piecewise, Pow, Sum, Symbol, ceiling, floor, log

from pacmdp.bounds.records import WorkLine
from pacmdp.bounds.route import Definition, Route
from pacmdp.reference.intervals import FIRST_BITS, MAX_BITS, Interval, precisions

Values = Mapping[Symbol, Fraction | int | None]

_HOPELESSLY_CLOSE = Fraction(1, 2**512)
_MAX_POWER_BITS = 10**6
_WORK_DIGITS = 15


class Evaluator:
    """A route with numbers for its inputs. A value of None is infinity, which may only be divided by.

    A `Sum` runs over `factors`: the values of each kind of factor, with N_i added up over the kind.
    `unsettled` collects the roundings that no allowed precision could decide. Those take the upper
    end, which is the safe one, since every rounded quantity may be too large and not too small.
    """

    def __init__(
        self,
        route: Route,
        values: Values,
        factors: Sequence[Values] = (),
        max_bits: int = MAX_BITS,
    ) -> None:
        self.route = route
        self.unsettled: set[Expr] = set()
        self._values, self._factors, self._max_bits = values, factors, max_bits
        self._definitions = {step.symbol: step.expression for step in route.steps}
        self._known: dict[tuple[Expr, int], Interval] = {}

    def given(self, values: Values, factors: Sequence[Values] = ()) -> "Evaluator":
        """The same with more values, which override the route's own definitions."""
        extended = Evaluator(self.route, {**self._values, **values}, factors, self._max_bits)
        extended.unsettled = self.unsettled
        return extended

    def integer(self, expression: Expr) -> int:
        """The ceiling of `expression`, which is its value if it is whole."""
        return self._round(expression, math.ceil)

    def close(self, expression: Expr, digits: int) -> Interval:
        """An enclosure of a number that is not negative, narrow enough to give `digits` digits."""
        return self._refine(expression, lambda found: (found.high - found.low) * 10**digits <= found.low)

    def input_lines(self) -> list[WorkLine]:
        """The given values that the route reads."""
        return [
            WorkLine(symbol, None, None if value is None else Interval.point(value), "input", "")
            for symbol, value in self._values.items()
            if self.route.reads(symbol)
        ]

    def step_lines(self, steps: Sequence[Definition], factor: str | None = None) -> list[WorkLine]:
        """Each of `steps` with its value."""
        return [
            WorkLine(
                each.symbol,
                each.expression,
                self.close(each.symbol, _WORK_DIGITS),
                each.claim,
                each.meaning,
                factor,
            )
            for each in steps
        ]

    def _refine(self, expression: Expr, good_enough: Callable[[Interval], bool]) -> Interval:
        found = None
        for bits in precisions(self._max_bits):
            try:
                found = self._enclose(expression, bits)
            except ZeroDivisionError:
                continue  # At this precision a small divisor, such as log(gamma), still straddles 0.
            if good_enough(found):
                break
        if found is None:
            raise ZeroDivisionError(f"{expression} has no finite value")
        return found

    def _round(self, expression: Expr, to_integer: Callable[[Fraction], int]) -> int:
        def decided(found: Interval) -> bool:
            return to_integer(found.low) == to_integer(found.high)

        found = self._refine(expression, lambda it: decided(it) or it.high - it.low < _HOPELESSLY_CLOSE)
        if not decided(found):
            candidate = math.floor(found.high)
            if self.is_exact_power(expression, candidate):
                return candidate
            self.unsettled.add(expression)
        return to_integer(found.high)

    def is_exact_power(self, expression: Expr, exponent: int) -> bool:
        """Whether `expression` is log(b^exponent) / log(b), which no precision tells from the integer."""
        above, below = expression.as_numer_denom()
        if not (isinstance(above, log) and isinstance(below, log)):
            return False
        power, base = (self._enclose(part.args[0], self._max_bits) for part in (above, below))
        cheap = abs(exponent) * base.low.denominator.bit_length() <= _MAX_POWER_BITS
        return cheap and base.is_exact and base**exponent == power

    def _enclose(self, expression: Expr, bits: int) -> Interval:
        key = expression, bits
        if key not in self._known:
            self._known[key] = (
                self._atom(expression, bits) if expression.is_Atom else self._compound(expression, bits)
            )
        return self._known[key]

    def _atom(self, expression: Expr, bits: int) -> Interval:
        if expression.is_Rational:
            return Interval.point(Fraction(expression.p, expression.q))
        if (value := self._values.get(expression)) is not None:
            return Interval.point(value)
        return self._enclose(self._definitions[expression], bits)

    def _compound(self, expression: Expr, bits: int) -> Interval:
        parts = (self._enclose(part, bits) for part in expression.args)
        match expression:
            case Add():
                return reduce(operator.add, parts)
            case Mul():
                return reduce(operator.mul, parts)
            case Pow():
                return self._power(*expression.args, bits=bits)
            case log():
                return next(parts).log(bits)
            case Max():
                return reduce(lambda a, b: Interval(max(a.low, b.low), max(a.high, b.high)), parts)
            case ceiling():
                return Interval.point(self._round(expression.args[0], math.ceil))
            case floor():
                return Interval.point(self._round(expression.args[0], math.floor))
            case Piecewise():
                return self._enclose(self.branch(expression), bits)
            case Sum():
                terms = (self.given(own)._enclose(expression.function, bits) for own in self._factors)
                return reduce(operator.add, terms)
        raise TypeError(f"no certified evaluation for {type(expression).__name__}")

    def _power(self, base: Expr, exponent: Expr, *, bits: int) -> Interval:
        if exponent.p < 0 and self.is_infinite(base):
            return Interval.point(0)
        power: Interval = self._enclose(base, bits) ** exponent.p
        if exponent.q > 2:
            raise TypeError(f"no certified evaluation for the power {exponent}")
        return power.sqrt(bits) if exponent.q == 2 else power

    def is_infinite(self, expression: Expr) -> bool:
        """Whether `expression` is an input that was given as infinite."""
        return expression in self._values and self._values[expression] is None

    def branch(self, cases: Piecewise) -> Expr:
        """The case that applies. Conditions only ever compare an exact input with an integer."""
        return next(
            value
            for value, test in cases.args
            if not test.args or self._enclose(test.lhs, FIRST_BITS) == self._enclose(test.rhs, FIRST_BITS)
        )
