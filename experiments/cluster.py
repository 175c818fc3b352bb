"""Batches on a Dask cluster."""

from collections.abc import Callable, Generator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from pacmdp.experiments.fingerprint import fingerprint
from pacmdp.reference.errors import InputError, MissingExtraError, quoted

Shared = TypeVar("Shared")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


def _itself(value: Shared) -> Shared:
    return value


@cache
def _code_here(classes: tuple[type, ...]) -> str:
    return fingerprint(classes)


def _with_same_code(
    work: Callable[[Shared, Batch], Result], shared: Shared, batch: Batch, code: tuple[tuple[type, ...], str]
) -> Result:
    """Checked for each batch, since a worker can join at any time."""
    classes, expected = code
    if _code_here(classes) != expected:
        raise ImportError("a worker has other code, or another version of Python")
    return work(shared, batch)


def on_cluster(
    address: str,
    work: Callable[[Shared, Batch], Result],
    shared: Shared,
    batches: Sequence[Batch],
    classes: tuple[type, ...],
) -> Generator[Result, None, None]:
    """`work(shared, batch)` for each batch, in the order in which they finish.

    A worker is refused unless its `classes`, and all the code that they use, are the same as ours.
    """
    where = f"scheduler {quoted(address)}"
    try:
        import distributed
    except ImportError:
        raise MissingExtraError.of("dask", "distributed", "--scheduler") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            where, "it cannot be reached", "Give the address that `dask scheduler` printed."
        ) from None
    with client:
        if not client.nthreads():
            raise InputError(where, "it has no workers", "Start some with `dask worker ADDRESS`.")
        # As a task, and not as scattered data, it can be made again if the worker that holds it dies.
        try:
            held = client.submit(_itself, shared, pure=False)
            checked = partial(_with_same_code, work, code=(classes, _code_here(classes)))
            futures = [client.submit(checked, held, batch, pure=False) for batch in batches]
            yield from (future.result() for future in dask.as_completed(futures, loop=client.loop))
        except InputError:
            raise
        except Exception as error:  # Other code can fail in any way, even before it can be compared.
            raise InputError(
                where,
                f"the cluster could not finish the job ({quoted(str(error), 200)})",
                "Install this version of pacmdp on every worker, and repeat the command to resume.",
            ) from None
