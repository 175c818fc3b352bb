"""Planning in floats, with a proved error: policy iteration on a batch of MDPs, or sweeps of a large one.

For any v, |v - V*| <= |Tv - v| / (1 - gamma) in the maximum norm, where T is the Bellman operator, and Q* is
no further from the backup of v. So nothing rests on how v was found: only the rounding of one backup has to
be bounded. Arrays run over models, states and actions, in that order. A pair is `state * actions + action`.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pacmdp.reference.errors import LimitError
from pacmdp.reference.planning.linear import MAX_DENSE_STATES
from pacmdp.reference.planning.rows import Row, Table

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# For each transition: the place of its pair among those asked for, its successor, and its chance.
Entries: TypeAlias = tuple[Integers, Integers, Floats]

_EPSILON = 2.0**-52
_LEAST_STOPPING_CHANCE = Fraction(1, 2**40)
_LARGEST_GUESSED_GAMMA = 1 - Fraction(1, 10**9)
_NOISE = 1e-14
_LARGEST_FLOAT_TOTAL = 2**1000
_DENSE_CELLS = 2**18
_DENSE_STATES = 64
_SWEPT_ENTRIES = 2_000_000
_MOST_SWEEPS = 50
_FEW_SWEEPS = 2
_MOST_SWEPT_ENTRIES = 500_000_000
# After this many times 1 / (1 - gamma) sweeps, the error is below that of rounding.
_SETTLING = 37
_REMEMBERED_SWEEPS = 12
_LARGEST_REWARD = 10**100
MAX_SWEEPS = 20_000


class Moves(Protocol):
    """The transitions of a batch. A pair's chances may sum to less than 1: the rest is the chance of stopping.

    size: about how many products `ahead` takes.
    roundings: the most, between an exact input and a pair's mean reward or its result from `ahead`.
    """

    size: int
    roundings: int

    def ahead(self, values: Floats) -> Floats:
        """The mean value of the successor, by model and pair."""

    def entries(self, models: Integers, pairs: Integers) -> Entries:
        """The transitions of each of `pairs`, in the model beside it."""


class ListedMoves:
    """Pair after pair, `lengths` transitions each. `chances` has a line for each model, or one for all."""

    def __init__(self, states: int, lengths: Integers, successors: Integers, chances: Floats) -> None:
        self._lengths, self._firsts = lengths, np.cumsum(lengths) - lengths
        self._successors, self._chances = successors, chances
        # One matrix, which holds each model as a block.
        models = len(chances)
        lines = np.arange(models * len(lengths)).repeat(np.tile(lengths, models))
        columns = (states * np.arange(models)[:, None] + successors).ravel()
        shape = models * len(lengths), models * states
        self._matrix = _matrix(lines, columns, chances.ravel(), shape, dense=math.prod(shape) <= _DENSE_CELLS)
        self.size, self.roundings = self._matrix.size + shape[0], 2 * int(lengths.max()) + 8

    def ahead(self, values: Floats) -> Floats:
        """See `Moves`."""
        sums: Floats = self._matrix @ values.reshape(-1, self._matrix.shape[1]).T
        return sums.T.reshape(len(values), -1)

    def entries(self, models: Integers, pairs: Integers) -> Entries:
        """See `Moves`."""
        lengths = self._lengths[pairs]
        own, lines = spans(self._firsts[pairs], lengths), (models % len(self._chances)).repeat(lengths)
        return np.arange(len(pairs)).repeat(lengths), self._successors[own], self._chances[lines, own]


class FloatSolution(NamedTuple):
    """Q*, and by model a bound on its error, with room to spare for rounding in comparisons with it."""

    q: Floats
    error: Floats

    @property
    def values(self) -> Floats:
        """V*, within the same error."""
        return _best(self.q)

    @property
    def contenders(self) -> Flags:
        """The actions that floats cannot prove to be worse than another."""
        return self.q >= (self.values - 2 * self.error[:, None])[:, :, None]


def solve_floats(
    moves: Moves, rewards: Floats, gamma: Fraction, start: Floats | None = None, reward_size: float = 1
) -> FloatSolution:
    """Solve each model. An action whose reward is minus infinity is not allowed.

    start: values near V*, if some are known.
    reward_size: at least 1, and at least the mean size of the terms that were summed to make any one reward.
    """
    discount = float(1 - max(1 - gamma, _LEAST_STOPPING_CHANCE))
    values = _policy_iteration(moves, rewards, discount, start)
    q = rewards + discount * moves.ahead(values).reshape(rewards.shape)
    rounding = rounding_error(moves.roundings, reward_size + abs(values).max(axis=1))
    return FloatSolution(q, _error(abs(_best(q) - values).max(axis=1), rounding, gamma))


def rounding_error(roundings: int, size: Any) -> Any:
    """The most that one backup can lose, if its reward's terms and the largest value add up to `size`."""
    return roundings * _EPSILON * size


def _error(residual: Any, rounding: Any, gamma: Fraction) -> Any:
    horizon = float(1 / (1 - gamma)) if 1 - gamma >= _LEAST_STOPPING_CHANCE else np.inf
    return 2 * (residual + 2 * rounding) * horizon


