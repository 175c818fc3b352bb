"""Checking an expression once, and grounding it for any objects with the non-fluents folded in.

The check covers branches that no grounding reaches, so a misspelt name is refused wherever it stands.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pacmdp.formats.rddl.expressions import ZERO, Expression, combine, fold, reduce
from pacmdp.formats.rddl.limits import MAX_GROUND_SIZE, MAX_NESTING
from pacmdp.formats.rddl.operators import COMPARISONS, DISTRIBUTIONS, FUNCTION_ARITY
from pacmdp.formats.rddl.syntax import Tree
from pacmdp.formats.rddl.vocabulary import NON_FLUENT, STATE, Fluent, Vocabulary, ground_name
from pacmdp.reference.errors import LimitError, ModelError, quoted, suggest

# By variable: in a scope its type, and in a binding its object.
Scope: TypeAlias = Mapping[str, str]
Binding: TypeAlias = Mapping[str, str]

NUMERIC = ("bool", "int", "real")
_LOGICAL = {"^", "|", "~", "<=>"}
_BUILT_IN = {"+", "-", "*", "/", "Bernoulli", *_LOGICAL, *COMPARISONS}
_AGGREGATES = {"sum": "+", "avg": "+", "prod": "*", "min": "min", "max": "max", "forall": "^", "exists": "|"}
# These give an object of the type that they range over.
_SELECTORS = ("argmax", "argmin", "Discrete", "UnnormDiscrete")


class Template(NamedTuple):
    """A checked expression.

    range: "bool", "int" or "real" for any number, or the name of a type.
    size: a bound on the work of one call of `ground`.
    depth: its nesting, with that of the interm-fluents that it reads.
    """

    ground: Callable[[Binding], Expression]
    range: str
    random: bool = False
    next_values: bool = False
    size: int = 1
    depth: int = 0


class Intermediate(NamedTuple):
    """An interm-fluent: what its readers see for each tuple of objects, and the depth of its definition."""

    ground: Callable[[Sequence[str]], Expression]
    depth: int


class Grounder:
    """Makes the templates of one problem, within one limit on their total ground size.

    An interm-fluent must be put in `intermediates` before an expression that reads it is checked.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._size = 0
        self.intermediates: dict[str, Intermediate] = {}

    def template(self, tree: Tree, scope: Scope, expected: str = "real") -> Template:
        """`tree`, to be grounded once for each binding of `scope`. An object is first sought in `expected`."""
        template = self._check(tree, scope, expected)
        self._size += template.size * self._vocabulary.count(scope.values(), tree.place)
        if self._size > MAX_GROUND_SIZE:
            raise LimitError(
                tree.place,
                f"with this expression the ground problem has more than {MAX_GROUND_SIZE:,} terms",
                "Move each factor out of the quantifiers whose variables it does not read, if there is one.",
            )
        if template.depth > MAX_NESTING:
            raise LimitError(
                tree.place,
                f"with its interm-fluents, the expression is nested more than {MAX_NESTING} deep",
                "Make it flatter.",
            )
        return template

    def _check(self, tree: Tree, scope: Scope, expected: str = "real") -> Template:
        if tree.kind == "constant":
            return Template(lambda _: tree.value, "bool" if isinstance(tree.value, bool) else "real")
        if tree.kind == "name":
            return self._name(tree, scope, expected)
        if tree.kind == "aggregate":
            return self._aggregate(tree, scope)
        if tree.kind == "discrete":
            return self._discrete(tree, scope)
        if tree.kind == "unsupported":
            raise ModelError(
                tree.place,
                f"{tree.text} is not supported",
                "Only what if, switch, arithmetic, Bernoulli and Discrete express exactly can be read.",
            )
        if tree.kind == "switch" or tree.text == "if":
            return self._choice(tree, scope, expected)
        if tree.text in ("KronDelta", "DiracDelta"):
            return self._check(tree.operands[0], scope, expected)
        if tree.text in ("==", "~="):
            return _applied(tree.text, self._alike(tree, tree.operands, scope, "real"), "bool")
        operands = [self._check(operand, scope) for operand in tree.operands]
        _check_arity(tree)
        return _applied(tree.text, operands, _result(tree.text, operands, tree))

    # Names.

    def _name(self, tree: Tree, scope: Scope, expected: str) -> Template:
        objects = self._vocabulary.objects
        if tree.text.startswith("?"):
            positions = objects[_type_of(tree.text, scope, tree.place)]
            return Template(lambda binding: Fraction(positions[binding[tree.text]]), scope[tree.text])
        bare = tree.text.removeprefix("@")
        owners = [] if tree.operands else [name for name, members in objects.items() if bare in members]
        if expected not in owners and not self._is_object(tree):
            return self._fluent(tree, scope)
        if expected in NUMERIC and len(owners) != 1:
            known = [name for members in objects.values() for name in members]
            fix = "Compare it with a variable or a fluent." if owners else suggest(bare, known)
            raise ModelError(tree.place, f"{quoted(tree.text)} is not a value of just one type", fix)
        type_name = owners[0] if expected in NUMERIC else expected
        position = Fraction(objects[type_name][self._vocabulary.member(tree.text, type_name, tree.place)])
        return Template(lambda _: position, type_name)

    def _is_object(self, tree: Tree) -> bool:
        """Whether `tree` can only be the name of an object or of an enum value."""
        if tree.kind != "name" or tree.operands or tree.text in self._vocabulary.fluents:
            return False
        return tree.text[0] == "@" or any(tree.text in each for each in self._vocabulary.objects.values())

    def _fluent(self, tree: Tree, scope: Scope) -> Template:
        name, primed = tree.text.removesuffix("'"), tree.text.endswith("'")
        fluent = self._vocabulary.find(name, len(tree.operands), tree.place)
        if primed and fluent.kind != STATE:
            raise ModelError(tree.place, f"the {fluent.kind} {quoted(name)} is primed", "Remove the prime.")
        pairs = zip(tree.operands, fluent.types, strict=True)
        arguments = [self._argument(written, type_name, scope) for written, type_name in pairs]
        computed = [argument for argument in arguments if isinstance(argument, Template)]
        names = [each if isinstance(each, str) else "" for each in arguments]
        at, objects = self._leaf(fluent, primed), self._vocabulary.objects

        def ground(binding: Binding) -> Expression:
            row = [binding.get(each, each) for each in names]
            return switched(row, [each.ground(binding) for each in computed]) if computed else at(row)

        def switched(row: list[str], choosers: list[Expression]) -> Expression:
            """A switch on each argument that is itself a fluent or a choice."""
            if not choosers:
                return at(row)
            gap = row.index("")

            def branch(member: Expression) -> Expression:
                assert isinstance(member, str)
                return switched([*row[:gap], member, *row[gap + 1 :]], choosers[1:])

            members = list(objects[fluent.types[gap]])
            if isinstance(choosers[0], Fraction):
                return branch(members[int(choosers[0])])
            return combine("switch", choosers[0], *map(branch, members))

        whole = _joined(ground, fluent.range, computed)
        return whole._replace(
            next_values=primed or whole.next_values,
            size=whole.size * math.prod(len(objects[each.range]) for each in computed),
            depth=max([0, *(each.depth + len(computed) for each in computed)])
            + (self.intermediates[name].depth if name in self.intermediates else 0),
        )

    def _leaf(self, fluent: Fluent, primed: bool) -> Callable[[Sequence[str]], Expression]:
        """What the fluent is for each tuple of objects."""
        if fluent.name in self.intermediates:
            return self.intermediates[fluent.name].ground
        if fluent.kind == NON_FLUENT:
            return lambda row: self._vocabulary.non_fluents.get(ground_name(fluent.name, row), fluent.default)
        prime = "'" if primed else ""
        if fluent.range == "bool":
            return lambda row: ground_name(fluent.name, row) + prime
        last = Fraction(len(self._vocabulary.objects[fluent.range]) - 1)
        return lambda row: combine("within", ground_name(fluent.name, row) + prime, ZERO, last)

    def _argument(self, tree: Tree, type_name: str, scope: Scope) -> str | Template:
        """A variable, an object, or the template of anything else that gives an object."""
        words, plain = self._vocabulary, tree.kind == "name" and not tree.operands
        if plain and tree.text.startswith("?"):
            if _type_of(tree.text, scope, tree.place) != type_name:
                raise ModelError(
                    tree.place,
                    f"{tree.text} is of type {scope[tree.text]}",
                    f"Put an object of type {type_name} there.",
                )
            return tree.text
        if plain and (
            tree.text in words.objects[type_name] or tree.text.removesuffix("'") not in words.fluents
        ):
            return words.member(tree.text, type_name, tree.place)
        template = self._check(tree, scope, type_name)
        if template.range != type_name:
            raise ModelError(
                tree.place,
                f"{quoted(tree.text + '(...)' * (not plain))} is not an object of type {type_name}",
                "Put one there.",
            )
        return template

    # Choices.

    def _alike(self, tree: Tree, trees: Sequence[Tree], scope: Scope, expected: str) -> list[Template]:
        """Expressions that must all be numbers, or all of one type. The others say what an object's type is."""
        found: dict[int, Template] = {}
        for at in sorted(range(len(trees)), key=lambda at: self._is_object(trees[at])):
            found[at] = self._check(trees[at], scope, expected)
            expected = found[at].range
        kinds = {
            described(each.range) if each.range not in NUMERIC else "a number" for each in found.values()
        }
        if len(kinds) > 1:
            raise ModelError(
                tree.place,
                f"{quoted(tree.text)} mixes {' with '.join(sorted(kinds))}",
                "Give it values of one type.",
            )
        return [found[at] for at in range(len(trees))]

    def _choice(self, tree: Tree, scope: Scope, expected: str) -> Template:
        chooser = self._check(tree.operands[0], scope)
        branches = self._alike(tree, tree.operands[1:], scope, expected)
        result = branches[0].range if len({branch.range for branch in branches}) == 1 else "real"
        if tree.kind != "switch":
            _require_conditions([chooser], tree)
            return _applied("if", [chooser, *branches], result)
        if chooser.range in NUMERIC:
            raise ModelError(
                tree.place, f"switch is given {described(chooser.range)}", "Give it an enum, or use if."
            )
        by_case = self._by_case(tree, chooser.range, branches)
        members = self._vocabulary.objects[chooser.range]
        if None not in by_case and (missing := [member for member in members if member not in by_case]):
            raise ModelError(
                tree.place, f"the switch has no case for {quoted('@' + missing[0])}", "Add one, or a default."
            )
        ordered = [by_case.get(member) or by_case[None] for member in members]
        return _applied("switch", [chooser, *ordered], result)

    def _discrete(self, tree: Tree, scope: Scope) -> Template:
        members = self._vocabulary.members(tree.type_name, tree.place)
        chances = [self._check(operand, scope) for operand in tree.operands]
        _require_numbers(chances, tree)
        by_case, never = self._by_case(tree, tree.type_name, chances), Template(lambda _: ZERO, "real")
        return _applied(tree.text, [by_case.get(member, never) for member in members], tree.type_name)

    def _by_case(
        self, tree: Tree, type_name: str, branches: Sequence[Template]
    ) -> dict[str | None, Template]:
        by_case: dict[str | None, Template] = {}
        for case, branch in zip(tree.cases, branches, strict=True):
            member = case and self._vocabulary.member(case, type_name, tree.place)
            if member in by_case:
                raise ModelError(tree.place, f"the case {quoted(case or 'default')} is repeated", "Keep one.")
            by_case[member] = branch
        return by_case

    def _aggregate(self, tree: Tree, scope: Scope) -> Template:
        if tree.text not in _AGGREGATES and tree.text not in _SELECTORS:
            raise ModelError(
                tree.place, f"there is no aggregate {quoted(tree.text)}", suggest(tree.text, _AGGREGATES)
            )
        operator, bound = _AGGREGATES.get(tree.text, tree.text), new_scope(tree.variables, tree.place)
        if operator in _SELECTORS and len(bound) > 1:
            raise ModelError(tree.place, f"{operator} has several variables", "Give it one.")
        count = self._vocabulary.count(bound.values(), tree.place)
        body = self._check(tree.operands[0], {**scope, **bound})
        result = _result(operator, [body], tree)

        def ground(binding: Binding) -> Expression:
            rows = self._vocabulary.tuples(bound.values())
            terms = (body.ground({**binding, **dict(zip(bound, row, strict=True))}) for row in rows)
            total = reduce(operator, terms)
            return combine("/", total, Fraction(count)) if tree.text == "avg" else total

        whole = _joined(ground, tree.variables[0][1] if operator in _SELECTORS else result, [body])
        return whole._replace(random=body.random or operator in DISTRIBUTIONS, size=1 + count * body.size)


