"""Which routes each algorithm has. A route is built when it is first asked for."""

from collections.abc import Callable
from functools import cache, partial

from pacmdp.bounds import pel, strehl
from pacmdp.bounds.route import Route
from pacmdp.reference.algorithms import algorithm_named
from pacmdp.reference.errors import InputError, NoGuaranteeError, quoted, suggest

_ROUTES: dict[str, dict[str, Callable[[], Route]]] = {
    "f-rmax": {
        "printed": strehl.rmax_printed,
        "paper": strehl.rmax_paper,
        "tight": strehl.rmax_tight,
        "support": strehl.rmax_support,
    },
    "f-ie": {"printed": strehl.ie_printed, "paper": strehl.ie_paper, "tight": strehl.ie_tight},
    "f-ie0": {"tight": strehl.ie0_tight},
    **{
        name: {
            build.__name__: partial(build, name)
            for build in (pel.printed, pel.paper, pel.tight, pel.instance)
        }
        for name in ("pel", "d-pel")
    },
}


def route_names(algorithm: str) -> tuple[str, ...]:
    """The routes of `algorithm`."""
    chosen = algorithm_named(algorithm)
    if chosen.name not in _ROUTES:
        raise NoGuaranteeError(
            "algorithm",
            f"{chosen.title} is a baseline, with no bound here",
            f"Use one of {', '.join(_ROUTES)}.",
        )
    return tuple(_ROUTES[chosen.name])


@cache
def formula(algorithm: str, route: str) -> Route:
    """The sympy steps of one route, such as formula("f-rmax", "tight")."""
    names = route_names(algorithm)
    if route not in names:
        raise InputError("route", f"{algorithm} has none called {quoted(route)}", suggest(route, names))
    return _ROUTES[algorithm_named(algorithm).name][route]()
