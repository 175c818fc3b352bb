"""The exact solution of V = R + gamma P V, where each state has one row.

States that all reach one another are solved together: by Gaussian elimination in integers where little fills
in, and otherwise densely. The equations are strictly diagonally dominant, so in any order every pivot is positive.
"""

import heapq
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from flint import fmpz, fmpz_mat

from pacmdp.reference.errors import TooLargeError
from pacmdp.reference.long_calls import around_long_call
from pacmdp.reference.planning.ratios import Integer, Ratio, backup, gcd, weighted_sum
from pacmdp.reference.planning.rows import Row

# Up to this many states, one dense solve is quicker than looking for structure.
SMALL = 16
MAX_DENSE_STATES = 4096
MAX_SPARSE_UPDATES = 2_000_000
_LONG_SOLVE_STATES = 200
_FINISHED = sys.maxsize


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


@dataclass(slots=True)
class Equation:
    """pivot * x[own state] = constant + the sum of weight * x[state] over `terms`, which are other states."""

    pivot: Integer
    constant: Integer
    terms: dict[int, Integer]

    def substitute(self, own: int, state: int, other: "Equation") -> None:
        """Remove x[state], using that state's equation `other`."""
        weight = self.terms.pop(state)
        self.pivot = self.pivot * other.pivot - weight * other.terms.get(own, 0)
        self.constant = self.constant * other.pivot + weight * other.constant
        terms = {target: each * other.pivot for target, each in self.terms.items()}
        for target, each in other.terms.items():
            if target != own:
                terms[target] = terms.get(target, 0) + weight * each
        self.terms = terms

    def reduce(self) -> None:
        """Divide by the common factor."""
        shared = gcd(self.pivot, self.constant)
        for weight in self.terms.values():
            if shared == 1:
                return
            shared = gcd(shared, weight)
        self.pivot //= shared
        self.constant //= shared
        self.terms = {target: weight // shared for target, weight in self.terms.items()}

    def solve(self, values: Mapping[int, Ratio]) -> Ratio:
        """x[own state], over the denominator of the other values if that will do."""
        ahead, common = weighted_sum(list(self.terms), list(self.terms.values()), values)
        numerator = self.constant * common + ahead
        quotient, remainder = divmod(numerator, self.pivot)
        if not remainder:
            return quotient, common
        shared = gcd(self.pivot, remainder)
        return numerator // shared, fmpz(self.pivot // shared) * common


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
        raise TooLargeError(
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


def elimination_order(graph: Mapping[int, Iterable[int]], budget: int) -> list[tuple[int, set[int]]] | None:
    """Each state, with those whose equations still mention it. None if that takes over `budget` updates.

    The state that causes the fewest updates goes next (Markowitz's rule).
    """
    targets = {state: set(others) for state, others in graph.items()}
    sources: dict[int, set[int]] = {state: set() for state in graph}
    for state, others in targets.items():
        for target in others:
            sources[target].add(state)

    def cost(state: int) -> int:
        return len(sources[state]) * len(targets[state])

    heap = sorted((cost(state), state) for state in graph)
    order = []
    while heap:
        expected, state = heapq.heappop(heap)
        if state not in targets or expected != cost(state):
            continue
        before, after = sources.pop(state), targets.pop(state)
        for source in before:
            targets[source] = (targets[source] | after) - {state, source}
            budget -= len(targets[source]) + 1
        if budget < 0:
            return None
        for target in after:
            sources[target] = (sources[target] | before) - {state, target}
        for neighbour in before | after:
            heapq.heappush(heap, (cost(neighbour), neighbour))
        order.append((state, before))
    return order


def solve_sparse(
    equations: Mapping[int, Equation], order: Sequence[tuple[int, set[int]]]
) -> dict[int, Ratio]:
    """The solution. This uses up `equations`."""
    grown = set()
    for state, sources in order:
        equation = equations[state]
        equation.pivot = fmpz(equation.pivot)
        for source in sources:
            equations[source].substitute(source, state, equation)
            # A first substitution adds only the length of the original weights, so a chain needs no gcd.
            if source in grown:
                equations[source].reduce()
            grown.add(source)
    values: dict[int, Ratio] = {}
    for state, _ in reversed(order):
        values[state] = equations[state].solve(values)
    return values


def blocks(rows: Mapping[int, Row]) -> Iterator[list[int]]:
    """Each set of states that all reach one another, after every set that it leads to (Tarjan's algorithm)."""
    # The lowest place on `pending` that each state is known to reach.
    lowest: dict[int, int] = {}
    pending: list[int] = []
    path: list[tuple[int, int, Iterator[int]]] = []

    def enter(state: int) -> None:
        lowest[state] = len(pending)
        path.append((state, len(pending), iter(rows[state].successors)))
        pending.append(state)

    for root in rows:
        if root not in lowest:
            enter(root)
        while path:
            state, place, successors = path[-1]
            unseen = next((successor for successor in successors if successor not in lowest), None)
            if unseen is not None:
                enter(unseen)
                continue
            path.pop()
            lowest[state] = min([place, *map(lowest.__getitem__, rows[state].successors)])
            if lowest[state] == place:
                block = pending[place:]
                del pending[place:]
                lowest.update(dict.fromkeys(block, _FINISHED))
                yield block
