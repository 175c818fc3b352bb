"""Coq text that applies a route's theorem to the numbers that the route printed.

The statement is the guarantee itself, at those numbers. Coq checks the theorem's hypotheses with its own
formulas, so nothing here comes from the sympy steps. Only numbers are put into the text, never a user's words.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from pacmdp.bounds.certificate import MAX_BITS, MAX_KINDS, coq_number
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.bounds.route import Route
from pacmdp.bounds.route_numbers import kinds_of
from pacmdp.reference.errors import LimitError

_SPARE_BITS = 80
_FACTORED = ("Statements.FactoredNumbers", "Proofs.FactoredNumbers")
_SUPPORT = ("Statements.Support", "Proofs.SupportNumbers")
_ELIMINATION = ("Statements.Elimination", "Proofs.EliminationBounds", "Proofs.EliminationTactics")


@dataclass(frozen=True)
class Application:
    """A `statement`, and the one `tactic` that proves it once `modules` are imported."""

    modules: tuple[str, ...]
    statement: str
    tactic: str


def application(route: Route, question: Question, found: RouteBound) -> Application:
    """`route` must name its `proof`, and `found` must have an epsilon and a count."""
    assert route.proof is not None
    return _WRITERS[route.proof](_Numbers(route, question, found))


def coq_file(proved: Mapping[str, Application], refused: Iterable[Application] = ()) -> str:
    """A module for each of `proved`, by name, with the theorem `guarantee`. The file compiles only if each of
    those proofs succeeds, and each of `refused` fails."""
    refused = tuple(refused)
    modules = sorted({name for each in (*proved.values(), *refused) for name in each.modules})
    lines = ["From Coq Require Import Lra.", "From Pacmdp Require Import Statements.Basics."]
    lines += [f"From Pacmdp Require {name}." for name in modules]

    def module(name: str, goal: Application, *body: str) -> list[str]:
        inside = (f"Import {' '.join(goal.modules)}.", *body)
        return ["", f"Module {name}.", *(f"  {line}" for line in inside), f"End {name}."]

    for name, goal in proved.items():
        lines += module(name, goal, f"Theorem guarantee : {goal.statement}.", f"Proof. {goal.tactic}. Qed.")
    for number, goal in enumerate(refused):
        lines += module(
            f"refused_{number}", goal, f"Goal {goal.statement}.", f"Fail solve [{goal.tactic}]. Abort."
        )
    return "\n".join(lines) + "\n"


def _terms(*values: Fraction | int) -> str:
    return " ".join(map(coq_number, values))


def _whole(*values: int) -> str:
    return " ".join(f"{coq_number(value)}%Z" for value in values)


def _listed(items: Iterable[str]) -> str:
    return f"[{'; '.join(items)}]"


def _kind_list(kinds: list[str]) -> str:
    if len(kinds) > MAX_KINDS:
        raise LimitError("--proof", f"there are over {MAX_KINDS} kinds of factor", "Leave it out.")
    return _listed(f"Kind {each}" for each in kinds)


class _Numbers:
    """What a route was asked and what it answered, for rewards in [0, 1]."""

    def __init__(self, route: Route, question: Question, found: RouteBound) -> None:
        assert found.epsilon is not None and found.mistakes is not None
        self.route, self.question, self.found, self.count = route, question, found, found.mistakes
        self.beyond_span = found.epsilon >= question.value_span
        reals = (question.gamma, question.unit_epsilon(found.epsilon), question.delta)
        self._input_bits = sum(each.numerator.bit_length() for each in reals)
        self.ending = _terms(*reals, self.count)

    def step(self, name: str) -> int:
        """The value of a step that is a whole number."""
        (value,) = (line.value for line in self.found.work if line.symbol.name == name)
        assert value is not None
        return int(value.high)

    @property
    def bits(self) -> str:
        """Enough to tell the count from its neighbours, after 1 - gamma has cancelled its leading digits.

        Inputs with many digits can put a value that much closer to a whole number.
        """
        cancelled = int(1 / (1 - self.question.gamma)).bit_length()
        bits = max(_SPARE_BITS, 2 * self._input_bits) + self.count.bit_length() + cancelled
        if bits > MAX_BITS:
            raise LimitError("--proof", f"it would need more than {MAX_BITS:,} bits", "Leave it out.")
        return _whole(bits)


def _beyond_span(modules: tuple[str, ...], statement: str, theorem: str) -> Application:
    tactic = f"apply {theorem}; unfold Mdp.vmax; lra"
    return Application((modules[0], "Proofs.Rewards"), statement, tactic)


def _factored(conclusion: str, numbers: _Numbers, *, in_blocks: bool = False) -> Application:
    question, found = numbers.question, numbers.found
    assert found.m is not None
    betas = found.beta or (Fraction(0),) * len(found.m)
    copies = Counter(
        (factor.values, factor.components, size, beta / question.scale.width)
        for factor, size, beta in zip(question.structure.factors, found.m, betas, strict=True)
    )
    # A bonus of 0 needs no rounding, and there may be no room for any.
    kinds = [
        _terms(times, d, components, size, beta) + (f" (/ 2 ^ {found.bonus_bits})" if beta else " 0")
        for (d, components, size, beta), times in copies.items()
    ]
    statement = f"{conclusion} {_kind_list(kinds)} {numbers.ending}"
    if numbers.beyond_span:
        return _beyond_span(_FACTORED, statement, "factored_beyond_span")
    theorem = numbers.route.proof
    if in_blocks:
        theorem = f"({theorem} {_whole(numbers.step('H'), numbers.count // numbers.step('H'))})"
    return Application(_FACTORED, statement, f"apply {theorem}; check_numbers {numbers.bits}")


def _support(numbers: _Numbers) -> Application:
    question, m = numbers.question, numbers.found.m
    assert m is not None
    kinds = [_terms(d, components, size) for (d, size), components in kinds_of(question, m).items()]
    draws = coq_number(question.structure.most_draws)
    statement = f"support_route_holds {_kind_list(kinds)} {draws} {numbers.ending}"
    if numbers.beyond_span:
        return _beyond_span(_SUPPORT, statement, "support_beyond_span")
    return Application(_SUPPORT, statement, f"apply {numbers.route.proof}; support_arithmetic {numbers.bits}")


def _elimination(steps: tuple[str, ...], numbers: _Numbers, *, uses_b_min: bool = False) -> Application:
    question, tester = numbers.question, numbers.route.premises.tester
    assert tester is not None
    sets = question.structure.parameter_sets
    tested = tester.tested_sets(sets)
    wrong_values = sum(tested) - len(tested)
    family = f"{'DPel' if tester.decomposed else 'Pel'} {_listed(map(coq_number, sets))}%Z"
    totals = f"{family} {_whole(sum(tested), wrong_values)}"
    b_min: Fraction | int = 0
    if not numbers.found.work:
        tactic = f"apply (nothing_to_learn {totals}); [reflexivity | lra | (now left) || (right; lra)]"
    else:
        if uses_b_min:
            # An infinite b_min is above any number. This one exceeds 1.5 log(3k / delta), as the theorem asks.
            b_min = question.b_min or 2 * int(3 * wrong_values / question.delta).bit_length()
        wholes = _whole(*map(numbers.step, steps), numbers.count)
        tactic = f"apply ({numbers.route.proof} {totals} {wholes}); certify {numbers.bits}"
    return Application(_ELIMINATION, f"is_pac {family} {coq_number(b_min)} {numbers.ending}", tactic)


_WRITERS: dict[str, Callable[[_Numbers], Application]] = {
    "paper_rmax_numbers": partial(_factored, "rmax_guarantee", in_blocks=True),
    "tight_rmax_numbers": partial(_factored, "rmax_guarantee"),
    "paper_ie_numbers": partial(_factored, "ie_guarantee", in_blocks=True),
    "tight_ie_numbers": partial(_factored, "ie_guarantee"),
    "tight_ie0_numbers": partial(_factored, "ie0_guarantee"),
    "support_route": _support,
    "printed_certificate": partial(_elimination, ()),
    "paper_certificate": partial(_elimination, ("H", "N_2")),
    "tight_certificate": partial(_elimination, ("H", "M")),
    "instance_certificate": partial(_elimination, ("H", "M"), uses_b_min=True),
}
