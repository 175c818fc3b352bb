"""A digest of some data or code, and of all the code of this package that it uses.

It follows the names in the loaded bytecode, so it needs no list of files, and it describes what really runs.
Comments, docstrings, the place of a definition and unused code do not enter it.
"""

import dataclasses
import dis
import hashlib
import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property
from numbers import Number
from types import CodeType, FunctionType, ModuleType

import numpy as np


def fingerprint(value: object, package: str = "pacmdp") -> str:
    """Functions and classes from outside `package` count only by their names."""
    digest = hashlib.sha256()
    for part in _Walk(package).parts(value):
        digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()[:24]


class _Walk:
    def __init__(self, package: str) -> None:
        self._package = package
        self._seen: dict[object, int] = {}

    def _is_ours(self, module: str | None) -> bool:
        return (module or "").partition(".")[0] == self._package

    def parts(self, value: object) -> Iterator[bytes]:
        if callable(value) and not isinstance(value, type):
            value = inspect.unwrap(value)
        if isinstance(value, type | FunctionType):
            yield value.__qualname__.encode()
            if value in self._seen:
                yield str(self._seen[value]).encode()
            elif self._is_ours(value.__module__):
                self._seen[value] = len(self._seen)
                yield from self.parts(_members(value) if isinstance(value, type) else self._uses(value))
        elif isinstance(value, np.ndarray):
            yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
        elif isinstance(value, int):
            yield hex(value).encode()  # Decimal text has a limit on its length.
        elif (
            isinstance(value, Number) and hasattr(value, "as_integer_ratio") and not isinstance(value, float)
        ):
            yield from self.parts(value.as_integer_ratio())
        elif isinstance(value, float | str | bytes | None):
            yield repr(value).encode()
        else:
            contents = _contents(value)
            yield str(len(contents)).encode()
            for each in (type(value), *contents):
                yield from self.parts(each)

    def _uses(self, function: FunctionType) -> list[object]:
        code, names = _instructions(function.__code__, function.__doc__)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        modules = [each for each in used if isinstance(each, ModuleType) and self._is_ours(each.__name__)]
        modules += map(importlib.import_module, filter(self._is_ours, _imports(function.__code__)))
        used += [vars(module)[name] for module in modules for name in names if name in vars(module)]
        # A kernel reads its arguments' fields by position, so their classes matter too.
        classes = [each for each in function.__annotations__.values() if isinstance(each, type)]
        return [code, function.__defaults__, function.__kwdefaults__, used, classes]


def _instructions(code: CodeType, docstring: str | None) -> tuple[list[object], list[str]]:
    """The bytecode with its constants and nested functions, and the names that they look up."""
    parts: list[object] = [code.co_code, code.co_names]
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner, inner_names = _instructions(constant, None)
            parts.append(inner)
            names += inner_names
        elif docstring is None or constant != docstring:
            parts.append(constant)
    return parts, names


def _imports(code: CodeType) -> Iterator[str]:
    """The modules that a function imports while it runs."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _imports(instruction.argval)


def _members(owner: type) -> list[object]:
    return [
        owner.__bases__,
        [each for each in vars(owner).items() if not each[0].startswith("__") or callable(each[1])],
    ]


def _contents(value: object) -> list[object]:
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, frozenset):
        return sorted(value, key=repr)
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, classmethod):
        return [value.__func__]
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return []
