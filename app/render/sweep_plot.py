"""A `Sweep` as a plot. Colour is the algorithm, and the line's style is the route."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pacmdp.api.sweep import Sweep
from pacmdp.bounds.records import RouteBound
from pacmdp.reference.algorithms import ALGORITHMS
from pacmdp.render.plots import new_figure
from pacmdp.render.sweep_table import fixed_settings
from pacmdp.render.text import rounded

_STYLES = {"printed": ":x", "paper": "--s", "tight": "-o", "instance": "-.^", "support": "-.D"}
_MAX_TICKS = 9


def sweep_figure(sweep: Sweep) -> Figure:
    """The mistake bounds and, for Strehl's algorithms, the largest m_i."""
    first, fixed = sweep.results[0], fixed_settings(sweep)
    scale = next(iter(first.algorithms.values())).reward_range
    panels: dict[str, Callable[[RouteBound], int | None]] = {"mistake bound": lambda route: route.mistakes}
    if any(own.structure.factors for own in first.algorithms.values()):
        panels["largest $m_i$"] = lambda route: max(route.m) if route.m else None
    figure = new_figure(
        f"{first.model}{', flat' * first.flat}: {fixed}, rewards in {scale}", 3.5 + 4.5 * len(panels), 4.5
    )
    for axes, (label, read) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        _draw(axes, sweep, read)
        axes.set_ylabel(label)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", fontsize="small")
    return figure


def _log10(value: Fraction | int) -> float:
    # The numbers can be far beyond a float, so the plot is of their logarithms.
    return math.log10(value.numerator) - math.log10(value.denominator)


def _draw(axes: Axes, sweep: Sweep, read: Callable[[RouteBound], int | None]) -> None:
    places = [-_log10(1 - value) if sweep.over == "gamma" else _log10(value) for value in sweep.values]
    for name, own in sweep.results[0].algorithms.items():
        for route in own.routes.values():
            counts = [read(result.algorithms[name].routes[route.route]) for result in sweep.results]
            heights = [_log10(count) if count else math.nan for count in counts]
            caveat = " (if given the mean rewards)" * route.given_unknown_means
            label = f"{name}, {route.route}" + (caveat if route.guaranteed else " (no guarantee)")
            colour = f"C{list(ALGORITHMS).index(name)}"
            axes.plot(
                places, heights, _STYLES.get(route.route, "-*"), color=colour, markersize=4, label=label
            )
    _label_settings(axes, places, sweep.values)
    axes.set_xlabel(
        "gamma (log scale in 1 / (1 - gamma))" if sweep.over == "gamma" else f"{sweep.over} (log scale)"
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter("$10^{{{x:g}}}$")
    axes.grid(alpha=0.25)


def _tick(value: Fraction) -> str:
    return f"1 - {rounded(1 - value, 8)}" if 0 < 1 - value < Fraction(1, 10**6) else rounded(value, 8)


def _label_settings(axes: Axes, places: Sequence[float], values: Sequence[Fraction]) -> None:
    ticks: dict[float, str] = {}
    for place, value in zip(places, values, strict=True):
        if not ticks or place - max(ticks) >= (places[-1] - places[0]) / _MAX_TICKS:
            ticks[place] = _tick(value)
    axes.set_xticks(list(ticks), list(ticks.values()))
