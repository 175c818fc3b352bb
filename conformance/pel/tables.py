"""What all trackers of one case share: the members, their plans and their likelihoods."""

from functools import cached_property
from weakref import WeakKeyDictionary

from pacmdp.conformance.case import Case
from pacmdp.conformance.pel.plans import TolerantPlans
from pacmdp.reference.agents.fast.pel import Likelihood
from pacmdp.reference.agents.fast.pel_members import Members
from pacmdp.reference.algorithms.pel import EliminationAlgorithm


class Tables:
    """Each is built when first needed. None refers to the case, so they are freed with it."""

    def __init__(self, case: Case) -> None:
        self.members = Members(
            EliminationAlgorithm.family(case.problem), decomposed=case.algorithm.decomposed
        )
        self._gamma, self._tolerance = case.settings.gamma, case.tolerance
        self._likelihoods: dict[type[Likelihood], Likelihood] = {}

    @cached_property
    def plans(self) -> TolerantPlans:
        """V* and Q* of every member."""
        return TolerantPlans(self.members, self._gamma, self._tolerance)

    def likelihood(self, kind: type[Likelihood]) -> Likelihood:
        """The one likelihood of this kind."""
        if kind not in self._likelihoods:
            self._likelihoods[kind] = kind(self.members)
        return self._likelihoods[kind]


_TABLES: WeakKeyDictionary[Case, Tables] = WeakKeyDictionary()


def tables_of(case: Case) -> Tables:
    """The tables of `case`."""
    if case not in _TABLES:
        _TABLES[case] = Tables(case)
    return _TABLES[case]
