"""Progress on stderr. Every command shows its time after two seconds, and one that can count adds its count."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

_ticker: "subprocess.Popen[bytes] | None" = None


@contextmanager
def showing_progress(command: str) -> Iterator[None]:
    """Show progress until the block ends or begins to print its report."""
    global _ticker
    program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("ticker.py")), command]
    with suppress(OSError):  # The work matters more than its progress.
        _ticker = subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0)
    try:
        with redirect_stdout(_Report(sys.stdout)):
            yield
    finally:
        end_progress()


def end_progress() -> None:
    """Leave the screen clear for what is printed next."""
    global _ticker
    _show("")
    ticker, _ticker = _ticker, None
    if ticker:
        ticker.communicate()


@contextmanager
def counted_progress(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """A function to call with the amount done so far, and with the total if that is only known later."""

    def report(done: int, total: int | None = total) -> None:
        _show(f"{label} {done:,}" + (f" of {total:,} ({100 * done // total}%)" if total else ""))

    yield report
    _show("finishing")


def last_words(text: str) -> None:
    """Have the ticker print `text` if this process is killed. An empty text cancels that."""
    _show(f"!{text}")


def _show(status: str) -> None:
    if _ticker and _ticker.stdin:
        with suppress(OSError):
            _ticker.stdin.write(f"{status}\n".encode())


class _Report:
    """Stands in for stdout, and ends the progress before anything is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if text:
            end_progress()
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
