"""Trials on a product of draws that is too large to list. Plans are made and judged in floats alone."""

from collections.abc import Collection, Sequence
from fractions import Fraction

import numpy as np

from pacmdp.experiments.calibration.planning import check_epsilon
from pacmdp.experiments.calibration.trials import Sampler, Verdict
from pacmdp.experiments.threads import stop_if_asked
from pacmdp.reference.planning.approximate import solve_model, true_model
from pacmdp.reference.planning.float_solver import Flags, Floats, sweeps
from pacmdp.reference.planning.products import ProductGraph

_USUAL_SWEEPS = 40


class ProductTrial:
    """Plan from exactly m samples of each component, and judge the plan as `Judge` does.

    A draw whose verdict floats leave open is `undecided`, and counts as a failure.
    judged: by state, whether the start can reach it.
    """

    def __init__(
        self, graph: ProductGraph, start: Collection[int], gamma: Fraction, epsilon: Fraction, *, known: bool
    ) -> None:
        self._graph, self._gamma, self._known_rewards = graph, gamma, known
        self._truth, self.judged = true_model(graph), graph.reached(start)
        self._best = best = solve_model(self._truth, gamma)
        check_epsilon(epsilon, Fraction(best.error) * Fraction(graph.unit))
        most = 4 * Fraction(graph.reward_size + 1) / (1 - gamma)
        self._allowed = allowed = float(min(epsilon / Fraction(graph.unit), most))
        gaps, doubt, judged = best.values[:, None] - best.q, 2 * best.error, self.judged[:, None]
        self._harmful = (gaps + doubt >= allowed * float(1 - gamma)) & judged
        self._bearable = (gaps - doubt <= allowed) | ~judged
        self._sampler = Sampler(graph)
        self._is_known = (graph.factor < 0).repeat(np.diff(graph.first_cell))
        self.cost = self._sampler.cost + _USUAL_SWEEPS * graph.work

    def __call__(self, m: int, seed: int, numbers: Sequence[int]) -> list[Verdict]:
        drawn = np.where(self._is_known, self._graph.truth, self._sampler.counts(m, seed, numbers) / m)
        return [Verdict(fails is not False, undecided=fails is None) for fails in map(self.fails, drawn)]

    def fails(self, chances: Floats) -> bool | None:
        """Whether some optimal policy of the model with these chances loses more than epsilon, if floats can tell."""
        graph, plan = self._graph, self._truth._replace(ahead=self._graph.ahead_under(chances))
        if not self._known_rewards:
            plan = plan._replace(rewards=np.where(graph.available, graph.mean_rewards(chances), -np.inf))
        # The contenders hold every optimal action, so a verdict on all of them may come long before the end.
        next_look = self._allowed
        for sweep in sweeps(
            plan.backup(self._gamma), self._best.values, self._gamma, plan.roundings, plan.reward_size
        ):
            stop_if_asked()
            if sweep.error < next_look or sweep.final:
                if (verdict := self._verdict(sweep.contenders)) is not None:
                    return verdict
                next_look = sweep.error / 100
        return None

    def _verdict(self, contenders: Flags) -> bool | None:
        """A plan passes if the worst policy among its contenders does, and fails if even the best one does."""
        if not (contenders & self._harmful).any():
            return False
        if not (contenders & self._bearable).any(axis=1).all():
            return True
        if (worst := self._loses(contenders, -1)) is False:
            return False
        several = (contenders.sum(axis=1) > 1)[self.judged].any()
        return (self._loses(contenders, 1) if several else worst) or None

    def _loses(self, choices: Flags, direction: int) -> bool | None:
        """Whether the best policy among the choices loses more than epsilon, or with a `direction` of -1 the worst."""
        model = self._truth._replace(rewards=np.where(choices, direction * self._truth.rewards, -np.inf))
        best = self._best
        for sweep in sweeps(
            model.backup(self._gamma),
            direction * best.values,
            self._gamma,
            model.roundings,
            model.reward_size,
        ):
            stop_if_asked()
            excess = (best.values - direction * sweep.values)[self.judged].max() - self._allowed
            if abs(excess) > sweep.error + best.error:
                return bool(excess > 0)
        return None
