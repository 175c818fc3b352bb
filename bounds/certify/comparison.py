"""The comparison lemma, checked with outward rounding.

Let V_theta be any function of the state, and rho(s, a) = E[r + gamma V_theta(s')] - V_theta(s) under theta.

    If  E(s) >=  rho(s, a) + gamma E_theta[E(s')]  for every a,          then  V* - V_theta <= E.
    If  F(s) >= -rho(s, a) + gamma E_theta[F(s')]  on average under pi,  then  V_theta - V^pi <= F.

So pi loses at most E + F. All three functions are 0 once the episode has ended.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pacmdp.bounds.certify.balls import Ball, up
from pacmdp.bounds.certify.box import Box
from pacmdp.reference.planning.float_solver import Floats


class Witness(NamedTuple):
    """A choice of V_theta, by what is proved of it for every theta in the box.

    paid: the graph's rewards, if rho still includes them. Otherwise 0 for each.
    excess: by pair, an upper bound on the rest of rho.
    shortfall: by state, an upper bound on the rest of -rho, averaged under the policy.
    low, high: by state, bounds on V_theta.
    """

    paid: Ball
    excess: Floats
    shortfall: Floats
    low: Floats
    high: Floats


class Proved(NamedTuple):
    """By state, for every model in the box: V* - V^pi <= loss, and low <= V^pi <= V* <= high."""

    loss: Floats
    low: Floats
    high: Floats


def compare(box: Box, gamma: Fraction, policy: Floats, witness: Witness, E: Floats, F: Floats) -> Proved:
    """What `witness` proves, from any guesses of E and F. `policy` has a rounded chance for each state and action."""
    states, actions = policy.shape
    discount, horizon = Ball.around([gamma]), Ball.around([1 / (1 - gamma)])

    def most_ahead(values: Floats, paid: Ball) -> Ball:
        return Ball.of(up(box.graph.sweep((discount * values).high, box.upper_mean, paid.high)))

    def repaired(values: Floats, needed: Floats) -> Floats:
        # Adding r / (1 - gamma) everywhere mends an inequality that fails by at most r.
        failure: Floats = np.maximum(up(needed - values).max(keepdims=True), 0)
        return (horizon * failure + values).high

    needed = (most_ahead(E, witness.paid) + witness.excess).high
    E = repaired(E, needed.reshape(states, actions).max(axis=1))
    played = Ball.rounded(policy.ravel()) * most_ahead(F, -witness.paid)
    F = repaired(F, (played.totals(np.repeat(np.arange(states), actions), states) + witness.shortfall).high)
    return Proved(up(E + F), -up(F - witness.low), up(witness.high + E))


def interval_witness(rewards: Ball, policy: Floats) -> Witness:
    """V_theta = 0. Then E and -F are the upper and lower values of interval value iteration."""
    zeros = np.zeros(len(policy))
    return Witness(rewards, np.zeros(policy.size), zeros, zeros, zeros)


def together(first: Proved, second: Proved) -> Proved:
    """Two results for one policy and one box. E and F of different witnesses are never added. NaN proves nothing."""
    low, high = np.fmax(first.low, second.low), np.fmin(first.high, second.high)
    return Proved(np.fmin(np.fmin(first.loss, second.loss), up(high - low)), low, high)
