"""Keeps Hypothesis's cache files out of the user's folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pacmdp.cli.interruption import end_workers
from pacmdp.formats.termination import unwinding_on_termination

_VARIABLE = "HYPOTHESIS_STORAGE_DIRECTORY"


@contextmanager
def hypothesis_scratch() -> Iterator[None]:
    """Hypothesis reads the variable once, when it first needs a file."""
    with unwinding_on_termination(end_workers), ExitStack() as cleanup:
        if _VARIABLE not in os.environ:
            os.environ[_VARIABLE] = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pacmdp-"))
            cleanup.callback(os.environ.pop, _VARIABLE)
        yield
