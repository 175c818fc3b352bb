"""A `Sweep` as tidy CSV: a row for each setting, algorithm, route and kind of factor."""

import csv
import io

from pacmdp.api.sweep import Sweep
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.reference.exact import fraction_text, show
from pacmdp.render.bound_text import basis_text, labelled_conditions, notes
from pacmdp.render.text import blocks, bullets

_COLUMNS = (
    "gamma,epsilon,delta,algorithm,route,guaranteed,basis,d,m,beta,mistakes,reward_low,reward_high,version"
)


def sweep_csv(sweep: Sweep) -> str:
    """Every number is exact. No cell holds a user's text."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS.split(","))
    for result in sweep.results:
        settings = [show(setting or 0) for setting in (result.gamma, result.epsilon, result.delta)]
        for name, own in result.algorithms.items():
            context = [show(own.reward_range.low), show(own.reward_range.high), result.version]
            for route in own.routes.values():
                basis = basis_text(route) if route.guaranteed else route.basis
                labels = [name, route.route, str(route.guaranteed).lower(), basis]
                kinds = {
                    (factor.values, route.m[i], show(route.beta[i]) if route.beta else ""): None
                    for i, factor in enumerate(route.structure.factors)
                    if route.m
                }
                mistakes = fraction_text(route.mistakes or 0)
                writer.writerows(
                    [*settings, *labels, *kind, mistakes, *context] for kind in kinds or [("", "", "")]
                )
    return text.getvalue()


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
