"""The exact Q values that a compiled agent's counts give, for the choices that floats leave open."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pacmdp.experiments.kernels.strehl_counts import Counts, Rules
from pacmdp.experiments.kernels.strehl_layout import Layout
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.reference.agents.fast.planner import ExactPlanner
from pacmdp.reference.agents.strehl import is_known, rounded_bonus
from pacmdp.reference.planning.rows import Row


@dataclass(frozen=True)
class ExactSettings:
    """rewards: by kind. beta: empty for f-Rmax. grid: what the reference rounds a bonus up to."""

    gamma: Fraction
    max_value: Fraction
    clip: bool
    rewards: tuple[Fraction, ...]
    beta: tuple[Fraction, ...]
    grid: Fraction


class ExactPlan:
    """The reference's planner and optimism, on the `counts` of one run as they grow."""

    def __init__(self, settings: ExactSettings, layout: Layout, rules: Rules, counts: Counts) -> None:
        self._settings, self._layout, self._rules, self._counts = settings, layout, rules, counts
        self._states = int(layout.first_node[0]) - 1
        self._planner = ExactPlanner(settings.gamma, settings.max_value if settings.clip else None)
        self._laws: dict[int, tuple[dict[int, int], int]] = {}
        self._rows: dict[int, tuple[object, Row]] = {}
        self._version = -1

    def q_values(self, state: int, version: int) -> tuple[Fraction, ...]:
        """Q(state, .). `version` changes whenever the equations do."""
        if version != self._version:
            self._version, self._laws = version, {}
            self._planner.forget()
        return self._planner.q_values(state, self._rows_of)

    def _rows_of(self, state: int) -> Sequence[Row]:
        stop_if_asked()
        actions = len(self._layout.root) // self._states
        return [self._row(pair) for pair in range(state * actions, (state + 1) * actions)]

    def _row(self, pair: int) -> Row:
        samples = self._counts.samples[self._layout.components[pair]].tolist()
        inputs = samples, int(self._counts.reward_count[pair])
        if pair not in self._rows or self._rows[pair][0] != inputs:
            bonus, reward = self._bonus(samples), self._reward(pair)
            if bonus is None or reward is None:
                row = Row(self._settings.max_value)
            else:
                weights, total = self._law(int(self._layout.root[pair]))
                row = Row(reward + bonus, list(weights), list(weights.values()), total)
            self._rows[pair] = inputs, row
        return self._rows[pair][1]

    def _bonus(self, samples: list[int]) -> Fraction | None:
        """What is added to the pair's reward, or None if the pair is worth Vmax."""
        settings, rules = self._settings, self._rules
        if not is_known(samples, rules.needed.tolist()):
            return None
        if not settings.beta or (rules.bonus_ends and is_known(samples, rules.m.tolist())):
            return Fraction(0)
        return max(rounded_bonus(*each, settings.grid) for each in zip(settings.beta, samples, strict=True))

    def _reward(self, pair: int) -> Fraction | None:
        rules, counts, rewards = self._rules, self._counts, self._settings.rewards
        if not rules.reward_limit:
            return rewards[int(counts.reward_kind[pair])]
        entries, kept = range(*rules.first_entry[pair : pair + 2]), int(counts.reward_count[pair])
        total = sum(int(counts.reward_tally[each]) * rewards[rules.entry_kind[each]] for each in entries)
        return Fraction(total, kept) if kept else None

    def _law(self, node: int) -> tuple[dict[int, int], int]:
        """The weight of each state under a node of the layout, and the total, which includes ending."""
        layout, counts = self._layout, self._counts
        if node <= self._states:
            return {node: 1} if node < self._states else {}, 1
        if node not in self._laws:
            component = int(layout.first_node.searchsorted(node, "right")) - 1
            first, place = layout.first_cell[component], node - int(layout.first_node[component])
            cells = counts.seen[first : first + counts.kinds[component]]
            children = list(map(self._law, layout.children[layout.first_child[cells] + place].tolist()))
            common = math.lcm(*(total for _, total in children))
            weights: Counter[int] = Counter()
            for times, (law, total) in zip(counts.tally[cells].tolist(), children, strict=True):
                for state, weight in law.items():
                    weights[state] += times * weight * (common // total)
            self._laws[node] = weights, common * int(counts.samples[component])
        return self._laws[node]
