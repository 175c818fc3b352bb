"""From RDDL files to a `RuleModel`, step by step."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions
from pacmdp.formats.rddl.blocks import Source, read_source
from pacmdp.formats.rddl.constraints import Constraints, read_constraints
from pacmdp.formats.rddl.cpfs import Cpf, Cpfs
from pacmdp.formats.rddl.exclusions import Exclusions
from pacmdp.formats.rddl.expressions import irrational_functions, operations
from pacmdp.formats.rddl.grounding import Grounder
from pacmdp.formats.rddl.operators import ROUNDING
from pacmdp.formats.rddl.rewards import ground_reward, reward_terms
from pacmdp.formats.rddl.syntax import Block
from pacmdp.formats.rddl.transitions import Transitions
from pacmdp.formats.rddl.vocabulary import Vocabulary
from pacmdp.reference.errors import ModelError, located, quoted
from pacmdp.reference.exact import show
from pacmdp.reference.rules.model import RuleModel


def read_rddl(domain: Path, instance: Path | None = None, *, normalise: bool = False) -> RuleModel:
    """The MDP of a domain and an instance. Without `instance`, the one file must hold both.

    Each ground state fluent is a variable, and each random interm-fluent a coupling variable. The one action
    variable, `action`, takes the labels of the joint actions.

    normalise: rescale a Discrete whose probabilities miss 1 by rounding.
    """
    return _RddlModel(read_source(domain, instance), str(domain), normalise)


class _RddlModel(RuleModel):
    def __init__(self, source: Source, file: str, normalise: bool) -> None:
        self._arguments = source, file, normalise
        vocabulary = Vocabulary(source)
        discount = _discount(source.instance)
        grounder = Grounder(vocabulary)
        cpfs = Cpfs(source.domain, vocabulary, grounder)
        constraints = read_constraints(source, vocabulary, grounder)
        actions = _joint_actions(source.instance, vocabulary, constraints)
        next_values = cpfs.next_values()
        reward, reward_place = ground_reward(source.domain, grounder)
        draws = cpfs.draws_behind([reward, *(cpf.expression for cpf in next_values)])
        exclusions = Exclusions(vocabulary, constraints, self)
        transitions = Transitions(vocabulary, actions, exclusions)
        rules = partial(transitions.rules, normalise=normalise)
        with located(reward_place):
            terms = reward_terms(reward, reward_place, vocabulary, actions, exclusions)
        values = vocabulary.values
        coupling = {draw.fluent: (list(values[draw.fluent].values()), rules(draw)) for draw in draws}
        next_rules = {cpf.fluent: rules(cpf) for cpf in next_values}
        terminal = transitions.terminal(constraints.endings)
        unavailable = transitions.unavailable(constraints.preconditions)
        with located(file):
            super().__init__(
                state={name: list(values[name].values()) for name in vocabulary.state},
                actions={ACTION_VARIABLE: actions.labels},
                coupling=coupling,
                next=next_rules,
                reward=terms,
                terminal=terminal,
                unavailable=unavailable,
                start={name: values[name][value] for name, value in vocabulary.state.items()},
                discount=discount,
                name=source.instance.name,
                notes=list(_notes(source.instance, draws, next_values, constraints, normalise)),
                check_laws=False,
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """The rules are functions, so a pickle holds the parsed files, and grounds them again."""
        kept = ("name", "discount", "declared_range", "notes", "sources", "start")
        return _RddlModel, self._arguments, {name: getattr(self, name) for name in kept}


def _joint_actions(instance: Block, vocabulary: Vocabulary, constraints: Constraints) -> JointActions:
    most_changed = instance.section("max_nondef_actions", None)
    most = int(most_changed) if isinstance(most_changed, Fraction) else len(vocabulary.actions)
    conditions = [each.expression for each in (*constraints.on_actions, *constraints.preconditions)]
    with located(instance.place):
        return JointActions(vocabulary, conditions, most)


def _discount(instance: Block) -> Fraction | None:
    discount: Fraction = instance.section("discount", Fraction(1))
    if discount > 1:
        raise ModelError(
            instance.sections["discount"].place,
            f"the discount {quoted(show(discount))} is above 1",
            "Give one from 0 to 1.",
        )
    return discount if discount < 1 else None


def _notes(
    instance: Block,
    draws: Sequence[Cpf],
    next_values: Sequence[Cpf],
    constraints: Constraints,
    normalise: bool,
) -> Iterator[str]:
    cpfs = [*draws, *next_values]
    if isinstance(horizon := instance.section("horizon"), Fraction):
        yield (
            f"The horizon of {show(horizon)} in the file is not used: guarantees are for the continuing"
            " discounted task, with no time limit."
        )
    for function in sorted({name for cpf in cpfs for name in irrational_functions(cpf.expression)}):
        yield (
            f"Some probabilities use {function}, which has no exact value: bounds are not affected,"
            " but the model cannot be solved or run."
        )
    if draws:
        yield "Random interm-fluents are coupling variables: the agent is taken to see their values after each step."
    if normalise and any(part.operator == "Discrete" for cpf in cpfs for part in operations(cpf.expression)):
        yield f"Each Discrete whose probabilities miss 1 by at most {show(ROUNDING)} is rescaled."
    if constraints.invariants:
        yield "State invariants are not used in N and the reward range, which also cover the states that break them."
