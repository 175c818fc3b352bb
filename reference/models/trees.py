"""The one model of a step: a tree of draws.

At a state and an action, the world walks a finite tree. Each inner node draws an outcome, from a known law or
from an unknown *component*, and the outcome picks the branch. A leaf pays a reward, and gives the next state
or ends the episode. The tree is known, draws are independent, and every draw from a component is observed.
One component may serve many pairs, and several nodes of one path. Components that share an m_i form a *factor*.

Trees are built a node at a time as they are walked, so a model of any size can be counted without listing it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pacmdp.reference.step import Step
from pacmdp.reference.structure import Structure

Law: TypeAlias = Mapping[Hashable, Fraction]


class Component(NamedTuple):
    """One unknown law: Strehl's (X_i, j). Equal identifiers of different factors are different components."""

    factor: int
    identifier: Hashable


class Leaf(NamedTuple):
    """The end of a path. `successor` is a state, or `END`."""

    reward: Fraction
    successor: int


class Node(NamedTuple):
    """A draw from `source`, a component or a known law. `branch` gives the subtree under an outcome."""

    source: Component | Law
    branch: Callable[[Hashable], "Node | Leaf"]


class VariableDraw(NamedTuple):
    """The draw that sets one variable.

    positions: the variable's value under each outcome 0, 1, ... of a shared component. If it is None, the
        outcome is the value itself.
    """

    source: Component | Law
    positions: tuple[int, ...] | None = None

    def position(self, outcome: Hashable) -> int:
        """The position, in its domain, that the variable takes after `outcome`."""
        assert isinstance(outcome, int)
        return outcome if self.positions is None else self.positions[outcome]


class LeafParts(NamedTuple):
    """The leaves below `independent_draws`, in parts that many pairs can share. The rewards add up.

    fixed: what every path pays.
    by_variable: for some variables, by number, what is paid at each next position.
    joint: from the next state, the rest of the reward and the successor.
    key: pairs with equal keys have the same `joint`.
    """

    fixed: Fraction
    by_variable: Mapping[int, Callable[[int], Fraction]]
    joint: Callable[[int], Leaf]
    key: Hashable


class StepTree(ABC):
    """The trees of all pairs of one model. Only `true_law` reads a probability that the agent must learn."""

    @abstractmethod
    def root(self, state: int, action: int) -> Node | Leaf:
        """The tree of one pair."""

    @abstractmethod
    def observed(self, step: Step) -> Sequence[tuple[Component, Hashable]]:
        """The draws that `step` made from components, in order, each with its outcome."""

    @abstractmethod
    def factor_names(self) -> Sequence[str]:
        """A name for each factor."""

    @abstractmethod
    def structure(self) -> Structure:
        """Each factor's N_i and d_i, and `most_draws`. No component of factor i has over d_i possible outcomes."""

    @abstractmethod
    def possible(self, component: Component) -> Sequence[Hashable]:
        """The outcomes that may have a positive chance, for a component that this tree has handed out."""

    @abstractmethod
    def true_law(self, component: Component) -> Law:
        """What the agent must learn of that component. Outcomes of chance 0 are left out."""

    @property
    def rewards_vary(self) -> bool:
        """Whether a reward can depend on an unknown draw, so that its mean gives away some of the answer."""
        return False

    def independent_draws(self, state: int, action: int) -> Sequence[VariableDraw] | None:
        """One draw for each state variable, if they are the whole tree and none depends on another."""
        return None

    def leaf_parts(self, state: int, action: int) -> LeafParts | None:
        """What spares a planner from listing the paths of `independent_draws`, where there are such."""
        return None

    def describe(self, component: Component) -> str:
        """A component that this tree has handed out, in the model's own words."""
        return f"{self.factor_names()[component.factor]} at {component.identifier}"

    def describe_outcome(self, component: Component, outcome: Hashable) -> str:
        """One of its outcomes, likewise."""
        return str(outcome)

    def outcomes_of(self, source: Component | Law) -> Sequence[Hashable]:
        """The branches that a draw from `source` can take."""
        return self.possible(source) if isinstance(source, Component) else list(source)

    def leaves(self, state: int, action: int) -> Iterator[Leaf]:
        """The end of every possible path. Two paths may end alike."""
        waiting = [self.root(state, action)]
        while waiting:
            tree = waiting.pop()
            if isinstance(tree, Leaf):
                yield tree
            else:
                waiting += map(tree.branch, reversed(self.outcomes_of(tree.source)))
