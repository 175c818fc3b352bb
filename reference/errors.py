"""The errors that a user can cause. Each says where, what is wrong and what to do."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input, and the root of every expected error."""

    def __init__(self, where: str, cause: str, fix: str) -> None:
        super().__init__(where, cause, fix)
        self.where = where
        self.cause = cause
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}. {self.fix}"


class ModelError(InputError):
    """The model is malformed, or lacks something that the job needs."""


class LimitError(InputError):
    """The input is past a stated limit on size, nesting or work."""


class TooLargeError(LimitError):
    """A model has too many states or transitions to list, or to solve exactly."""


class MissingExtraError(InputError):
    """An optional dependency is not installed."""

    @classmethod
    def of(cls, extra: str, package: str, where: str) -> "MissingExtraError":
        """The error for the extra `extra`, which would install `package`."""
        return cls(
            where,
            f"this needs the '{extra}' extra, and {package} is not installed",
            f"Run pip install '.[{extra}]' in a clone of pacmdp.",
        )


class ImpossibleObservationError(InputError):
    """An observation has probability 0 under every hypothesis that is left."""


class NoGuaranteeError(InputError):
    """A condition of the theorem fails, so no number would mean anything."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as a file name, in front of the location of any error raised inside."""
    try:
        yield
    except InputError as error:
        error.where = f"{place}: {error.where}" if error.where else place
        error.args = (error.where, error.cause, error.fix)
        raise


def quoted(value: object, width: int = 60) -> str:
    """A user's value for a message: on one line, without control characters, and short."""
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for a misspelt name: the nearest known one, or else the first few."""
    names = list(known)
    by_lowercase = {name.lower(): name for name in names}
    if nearest := difflib.get_close_matches(word.lower(), by_lowercase, n=1):
        return f"Did you mean {quoted(by_lowercase[nearest[0]])}?"
    if not names:
        return "Remove it."
    more = ", ..." if len(names) > 12 else "."
    return "Use one of " + ", ".join(quoted(name) for name in names[:12]) + more
