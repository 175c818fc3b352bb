"""The reward as a sum of narrow terms, so that its range can be found without listing the states."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions, Restriction
from pacmdp.formats.rddl.exclusions import Exclusions, Setting
from pacmdp.formats.rddl.expressions import (
    CHOICES,
    ZERO,
    Apply,
    Expression,
    combine,
    irrational_functions,
    number,
    reads,
    size,
)
from pacmdp.formats.rddl.grounding import NUMERIC, Grounder, described
from pacmdp.formats.rddl.intervals import Interval, hull, interval
from pacmdp.formats.rddl.limits import Work
from pacmdp.formats.rddl.syntax import Block
from pacmdp.formats.rddl.vocabulary import BOOLEAN, Vocabulary
from pacmdp.reference.errors import ModelError, located
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.extremes import MAX_TABLE
from pacmdp.reference.variables import Value

_REMEMBERED = 2**12
# A condition or a factor is copied into each summand under it only if the whole reads more fluents than this.
_NARROW = 10


def ground_reward(domain: Block, grounder: Grounder) -> tuple[Expression, str]:
    """The domain's reward, and its place."""
    if "reward" not in domain.sections:
        raise ModelError(domain.place, "the domain has no reward", "Add 'reward = ...;'.")
    tree, place = domain.sections["reward"]
    template = grounder.template(tree, {})
    with located(place):
        if template.random:
            raise ModelError(
                "", "the reward is random", "Make each draw an interm-fluent, and read that in the reward."
            )
        if template.range not in NUMERIC:
            raise ModelError("", f"the reward is {described(template.range)}", "Make it a number.")
        reward = template.ground({})
        if functions := irrational_functions(reward):
            raise ModelError(
                "",
                f"the reward uses {min(functions)}, which has no exact value",
                "Only rational rewards can be read.",
            )
    return reward, place


def reward_terms(
    reward: Expression, place: str, vocabulary: Vocabulary, actions: JointActions, exclusions: Exclusions
) -> list[Term]:
    """Terms that add up to `reward`."""
    terms = []
    # Amounts that need no state share one table: thousands of separate terms would cost the square of that.
    common, extra = ZERO, defaultdict[str, Fraction](Fraction)
    whole = partial(_stays_whole, vocabulary)
    for summand in _summands(
        reward, whole, Work("splitting the reward", "Write it as a sum of small terms.")
    ):
        restrictions = actions.restrictions(summand)
        for expression, _, setting in restrictions:
            exclusions.check(expression, setting)
        if whole(summand):
            terms.append(_whole_term(restrictions, exclusions, place))
            continue
        usual = restrictions[-1].expression
        cases: dict[Expression, list[str]] = {}
        settings: dict[Expression, list[Setting]] = {}
        for expression, labels, setting in restrictions:
            settings.setdefault(expression, []).append(setting)
            if expression != usual:
                cases.setdefault(expression, []).extend(labels or ())
        base = ZERO if _varies(usual) else number(usual)
        common += base
        for expression, labels in cases.items():
            amount = ZERO if _varies(expression) else number(expression)
            for label in labels if amount != base else ():
                extra[label] += amount - base
            if _varies(expression):
                terms.append(_term(expression, labels, settings[expression], exclusions, place))
        if _varies(usual):
            special = [label for labels in cases.values() for label in labels]
            others = actions.other_than(special) if special else None
            terms.append(_term(usual, others, settings[usual], exclusions, place))
    if any(extra.values()):
        amounts = {label: common + extra[label] for label in actions.labels}
        bounds = min(amounts.values()), max(amounts.values())
        return [Term(given=[ACTION_VARIABLE], value=amounts.__getitem__, bounds=bounds), *terms]
    return [Term(value=common), *terms]


def _varies(expression: Expression) -> bool:
    return isinstance(expression, Apply | str)


def _term(
    expression: Expression,
    labels: list[str] | None,
    settings: Sequence[Setting],
    exclusions: Exclusions,
    place: str,
) -> Term:
    given, bounds = sorted(reads(expression)), interval(expression)
    amount = exclusions.function(expression, given, settings, number, _stand_in(bounds), place)
    # Listing a step's outcomes, or searching for the range, asks for the same amount many times.
    remembered = lru_cache(_REMEMBERED)(amount)
    return Term(
        when={} if labels is None else {ACTION_VARIABLE: labels}, given=given, value=remembered, bounds=bounds
    )


def _stays_whole(vocabulary: Vocabulary, expression: Expression) -> bool:
    """Whether this is a choice that reads enums, and has too many cases for a table.

    A few enums make even its pieces costly to tabulate, and their separate bounds would add up.
    """
    if not isinstance(expression, Apply) or expression.operator not in CHOICES:
        return False
    values = vocabulary.values
    rows = math.prod(len(values[name]) for name in expression.reads if name not in vocabulary.actions)
    return rows > MAX_TABLE and any(values[name] is not BOOLEAN for name in expression.reads)


def _whole_term(restrictions: Sequence[Restriction], exclusions: Exclusions, place: str) -> Term:
    """One term for all the actions, bounded by the least and the greatest of their bounds."""
    given = sorted(set[str]().union(*(reads(each.expression) for each in restrictions)))
    found = [interval(each.expression) for each in restrictions]
    bounds = None if None in found else hull(*filter(None, found))
    amounts = [
        exclusions.function(each.expression, given, [each.setting], number, _stand_in(bounds), place)
        for each in restrictions
    ]
    by_action = {
        label: own for each, own in zip(restrictions, amounts, strict=True) for label in each.actions or ()
    }

    def amount(action: str, *values: Value) -> Fraction:
        return by_action.get(action, amounts[-1])(*values)

    return Term(given=[ACTION_VARIABLE, *given], value=amount, bounds=bounds)


def _stand_in(bounds: Interval | None) -> Fraction:
    """What a term pays on a step that is ruled out, if it has no value there."""
    return ZERO if bounds is None else min(max(ZERO, bounds[0]), bounds[1])


def _summands(
    expression: Expression, whole: Callable[[Expression], bool], work: Work
) -> Iterator[Expression]:
    """Expressions that add up to `expression`."""
    if not isinstance(expression, Apply) or whole(expression):
        yield expression
    elif expression.operator == "+":
        work.spend(len(expression.operands))
        for operand in expression.operands:
            yield from _summands(operand, whole, work)
    elif positions := _linear_positions(expression):
        zeroed = [ZERO if at in positions else operand for at, operand in enumerate(expression.operands)]
        for position in positions:
            for part in _summands(expression.operands[position], whole, work):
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
