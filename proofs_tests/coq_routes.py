"""The goals that earn a route its mark: Coq must accept its numbers at several settings, and nothing smaller."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from pacmdp.bounds.applications import Application, application, coq_file
from pacmdp.bounds.catalogue import routes_of
from pacmdp.bounds.records import Question, RouteBound
from pacmdp.bounds.route import Route
from pacmdp.bounds.route_marks import FIRST_EPSILON, FIRST_QUESTION
from pacmdp.bounds.route_numbers import numbers_of
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.rewards import UNIT_RANGE
from pacmdp.reference.structure import Factor, Structure


def _setting(
    factors: list[tuple[int, int]],
    sets: tuple[int, ...],
    numbers: str,
    b_min: Fraction | None = None,
    draws: int | None = None,
) -> tuple[Question, Fraction]:
    gamma, epsilon, delta = map(Fraction, numbers.split())
    sizes = Structure(tuple(Factor("", *each) for each in factors), sets, draws)
    return Question(sizes, gamma, delta, UNIT_RANGE, b_min), epsilon


# Each has the factors as (d_i, N_i), the parameter sets, and then gamma, epsilon and delta.
SETTINGS = {
    "first": (FIRST_QUESTION, FIRST_EPSILON),
    "large": _setting([(2, 5)] * 1000, (9, 9, 9), "0.9999 0.01 1e-12", Fraction(1, 10**9), draws=7),
    "exact_horizon_and_infinite_b_min": _setting([(1, 3), (100_001, 7)], (2,), "0.5 1 0.5"),
    "no_discount": _setting([(2, 4)], (3, 1), "0 0.5 0.9", Fraction(50)),
    "nothing_uncertain": _setting([(1, 6)], (1, 1), "0.3 0.1 0.1"),
    "beyond_span": _setting([(2, 4)], (2, 2), "0.9 10 0.1"),
}


def proved_routes() -> list[Route]:
    """Every route that names a Coq theorem."""
    return [route for each in ALGORITHMS.values() if each.theorem for route in routes_of(each) if route.proof]


def route_goals(routes: Iterable[Route]) -> tuple[str, list[str]]:
    """A Coq file with the goals of `routes`, and the names of the theorems that it proves."""
    proved: dict[str, Application] = {}
    refused: list[Application] = []
    for route in routes:
        for name, (question, epsilon) in SETTINGS.items():
            found = numbers_of(route, question, epsilon)
            proved[f"{route.coq_name}_{name}"] = application(route, question, found)
            refused += [application(route, question, less) for less in _one_less(found)]
    return coq_file(proved, refused), [f"{name}.guarantee" for name in proved]


def _one_less(found: RouteBound) -> Iterator[RouteBound]:
    """`found` with its count lowered by 1, and then with each of its sample sizes."""
    if found.mistakes:
        yield replace(found, mistakes=found.mistakes - 1)
        sizes = found.m or ()
        for size in sorted(set(sizes)):
            yield replace(found, m=tuple(each - (each == size) for each in sizes))
