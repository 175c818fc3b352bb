"""A program in any language as a live subject, over its stdin and stdout. It can neither block nor outlive us."""

import json
import os
import re
import selectors
import shlex
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self

from pacmdp.conformance.case import CheckCase
from pacmdp.conformance.live.messages import Message, act_message, init_message, observe_message
from pacmdp.conformance.live.subject import LiveSubject, Reply, ReplyReader, SubjectFailure
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.step import Step

MAX_LINE_BYTES = 2**20
KEPT_STDERR_BYTES = 2000
_CHUNK_BYTES = 2**16
# A grandchild can hold the pipes open after the child has gone, so the child is polled too.
_POLL_SECONDS = 0.05


class LineTooLongError(Exception):
    """The child wrote more than `MAX_LINE_BYTES` that could not be used."""


class Child:
    """The program `arguments`, in a process group of its own.

    `write` and `read_line` raise `TimeoutError` at their deadline, which is on the monotonic clock,
    and `EOFError` if the child has gone.
    """

    def __init__(self, arguments: Sequence[str]) -> None:
        self.unread = bytearray()
        self._stderr = b""
        self._selector = selectors.PollSelector()
        pipe = subprocess.PIPE
        self._process = process = subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
        )
        assert process.stdin and process.stdout and process.stderr
        self._pipes = process.stdin, process.stdout, process.stderr
        self._input, self._output, self._errors = (each.fileno() for each in self._pipes)
        os.set_blocking(self._input, False)
        self._selector.register(self._output, selectors.EVENT_READ)
        self._selector.register(self._errors, selectors.EVENT_READ)

    @property
    def stderr(self) -> str:
        """The end of what it has logged, without characters that would command a terminal."""
        text = self._stderr.decode(errors="replace").replace("\r\n", "\n").strip()
        return "".join(each if each.isprintable() or each in "\n\t" else "?" for each in text)

    def write(self, data: bytes, deadline: float) -> None:
        """Send all of `data`, reading meanwhile so that a talkative child cannot block."""
        left = memoryview(data)
        while left:
            try:
                left = left[os.write(self._input, left) :]
            except BrokenPipeError:
                raise EOFError from None
            except BlockingIOError:
                self._selector.register(self._input, selectors.EVENT_WRITE)
                try:
                    self._wait(deadline)
                finally:
                    self._selector.unregister(self._input)

    def read_line(self, deadline: float) -> bytes:
        """The next line that is not blank."""
        while True:
            line, newline, rest = self.unread.lstrip().partition(b"\n")
            if newline:
                self.unread = rest
                return bytes(line)
            if self._output not in self._selector.get_map():
                raise EOFError
            self._wait(deadline)

    def stop(self, grace: float) -> int | None:
        """End the input, and after at most `grace` seconds the whole group. The status, if it left by itself."""
        try:
            self._pipes[0].close()
            deadline = time.monotonic() + grace
            while self._process.poll() is None and time.monotonic() < deadline:
                self.unread.clear()
                self._collect(0.002)
            return self._process.poll()
        finally:
            # macOS refuses to signal a group that holds only zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._collect(0)
            for pipe in self._pipes:
                pipe.close()

    def _wait(self, deadline: float) -> None:
        left = deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        had_gone = self._process.poll() is not None
        if not self._collect(min(left, _POLL_SECONDS)) and had_gone:
            raise EOFError
        if len(self.unread) > MAX_LINE_BYTES:
            raise LineTooLongError

    def _collect(self, seconds: float) -> bool:
        """Take in what is ready within `seconds`, and say whether anything was."""
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if key.fd == self._input:
                continue
            data = os.read(key.fd, _CHUNK_BYTES)
            if not data:
                self._selector.unregister(key.fd)
            elif key.fd == self._output:
                self.unread += data
            else:
                self._stderr = (self._stderr + data)[-KEPT_STDERR_BYTES:]
        return bool(ready)


# How long a program may take to leave once its input has ended.
GRACE_SECONDS = 1.0
_LIKE_A_REPLY = re.compile(rb'[\d.]+\s*$|\{.*"action"', re.MULTILINE)
_ONLY_REPLIES = "Write one line to stdout for each act and nothing else; log to stderr"


