"""The twin of `pacmdp sweep`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from pacmdp import __version__
from pacmdp.api.bound import BoundResult, answer
from pacmdp.api.inputs import ModelSource, discount_of
from pacmdp.api.sizes import FactorSizes, ParameterSizes, read_facts
from pacmdp.reference.display import Displayed
from pacmdp.reference.errors import InputError, LimitError, quoted, suggest
from pacmdp.reference.exact import Number
from pacmdp.reference.settings import PerFactor, listed, read_delta, read_epsilon, read_gamma

MAX_POINTS = 1000

_READERS = {"epsilon": read_epsilon, "delta": read_delta, "gamma": read_gamma}
_DEFAULT_VALUES = {
    "epsilon": "0.001,0.003,0.01,0.03,0.1,0.3",
    "delta": "1e-12,1e-9,1e-6,1e-4,0.001,0.01,0.05,0.2",
    "gamma": "0.5,0.8,0.9,0.95,0.98,0.99,0.995,0.999",
}


@dataclass(frozen=True)
class Sweep(Displayed):
    """`bound` at each of `values` of the setting `over`, in rising order."""

    over: str
    values: tuple[Fraction, ...]
    results: tuple[BoundResult, ...]
    version: str = __version__


def sweep(
    model: ModelSource | None = None,
    *,
    over: str,
    values: PerFactor | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    gamma: Number | None = None,
    algorithm: str | None = None,
    reward_range: Sequence[Number] | None = None,
    factors: FactorSizes | None = None,
    parameters: ParameterSizes | None = None,
    actions: Number | None = None,
    flat: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """The bounds as one of "epsilon", "delta" and "gamma" varies. The other arguments are `bound`'s.

    `progress` is given the points done and their total.
    """
    over = over.lower()
    if over not in _READERS:
        raise InputError("over", f"{quoted(over)} cannot be swept", suggest(over, _READERS))
    given = {"epsilon": epsilon, "delta": delta, "gamma": gamma}
    if given.pop(over) is not None:
        raise InputError(over, "it is both fixed and swept", f"Drop --{over}, and list its --values.")
    points = sorted(
        {_READERS[over](value) for value in listed(_DEFAULT_VALUES[over] if values is None else values)}
    )
    if not 1 <= len(points) <= MAX_POINTS:
        raise LimitError("values", f"there are {len(points):,}", f"Give from 1 to {MAX_POINTS:,}.")
    facts = read_facts(model, factors, parameters, actions, reward_range, flat)
    if "gamma" in given:
        given["gamma"] = discount_of(facts.problem, gamma)
    fixed = {}
    for name, value in given.items():
        if value is None:
            raise InputError(name, f"a sweep over {over} needs it", f"Give --{name}.")
        fixed[name] = _READERS[name](value)
    settings = [fixed | {over: point} for point in points]
    results = []
    for at in settings:
        results.append(answer(facts, algorithm, at["gamma"], at["delta"], at["epsilon"]))
        if progress:
            progress(len(results), len(settings))
    return Sweep(over, tuple(points), tuple(results))
