"""Small trees of draws from plain lists, with their exact MDPs and random ones."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import Inputs
from pacmdp.proofs_tests.checking.reals import ExactReal, largest
from pacmdp.proofs_tests.toolkit.hypotheses import require, require_chances, require_laws, require_short
from pacmdp.proofs_tests.toolkit.inputs import ONE, QUARTERS, ZERO, exactly, example, random_laws
from pacmdp.proofs_tests.toolkit.laws import Law, divergence
from pacmdp.proofs_tests.toolkit.tables import row_of
from pacmdp.reference.models.base import END
from pacmdp.reference.models.trees import Component, Leaf, Node, StepTree
from pacmdp.reference.planning.rows import Row, Table
from pacmdp.reference.step import Step
from pacmdp.reference.structure import Factor, Structure

TREES = (
    "Each of `sources` is (true law, estimate, kind), where kind 0 is a component that is not full, 1 a full one, and"
    " 2 a known law. Subtrees are numbered from 0: first `leaves`, each (reward, next state or -1 for the end), and"
    " then `draws`, each (source, the earlier subtree under each outcome). roots[s][a] is the subtree of a pair."
)
NOT_FULL, FULL, KNOWN = range(3)
_MOST_PATHS = 300


class TreePath(NamedTuple):
    """One way through a tree: the draws met, as subtree numbers, and its chance under each set of laws.

    leaf: where it ends, or None if it is cut at its last draw, whose component is not full.
    """

    draws: tuple[int, ...]
    true_chance: Fraction
    estimated_chance: Fraction
    leaf: Leaf | None


@dataclass(frozen=True)
class ListedTrees(StepTree):
    """The trees that `TREES` describes. Each source that is not known is a factor with one component."""

    sources: Sequence[tuple[Law, Law, int]]
    ends: Sequence[tuple[Fraction, int]]
    draws: Sequence[tuple[int, Sequence[int]]]
    roots: Sequence[Sequence[int]]

    def __post_init__(self) -> None:
        require(
            1 <= len(self.sources) <= 6 and len(self.ends) + len(self.draws) <= 30,
            "1 to 6 sources, and up to 30 subtrees",
        )
        for law, estimate, kind in self.sources:
            require_laws(law, estimate)
            require_short(*law, *estimate)
            require(
                all(p or not q for p, q in zip(law, estimate, strict=True)),
                "estimates that allow only what the truth allows",
            )
            require(
                kind in (NOT_FULL, FULL, KNOWN) and len(law) <= 6, "kinds 0, 1 or 2, and up to 6 outcomes"
            )
        require(self.unknown, "a source that is not known")
        states, actions = len(self.roots), {len(own) for own in self.roots}
        require(
            1 <= states <= 4 and len(actions) == 1 and 1 <= min(actions) <= 3,
            "1 to 4 states, each with the same 1 to 3 actions",
        )
        require_chances([reward for reward, _ in self.ends])
        require(all(END <= after < states for _, after in self.ends), "next states that exist, or -1")
        sizes = [1] * len(self.ends)
        for source, branches in self.draws:
            require(0 <= source < len(self.sources), "draws from sources that exist")
            require(len(branches) == len(self.sources[source][0]), "a branch for each outcome")
            require(all(0 <= branch < len(sizes) for branch in branches), "branches to earlier subtrees")
            sizes.append(sum(sizes[branch] for branch in branches))
        require(all(0 <= root < len(sizes) for own in self.roots for root in own), "roots that exist")
        require(max(sizes) <= _MOST_PATHS, f"at most {_MOST_PATHS} paths through a tree")

    @property
    def unknown(self) -> list[int]:
        """The source of each factor."""
        return [index for index, (_, _, kind) in enumerate(self.sources) if kind != KNOWN]

    def source_at(self, subtree: int) -> int:
        """The source that a subtree draws from first."""
        return self.draws[subtree - len(self.ends)][0]

    def support(self, source: int) -> list[int]:
        """The outcomes whose true chance is positive."""
        return [outcome for outcome, chance in enumerate(self.sources[source][0]) if chance]

    # The mathematics, which reads the lists and uses none of an agent's code.

    def paths(self, subtree: int, *, cut: bool = True) -> Iterator[TreePath]:
        """Every path that the truth allows. Only a full component has an estimate that differs from its law."""
        if subtree < len(self.ends):
            yield TreePath((), ONE, ONE, Leaf(*self.ends[subtree]))
            return
        source, branches = self.draws[subtree - len(self.ends)]
        law, estimate, kind = self.sources[source]
        if cut and kind == NOT_FULL:
            yield TreePath((subtree,), ONE, ONE, None)
            return
        for outcome in self.support(source):
            p, q = law[outcome], (estimate if kind == FULL else law)[outcome]
            for rest in self.paths(branches[outcome], cut=cut):
                yield TreePath(
                    (subtree, *rest.draws), p * rest.true_chance, q * rest.estimated_chance, rest.leaf
                )

    def most_draws(self, *, repeats: bool = True) -> int:
        """k: the most draws on one path from components with two outcomes or more. `repeats` counts each draw."""
        uncertain = [source for source in self.unknown if len(self.support(source)) > 1]
        paths = (path for own in self.roots for root in own for path in self.paths(root, cut=False))
        drawn = ([each for each in map(self.source_at, path.draws) if each in uncertain] for path in paths)
        return max(len(own if repeats else set(own)) for own in drawn)

    def step_divergence(self) -> ExactReal:
        """The largest KL(estimated law || true law) of the path through a pair's cut tree."""
        by_pair = (list(self.paths(root)) for own in self.roots for root in own)
        return largest(
            divergence([path.estimated_chance for path in own], [path.true_chance for path in own])
            for own in by_pair
        )

    def table(self, cut_value: Fraction | None, *, estimated: bool = False) -> Table:
        """The MDP in which a cut path is worth `cut_value`. With None, no path is cut."""

        def row(root: int) -> Row:
            reward, onward = ZERO, [ZERO] * len(self.roots)
            for path in self.paths(root, cut=cut_value is not None):
                chance = path.estimated_chance if estimated else path.true_chance
                paid, after = path.leaf or (cut_value or ZERO, END)
                reward += chance * paid
                if after != END:
                    onward[after] += chance
            return row_of(reward, onward)

        return {state: list(map(row, own)) for state, own in enumerate(self.roots)}

    # What a real agent is told.

    def root(self, state: int, action: int) -> Node | Leaf:
        return self._subtree(self.roots[state][action])

    def _subtree(self, number: int) -> Node | Leaf:
        if number < len(self.ends):
            return Leaf(*self.ends[number])
        source, branches = self.draws[number - len(self.ends)]
        below: Mapping[Hashable, int] = dict(enumerate(branches))
        drawn = Component(self.unknown.index(source), 0) if source in self.unknown else self._law(source)
        return Node(drawn, lambda outcome: self._subtree(below[outcome]))

    def _law(self, source: int) -> dict[Hashable, Fraction]:
        return {outcome: self.sources[source][0][outcome] for outcome in self.support(source)}

    def observed(self, step: Step) -> Sequence[tuple[Component, Hashable]]:
        raise NotImplementedError("A step does not show its path here. Give the agent its samples at once.")

    def factor_names(self) -> Sequence[str]:
        return [f"source {source}" for source in self.unknown]

    def structure(self) -> Structure:
        sizes = zip(self.factor_names(), map(self.support, self.unknown), strict=True)
        return Structure(tuple(Factor(name, len(own), 1) for name, own in sizes), draws=self.most_draws())

    def possible(self, component: Component) -> Sequence[Hashable]:
        return self.support(self.unknown[component.factor])

    def true_law(self, component: Component) -> dict[Hashable, Fraction]:
        return self._law(self.unknown[component.factor])


