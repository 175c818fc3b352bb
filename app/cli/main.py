"""The `pacmdp` command: how it starts, and every way in which it ends."""

import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from pacmdp.cli.interruption import INTERRUPTED, Interruption
from pacmdp.cli.progress import showing_progress
from pacmdp.reference.errors import InputError

# A command itself gives 0, 1 for a failed check, or 3 for an inconclusive one.
BAD_INPUT = 2
INTERNAL_FAILURE = 70
CLOSED_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit. Given `arguments`, it leaves the process's signals and streams alone."""
    interruption, owns_process = Interruption(), arguments is None
    try:
        if owns_process:
            interruption.listen()
            _prepare_streams()
        with showing_progress("pacmdp") if owns_process else nullcontext():
            # Imported here, so that an early Ctrl-C or a broken install ends as cleanly as a later one.
            from pacmdp.cli.commands import run_command

            status = run_command(arguments)
        sys.stdout.flush()
    except BaseException as error:
        # Compiled libraries turn a KeyboardInterrupt into errors of their own.
        if interruption.happened or isinstance(error, KeyboardInterrupt):
            status = INTERRUPTED
            interruption.announce(getattr(error, "__notes__", ()))
        else:
            status = _report(error)
    if owns_process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _drop_unwritable_output()
    sys.exit(status)


def _report(error: BaseException) -> int:
    """Say in one line what went wrong, and return the exit status."""
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, InputError | OSError):  # Such as a full disk behind stdout.
        status, message = BAD_INPUT, f"error: {error}"
    elif isinstance(error, MemoryError):
        status, message = BAD_INPUT, "error: memory ran out. Use a smaller model or fewer workers."
    else:
        place = traceback.extract_tb(error.__traceback__)[-1]
        status, message = (
            INTERNAL_FAILURE,
            f"internal error: {type(error).__name__}: {error} ({Path(place.filename).name}:{place.lineno}). "
            "This is no verdict. Please report it; PYTHONDEVMODE=1 shows the details.",
        )
    from pacmdp.render.text import printable

    with suppress(OSError):
        if sys.flags.dev_mode:
            traceback.print_exception(error)
        print(f"pacmdp: {printable(message)}", file=sys.stderr)
    return status


def _prepare_streams() -> None:
    """A character that the terminal lacks is spelt out, and a closed stream takes anything."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Python would try again as it exits, complain, and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
