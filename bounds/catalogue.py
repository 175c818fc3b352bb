"""Which routes each algorithm has. They are built when they are first asked for."""

from collections.abc import Callable
from functools import cache, partial

from pacmdp.bounds import pel, strehl
from pacmdp.bounds.route import Route
from pacmdp.reference.algorithms import ALGORITHMS, algorithm_named
from pacmdp.reference.algorithms.base import Algorithm, ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.errors import InputError, NoGuaranteeError, quoted, suggest

_PEL_ROUTES = (pel.printed, pel.paper, pel.tight, pel.instance)
_BUILDERS = ByAlgorithm[tuple[Callable[[], Route], ...]](
    "route",
    {
        FRmax: (strehl.rmax_printed, strehl.rmax_paper, strehl.rmax_tight, strehl.rmax_support),
        FIE: (strehl.ie_printed, strehl.ie_paper, strehl.ie_tight),
        FIE0: (strehl.ie0_tight,),
        PEL: tuple(partial(build, PEL) for build in _PEL_ROUTES),
        DPEL: tuple(partial(build, DPEL) for build in _PEL_ROUTES),
    },
)


@cache
def routes_of(algorithm: type[Algorithm]) -> tuple[Route, ...]:
    """All of `algorithm`'s routes, in the order in which they are listed."""
    if algorithm.theorem is None:
        others = ", ".join(name for name, each in ALGORITHMS.items() if each.theorem)
        raise NoGuaranteeError(
            "algorithm", f"{algorithm.title} is a baseline, with no bound here", f"Use one of {others}."
        )
    return tuple(build() for build in _BUILDERS[algorithm])


def formula(algorithm: str, route: str) -> Route:
    """The sympy steps of one route, such as formula("f-rmax", "tight")."""
    routes = {each.name: each for each in routes_of(algorithm_named(algorithm))}
    if route not in routes:
        raise InputError("route", f"{algorithm} has none called {quoted(route)}", suggest(route, routes))
    return routes[route]
