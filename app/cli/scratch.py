"""Keeps Hypothesis's cache files out of the user's folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from pacmdp.cli.interruption import end_workers
from pacmdp.formats.termination import unwinding_on_termination

_VARIABLE = "HYPOTHESIS_STORAGE_DIRECTORY"


@contextmanager
def hypothesis_scratch() -> Iterator[None]:
    """Hypothesis reads the variable once, when it first needs a file."""
    if _VARIABLE in os.environ:
        with unwinding_on_termination(end_workers):
            yield
        return
    with unwinding_on_termination(end_workers), tempfile.TemporaryDirectory(prefix="pacmdp-") as folder:
        os.environ[_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[_VARIABLE]
