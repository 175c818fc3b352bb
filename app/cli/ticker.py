"""The program that prints a command's progress. It reads the latest status from each line of stdin.

A line that starts with "!" is no status: the rest of the latest one is printed at the end.

It is a process of its own: a thread would fall silent during a long call into FLINT or LLVM, and would make
forking workers unsafe. It imports only the standard library, so that it starts in milliseconds.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

_QUIET_SECONDS = 1.8
_SECONDS_BETWEEN_LINES = 5
_SECONDS_BETWEEN_REDRAWS = 0.2


def tick(command: str) -> None:
    """Print until stdin ends or gives an empty line. A terminal's line is redrawn in place, then wiped."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    started, finished, status = time.monotonic(), threading.Event(), "working"
    last_words = ""

    def listen() -> None:
        nonlocal status, last_words
        while line := sys.stdin.readline().strip():
            if line.startswith("!"):
                last_words = line[1:]
            else:
                status = line
        finished.set()

    threading.Thread(target=listen).start()
    in_place, width, pause = os.isatty(2), 0, _QUIET_SECONDS
    with suppress(OSError):  # Nobody is reading stderr.
        while not finished.wait(pause):
            text = f"{command}: {status}, {time.monotonic() - started:.0f} s"
            width = max(width, len(text))
            os.write(2, (f"{text:{width}}\r" if in_place else f"{text}\n").encode())
            pause = _SECONDS_BETWEEN_REDRAWS if in_place else _SECONDS_BETWEEN_LINES
        if in_place and width:
            os.write(2, b" " * width + b"\r")
        if last_words:
            os.write(2, f"{last_words}\n".encode())


if __name__ == "__main__":
    tick(sys.argv[1])
