"""The twin of `pacmdp bound`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from pacmdp.api.bound_result import AlgorithmBound, BoundResult, Unstructured
from pacmdp.api.inputs import ModelSource, discount_of
from pacmdp.api.sizes import FactorSizes, ParameterSizes
from pacmdp.api.subject import Subject
from pacmdp.bounds import formula, guarantee, route_names
from pacmdp.bounds.factored import invert, mistakes_only, prescribe
from pacmdp.bounds.parametric import count_mistakes
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.reference.algorithms import ALGORITHMS, algorithm_named
from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.pel import EliminationAlgorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number, whole
from pacmdp.reference.settings import PerFactor, per_factor, read_delta, read_epsilon

T = TypeVar("T")

# A flat model can have thousands of digits in its bound, and only its size is of interest.
_COMPARISON_BITS = 1024


def bound(
    model: ModelSource | None = None,
    *,
    delta: Number,
    epsilon: Number | None = None,
    m: PerFactor | None = None,
    algorithm: str | None = None,
    gamma: Number | None = None,
    reward_range: Sequence[Number] | None = None,
    factors: FactorSizes | None = None,
    parameters: ParameterSizes | None = None,
    actions: Number | None = None,
    flat: bool = False,
) -> BoundResult:
    """Certified m_i, beta_i and mistake bounds, for one algorithm or for all that apply.

    With `m` in place of `epsilon`, the inverse: the least epsilon that those sample sizes guarantee.
    In place of a model, give `factors` as (d_i, N_i) pairs or `parameters` as the sizes of the sets;
    `actions` then serves only the comparison with flat R-max. `flat` ignores a model's factors.
    """
    if (epsilon is None) == (m is None):
        raise InputError(
            "epsilon", "exactly one of epsilon and m is needed", "Give --epsilon, or --m for the inverse."
        )
    accuracy, confidence = None if epsilon is None else read_epsilon(epsilon), read_delta(delta)
    subject = Subject(model, factors, parameters, actions, reward_range, flat=flat)
    return answer(subject, algorithm, discount_of(subject.problem, gamma), confidence, accuracy, m)


def answer(
    subject: Subject,
    algorithm: str | None,
    gamma: Fraction,
    delta: Fraction,
    epsilon: Fraction | None,
    m: PerFactor | None = None,
) -> BoundResult:
    """`bound`, on arguments that are already read."""
    found: dict[str, AlgorithmBound] = {}
    refused: dict[str, InputError] = {}
    for each in _algorithms(subject, algorithm, inverse=m is not None):
        try:
            question = Question(
                subject.structure(each),
                gamma,
                delta,
                subject.scale(each),
                can_terminate=subject.can_terminate,
            )
        except InputError as error:
            refused[each.name] = error
        else:
            found[each.name] = _algorithm_bound(subject, each, question, epsilon, m)
    if not found:
        raise next(iter(refused.values()))
    return BoundResult(
        model=subject.name,
        gamma=gamma,
        epsilon=epsilon,
        delta=delta,
        algorithms=found,
        refused={name: str(error) for name, error in refused.items()},
        recommended=_best(found, lambda name: found[name].best),
        notes=() if subject.problem is None else subject.problem.notes,
    )


def _algorithms(subject: Subject, name: str | None, *, inverse: bool) -> list[type[Algorithm]]:
    if name is None:
        chosen = [each for each in ALGORITHMS.values() if each.theorem and subject.suits(each)]
    else:
        route_names(name)
        chosen = [algorithm_named(name)]
    if inverse:
        chosen = [each for each in chosen if issubclass(each, FactoredAlgorithm)]
    if not chosen:
        raise InputError("m", "PEL and D-PEL have no sample size, so they have no inverse", "Give --epsilon.")
    return chosen


def _best(names: Iterable[T], numbers: Callable[[T], RouteBound | None]) -> T | None:
    """The least epsilon, and then the fewest mistakes. Choosing is free, because it uses no data."""
    ranks = {
        name: (each.epsilon, each.mistakes or 0)
        for name in names
        if (each := numbers(name)) and each.guaranteed
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _algorithm_bound(
    subject: Subject,
    algorithm: type[Algorithm],
    question: Question,
    epsilon: Fraction | None,
    m: PerFactor | None,
) -> AlgorithmBound:
    structure, names = question.structure, [name for name in route_names(algorithm.name) if name != "support"]
    notes = guarantee.range_notes(algorithm, question.scale, subject.narrowest_scale(algorithm))
    n, N = structure.n, structure.N
    if issubclass(algorithm, EliminationAlgorithm):
        sets = algorithm.tested_sets(structure.parameter_sets)
        n, N = len(sets), sum(sets)
        b_min = subject.b_min(algorithm)
        if isinstance(b_min, InputError):
            names.remove("instance")
            notes.append(f"There is no instance route: {b_min.cause}.")
        else:
            question = replace(question, b_min=b_min)
    routes = {name: _route_bound(algorithm, name, question, epsilon, m) for name in names}
    if not all(route.settled for route in routes.values()):
        notes.append(
            "A rounding could not be decided and was taken upwards: the numbers hold, but may not be least."
        )
    recommended = _best(routes, routes.get)
    return AlgorithmBound(
        algorithm=algorithm.name,
        structure=structure,
        n=n,
        N=N,
        reward_range=question.scale,
        routes=routes,
        recommended=recommended,
        guarantee=guarantee.sentence(algorithm, question, routes[recommended] if recommended else None),
        conditions=guarantee.conditions(formula(algorithm.name, names[0]), question),
        notes=tuple(notes),
        unstructured=_unstructured(subject, algorithm, question, epsilon) if epsilon and n > 1 else None,
        b_min=question.b_min,
    )


def _route_bound(
    algorithm: type[Algorithm], name: str, question: Question, epsilon: Fraction | None, m: PerFactor | None
) -> RouteBound:
    route = formula(algorithm.name, name)
    route = replace(route, basis=guarantee.basis_of(route, question, epsilon))
    if epsilon is None:
        assert m is not None
        return invert(
            route, question, per_factor(m, question.structure.n, "m", lambda size: whole(size, "m", least=1))
        )
    return (prescribe if issubclass(algorithm, FactoredAlgorithm) else count_mistakes)(
        route, question, epsilon
    )


def _unstructured(
    subject: Subject, algorithm: type[Algorithm], question: Question, epsilon: Fraction
) -> Unstructured:
    question = replace(question, max_bits=_COMPARISON_BITS)
    if issubclass(algorithm, EliminationAlgorithm):
        pel = _algorithm_bound(subject, ALGORITHMS["pel"], question, epsilon, None).best
        assert pel is not None and pel.mistakes is not None
        return Unstructured("PEL", pel.route, pel.mistakes)
    flat = replace(question, structure=subject.flat())
    routes = [formula(algorithm.name, name) for name in route_names(algorithm.name) if name != "support"]
    mistakes, route = min(
        (mistakes_only(each, flat, epsilon), each.name) for each in routes if each.guaranteed
    )
    title = "flat R-max" if algorithm.name == "f-rmax" else f"flat {algorithm.title}"
    return Unstructured(title + ("" if subject.actions else " with only one action"), route, mistakes)
