"""A `Calibration` as a plot of the failure rate against m."""

from matplotlib.figure import Figure

from pacmdp.api.calibrate import Calibration
from pacmdp.reference.exact import show, show_count
from pacmdp.render.calibration import mode_text, question_text, rewards_text
from pacmdp.render.plots import new_figure

_LARGEST_DRAWN = 10**18


def calibration_figure(result: Calibration) -> Figure:
    """The rate's axis is linear up to delta and logarithmic above, so that a rate of 0 can be shown."""
    learning = f"Mode: {mode_text(result)}\nRewards: {rewards_text(result)}"
    figure = new_figure(f"{result.model}: {question_text(result)}\n{learning}", 8, 5)
    axes, delta = figure.subplots(), float(result.delta)
    survey = [each for each in result.tallies if each.stage == "survey"]
    sizes = [each.m for each in survey]
    axes.plot(sizes, [each.rate.value for each in survey], ".-", color="C0", label="survey")
    if result.steps is not None:
        shares = [each.unfilled / each.draws for each in survey]
        axes.plot(sizes, shares, ":", color="C4", label="share of runs with unfilled components")
    if fresh := [each for each in result.tallies if each.stage == "confirmation"]:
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
    if result.m is not None:
        axes.axvline(result.m, color="C2", linestyle="--", label=f"estimate for this model: {result.m:,}")
    if (guaranteed := max(result.guaranteed_m)) <= _LARGEST_DRAWN:
        label = f"largest guaranteed m_i: {show_count(guaranteed)}"
        axes.axvline(float(guaranteed), color="black", linestyle="-.", linewidth=1, label=label)
    axes.set(xscale="log", xlabel="m", ylabel="failure rate")
    axes.set_yscale("symlog", linthresh=delta)
    ticks = [0, delta / 2, delta, *(10.0**-power for power in range(7) if 10.0**-power > 1.5 * delta)]
    axes.set_yticks(ticks, [f"{tick:.3g}" for tick in ticks])
    axes.set_ylim(-delta / 20, 1.2)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, fontsize="small")
    return figure
