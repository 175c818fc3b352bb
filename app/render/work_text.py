"""--show-work: each step from epsilon and delta to the integer, with the result that justifies it."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sympy import Expr, Piecewise, Sum
from sympy.printing.str import StrPrinter

from pacmdp.api.bound import BoundResult
from pacmdp.bounds import formula, symbols
from pacmdp.bounds.records import AlgorithmBound, RouteBound, WorkLine
from pacmdp.bounds.scaling import scaling
from pacmdp.reference.exact import show, show_count
from pacmdp.reference.rewards import UNIT_RANGE
from pacmdp.render.bound_text import basis_text, sample_size_text
from pacmdp.render.text import blocks, exact_or_near, paragraph, rounded


class _LinePrinter(StrPrinter):  # type: ignore[misc]
    def _print_Piecewise(self, cases: Piecewise) -> str:
        *special, (usual, _) = cases.args
        tests = (f"{self._print(value)} if {test.lhs} = {test.rhs}" for value, test in special)
        return f"{'; '.join(tests)}; else {self._print(usual)}"

    def _print_Sum(self, total: Sum) -> str:
        return f"sum of {self._print(total.function)} over the factors"


def formula_text(expression: Expr) -> str:
    """`expression` on one line."""
    return str(_LinePrinter().doprint(expression)).replace("**", "^")


def value_text(line: WorkLine) -> str:
    """A step's value. "~" marks one that is rounded: upwards if it is whole, and otherwise to nearest."""
    if line.value is None:
        return "infinity"
    if not line.value.is_exact:
        return f"~{rounded(line.value.low, 12)}"
    value = line.value.low
    if value.denominator != 1:
        return exact_or_near(value)
    text = (sample_size_text if line.symbol == symbols.m_i else show_count)(value.numerator)
    return f"~{text}" if "e" in text else text


def scaling_laws(algorithm: str, route: str) -> dict[str, Mapping[str, Fraction]]:
    """The powers by which m_i and the mistakes grow."""
    steps = formula(algorithm, route)
    grown = [symbols.m_i, symbols.mistakes] if steps.per_factor else [symbols.mistakes]
    return {symbol.name: scaling(steps, symbol) for symbol in grown}


def work_text(result: BoundResult) -> str:
    """Every route that has numbers."""
    return blocks(
        "\n".join(_lines(own, route)) for own in result.algorithms.values() for route in own.routes.values()
    )


def _lines(own: AlgorithmBound, route: RouteBound) -> Iterator[str]:
    yield f"{own.algorithm}, {route.route} route ({basis_text(route)})"
    if not route.work:
        yield "  There is nothing to work out: " + (
            "no mistake is possible." if route.mistakes == 0 else "see above."
        )
        return
    if own.reward_range != UNIT_RANGE:
        width = show(own.reward_range.width)
        yield paragraph(
            f"Rewards are mapped to [0, 1]: below, epsilon and beta_i are yours divided by {width}.", "  "
        )
    inputs = [line for line in route.work if line.claim == "input"]
    yield paragraph(", ".join(f"{line.symbol} = {value_text(line)}" for line in inputs), "  ")
    for line in route.work[len(inputs) :]:
        steps = [str(line.symbol), *([] if line.expression is None else [formula_text(line.expression)])]
        yield f"  [{line.claim}] {line.meaning}" + (f" ({line.factor})" if line.factor else "")
        yield paragraph(f"{' = '.join(steps)} = {value_text(line)}".replace("= ~", "~ "), "      ")
    for name, powers in scaling_laws(own.algorithm, route.route).items():
        terms = (f"({base})" * ("/" in base) or base for base in powers)
        law = " ".join(
            term if power == 1 else f"{term}^{power}"
            for term, power in zip(terms, powers.values(), strict=True)
        )
        yield f"  Apart from logarithms, {name} grows as {law}."
