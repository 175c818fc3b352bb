"""The real agents part of the way through learning, with estimates as bad as the concentration event allows."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from hypothesis import strategies as st

from pacmdp.bounds.records import RouteBound
from pacmdp.proofs_tests.checking.checks import Inputs, Random, require
from pacmdp.proofs_tests.checking.laws import Law, l1_distance, random_laws, require_laws
from pacmdp.proofs_tests.checking.reals import Real, enclose, sqrt
from pacmdp.proofs_tests.claims.strehl.formulas import Steps, prescribed
from pacmdp.proofs_tests.claims.strehl.tables import (
    GAMMAS,
    QUARTERS,
    Rewards,
    exactly,
    fractions,
    require_rewards,
)
from pacmdp.reference.agents.strehl.agent import FactoredAgent
from pacmdp.reference.agents.strehl.algorithms import Setting, f_ie, f_rmax
from pacmdp.reference.agents.strehl.estimators import FirstSamples
from pacmdp.reference.agents.strehl.factoring import Component, Tally
from pacmdp.reference.agents.strehl.optimism import BONUS_BITS
from pacmdp.reference.models.base import Model
from pacmdp.reference.models.dependency import Assignment, FactoredModel
from pacmdp.reference.rewards import UNIT_RANGE

# By factor, and then by component: its law, the law that its estimate is pulled to, and its share of m_i.
Components = Sequence[Sequence[tuple[Law, Law, Fraction]]]

MAX_FACTORS = 4
LAYOUT = (
    "Rewards are by state and action. Components are by factor, then by action and the value of the factor before, "
    "in a ring. Each has a law, a law towards which its estimate strays as far as the event allows, and the share "
    "of its m_i samples seen so far."
)


class GivenSamples(FirstSamples):
    """Samples that are put in place at once, as a prescribed m_i is too many to observe one by one."""

    def __init__(self, m: Sequence[int], counts: Mapping[Component, Sequence[int]]) -> None:
        super().__init__(m)
        self._given = counts

    def count(self, component: Component) -> int:
        return sum(self._given.get(component, ()))

    def tally(self, component: Component) -> Tally:
        return tuple(entry for entry in enumerate(self._given.get(component, ())) if entry[1])


def ring_model(rewards: Rewards, laws: Sequence[Sequence[Law]]) -> Model:
    """Each factor depends on the action and on the factor before it. With one factor this is any MDP."""
    require(1 <= len(laws) <= MAX_FACTORS, f"1 to {MAX_FACTORS} factors")
    sizes = [len(own[0]) for own in laws]
    require_rewards(rewards, math.prod(sizes))
    actions = len(rewards[0])
    for factor, own in enumerate(laws):
        require_laws(*own)
        require(
            len(own) == actions * sizes[factor - 1],
            "a component for each action and value of the factor before",
        )

    def dependency(state: Assignment, action: Assignment, factor: str) -> int:
        before = (int(factor) - 1) % len(sizes)
        return int(action["action"]) * sizes[before] + int(state[str(before)])

    model: Model = FactoredModel(
        state={str(factor): range(size) for factor, size in enumerate(sizes)},
        actions={"action": range(actions)},
        dependency=dependency,
        law=lambda factor, identifier: dict(enumerate(laws[int(factor)][int(str(identifier))])),
        reward=lambda state, action: rewards[model.states.index_of(state, "state")][int(action["action"])],
    )
    return model


def prescribed_agent(
    model: Model, gamma: Fraction, bound: RouteBound, *, clip: bool = True, bonus: Fraction = Fraction(1)
) -> FactoredAgent:
    """f-IE if `bound` has a beta, which `bonus` scales, and otherwise f-Rmax."""
    setting = Setting(model, gamma, UNIT_RANGE, bound.m or ())
    if bound.beta is None:
        return f_rmax(setting)
    return f_ie(
        setting, [bonus * beta for beta in bound.beta], clip=clip, bits=bound.bonus_bits or BONUS_BITS
    )


@lru_cache(maxsize=1024)
def _squared_radius(algorithm: str, components: int, values: int, m: int, delta: Fraction) -> Real:
    return Steps(algorithm, N=components, d_i=values, m_i=m, delta=delta).real("x_i")


def _strayed(law: Law, pull: Law, count: int, square: Fraction) -> list[int]:
    """A tally of `count` samples whose L1 error is at most sqrt(square/count), as near to `pull` as that allows."""
    # Rounding to whole samples moves each value by less than one.
    room = Fraction(max(0, math.isqrt(math.floor(square * count)) - len(law)), count)
    distance = l1_distance(law, pull)
    share = room / distance if distance > room else Fraction(1)
    edges = itertools.accumulate(
        (p + share * (q - p) for p, q in zip(law, pull, strict=True)), initial=Fraction(0)
    )
    tally = [round(high * count) - round(low * count) for low, high in itertools.pairwise(edges)]
    error = l1_distance(law, [Fraction(times, count) for times in tally])
    require(count * error**2 <= square, "estimates inside the concentration event")
    return tally


@dataclass(frozen=True)
class Learner:
    """An agent in a model. `radii` bounds the L1 error of each component that has a sample."""

    model: Model
    gamma: Fraction
    agent: FactoredAgent
    radii: Mapping[Component, Real]

    def value(self, state: int) -> Fraction:
        """V_t(s)."""
        return max(self.agent.q_values(state))


def learner(
    algorithm: str,
    gamma: Fraction,
    epsilon: Fraction,
    delta: Fraction,
    rewards: Rewards,
    components: Components,
    clip: bool = True,
    bonus: Fraction = Fraction(1),
) -> Learner:
    """With the m_i and beta_i of the paper route, whose concentration event has the chance 1 - delta/2."""
    model = ring_model(rewards, [[law for law, _, _ in own] for own in components])
    structure = model.structure()
    agent = prescribed_agent(
        model, gamma, prescribed(algorithm, structure, gamma, epsilon, delta), clip=clip, bonus=bonus
    )
    counts, radii = {}, {}
    for factor, (own, m) in enumerate(zip(components, agent.samples.m, strict=True)):
        square = _squared_radius(algorithm, structure.N, structure.factors[factor].values, m, delta)
        for identifier, (law, pull, seen) in enumerate(own):
            require_laws(law, pull)
            require(0 <= seen <= 1, "shares of m_i in [0, 1]")
            if count := math.ceil(seen * m):
                counts[Component(factor, identifier)] = _strayed(law, pull, count, enclose(square).low)
                radii[Component(factor, identifier)] = sqrt(square / count)
    agent.samples = GivenSamples(agent.samples.m, counts)
    return Learner(model, gamma, agent, radii)


def _scenes(*sizes: int, actions: int) -> st.SearchStrategy[Inputs]:
    seen = st.sampled_from(fractions(1, 1, 1, 1, 1, 1, "1/2", "1/10000", "1/1000000000000", 0))
    factors = (
        exactly(actions * sizes[factor - 1], st.tuples(random_laws(size, 4), random_laws(size, 1), seen))
        for factor, size in enumerate(sizes)
    )
    return st.fixed_dictionaries(
        {
            "gamma": GAMMAS,
            "epsilon": st.sampled_from(fractions("1/2", "1/20")),
            "delta": st.just(Fraction(1, 10)),
            "rewards": exactly(math.prod(sizes), exactly(actions, QUARTERS)),
            "components": st.tuples(*factors).map(list),
        }
    )


SCENES = Random(
    st.one_of(
        _scenes(2, actions=2), _scenes(3, actions=2), _scenes(2, 2, actions=2), _scenes(2, 3, actions=1)
    ),
    80,
    "1 or 2 factors of 2 or 3 values, 1 or 2 actions, and counts from 0 to the prescribed m_i",
)


def scene(gamma: str, rewards: Sequence[int], *factors: Sequence[tuple[Law, Law, Fraction]]) -> Inputs:
    """An example with one action."""
    return {
        "gamma": Fraction(gamma),
        "epsilon": Fraction(1, 100),
        "delta": Fraction(1, 10),
        "rewards": [fractions(reward) for reward in rewards],
        "components": [list(own) for own in factors],
    }


# A bit that never moves, though its estimate lets it go from 0 to 1.
FALSE_LEAK = (
    (fractions(1, 0), fractions(0, 1), Fraction(1)),
    (fractions(0, 1), fractions(0, 1), Fraction(1)),
)
