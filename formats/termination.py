"""Letting `finally` clauses run when the process is told to end."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding_on_termination(before: Callable[[], None] | None = None) -> Iterator[None]:
    """SIGTERM or SIGHUP calls `before`, unwinds the block, and then ends the process as it would have.

    A program's own handlers are left alone. Python sees a signal only between calls into compiled code, so
    keep this to blocks that have something to clear up.
    """
    owner, received = os.getpid(), list[int]()

    def end(number: int) -> None:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def unwind(number: int, frame: object) -> None:
        if os.getpid() != owner:  # A forked worker, which owns none of the files.
            end(number)
        if not received:
            received.append(number)
            if before:
                before()
            raise KeyboardInterrupt  # Libraries let this one through.

    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [number for number in _SIGNALS if in_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            end(received[0])
