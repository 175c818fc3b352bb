"""A rule-based model on all its states at once, in arrays, without a list of its transitions.

Given the coupling values, the next variables are independent. So the mean of V(s') is taken one variable at a
time, each time by one sparse matrix. Pairs that draw the variables so far from the same laws share that work.

A *source* is a component or a known law, a *cell* is one of its outcomes, and a vector of *chances*, one for
each cell, makes the graph an MDP. A *case* is a source with the value that each of its cells gives a variable.
A *row* is a pair with one of its possible coupling values. A pair is `state * actions + action`.
"""

import itertools
import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.strehl import FactoredAlgorithm
from pacmdp.reference.errors import InputError, LimitError, located
from pacmdp.reference.models.base import Model, Problem, acting_model, no_action
from pacmdp.reference.models.trees import Component, StepTree
from pacmdp.reference.planning.float_solver import Flags, Floats, Integers, float_unit, spans
from pacmdp.reference.rules.boxes import Context, contains, members
from pacmdp.reference.rules.draws import Draw
from pacmdp.reference.rules.model import RuleMember
from pacmdp.reference.rules.terms import Summand

T = TypeVar("T")
Places: TypeAlias = NDArray[np.int32]

MAX_ROWS = 12_000_000
MAX_LEARNED_ROWS = 6_000_000
# Partial sums held at once may number this many times the limit on rows.
_SUMS_FOR_A_ROW = 4
# Evaluating a law or a reward in Python takes about as long as this many rows do.
_ROWS_FOR_AN_EVALUATION = 40


class Stage(NamedTuple):
    """The mean over one variable, as a compressed sparse matrix whose entries are the chances of `cells`."""

    cells: Places
    columns: Places
    starts: Places
    width: int


class DrawnTerm(NamedTuple):
    """A reward term that reads next values. Rows of one `kind` share a list of its paths.

    first: by kind, where its paths start. cells: by path, the cell that each of `variables` draws.
    """

    variables: list[int]
    kind: Places
    first: Integers
    cells: Integers
    amount: Floats


@dataclass(frozen=True)
class ProductGraph:
    """Rewards are in units of `unit`. An unavailable action has the arrays of its stand-in.

    order: the variables as they are summed. node: by row, its place in the result of the last stage.
    available: by state and action. valid: by state, False where a rule fails, which the start cannot reach.
    goes_on: by kind of row and next state, whether the episode continues. ending: each row's kind.
    row_pair, row_cells: by row, its pair and its coupling variables' cells. Both are None if rows are pairs.
    truth: the true chance of each cell. first_cell, factor: by source; a known law's factor is -1.
    case: by variable and pair, if a tree was given. case_source, first_entry: by case.
    entry_cell, entry_position: each case's cells, and the values that they give.
    paid: by row, the terms that read no next value. reward_size: the most that all terms' sizes add up to.
    least_reward: the least gap between two amounts of one term, or between one and 0.
    roundings: as in `Moves`.
    """

    sizes: tuple[int, ...]
    order: tuple[int, ...]
    stages: tuple[Stage, ...]
    node: Places
    available: Flags
    valid: Flags
    goes_on: Flags
    ending: Places
    row_pair: Places | None
    row_cells: Integers | None
    truth: Floats
    first_cell: Integers
    factor: Integers
    case: Places
    case_source: Integers
    first_entry: Integers
    entry_cell: Integers
    entry_position: Integers
    paid: Floats
    drawn_terms: tuple[DrawnTerm, ...]
    unit: float
    reward_size: float
    least_reward: float
    roundings: int

    @property
    def work(self) -> int:
        """About how many products one backup takes."""
        left = np.cumprod([1, *(self.sizes[k] for k in self.order[:0:-1])])[::-1]
        return int(np.dot([len(stage.cells) for stage in self.stages], left)) + 4 * len(self.node)

    def ahead_under(self, chances: Floats) -> Callable[[Floats], Floats]:
        """The function from V to the mean value of the successor, by state and action."""
        matrices, weights = self._matrices(chances), self._weights(chances)

        def ahead(values: Floats) -> Floats:
            sums = (self.goes_on * values).reshape(-1, *self.sizes).transpose(self._axes)
            for matrix in matrices:
                sums = matrix @ sums.reshape(matrix.shape[1], -1)
            return self._by_pair(sums.ravel().take(self.node), weights)

        return ahead

    def mean_rewards(self, chances: Floats) -> Floats:
        """R(s, a) under `chances`."""
        rewards = self.paid
        for term in self.drawn_terms:
            kinds = np.arange(len(term.first) - 1).repeat(np.diff(term.first))
            paid = term.amount * chances[term.cells].prod(axis=1)
            rewards = rewards + np.bincount(kinds, paid, len(term.first) - 1)[term.kind]
        return self._by_pair(rewards, self._weights(chances))

    def reached(self, roots: Collection[int], choices: Flags | None = None) -> Flags:
        """By state, whether `roots` lead to it. `choices` flags the actions that may be taken."""
        matrices = [each.T for each in self._matrices(np.ones(len(self.truth), np.bool_))]
        choices = self.available if choices is None else choices
        found = np.zeros(len(choices), np.bool_)
        found[list(roots)] = True
        new = found.copy()
        while new.any() and not found.all():
            rows = (choices & new[:, None]).ravel()
            used: Any = np.zeros(matrices[-1].shape[1], np.bool_)
            used[self.node[rows if self.row_pair is None else rows[self.row_pair]]] = True
            for matrix in reversed(matrices):
                used = matrix @ used.reshape(matrix.shape[1], -1)
            used = used.reshape(-1, *(self.sizes[k] for k in self.order)).transpose(np.argsort(self._axes))
            new = (used.reshape(self.goes_on.shape) & self.goes_on).any(axis=0) & ~found
            found |= new
        return found

    @property
    def _axes(self) -> list[int]:
        return [0, *(variable + 1 for variable in self.order)]

    def _matrices(self, chances: Floats | Flags) -> list[Any]:
        from scipy.sparse import csr_array

        return [
            csr_array((chances[cells], columns, starts), shape=(len(starts) - 1, width))
            for cells, columns, starts, width in self.stages
        ]

    def _weights(self, chances: Floats) -> Floats | None:
        return None if self.row_cells is None else chances[self.row_cells].prod(axis=0)

    def _by_pair(self, by_row: Floats, weights: Floats | None) -> Floats:
        if self.row_pair is not None and weights is not None:
            by_row = np.asarray(np.bincount(self.row_pair, by_row * weights, self.available.size), np.float64)
        return by_row.reshape(self.available.shape)


