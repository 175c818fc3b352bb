"""Work on threads that Ctrl-C can stop."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from typing import TypeVar

Result = TypeVar("Result")

_SECONDS_BETWEEN_DELIVERIES = 0.1
_own = threading.local()


def stop_if_asked() -> None:
    """Long work calls this often. It ends the work if the caller of `on_threads` has stopped waiting."""
    if hasattr(_own, "stop") and _own.stop.is_set():
        raise CancelledError


def count_steps(steps: int) -> None:
    """Work whose single steps are slow calls this, so that the caller of `on_threads` can show progress."""
    if hasattr(_own, "steps"):
        _own.steps[threading.get_ident()] += steps


def on_threads(
    work: Callable[[int], Result],
    numbers: Iterable[int],
    workers: int,
    deliver: Callable[[dict[int, Result]], None],
    show_steps: Callable[[int], None] | None = None,
) -> None:
    """Hand each `work(number)` to `deliver`, in the calling thread. An interruption loses no finished one.

    show_steps: is told the total of `count_steps`, once there is any.
    """
    waiting, stop = deque(numbers), threading.Event()
    finished: deque[tuple[int, Result]] = deque()
    errors: list[BaseException] = []
    steps = Counter[int]()

    def serve() -> None:
        _own.stop, _own.steps = stop, steps
        while not stop.is_set():
            try:
                number = waiting.popleft()
            except IndexError:
                return
            try:
                finished.append((number, work(number)))
            except BaseException as error:
                errors.append(error)
                stop.set()

    def hand_over() -> None:
        if finished:
            deliver(dict(finished.popleft() for _ in range(len(finished))))
        if show_steps and steps:
            show_steps(sum(list(steps.values())))

    # Daemons, so that the program can exit while one is still compiling or solving exactly.
    threads = [threading.Thread(target=serve, daemon=True) for _ in range(min(workers, len(waiting)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(_SECONDS_BETWEEN_DELIVERIES)
                hand_over()
    finally:
        stop.set()
        hand_over()
    if errors:
        raise errors[0]
