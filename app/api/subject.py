"""What a bound is about: a model, or bare sizes. Its costly facts are worked out once."""

import math
from collections.abc import Sequence
from fractions import Fraction

from pacmdp.api.inputs import ModelSource, as_problem
from pacmdp.api.sizes import FactorSizes, ParameterSizes, structure_from_sizes
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.bhattacharyya import least_distance
from pacmdp.reference.errors import InputError, LimitError, ModelError
from pacmdp.reference.exact import Number, whole
from pacmdp.reference.models.base import Family
from pacmdp.reference.models.reward_range import needed_range, reward_range
from pacmdp.reference.rewards import UNIT_RANGE, RewardScale
from pacmdp.reference.structure import Structure, flat_structure


class Subject:
    """The arguments that `bound` and `sweep` share."""

    def __init__(
        self,
        model: ModelSource | None,
        factors: FactorSizes | None,
        parameters: ParameterSizes | None,
        actions: Number | None,
        requested_range: Sequence[Number] | None,
        *,
        flat: bool = False,
    ) -> None:
        if model is not None and any(sizes is not None for sizes in (factors, parameters, actions)):
            raise InputError(
                "model", "its sizes were given as well", "Drop --factors, --parameters and --actions."
            )
        self.problem = None if model is None else as_problem(model)
        self.name = "the given sizes" if self.problem is None else self.problem.name
        self.can_terminate = None if self.problem is None else self.problem.can_terminate
        self._flat = flat
        self._requested = None if requested_range is None else RewardScale.read(requested_range)
        self._distances: dict[str, Fraction | InputError | None] = {}
        if self.problem is None:
            self._sizes = structure_from_sizes(factors, parameters)
            self.actions = None if actions is None else whole(actions, "actions", least=1)
        else:
            sets = self.problem.parameter_sets() if isinstance(self.problem, Family) else ()
            self._sizes = Structure(parameter_sets=sets)
            self.actions = self.problem.actions.size

    def suits(self, algorithm: type[Algorithm]) -> bool:
        """Whether this is the kind of thing that `algorithm` learns."""
        if issubclass(algorithm, EliminationAlgorithm):
            return bool(self._sizes.parameter_sets)
        return self.problem is not None or bool(self._sizes.factors)

    def structure(self, algorithm: type[Algorithm]) -> Structure:
        """The sizes that `algorithm`'s bound depends on."""
        if not self.suits(algorithm):
            needs, option = (
                ("a family with unknown parameters", "a model with [parameters], or --parameters")
                if issubclass(algorithm, EliminationAlgorithm)
                else ("state factors", "a model, or --factors")
            )
            raise ModelError(self.name, f"{algorithm.title} needs {needs}", f"Give {option}.")
        if issubclass(algorithm, EliminationAlgorithm):
            return Structure(parameter_sets=self._sizes.parameter_sets)
        if self._flat:
            return self.flat()
        return Structure(self._sizes.factors) if self.problem is None else self.problem.structure()

    def flat(self) -> Structure:
        """The same states as one factor. If the number of actions is not known, it is taken to be 1."""
        if self.problem is not None:
            return flat_structure(
                self.problem.states.size, self.problem.actions.size, self.problem.can_terminate
            )
        return flat_structure(
            math.prod(factor.values for factor in self._sizes.factors), self.actions or 1, False
        )

    def scale(self, algorithm: type[Algorithm]) -> RewardScale:
        """The reward range, checked against what `algorithm`'s theorem needs."""
        if self.problem is None:
            return self._requested or UNIT_RANGE
        return reward_range(self.problem, self._requested, means=issubclass(algorithm, FactoredAlgorithm))

    def narrowest_scale(self, algorithm: type[Algorithm]) -> RewardScale | None:
        """The best valid reward range, or None if the rewards are not known."""
        return (
            None
            if self.problem is None
            else needed_range(self.problem, means=issubclass(algorithm, FactoredAlgorithm))
        )

    def b_min(self, algorithm: type[Algorithm]) -> Fraction | InputError | None:
        """The family's least distance, None if it is infinite, or the reason why it is not known."""
        if not isinstance(self.problem, Family):
            return ModelError(self.name, "b_min depends on the probabilities", "Give the family as a model.")
        if algorithm.name not in self._distances:
            try:
                rivals = self.problem.rival_laws(joint=algorithm.name == "pel")
                self._distances[algorithm.name] = least_distance(rivals)
            except (LimitError, ModelError) as error:
                self._distances[algorithm.name] = error
        return self._distances[algorithm.name]
