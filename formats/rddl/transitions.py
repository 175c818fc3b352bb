"""The CPFs as rules: for each state fluent, one rule for each restriction of the legal actions."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions
from pacmdp.formats.rddl.expressions import ONE, Apply, Expression, number, reads, substitute
from pacmdp.formats.rddl.grounding import Grounder, Scope, Template, new_scope
from pacmdp.formats.rddl.syntax import Block, Tree
from pacmdp.formats.rddl.vocabulary import STATE, Vocabulary, ground_name
from pacmdp.reference.errors import ModelError, located, quoted
from pacmdp.reference.laws import bernoulli
from pacmdp.reference.rules.declarations import Rule


class Cpf(NamedTuple):
    """The next value of one ground state fluent."""

    fluent: str
    expression: Expression
    where: str


def ground_cpfs(domain: Block, vocabulary: Vocabulary, grounder: Grounder) -> list[Cpf]:
    """Every ground CPF. All are checked before any is grounded, so that a refusal is quick."""
    checked: dict[str, tuple[Template, Scope, str]] = {}
    for cpf, place in domain.section("cpfs", (None, ()))[1]:
        head, variables = cpf.pvar[1][0], cpf.pvar[1][1] or ()
        fluent = vocabulary.find(head.removesuffix("'"), len(variables), place)
        if fluent.kind != STATE or head == fluent.name:
            raise ModelError(
                place, f"{quoted(head)} is not a next value", "Define only state fluents, each with a prime."
            )
        if fluent.name in checked:
            raise ModelError(place, f"{quoted(fluent.name)} has two CPFs", "Keep one.")
        scope = new_scope(list(zip(variables, fluent.types, strict=True)), place)
        checked[fluent.name] = _template(head, cpf.expr, scope, grounder), scope, place
    for fluent in vocabulary.fluents.values():
        if fluent.kind == STATE and fluent.name not in checked:
            raise ModelError(
                fluent.place, f"{quoted(fluent.name)} has no CPF", "Add one to the cpfs section."
            )
    return [cpf for name, each in checked.items() for cpf in _groundings(name, *each, vocabulary)]


def rules(cpf: Cpf, actions: JointActions, order: dict[str, int]) -> list[Rule]:
    """The rules of one fluent. `order` gives the position of each state fluent."""
    with located(cpf.where):
        restrictions = actions.restrictions(cpf.expression)
    found = []
    for expression, labels in restrictions:
        given = sorted(reads(expression), key=order.__getitem__)
        law = partial(_law, expression, given, cpf.where)
        found.append(Rule(when={} if labels is None else {ACTION_VARIABLE: labels}, given=given, law=law))
    return found


def _template(head: str, tree: Tree, scope: Scope, grounder: Grounder) -> Template:
    template = grounder.template(tree, scope)
    if template.next_values:
        raise ModelError(
            tree.place,
            f"the CPF of {head} reads a next-state value, so the factors need not be independent"
            " (Strehl's Assumption 1)",
            "Write the model in TOML, with a coupling variable for the draw that both values share.",
        )
    if not template.boolean:
        raise ModelError(
            tree.place, f"the CPF of {head} gives a number", "Make every branch true, false or a Bernoulli."
        )
    return template


def _groundings(name: str, template: Template, scope: Scope, place: str, words: Vocabulary) -> Iterator[Cpf]:
    for row in words.tuples(scope.values()):
        fluent = ground_name(name, row)
        where = f"{place}: {fluent}"
        with located(where):
            expression = template.ground(dict(zip(scope, row, strict=True)))
        yield Cpf(fluent, expression, where)


def _law(expression: Expression, given: Sequence[str], where: str, *values: bool) -> dict[bool, Fraction]:
    with located(where):
        return bernoulli(_chance(substitute(expression, dict(zip(given, values, strict=True)))))


def _chance(event: Expression) -> Fraction:
    """The probability of an expression with no fluent left. Each Bernoulli in it is a draw of its own."""
    if not isinstance(event, Apply) or event.operator not in ("Bernoulli", "~", "^", "|", "<=>", "if"):
        return number(event)
    if event.operator == "Bernoulli":
        return number(event.operands[0])
    chances = [_chance(operand) for operand in event.operands]
    if event.operator == "^":
        return math.prod(chances, start=ONE)
    if event.operator == "|":
        return 1 - math.prod((1 - chance for chance in chances), start=ONE)
    first = chances[0]
    if event.operator == "~":
        return 1 - first
    otherwise = chances[2] if event.operator == "if" else 1 - chances[1]
    return first * chances[1] + (1 - first) * otherwise
