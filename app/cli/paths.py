"""Sends every path on a command line through the guard, before the command starts."""

from collections.abc import Callable
from enum import Enum, auto
from functools import wraps
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pacmdp.formats.files import guard_outputs
from pacmdp.formats.load import model_files


class Role(Enum):
    """What a command does with a path. It goes in the option's `Annotated`, after the `Option`."""

    MODEL = auto()
    INPUT = auto()
    OUTPUT = auto()
    PLOT = auto()
    OUTPUT_FOLDER = auto()


def path_roles(command: Callable[..., None]) -> dict[str, Role]:
    """The role of each path option. A command that leaves one out cannot be registered."""
    roles = {}
    for name, hint in get_type_hints(command, include_extras=True).items():
        if role := next((each for each in get_args(hint) if isinstance(each, Role)), None):
            roles[name] = role
        elif _holds_path(hint):
            raise TypeError(f"the path option {name} of {command.__name__} needs a Role")
    return roles


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, which now first refuses outputs that would lose a file or cannot be written."""
    roles = path_roles(command)

    @wraps(command)
    def run(**options: Any) -> None:
        def given(*wanted: Role) -> list[Any]:
            values = (options[name] for name, role in roles.items() if role in wanted and options[name])
            return [each for value in values for each in (value if isinstance(value, list) else [value])]

        guard_outputs(
            inputs=[
                *given(Role.INPUT),
                *(file for model in given(Role.MODEL) for file in model_files(model)),
            ],
            files=given(Role.OUTPUT, Role.PLOT),
            folders=given(Role.OUTPUT_FOLDER),
        )
        for plot in given(Role.PLOT):
            from pacmdp.render.plots import check_plot_path

            check_plot_path(plot)
        command(**options)

    return run


def _holds_path(hint: object) -> bool:
    return hint is Path or any(map(_holds_path, get_args(hint)))
