"""A one-line check for a test suite."""

import tempfile
from collections.abc import Sequence
from typing import Any

from pacmdp.api.check import Factory, check
from pacmdp.conformance.result import CheckResult
from pacmdp.render.check import check_text


def assert_conforms(subject: Factory | str | Sequence[str], algorithm: str, **options: Any) -> CheckResult:
    """Probe an agent factory or a command, and raise `AssertionError` with the report unless it passes.

    The options are `check`'s. A failure is saved under the system's temporary folder, unless `save` is given.
    """
    __tracebackhide__ = True
    options["agent" if callable(subject) else "command"] = subject
    options.setdefault("save", tempfile.gettempdir())
    result = check(algorithm=algorithm, **options)
    if not result.passed:
        raise AssertionError(check_text(result))
    return result
