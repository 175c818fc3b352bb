"""Checking an expression once, and grounding it for any objects with the non-fluents folded in.

The check covers branches that no grounding reaches, so a misspelt name is refused wherever it stands.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pacmdp.formats.rddl.expressions import Expression, combine, fold, reduce
from pacmdp.formats.rddl.limits import MAX_GROUND_SIZE
from pacmdp.formats.rddl.operators import COMPARISONS, FUNCTION_ARITY
from pacmdp.formats.rddl.syntax import Tree
from pacmdp.formats.rddl.vocabulary import NON_FLUENT, STATE, Vocabulary, ground_name
from pacmdp.reference.errors import LimitError, ModelError, quoted, suggest

# By variable: in a scope its type, and in a binding its object.
Scope: TypeAlias = Mapping[str, str]
Binding: TypeAlias = Mapping[str, str]

RANDOM_NUMBER_FIX = (
    "For a random number or reward, write the model in TOML, with a coupling variable for the draw."
)
_LOGICAL = {"^", "|", "~", "<=>"}
_BUILT_IN = {"+", "-", "*", "/", "if", "Bernoulli", *_LOGICAL, *COMPARISONS}
_AGGREGATES = {"sum": "+", "avg": "+", "prod": "*", "min": "min", "max": "max", "forall": "^", "exists": "|"}


class Template(NamedTuple):
    """A checked expression. `size` bounds the work of one call of `ground`."""

    ground: Callable[[Binding], Expression]
    boolean: bool
    random: bool = False
    next_values: bool = False
    size: int = 1


class Grounder:
    """Makes the templates of one problem, within one limit on their total ground size."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._size = 0

    def template(self, tree: Tree, scope: Scope) -> Template:
        """`tree`, to be grounded once for each binding of `scope`."""
        template = self._check(tree, scope)
        self._size += template.size * self._vocabulary.count(scope.values(), tree.place)
        if self._size > MAX_GROUND_SIZE:
            raise LimitError(
                tree.place,
                f"with this expression the ground problem has more than {MAX_GROUND_SIZE:,} terms",
                "Move each factor out of the quantifiers whose variables it does not read, if there is one.",
            )
        return template

    def _check(self, tree: Tree, scope: Scope) -> Template:
        if tree.kind == "constant":
            return Template(lambda _: tree.value, isinstance(tree.value, bool))
        if tree.kind == "name":
            return self._fluent(tree, scope)
        if tree.kind == "aggregate":
            return self._aggregate(tree, scope)
        if tree.kind == "unsupported":
            raise ModelError(
                tree.place,
                f"{tree.text} is not supported",
                "Only what if, arithmetic and Bernoulli express exactly can be read.",
            )
        if tree.text in ("==", "~=") and any(operand.text.startswith("?") for operand in tree.operands):
            return self._same_object(tree, scope)
        operands = [self._check(operand, scope) for operand in tree.operands]
        if tree.text in ("KronDelta", "DiracDelta"):
            return operands[0]
        _check_arity(tree)
        return _applied(
            tree.text, operands, tree, lambda binding: fold(tree.text, operands, lambda x: x.ground(binding))
        )

    def _fluent(self, tree: Tree, scope: Scope) -> Template:
        if tree.text.startswith(("?", "@")):
            raise ModelError(
                tree.place,
                f"the object {quoted(tree.text)} is used as a value",
                "Use it as a fluent's argument, or compare it with a variable by == or ~=.",
            )
        name, primed = tree.text.removesuffix("'"), tree.text.endswith("'")
        fluent = self._vocabulary.find(name, len(tree.arguments), tree.place)
        if primed and fluent.kind != STATE:
            raise ModelError(tree.place, f"the {fluent.kind} {quoted(name)} is primed", "Remove the prime.")
        pairs = zip(tree.arguments, fluent.types, strict=True)
        arguments = [self._argument(written, type_name, scope, tree.place) for written, type_name in pairs]
        values = self._vocabulary.non_fluents

        def ground(binding: Binding) -> Expression:
            key = ground_name(name, [binding.get(argument, argument) for argument in arguments])
            if fluent.kind == NON_FLUENT:
                return values.get(key, fluent.default)
            return f"{key}'" if primed else key

        return Template(ground, fluent.range == "bool", next_values=primed)

    def _argument(self, written: str, type_name: str, scope: Scope, place: str) -> str:
        if not written.startswith("?"):
            return self._vocabulary.member(written, type_name, place)
        if _type_of(written, scope, place) != type_name:
            raise ModelError(
                place, f"{written} is of type {scope[written]}", f"Put an object of type {type_name} there."
            )
        return written

    def _same_object(self, tree: Tree, scope: Scope) -> Template:
        variable, other = sorted(tree.operands, key=lambda operand: not operand.text.startswith("?"))
        type_name = _type_of(variable.text, scope, tree.place)
        if other.kind != "name" or other.arguments:
            raise ModelError(
                tree.place, f"{variable.text} is compared with a value", "Compare it with an object."
            )
        argument, equal = self._argument(other.text, type_name, scope, tree.place), tree.text == "=="
        return Template(
            lambda binding: (binding[variable.text] == binding.get(argument, argument)) == equal, boolean=True
        )

    def _aggregate(self, tree: Tree, scope: Scope) -> Template:
        if tree.text not in _AGGREGATES:
            raise ModelError(
                tree.place, f"there is no aggregate {quoted(tree.text)}", suggest(tree.text, _AGGREGATES)
            )
        operator, bound = _AGGREGATES[tree.text], new_scope(tree.variables, tree.place)
        count = self._vocabulary.count(bound.values(), tree.place)
        body = self._check(tree.operands[0], {**scope, **bound})

        def ground(binding: Binding) -> Expression:
            rows = self._vocabulary.tuples(bound.values())
            terms = (body.ground({**binding, **dict(zip(bound, row, strict=True))}) for row in rows)
            total = reduce(operator, terms)
            return combine("/", total, Fraction(count)) if tree.text == "avg" else total

        return _applied(operator, [body], tree, ground)._replace(size=1 + count * body.size)


def new_scope(variables: Sequence[tuple[str, str]], place: str) -> Scope:
    """(variable, type) pairs as a scope."""
    scope = dict(variables)
    if len(scope) < len(variables):
        raise ModelError(place, "the same variable is introduced twice", "Give each its own name.")
    return scope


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


def _applied(
    operator: str, operands: Sequence[Template], tree: Tree, ground: Callable[[Binding], Expression]
) -> Template:
    conditions = operands if operator in _LOGICAL else operands[:1] if operator == "if" else []
    if not all(condition.boolean for condition in conditions):
        raise ModelError(
            tree.place, f"{quoted(tree.text)} is given a number, not true or false", "Write a comparison."
        )
    logical = operator in _LOGICAL or (operator == "if" and all(operand.boolean for operand in operands))
    random = any(operand.random for operand in operands)
    if random and operator == "if" and not logical:
        raise ModelError(
            tree.place,
            "this if is random, and one of its branches gives a number",
            f"In a CPF, a branch that is true with chance p is written Bernoulli(p). {RANDOM_NUMBER_FIX}",
        )
    if random and not logical:
        raise ModelError(
            tree.place,
            f"a random value is used as a number, in {quoted(tree.text)}",
            RANDOM_NUMBER_FIX,
        )
    return Template(
        ground,
        boolean=logical or operator in COMPARISONS or operator == "Bernoulli",
        random=random or operator == "Bernoulli",
        next_values=any(operand.next_values for operand in operands),
        size=1 + sum(operand.size for operand in operands),
    )