def has_rules(model: Model) -> bool:
    """Whether `product_graph` can take the model, if it is small enough."""
    return isinstance(model, RuleMember) and len(model.states.variables) <= 62


def product_graph(model: Model, tree: StepTree | None = None, most_rows: int = MAX_ROWS) -> ProductGraph:
    """The sources are those of `tree`, which must have `independent_draws`. Without one, all laws are known."""
    assert isinstance(model, RuleMember)
    with located(model.name):
        return _Builder(model, tree, most_rows).graph()


def learns_a_product(problem: Problem, learner: Algorithm) -> bool:
    """Whether `learner` keeps one estimate for each draw of a rule-based model without coupling variables."""
    factored = isinstance(learner, FactoredAlgorithm) and not learner.flat
    return factored and has_rules(acting_model(problem)) and not problem.coupling.variables


def learned_product(problem: Problem, learner: FactoredAlgorithm) -> ProductGraph:
    """The true model, with the components that `learner` has to learn as its sources."""
    return product_graph(acting_model(problem), learner.tree(problem), MAX_LEARNED_ROWS)


def _numbered(keys: NDArray[Any], size: int) -> tuple[Places, Integers]:
    """A number for each different key below `size`, and for each number a place that has it."""
    if size > 4 * len(keys):
        _, example, number = np.unique(keys, return_index=True, return_inverse=True)
        return number.astype(np.int32), example
    place = np.full(size, -1, np.int32)
    place[keys] = np.arange(len(keys), dtype=np.int32)
    used = place >= 0
    return (np.cumsum(used, dtype=np.int32) - 1)[keys], place[used].astype(np.int64)


