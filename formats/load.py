"""One entry point for every source of models. A reader is imported only when it is needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.exact import Number
from pacmdp.reference.models.base import Problem

_GYM_PREFIX = "gym:"
_PRISM = (".nm", ".prism", ".jani")
_LISTS = (".csv", ".tsv")
# The options that only some sources have: their flags, those sources' suffixes, and the rule in words.
_PARTICULAR = {
    "instance": ("--instance", (".rddl",), "only an RDDL domain has instances"),
    "rewards": ("--rewards", _PRISM, "only a PRISM or JANI model has reward structures"),
    "constants": ("--const", _PRISM, "only a PRISM or JANI model has constants"),
    "minimise": ("--minimise", _PRISM + _LISTS, "only a PRISM, JANI or CSV model is read as costs"),
    "start": ("--start", _PRISM + _LISTS, "only a PRISM, JANI or CSV model leaves its start open"),
}


class ModelOptions(TypedDict):
    """The keywords of `load`, which every command passes on."""

    instance: Path | None
    normalise: bool
    rewards: str | None
    minimise: bool
    constants: dict[str, str] | None
    start: str | None


def load(
    source: str | os.PathLike[str],
    *,
    instance: str | os.PathLike[str] | None = None,
    normalise: bool = False,
    rewards: str | None = None,
    minimise: bool = False,
    constants: Mapping[str, Number | bool] | None = None,
    start: str | int | None = None,
) -> Problem:
    """The model or family in a file, behind "gym:ID", or built in under that name.

    A file is .toml, .rddl, .npz, a transition list (.csv, .tsv), PRISM (.nm, .prism) or .jani.

    instance: the instance file of an RDDL domain.
    normalise: rescale rows of arrays, lists and Gymnasium tables, and RDDL's Discrete, that miss 1 by rounding error.
    rewards: the name of a PRISM or JANI reward structure, if there are several.
    minimise: the rewards of a PRISM, JANI or CSV file are costs. The model's rewards are their negatives.
    constants: values for the constants that a PRISM or JANI file leaves open.
    start: a state of a transition list, an initial state of a PRISM or JANI model, or "uniform" over those.
    """
    problem = _read(
        os.fspath(source),
        normalise,
        instance=instance,
        rewards=rewards,
        minimise=minimise or None,
        constants=constants or None,
        start=start,
    )
    problem.sources = tuple(os.path.realpath(file) for file in (*model_files(source), instance) if file)
    return problem


def model_files(source: object) -> tuple[str, ...]:
    """The files behind a model or its name, which no output may overwrite. A built-in name has none."""
    if isinstance(source, Problem):
        return source.sources
    return (os.fspath(source),) if isinstance(source, str | os.PathLike) and Path(source).suffix else ()


def refuse_unused(options: Mapping[str, object], source: str | None, suffix: str = "") -> None:
    """Refuse an option that means nothing for this source, or with no source at all."""
    for name, (flag, suffixes, rule) in _PARTICULAR.items():
        if options[name] is not None and options[name] is not False and suffix not in suffixes:
            found = "no model is named" if source is None else f"{quoted(source)} is not one"
            raise InputError(
                flag, f"{rule}, and {found}", f"Leave it out, or name a {' or '.join(suffixes)} file."
            )


def _read(text: str, normalise: bool, **options: Any) -> Problem:
    path = Path(text)
    is_gym = text.lower().startswith(_GYM_PREFIX)
    suffix = "" if is_gym else path.suffix.lower()
    refuse_unused(options, text, suffix)
    given = {name: value for name, value in options.items() if value is not None}
    if suffix == ".rddl":
        from pacmdp.formats.rddl import read_rddl

        return read_rddl(path, Path(given["instance"]) if given else None, normalise=normalise)
    if suffix in _PRISM:
        from pacmdp.formats.prism import read_prism

        return read_prism(path, **given)
    if suffix in _LISTS:
        from pacmdp.formats.transition_list import read_transition_list

        return read_transition_list(path, normalise=normalise, **given)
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
        raise InputError(
            f"model {quoted(text, 200)}", cause, "Name a .toml, .rddl, .npz, .csv, .nm, .prism or .jani file."
        )
    return builtin(text)
