"""Flat models from the transition tables of Gymnasium's toy-text environments, and of others like them."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from pacmdp.formats.gym_checks import check_steps_follow_table, table_holder
from pacmdp.reference.errors import InputError, MissingExtraError, ModelError, located, quoted, suggest
from pacmdp.reference.exact import Number
from pacmdp.reference.models.table import TableModel

Start = int | Mapping[int, Number]

_NEEDS_TABLE = "Use one with a table, such as FrozenLake-v1 or CliffWalking-v1."
_TIME_LIMIT_NOTE = (
    "A guarantee holds only without Gymnasium's time limit. "
    "Remove it with gymnasium.make(ID, max_episode_steps=-1), or step env.unwrapped."
)


def from_gym(
    env_or_id: Any, *, discount: Number | None = None, normalise: bool = False, start: Start | None = None
) -> TableModel:
    """The MDP in the table `P` of an environment, or of its outermost wrapper that has one.

    env_or_id: an environment, which is left as it is, a registered id, or the table itself.
    normalise: rescale the rows that miss 1 by rounding error. The model's notes then say by how much.
    start: a state or a {state: probability}. By default `initial_state_distrib`, or 0 for a bare table.
    """
    if isinstance(env_or_id, Mapping | list | tuple):
        return TableModel(
            env_or_id, discount=discount, normalise=normalise, start=0 if start is None else start
        )
    try:
        import gymnasium
    except ImportError:
        where = f"gym:{env_or_id}" if isinstance(env_or_id, str) else "from_gym"
        raise MissingExtraError.of("gym", "gymnasium", where) from None
    if isinstance(env_or_id, str):
        name = f"gym:{env_or_id}"
        with (
            located(name if name.isprintable() and len(name) < 100 else quoted(name)),
            _make(env_or_id) as env,
        ):
            return _model(env, name, discount, normalise, start)
    if not isinstance(env_or_id, gymnasium.Env):
        raise InputError(
            "from_gym",
            f"{quoted(env_or_id)} is not an environment",
            "Give a gymnasium.Env, its id or its table P.",
        )
    spec = env_or_id.unwrapped.spec
    name = f"gym:{spec.id if spec else type(env_or_id.unwrapped).__name__}"
    with located(name):
        return _model(env_or_id, name, discount, normalise, start)


def _make(env_id: str) -> Any:
    import gymnasium

    # Only a registered id reaches make, which would import the module in "module:Env-v0".
    if ":" in env_id:
        raise InputError(
            "", "an id may not name a module to import", "Make it in Python, and pass it to pacmdp.from_gym."
        )
    if env_id not in gymnasium.registry:
        raise InputError("", "Gymnasium has no such environment", suggest(env_id, gymnasium.registry))
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(env_id)
    except Exception as error:  # Whatever the environment's own constructor raises.
        raise InputError("", f"Gymnasium cannot make it ({quoted(error, 120)})", _NEEDS_TABLE) from None


def _model(env: Any, name: str, discount: Number | None, normalise: bool, start: Start | None) -> TableModel:
    holder = table_holder(env)
    if not hasattr(holder, "P"):
        raise ModelError("", "it has no transition table env.unwrapped.P", _NEEDS_TABLE)
    states, actions = _size(holder.observation_space, "observation"), _size(holder.action_space, "action")
    model = TableModel(
        [[_row(holder.P, state, action) for action in range(actions)] for state in range(states)],
        discount=discount,
        start=_start(holder, states) if start is None else start,
        name=name,
        notes=[_TIME_LIMIT_NOTE],
        normalise=normalise,
    )
    check_steps_follow_table(holder, model, own_start=start is None)
    return model


def _size(space: object, kind: str) -> int:
    from gymnasium.spaces import Discrete

    if not isinstance(space, Discrete) or space.start != 0:
        raise ModelError(
            f"{kind}_space",
            f"it is {quoted(space)}",
            "Use Discrete(n), which counts from 0, or give env.P to TableModel.",
        )
    return int(space.n)


def _row(table: Any, state: int, action: int) -> list[Sequence[Any]]:
    where = f"P[{state}][{action}]"
    try:
        return [(p, successor, reward, ends) for p, successor, reward, ends in table[state][action]]
    except (LookupError, TypeError, ValueError):
        raise ModelError(
            where, "it is missing or malformed", "List (probability, next_state, reward, terminated) there."
        ) from None


def _start(holder: Any, states: int) -> dict[int, Number]:
    where = "initial_state_distrib"
    # A wrapper's states may not be those of the environment inside, so its start law is not borrowed.
    weights: Any = getattr(holder, where, None)
    if isinstance(weights, dict) or not hasattr(weights, "__len__") or len(weights) != states:
        raise ModelError(
            where,
            "the start law is missing, or is not an array over the states",
            f"Pass start= to from_gym or TableModel, or set {where} beside P to {states} probabilities.",
        )
    return dict(enumerate(weights))
