"""The outcomes that a rule-based model allows, whatever its unknown chances are."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, lru_cache
from operator import contains

from pacmdp.reference.models.base import END, Outcome
from pacmdp.reference.models.trees import Component, Leaf, LeafParts
from pacmdp.reference.rules.tree import RuleTree
from pacmdp.reference.variables import Space

_REMEMBERED = 2**16


class PossibleOutcomes:
    """`tree.outcomes_into`, made quick for a long log: a product of draws is tested one variable at a time."""

    def __init__(self, tree: RuleTree, states: Space) -> None:
        self._tree, self._joints = tree, dict[tuple[Hashable, int], Leaf]()
        remembered = lru_cache(_REMEMBERED)
        self._positions, self._product = remembered(states.positions), remembered(self._list_product)
        self._listed: Callable[..., list[Outcome]] = remembered(tree.outcomes_into)
        self._possible = remembered(tree.possible)

    def __call__(self, state: int, action: int, next_state: int, coupling: int | None) -> Sequence[Outcome]:
        if (product := self._product(state, action)) is None:
            return self._listed(state, action, next_state, coupling)
        (supports, parts), positions = product, self._positions(next_state)
        if not all(map(contains, supports, positions)):
            return []
        if (leaf := self._joints.get((parts.key, next_state))) is None:
            if len(self._joints) >= _REMEMBERED:
                self._joints.clear()
            leaf = self._joints[parts.key, next_state] = parts.joint(next_state)
        paid = (leaf.reward, *(pay(positions[variable]) for variable, pay in parts.by_variable.items()))
        return [Outcome(sum(filter(None, paid), parts.fixed), next_state, leaf.successor == END)]

    def _list_product(self, state: int, action: int) -> tuple[list[tuple[int, ...]], LeafParts] | None:
        draws, parts = self._tree.independent_draws(state, action), self._tree.leaf_parts(state, action)
        if draws is None or parts is None:
            return None
        supports = [
            tuple(
                map(
                    draw.position,
                    self._possible(draw.source) if isinstance(draw.source, Component) else draw.source,
                )
            )
            for draw in draws
        ]
        return supports, parts._replace(by_variable={at: cache(pay) for at, pay in parts.by_variable.items()})
