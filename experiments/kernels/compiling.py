"""Numba's decorator, with types that mypy can follow, and a cache that follows the code.

Numba has no public way to stamp its cache or to leave out reference counts. So pyproject.toml allows only the
releases on which these private names were tested.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from pacmdp.experiments.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache:
    """Numba's disk cache, stamped with all the code that a function uses. Numba looks only at its own file.

    Where nothing can be read or written, the function is compiled afresh.
    """

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _disk(self) -> Any:
        # Made at the first call, when all that the function names has been defined.
        disk: Any = cast(Any, FunctionCache)(self._function)
        stamp = fingerprint(self._function, self._function.__module__.partition(".")[0])
        disk._cache_file._source_stamp = (disk._cache_file._source_stamp, stamp)
        return disk

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return self._disk.load_overload(signature, context)
        except (OSError, RuntimeError):  # The second is Numba's word for having no folder to write in.
            return None
        except (ImportError, AttributeError):  # The index names a class that has since moved.
            with suppress(OSError):
                self._disk.flush()
            return None

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError, RuntimeError):
            self._disk.save_overload(signature, result)


def compiled(function: Function) -> Function:
    """Compiled on first use, and cached on disk. It releases the GIL, so a Dask worker can still answer."""
    return _compile(function, allocates=True)


def lean(function: Function) -> Function:
    """As `compiled`, for one that makes no array. Counting references to its many arguments would slow it."""
    return _compile(function, allocates=False)


def _compile(function: Function, *, allocates: bool) -> Function:
    dispatcher: Any = cast(Any, numba.njit)(nogil=True, error_model="numpy", _nrt=allocates)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """For a small helper of a step loop, where passing arrays would cost more than the work."""
    return cast(Function, numba.njit(inline="always")(function))