def final_error(gamma: Fraction, roundings: int, size: float) -> float:
    """A bound on the error of the last of `sweeps`, where `size` is at least that in `rounding_error`."""
    rounding = rounding_error(roundings, size)
    return float(_error(rounding, rounding, gamma))


class UnsettledError(LimitError):
    """Sweeps gain too slowly."""


class Sweep(NamedTuple):
    """Q by state and action, and V, both within `error` of the fixed point. final: more sweeps are of no use."""

    q: Floats
    values: Floats
    error: float
    final: bool

    @property
    def contenders(self) -> Flags:
        """The actions that floats cannot prove to be worse than another."""
        return self.q >= (self.values - 2 * self.error)[:, None]


def sweeps(
    backup: Callable[[Floats], Floats],
    start: Floats,
    gamma: Fraction,
    roundings: int,
    reward_size: float,
    value_of: Callable[[Floats], Floats] | None = None,
) -> Iterator[Sweep]:
    """Ever closer answers, for a model that is too large for a linear solve. The last is `final`.

    backup: from V to Q. It must contract by gamma. `roundings` and `reward_size` are as in `solve_floats`.
    value_of: from Q to V, by default the greatest.
    """
    if 1 - gamma < _LEAST_STOPPING_CHANCE:
        raise LimitError("gamma", "it is too near 1 for floats", "Use at most 1 - 1e-12.")
    values, mixer = start, _Extrapolation(len(start))
    for _ in range(MAX_SWEEPS):
        q = backup(values)
        after = _best(q[None])[0] if value_of is None else value_of(q)
        residual = float(abs(after - values).max())
        rounding = float(rounding_error(roundings, reward_size + abs(values).max()))
        yield Sweep(q, after, _error(residual, rounding, gamma), residual <= rounding)
        if residual <= rounding:
            return
        values = mixer.next_values(values, after, residual)
    raise UnsettledError(
        "gamma", f"the values have not settled after {MAX_SWEEPS:,} sweeps", "Use a smaller one."
    )


class _Extrapolation:
    """Anderson's acceleration: the mix of the last few sweeps whose changes most nearly cancel.

    It can stall. Plain sweeps, which always gain, then take over from the best point, for longer each time.
    """

    def __init__(self, states: int) -> None:
        self._steps, self._turns = np.zeros((2, _REMEMBERED_SWEEPS, states))
        self._last: tuple[Floats, Floats] | None = None
        self._best, self._least = np.zeros(states), math.inf
        self._count = self._stalled = self._plain = 0
        self._patience = _REMEMBERED_SWEEPS

    def next_values(self, values: Floats, after: Floats, residual: float) -> Floats:
        self._stalled += 1
        if residual < self._least:
            self._best, self._least, self._stalled = after, residual, 0
        if self._plain:
            self._plain, self._stalled = self._plain - 1, 0
            return after
        if self._stalled > _REMEMBERED_SWEEPS or not residual < self._least * 2**30:
            self._last, self._count, self._plain = None, 0, self._patience
            self._patience *= 2
            return self._best
        change, last = after - values, self._last
        self._last = after, change
        if last is None:
            return after
        place, turn = self._count % _REMEMBERED_SWEEPS, change - last[1]
        length = max(math.sqrt(np.square(turn).sum()), residual * _EPSILON)
        self._steps[place], self._turns[place] = (after - last[0]) / length, turn / length
        self._count += 1
        turns = self._turns[: self._count]
        weights = np.linalg.lstsq(turns @ turns.T, turns @ change, rcond=1e-13)[0]
        mixed: Floats = after - weights @ self._steps[: self._count]
        return mixed


def float_unit(size: Fraction) -> float:
    """A power of two at or below `size`, which rewards can be divided by without rounding."""
    if size and not Fraction(1, _LARGEST_REWARD) <= size <= _LARGEST_REWARD:
        raise LimitError(
            "rewards",
            f"they are too {'large' if size > 1 else 'small'} for doubles",
            "Keep their size between 1e-100 and 1e100, or use an exact command.",
        )
    return 2.0 ** (math.frexp(size or 1)[1] - 1)


