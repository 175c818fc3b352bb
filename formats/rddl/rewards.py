"""The reward as a sum of narrow terms, so that its range can be found without listing the states."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions
from pacmdp.formats.rddl.expressions import (
    ZERO,
    Apply,
    Expression,
    combine,
    irrational_functions,
    number,
    reads,
    size,
    substitute,
)
from pacmdp.formats.rddl.grounding import RANDOM_NUMBER_FIX, Grounder
from pacmdp.formats.rddl.intervals import interval
from pacmdp.formats.rddl.limits import Work
from pacmdp.formats.rddl.syntax import Block
from pacmdp.reference.errors import ModelError, located
from pacmdp.reference.rules.declarations import Term

# A condition or a factor is copied into each summand under it only if the whole reads more fluents than this.
_NARROW = 10


def reward_terms(domain: Block, grounder: Grounder, actions: JointActions) -> list[Term]:
    """Terms that add up to the domain's reward."""
    if "reward" not in domain.sections:
        raise ModelError(domain.place, "the domain has no reward", "Add 'reward = ...;'.")
    tree, place = domain.sections["reward"]
    template = grounder.template(tree, {})
    with located(place):
        if template.random:
            raise ModelError("", "the reward is random", RANDOM_NUMBER_FIX)
        reward = template.ground({})
        if functions := irrational_functions(reward):
            raise ModelError(
                "",
                f"the reward uses {min(functions)}, which has no exact value",
                "Only rational rewards can be read.",
            )
        return _terms(reward, actions, place)


def _terms(reward: Expression, actions: JointActions, place: str) -> list[Term]:
    terms = []
    # Amounts that need no state share one table: thousands of separate terms would cost the square of that.
    common, extra = ZERO, defaultdict[str, Fraction](Fraction)
    for summand in _summands(reward, Work("splitting the reward", "Write it as a sum of small terms.")):
        *listed, (usual, _) = actions.restrictions(summand)
        cases: dict[Expression, list[str]] = {}
        for expression, labels in listed:
            if expression != usual:
                cases.setdefault(expression, []).extend(labels or ())
        base = ZERO if reads(usual) else number(usual)
        common += base
        for expression, labels in cases.items():
            amount = ZERO if reads(expression) else number(expression)
            for label in labels:
                extra[label] += amount - base
            if reads(expression):
                terms.append(_term(expression, labels, place))
        if reads(usual):
            special = [label for labels in cases.values() for label in labels]
            terms.append(_term(usual, actions.other_than(special) if special else None, place))
    if any(extra.values()):
        amounts = {label: common + extra[label] for label in actions.labels}
        bounds = min(amounts.values()), max(amounts.values())
        return [Term(given=[ACTION_VARIABLE], value=amounts.__getitem__, bounds=bounds), *terms]
    return [Term(value=common), *terms]


def _term(expression: Expression, labels: list[str] | None, place: str) -> Term:
    given = sorted(reads(expression))
    return Term(
        when={} if labels is None else {ACTION_VARIABLE: labels},
        given=given,
        value=partial(_amount, expression, given, place),
        bounds=interval(expression),
    )


def _amount(expression: Expression, given: Sequence[str], place: str, *values: bool) -> Fraction:
    with located(place):
        return number(substitute(expression, dict(zip(given, values, strict=True))))


def _summands(expression: Expression, work: Work) -> Iterator[Expression]:
    """Expressions that add up to `expression`."""
    if not isinstance(expression, Apply):
        yield expression
    elif expression.operator == "+":
        for operand in expression.operands:
            yield from _summands(operand, work)
    elif positions := _linear_positions(expression):
        zeroed = [ZERO if at in positions else operand for at, operand in enumerate(expression.operands)]
        for position in positions:
            for part in _summands(expression.operands[position], work):
                summand = combine(expression.operator, *zeroed[:position], part, *zeroed[position + 1 :])
                work.spend(size(summand))
                yield summand
    else:
        yield expression


def _linear_positions(expression: Apply) -> list[int]:
    """The operands in which `expression` is linear, if it is worth splitting there."""
    operator, operands = expression.operator, expression.operands
    wide = len(expression.reads) > _NARROW
    if operator == "if":
        return [1, 2] if wide and len(reads(operands[0])) <= _NARROW else []
    if operator not in ("-", "*", "/"):
        return []
    widest = max(range(len(operands)), key=lambda at: len(reads(operands[at]))) if operator == "*" else 0
    others = {name for at, operand in enumerate(operands) if at != widest for name in reads(operand)}
    return [widest] if not others or (wide and len(others) <= _NARROW) else []
