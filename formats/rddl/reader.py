"""From RDDL files to a `RuleModel`, step by step."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions
from pacmdp.formats.rddl.blocks import Source, read_source
from pacmdp.formats.rddl.constraints import read_constraints
from pacmdp.formats.rddl.expressions import irrational_functions
from pacmdp.formats.rddl.grounding import Grounder
from pacmdp.formats.rddl.rewards import reward_terms
from pacmdp.formats.rddl.syntax import Block, Tree
from pacmdp.formats.rddl.transitions import Cpf, ground_cpfs, rules
from pacmdp.formats.rddl.vocabulary import Vocabulary
from pacmdp.reference.errors import ModelError, located, quoted
from pacmdp.reference.exact import show
from pacmdp.reference.rules.model import RuleModel


def read_rddl(domain: Path, instance: Path | None = None) -> RuleModel:
    """The MDP of a domain and an instance. Without `instance`, the one file must hold both.

    Each ground state fluent is a boolean variable. The one action variable, `action`, takes the
    labels of the legal joint actions.
    """
    source = read_source(domain, instance)
    vocabulary = Vocabulary(source)
    _refuse_termination(source)
    discount = _discount(source.instance)
    grounder = Grounder(vocabulary)
    constraints = read_constraints(source.domain, vocabulary, grounder)
    most_changed = source.instance.section("max_nondef_actions", None)
    with located(source.instance.place):
        most = int(most_changed) if isinstance(most_changed, Fraction) else len(vocabulary.actions)
        actions = JointActions(vocabulary.actions, constraints.legal, most)
    cpfs = ground_cpfs(source.domain, vocabulary, grounder)
    reward = reward_terms(source.domain, grounder, actions)
    order = {name: position for position, name in enumerate(vocabulary.state)}
    next_rules = {cpf.fluent: rules(cpf, actions, order) for cpf in cpfs}
    with located(str(domain)):
        return RuleModel(
            state=dict.fromkeys(vocabulary.state, "bool"),
            actions={ACTION_VARIABLE: actions.labels},
            next=next_rules,
            reward=reward,
            start=vocabulary.state,
            discount=discount,
            name=source.instance.name,
            notes=list(_notes(source.instance, cpfs, has_invariants=constraints.has_invariants)),
            check_laws=False,
        )


def _refuse_termination(source: Source) -> None:
    for condition in (*source.domain.section("terminals"), source.instance.section("horizon")):
        if isinstance(condition, Tree):
            raise ModelError(
                condition.place,
                "a termination condition is not supported",
                "Write the model in TOML, where a terminal condition ends the episode.",
            )


def _discount(instance: Block) -> Fraction | None:
    discount: Fraction = instance.section("discount", Fraction(1))
    if discount > 1:
        raise ModelError(
            instance.sections["discount"].place,
            f"the discount {quoted(show(discount))} is above 1",
            "Give one from 0 to 1.",
        )
    return discount if discount < 1 else None


def _notes(instance: Block, cpfs: Sequence[Cpf], *, has_invariants: bool) -> Iterator[str]:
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
    if has_invariants:
        yield "State invariants are not used: N and the reward range also cover the states that break them."
