"""A `Sweep` as tidy CSV: a row for each setting, algorithm, route and kind of factor."""

from collections.abc import Iterator

from pacmdp.api.sweep import Sweep
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.exact import fraction_text, show
from pacmdp.render.bound_text import basis_text, labelled_conditions, notes
from pacmdp.render.documents import CsvRow
from pacmdp.render.text import blocks, bullets

_COLUMNS = (
    "gamma,epsilon,delta,algorithm,route,guaranteed,basis,d,m,beta,mistakes,reward_low,reward_high,version"
)


def sweep_rows(sweep: Sweep) -> Iterator[CsvRow]:
    """Every number is exact."""
    for result in sweep.results:
        settings = [show(setting or 0) for setting in (result.gamma, result.epsilon, result.delta)]
        for name, own in result.algorithms.items():
            context = [show(own.reward_range.low), show(own.reward_range.high), result.version]
            for route in own.routes.values():
                basis = basis_text(route) if route.guaranteed else route.basis
                labels = [name, route.route, route.guaranteed, basis]
                kinds = {
                    (factor.values, route.m[i], show(route.beta[i]) if route.beta else ""): None
                    for i, factor in enumerate(route.structure.factors)
                    if route.m
                }
                for kind in kinds or [("", "", "")]:
                    cells = [*settings, *labels, *kind, fraction_text(route.mistakes or 0), *context]
                    yield dict(zip(_COLUMNS.split(","), cells, strict=True))


def fixed_settings(sweep: Sweep) -> str:
    """The two of gamma, epsilon and delta that do not vary."""
    first = sweep.results[0]
    settings = {"gamma": first.gamma, "epsilon": first.epsilon or 0, "delta": first.delta}
    return ", ".join(f"{name} = {show(value)}" for name, value in settings.items() if name != sweep.over)


def sweep_caveats(sweep: Sweep) -> str:
    """The conditions, refusals and notes, for which neither the CSV nor the plot has room."""
    bounds = sweep.results[0].algorithms
    forms = [f"{ALGORITHMS[name].title}, {ALGORITHMS[name].form}." for name in bounds]
    return blocks(
        [
            bullets("The guarantees assume:", [*forms, *labelled_conditions(bounds.values())]),
            bullets("Notes:", (note for result in sweep.results for note in notes(result))),
        ]
    )
