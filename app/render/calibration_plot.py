"""A `Calibration` as a plot of the failure rate against m."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pacmdp.api.calibrate import Calibration
from pacmdp.experiments.calibration.search import Tally
from pacmdp.reference.exact import show, show_count
from pacmdp.render.calibration import certificate_command, mode_text, question_text, rewards_text
from pacmdp.render.plots import new_figure

_LARGEST_DRAWN = 10**18


def calibration_figure(result: Calibration) -> Figure:
    """The rate's axis is linear up to delta and logarithmic above, so that a rate of 0 can be shown."""
    learning = f"Mode: {mode_text(result)}\nRewards: {rewards_text(result)}"
    figure = new_figure(f"{result.model}: {question_text(result)}\n{learning}", 8, 5)
    axes, delta = figure.subplots(), float(result.delta)
    _draw_survey(axes, result.tallies, "C0", "the policy loses more than epsilon")
    _draw_answer(axes, result.m, "C0", "works (estimate)")
    if result.steps is not None:
        shares = {each.m: each.unfilled / each.draws for each in result.tallies if each.stage == "survey"}
        axes.plot(*zip(*shares.items(), strict=True), ":", color="C4", label="runs with unfilled components")
    tallies = result.tallies
    if trials := result.certificate:
        _draw_survey(
            axes, trials.tallies, "C2", f"`{certificate_command(result, trials)}` does not prove epsilon"
        )
        _draw_answer(axes, result.certified_m, "C2", "proves it (estimate)")
        tallies += trials.tallies
    if (guaranteed := max(result.guaranteed_m)) <= _LARGEST_DRAWN:
        _draw_answer(axes, guaranteed, "black", "guaranteed in advance")
    if fresh := [each for each in tallies if each.stage == "confirmation"]:
        axes.errorbar(
            [each.m for each in fresh],
            [each.rate.value for each in fresh],
            [[0.0] * len(fresh), [each.rate.high - each.rate.value for each in fresh]],
            fmt="o",
            markersize=3,
            capsize=2,
            color="C1",
            label=f"fresh draws, with {show(100 * result.confidence)}% upper bounds",
        )
    axes.axhline(delta, color="C3", linewidth=1, label="delta")
    axes.set(xscale="log", xlabel="m, the samples of each component", ylabel="failure rate")
    axes.set_yscale("symlog", linthresh=delta)
    ticks = [0, delta / 2, delta, *(10.0**-power for power in range(7) if 10.0**-power > 1.5 * delta)]
    axes.set_yticks(ticks, [f"{tick:.3g}" for tick in ticks])
    axes.set_ylim(-delta / 20, 1.2)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=2, fontsize="small")
    return figure


def _draw_survey(axes: Axes, tallies: Sequence[Tally], colour: str, label: str) -> None:
    survey = [each for each in tallies if each.stage == "survey"]
    axes.plot(
        [each.m for each in survey], [each.rate.value for each in survey], ".-", color=colour, label=label
    )


def _draw_answer(axes: Axes, m: int | None, colour: str, name: str) -> None:
    """The label runs along its line, so that two close answers can both be read."""
    if m is not None:
        axes.axvline(float(m), color=colour, linestyle="--", linewidth=1.2)
        axes.annotate(
            f"{name}: {show_count(m)}",
            (float(m), 0.98),
            xycoords=axes.get_xaxis_transform(),
            xytext=(5, 0),
            textcoords="offset points",
            rotation=90,
            color=colour,
            va="top",
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0},
        )
