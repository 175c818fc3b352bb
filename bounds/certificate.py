"""A route's numbers as a Coq module, in which the `interval` tactic confirms each inequality.

Each step of the route becomes a definition. A ceiling or a floor becomes the integer that we found, with
the goal that it is not too small. That is the safe side, as in `evaluation`.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from sympy import Add, Expr, Max, Mul, Piecewise, Pow, Sum, Symbol, ceiling, floor, log

from pacmdp.bounds import symbols
from pacmdp.bounds.evaluation import Evaluator
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.bounds.route import Definition, Route
from pacmdp.bounds.route_numbers import kinds_of, with_totals
from pacmdp.bounds.symbols import N_i, b_max, beta_i, d_i, m_i, r_i
from pacmdp.reference.errors import LimitError
from pacmdp.reference.exact import fraction_text

MAX_BITS = 4096
MAX_KINDS = 200

PREAMBLE = """\
(* This file certifies arithmetic only: that the numbers below satisfy the inequalities of each route.
   It does not prove that those inequalities give the guarantee, nor that the sizes, the reward range or
   b_min are those of your model. Check it with coqc, which needs the Interval library. *)
From Coq Require Import Reals Lra.
From Interval Require Import Tactic.
Open Scope R_scope.
"""


def coq_number(value: Fraction | int) -> str:
    """A number that is not negative, as Coq reads it."""
    return fraction_text(value) if value.denominator == 1 else f"({fraction_text(value).replace('/', ' / ')})"


class _Module:
    def __init__(self, route: Route, at: Evaluator) -> None:
        self.route, self.at = route, at
        self.definitions: dict[str, str] = {}
        self.goals: dict[str, str] = {}
        self.kinds: list[Mapping[Symbol, str]] = []

    def define(self, step: Definition, at: Evaluator, names: Mapping[Symbol, str], name: str = "") -> None:
        self.definitions[name or names.get(step.symbol, step.symbol.name)] = self.term(
            step.expression, at, names
        )

    def term(self, expression: Expr, at: Evaluator, names: Mapping[Symbol, str]) -> str:
        parts = (self.term(part, at, names) for part in expression.args)
        match expression:
            case Symbol():
                return names.get(expression, str(expression.name))
            case Add() | Mul():
                return f"({(' + ' if isinstance(expression, Add) else ' * ').join(parts)})"
            case Pow():
                return "0" if at.is_infinite(expression.base) else _power(next(parts), expression.exp)
            case log():
                return f"(ln {next(parts)})"
            case ceiling() | floor() | Max():
                return self._rounded(expression, at, names)
            case Piecewise():
                return self.term(at.branch(expression), at, names)
            case Sum():
                return f"({' + '.join(self.term(expression.function, at, kind) for kind in self.kinds)})"
        value = Fraction(expression.p, expression.q)
        return coq_number(value) if value >= 0 else f"(- {coq_number(-value)})"

    def _rounded(self, expression: Expr, at: Evaluator, names: Mapping[Symbol, str]) -> str:
        value, inner = at.integer(expression), expression.args[0]
        parts = [self.term(part, at, names) for part in expression.args]
        name = f"rounded_{sum(each.startswith('rounded_') for each in self.definitions) + 1}"
        self.definitions[name] = coq_number(value)
        goal = " /\\ ".join(
            f"{part} < {name} + 1" if isinstance(expression, floor) else f"{part} <= {name}" for part in parts
        )
        if at.is_exact_power(inner, value):
            # No precision proves an equality of logarithms, so the same fact is stated without them.
            power, base = (self.term(side.args[0], at, names) for side in inner.as_numer_denom())
            goal = f"{name} = {value} /\\ {base} ^ {value} = {power}"
        self.goals[f"{name}_is_enough"] = goal
        return name


def _power(base: str, exponent: Expr) -> str:
    text = base if abs(exponent.p) == 1 else f"({base} ^ {abs(exponent.p)})"
    text = f"(sqrt {text})" if exponent.q == 2 else text
    return f"(/ {text})" if exponent.p < 0 else text


def _factors(module: _Module, question: Question, found: RouteBound) -> Evaluator:
    assert found.m is not None
    route, kinds = module.route, kinds_of(question, found.m)
    if len(kinds) > MAX_KINDS:
        raise LimitError("--certificate", f"there are over {MAX_KINDS} kinds of factor", "Leave it out.")
    sizes = [(factor.values, size) for factor, size in zip(question.structure.factors, found.m, strict=True)]
    betas = dict(zip(sizes, found.beta or (), strict=False))
    for number, ((d, size), components) in enumerate(kinds.items(), 1):
        own = (d_i, N_i, m_i, *(step.symbol for step in route.per_factor))
        names = {symbol: f"{symbol.name.removesuffix('_i')}_{number}" for symbol in own}
        module.kinds.append(names)
        module.definitions |= {
            names[d_i]: coq_number(d),
            names[N_i]: coq_number(components),
            names[m_i]: coq_number(size),
        }
        printed_beta, names[beta_i] = f"beta_{number}", f"least_beta_{number}"
        for step in route.per_factor:
            module.define(step, module.at.given({d_i: d, m_i: size}), names)
        module.goals[f"{names[m_i]}_is_enough"] = f"1 <= {names[m_i]} /\\ {names[r_i]} <= {names[m_i]}"
        if betas:
            module.definitions[printed_beta] = coq_number(betas[d, size])
            module.goals[f"{printed_beta}_is_enough"] = f"{names[beta_i]} <= {printed_beta} / width"
        if route.defines(b_max) and betas[d, size]:
            bonus = f"{printed_beta} / width / sqrt {names[m_i]} + / 2 ^ {found.bonus_bits}"
            module.goals[f"bonus_{number}_is_small"] = f"{bonus} <= {names[b_max]}"
    return with_totals(module.at, question, found.m)


def certificate_module(route: Route, question: Question, found: RouteBound) -> str:
    """`found` must have numbers that `route` worked out."""
    assert found.epsilon is not None and found.mistakes is not None
    bits = 128 + 2 * found.mistakes.bit_length() + (found.bonus_bits or 0)
    if bits > MAX_BITS:
        raise LimitError("--certificate", f"it would need more than {MAX_BITS:,} bits", "Leave it out.")
    inputs = {
        line.symbol: None if line.value is None else line.value.low
        for line in found.work
        if line.claim == "input"
    }
    module = _Module(route, Evaluator(route, inputs))
    module.definitions["width"] = coq_number(question.scale.width)
    module.definitions |= {
        symbol.name: coq_number(value) for symbol, value in inputs.items() if value is not None
    }
    module.definitions["epsilon"] = f"{coq_number(found.epsilon)} / width"
    for step in route.setup:
        module.define(step, module.at, {})
    totals = _factors(module, question, found) if route.per_factor else module.at
    for step in route.total:
        module.define(step, totals, {}, "least_mistakes" * (step.symbol == symbols.mistakes))
    module.definitions["mistakes"] = coq_number(found.mistakes)
    module.goals["mistakes_is_enough"] = "least_mistakes <= mistakes"
    return "\n".join(_lines(module, bits))


def _lines(module: _Module, bits: int) -> Iterator[str]:
    name = module.route.coq_name
    yield f"Module {name}."
    yield from (f"  Definition {own} : R := {body}." for own, body in module.definitions.items())
    yield f"  Ltac certify := cbv delta [{' '.join(module.definitions)}];"
    yield f"    repeat split; first [interval with (i_prec {bits}) | lra]."
    for own, goal in module.goals.items():
        yield f"  Lemma {own} : {goal}."
        yield "  Proof. certify. Qed."
    yield f"End {name}.\n"
