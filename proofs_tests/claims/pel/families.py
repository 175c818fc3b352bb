"""Two kinds of small family, from plain lists. In both, parameter 0 is the true one and rewards are 0 or 1."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import Inputs, require
from pacmdp.proofs_tests.checking.laws import Law, random_laws, require_laws
from pacmdp.proofs_tests.claims.pel.inputs import ONE, coin, one_of, require_chances, rows
from pacmdp.reference import laws
from pacmdp.reference.agents.fast.pel import FastElimination, d_pel, pel
from pacmdp.reference.models.base import Family
from pacmdp.reference.models.listed import ListedFamily
from pacmdp.reference.models.table import TableModel
from pacmdp.reference.planning.solver import Solution, solve_table
from pacmdp.reference.planning.tabulate import tabulate
from pacmdp.reference.rules.declarations import Rule, Term
from pacmdp.reference.rules.family import RuleFamily

Wins = Sequence[Sequence[Sequence[Fraction]]]
Moves = Sequence[Sequence[Sequence[Law]]]
Parts = Sequence[Sequence[Sequence[Fraction]]]
# A state, an action and the coupling values that followed.
Situation = tuple[int, int, int]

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
class Setting:
    """A family with its real agent.

    stages: for a list and one of its values, the laws of the draws that this value governs in a situation.
    """

    family: Family
    agent: FastElimination
    gamma: Fraction
    stages: Callable[[int, int, Situation], Sequence[Mapping[Any, Fraction]]]

    @property
    def sizes(self) -> list[int]:
        """The number of values in each list."""
        return [own.size for own in self.agent.lists]


def solutions(family: Family, gamma: Fraction) -> dict[int, Solution]:
    """Every member, solved."""
    return {i: solve_table(tabulate(family.member(i)), gamma) for i in range(family.parameters.size)}


def optimist(solved: Mapping[int, Solution], plausible: Sequence[int], state: int, action: int) -> int:
    """The first of the optimistic parameters for which `action` is optimal."""
    best = max(solved[i].value(state) for i in plausible)
    return next(
        i for i in plausible if solved[i].value(state) == best and action in solved[i].optimal_actions(state)
    )


def listed_family(wins: Wins, moves: Moves, loss: int = 0) -> ListedFamily:
    """See `LISTED`. A reward that is not 1 is `loss`."""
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

    def outcomes(win: Fraction, law: Law) -> list[tuple[Fraction, int, int]]:
        return [
            (p * q, after, paid) for after, p in enumerate(law) for paid, q in ((loss, 1 - win), (1, win))
        ]

    models = (
        TableModel([list(map(outcomes, *row)) for row in zip(*member, strict=True)])
        for member in zip(wins, moves, strict=True)
    )
    return ListedFamily(dict(enumerate(models)), actual=0)


def listed_setting(wins: Wins, moves: Moves, gamma: Fraction, delta: Fraction) -> Setting:
    """PEL on a listed family."""
    family = listed_family(wins, moves)
    return Setting(
        family,
        pel(family, gamma, delta),
        gamma,
        lambda _, value, at: [family.member(value).outcomes(*at[:2])],
    )


def staged_setting(parts: Parts, gamma: Fraction, delta: Fraction) -> Setting:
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

    return Setting(family, d_pel(family, gamma, delta), gamma, stages)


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
        version = st.tuples(one_of("0 1 1/2 1/4 3/4"), random_laws(size, 3))
        versions = [[(draw(version), draw(version)) for _ in range(actions)] for _ in range(size)]
        chosen = [[[pair[i] for pair in row] for row in versions] for i in (0, 1)]
        for _ in range(draw(st.integers(2, members)) - 2):
            chosen.append([[pair[draw(st.booleans())] for pair in row] for row in versions])
        wins, moves = ([[[pair[k] for pair in row] for row in member] for member in chosen] for k in (0, 1))
        return {"wins": wins, "moves": moves, **{name: draw(own) for name, own in others.items()}}

    return families()


def random_parts(chances: str) -> st.SearchStrategy[Parts]:
    """One or two subsystems of two or three values."""
    pair = st.lists(one_of(chances), min_size=2, max_size=2)
    return st.lists(st.lists(pair, min_size=2, max_size=3), min_size=1, max_size=2)
