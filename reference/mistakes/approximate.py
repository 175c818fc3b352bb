"""Action mistakes on a model that is solved only in floats."""

from fractions import Fraction

import numpy as np

from pacmdp.reference.planning.approximate import solve_model, true_model
from pacmdp.reference.planning.float_solver import Flags
from pacmdp.reference.planning.products import ProductGraph


def mistake_flags(graph: ProductGraph, gamma: Fraction, epsilon: Fraction) -> tuple[Flags, Flags]:
    """By state and action: where surely Q*(s, a) < V*(s) - epsilon, and where that may be so."""
    best = solve_model(true_model(graph), gamma)
    # No gap is larger than the cap, which only keeps the float finite.
    allowed = float(min(epsilon / Fraction(graph.unit), 4 * Fraction(graph.reward_size + 1) / (1 - gamma)))
    gaps, doubt = best.values[:, None] - best.q, 2 * best.error
    contenders = best.contenders
    proved_best = contenders & (np.count_nonzero(contenders, axis=1) == 1)[:, None]
    return gaps - doubt > allowed, (gaps + doubt > allowed) & ~proved_best
