"""f-Rmax, f-IE and f-IE0 in floats, on a product of draws that is too large to list or to solve exactly.

Sweeps go on until one action is proved best, or rounding stops them. The actions that are then not proved worse
count as tied, and the tie rule picks one. They include every action that is exactly best, and none that is
more than `tie_margin` worse.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from pacmdp.experiments.kernels.base import Kernel, Repetition, RunLog
from pacmdp.experiments.kernels.randomness import generator
from pacmdp.experiments.rounding import check_size
from pacmdp.experiments.threads import count_steps, stop_if_asked
from pacmdp.experiments.world import Recording
from pacmdp.reference.algorithms.base import AgentSettings
from pacmdp.reference.algorithms.strehl import FIE0, FactoredAlgorithm
from pacmdp.reference.environment import step_of
from pacmdp.reference.errors import LimitError
from pacmdp.reference.mistakes.approximate import mistake_flags
from pacmdp.reference.models.base import Model, Problem, acting_model
from pacmdp.reference.planning.float_solver import Flags, Floats, Integers, Sweep, final_error, sweeps
from pacmdp.reference.planning.products import Places, ProductGraph, learned_product
from pacmdp.reference.step import Step

# No run is long enough to tell this count from a larger one. A known law has it from the start.
_FULL = 2**62
_FIRST_REVIEW = 64
_MARGINS_IN_A_REWARD = 1_000


@dataclass(frozen=True)
class ProductKernel(Kernel):
    """Values are in the graph's unit. A recorded step holds its next state, in place of an entry.

    source: by variable and pair. m, needed, beta: by source, as in `CountingRules`.
    true_rewards: the agent is given R(s, a). reward_limit: how many of a pair's rewards it averages instead.
    mistaken, doubtful: by pair, whether it is surely a mistake, and whether floats cannot tell.
    value_size: no reward's terms, bonus or Vmax are larger.
    """

    graph: ProductGraph
    source: Places
    m: Integers
    needed: Integers
    beta: Floats
    gamma: Fraction
    max_value: float
    clip: bool
    bonus_ends: bool
    least_tried: bool
    true_rewards: bool
    reward_limit: int
    mistaken: Flags
    doubtful: Flags
    start_states: list[int]
    start_cumulative: list[float]
    value_size: float
    roundings: int

    @property
    def actions(self) -> int:
        return int(self.graph.available.shape[1])

    @property
    def tie_margin(self) -> float:
        """In the model's units, the most by which a chosen action's exact Q can fall short of the best."""
        largest = (self.graph.reward_size + self.beta.max()) / float(1 - self.gamma) + abs(self.max_value)
        return 4 * final_error(self.gamma, self.roundings, self.value_size + 2 * largest) * self.graph.unit

    def _play(self, seed: int, repetition: int, log: RunLog, stop_early: bool) -> Repetition:
        agent, world = _Agent(self), _Sampler(self, generator(seed, repetition))
        state, review, settled = world.start(), _FIRST_REVIEW, False
        step = amc = undecided = 0
        earned = 0.0
        for mark, checkpoint in enumerate(log.checkpoints.tolist()):
            while step < checkpoint and not settled:
                stop_if_asked()
                pair = state * self.actions + (action := agent.act(state))
                cells, after, reward = world.step(pair)
                if step < len(log.steps):
                    log.steps[step], log.q[step] = (state, action, after), agent.q_values(state)
                agent.learn(pair, cells, reward)
                amc, undecided = amc + int(self.mistaken[pair]), undecided + int(self.doubtful[pair])
                state = after if self.graph.goes_on[self.graph.ending[pair], after] else world.start()
                step, earned = step + 1, earned + reward
                count_steps(1)
                if stop_early and step == review:
                    settled, review = agent.is_settled(state), review + review // 4
            log.amc[mark], log.reward[mark] = amc, earned * self.graph.unit
        found = log.result(step, agent.learned(), settled=settled or agent.is_settled(state))
        return found._replace(undecided=undecided)


def product_kernel(problem: Problem, settings: AgentSettings, steps: int) -> ProductKernel:
    """The kernel for runs of up to `steps` steps. The model and the algorithm must pass `learns_a_product`."""
    learner, gamma = settings.learner, settings.gamma
    assert isinstance(learner, FactoredAlgorithm)
    graph = learned_product(problem, learner)
    max_value, beta = settings.reward_range.max_value(gamma), settings.beta or (Fraction(0),) * len(learner.m)
    check_size(abs(max_value) + max(beta), "values")
    # The last place is for known laws, whose factor is -1.
    m = np.array([*(min(each, _FULL) for each in learner.m), 0])[graph.factor]
    bonuses = np.array([*map(float, beta), 0])[graph.factor] / graph.unit
    reward_limit = min(max(learner.m), steps) if learner.rewards == "pairs" else 0
    mistaken, possibly = mistake_flags(graph, gamma, settings.epsilon)
    kernel = ProductKernel(
        graph=graph,
        source=graph.case_source.astype(np.int32)[graph.case],
        m=m,
        needed=np.minimum(m, 1) if settings.beta else m,
        beta=bonuses,
        gamma=gamma,
        max_value=float(max_value) / graph.unit,
        clip=settings.clip,
        bonus_ends=isinstance(learner, FIE0),
        least_tried=learner.ties == "least-tried",
        true_rewards=learner.rewards == "known",
        reward_limit=reward_limit and min(max(learner.m), _FULL),
        mistaken=mistaken.ravel(),
        doubtful=(possibly & ~mistaken).ravel(),
        start_states=list(problem.start),
        start_cumulative=np.cumsum(list(map(float, problem.start.values())))[:-1].tolist(),
        value_size=graph.reward_size + bonuses.max() + abs(float(max_value)) / graph.unit,
        roundings=graph.roundings + reward_limit + 8,
    )
    if _MARGINS_IN_A_REWARD * kernel.tie_margin > graph.least_reward * graph.unit:
        raise LimitError(
            problem.name,
            "it is too large to plan for exactly, and floats cannot tell its rewards apart beside its values",
            "Use a smaller gamma, beta or model, or rewards of more nearly one size.",
        )
    return kernel


def recorded_steps(problem: Problem, recording: Recording) -> Iterator[Step]:
    """A `ProductKernel`'s recording, with the exact rewards."""
    model: Model = acting_model(problem)
    for (state, action, after), q in zip(recording.steps.tolist(), recording.q or (), strict=True):
        (outcome,) = model.outcomes_into(state, action, after)
        yield step_of(state, action, outcome)._replace(q=q)