class ProgramSubject(LiveSubject):
    """Use it in a `with` block. `timeout` is in seconds, for each message with its reply.

    A failure ends the program, and the next `start` runs it again.
    """

    _replies: ReplyReader
    _exact: bool

    def __init__(self, command: str | Sequence[str], timeout: float) -> None:
        if not timeout > 0:
            raise InputError("timeout", f"{timeout} is not allowed", "Give a number of seconds above 0.")
        self._arguments = _split(command)
        self._timeout = timeout
        self._child: Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._stop(GRACE_SECONDS if error_type is None else 0)

    def start(self, case: CheckCase) -> None:
        message = init_message(case)
        self._replies, self._exact = ReplyReader(case), case.allowance.exact
        if self._child is None:
            self._child = _launch(self._arguments)
        self._tell(message)

    def act(self, state: int) -> Reply:
        hint = "Flush stdout after each reply, and end the reply with a newline"
        with self._exchange("did not reply to act", hint) as (child, deadline):
            child.write(_line(act_message(state)), deadline)
            reply = self._replies.read(_parse(child.read_line(deadline)))
            _refuse_unasked(child)
            return reply

    def observe(self, step: Step) -> None:
        self._tell(observe_message(step, self._exact))

    def _tell(self, message: Message) -> None:
        with self._exchange("did not read its input", "Read stdin a line at a time") as (child, deadline):
            child.write(_line(message), deadline)
            _refuse_unasked(child)

    @contextmanager
    def _exchange(self, lateness: str, hint: str) -> Iterator[tuple[Child, float]]:
        """The child with a deadline. Whatever goes wrong inside ends it, and becomes a `SubjectFailure`."""
        child = self._child
        assert child is not None, "start comes first, and again after a failure"
        out_of_step = False
        try:
            yield child, time.monotonic() + self._timeout
            return
        except EOFError:
            kind, message = "crash", _departure(self._stop(GRACE_SECONDS))
        except TimeoutError:
            kind, message = "timeout", f"the program {lateness} within {self._timeout:g} s. {hint}"
        except LineTooLongError:
            kind = "bad-reply"
            message = f"the program wrote over {MAX_LINE_BYTES:,} bytes without a reply. {_ONLY_REPLIES}"
        except SubjectFailure as failure:
            kind, message, out_of_step = failure.kind, failure.message, failure.out_of_step
        self._stop(0)
        raise SubjectFailure(kind, message, child.stderr, out_of_step=out_of_step)

    def _stop(self, grace: float) -> int | None:
        child, self._child = self._child, None
        return None if child is None else child.stop(grace)


def _split(command: str | Sequence[str]) -> list[str]:
    try:
        arguments = shlex.split(command) if isinstance(command, str) else [str(each) for each in command]
    except ValueError as error:
        raise InputError("command", str(error).lower(), "Quote it as you would in a shell.") from None
    if not arguments:
        raise InputError("command", "it is empty", "Give the program to run, such as 'node agent.js'.")
    return arguments


def _launch(arguments: Sequence[str]) -> Child:
    if os.name != "posix":
        raise InputError("command", "running a program needs Linux or macOS", "Use WSL, or check a trace.")
    try:
        return Child(arguments)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        raise InputError(
            "command",
            f"{quoted(arguments[0])} cannot be started ({reason.lower()})",
            "Name an executable, such as './agent' or 'python agent.py'. No shell is used.",
        ) from None


def _line(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _parse(line: bytes) -> object:
    text = line.decode("utf-8-sig", errors="replace").strip()
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise SubjectFailure("bad-reply", f"the reply {quoted(text)} is not JSON. {_ONLY_REPLIES}") from None


def _refuse_unasked(child: Child) -> None:
    """Refuse output that was not asked for. It would be read as the next reply, and the algorithm blamed."""
    if spare := child.unread.strip():
        text = quoted(spare.decode(errors="replace"))
        message = f"the program also wrote {text}. {_ONLY_REPLIES}"
        raise SubjectFailure("bad-reply", message, out_of_step=_LIKE_A_REPLY.match(spare) is not None)


def _departure(status: int | None) -> str:
    # A program that only closed a pipe may well exit with 0 once we end its input.
    if not status:
        return "the program quit or closed a pipe before its input ended. Keep reading: one process serves many inits"
    if status < 0:
        return f"the program was ended by signal {-status}"
    return f"the program exited with status {status}"
