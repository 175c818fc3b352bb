"""One random variable of a step, a coupling variable or a next value, with its ordered rules."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from pacmdp.reference import laws
from pacmdp.reference.chances import Chance, Form, names_in, value_of
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.exact import whole
from pacmdp.reference.rules.availability import Availability
from pacmdp.reference.rules.boxes import Box, Budget, Context, contains, lowest, split
from pacmdp.reference.rules.declarations import Rule
from pacmdp.reference.rules.slots import Slots
from pacmdp.reference.variables import Value, Variable

MAX_STEPS = 1_000_000
_FLOAT_ROUNDING = Fraction(1, 10**12)


class Case:
    """A `Rule` with its names resolved to slots."""

    def __init__(
        self, rule: Rule, target: Variable, slots: Slots, readable: Sequence[range], where: str
    ) -> None:
        if not isinstance(rule, Rule):
            raise ModelError(where, f"{quoted(rule)} is not a Rule", "Give a list of Rule objects.")
        self.where = where
        self.when = slots.box(rule.when, readable, f"{where}, when")
        self.given = slots.find_all(rule.given, readable, f"{where}, given")
        self.reads = frozenset((*self.when, *self.given))
        self.has_law = rule.law is not None
        self.most_values = (
            target.size
            if rule.most_values is None
            else min(target.size, whole(rule.most_values, f"{where}, most_values", least=1))
        )
        self._target, self._slots, self._law = target, slots, rule.law
        self._laws: dict[tuple[int, ...], dict[int, Fraction]] = {}
        self.constant = None if rule.law is None or callable(rule.law) else laws.over(target, rule.law, where)

    @property
    def varies(self) -> bool:
        """Whether the law is a function, whose results have yet to be checked."""
        return callable(self._law)

    def law(self, context: Context) -> Mapping[int, Fraction]:
        """The law of the target's position."""
        if self.constant is not None:
            return self.constant
        if not callable(self._law):
            raise ModelError(
                self.where,
                "the rule is structure-only, which is enough for bounds but has no probabilities",
                "Give it an outcome.",
            )
        key = tuple(context[slot] for slot in self.given)
        if key not in self._laws:
            where = f"{self.where} at {self._slots.describe(self.given, context)}" if key else self.where
            written = self._law(*self._slots.values(self.given, context))
            law = laws.over(self._target, written, where)
            if len(law) > self.most_values:
                raise ModelError(where, f"{len(law)} values have a chance", "Raise most_values.")
            self._laws[key] = law
        return self._laws[key]

    def forms(self, context: Context) -> dict[int, Form] | None:
        """Each possible value's chance as an expression in the parameters, or None if the law is not one."""
        slots = self._slots
        if not self.has_law:
            return None
        if not callable(self._law) or not any(slot in slots.parameters for slot in self.given):
            return {position: Chance.of(chance).form for position, chance in self.law(context).items()}
        arguments = [
            Chance.named(slots.variables[slot].name) if slot in slots.parameters else value
            for slot, value in zip(self.given, slots.values(self.given, context), strict=True)
        ]
        try:
            written = self._law(*arguments).items()
            forms = {self._target.position(value, self.where): Chance.of(p).form for value, p in written}
        except (
            Exception
        ) as error:  # The function needs numbers. A fault of its own shows when it is given them.
            if isinstance(error, ModelError) and slots.real_valued.intersection(self.given):
                raise
            return None
        if not all(self._agrees(forms, context, end) for end in (0, -1)):
            return None
        return {position: form for position, form in forms.items() if form}

    def _agrees(self, forms: Mapping[int, Form], context: Context, end: int) -> bool:
        """Whether numbers, from one `end` of each grid, give what the symbols gave.

        A function that tests its argument's type, or catches a symbol's error, may take another branch.
        """
        slots = self._slots
        at = {slot: end % slots.sizes[slot] for slot in self.given if slot in slots.parameters}
        try:
            law = self.law({**context, **at})
        except Exception:  # It may fail where no parameter leads, and any other fault shows when it is used.
            return True
        values = {slots.variables[slot].name: slots.variables[slot].values[k] for slot, k in at.items()}
        numbers = {name: Fraction(value) for name, value in values.items() if not isinstance(value, str)}
        return all(name in numbers for form in forms.values() for name in names_in(form)) and all(
            abs(value_of(forms.get(position, ()), numbers) - law.get(position, 0)) <= _FLOAT_ROUNDING
            for position in {*forms, *law}
        )