class _Sampler:
    """The true model, drawn from one variable at a time."""

    def __init__(self, kernel: ProductKernel, random: np.random.Generator) -> None:
        self._kernel, self._graph, self._random = kernel, kernel.graph, random
        self._law = cache(self._entries)

    def start(self) -> int:
        return self._kernel.start_states[bisect_right(self._kernel.start_cumulative, self._random.random())]

    def step(self, pair: int) -> tuple[list[int], int, float]:
        """The cell that each variable draws, the next state and the reward."""
        graph, cells, after = self._graph, [], 0
        numbers = self._random.random(len(graph.sizes)).tolist()
        for case, size, number in zip(graph.case[:, pair].tolist(), graph.sizes, numbers, strict=True):
            edges, own_cells, positions = self._law(case)
            cells.append(own_cells[entry := bisect_right(edges, number)])
            after = after * size + positions[entry]
        reward = float(graph.paid[pair])
        for term in graph.drawn_terms:
            paths = slice(term.first[term.kind[pair]], term.first[term.kind[pair] + 1])
            taken = (term.cells[paths] == [cells[variable] for variable in term.variables]).all(axis=1)
            reward += term.amount[paths][taken].item()
        return cells, after, reward

    def _entries(self, case: int) -> tuple[list[float], list[int], list[int]]:
        graph = self._graph
        own = slice(graph.first_entry[case], graph.first_entry[case + 1])
        cells = graph.entry_cell[own]
        return graph.truth[cells].cumsum()[:-1].tolist(), cells.tolist(), graph.entry_position[own].tolist()


