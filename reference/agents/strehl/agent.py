"""The agent of Strehl's Sections III and V. With c_i = n(D(s, a, X_i)), it is greedy for

    Q(s, a) = Vmax                                                    if the pair is too little known,
    Q(s, a) = R(s, a) + eb(c) + gamma * sum T^(s' | s, a) max Q(s', .)  otherwise.

f-Rmax wants every c_i >= m_i, and has eb = 0. f-IE wants every c_i > 0, and has Equation 14's bonus.
Values are in the model's units, so Vmax is the top reward over 1 - gamma and an ended episode is worth 0.
"""

import copy
from collections.abc import Hashable
from fractions import Fraction
from typing import Self

from pacmdp.reference.agents.base import Agent
from pacmdp.reference.agents.indices import check_state, check_step
from pacmdp.reference.agents.strehl.estimators import FirstSamples, Rewards
from pacmdp.reference.agents.strehl.factoring import FlatFactoring
from pacmdp.reference.agents.strehl.optimism import Optimism
from pacmdp.reference.agents.strehl.planner import ExactPlanner
from pacmdp.reference.models.base import Problem
from pacmdp.reference.planning.rows import Row
from pacmdp.reference.step import Step
from pacmdp.reference.variables import checked_index


class FactoredAgent(Agent):
    """f-Rmax or f-IE, according to its parts.

    With `least_tried`, a tie goes to the action whose smallest count is lowest, and then to the lowest
    index. Clipping makes many ties at Vmax, and the lowest index alone would keep repeating one action.
    """

    def __init__(
        self,
        *,
        problem: Problem,
        max_value: Fraction,
        factoring: FlatFactoring,
        samples: FirstSamples,
        rewards: Rewards,
        optimism: Optimism,
        planner: ExactPlanner,
        least_tried: bool = True,
    ) -> None:
        self.factoring, self.samples, self.rewards = factoring, samples, rewards
        self.optimism, self.planner = optimism, planner
        self.updates = 0  # How often the equations have changed.
        self._problem, self._least_tried = problem, least_tried
        self._actions = range(problem.actions.size)
        self._unknown = Row(max_value)
        # The rest only saves work.
        self._greedy: dict[int, tuple[tuple[Fraction, ...], tuple[int, ...]]] = {}
        self._choices: dict[int, int] = {}
        self._finished: set[tuple[int, int]] = set()
        self._rows: dict[tuple[int, int], tuple[Hashable, Row]] = {}

    def counts(self, state: int, action: int) -> list[int]:
        """c_1, ..., c_n."""
        check_state(self._problem, state)
        checked_index(action, self._problem.actions.size, "action")
        return [self.samples.count(component) for component in self.factoring.components(state, action)]

    def row(self, state: int, action: int) -> Row:
        """The right-hand side of the pair's equation."""
        bonus = self.optimism.bonus(self.counts(state, action))
        reward = None if bonus is None else self.rewards.mean(state, action)
        if bonus is None or reward is None:
            return self._unknown
        tallies = [self.samples.tally(component) for component in self.factoring.components(state, action)]
        inputs, row = self._rows.get((state, action), (None, self._unknown))
        if inputs != (reward, bonus, *tallies):
            row = Row(reward + bonus, *self.factoring.transition(state, action, tallies))
            self._rows[state, action] = (reward, bonus, *tallies), row
        return row

    def rows(self, state: int) -> list[Row]:
        """The equations of each action of `state`."""
        return [self.row(state, action) for action in self._actions]

    def _plan(self, state: int) -> tuple[tuple[Fraction, ...], tuple[int, ...]]:
        check_state(self._problem, state)
        if state not in self._greedy:
            q = self.planner.q_values(state, self.rows)
            best = max(q)
            self._greedy[state] = q, tuple(action for action in self._actions if q[action] == best)
        return self._greedy[state]

    def q_values(self, state: int) -> tuple[Fraction, ...]:
        return self._plan(state)[0]

    def allowed_actions(self, state: int) -> tuple[int, ...]:
        return self._plan(state)[1]

    def act(self, state: int) -> int:
        if type(state) is not int or state not in self._choices:
            allowed = self.allowed_actions(state)
            tried = (lambda action: min(self.counts(state, action))) if self._least_tried else int
            self._choices[state] = min(allowed, key=tried)
        return self._choices[state]

    def observe(self, step: Step) -> None:
        check_step(self._problem, step)
        pair = step.state, step.action
        if pair in self._finished:
            return
        sampled = zip(self.factoring.components(*pair), self.factoring.values(step), strict=True)
        grown = [component for component, value in sampled if self.samples.record(component, value)]
        reward_kept = self.rewards.record(step)
        if not grown and not reward_kept:
            self._finished.add(pair)
            return
        self._choices = {}
        in_use = any(
            self.optimism.uses(component.factor, self.samples.count(component)) for component in grown
        )
        if in_use or (reward_kept and self.optimism.bonus(self.counts(*pair)) is not None):
            self.replan()

    def replan(self) -> None:
        """Drop the plan, because the equations have changed."""
        self.updates += 1
        self._greedy = {}
        self.planner.forget()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.samples, twin.rewards, twin.planner = (
            self.samples.copy(),
            self.rewards.copy(),
            self.planner.copy(),
        )
        twin._greedy, twin._choices, twin._finished = (
            dict(self._greedy),
            dict(self._choices),
            set(self._finished),
        )
        return twin

    def memory(self) -> Hashable:
        return self.samples.memory(), self.rewards.memory()

    def learned(self) -> int:
        return self.samples.full
