"""The trees of draws that any model can be seen as.

| Tree           | Components                         | A leaf pays              |
|----------------|------------------------------------|--------------------------|
| `FactoredTree` | Strehl's: one for each factor      | the true mean R(s, a)    |
| `FlatTree`     | one a pair, for the next state     | the true mean R(s, a)    |
| `OutcomeTree`  | one a pair, for (reward, successor)| the reward that was seen |
| `own_tree`     | those that the model declares      | the reward of its path   |
"""

import itertools
import math
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial

from pacmdp.reference import laws
from pacmdp.reference.errors import LimitError, ModelError
from pacmdp.reference.exact import exact, show
from pacmdp.reference.models.base import END, Family, Model, Outcome, Problem, acting_model
from pacmdp.reference.models.trees import Component, Law, Leaf, LeafParts, Node, StepTree, VariableDraw
from pacmdp.reference.step import Step
from pacmdp.reference.structure import Factor, Structure, flat_structure
from pacmdp.reference.variables import label

MAX_LISTED_LEAVES = 50_000


def own_tree(problem: Problem) -> StepTree:
    """The most that an agent can be told of `problem` without being told an unknown chance."""
    return problem.declared_tree or OutcomeTree(problem)


def leaf_of(outcome: Outcome | Step) -> Leaf:
    """What is left of an outcome when only the reward and the successor count."""
    return Leaf(exact(outcome.reward, "reward"), END if outcome.terminated else outcome.next_state)


