"""A rule-based model as a tree of draws: the coupling variables first, and then the next values.

Without parameters, each rule at each value of its `given` is a component, and each variable is a factor. With no
coupling variable that is Strehl's model.

With parameters, they are all that is unknown, and a law that reads none is known. Laws whose chances are the same
expressions, such as p and 1 - p, are one shared component and a factor of their own, whatever values they give
them to. Where a parameter enters in any other way, or a rule has no law, the rule at each value of its other
inputs is a component of that variable's factor.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial

from pacmdp.reference import chances
from pacmdp.reference.errors import ImpossibleObservationError, InputError, LimitError, ModelError, quoted
from pacmdp.reference.exact import exact, show
from pacmdp.reference.models.base import END, Outcome
from pacmdp.reference.models.trees import Component, Law, Leaf, LeafParts, Node, StepTree, VariableDraw
from pacmdp.reference.models.views import leaf_of
from pacmdp.reference.rules.boxes import Budget, Context, Memo, contains
from pacmdp.reference.rules.cells import conditionals, possible_values
from pacmdp.reference.rules.components import count_rule_components, most_at_once, usable_cases
from pacmdp.reference.rules.draws import Case, Draw
from pacmdp.reference.rules.network import Network
from pacmdp.reference.rules.system import MAX_CHECKED_LAWS, System
from pacmdp.reference.rules.terms import Summand
from pacmdp.reference.step import Step
from pacmdp.reference.structure import Factor, Structure
from pacmdp.reference.variables import label

# Laws that were not evaluated on reading may be slow, so fewer are tried in the search for the largest support.
_MAX_UNCHECKED_LAWS = 2**10
_REWARD_ROUNDING = Fraction(1, 10**5)

# The chances of a shared component's outcomes 0, 1, ...
Signature = tuple[chances.Form, ...]


@dataclass
class _Census:
    """What a model with parameters leaves unknown.

    shared: each shared component, with the rules that draw from it.
    own: by variable, its other components, each with its number of possible outcomes.
    cases: by variable, the rules that draw from either kind.
    """

    shared: dict[Signature, set[Case]] = field(default_factory=dict)
    own: dict[Draw, dict[Hashable, int]] = field(default_factory=dict)
    cases: dict[Draw, set[Case]] = field(default_factory=dict)


class RuleTree(StepTree):
    """The tree of a `System`. `truth` is the index of the true parameters, if they are given."""

    def __init__(self, system: System, truth: int | None) -> None:
        self._system, self._truth = system, truth
        self._network = system.network
        self._draws = list(self._network.draws.values())
        self._first_use: dict[Component, tuple[Draw, Context]] = {}
        self._possible: dict[Component, Sequence[Hashable]] = {}

    # Walking the tree.

    def root(self, state: int, action: int) -> Node | Leaf:
        return self._below(0, self._network.context(0, state, action))

    def _below(self, done: int, context: Context) -> Node | Leaf:
        """The tree after `done` draws. It takes over `context`."""
        for number in range(done, len(self._draws)):
            made, slot = self._made[number].at(context), self._draws[number].slot
            if isinstance(made.source, Component) or len(made.source) > 1:
                return Node(made.source, partial(self._branch, number, made, context))
            context[slot] = made.position(*made.source)
        return leaf_of(self._system.outcome(context))

    def _branch(self, number: int, made: VariableDraw, context: Context, outcome: Hashable) -> Node | Leaf:
        return self._below(number + 1, context | {self._draws[number].slot: made.position(outcome)})

    def independent_draws(self, state: int, action: int) -> Sequence[VariableDraw] | None:
        if self._network.slots.coupling:
            return None
        context = self._network.context(0, state, action)
        return [made.at(context) for made in self._made]

    def leaf_parts(self, state: int, action: int) -> LeafParts | None:
        network, summands, endings = self._network, self._system.summands, self._system.endings
        if network.slots.coupling:
            return None
        context, slots = network.context(0, state, action), network.slots.next
        several = [term for term in summands if len(term.drawn) > 1]

        def paid(terms: Sequence[Summand], step: Context) -> Fraction:
            return sum(filter(None, (term.amount(step) for term in terms)), Fraction(0))

        def paid_at(terms: Sequence[Summand], slot: int, position: int) -> Fraction:
            return paid(terms, context | {slot: position})

        def joint(after: int) -> Leaf:
            step = context | dict(zip(slots, network.states.positions(after), strict=True))
            return Leaf(paid(several, step), END if any(contains(each, step) for each in endings) else after)

        by_variable = {
            variable: partial(paid_at, terms, slot)
            for variable, slot in enumerate(slots)
            if (terms := [term for term in summands if term.drawn == [slot]])
        }
        key = tuple(context.get(slot) for read in (*endings, *(t.reads for t in several)) for slot in read)
        return LeafParts(
            paid([term for term in summands if not term.drawn], context), by_variable, joint, key
        )

    def observed(self, step: Step) -> Sequence[tuple[Component, Hashable]]:
        network, found = self._network, list[tuple[Component, Hashable]]()
        seen = network.coupling.positions(step.coupling) + network.states.positions(step.next_state)
        context = network.context(0, step.state, step.action) | dict(zip(network.draws, seen, strict=True))
        for draw, memo, value in zip(self._draws, self._made, seen, strict=True):
            source, positions = memo.at(context)
            if value not in (positions or ((value,) if isinstance(source, Component) else source)):
                raise self._impossible(draw.where, f"cannot give {label(draw.variable.values[value])} here")
            if isinstance(source, Component):
                found.append((source, value if positions is None else positions.index(value)))
        if network.slots.coupling and (cover := self._system.reward_cover):
            # Coupling values that were left out read as 0, and often only the reward shows it.
            paid = self._system.outcome(context).reward
            if abs(paid - exact(step.reward, "reward")) > _REWARD_ROUNDING * max(cover.width, abs(paid)):
                raise self._impossible("reward", f"pays {show(paid)} on this step")
        return found

    def outcomes_into(self, state: int, action: int, next_state: int, coupling: int | None) -> list[Outcome]:
        """What the paths to this next state show, whatever the unknown chances are."""
        return self._system.outcomes_into(0, state, action, next_state, coupling, self._supports)

    @cached_property
    def _supports(self) -> Callable[[Draw, Context], list[int]]:
        def support(draw: Draw, context: Context) -> list[int]:
            made = self._draw_at(draw, context)
            return list(map(made.position, self.outcomes_of(made.source)))

        memos = {draw: Memo(partial(support, draw), draw.reads) for draw in self._draws}
        return lambda draw, context: memos[draw].at(context)

    def _impossible(self, where: str, what: str) -> InputError:
        fix = "Check the step and its coupling values." if self._network.slots.coupling else "Check the step."
        return ImpossibleObservationError(where, f"the model {what}", fix)

    @cached_property
    def _made(self) -> list[Memo[VariableDraw]]:
        return [Memo(partial(self._draw_at, draw), draw.reads) for draw in self._draws]

    def _draw_at(self, draw: Draw, context: Context) -> VariableDraw:
        candidates = draw.candidates(context)
        forms = draw.forms(context) if self._census.cases else None
        if forms is None and draw in self._factors:
            component = Component(self._factors[draw], self._identifier(candidates, context))
            self._first_use.setdefault(component, (draw, dict(context)))
            return VariableDraw(component)
        positions, signature = _sorted_forms(forms or {})
        if signature in self._factors:
            return VariableDraw(Component(self._factors[signature], signature), positions)
        if forms is None or any(map(chances.names_in, signature)):
            raise self._impossible(draw.where, "cannot have these coupling values")
        return VariableDraw({position: chances.value_of(form, {}) for position, form in forms.items()})

    # Telling laws apart.

    def _inputs(self, candidates: Sequence[Case]) -> list[int]:
        given = dict.fromkeys(slot for case in candidates for slot in case.given)
        return [slot for slot in given if slot not in self._network.slots.parameters]

    def _identifier(self, candidates: Sequence[Case], context: Context) -> Hashable:
        return tuple(case.where for case in candidates), tuple(map(context.get, self._inputs(candidates)))

    # Counting.

    @cached_property
    def _census(self) -> _Census:
        census = _Census()
        for draw in self._draws if self._network.slots.parameters else ():
            if not draw.parameters and all(case.has_law for case in draw.cases):
                continue
            budget = Budget(MAX_CHECKED_LAWS, draw.where, "finding what its laws leave unknown")
            for context in conditionals(self._network, draw, budget, on_grid=False):
                candidates = draw.candidates(context)
                if (forms := draw.forms(context)) is None:
                    size = len(possible_values(self._network, draw, context, budget))
                    census.own.setdefault(draw, {})[self._identifier(candidates, context)] = size
                elif any(map(chances.names_in, forms.values())):
                    census.shared.setdefault(_sorted_forms(forms)[1], set()).update(candidates)
                else:
                    continue
                census.cases.setdefault(draw, set()).update(candidates)
        return census

    @cached_property
    def _factors(self) -> dict[Signature | Draw, int]:
        """Shared components in the order of their parameters, and then variables."""
        order = {variable.name: k for k, variable in enumerate(self._network.parameters.variables)}

        def rank(signature: Signature) -> tuple[list[int], bool]:
            names = {name for form in signature for name in chances.names_in(form)}
            return sorted(map(order.__getitem__, names)), _signature_name(signature) not in names

        variables = self._census.own if self._census.cases else self._draws
        return {each: k for k, each in enumerate([*sorted(self._census.shared, key=rank), *variables])}

    def factor_names(self) -> Sequence[str]:
        return [
            each.variable.name if isinstance(each, Draw) else _signature_name(each) for each in self._factors
        ]

    def structure(self) -> Structure:
        return self._structure

    @cached_property
    def _structure(self) -> Structure:
        census = self._census
        if not census.cases:
            counts = (
                count_rule_components(self._network)
                if self._network.slots.coupling
                else self._strehl_counts()
            )
            sizes = [
                (self._most_values(draw), count) for draw, count in zip(self._draws, counts, strict=True)
            ]
        else:
            sizes = [
                (max(census.own[each].values()), len(census.own[each]))
                if isinstance(each, Draw)
                else (len(each), 1)
                for each in self._factors
            ]
        factors = tuple(Factor(name, *size) for name, size in zip(self.factor_names(), sizes, strict=True))
        random = {draw: cases for draw in self._draws if (cases := self._random_cases(draw, factors))}
        return Structure(factors, draws=most_at_once(self._network, random) if census.cases else len(random))

    def _strehl_counts(self) -> list[int]:
        return [factor.components for factor in self._system.structure.factors]

    def _most_values(self, draw: Draw) -> int:
        """The largest support among the variable's laws, or a bound on it if that cannot be found."""
        cases = usable_cases(self._network, draw)
        size = max(len(case.constant or ()) or case.most_values for case in cases)
        most = max((len(case.constant or ()) if case.has_law else case.most_values) or 1 for case in cases)
        if most == size or not any(case.varies for case in cases):
            return most
        budget = Budget(
            MAX_CHECKED_LAWS if self._system.laws_checked else _MAX_UNCHECKED_LAWS, draw.where, ""
        )
        try:
            for context in conditionals(self._network, draw, budget, on_grid=False):
                if (most := max(most, len(draw.law(context)))) == size:
                    break
        except (LimitError, ModelError):  # A law may have no exact value, as with RDDL's exp.
            return size
        return most

    def _random_cases(self, draw: Draw, factors: Sequence[Factor]) -> Sequence[Case]:
        """The rules that can draw from a factor with d_i >= 2."""
        census = self._census
        own = draw in self._factors and factors[self._factors[draw]].values > 1
        if not census.cases:
            return draw.cases if own else []
        return [
            case
            for case in census.cases.get(draw, ())
            if own or any(case in cases and len(signature) > 1 for signature, cases in census.shared.items())
        ]

    @cached_property
    def rewards_vary(self) -> bool:
        if self._system.reward_cover is None:
            return False
        read = self._network.with_couplings(slot for term in self._system.summands for slot in term.drawn)
        return any(self._random_cases(self._network.draws[slot], self._structure.factors) for slot in read)

    # One component.

    def possible(self, component: Component) -> Sequence[Hashable]:
        if component not in self._first_use:
            return range(len(self._signature(component)))
        if component not in self._possible:
            draw, context = self._first_use[component]
            budget = Budget(MAX_CHECKED_LAWS, draw.where, "finding its possible values")
            self._possible[component] = possible_values(self._network, draw, context, budget)
        return self._possible[component]

    def true_law(self, component: Component) -> Law:
        if self._truth is None or self._network.slots.unset:
            raise ModelError(
                "parameters", "the true ones are not given", "Give each parameter an actual value."
            )
        return self.law_under(component, self._network, self._truth)

    def law_under(self, component: Component, network: Network, parameter: int) -> Law:
        """The component's law at one `parameter` of a network with the same rules, and perhaps other grids."""
        if component in self._first_use:
            draw, context = self._first_use[component]
            at = context | dict(enumerate(network.parameters.positions(parameter)))
            return dict(sorted(network.draws[draw.slot].law(at).items()))
        assignment = network.parameters.assignment(parameter)
        values = {name: Fraction(value) for name, value in assignment.items() if not isinstance(value, str)}
        law = enumerate(chances.value_of(form, values) for form in self._signature(component))
        return {outcome: chance for outcome, chance in law if chance}

    def describe(self, component: Component) -> str:
        if component not in self._first_use:
            return _signature_name(self._signature(component))
        draw, context = self._first_use[component]
        candidates = draw.candidates(context)
        inputs = self._network.slots.describe(self._inputs(candidates), context)
        return " or ".join(case.where for case in candidates) + (f" at {inputs}" if inputs else "")

    def describe_outcome(self, component: Component, outcome: Hashable) -> str:
        assert isinstance(outcome, int)
        if component in self._first_use:
            return label(self._first_use[component][0].variable.values[outcome])
        return chances.form_text(self._signature(component)[outcome])

    def _signature(self, component: Component) -> Signature:
        if not isinstance(component.identifier, tuple) or component.identifier not in self._census.shared:
            raise InputError("component", f"{quoted(component)} is not of this tree", "Use one that it gave.")
        return component.identifier


def _sorted_forms(forms: dict[int, chances.Form]) -> tuple[tuple[int, ...], Signature]:
    """The values and their chances, in an order that depends only on the chances: p comes before 1 - p."""
    ordered = sorted(
        forms, key=lambda value: (len(forms[value]), not chances.names_in(forms[value]), forms[value])
    )
    return tuple(ordered), tuple(forms[value] for value in ordered)


def _signature_name(signature: Signature) -> str:
    """All chances but the last, which is what the others leave."""
    return ", ".join(map(chances.form_text, signature[:-1] or signature))
