"""What a step does, as a `RuleModel` takes it: rules, the actions that a state lacks, and the episode's end."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from pacmdp.formats.rddl.actions import ACTION_VARIABLE, JointActions
from pacmdp.formats.rddl.constraints import Constraint
from pacmdp.formats.rddl.cpfs import Cpf
from pacmdp.formats.rddl.distributions import law, possible
from pacmdp.formats.rddl.exclusions import Exclusions, cases
from pacmdp.formats.rddl.expressions import ONE, Expression, is_random, parts, raise_fault, reads, substitute
from pacmdp.formats.rddl.limits import MAX_TERMINAL_CASES, Work
from pacmdp.formats.rddl.vocabulary import Vocabulary
from pacmdp.reference.errors import LimitError, located
from pacmdp.reference.rules.declarations import Condition, Rule, Term
from pacmdp.reference.variables import Value

_END_ON_A_FLUENT = "Let a state fluent record that the episode is over, and end on that."


class Transitions:
    """Turns ground expressions into a model's declarations. All of them must have been grounded."""

    def __init__(self, vocabulary: Vocabulary, actions: JointActions, exclusions: Exclusions) -> None:
        self._values, self._actions, self._exclusions = vocabulary.values, actions, exclusions
        self._order = {name: position for position, name in enumerate(vocabulary.values)}

    def rules(self, cpf: Cpf, *, normalise: bool) -> list[Rule]:
        """One rule for each way in which the joint actions set the action fluents of `cpf`."""
        shown = self._values[cpf.fluent]

        def shown_law(expression: Expression) -> dict[Value, Fraction]:
            return {shown[value]: chance for value, chance in law(expression, normalise=normalise).items()}

        rules, stand_in = [], {next(iter(shown.values())): ONE}
        with located(cpf.where):
            for expression, labels, setting in self._actions.restrictions(cpf.expression):
                self._exclusions.check(expression, setting)
                given = self._given(expression)
                rules.append(
                    Rule(
                        when={} if labels is None else {ACTION_VARIABLE: labels},
                        given=given,
                        law=self._exclusions.function(
                            expression, given, [setting], shown_law, stand_in, cpf.where
                        ),
                        most_values=max(1, len(possible(expression, self._values)))
                        if is_random(expression)
                        else 1,
                    )
                )
        return rules

    def terminal(self, endings: Sequence[Constraint]) -> list[Condition]:
        """The next values at which the episode ends."""
        work = Work("listing the cases of the termination condition", _END_ON_A_FLUENT)
        found: list[Condition] = []
        for ending, place in endings:
            with located(place):
                each_part = (cases(part, self._values, work) for part in parts(ending, "|"))
                for setting, ends in itertools.chain.from_iterable(each_part):
                    if ends is True:
                        found.append({f"{name}'": self._values[name][held] for name, held in setting.items()})
                    elif not self._exclusions.breaks_invariants(setting):
                        raise_fault(substitute(ending, setting))
                    if len(found) > MAX_TERMINAL_CASES:
                        raise LimitError(
                            "", f"termination has more than {MAX_TERMINAL_CASES:,} cases", _END_ON_A_FLUENT
                        )
        return found

    def unavailable(self, preconditions: Sequence[Constraint]) -> list[Term]:
        """Terms that pay 1 where a joint action breaks a precondition."""
        needs: dict[Expression, set[str]] = {}
        for precondition, place in preconditions:
            with located(place):
                *listed, usual = self._actions.restrictions(precondition)
                for expression, labels, _ in listed:
                    needs.setdefault(expression, set()).update(labels or ())
                if usual.expression is not True:
                    others = self._actions.other_than(
                        label for each in listed for label in each.actions or ()
                    )
                    needs.setdefault(usual.expression, set()).update(others)
        needs.pop(True, None)
        first = self._actions.labels[0]
        terms = [self._unless(need, labels - {first}) for need, labels in needs.items() if labels != {first}]
        return [*terms, self._first_action(needs)] if any(first in each for each in needs.values()) else terms

    def _unless(self, need: Expression, labels: set[str]) -> Term:
        given = self._given(need)

        def broken(*values: Value) -> int:
            return int(substitute(need, self._exclusions.setting(given, values)) is not True)

        return Term(when={ACTION_VARIABLE: labels}, given=given, value=broken, bounds=(0, 1))

    def _first_action(self, needs: dict[Expression, set[str]]) -> Term:
        """Every state of a model has an action, so the first stands in where none is legal and none need be."""
        labels, given = self._actions.labels, self._given(*needs)

        def broken(*values: Value) -> int:
            state = self._exclusions.setting(given, values)
            illegal = set[str]().union(
                *(own for need, own in needs.items() if substitute(need, state) is not True)
            )
            if len(illegal) == len(labels):
                return int(not self._exclusions.excuses_dead_end(state))
            return int(labels[0] in illegal)

        return Term(when={ACTION_VARIABLE: labels[0]}, given=given, value=broken, bounds=(0, 1))

    def _given(self, *expressions: Expression) -> list[str]:
        return sorted(set[str]().union(*map(reads, expressions)), key=self._order.__getitem__)
