"""Reading a user's file within a size limit, guarding outputs, and writing one whole or not at all."""

import errno
import io
import os
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from pacmdp.formats.termination import unwinding_on_termination
from pacmdp.reference.errors import InputError, LimitError

PathName: TypeAlias = str | os.PathLike[str]

_OPEN_FILES = Path("/dev/fd")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to open or decode `path` into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(str(path), f"it cannot be read ({error.strerror})", "Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "it is not UTF-8 text", "Save it as UTF-8.") from None


def read_text(path: Path, *, max_characters: int) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        text = file.read(max_characters + 1)
    if len(text) > max_characters:
        raise LimitError(str(path), f"it has more than {max_characters:,} characters", "Use a smaller file.")
    return text


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into an `InputError`. A reader that has left a pipe is no such failure."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            str(path), f"it cannot be written ({error.strerror})", "Name a place that you can write to."
        ) from None


def guard_outputs(
    *,
    inputs: Iterable[PathName | None] = (),
    files: Iterable[PathName | None] = (),
    folders: Iterable[PathName | None] = (),
) -> None:
    """Refuse an output that is an input or another output, under any name, or that cannot be written.

    Call it before any work. It changes nothing, and skips each None. `folders` need not exist yet.
    """
    taken = {}
    for path in _paths(inputs):
        with suppress(OSError):  # Its reader will say what is wrong.
            taken[_identity(path)] = f"the input {path}"
    to_be_made = set()
    for path in _paths(folders):
        with writing(path):
            _claim(path, taken)
            place = _resolved(path)
            missing = [each for each in (place, *place.parents) if not each.exists()]
            _try_folder(missing[-1].parent if missing else place)
            to_be_made.update(missing)
    for path in _paths(files):
        with writing(path):
            _claim(path, taken)
            if _resolved(path) in to_be_made:
                raise InputError(str(path), "another output needs it as a folder", "Name another file.")
            if _resolved(path).parent not in to_be_made:
                _try_file(path)


def can_write_in(folder: Path) -> bool:
    """Whether files can be made in `folder`, once it has been made itself."""
    try:
        guard_outputs(folders=[folder])
    except InputError:
        return False
    return True


def make_folder(path: Path) -> None:
    """Make `path` and any folders above it."""
    with writing(path):
        _resolved(path).mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file, whose contents become those of `path` only if the block succeeds.

    A link is followed, a file keeps its mode, and a pipe or a device is written to.
    """
    with writing(path), unwinding_on_termination():
        _try_file(path)
        with _poured_into(path) if _is_stream(path) else _renamed_to(_resolved(path)) as scratch:
            yield scratch


@contextmanager
def spooling(path: Path) -> Iterator[TextIO]:
    """`replacing`, for text that takes long to make. It gathers in a nameless file, which no kill leaves behind."""
    with writing(path):
        _try_file(path)
        if _is_stream(path):
            with _open_stream(path) as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
                yield text
            return
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=_resolved(path).parent) as spool:
            yield spool
            spool.seek(0)
            with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
                shutil.copyfileobj(spool, file)


def _paths(names: Iterable[PathName | None]) -> list[Path]:
    return [Path(name) for name in names if name is not None]


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises a RuntimeError at a loop of links.


def _identity(path: Path) -> object:
    """Equal for two names of one file, whether or not it exists yet."""
    place = _resolved(path)
    for name in (path, place):
        with suppress(FileNotFoundError):
            found = name.stat()
            return found.st_dev, found.st_ino
    ignores_case = sys.platform in ("darwin", "win32")
    if place == place.parent:
        return place
    return _identity(place.parent), place.name.casefold() if ignores_case else place.name


def _claim(path: Path, taken: dict[object, str]) -> None:
    if path.is_char_device():  # A terminal or /dev/null holds nothing to lose.
        return
    if (identity := _identity(path)) in taken:
        raise InputError(str(path), f"it would overwrite {taken[identity]}", "Give it another name.")
    taken[identity] = f"the other output {path}"


def _try_folder(folder: Path) -> None:
    tempfile.TemporaryFile(dir=folder).close()


def _try_file(path: Path) -> None:
    if path.is_dir():
        raise InputError(str(path), "it cannot be written, as it is a folder", "Name a file.")
    if path.is_socket() and _descriptor(path) is None:
        raise InputError(str(path), "it cannot be written, as it is a socket", "Name a file.")
    if path.exists() and _descriptor(path) is None and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    if _is_stream(path):
        return
    if not path.parent.is_dir() or not _resolved(path).parent.is_dir():
        raise InputError(
            str(path), "it cannot be written, as its folder does not exist", "Make the folder first."
        )
    _try_folder(_resolved(path).parent)


def _descriptor(path: Path) -> int | None:
    """The open descriptor that `path` names, as /dev/stdout does even when the shell has sent it to a file."""
    named = (
        [int(path.name)] if path.name.isdecimal() and _resolved(path.parent) == _resolved(_OPEN_FILES) else []
    )
    for descriptor in (*named, 1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _is_stream(path: Path) -> bool:
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


def _open_stream(path: Path) -> BinaryIO:
    # Opening a descriptor's name afresh would empty the file behind it.
    descriptor = _descriptor(path)
    return path.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def _poured_into(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pacmdp-") as folder:
        scratch = Path(folder, path.name)
        scratch.touch()
        yield scratch
        with scratch.open("rb") as source, _open_stream(path) as stream:
            shutil.copyfileobj(source, stream)


@contextmanager
def _renamed_to(target: Path) -> Iterator[Path]:
    scratch = target.parent / f".{uuid.uuid4().hex}{target.suffix[:8]}"
    old = target.stat() if target.exists() else None
    try:
        scratch.touch(0o600 if old else 0o666)
        yield scratch
        if old:
            if hasattr(os, "chown"):
                with suppress(OSError):  # Only root may give a file away.
                    os.chown(scratch, old.st_uid, old.st_gid)
            scratch.chmod(stat.S_IMODE(old.st_mode))
        scratch.replace(target)
    finally:
        if os.path.lexists(scratch):
            scratch.unlink()