class ProductTree(StepTree):
    """A tree that draws once from each factor, from components that the pair alone decides: Strehl's model."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @cached_property
    def _truth(self) -> Model:
        return acting_model(self.problem)

    @abstractmethod
    def components(self, state: int, action: int) -> tuple[Component, ...]:
        """D_{s,a} (Strehl's Definition 3)."""

    @abstractmethod
    def values(self, step: Step) -> Sequence[Hashable]:
        """The outcome that `step` gives to each factor."""

    @abstractmethod
    def leaf(self, state: int, action: int, values: Sequence[Hashable]) -> Leaf:
        """Where one outcome of each factor leads."""

    def root(self, state: int, action: int) -> Node | Leaf:
        components = self.components(state, action)

        def below(*values: Hashable) -> Node | Leaf:
            if len(values) == len(components):
                return self.leaf(state, action, values)
            return Node(components[len(values)], partial(below, *values))

        return below()

    def observed(self, step: Step) -> Sequence[tuple[Component, Hashable]]:
        return list(zip(self.components(step.state, step.action), self.values(step), strict=True))


class FactoredTree(ProductTree):
    """The model's factors and dependency function, with its true mean rewards."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._components: dict[tuple[int, int], tuple[Component, ...]] = {}
        self._first_use: dict[Component, tuple[int, int]] = {}
        self._means: dict[tuple[int, int], Fraction] = {}

    def components(self, state: int, action: int) -> tuple[Component, ...]:
        pair = state, action
        if pair not in self._components:
            found = tuple(itertools.starmap(Component, enumerate(self._truth.dependencies(*pair))))
            self._components[pair] = found
            self._first_use.update({each: pair for each in found if each not in self._first_use})
        return self._components[pair]

    def values(self, step: Step) -> Sequence[Hashable]:
        return self.problem.states.positions(step.next_state)

    def leaf(self, state: int, action: int, values: Sequence[Hashable]) -> Leaf:
        if (state, action) not in self._means:
            self._means[state, action] = self._truth.mean_reward(state, action)
        after = self.problem.states.index(values)  # type: ignore[arg-type]
        ends = self.problem.can_terminate and self._truth.ends(state, action, after)
        return Leaf(self._means[state, action], END if ends else after)

    def independent_draws(self, state: int, action: int) -> Sequence[VariableDraw]:
        return [VariableDraw(component) for component in self.components(state, action)]

    def leaf_parts(self, state: int, action: int) -> LeafParts:
        can_end = self.problem.can_terminate

        def joint(after: int) -> Leaf:
            return Leaf(Fraction(0), END if can_end and self._truth.ends(state, action, after) else after)

        return LeafParts(self._truth.mean_reward(state, action), {}, joint, can_end and (state, action))

    def factor_names(self) -> Sequence[str]:
        return [variable.name for variable in self.problem.states.variables]

    def structure(self) -> Structure:
        return self.problem.structure()

    def possible(self, component: Component) -> Sequence[Hashable]:
        return list(self.true_law(component))

    def true_law(self, component: Component) -> Law:
        return dict(sorted(self._truth.marginal(*self._first_use[component], component.factor).items()))

    def describe_outcome(self, component: Component, outcome: Hashable) -> str:
        assert isinstance(outcome, int)
        return label(self.problem.states.variables[component.factor].values[outcome])


class FlatTree(ProductTree):
    """One factor, with a component for each pair. The end of an episode is one more of its outcomes."""

    def components(self, state: int, action: int) -> tuple[Component, ...]:
        if self.problem.restricts_actions:
            action = self.problem.stand_in(state, action)
        return (Component(0, (state, action)),)

    def values(self, step: Step) -> Sequence[Hashable]:
        return (END if step.terminated else step.next_state,)

    def leaf(self, state: int, action: int, values: Sequence[Hashable]) -> Leaf:
        (successor,) = values
        assert isinstance(successor, int)
        return Leaf(self._truth.mean_reward(state, action), successor)

    def factor_names(self) -> Sequence[str]:
        return ["state"]

    def structure(self) -> Structure:
        return flat_structure(self.problem.states.size, self.problem.pair_count(), self.problem.can_terminate)

    def possible(self, component: Component) -> Sequence[Hashable]:
        return list(self.true_law(component))

    def true_law(self, component: Component) -> Law:
        return dict(self._truth.transition(*_pair_of(component)).items())

    def describe(self, component: Component) -> str:
        state, action = _pair_of(component)
        return f"state {self.problem.states.describe(state)}, action {self.problem.actions.describe(action)}"

    def describe_outcome(self, component: Component, outcome: Hashable) -> str:
        if isinstance(outcome, Leaf):
            return f"{self.describe_outcome(component, outcome.successor)}, paying {show(outcome.reward)}"
        assert isinstance(outcome, int)
        return "the end" if outcome == END else f"to {self.problem.states.describe(outcome)}"


class OutcomeTree(FlatTree):
    """A flat model whose rewards are learned too: an outcome is a whole `Leaf`."""

    def values(self, step: Step) -> Sequence[Hashable]:
        return (leaf_of(step),)

    def leaf(self, state: int, action: int, values: Sequence[Hashable]) -> Leaf:
        (leaf,) = values
        assert isinstance(leaf, Leaf)
        return leaf

    def possible(self, component: Component) -> Sequence[Hashable]:
        return self._possible_leaves(*_pair_of(component))

    def true_law(self, component: Component) -> Law:
        law = self._truth.outcomes(*_pair_of(component))
        return laws.merge((leaf_of(outcome), chance) for outcome, chance in law.items())

    def _possible_leaves(self, state: int, action: int) -> list[Leaf]:
        problem = self.problem
        if problem.declared_tree is not None:
            found = list(itertools.islice(problem.declared_tree.leaves(state, action), laws.MAX_OUTCOMES + 1))
            laws.check_outcome_count(len(found), problem.name)
            return list(dict.fromkeys(found))
        outcomes = problem.likelihoods if isinstance(problem, Family) else self._truth.outcomes
        return list(dict.fromkeys(map(leaf_of, outcomes(state, action))))

    def structure(self) -> Structure:
        return Structure((Factor("state", self._most_outcomes(), self.problem.pair_count()),))

    def _most_outcomes(self) -> int:
        problem, tree = self.problem, self.problem.declared_tree
        if tree is None:
            return max(len(self._possible_leaves(*pair)) for pair in problem.pairs())
        # The coupling values and the next state decide the leaf.
        ceiling = problem.states.size * problem.coupling.size
        if problem.states.size * problem.actions.size >= MAX_LISTED_LEAVES:
            return ceiling
        branches = cache(lambda component: len(tree.possible(component)))
        most, room = 1, MAX_LISTED_LEAVES
        try:
            for pair in problem.pairs():
                if not problem.can_terminate and (draws := tree.independent_draws(*pair)) is not None:
                    # Each path leads to a state of its own, so the paths can be counted without listing them.
                    sources = (draw.source for draw in draws)
                    count = math.prod(
                        branches(each) if isinstance(each, Component) else len(each) for each in sources
                    )
                else:
                    found = list(itertools.islice(tree.leaves(*pair), room))
                    count, room = len(set(found)), room - len(found)
                most = max(most, count)
                if most >= ceiling or room <= 0:
                    return ceiling
        except (ModelError, LimitError):  # Its rewards are not given, or its laws cannot be listed.
            return ceiling
        return most

    @cached_property
    def rewards_vary(self) -> bool:
        if self.problem.declared_tree is not None:
            return not self.problem.pays_its_mean
        rewards = ({leaf.reward for leaf in self._possible_leaves(*pair)} for pair in self.problem.pairs())
        return any(len(own) > 1 for own in rewards)


def _pair_of(component: Component) -> tuple[int, int]:
    assert isinstance(component.identifier, tuple)
    return component.identifier
