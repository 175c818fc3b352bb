"""A flat MDP, listed pair by pair."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from pacmdp.reference import laws
from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.exact import Number, exact, whole
from pacmdp.reference.models.base import Model, Outcome
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Structure, flat_structure
from pacmdp.reference.variables import Space


class TableModel(Model):
    """A finite MDP in Gymnasium's layout.

    `table[s][a]` lists `(probability, next_state, reward)` or `(probability, next_state, reward,
    terminated)`. `start` is a state or a {state: probability}.
    """

    is_flat = True

    def __init__(
        self,
        table: Sequence[Sequence[Sequence[Sequence[Any]]]],
        *,
        discount: Number | None = None,
        start: int | Mapping[int, Number] = 0,
        reward_range: Sequence[Number] | None = None,
        name: str = "table",
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(name, discount, reward_range, notes)
        if not len(table) or not len(table[0]):
            raise ModelError("table", "it is empty", "Give at least one state and one action.")
        self.states = Space.indices("state", len(table))
        self.actions = Space.indices("action", len(table[0]))
        self._rows = [self._read_state(state, table[state]) for state in range(len(table))]
        start_law = start if isinstance(start, Mapping) else {start: 1}
        self.start = laws.checked(((self._state(s, "start"), p) for s, p in start_law.items()), "start")
        self.can_terminate = any(outcome.terminated for row in self._rows for law in row for outcome in law)

    def _read_state(
        self, state: int, row: Sequence[Sequence[Sequence[Any]]]
    ) -> list[dict[Outcome, Fraction]]:
        if len(row) != self.actions.size:
            raise ModelError(
                f"state {state}",
                f"it has {len(row)} actions, and state 0 has {self.actions.size}",
                "Give every state the same actions.",
            )
        read = []
        for action in range(len(row)):
            where = f"state {state}, action {action}"
            read.append(
                laws.checked(((self._outcome(entry, where), entry[0]) for entry in row[action]), where)
            )
        return read

    def _outcome(self, entry: Sequence[Any], where: str) -> Outcome:
        if not isinstance(entry, Sequence) or len(entry) not in (3, 4):
            raise ModelError(
                where,
                f"{quoted(entry)} is not an outcome",
                "Write (probability, next_state, reward) or (probability, next_state, reward, terminated).",
            )
        return Outcome(
            exact(entry[2], where), self._state(entry[1], where), len(entry) == 4 and bool(entry[3])
        )

    def _state(self, value: object, where: str) -> int:
        state = value if type(value) is int else whole(value, where, least=0)
        if not 0 <= state < self.states.size:
            raise ModelError(where, f"there is no state {state}", f"Use 0 to {self.states.size - 1}.")
        return state

    def outcomes(self, state: int, action: int) -> Mapping[Outcome, Fraction]:
        self._check_pair(state, action)
        return self._rows[state][action]

    def dependencies(self, state: int, action: int) -> tuple[Hashable, ...]:
        self._check_pair(state, action)
        return ((state, action),)

    def structure(self) -> Structure:
        return flat_structure(self.states.size, self.actions.size, self.can_terminate)

    def reward_cover(self) -> RewardScale:
        return RewardScale.around(outcome.reward for row in self._rows for law in row for outcome in law)

    def narrowest_range(self, *, means: bool) -> RewardScale:
        if means:
            return RewardScale.around(self.mean_reward(*pair) for pair in self.pairs())
        return self.reward_cover()
