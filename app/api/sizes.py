"""What a bound is about: a model, or its sizes alone, as in --factors 2:5x8,3:6 and --parameters 9,9,9."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from pacmdp.api.inputs import ModelSource, as_problem
from pacmdp.bounds.facts import ModelFacts
from pacmdp.reference.errors import InputError, LimitError, quoted
from pacmdp.reference.exact import Number, whole
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Factor, Structure
from pacmdp.reference.variables import MAX_VARIABLES

FactorSizes: TypeAlias = str | Iterable[Sequence[Number]]
ParameterSizes: TypeAlias = str | Iterable[Number]

_LARGEST_EXPONENT = 100
_LARGEST_PRODUCT_EXPONENT = 50_000


def read_facts(
    model: ModelSource | None,
    factors: FactorSizes | None,
    parameters: ParameterSizes | None,
    actions: Number | None,
    reward_range: Sequence[Number] | None,
    flat: bool,
) -> ModelFacts:
    """The arguments that `bound` and `sweep` share."""
    requested = None if reward_range is None else RewardScale.read(reward_range)
    if model is not None:
        if any(sizes is not None for sizes in (factors, parameters, actions)):
            raise InputError(
                "model", "its sizes were given as well", "Drop --factors, --parameters and --actions."
            )
        return ModelFacts(as_problem(model), requested, flat)
    sizes = _structure(factors, parameters)
    if flat and (actions is None or not sizes.factors):
        raise InputError(
            "--flat", "it needs the numbers of states and actions", "Give --factors and --actions."
        )
    return ModelFacts(None, requested, flat, sizes, None if actions is None else _size(actions, "actions"))


def _structure(factors: FactorSizes | None, parameters: ParameterSizes | None) -> Structure:
    """Factors are (d_i, N_i) pairs, and parameters are the sizes of the sets. In text, "x8" repeats an item."""
    if isinstance(factors, str):
        factors = [item.split(":") for item in _items(factors, "factors")]
    if isinstance(parameters, str):
        parameters = _items(parameters, "parameters")
    structure = Structure(
        tuple(_factor(number, sizes) for number, sizes in enumerate(() if factors is None else factors, 1)),
        tuple(_size(size, "parameters") for size in (() if parameters is None else parameters)),
    )
    if not structure.factors and not structure.parameter_sets:
        raise InputError("model", "none was given", "Name a model, or give --factors or --parameters.")
    _check_product((factor.values for factor in structure.factors), "factors", "states")
    _check_product(structure.parameter_sets, "parameters", "models")
    return structure


def _check_product(sizes: Iterable[int], where: str, what: str) -> None:
    """PEL and the flat comparison work with the product, at a cost that is quadratic in its digits."""
    if sum(map(math.log10, sizes)) > _LARGEST_PRODUCT_EXPONENT:
        raise LimitError(
            where, f"they make more than 1e{_LARGEST_PRODUCT_EXPONENT} {what}", "Give fewer, or smaller ones."
        )


def _items(text: str, where: str) -> list[str]:
    items: list[str] = []
    for part in text.lower().split(","):
        item, repeated, times = part.partition("x")
        count = whole(times, f"{where}, {quoted(part)}", least=1) if repeated else 1
        if len(items) + count > MAX_VARIABLES:
            raise LimitError(where, "there are too many", f"Give at most {MAX_VARIABLES:,}.")
        items += [item] * count
    return items


def _factor(number: int, sizes: Sequence[Number]) -> Factor:
    if not isinstance(sizes, Sequence) or len(sizes) != 2:
        raise InputError(
            "factors",
            f"factor {number} does not have two sizes",
            "Write VALUES:COMPONENTS, such as 2:5, or 2:5x8 for eight such factors.",
        )
    where = f"factors, factor {number}"
    return Factor(f"X{number}", _size(sizes[0], where), _size(sizes[1], where))


def _size(value: Number, where: str) -> int:
    size = whole(value, where, least=1)
    if size > 10**_LARGEST_EXPONENT:
        raise LimitError(where, "the size is too large", f"Use at most 1e{_LARGEST_EXPONENT}.")
    return size
