"""A user's stationary policy."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from pacmdp.reference import laws
from pacmdp.reference.errors import InputError
from pacmdp.reference.exact import Number, brief, fraction_text, show_count, whole
from pacmdp.reference.models.base import Problem
from pacmdp.reference.planning.policies import Policy, unavailable_choice
from pacmdp.reference.settings import listed

Choice: TypeAlias = Number | Mapping[int, Number]
PolicySource: TypeAlias = Number | Iterable[Choice] | Mapping[int, Choice] | Callable[[int], Choice]


def read_policy(policy: PolicySource, model: Problem, states: Collection[int]) -> Policy:
    """The checked choice at each of `states`. It must play only available actions."""
    found = read_choices(policy, model, states)
    refuse_unavailable(found, model, "policy")
    return found


def refuse_unavailable(policy: Policy, model: Problem, where: str) -> None:
    """Refuse a policy that gives some chance to an unavailable action."""
    if pair := unavailable_choice(policy, model):
        try:
            model.check_available(*pair)
        except InputError as error:
            raise InputError(where, error.cause, error.fix) from None


def read_choices(policy: PolicySource, model: Problem, states: Collection[int]) -> Policy:
    """`read_policy`, for a caller that judges unavailable actions itself."""
    choose = _as_function(policy, model)
    return {
        state: _read_choice(choose(state), model.actions.size, f"policy, state {fraction_text(state)}")
        for state in states
    }


def _as_function(policy: Any, model: Problem) -> Callable[[int], Any]:
    if callable(policy):
        function: Callable[[int], Any] = policy
        return function
    if isinstance(policy, Mapping):
        return policy.get
    if isinstance(policy, str) and policy == "uniform":
        return lambda state: dict.fromkeys(own := model.available(state), Fraction(1, len(own)))
    choices = listed(policy)
    if len(choices) == 1:
        return lambda _: choices[0]
    if len(choices) != model.states.size:
        raise InputError(
            "policy",
            f"there are {len(choices):,} choices for {show_count(model.states.size)} states",
            "Give one action index, one for each state with commas between, or uniform.",
        )
    return choices.__getitem__


def _read_choice(choice: object, actions: int, where: str) -> int | dict[int, Fraction]:
    if choice is None:
        raise InputError(where, "it has no action", "Give one for every state that is solved.")
    if isinstance(choice, Mapping):
        return laws.checked(
            ((_read_action(action, actions, where), p) for action, p in choice.items()), where
        )
    return _read_action(choice, actions, where)


def _read_action(value: object, actions: int, where: str) -> int:
    fix = f"Use an index from 0 to {actions - 1}; pacmdp describe lists them."
    try:
        action = whole(value, where, least=0)
    except InputError as error:
        raise InputError(where, error.cause, fix) from None
    if action >= actions:
        raise InputError(where, f"there is no action {brief(action)}", fix)
    return action
