"""The sizes that the bounds depend on, apart from any probability."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Factor:
    """Components that share an m_i, such as those of one state variable X_i: `values` is d_i, and `components` is N_i.

    In a tree of draws, d_i counts only the possible outcomes of one component. For Strehl it is |D(X_i)|.
    """

    name: str
    values: int
    components: int


@dataclass(frozen=True)
class Structure:
    """What Strehl's bounds see (`factors`) and what PEL's see (`parameter_sets`). Either may be empty.

    draws: the most draws on one path from factors with d_i >= 2, where that is not one from each.
    """

    factors: tuple[Factor, ...] = ()
    parameter_sets: tuple[int, ...] = ()
    draws: int | None = None

    @property
    def n(self) -> int:
        """The number of factors."""
        return len(self.factors)

    @property
    def N(self) -> int:
        """The number of transition components."""
        return sum(factor.components for factor in self.factors)

    @property
    def Psi(self) -> int:
        """The number of transition probabilities: the sum of d_i over all components."""
        return sum(factor.components * factor.values for factor in self.factors)

    @property
    def most_draws(self) -> int:
        """k: the most uncertain draws that one step can make."""
        return sum(factor.values > 1 for factor in self.factors) if self.draws is None else self.draws

    @property
    def parameter_count(self) -> int:
        """|Theta|, the number of models in the family."""
        return math.prod(self.parameter_sets)


def flat_structure(states: int, pairs: int, can_terminate: bool) -> Structure:
    """One factor with a component for each pair. Termination is one more outcome to learn."""
    return Structure((Factor("state", states + can_terminate, pairs),))