def new_scope(variables: Sequence[tuple[str, str]], place: str) -> Scope:
    """(variable, type) pairs as a scope."""
    scope = dict(variables)
    if len(scope) < len(variables):
        raise ModelError(place, "the same variable is introduced twice", "Give each its own name.")
    return scope


def described(range_name: str) -> str:
    """A range, for a message."""
    if range_name == "bool":
        return "true or false"
    return "a number" if range_name in NUMERIC else f"an object of type {range_name}"


def _type_of(variable: str, scope: Scope, place: str) -> str:
    if variable not in scope:
        fix = suggest(variable, scope) if scope else "Bind it with sum, exists or forall."
        raise ModelError(place, f"the variable {quoted(variable)} is not bound here", fix)
    return scope[variable]


def _check_arity(tree: Tree) -> None:
    if tree.text in _BUILT_IN:
        return
    if tree.text not in FUNCTION_ARITY:
        raise ModelError(
            tree.place,
            f"the function {quoted(tree.text)} is not supported",
            f"Only {', '.join(FUNCTION_ARITY)} can be read; a fluent's arguments go in round brackets.",
        )
    if len(tree.operands) != FUNCTION_ARITY[tree.text]:
        raise ModelError(
            tree.place,
            f"{tree.text} has the wrong number of arguments",
            f"Give it {FUNCTION_ARITY[tree.text]}.",
        )


