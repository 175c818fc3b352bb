"""Refusing an environment whose table is not its real dynamics."""

import copy
import random
from typing import Any

from pacmdp.reference.errors import ModelError, quoted
from pacmdp.reference.exact import exact
from pacmdp.reference.models.base import Model, Outcome

TRIAL_STEPS = 2000
_TRIAL_EPISODE_STEPS = 200
_PASSIVE_WRAPPERS = frozenset(
    {
        "HumanRendering",
        "OrderEnforcing",
        "PassiveEnvChecker",
        "RecordEpisodeStatistics",
        "RecordVideo",
        "RenderCollection",
        "TimeLimit",
    }
)


def table_holder(env: Any) -> Any:
    """The outermost wrapper that has a table `P`, or else the bare environment.

    It refuses a wrapper round that which may change a step, and the one option known to act outside the table.
    """
    while env is not env.unwrapped and not hasattr(env, "P"):
        kind = type(env)
        if kind.__name__ not in _PASSIVE_WRAPPERS or not kind.__module__.startswith("gymnasium."):
            raise ModelError(
                "",
                f"the wrapper {kind.__name__} may change what a step does, and the table would not show it",
                "Pass env.unwrapped for the bare environment, or build a TableModel of the wrapped one.",
            )
        env = env.env
    if getattr(env.unwrapped, "fickle_passenger", False):
        raise ModelError(
            "",
            "a fickle passenger changes destination outside the table, from a hidden state",
            "Make it with fickle_passenger=False.",
        )
    return env


def check_steps_follow_table(holder: Any, model: Model, *, own_start: bool) -> None:
    """Walk a copy at random. That finds steps that the table rules out, though not wrong probabilities.

    own_start: the model's start law is the environment's, so `reset` must follow it too.
    """
    try:
        surprise = _first_surprise(copy.deepcopy(holder), model, own_start)
    except Exception as error:  # Whatever the environment's own code raises.
        raise ModelError(
            "",
            f"a copy of it cannot be stepped to check its table ({quoted(error, 120)})",
            "Pass a fresh environment, or give its table P to TableModel.",
        ) from None
    if surprise is not None:
        raise ModelError(
            "",
            f"its table does not describe its dynamics: {surprise}",
            "Correct the table, or build a TableModel of what it really does.",
        )


def _first_surprise(env: Any, model: Model, own_start: bool) -> str | None:
    env.unwrapped.render_mode = None
    chooser = random.Random(0)
    state = None
    for step in range(TRIAL_STEPS):
        if state is None or step % _TRIAL_EPISODE_STEPS == 0:
            state = int(env.reset(seed=step)[0])
            if own_start and state not in model.start:
                return f"reset gave state {state}, which initial_state_distrib rules out"
        action = chooser.randrange(model.actions.size)
        successor, reward, terminated, truncated, _ = env.step(action)
        seen = Outcome(exact(reward, "reward"), int(successor), bool(terminated))
        if seen not in model.outcomes(state, action):
            return (
                f"action {action} in state {state} gave state {successor}, reward {reward} "
                f"and terminated={seen.terminated}, which P rules out"
            )
        # Under a wrapper that holds the table, there may be the usual time limit.
        if truncated and env is env.unwrapped:
            return "step itself cuts episodes short, by a clock that is not in the state"
        state = None if terminated or truncated else seen.next_state
    return None
