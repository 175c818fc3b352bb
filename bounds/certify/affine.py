"""The affine witness, V_theta(s) = V(s) + D(s) . theta, for any V and D.

When D is the derivative of the policy's value, the first-order error is common to V* and V^pi, and cancels.

For a path y of one pair, let P(y) be its chance at the centre, and f(y) = r(y) + gamma V(s'(y)). Its chance changes
by P1(y), linear in theta, and P2(y), of higher order. With c = sum P(y) D(s'(y)),

    rho       = [ sum P f - V(s) ] + l . theta + rest
    l . theta = sum P1 f + (gamma c - D(s)) . theta
    |rest|   <= sum A2 |f - f_add| + gamma sum A1 max( h(D(s') - c), h(c - D(s')) ).

A2 and A1 bound |P2| and |P1 + P2|. f_add is a constant plus a function of each slot that is on every path: its mean
is affine in theta, so P2 does not see it. In the last sum any vector serves as well as c, since P1 + P2 sums to 0.
"""

from fractions import Fraction

import numpy as np

from pacmdp.bounds.certify.balls import ROUNDING, Ball, inflated
from pacmdp.bounds.certify.box import Box, by_size
from pacmdp.bounds.certify.comparison import Witness
from pacmdp.bounds.certify.paths import Paths
from pacmdp.reference.planning.float_solver import Flags, Floats, spans

_BLOCK = 2**17


class Expansion:
    """The terms of rho that depend on V and not on D.

    mean: by pair, sum P f. slope: by entry, the derivative of that mean in the cell's chance.
    """

    def __init__(self, box: Box, paths: Paths, gamma: Fraction, V: Floats) -> None:
        self._box, self._paths, self._gamma, self._V = box, paths, Ball.around([gamma]), V
        self._pairs, depth = len(box.graph.root), len(paths.cells)
        centre, width = np.append(box.centre, 1)[paths.cells], np.append(box.width, 0)[paths.cells]
        chance, linear, higher = np.ones(len(paths.pair)), 0.0, 0.0
        for p, w in zip(centre, width, strict=True):
            chance, linear, higher = chance * p, linear * p + chance * w, higher * (p + w) + linear * w
        self._chance, self._A1 = Ball.rounded(chance, depth), inflated(linear + higher, 4 * depth)

        f = paths.reward + self._gamma * np.append(V, 0)[paths.successor]
        self.mean = (self._chance * f).totals(paths.pair, self._pairs)
        others = Ball.rounded(_products_without_each(centre).ravel(), depth)
        path, term = np.tile(np.arange(len(paths.pair)), depth), paths.term.ravel()
        given = others.combine(f, taken=path, into=term, groups=len(paths.term_pair))
        self.slope = given.totals(paths.term_entry, len(paths.entry_cell))

        main_effects = np.where(paths.on_every_path, given.middle - self.mean.middle[paths.term_pair], 0)
        interaction = f - self.mean.middle[paths.pair]
        for terms in paths.term:
            interaction -= main_effects[terms]
        self._curvature = (Ball.of(inflated(higher, 4 * depth)) * interaction.size).totals(
            paths.pair, self._pairs
        )

    def witness(self, policy: Floats, sources: Flags, D: Floats) -> tuple[Witness, Floats]:
        """The witness, and h(l) for each pair. `D` has a column for each cell of the flagged `sources`."""
        box, paths = self._box, self._paths
        states, actions = policy.shape
        pairs = np.arange(self._pairs)
        sizes = np.diff(box.graph.first_cell)[sources]
        cells = spans(box.graph.first_cell[:-1][sources], sizes)
        alike = by_size(np.cumsum(sizes) - sizes, len(cells))
        ahead = np.vstack((D, np.zeros(len(cells))))
        c = self._chance.combine(ahead, taken=paths.successor, into=paths.pair, groups=self._pairs)

        # l, in the columns of D. In the other cells it is just the slope, and those sources are bounded apart.
        column = np.full(paths.no_cell + 1, -1)
        column[cells] = np.arange(len(cells))
        column = column[paths.entry_cell]
        slope = Ball(np.zeros_like(c.middle), np.zeros_like(c.middle))
        inside, place = column >= 0, (paths.entry_pair[column >= 0], column[column >= 0])
        slope.middle[place], slope.radius[place] = self.slope.middle[inside], self.slope.radius[inside]
        linear = slope + self._gamma * c - D[pairs // actions]
        rising, falling = (self._most_outside(each, ~inside) for each in (self.slope, -self.slope))

        drift, block = np.empty(len(paths.pair)), max(1, _BLOCK // max(1, len(cells)))
        for start in range(0, len(drift), block):
            part = slice(start, start + block)
            gap = ahead[paths.successor[part]] - c.middle[paths.pair[part]]
            both = np.maximum(box.most_of(gap, cells, alike), box.most_of(-gap, cells, alike))
            drift[part] = inflated(both + ROUNDING * (np.abs(gap) @ box.width[cells]), len(cells) + 3)
        rest = self._curvature + self._gamma * (Ball.of(self._A1) * drift).totals(paths.pair, self._pairs)

        centre, weights = self.mean - self._V[pairs // actions], Ball.rounded(policy.ravel())
        played = weights.combine(linear, taken=pairs, into=pairs // actions, groups=states)
        shortfall = (weights * (falling + rest - centre)).totals(pairs // actions, states)
        first_order = rising + box.most(linear, cells, alike)
        witness = Witness(
            paid=Ball.of(np.zeros(len(box.graph.rewards))),
            excess=(centre + first_order + rest).high,
            shortfall=(shortfall + box.most(-played, cells, alike)).high,
            low=-(Ball.of(box.most_of(-D, cells, alike)) - self._V).high,
            high=(Ball.of(box.most_of(D, cells, alike)) + self._V).high,
        )
        return witness, first_order.middle

    def _most_outside(self, slope: Ball, outside: Flags) -> Ball:
        """By pair, h of `slope` over the entries that are flagged."""
        box, paths = self._box, self._paths
        groups = box.supports(slope.middle * outside, paths.entry_cell, paths.alike, len(paths.group_pair))
        error = inflated(slope.radius * outside * np.append(box.width, 0)[paths.entry_cell], 1)
        by_pair = Ball.of(groups).totals(paths.group_pair, self._pairs)
        return by_pair + Ball.of(error).totals(paths.entry_pair, self._pairs)


def _products_without_each(factors: Floats) -> Floats:
    """Along the first axis, and without dividing, since a factor may be 0."""
    products = np.ones_like(factors)
    products[1:] = np.cumprod(factors[:-1], axis=0)
    products[:-1] *= np.cumprod(factors[:0:-1], axis=0)[::-1]
    return products
