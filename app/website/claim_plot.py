"""A claim's bound against the true quantity."""

import io
import math

import matplotlib
from matplotlib.figure import Figure

from pacmdp.proofs_tests.checking.checks import Inequality
from pacmdp.proofs_tests.checking.search import sample_sides

_WIDE_RANGE = 300


def claim_plot(check: Inequality) -> str | None:
    """SVG, unless all cases are one point. A point above the diagonal would be a counterexample."""
    lefts, rights = zip(*((float(left), float(right)) for left, right in sample_sides(check)), strict=True)
    values = (*lefts, *rights)
    if len(set(values)) == 1:
        return None
    figure = Figure(figsize=(4.6, 3.6), layout="constrained")
    axes = figure.subplots()
    positive = sorted(value for value in values if value > 0)
    if positive and min(values) >= 0 and positive[-1] > _WIDE_RANGE * positive[len(positive) // 4]:
        # The linear part ends at a power of ten, or that tick would run into the one at 0.
        linear = 10 ** math.floor(math.log10(max(positive[len(positive) // 4], positive[-1] * 1e-5)))
        for scale in (axes.set_xscale, axes.set_yscale):
            scale("symlog", linthresh=linear)
    ends = min(values), max(values)
    axes.plot(ends, ends, color="0.5", linewidth=1, label="equality")
    axes.scatter(rights, lefts, s=16, alpha=0.6, label="a case", zorder=3)
    axes.set(xlabel="right side: the bound", ylabel="left side: the quantity bounded")
    axes.legend(fontsize="small", loc="upper left")
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "pacmdp"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
