"""The ground CPFs. An interm-fluent with a draw in it is a coupling variable, and any other is written out."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pacmdp.formats.rddl.distributions import possible
from pacmdp.formats.rddl.expressions import ZERO, Apply, Expression, combine, is_random, reads
from pacmdp.formats.rddl.grounding import (
    NUMERIC,
    Grounder,
    Intermediate,
    Scope,
    Template,
    described,
    new_scope,
)
from pacmdp.formats.rddl.limits import MAX_GROUND_SIZE
from pacmdp.formats.rddl.syntax import Block, Tree
from pacmdp.formats.rddl.vocabulary import INTERMEDIATE, STATE, Fluent, Vocabulary, ground_name
from pacmdp.reference.errors import LimitError, ModelError, located, quoted


class Cpf(NamedTuple):
    """The next value of one ground state fluent, or the value of a random interm-fluent."""

    fluent: str
    expression: Expression
    where: str


class _Definition(NamedTuple):
    fluent: Fluent
    tree: Tree
    scope: Scope
    place: str


class Cpfs:
    """A domain's CPFs. All are checked before any is grounded, so that a refusal is quick.

    It tells `grounder` of the interm-fluents. Each is grounded when it is first read.
    """

    def __init__(self, domain: Block, vocabulary: Vocabulary, grounder: Grounder) -> None:
        self._vocabulary = vocabulary
        self._seen: dict[str, Expression] = {}
        self._draws: list[Cpf] = []
        definitions = _definitions(domain, vocabulary)
        for each in _intermediates_in_order(definitions):
            template = _template(each, grounder)
            ground = partial(self._intermediate, each, template)
            grounder.intermediates[each.fluent.name] = Intermediate(ground, 1 + template.depth)
        self._next = [
            (each, _template(each, grounder)) for each in definitions.values() if each.fluent.kind == STATE
        ]

    def next_values(self) -> list[Cpf]:
        """The CPF of each ground state fluent."""
        return [
            _ground(each, template, row)
            for each, template in self._next
            for row in self._vocabulary.tuples(each.scope.values())
        ]

    def draws_behind(self, expressions: Iterable[Expression]) -> list[Cpf]:
        """The random interm-fluents that `expressions` depend on, each after those that it reads."""
        needed = set[str]().union(*map(reads, expressions))
        for draw in reversed(self._draws):
            if draw.fluent in needed:
                needed |= reads(draw.expression)
        return [draw for draw in self._draws if draw.fluent in needed]

    def _intermediate(self, definition: _Definition, template: Template, row: Sequence[str]) -> Expression:
        name = ground_name(definition.fluent.name, row)
        if name not in self._seen:
            cpf = _ground(definition, template, row)
            if isinstance(cpf.expression, Apply) and cpf.expression.size > MAX_GROUND_SIZE:
                raise LimitError(
                    cpf.where,
                    f"written out, it has more than {MAX_GROUND_SIZE:,} terms",
                    "Only an instance with fewer objects can be read.",
                )
            random = is_random(cpf.expression)
            self._seen[name] = self._coupling(cpf, definition.fluent.range) if random else cpf.expression
        return self._seen[name]

    def _coupling(self, cpf: Cpf, range_name: str) -> Expression:
        self._draws.append(cpf)
        words = self._vocabulary
        if range_name in ("int", "real"):
            with located(cpf.where):
                numbers = sorted(map(Fraction, possible(cpf.expression, words.values))) or [ZERO]
            words.values[cpf.fluent] = {number: number for number in numbers}
        else:
            words.values[cpf.fluent] = words.values_of(range_name)
        values = words.values[cpf.fluent]
        return cpf.fluent if range_name == "bool" else combine("within", cpf.fluent, min(values), max(values))


def _definitions(domain: Block, vocabulary: Vocabulary) -> dict[str, _Definition]:
    definitions: dict[str, _Definition] = {}
    for cpf, place in domain.section("cpfs", (None, ()))[1]:
        head, variables = cpf.pvar[1][0], cpf.pvar[1][1] or ()
        fluent = vocabulary.find(head.removesuffix("'"), len(variables), place)
        if fluent.kind not in (INTERMEDIATE if head == fluent.name else [STATE]):
            raise ModelError(
                place,
                f"{quoted(head)} is not a next value or an interm-fluent",
                "Define only state fluents, each with a prime, and interm or derived fluents, with none.",
            )
        if fluent.name in definitions:
            raise ModelError(place, f"{quoted(fluent.name)} has two CPFs", "Keep one.")
        scope = new_scope(list(zip(variables, fluent.types, strict=True)), place)
        definitions[fluent.name] = _Definition(fluent, cpf.expr, scope, place)
    for fluent in vocabulary.fluents.values():
        if fluent.kind in (STATE, *INTERMEDIATE) and fluent.name not in definitions:
            raise ModelError(
                fluent.place, f"{quoted(fluent.name)} has no CPF", "Add one to the cpfs section."
            )
    return definitions


def _intermediates_in_order(definitions: dict[str, _Definition]) -> list[_Definition]:
    own = {name: each for name, each in definitions.items() if each.fluent.kind != STATE}
    graph = {name: [read for read in _names(each.tree) if read in own] for name, each in own.items()}
    try:
        return [own[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise ModelError(
            own[cycle[0]].place,
            f"{quoted(cycle[0])} is defined by itself: {quoted(' reads '.join(cycle), 200)}",
            "Break the circle, as with a state fluent that holds the last step's value.",
        ) from None


def _names(tree: Tree) -> Iterator[str]:
    if tree.kind == "name":
        yield tree.text
    for operand in tree.operands:
        yield from _names(operand)


def _template(definition: _Definition, grounder: Grounder) -> Template:
    fluent, tree, scope, _ = definition
    template = grounder.template(tree, scope, fluent.range)
    head = f"{fluent.name}'" if fluent.kind == STATE else fluent.name
    if template.next_values:
        raise ModelError(
            tree.place,
            f"the CPF of {head} reads a next-state value",
            "Compute that value in an interm-fluent, and read it in both CPFs: they then share one draw.",
        )
    if template.range not in (NUMERIC if fluent.range in ("int", "real") else [fluent.range]):
        wanted = "true, false or a Bernoulli" if fluent.range == "bool" else described(fluent.range)
        raise ModelError(
            tree.place, f"the CPF of {head} gives {described(template.range)}", f"Make every branch {wanted}."
        )
    return template


def _ground(definition: _Definition, template: Template, row: Sequence[str]) -> Cpf:
    fluent = ground_name(definition.fluent.name, row)
    where = f"{definition.place}: {fluent}"
    with located(where):
        return Cpf(fluent, template.ground(dict(zip(definition.scope, row, strict=True))), where)
