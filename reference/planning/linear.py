"""The exact solution of V = R + gamma P V, where each state has one row."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from flint import fmpz, fmpz_mat

from pacmdp.reference.errors import LimitError
from pacmdp.reference.long_calls import around_long_call
from pacmdp.reference.planning.blocks import blocks
from pacmdp.reference.planning.ratios import Integer, Ratio, backup, gcd
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.planning.sparse import Equation, elimination_order, solve_sparse

# Up to this many states, one dense solve is quicker than looking for structure.
SMALL = 16
MAX_DENSE_STATES = 4096
MAX_SPARSE_UPDATES = 2_000_000
_LONG_SOLVE_STATES = 200


def evaluate(rows: Mapping[int, Row], gamma: Ratio) -> dict[int, Ratio]:
    """The value of each state."""
    values: dict[int, Ratio] = {}
    moving = {}
    for state, row in rows.items():
        if row.successors:
            moving[state] = row
        else:
            values[state] = row.reward.as_integer_ratio()
    if len(moving) <= SMALL:
        return values | _solve_small(moving, gamma, values) if moving else values
    for block in blocks(rows):
        if block[0] in moving:
            values |= _solve_block({state: rows[state] for state in block}, gamma, values)
    return values


def _solve_small(rows: Mapping[int, Row], gamma: Ratio, known: Mapping[int, Ratio]) -> dict[int, Ratio]:
    """The dense path with the least overhead, for agents that plan at every step."""
    size = len(rows)
    place = dict(zip(rows, range(size), strict=True))
    unit = math.lcm(*[row.reward.denominator for row in rows.values()], *[each[1] for each in known.values()])
    matrix, constants = [0] * (size * size), []
    for line, (reward, successors, weights, total) in enumerate(rows.values()):
        matrix[line * size + line] = pivot = gamma[1] * total
        constant = pivot * reward.numerator * (unit // reward.denominator)
        for successor, weight in zip(successors, weights, strict=True):
            if successor in place:
                matrix[line * size + place[successor]] -= gamma[0] * weight
            else:
                constant += gamma[0] * weight * known[successor][0] * (unit // known[successor][1])
        constants.append(constant)
    numerators, denominator = _solve_dense(fmpz_mat(size, size, matrix), constants)
    common = int(denominator) * unit
    return {state: (int(numerator), common) for state, numerator in zip(rows, numerators, strict=True)}


def _solve_dense(matrix: fmpz_mat, constants: Sequence[Integer]) -> tuple[list[Integer], Integer]:
    with around_long_call.get()() if len(constants) >= _LONG_SOLVE_STATES else nullcontext():
        solution: Any = matrix.solve(fmpz_mat(len(constants), 1, constants))
        numerators, denominator = solution.numer_denom()
    return numerators.entries(), denominator


def _solve_block(rows: Mapping[int, Row], gamma: Ratio, known: Mapping[int, Ratio]) -> dict[int, Ratio]:
    """The values of states that all reach one another, given those of the states that they leave for."""
    parts = {state: _split(state, row, gamma, rows, known) for state, row in rows.items()}
    # The unknowns are unit * V, so that long denominators stay out of the matrix.
    unit = fmpz(1)
    for _, (_, denominator), _ in parts.values():
        unit *= denominator // gcd(unit, denominator)
    equations = {
        state: Equation(pivot, numerator * (unit // denominator), terms)
        for state, (pivot, (numerator, denominator), terms) in parts.items()
    }
    scaled = _solve_equations(equations)
    denominators = {denominator: denominator * unit for _, denominator in scaled.values()}
    return {
        state: (numerator, denominators[denominator]) for state, (numerator, denominator) in scaled.items()
    }


def _split(
    state: int, row: Row, gamma: Ratio, block: Mapping[int, Row], known: Mapping[int, Ratio]
) -> tuple[int, Ratio, dict[int, int]]:
    """The pivot, constant and terms of a state's `Equation`."""
    scale = gamma[1] * row.total
    terms: dict[int, int] = {}
    exits, exit_weights = [], []
    for successor, weight in zip(row.successors, row.weights, strict=True):
        if successor in block:
            terms[successor] = terms.get(successor, 0) + gamma[0] * weight
        else:
            exits.append(successor)
            exit_weights.append(weight)
    numerator, denominator = backup(Row(row.reward, exits, exit_weights, row.total), gamma, known)
    numerator *= scale
    # Cancelling a short factor is cheap, and stops it from piling up along a path.
    shared = gcd(gcd(scale * row.reward.denominator, denominator), numerator)
    return scale - terms.pop(state, 0), (numerator // shared, denominator // shared), terms


def _solve_equations(equations: Mapping[int, Equation]) -> dict[int, Ratio]:
    size = len(equations)
    if size == 1:
        return {state: equation.solve({}) for state, equation in equations.items()}
    budget = sparse_budget(size)
    if sum(len(equation.terms) for equation in equations.values()) <= budget:
        order = elimination_order({state: equation.terms for state, equation in equations.items()}, budget)
        if order is not None:
            return solve_sparse(equations, order)
    if size > MAX_DENSE_STATES:
        raise LimitError(
            "planner",
            f"{size:,} states all reach one another, by too many routes for sparse elimination",
            f"Use a model with at most {MAX_DENSE_STATES:,} such states.",
        )
    place = dict(zip(equations, range(size), strict=True))
    matrix = fmpz_mat(size, size)
    for line, equation in enumerate(equations.values()):
        matrix[line, line] = equation.pivot
        for target, weight in equation.terms.items():
            matrix[line, place[target]] = -weight
    numerators, denominator = _solve_dense(matrix, [equation.constant for equation in equations.values()])
    return {state: (numerator, denominator) for state, numerator in zip(equations, numerators, strict=True)}


def sparse_budget(size: int) -> int:
    """About as many sparse updates as cost the same as a dense solve."""
    return min(size * size // 8, MAX_SPARSE_UPDATES)
