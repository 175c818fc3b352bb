"""What the PEL paper's checks share: its constants, two kinds of small family, and an agent's run as a Markov chain.

In both kinds of family, parameter 0 is the true one and rewards are 0 or 1.
"""

import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import Inputs
from pacmdp.proofs_tests.toolkit.agents import pel_agent
from pacmdp.proofs_tests.toolkit.hypotheses import require, require_chances, require_laws
from pacmdp.proofs_tests.toolkit.inputs import HALF, ONE, QUARTERS, ZERO, exactly, one_of, random_laws, rows
from pacmdp.proofs_tests.toolkit.laws import coin
from pacmdp.proofs_tests.toolkit.routes import RouteSteps
from pacmdp.proofs_tests.toolkit.tables import Moves, paying_model
from pacmdp.reference import laws
from pacmdp.reference.agents.fast.pel import FastElimination
from pacmdp.reference.algorithms.pel import DPEL, PEL, EliminationAlgorithm
from pacmdp.reference.environment import step_of
from pacmdp.reference.errors import ImpossibleObservationError
from pacmdp.reference.laws import merge
from pacmdp.reference.models.base import Family, Model
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.planning.solver import Solution, solve_table
from pacmdp.reference.planning.tabulate import tabulate
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.family import RuleFamily
from pacmdp.reference.step import Step

MOST_STEPS = 60
MOST_NODES = 5_000


class Edge(NamedTuple):
    """One outcome of the agent's action. `target` is None if it would leave no plausible value."""

    chance: Fraction
    step: Step
    target: int | None


# A state, an action and the coupling values that followed.
Situation = tuple[int, int, int]


def situation(step: Step) -> Situation:
    """The step's state, action and coupling values, which together decide the laws of its draws."""
    return step.state, step.action, step.coupling


class AgentChain:
    """A node is a state and an agent. Nodes are numbered as they are found. Node 0 is the new agent in state 0."""

    def __init__(self, truth: Model, agent: FastElimination) -> None:
        self._outcomes = cache(truth.outcomes)
        self._numbers: dict[Hashable, int] = {}
        self.nodes: list[tuple[int, FastElimination]] = []
        self.edges = cache(self._edges)
        self._number(0, agent)

    def _number(self, state: int, agent: FastElimination) -> int:
        number = self._numbers.setdefault((state, agent.memory()), len(self.nodes))
        if number == len(self.nodes):
            require(number < MOST_NODES, f"an agent with at most {MOST_NODES:,} distinct memories")
            self.nodes.append((state, agent))
        return number

    def _edges(self, node: int) -> list[Edge]:
        state, agent = self.nodes[node]
        action = agent.act(state)
        found = []
        for outcome, chance in self._outcomes(state, action).items():
            step, later = step_of(state, action, outcome), agent.copy()
            try:
                later.observe(step)
            except ImpossibleObservationError:
                found.append(Edge(chance, step, None))
            else:
                found.append(Edge(chance, step, self._number(step.next_state, later)))
        return found

    def plausible(self, node: int | None) -> tuple[tuple[int, ...], ...]:
        """The values that the agent has not eliminated, by component. There are none after a refusal."""
        return () if node is None else self.nodes[node][1].plausible()

    def has_truth(self, node: int | None) -> bool:
        """Whether no true value has been eliminated."""
        return node is not None and all(0 in values for values in self.plausible(node))

    def chance(
        self,
        start: int,
        steps: int,
        event: Callable[[int, Edge, tuple[Situation, ...]], bool],
        *,
        remember: bool = False,
    ) -> Fraction:
        """The chance of meeting `event` within `steps`.

        `event` takes a node, an edge from it and, with `remember`, the situations met so far in sorted order.
        """
        law: dict[tuple[int, tuple[Situation, ...]], Fraction] = {(start, ()): ONE}
        met = ZERO
        for _ in range(steps):
            onward = []
            for (node, past), weight in law.items():
                for edge in self.edges(node):
                    longer = tuple(sorted((*past, situation(edge.step)))) if remember else ()
                    if event(node, edge, longer):
                        met += weight * edge.chance
                    elif edge.target is not None:
                        onward.append(((edge.target, longer), weight * edge.chance))
            law = merge(onward)
            require(len(law) <= MOST_NODES, f"at most {MOST_NODES:,} distinct histories")
        return met

    def value(self, start: int, steps: int, gamma: Fraction) -> Fraction:
        """The expected discounted sum of the next `steps` rewards. Nothing is paid after a refusal."""
        law, value = {start: ONE}, ZERO
        for _ in range(steps):
            edges = [
                (edge, weight * edge.chance) for node, weight in law.items() for edge in self.edges(node)
            ]
            value += sum(weight for edge, weight in edges if edge.step.reward)
            law = merge((edge.target, gamma * weight) for edge, weight in edges if edge.target is not None)
        return value


