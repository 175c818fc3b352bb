"""What the routes need to know of a model, or of bare sizes. Each costly fact is worked out once."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.bhattacharyya import least_distance
from pacmdp.reference.errors import InputError, LimitError, ModelError, NoGuaranteeError, quoted
from pacmdp.reference.models.base import Family, Problem
from pacmdp.reference.models.reward_range import needed_range, reward_range
from pacmdp.reference.models.trees import StepTree
from pacmdp.reference.models.views import OutcomeTree, own_tree
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.structure import Structure, flat_structure


def has_sample_sizes(algorithm: type[Algorithm]) -> bool:
    """Whether its bound is about components with an m_i. The other bounds are about finite families."""
    return "m" in algorithm.takes


@dataclass
class ModelFacts:
    """A `problem`, or else its `sizes` and perhaps its number of `actions`.

    requested_range: the reward range that the user gave.
    flat: the agent ignores the structure, and has one component for each pair.

    A method raises an `InputError` if its fact cannot be had.
    """

    problem: Problem | None
    requested_range: RewardScale | None = None
    flat: bool = False
    sizes: Structure = field(default_factory=Structure)
    actions: int | None = None

    def __post_init__(self) -> None:
        self._distances: dict[bool, Fraction | InputError | None] = {}
        self._narrowest: dict[bool, RewardScale | None] = {}
        if self.problem is not None:
            self.actions = self.problem.actions.size
        if isinstance(self.problem, Family):
            self.sizes = Structure(parameter_sets=self.problem.parameter_sets())

    @property
    def name(self) -> str:
        """What messages call the model."""
        return "the given sizes" if self.problem is None else self.problem.name

    @cached_property
    def flattened(self) -> "ModelFacts":
        """The same, for an agent that ignores the structure."""
        return replace(self, flat=True)

    def suits(self, algorithm: type[Algorithm]) -> bool:
        """Whether there are the factors, or the finite family, that `algorithm` needs."""
        if has_sample_sizes(algorithm):
            return self.problem is not None or bool(self.sizes.factors)
        return bool(self.sizes.parameter_sets)

    # Sizes.

    def factors(self) -> Structure:
        """Strehl's factors, each with its whole domain."""
        problem = self.problem
        if not self.flat:
            return Structure(self.sizes.factors) if problem is None else problem.structure()
        if problem is None:
            states = math.prod(each.values for each in self.sizes.factors)
            return flat_structure(states, states * (self.actions or 1), False)
        return flat_structure(problem.states.size, problem.pair_count(), problem.can_terminate)

    @cached_property
    def _own_tree(self) -> StepTree:
        assert self.problem is not None
        return own_tree(self.problem)

    @cached_property
    def supports(self) -> Structure:
        """The factors of the tree of draws, whose d_i count possible outcomes. Bare sizes are used as given."""
        if self.problem is None:
            return self.factors()
        return (OutcomeTree(self.problem) if self.flat else self._own_tree).structure()

    def parameter_sets(self) -> Structure:
        """The sets of a family that holds the true model."""
        if reason := self.why_not_in_family():
            raise NoGuaranteeError(self.name, reason, "Use f-rmax, whose support route needs no grid.")
        return Structure(parameter_sets=self.sizes.parameter_sets)

    def why_not_in_family(self) -> str | None:
        """Which actual values a family lacks, if any."""
        if not (isinstance(self.problem, Family) and self.problem.off_grid):
            return None
        names = ", ".join(map(quoted, self.problem.off_grid))
        return f"the actual value of {names} is off the grid, so the true model is not in the family"

    def b_min(self, *, joint: bool) -> Fraction | None:
        """The family's least distance, over whole steps if `joint`. None is infinite."""
        if not isinstance(self.problem, Family):
            raise ModelError(self.name, "b_min depends on the probabilities", "Give the family as a model.")
        if joint not in self._distances:
            try:
                self._distances[joint] = least_distance(self.problem.rival_laws(joint=joint))
            except (LimitError, ModelError) as error:
                self._distances[joint] = error
        if isinstance(found := self._distances[joint], InputError):
            raise found
        return found

    # Rewards.

    @cached_property
    def means_are_unknown(self) -> bool:
        """Whether a mean reward can depend on an unknown chance, and so gives away part of the answer."""
        if self.problem is None:
            return False
        try:
            return self._own_tree.rewards_vary
        except (LimitError, ModelError):
            return not self.problem.pays_its_mean

    @cached_property
    def learning_rewards_changes_nothing(self) -> bool:
        """Whether the agent that is given the mean rewards and the one that works them out always act alike.

        They do if each pair always pays its mean, and both have the same components.
        """
        problem = self.problem
        assert problem is not None
        if self.flat or problem.is_flat:
            return not OutcomeTree(problem).rewards_vary
        if problem.coupling.variables or not problem.pays_its_mean:
            return False
        try:
            own, strehls = (
                [(each.name, each.components) for each in sizes.factors]
                for sizes in (self.supports, self.factors())
            )
        except InputError:
            return False
        return own == strehls

    def scale(self, *, means: bool) -> RewardScale:
        """The reward range, checked to hold the mean rewards, or else every reward that can be paid."""
        if self.problem is None:
            return self.requested_range or UNIT_RANGE
        try:
            return reward_range(self.problem, self.requested_range, means=means)
        except InputError:
            if means and self.means_are_unknown:
                # This fails too, and names a range that does not give the means away.
                reward_range(self.problem, self.requested_range, means=False)
            raise

    def narrowest_scale(self, *, means: bool) -> RewardScale | None:
        """The best valid range that rests on no unknown chance, or None if the rewards are not given."""
        if self.problem is None:
            return None
        means = means and not self.means_are_unknown
        if means not in self._narrowest:
            self._narrowest[means] = needed_range(self.problem, means=means)
        return self._narrowest[means]