class _Builder:
    """Each law and term is evaluated once for each value of what it reads. All else is done on arrays."""

    def __init__(self, model: RuleMember, tree: StepTree | None, most_rows: int) -> None:
        self._model, self._tree, self._most_rows = model, tree, most_rows
        self._network, self._slots = model.system.network, model.system.network.slots
        self._shape = model.states.size, model.actions.size
        self._check(math.prod(self._shape), most_rows, "state-action pairs")
        self._state, self._action = np.indices(self._shape, np.int32).reshape(2, -1)
        self._coupling: dict[int, Integers] = {}
        self._parameters = dict(enumerate(self._network.parameters.positions(model.parameter)))
        self._evaluations = 0
        # A rule may fail on states that the start cannot reach, such as those that an invariant excludes.
        self._errors: list[InputError] = []
        self._error_at = np.full(model.states.size, -1, np.int32)
        self._sources: dict[Hashable, int] = {}
        self._source_cells: list[dict[Hashable, int]] = []
        self._truth: list[float] = []
        # Case 0 has no cells, and stands for a law that fails.
        self._cases: dict[tuple[int, tuple[int, ...]], int] = {(-1, ()): 0}
        self._entries: list[list[tuple[int, int]]] = [[]]

    def graph(self) -> ProductGraph:
        available = self._apply_stand_ins()
        row_pair, row_cells = self._split_by_couplings()
        goes_on, ending = self._endings()
        order, stages, node, case = self._stages(ending, len(goes_on))
        paid, drawn, unit, size, least = self._rewards()
        first_entry, entry_cell, entry_position = self._entry_arrays()
        widest = [int(np.diff(stage.starts).max()) for stage in stages]
        longest = [int(np.diff(term.first).max()) + 2 * len(term.variables) for term in drawn]
        mixed = 0 if row_pair is None else int(np.bincount(row_pair).max(initial=0)) + 2 * len(self._coupling)
        graph = ProductGraph(
            sizes=tuple(variable.size for variable in self._model.states.variables),
            order=order,
            stages=stages,
            node=node,
            available=available,
            valid=self._error_at < 0,
            goes_on=goes_on,
            ending=ending,
            row_pair=row_pair,
            row_cells=row_cells,
            truth=np.array(self._truth),
            first_cell=np.cumsum([0, *map(len, self._source_cells)]),
            factor=np.array([each.factor if isinstance(each, Component) else -1 for each in self._sources]),
            case=case,
            case_source=np.array([source for source, _ in self._cases]),
            first_entry=first_entry,
            entry_cell=entry_cell,
            entry_position=entry_position,
            paid=paid,
            drawn_terms=drawn,
            unit=unit,
            reward_size=size,
            least_reward=least,
            roundings=sum(widest)
            + 2 * len(stages)
            + max(longest, default=0)
            + len(self._model.system.summands)
            + mixed
            + 8,
        )
        if self._errors and (error := self._error_at[graph.reached(self._model.start)].max()) >= 0:
            raise self._errors[error]
        return graph

    def _check(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise LimitError(
                "states",
                f"the model has more than {limit:,} {what}, which is past the limit of planning in floats",
                "Use a smaller model. `pacmdp bound` needs no planning, and has no such limit.",
            )

    def _spend(self, evaluations: int) -> None:
        self._evaluations += evaluations
        self._check(self._evaluations, self._most_rows // _ROWS_FOR_AN_EVALUATION, "cases of its rules")

    # Telling rows apart.

    def _key(self, space: range, read: Collection[int]) -> tuple[Places, int]:
        """By element of a space of slots, a number for the values of those that are `read`."""
        sizes = [self._slots.sizes[slot] for slot in space]
        kept = [size if slot in read else 1 for slot, size in zip(space, sizes, strict=True)]
        keys = np.arange(math.prod(kept), dtype=np.int32).reshape(kept)
        return np.broadcast_to(keys, sizes).ravel(), keys.size

    def _evaluated(
        self, read: Collection[int], function: Callable[[Context], T], failed: T
    ) -> tuple[Places, list[T]]:
        """Each row's kind, by the slots that are `read`, and `function` on each kind."""
        states, state_keys = self._key(self._slots.state, read)
        actions, action_keys = self._key(self._slots.action, read)
        keys = (states * action_keys)[self._state] + actions[self._action]
        kind, examples = _numbered(keys, state_keys * action_keys)
        for slot in sorted(self._coupling.keys() & set(read)):
            size = self._slots.sizes[slot]
            kind, examples = _numbered(self._coupling[slot] + np.int64(size) * kind, len(examples) * size)
        self._spend(len(examples))
        results = []
        for number, context in enumerate(self._contexts(examples)):
            try:
                results.append(function(context))
            except LimitError:
                raise
            except InputError as error:
                results.append(failed)
                self._fail(self._state[kind == number], error)
            except StopIteration:  # No rule matches, which is allowed only in a state that has no action.
                results.append(failed)
        return kind, results

    def _contexts(self, rows: Integers) -> Any:
        columns = [own[rows] for own in self._coupling.values()]
        for space, index in ((self._slots.action, self._action), (self._slots.state, self._state)):
            if space:
                columns[:0] = np.unravel_index(index[rows], [self._slots.sizes[slot] for slot in space])
        slots = [*self._slots.state, *self._slots.action, *self._coupling]
        return (self._parameters | dict(zip(slots, own, strict=True)) for own in np.array(columns).T.tolist())

    def _fail(self, states: NDArray[Any], error: InputError) -> None:
        self._error_at[states] = len(self._errors)
        self._errors.append(error)

    def _apply_stand_ins(self) -> Flags:
        available = np.ones(self._shape, np.bool_)
        for term in self._network.availability.terms:
            kind, amounts = self._evaluated(term.reads, term.amount, Fraction(0))
            available &= np.array([not each for each in amounts])[kind].reshape(self._shape)
        if not available.all():
            if len(stuck := np.flatnonzero(~available.any(axis=1))):
                self._fail(stuck, no_action("that the start can reach"))
                available[stuck, 0] = True
            first = available.argmax(axis=1).astype(np.int32)[:, None]
            self._action = np.where(available, self._action.reshape(self._shape), first).ravel()
        return available

    def _split_by_couplings(self) -> tuple[Places | None, Integers | None]:
        if not self._slots.coupling:
            return None, None
        pairs, cells = np.arange(len(self._state), dtype=np.int32), np.zeros((0, len(self._state)), np.int64)
        for slot in self._slots.coupling:
            case = self._cases_of(self._network.draws[slot])
            first, cell, position = self._entry_arrays()
            widths = np.diff(first)[case]
            self._check(
                int(widths.sum()) * (len(cells) + 1), self._most_rows, "coupling values over all its pairs"
            )
            rows, entries = np.arange(len(case)).repeat(widths), spans(first[case], widths)
            self._state, self._action, pairs = self._state[rows], self._action[rows], pairs[rows]
            self._coupling = {k: own[rows] for k, own in self._coupling.items()} | {slot: position[entries]}
            cells = np.vstack((cells[:, rows], cell[entries]))
        return pairs, cells

    # The draws.

    def _cases_of(self, draw: Draw) -> Places:
        kind, cases = self._evaluated(draw.reads, lambda context: self._case(draw, context), 0)
        return np.array(cases, np.int32)[kind]

    def _case(self, draw: Draw, context: Context) -> int:
        law: Any = draw.law(context)
        key: Hashable = tuple((position, *chance.as_integer_ratio()) for position, chance in law.items())
        positions = tuple(law)
        if self._tree is not None:
            state = self._model.states.index(context[slot] for slot in self._slots.state)
            action = self._model.actions.index(context[slot] for slot in self._slots.action)
            draws = self._tree.independent_draws(state, action)
            assert draws is not None
            if isinstance((made := draws[draw.slot - self._slots.next.start]).source, Component):
                key, law = made.source, self._tree.true_law(made.source)
                positions = tuple(map(made.position, law))
        source = self._sources.setdefault(key, len(self._sources))
        if source == len(self._source_cells):
            self._source_cells.append(dict(zip(law, itertools.count(len(self._truth)))))
            self._truth += map(float, law.values())
        case = self._cases.setdefault((source, positions), len(self._cases))
        if case == len(self._entries):
            self._entries.append(list(zip(self._source_cells[source].values(), positions, strict=True)))
        return case

    def _entry_arrays(self) -> tuple[Integers, Integers, Integers]:
        entries = np.array([each for own in self._entries for each in own], np.int64).reshape(-1, 2)
        return np.cumsum([0, *map(len, self._entries)]), entries[:, 0].copy(), entries[:, 1].copy()

    def _order(self) -> tuple[int, ...]:
        """Each time, the variable whose law tells the fewest more rows apart."""
        draws, sizes = [self._network.draws[slot] for slot in self._slots.next], self._slots.sizes
        order, read = list[int](), set(self._slots.action)

        def growth(k: int) -> float:
            return math.prod(sizes[slot] for slot in draws[k].reads - read) / draws[k].variable.size

        while len(order) < len(draws):
            order.append(min((k for k in range(len(draws)) if k not in order), key=growth))
            read |= draws[order[-1]].reads
        return tuple(order)

    def _stages(self, node: Places, nodes: int) -> tuple[tuple[int, ...], tuple[Stage, ...], Places, Places]:
        order, stages, left = self._order(), [], self._shape[0]
        kept = np.zeros((len(order) if self._tree else 0, len(node)), np.int32)
        for variable in order:
            draw = self._network.draws[self._slots.next[variable]]
            case, size, parent, width = self._cases_of(draw), draw.variable.size, node, nodes
            if self._tree:
                kept[variable] = case
            own, examples = _numbered(case, len(self._cases))
            node, examples = _numbered(parent * np.int64(len(examples)) + own, nodes * len(examples))
            first, cell, position = self._entry_arrays()
            case, parent, nodes, left = case[examples], parent[examples], len(examples), left // size
            widths = np.diff(first)[case]
            self._check(max(nodes * left, widths.sum()), _SUMS_FOR_A_ROW * self._most_rows, "partial sums")
            entries = spans(first[case], widths)
            columns = (parent * size).repeat(widths) + position.astype(np.int32)[entries]
            starts = np.concatenate(([0], np.cumsum(widths))).astype(np.int32)
            stages.append(Stage(cell.astype(np.int32)[entries], columns, starts, width * size))
        return order, tuple(stages), node, kept

    # Rewards and the end of an episode.

    def _endings(self) -> tuple[Flags, Places]:
        slots, endings = self._slots, self._model.system.endings
        early = [{slot: mask for slot, mask in box.items() if slot not in slots.next} for box in endings]
        kind, applying = self._evaluated(
            {slot for box in early for slot in box},
            lambda at: tuple(contains(box, at) for box in early),
            tuple[bool, ...](),
        )
        kinds = {own: number for number, own in enumerate(dict.fromkeys(applying))}
        self._check(len(kinds) * self._shape[0], _SUMS_FOR_A_ROW * self._most_rows, "partial sums")
        goes_on = np.ones((len(kinds), *(slots.sizes[slot] for slot in slots.next)), np.bool_)
        for own, number in kinds.items():
            for box in itertools.compress(endings, own):
                values = [list(members(box[k])) if k in box else range(slots.sizes[k]) for k in slots.next]
                goes_on[number][np.ix_(*values)] = False
        return goes_on.reshape(len(kinds), -1), np.array([kinds[own] for own in applying], np.int32)[kind]

    def _paths(self, term: Summand, draws: Sequence[Draw], context: Context) -> list[tuple[Any, Fraction]]:
        entries = [self._entries[self._case(draw, context)] for draw in draws]
        self._spend(math.prod(map(len, entries)) - 1)
        paths = []
        for path in itertools.product(*entries):
            after = {draw.slot: position for draw, (_, position) in zip(draws, path, strict=True)}
            paths.append(([cell for cell, _ in path], term.amount(context | after)))
        return paths

    def _rewards(self) -> tuple[Floats, tuple[DrawnTerm, ...], float, float, float]:
        paid, drawn, first_next = np.zeros(len(self._state)), [], self._slots.next.start
        size, gaps = Fraction(0), list[Fraction]()
        for term in self._model.system.summands:
            draws = [self._network.draws[slot] for slot in term.drawn if slot >= first_next]
            read = set(term.reads).union(*(draw.reads for draw in draws))
            kind, paths = self._evaluated(
                read, partial(self._paths, term, draws), list[tuple[Any, Fraction]]()
            )
            amounts = sorted({Fraction(0), *(amount for own in paths for _, amount in own)})
            size += max(-amounts[0], amounts[-1])
            float_unit(max(size, Fraction(1)))  # This refuses what would overflow below.
            gaps += [high - low for low, high in itertools.pairwise(amounts)]
            if draws:
                cells = np.array([each for own in paths for each, _ in own], np.int64).reshape(-1, len(draws))
                rounded = np.array([float(amount) for own in paths for _, amount in own])
                variables = [draw.slot - first_next for draw in draws]
                drawn.append(DrawnTerm(variables, kind, np.cumsum([0, *map(len, paths)]), cells, rounded))
            else:
                paid += np.array([float(own[0][1]) if own else 0.0 for own in paths])[kind]
        unit = float_unit(size)
        terms = tuple(term._replace(amount=term.amount / unit) for term in drawn)
        return paid / unit, terms, unit, float(size) / unit, float(min(gaps, default=unit)) / unit