Wins = Sequence[Sequence[Sequence[Fraction]]]
MemberMoves = Sequence[Moves]
Parts = Sequence[Sequence[Sequence[Fraction]]]

LISTED = (
    "Under parameter i, action a in state s pays 1 with chance wins[i][s][a] and otherwise 0, and moves by the"
    " law moves[i][s][a]."
)
STAGED = (
    "Value j of subsystem i is the pair parts[i][j] = (alpha, beta), and value 0 is true. At every step each"
    " subsystem is ready with chance alpha, which is seen. The action picks one, which if ready pays 1 with"
    " chance beta."
)


@dataclass(frozen=True)
class PelSetup:
    """A family with its real agent.

    stages: for a list and one of its values, the laws of the draws that this value governs in a situation.
    """

    family: Family
    agent: FastElimination
    gamma: Fraction
    stages: Callable[[int, int, Situation], Sequence[Mapping[Any, Fraction]]]

    def chain(self) -> AgentChain:
        """The agent's run in the true model."""
        return AgentChain(self.family.true_model(), self.agent)

    @property
    def sizes(self) -> list[int]:
        """The size of each parameter set that the agent tests."""
        return [own.size for own in self.agent.lists]


def informative_gap(epsilon: Fraction, gamma: Fraction) -> Fraction:
    """The L1 distance above which Definition 9 calls a pair informative."""
    return epsilon * (1 - gamma) ** 2 / 4


def least_information(epsilon: Fraction, gamma: Fraction) -> Fraction:
    """B0: the least Bhattacharyya distance at an informative pair, by Lemma 15."""
    return informative_gap(epsilon, gamma) ** 2 / 8


def route_step(
    name: str,
    epsilon: Fraction,
    gamma: Fraction,
    delta: Fraction = HALF,
    sizes: Sequence[int] = (2,),
    *,
    algorithm: type[EliminationAlgorithm] = PEL,
    route: str = "paper",
    **fixed: int,
) -> int:
    """A step of a route, rounded down, for parameter sets of these `sizes`. `fixed` replaces earlier steps."""
    values = {"S": sum(sizes), "k": sum(sizes) - len(sizes), **fixed}
    return RouteSteps(
        algorithm.name, route, epsilon=epsilon, gamma=gamma, delta=delta, **values
    ).rounded_down(name)


def solutions(family: Family, gamma: Fraction) -> dict[int, Solution]:
    """The optimal values and actions of each member, by the member's index."""
    return {i: solve_table(tabulate(family.member(i)), gamma) for i in range(family.parameters.size)}


def optimist(solved: Mapping[int, Solution], plausible: Sequence[int], state: int, action: int) -> int:
    """The first of the optimistic parameters for which `action` is optimal."""
    best = max(solved[i].value(state) for i in plausible)
    return next(
        i for i in plausible if solved[i].value(state) == best and action in solved[i].optimal_actions(state)
    )