@st.composite
def random_trees(draw: st.DrawFn) -> Inputs:
    """Few sources serve many draws, so that a path often meets one twice, or meets one by an earlier outcome."""
    states, sources = draw(st.integers(1, 3)), []
    for index in range(draw(st.integers(1, 3))):
        law = draw(st.integers(2, 3).flatmap(lambda size: random_laws(size, 4)))
        tilted = [p * draw(st.integers(0, 4)) for p in law]
        estimate = [p / sum(tilted) for p in tilted] if any(tilted) else law
        sources.append(
            (law, estimate, draw(st.sampled_from([FULL, FULL, NOT_FULL, KNOWN])) if index else FULL)
        )
    leaves = draw(
        st.lists(st.tuples(QUARTERS, st.sampled_from([*range(states), END])), min_size=2, max_size=4)
    )
    draws: list[tuple[int, list[int]]] = []

    def recent_subtrees() -> st.SearchStrategy[int]:
        return st.sampled_from(range(len(leaves) + len(draws))[::-1][:4])

    for _ in range(draw(st.integers(2, 5))):
        source = draw(st.integers(0, len(sources) - 1))
        draws.append((source, draw(exactly(len(sources[source][0]), recent_subtrees()))))
    return example(
        sources=sources,
        leaves=leaves,
        draws=draws,
        roots=draw(exactly(states, exactly(2, recent_subtrees()))),
    )
