"""One summand of the reward, with its names resolved to slots."""

from collections.abc import Sequence
from fractions import Fraction

from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.exact import exact, show
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.rules.boxes import Context, contains
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.slots import Slots

_ZERO = Fraction(0)


class Summand:
    """A known function of the pair, the coupling values and the next state. It reads no parameter."""

    def __init__(self, term: Term, slots: Slots, where: str, readable: Sequence[range] = ()) -> None:
        if not isinstance(term, Term):
            raise ModelError(where, f"{quoted(term)} is not a Term", "Give a list of Term objects.")
        readable = readable or [slots.state, slots.action, slots.coupling, slots.next]
        self.where = where
        self.when = slots.box(term.when, readable, f"{where}, when")
        self.given = slots.find_all(term.given, readable, f"{where}, given")
        self.reads = sorted({*self.when, *self.given})
        self.drawn = [slot for slot in self.reads if not slots.visible(slot)]
        self.bounds = None if term.bounds is None else RewardScale.read(term.bounds, f"{where}, bounds")
        self._slots = slots
        self._value = term.value if callable(term.value) else exact(term.value, where)
        if isinstance(self._value, Fraction):
            self.bounds = RewardScale(self._value, self._value)

    def amount(self, context: Context) -> Fraction:
        """What the term pays."""
        if not contains(self.when, context):
            return _ZERO
        if isinstance(self._value, Fraction):
            return self._value
        amount = exact(self._value(*self._slots.values(self.given, context)), self.where)
        if self.bounds is not None and not self.bounds.low <= amount <= self.bounds.high:
            raise ModelError(
                self.where, f"it pays {show(amount)}, outside its bounds {self.bounds}", "Widen them."
            )
        return amount
