"""How far someone's values are from the optimal ones, and how much their policy loses. All of it is exact."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from pacmdp.conformance import stakes
from pacmdp.reference.models.base import Model
from pacmdp.reference.planning.policies import Policy, policy_values, unavailable_choice
from pacmdp.reference.planning.rows import Table
from pacmdp.reference.planning.solver import Solution, Values, solve_table

# For each state, V alone or Q for each action. An unavailable action has the Q of its stand-in.
Estimates: TypeAlias = Mapping[int, Sequence[Fraction]]

VERDICTS = ("conforms", "inconclusive", "deviates")
_SINGLE_ROUNDING = Fraction(1, 2**21)


@dataclass(frozen=True)
class ValueErrors:
    """kind: "V" or "Q".

    error: the largest distance from V* or Q*. There, at `state` and (for Q) `action`, `given` should be `exact`.
    shifted_error: the largest distance once `shift` is subtracted from every value. No constant does better.
    residual: the most that one Bellman backup changes a value.
    source: the file, and the key or column, that held the values.
    verdict: "conforms", "deviates", or "inconclusive" if they pass only because the tolerance is wide.
    """

    kind: str
    state: int
    action: int | None
    source: str
    verdict: str
    # Left out of repr, which Python refuses for integers above 4300 digits.
    error: Fraction = field(repr=False)
    given: Fraction = field(repr=False)
    exact: Fraction = field(repr=False)
    shift: Fraction = field(repr=False)
    shifted_error: Fraction = field(repr=False)
    residual: Fraction = field(repr=False)


@dataclass(frozen=True)
class PolicyLoss:
    """greedy: the policy was derived from the values, with ties to the lowest action.

    loss: the largest V*(s) - V^pi(s), which is at `state`. `start_loss` is its mean over the start law.
    suboptimal_states: how many states give some chance to an action that is not optimal.
    source, verdict: as in `ValueErrors`.
    unavailable_action: one that the policy plays at `state`, which lacks it. It then deviates, and has no loss.
    """

    greedy: bool
    state: int
    suboptimal_states: int
    source: str
    verdict: str
    loss: Fraction | None = field(repr=False)
    start_loss: Fraction | None = field(repr=False)
    unavailable_action: int | None = None


class Findings(NamedTuple):
    """The gravest verdict, the worst values and policy, and then all of each."""

    verdict: str
    values: ValueErrors | None
    policy: PolicyLoss
    all_values: tuple[ValueErrors, ...]
    all_policies: tuple[PolicyLoss, ...]


class PlannerJudge:
    """Compares values and policies with the optimum of `table`, which lists `model`.

    An error or a loss must be within `tolerance`, and small beside the stakes (see `stakes.py`).
    """

    def __init__(self, model: Model, table: Table, gamma: Fraction, tolerance: Fraction | None) -> None:
        optimum = solve_table(table, gamma)
        self._optimum, self._gamma, self._model = optimum, gamma, model
        rewards = {row.reward for rows in optimum.table.values() for row in rows}
        of_rewards = stakes.stakes_of_rewards(rewards, can_terminate=model.can_terminate)
        of_values = stakes.stakes_among(_contenders(optimum))
        size = max(abs(optimum.value(state)) for state in optimum.table)
        stake = max((each.usual for each in (of_rewards, of_values) if each), default=size or Fraction(1))
        self._stake = min(stake, size or stake)
        self._floor = of_values.usual if of_values else self._stake
        self._by_default = tolerance is None
        if tolerance is None:
            spread = max(rewards) - min(rewards) or self._stake
            stopped_early = 2 * stakes.DEFAULT_RESIDUAL * spread / (1 - gamma)
            small = min(stopped_early, stakes.DEFAULT_SHARE * self._stake)
            tolerance = max(small, stakes.DOUBLE_ROUNDING * size)
        self.tolerance = tolerance

    def verdict(self, error: Fraction, exact: Fraction, best: Fraction) -> str:
        """On one number that is `error` away from `exact`, in a state whose V* is `best`."""
        # The Q of a heavily penalised action is too large for floats to hold to the tolerance.
        rounded = error <= _SINGLE_ROUNDING * min(abs(exact), best - exact)
        if error > self.tolerance and not (rounded and self._by_default):
            return "deviates"
        narrow = stakes.WIDE_SHARE * min(self._stake, max(abs(exact), self._floor))
        return "conforms" if rounded or error <= narrow else "inconclusive"

    def judge(self, estimates: Mapping[str, Estimates], policies: Mapping[str, Policy]) -> Findings:
        """Each table of values and each policy, by its source. With no policy, the values' greedy ones."""
        errors, greedy = [], {}
        for source, given in estimates.items():
            is_q, backed_up = any(len(own) > 1 for own in given.values()), self._backups(given)
            errors.append(self._value_errors(given, backed_up, source, is_q=is_q))
            rows = (
                (state, self._model.masked(state, q)) for state, q in (given if is_q else backed_up).items()
            )
            greedy[source] = {state: q.index(max(q)) for state, q in rows}
        losses = [
            self._policy_loss(own, source, greedy=not policies)
            for source, own in (policies or greedy).items()
        ]
        return Findings(
            _worst([each.verdict for each in errors] + [each.verdict for each in losses]),
            max(errors, key=lambda each: (VERDICTS.index(each.verdict), each.error), default=None),
            max(losses, key=lambda each: (VERDICTS.index(each.verdict), each.loss is None, each.loss or 0)),
            tuple(errors),
            tuple(losses),
        )

    def _backups(self, estimates: Estimates) -> Estimates:
        """R(s, a) + gamma * E V(s') for each pair, where V is the estimate, or the largest Q."""
        ratios = {state: max(own).as_integer_ratio() for state, own in estimates.items()}
        later = Values(ratios, self._gamma.as_integer_ratio())
        return {state: [later.backup(row) for row in rows] for state, rows in self._optimum.table.items()}

    def _value_errors(
        self, estimates: Estimates, backed_up: Estimates, source: str, *, is_q: bool
    ) -> ValueErrors:
        optimum = self._optimum
        differences, residual, verdicts = {}, Fraction(0), set()
        for state, own in estimates.items():
            exact = optimum.q(state) if is_q else [optimum.value(state)]
            targets = backed_up[state] if is_q else [max(backed_up[state])]
            for action, (given, right, target) in enumerate(zip(own, exact, targets, strict=True)):
                differences[state, action] = given - right
                verdicts.add(self.verdict(abs(given - right), right, max(exact)))
                residual = max(residual, abs(target - given))
        low, high = min(differences.values()), max(differences.values())
        largest = high if high >= -low else low
        state, action = next(pair for pair, difference in differences.items() if difference == largest)
        return ValueErrors(
            kind="Q" if is_q else "V",
            state=state,
            action=self._model.stand_in(state, action) if is_q else None,
            source=source,
            verdict=_worst(verdicts),
            error=abs(largest),
            given=estimates[state][action],
            exact=estimates[state][action] - largest,
            shift=(high + low) / 2,
            shifted_error=(high - low) / 2,
            residual=residual,
        )

    def _policy_loss(self, policy: Policy, source: str, *, greedy: bool) -> PolicyLoss:
        optimum = self._optimum
        suboptimal = sum(
            not set(choice if isinstance(choice, Mapping) else [choice])
            <= set(self._model.only_available(state, optimum.optimal_actions(state)))
            for state, choice in policy.items()
        )
        if pair := unavailable_choice(policy, self._model):
            return PolicyLoss(greedy, pair[0], suboptimal, source, "deviates", None, None, pair[1])
        best = {state: optimum.value(state) for state in optimum.table}
        losses = dict.fromkeys(optimum.table, Fraction(0))
        if suboptimal:
            attained = policy_values(optimum.table, policy, self._gamma)
            losses = {state: best[state] - attained.value(state) for state in losses}
        state = max(losses, key=losses.__getitem__)
        return PolicyLoss(
            greedy=greedy,
            state=state,
            suboptimal_states=suboptimal,
            source=source,
            verdict=_worst(self.verdict(loss, best[each], best[each]) for each, loss in losses.items()),
            loss=losses[state],
            start_loss=sum(
                (chance * losses[each] for each, chance in self._model.start.items()), Fraction(0)
            ),
        )


def _contenders(optimum: Solution) -> Iterator[Fraction]:
    """Each state's best and second best Q*, which are what a planner has to tell apart."""
    for state in optimum.table:
        yield from sorted(set(optimum.q(state)))[-2:]


def _worst(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=VERDICTS.index)
