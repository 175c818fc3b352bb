"""Scaling laws, read off a route's formulas: the power of each input, with logarithms left out."""

from fractions import Fraction

from sympy import Add, Expr, Max, Mul, Piecewise, Pow, Sum, Symbol, ceiling, floor, log

from pacmdp.bounds.route import Route
from pacmdp.bounds.symbols import N, N_i, Psi, S, W, b_min, d_i, epsilon, gamma, k, m_i, n, r_i

# For each quantity that grows, the power of it that each input carries.
_GROWTH: dict[str, dict[Expr, int]] = {
    "n": {n: 1},
    "N": {N: 1, N_i: 1, Psi: 1},
    "d": {d_i: 1, Psi: 1},
    "k": {k: 1},
    "S": {S: 1, k: 1},
    "1/b_min": {b_min: -1},
    "1/epsilon": {epsilon: -1},
    "1/(1-gamma)": {W: 1, 1 - gamma: -1, log(gamma): -1},
}


def scaling(route: Route, symbol: Symbol) -> dict[str, Fraction]:
    """How `symbol` grows with each quantity while the others stay fixed. Powers of 0 are left out."""
    definitions = {step.symbol: step.expression for step in route.steps} | {m_i: r_i}
    powers = {name: _power(symbol, growth, definitions) for name, growth in _GROWTH.items()}
    # The symbol k counts draws in a route with factors, and wrong parameter values in one without.
    del powers["S" if route.per_factor else "k"]
    return {name: power for name, power in powers.items() if power}


def _power(expression: Expr, growth: dict[Expr, int], definitions: dict[Symbol, Expr]) -> Fraction:
    if expression in growth:
        return Fraction(growth[expression])
    if expression in definitions:
        return _power(definitions[expression], growth, definitions)
    powers = (_power(part, growth, definitions) for part in expression.args)
    match expression:
        case Mul():
            return sum(powers, Fraction(0))
        case Pow():
            return next(powers) * Fraction(expression.exp.p, expression.exp.q)
        case Add() | Max():
            return max(powers)
        case ceiling() | floor() | Sum():
            return next(powers)
        case Piecewise():
            return _power(expression.args[-1].expr, growth, definitions)
    return Fraction(0)
