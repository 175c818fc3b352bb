"""One entry point for every source of models. A reader is imported only when it is needed."""

import os
from pathlib import Path
from typing import TypedDict

from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.models.base import Problem

_GYM_PREFIX = "gym:"


class ModelOptions(TypedDict):
    """The keywords of `load`, which every command passes on."""

    instance: Path | None
    normalise: bool


def load(
    source: str | os.PathLike[str],
    *,
    instance: str | os.PathLike[str] | None = None,
    normalise: bool = False,
) -> Problem:
    """The model or family in a .toml, .npz or .rddl file, behind "gym:ID", or built in under that name.

    instance: the instance file of an RDDL domain.
    normalise: rescale the rows of an array or a Gymnasium table that miss 1 by rounding error.
    """
    problem = _read(os.fspath(source), instance, normalise)
    problem.sources = tuple(os.path.realpath(file) for file in (*model_files(source), instance) if file)
    return problem


def model_files(source: object) -> tuple[str, ...]:
    """The files behind a model or its name, which no output may overwrite. A built-in name has none."""
    if isinstance(source, Problem):
        return source.sources
    return (os.fspath(source),) if isinstance(source, str | os.PathLike) and Path(source).suffix else ()


def _read(text: str, instance: str | os.PathLike[str] | None, normalise: bool) -> Problem:
    path = Path(text)
    is_gym = text.lower().startswith(_GYM_PREFIX)
    suffix = "" if is_gym else path.suffix.lower()
    if suffix == ".rddl":
        from pacmdp.formats.rddl import read_rddl

        return read_rddl(path, None if instance is None else Path(instance))
    if instance is not None:
        raise InputError(
            "--instance",
            f"only an RDDL domain has instances, and {quoted(text)} is not a .rddl file",
            "Leave it out, or name the domain's file as the model.",
        )
    if is_gym:
        from pacmdp.formats.gym import from_gym

        return from_gym(text[len(_GYM_PREFIX) :], normalise=normalise)
    if suffix == ".toml":
        from pacmdp.formats.toml import read_toml

        return read_toml(path)
    if suffix == ".npz":
        from pacmdp.formats.arrays import read_npz

        return read_npz(path, normalise=normalise)
    return _builtin(text)


def _builtin(text: str) -> Problem:
    from pacmdp.reference.models.builtin import BUILTINS, builtin

    path = Path(text)
    if text.lower().partition(":")[0] not in BUILTINS and (path.suffix or path.name != text):
        cause = f"the suffix {quoted(path.suffix)} is not known" if path.suffix else "it has no suffix"
        raise InputError(f"model {quoted(text, 200)}", cause, "Name a .toml, .npz or .rddl file.")
    return builtin(text)
