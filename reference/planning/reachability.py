"""The one walk that finds reachable states."""

from collections.abc import Callable, Iterable


def reachable(
    roots: Iterable[int],
    successors: Callable[[int], Iterable[int]],
    check: Callable[[int], None] | None = None,
) -> list[int]:
    """`roots` and all that they lead to, in rising order. `successors` is called once for each of them.

    `check` is told how many have been found before each such call and at the end, so it can refuse a large model.
    """
    found = set(roots)
    waiting = list(found)
    while True:
        if check:
            check(len(found))
        if not waiting:
            return sorted(found)
        new = set(successors(waiting.pop())) - found
        found |= new
        waiting += new