def _policy_iteration(moves: Moves, rewards: Floats, discount: float, start: Floats | None) -> Floats:
    """A guess at V*, with sweeps of value iteration before each improvement of the policy.

    A poor guess only widens the error, so a model stops at any repeat of a policy.
    """
    models, states, actions = rewards.shape

    def swept(values: Floats, times: int) -> Floats:
        for _ in range(times):
            values = _best(backup(values))
        return values

    def backup(values: Floats) -> Floats:
        return rewards + discount * moves.ahead(values).reshape(rewards.shape)

    values, converging = np.zeros((models, states)), math.ceil(_SETTLING / (1 - discount))
    # On a large model a linear solve may fill in and take minutes, so sweeps replace it where they converge.
    if states > MAX_DENSE_STATES and converging * moves.size <= _MOST_SWEPT_ENTRIES:
        return swept(values, converging)
    ahead = min(_MOST_SWEEPS if start is None else _FEW_SWEEPS, _SWEPT_ENTRIES // moves.size)
    policy = backup(swept(values if start is None else values + start, ahead)).argmax(axis=2)
    changed, seen = np.arange(models), set[tuple[int, int]]()
    for _ in range(100 + states // 10):
        seen.update((model, hash(policy[model].tobytes())) for model in changed.tolist())
        pairs = actions * np.arange(states) + policy[changed]
        paid = rewards.reshape(models, -1)[changed[:, None], pairs]
        values[changed] = _evaluate(moves.entries(changed.repeat(states), pairs.ravel()), paid, discount)
        q = backup(values)
        if not (improved := np.flatnonzero(_can_improve(q, policy).any(axis=1)).tolist()):
            break
        q = backup(swept(_best(q), ahead - 1)) if ahead else q
        policy = np.where(_can_improve(q, policy), q.argmax(axis=2), policy)
        changed = np.array([k for k in improved if (k, hash(policy[k].tobytes())) not in seen])
        if not len(changed):
            break
    return values


def _can_improve(q: Floats, policy: Integers) -> Flags:
    best, held = _best(q), np.take_along_axis(q, policy[:, :, None], axis=2)[:, :, 0]
    better: Flags = best - held > _NOISE * abs(best)
    return better


def _best(q: Floats) -> Floats:
    # NumPy is slow to reduce a short last axis.
    best: Floats = q.transpose(2, 0, 1).copy().max(axis=0)
    return best


def _evaluate(entries: Entries, rewards: Floats, discount: float) -> Floats:
    """The solution of V = R + gamma P V for each model."""
    (lines, successors, chances), (models, states), size = entries, rewards.shape, rewards.size
    if states <= _DENSE_STATES or size * states <= max(_DENSE_CELLS, 20 * np.count_nonzero(chances)):
        moves = _matrix(lines, successors, -discount * chances, (size, states), dense=True)
        solved = np.linalg.solve(moves.reshape(models, states, states) + np.eye(states), rewards[:, :, None])
    else:
        from scipy.sparse import identity
        from scipy.sparse.linalg import spsolve

        moves = _matrix(lines, lines - lines % states + successors, chances, (size, size), dense=False)
        solved = spsolve((identity(size) - discount * moves).tocsc(), rewards.ravel())
    return np.nan_to_num(solved).reshape(models, states)


def _matrix(
    lines: Integers, columns: Integers, numbers: Floats, shape: tuple[int, int], *, dense: bool
) -> Any:
    """Numbers at the same place add up."""
    if dense:
        return np.bincount(lines * shape[1] + columns, numbers, math.prod(shape)).reshape(shape)
    from scipy.sparse import csr_array

    return csr_array((numbers, (lines, columns)), shape=shape)


def spans(starts: Integers, lengths: Integers) -> Integers:
    """The ranges of `lengths` numbers from each of `starts`, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def rounded_table(table: Table) -> tuple[ListedMoves, Floats, Fraction]:
    """`table` as a batch of one: its moves, its rewards, and their unit, which is the largest in size."""
    rows, counts = [row for own in table.values() for row in own], np.array(list(map(len, table.values())))
    exists = np.arange(counts.max()) < counts[:, None]
    rewards, lengths = np.full(exists.shape, -np.inf), np.zeros(exists.shape, np.int64)
    rewards[exists], unit = scaled([row.reward for row in rows])
    lengths[exists] = [len(row.successors) for row in rows]
    place = dict(zip(table, itertools.count()))
    successors = map(place.__getitem__, itertools.chain.from_iterable(row.successors for row in rows))
    moves = ListedMoves(
        len(table), lengths.ravel(), np.fromiter(successors, np.int64), _chances(rows, lengths[exists])[None]
    )
    return moves, rewards[None], unit


def scaled(rewards: Sequence[Fraction]) -> tuple[Floats, Fraction]:
    """The rewards in [-1, 1], where none overflows, and the one that stands for 1."""
    ratios = [reward.as_integer_ratio() for reward in rewards]
    unit = max(abs(Fraction(*ratio)) for ratio in set(ratios)) or Fraction(1)
    above, below = unit.as_integer_ratio()
    return np.array([paid * below / (own * above) for paid, own in ratios]), unit


def _chances(rows: Sequence[Row], lengths: Integers) -> Floats:
    if any(row.total >= _LARGEST_FLOAT_TOTAL for row in rows):
        return np.array([weight / row.total for row in rows for weight in row.weights])
    chances: Floats = np.fromiter(itertools.chain.from_iterable(row.weights for row in rows), np.float64)
    chances /= np.array([float(row.total) for row in rows]).repeat(lengths)
    return chances


def float_policy(table: Table, gamma: Fraction) -> dict[int, int]:
    """A policy for the exact solver to start from. It only saves work: a poor one changes no result."""
    moves, rewards, _ = rounded_table(table)
    q = solve_floats(moves, rewards, min(gamma, _LARGEST_GUESSED_GAMMA)).q[0]
    return dict(zip(table, q.argmax(axis=1).tolist(), strict=True))