class _Agent:
    """The samples of one run, and a plan that is carried only as far as the next action needs."""

    def __init__(self, kernel: ProductKernel) -> None:
        self._kernel, self._graph = kernel, kernel.graph
        self._available = kernel.graph.available
        self._samples = np.where(kernel.graph.factor < 0, _FULL, 0)
        self._tally = np.zeros(len(kernel.graph.truth), np.int64)
        self._reward_sum, self._reward_count = np.zeros((2, self._available.size))
        self._values = np.full(len(self._available), kernel.max_value)
        self._plan: Iterator[Sweep] | None = None
        self._sweep: Sweep | None = None

    def learn(self, pair: int, cells: list[int], reward: float) -> None:
        kernel, samples, changed = self._kernel, self._samples, False
        for source, cell in zip(kernel.source[:, pair].tolist(), cells, strict=True):
            if samples[source] < kernel.m[source]:
                samples[source] += 1
                self._tally[cell] += 1
                changed |= samples[source] >= kernel.needed[source]
        if self._reward_count[pair] < kernel.reward_limit:
            self._reward_sum[pair] += reward
            self._reward_count[pair] += 1
            changed = True
        if changed:
            self._plan = self._sweep = None

    def learned(self) -> int:
        return int(np.count_nonzero((self._samples >= self._kernel.m) & (self._graph.factor >= 0)))

    def act(self, state: int) -> int:
        pairs = slice(state * self._kernel.actions, (state + 1) * self._kernel.actions)
        rank, unknown, tied = self._rank(pairs), self._unknown(pairs), self._available[state]
        for sweep in self._sweeps():
            if sweep is not None:
                tied = sweep.q[state] >= sweep.values[state] - 2 * sweep.error
            chosen = int(np.where(tied, rank, _FULL + 1).argmin())
            # Under the clip nothing beats an unknown pair, so it needs only to win the tie.
            if tied.sum() == 1 or (self._kernel.clip and unknown[chosen]):
                break
        return chosen

    def q_values(self, state: int) -> Floats:
        q: Floats = self._final().q[state] * self._graph.unit
        return q

    def is_settled(self, state: int) -> bool:
        """Whether each pair that the policy can now reach has nothing to learn, and is surely no mistake."""
        kernel, shape = self._kernel, self._available.shape
        unfinished = (self._samples < kernel.m)[kernel.source].any(axis=0)
        unfinished |= kernel.mistaken | kernel.doubtful | (self._reward_count < kernel.reward_limit)
        if unfinished[state * kernel.actions + self.act(state)]:
            return False
        rank = np.where(self._final().contenders, self._rank(slice(None)).reshape(shape), _FULL + 1)
        policy = np.arange(kernel.actions) == rank.argmin(axis=1)[:, None]
        roots = [state] if self._graph.goes_on.all() else [state, *kernel.start_states]
        return not (policy & unfinished.reshape(shape))[self._graph.reached(roots, policy)].any()

    def _rank(self, pairs: slice) -> Integers:
        least: Integers = self._samples[self._kernel.source[:, pairs]].min(axis=0)
        return least if self._kernel.least_tried else np.zeros_like(least)

    def _unknown(self, pairs: slice) -> Flags:
        kernel = self._kernel
        unknown: Flags = np.asarray((self._samples < kernel.needed)[kernel.source[:, pairs]].any(axis=0))
        return unknown | (self._reward_count[pairs] == 0) if kernel.reward_limit else unknown

    def _final(self) -> Sweep:
        for _ in self._sweeps():
            pass
        assert self._sweep is not None
        return self._sweep

    def _sweeps(self) -> Iterator[Sweep | None]:
        """The latest sweep, or None if there is none yet, and then each further one."""
        yield self._sweep
        if self._plan is None:
            self._plan = self._new_plan()
        for sweep in self._plan:
            stop_if_asked()
            self._sweep, self._values = sweep, sweep.values
            yield sweep

    def _new_plan(self) -> Iterator[Sweep]:
        kernel, graph, shape = self._kernel, self._graph, self._available.shape
        counts, widths = np.maximum(self._samples, 1), np.diff(graph.first_cell)
        chances = np.where(
            (graph.factor < 0).repeat(widths), graph.truth, self._tally / counts.repeat(widths)
        )
        if kernel.reward_limit:
            base = (self._reward_sum / np.maximum(self._reward_count, 1)).reshape(shape)
        else:
            base = graph.mean_rewards(graph.truth if kernel.true_rewards else chances)
        if kernel.beta.any():
            bonus = (kernel.beta / np.sqrt(counts))[kernel.source].max(axis=0)
            if kernel.bonus_ends:
                bonus *= (self._samples < kernel.m)[kernel.source].any(axis=0)
            base = base + bonus.reshape(shape)
        unknown = self._unknown(slice(None)).reshape(shape)
        base = np.where(self._available, np.where(unknown, kernel.max_value, base), -np.inf)
        discount, ahead = np.where(unknown, 0, float(kernel.gamma)), graph.ahead_under(chances)
        ceiling = kernel.max_value if kernel.clip else math.inf

        def backup(values: Floats) -> Floats:
            return np.minimum(base + discount * ahead(values), ceiling)

        return sweeps(backup, self._values, kernel.gamma, kernel.roundings, kernel.value_size)
