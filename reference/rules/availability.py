"""Which actions each state of a rule-based model has."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.models.base import no_action
from pacmdp.reference.rules.boxes import Context, Memo
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.slots import Slots
from pacmdp.reference.rules.terms import Summand
from pacmdp.reference.variables import Space

_REMEMBERED = 2**16


class Availability:
    """An action is unavailable where any of the `unavailable` terms pays something other than 0."""

    def __init__(self, unavailable: Sequence[Term], slots: Slots, states: Space, actions: Space) -> None:
        if not isinstance(unavailable, Sequence):
            raise ModelError(
                "unavailable", f"{quoted(unavailable)} is not a list", "Give a list of Term objects."
            )
        self._slots, self._states, self._actions = slots, states, actions
        self.terms = [
            Summand(term, slots, f"unavailable, case {k}", [slots.state, slots.action])
            for k, term in enumerate(unavailable, 1)
        ]
        self._amounts = [Memo(term.amount, term.reads) for term in self.terms]
        self.available = lru_cache(_REMEMBERED)(self._available)
        self.stand_in = lru_cache(_REMEMBERED)(self._stand_in)

    def allows(self, context: Context) -> bool:
        """Whether the pair in `context` is available."""
        return not any(amount.at(context) for amount in self._amounts)

    def _available(self, state: int) -> Sequence[int]:
        if found := tuple(self._among(state, range(self._actions.size))):
            return found
        raise no_action(self._states.describe(state))

    def _stand_in(self, state: int, action: int) -> int:
        for found in self._among(state, [action]):
            return found
        return self.available(state)[0]

    def _among(self, state: int, actions: Sequence[int]) -> Iterator[int]:
        context = dict(zip(self._slots.state, self._states.positions(state), strict=True))
        for action in actions:
            context.update(zip(self._slots.action, self._actions.positions(action), strict=True))
            if self.allows(context):
                yield action