class Draw:
    """The rules of one variable. A state variable that no rule matches keeps its value."""

    def __init__(self, slot: int, rules: Sequence[Rule], slots: Slots, availability: Availability) -> None:
        self.slot = slot
        self._slots = slots
        readable = [slots.parameters, slots.state, slots.action]
        if slot in slots.next:
            self.variable = slots.variables[slots.state[slot - slots.next.start]]
            self.where = f"next.{self.variable.name}"
            readable.append(slots.coupling)
        else:
            self.variable = slots.variables[slot]
            self.where = f"coupling.{self.variable.name}"
            readable.append(range(slots.coupling.start, slot))
        if not isinstance(rules, Sequence):
            raise ModelError(self.where, "the rules are not in a list", "Give a list of Rule objects.")
        self.cases = [
            Case(rule, self.variable, slots, readable, f"{self.where}, rule {number}")
            for number, rule in enumerate(rules, 1)
        ]
        *_, unmatched = self.regions()
        if slot in slots.coupling:  # It needs no rule where the action is unavailable.
            unmatched = list(availability.cover(unmatched, ()))
        if unmatched:
            self.cases.append(self._persistence(unmatched[0], readable))
        self.reads = frozenset().union(*(case.reads for case in self.cases))
        self.parameters = sorted(slot for slot in self.reads if slot in slots.parameters)
        self.couplings = sorted(slot for slot in self.reads if slot in slots.coupling)
        self._unset = sorted(slots.unset & self.reads)
        # Whether every law that the variable could have can be listed.
        self.has_laws = all(case.has_law for case in self.cases) and not (
            self.reads & slots.real_valued or self._unset
        )

    def regions(self) -> Iterator[list[Box]]:
        """Where each rule is the first to match, and then where none does."""
        budget = Budget(MAX_STEPS, self.where, "telling its rules apart")
        remaining: list[Box] = [{}]
        for case in self.cases:
            budget.spend(len(remaining))
            parts = [split(box, case.when, self._slots.sizes) for box in remaining]
            if all(inside is None for inside, _ in parts):
                raise ModelError(
                    case.where,
                    "it never fires, because earlier rules match first",
                    "Move it up, or remove it.",
                )
            yield [inside for inside, _ in parts if inside is not None]
            remaining = [box for _, outside in parts for box in outside]
        yield remaining

    def _persistence(self, example: Box, readable: Sequence[range]) -> Case:
        if self.slot in self._slots.coupling:
            at = self._slots.describe(list(example), {slot: lowest(mask) for slot, mask in example.items()})
            raise ModelError(
                self.where, f"no rule matches {at}".strip(), "End with a rule that has no condition."
            )
        stay = Rule(given=[self.variable.name], law=_unchanged)
        return Case(stay, self.variable, self._slots, readable, self.where)

    def fired(self, context: Context) -> Case:
        """The first rule that matches."""
        return next(case for case in self.cases if contains(case.when, context))

    def candidates(self, context: Context) -> list[Case]:
        """The rules that can fire in `context` under some value of the parameters."""
        parameters, found = self._slots.parameters, []
        for case in self.cases:
            if contains({slot: mask for slot, mask in case.when.items() if slot not in parameters}, context):
                found.append(case)
                if not any(slot in parameters for slot in case.when):
                    break
        return found

    def forms(self, context: Context) -> dict[int, Form] | None:
        """`Case.forms` of the rule that fires, or None if the parameters choose the rule."""
        first, *others = self.candidates(context)
        return None if others else first.forms(context)

    def law(self, context: Context) -> Mapping[int, Fraction]:
        """The variable's law, given everything that it reads."""
        if self._unset:
            name = quoted(self._slots.variables[self._unset[0]].name)
            raise ModelError(self.where, f"the true value of {name} is not given", "Give it an actual value.")
        return self.fired(context).law(context)


def _unchanged(value: Value) -> dict[Value, Fraction]:
    return {value: laws.ONE}