def _require_conditions(operands: Sequence[Template], tree: Tree) -> None:
    for operand in operands:
        if operand.range != "bool":
            raise ModelError(
                tree.place,
                f"{quoted(tree.text)} is given {described(operand.range)}, not true or false",
                "Write a comparison.",
            )


def _require_numbers(operands: Sequence[Template], tree: Tree) -> None:
    for operand in operands:
        if operand.range not in NUMERIC:
            raise ModelError(
                tree.place,
                f"{described(operand.range)} is used as a number, in {quoted(tree.text)}",
                "Use it as a fluent's argument, or compare it by == or ~=.",
            )


def _result(operator: str, operands: Sequence[Template], tree: Tree) -> str:
    """The range of logic or arithmetic on `operands`, which must suit it."""
    (_require_conditions if operator in _LOGICAL else _require_numbers)(operands, tree)
    return "bool" if operator in (*_LOGICAL, *COMPARISONS, "Bernoulli") else "real"


def _applied(operator: str, operands: Sequence[Template], result: str) -> Template:
    whole = _joined(lambda binding: fold(operator, operands, lambda x: x.ground(binding)), result, operands)
    return whole._replace(random=whole.random or operator in DISTRIBUTIONS)


def _joined(ground: Callable[[Binding], Expression], result: str, operands: Sequence[Template]) -> Template:
    return Template(
        ground,
        result,
        random=any(operand.random for operand in operands),
        next_values=any(operand.next_values for operand in operands),
        size=1 + sum(operand.size for operand in operands),
        depth=1 + max((operand.depth for operand in operands), default=0),
    )
