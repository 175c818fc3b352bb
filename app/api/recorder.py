"""A Gymnasium environment that records a trace, for code that owns its loop."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pacmdp.api.inputs import as_problem
from pacmdp.formats.files import guard_outputs
from pacmdp.formats.load import model_files
from pacmdp.reference.errors import MissingExtraError
from pacmdp.reference.models.base import acting_model

if TYPE_CHECKING:
    import gymnasium


def record_gym(env_or_model: Any, path: str | os.PathLike[str]) -> "gymnasium.Env[int, int]":
    """An environment that logs every step. The .jsonl or .csv file at `path` appears when it is closed.

    env_or_model: an environment with Discrete spaces, or any model. A model's observations and actions are
        indices, and a family is run at its actual parameter. If its states lack actions, see
        `info["action_mask"]`.
    """
    try:
        import gymnasium
    except ImportError:
        raise MissingExtraError.of("gym", "gymnasium", "record_gym") from None
    from pacmdp.formats.traces.recorder import ModelEnv, Recorder

    inner = env_or_model.unwrapped if isinstance(env_or_model, gymnasium.Env) else env_or_model
    guard_outputs(inputs=model_files(inner.model if isinstance(inner, ModelEnv) else inner), files=[path])
    if isinstance(env_or_model, gymnasium.Env):
        return Recorder(env_or_model, Path(path))
    return Recorder(ModelEnv(acting_model(as_problem(env_or_model))), Path(path))
