"""What a domain's constraints say about the actions. They may not make legality depend on the state."""

from typing import NamedTuple

from pacmdp.formats.rddl.expressions import (
    Expression,
    combine,
    irrational_functions,
    parts,
    reads,
    substitute,
)
from pacmdp.formats.rddl.grounding import Grounder
from pacmdp.formats.rddl.syntax import Block, Tree
from pacmdp.formats.rddl.vocabulary import Vocabulary
from pacmdp.reference.errors import ModelError, located, quoted


class Constraints(NamedTuple):
    """`legal` reads action fluents only. `has_invariants`: conditions on states were set aside."""

    legal: Expression
    has_invariants: bool


def read_constraints(domain: Block, vocabulary: Vocabulary, grounder: Grounder) -> Constraints:
    """The action-preconditions, state-action-constraints and state-invariants together."""
    legal: list[Expression] = []
    has_invariants = False
    for section in ("preconds", "constraints", "invariants"):
        for tree in domain.section(section):
            for condition in parts(_ground(tree, grounder), "^"):
                state = sorted(name for name in reads(condition) if name in vocabulary.state)
                if not state:
                    legal.append(condition)
                elif section == "preconds" or len(state) < len(reads(condition)):
                    raise ModelError(
                        tree.place,
                        f"the precondition reads {quoted(state[0])}, so legality depends on the state",
                        "Only a model whose actions are legal in every state can be read.",
                    )
                else:
                    has_invariants = True
                    _check_start(condition, vocabulary, tree.place)
    return Constraints(combine("^", *legal), has_invariants)


def _ground(tree: Tree, grounder: Grounder) -> Expression:
    template = grounder.template(tree, {})
    with located(tree.place):
        condition = template.ground({})
    if not template.boolean or template.random or template.next_values or irrational_functions(condition):
        raise ModelError(
            tree.place,
            "the constraint is not an exact condition on the present step",
            "Only a condition with no Bernoulli, next value or function such as exp can be read.",
        )
    if condition is False:
        raise ModelError(tree.place, "the non-fluents break this constraint", "Correct the instance.")
    return condition


def _check_start(invariant: Expression, vocabulary: Vocabulary, place: str) -> None:
    with located(place):
        if substitute(invariant, vocabulary.state) is False:
            raise ModelError("", "the start state breaks this invariant", "Correct init-state.")