def listed_family(wins: Wins, moves: MemberMoves, loss: int = 0) -> ListedFamily:
    """The family that `LISTED` describes, except that a step which does not win pays `loss`."""
    require(2 <= len(wins) == len(moves) <= 6, "2 to 6 parameters in both wins and moves")
    states = len(wins[0])
    require(
        1 <= states <= 6 and {len(own) for own in (*wins, *moves)} == {states}, "1 to 6 states throughout"
    )
    actions = {len(row) for own in (wins, moves) for member in own for row in member}
    require(len(actions) == 1 and 1 <= min(actions) <= 4, "1 to 4 actions throughout")
    every_law = [law for member in moves for row in member for law in row]
    require_laws(*every_law)
    require(len(every_law[0]) == states, "one probability for each next state")
    require_chances([p for own in (*every_law, *itertools.chain(*wins)) for p in own])
    members = (paying_model(*member, loss) for member in zip(wins, moves, strict=True))
    return ListedFamily(dict(enumerate(members)), actual=0)


def listed_setup(wins: Wins, moves: MemberMoves, gamma: Fraction, delta: Fraction) -> PelSetup:
    """PEL on a listed family."""
    family = listed_family(wins, moves)
    return PelSetup(
        family,
        pel_agent(family, gamma, delta),
        gamma,
        lambda _, value, at: [family.member(value).outcomes(*at[:2])],
    )


def staged_setup(parts: Parts, gamma: Fraction, delta: Fraction) -> PelSetup:
    """D-PEL on the family that `STAGED` describes."""
    require(
        1 <= len(parts) <= 3 and all(2 <= len(own) <= 4 for own in parts),
        "1 to 3 subsystems of 2 to 4 values",
    )
    require(all(len(pair) == 2 for own in parts for pair in own), "two chances for each value")
    require_chances([p for own in parts for pair in own for p in pair])
    indices = range(len(parts))

    def draw(i: int, stage: int, **when: int) -> Rule:
        return Rule(when=when, given=[f"theta{i}"], law=lambda value: laws.bernoulli(parts[i][value][stage]))

    family = RuleFamily(
        parameters={f"theta{i}": range(len(parts[i])) for i in indices},
        actual={f"theta{i}": 0 for i in indices},
        state={"won": "bool"},
        actions={"pick": indices},
        coupling={f"ready{i}": ("bool", [draw(i, 0)]) for i in indices},
        next={"won": [*(draw(i, 1, pick=i, **{f"ready{i}": True}) for i in indices), Rule(law={False: 1})]},
        reward=[Term(when={"won'": True}, value=1)],
    )

    @cache
    def stages(i: int, value: int, at: Situation) -> list[dict[int, Fraction]]:
        played = at[1] == i and family.coupling.positions(at[2])[i]
        return [laws.merge(enumerate(coin(chance))) for chance in parts[i][value][: 1 + bool(played)]]

    return PelSetup(family, pel_agent(family, gamma, delta, DPEL), gamma, stages)


def bandits(*members: str) -> Inputs:
    """A listed family with one state, from each member's chances of winning."""
    return one_state(rows(*members))


def one_state(arms: Sequence[Sequence[Fraction]]) -> dict[str, Any]:
    """The `wins` and `moves` of a bandit for each member."""
    return {"wins": [[own] for own in arms], "moves": [[[[ONE]] * len(own)] for own in arms]}


def random_listed(
    states: int, actions: int, members: int = 3, **others: st.SearchStrategy[Any]
) -> st.SearchStrategy[Inputs]:
    """Families of up to these sizes. Each pair has two versions to share, so that members agree in places."""

    @st.composite
    def families(draw: st.DrawFn) -> Inputs:
        size = draw(st.integers(1, states))
        version = st.tuples(QUARTERS, random_laws(size, 3))
        versions = [[(draw(version), draw(version)) for _ in range(actions)] for _ in range(size)]
        chosen = [[[pair[i] for pair in row] for row in versions] for i in (0, 1)]
        for _ in range(draw(st.integers(2, members)) - 2):
            chosen.append([[pair[draw(st.booleans())] for pair in row] for row in versions])
        wins, moves = ([[[pair[k] for pair in row] for row in member] for member in chosen] for k in (0, 1))
        return {"wins": wins, "moves": moves, **{name: draw(own) for name, own in others.items()}}

    return families()


def random_parts(chances: str) -> st.SearchStrategy[Parts]:
    """One or two subsystems of two or three values."""
    pair = exactly(2, one_of(chances))
    return st.lists(st.lists(pair, min_size=2, max_size=3), min_size=1, max_size=2)
