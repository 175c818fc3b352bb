"""The hook by which Jupyter and IPython display a record."""

from collections.abc import Callable
from typing import ClassVar, TypeAlias

Renderer: TypeAlias = Callable[[object], dict[str, str]]


class Displayed:
    """A record that a notebook shows as a report, in place of its fields."""

    _renderer: ClassVar[Renderer]

    @staticmethod
    def use(renderer: Renderer) -> None:
        """Set the function from a record to its text by MIME type. Reports are made in a higher layer."""
        Displayed._renderer = renderer

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        return Displayed._renderer(self)
