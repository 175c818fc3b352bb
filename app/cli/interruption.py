"""Ctrl-C: one line, status 130, and no worker left behind."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pacmdp.cli.progress import last_words
from pacmdp.reference.long_calls import around_long_call

INTERRUPTED = 130

_SECONDS_TO_UNWIND = 3


class Interruption:
    """The first Ctrl-C unwinds the command. If a library swallows it or hangs, the process is ended soon after."""

    def __init__(self) -> None:
        self.happened = False
        self._announced = False
        self._owner = os.getpid()

    def listen(self) -> None:
        """Take over SIGINT, unless the shell has set it aside, as for a background job."""
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._unwind)
            around_long_call.set(self._ending_at_once)

    def announce(self, notes: Iterable[str] = ()) -> None:
        """Print "Interrupted.", once. `notes` say what was kept."""
        if not self._announced:
            self._announced = True
            with suppress(OSError):
                print("Interrupted.", *notes, file=sys.stderr, flush=True)

    @contextmanager
    def _ending_at_once(self) -> Iterator[None]:
        """No Python runs during the block, so SIGINT itself ends the process and the ticker prints the line."""
        if os.getpid() != self._owner:
            yield
            return
        last_words("Interrupted.")
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, self._unwind)
            last_words("")

    def _unwind(self, number: int, frame: object) -> None:
        if os.getpid() != self._owner or self.happened:  # A forked worker is ended by its parent.
            return
        self.happened = True
        if hasattr(signal, "alarm"):
            signal.signal(signal.SIGALRM, self._leave)
            signal.alarm(_SECONDS_TO_UNWIND)
        sys.unraisablehook = self._repeat
        end_workers()
        raise KeyboardInterrupt

    def _repeat(self, swallowed: "sys.UnraisableHookArgs") -> None:
        """An exception in a destructor or a callback from C goes nowhere, so interrupt again just after."""
        if swallowed.exc_type is KeyboardInterrupt and hasattr(signal, "setitimer"):
            self.happened = False
            signal.signal(signal.SIGALRM, self._unwind)
            signal.setitimer(signal.ITIMER_REAL, 0.01)

    def _leave(self, number: int, frame: object) -> None:
        self.announce()
        os._exit(INTERRUPTED)


@contextmanager
def noting_journal(journal: Path | None) -> Iterator[None]:
    """After a Ctrl-C in the block, say whether the finished runs were kept."""
    try:
        yield
    except KeyboardInterrupt as interruption:
        interruption.add_note(
            "The finished runs are kept: repeat the command to resume."
            if journal
            else "No runs were kept, as the cache folder cannot be written. --journal names another."
        )
        raise


def end_workers() -> None:
    """Stop this process's workers, whose pool would otherwise wait for their jobs."""
    import multiprocessing
    import threading

    threading.excepthook = lambda failure: None  # The pool's own thread would report the loss.
    for worker in multiprocessing.active_children():
        worker.kill()
