"""A model as a Gymnasium environment, and a wrapper that logs any environment's steps. Needs the gym extra."""

import operator
import random
from contextlib import ExitStack
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from pacmdp.formats.traces.writer import Shape, StepWriter, trace_writer
from pacmdp.reference.environment import Environment, step_of
from pacmdp.reference.errors import InputError, LimitError, ModelError, quoted
from pacmdp.reference.exact import exact
from pacmdp.reference.models.base import Model
from pacmdp.reference.planning.available import available_flags
from pacmdp.reference.step import Step
from pacmdp.reference.variables import Space

Info = dict[str, Any]

MAX_DISCRETE = 2**63 - 1


class ModelEnv(gymnasium.Env[int, int]):
    """Samples `model` exactly. Rewards are floats; `info["coupling"]` has any coupling values, by name.

    Where states lack actions, `info["action_mask"]` flags those that the new state has, as in Gymnasium's Taxi.
    """

    def __init__(self, model: Model) -> None:
        if max(model.states.size, model.actions.size) > MAX_DISCRETE:
            raise LimitError(
                model.name, "its indices do not fit Gymnasium's 64-bit Discrete", "Write the trace yourself."
            )
        self.model = model
        self.observation_space = Discrete(model.states.size)  # type: ignore[assignment]
        self.action_space = Discrete(model.actions.size)  # type: ignore[assignment]
        self.last_step: Step | None = None
        self._generator = random.Random()
        self._world = Environment(model, self._generator)
        self._state: int | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        super().reset(seed=seed)
        if seed is not None:
            self._generator.seed(seed)
        self._state = self._world.reset()
        return self._state, self._mask_info(self._state)

    def step(self, action: int) -> tuple[int, float, bool, bool, Info]:
        if self._state is None:
            raise ResetNeeded("Call reset() before the first step, and after an episode ends.")
        action = _index(action, self.model.actions.size, "action")
        self.model.check_available(self._state, action)
        step = self.last_step = step_of(self._state, action, self._world.step(self._state, action))
        self._state = None if step.terminated else step.next_state
        coupling = self.model.coupling
        info = {"coupling": coupling.assignment(step.coupling)} if coupling.variables else {}
        return (
            step.next_state,
            float(step.reward),
            step.terminated,
            False,
            info | self._mask_info(step.next_state),
        )

    def _mask_info(self, state: int) -> dict[str, NDArray[np.int8]]:
        if not self.model.restricts_actions:
            return {}
        return {"action_mask": available_flags(self.model, [state])[0].astype(np.int8)}


class _Indices:
    """All that a trace needs to know of an environment that is not ours."""

    is_flat = can_terminate = True
    coupling = Space()

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.states = Space.indices("state", _size(env.observation_space, "observation_space"))
        self.actions = Space.indices("action", _size(env.action_space, "action_space"))


class Recorder(gymnasium.Wrapper[int, int, int, int]):
    """Each step is held back until the next, because a reset in between makes it a truncated one."""

    def __init__(self, env: gymnasium.Env[Any, Any], path: Path) -> None:
        super().__init__(env)
        self._shape: Shape = env.model if isinstance(env, ModelEnv) else _Indices(env)
        self._file = ExitStack()
        self._write = self._file.enter_context(trace_writer(path, StepWriter(self._shape, may_truncate=True)))
        self._state: int | None = None
        self._held: Step | None = None
        self._closed = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        if self._held and not self._held.terminated:
            self._held = self._held._replace(truncated=True)
        self._state = _index(observation, self._shape.states.size, "observation")
        return observation, info

    def step(self, action: int) -> tuple[int, SupportsFloat, bool, bool, Info]:
        if self._closed:
            raise InputError("record_gym", "the trace is closed", "Make a new recorder for a new run.")
        if self._state is None:
            raise ResetNeeded("Call reset() before the first step.")
        taken = _index(action, self._shape.actions.size, "action")
        observation, reward, terminated, truncated, info = self.env.step(action)
        state, self._state = self._state, _index(observation, self._shape.states.size, "observation")
        self._flush()
        self._held = (
            self.env.last_step
            if isinstance(self.env, ModelEnv)
            else Step(state, taken, exact(reward, "reward"), self._state, bool(terminated), bool(truncated))
        )
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._closed = True
        with self._file:
            self._flush()
        super().close()

    def _flush(self) -> None:
        held, self._held = self._held, None
        if held:
            self._write(held)


def _size(space: object, where: str) -> int:
    if not isinstance(space, Discrete) or space.start != 0:
        raise ModelError(where, f"it is {quoted(space)}", "Use Discrete(n), which counts from 0.")
    return int(space.n)


def _index(value: Any, size: int, where: str) -> int:
    try:
        index = operator.index(value)
    except TypeError:
        index = -1
    if not 0 <= index < size:
        raise InputError(where, f"{quoted(value)} is not an index", f"Use an integer from 0 to {size - 1}.")
    return index
