"""A domain's ground conditions: on actions, on states, and on when an episode ends."""

from typing import NamedTuple

from pacmdp.formats.rddl.blocks import Source
from pacmdp.formats.rddl.expressions import (
    Expression,
    irrational_functions,
    number,
    parts,
    reads,
    substitute,
)
from pacmdp.formats.rddl.grounding import Grounder
from pacmdp.formats.rddl.syntax import Tree
from pacmdp.formats.rddl.vocabulary import Vocabulary
from pacmdp.reference.errors import ModelError, located, quoted


class Constraint(NamedTuple):
    """One condition, and where it is written."""

    expression: Expression
    place: str


class Constraints(NamedTuple):
    """The conditions of a domain, by what they do.

    on_actions: they read only actions, and every joint action meets them.
    preconditions: they read the state, and an action is available where it meets them.
    invariants: what the file promises of every state that can occur.
    endings: the episode ends on reaching a state that meets any of them.
    """

    on_actions: list[Constraint]
    preconditions: list[Constraint]
    invariants: list[Constraint]
    endings: list[Constraint]


def read_constraints(source: Source, vocabulary: Vocabulary, grounder: Grounder) -> Constraints:
    """The action-preconditions, state-action-constraints, state-invariants and termination together."""
    found, state = Constraints([], [], [], []), vocabulary.state.keys()
    for section in ("preconds", "constraints", "invariants"):
        for tree in source.domain.section(section):
            whole = _ground(tree, vocabulary, grounder)
            if whole is False:
                raise ModelError(tree.place, "the non-fluents break this constraint", "Correct the instance.")
            for condition in parts(whole, "^"):
                constraint = Constraint(condition, tree.place)
                if state.isdisjoint(reads(condition)):
                    found.on_actions.append(constraint)
                elif section == "preconds" or not reads(condition) <= state:
                    found.preconditions.append(constraint)
                elif _holds_at_start(constraint, vocabulary):
                    found.invariants.append(constraint)
                else:
                    raise ModelError(
                        tree.place, "the start state breaks this invariant", "Correct init-state."
                    )
    for tree in (*source.domain.section("terminals"), source.instance.section("horizon")):
        if isinstance(tree, Tree):
            found.endings.append(_ending(tree, vocabulary, grounder))
    return found


def _ground(tree: Tree, vocabulary: Vocabulary, grounder: Grounder) -> Expression:
    template = grounder.template(tree, {})
    with located(tree.place):
        condition = template.ground({})
    if (
        template.range != "bool"
        or template.random
        or template.next_values
        or irrational_functions(condition)
        or not all(name in vocabulary.state or name in vocabulary.actions for name in reads(condition))
    ):
        raise ModelError(
            tree.place,
            "the constraint is not an exact condition on the present step",
            "Only a condition with no draw, next value or function such as exp can be read.",
        )
    return condition


def _ending(tree: Tree, vocabulary: Vocabulary, grounder: Grounder) -> Constraint:
    ending = Constraint(_ground(tree, vocabulary, grounder), tree.place)
    if actions := reads(ending.expression) - vocabulary.state.keys():
        raise ModelError(
            tree.place,
            f"the termination condition reads the action {quoted(min(actions))}",
            "Let the action set a state fluent, and end on that.",
        )
    if _holds_at_start(ending, vocabulary):
        raise ModelError(
            tree.place, "the start state already meets this termination condition", "Correct init-state."
        )
    return ending


def _holds_at_start(constraint: Constraint, vocabulary: Vocabulary) -> bool:
    with located(constraint.place):
        return bool(number(substitute(constraint.expression, vocabulary.state)))
