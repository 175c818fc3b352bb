"""A hook around the compiled calls that can take minutes, during which Python cannot act on Ctrl-C."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

# The command line sets it. A library must leave its caller's signals alone, so by default it does nothing.
around_long_call: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "around_long_call", default=nullcontext
)
