"""A digest of all the code of this package that a check can run.

It follows names from definition to definition through the syntax trees, imports inside functions included. A class
counts whole, since any of its methods may be called. Comments, docstrings, layout and definitions that no name
leads to do not enter the digest, and nor does the version of Python, as it would through bytecode.
"""

import ast
import dataclasses
import hashlib
import json
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, partial
from importlib.util import find_spec, resolve_name
from inspect import unwrap
from pathlib import Path
from types import FunctionType

# These only wrap what they decorate. Any other decorator may register it somewhere, and so have it run unnamed.
_WRAPPERS = {"cache", "lru_cache", "dataclass", "composite", "contextmanager", "njit", "total_ordering"}
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def digest(*values: object, package: str = "pacmdp") -> str:
    """Of `values`, which hold plain data, functions and classes, and of the code in `package` that they reach."""
    reach = Reach(package)
    data = reach.describe(values)
    return hashlib.sha256(json.dumps([data, sorted(reach.code)]).encode()).hexdigest()


class Reach:
    """One walk. `found` has each piece of syntax reached, with its module, and `code` what the digest reads of it."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._names: set[tuple[str, str | None]] = set()
        self.found: set[tuple[str, ast.AST]] = set()
        self.code: set[str] = set()

    def describe(self, value: object) -> object:
        """`value` as JSON data. The code that it holds is followed."""
        if isinstance(value, str | int | Fraction | None):
            return repr(value)
        if isinstance(value, tuple | list):
            return [self.describe(each) for each in value]
        if isinstance(value, Mapping):
            return self.describe(list(value.items()))
        if isinstance(value, partial):
            return self.describe([value.func, value.args, value.keywords])
        if isinstance(value, type):
            self._follow(value.__module__, value.__qualname__.partition(".")[0])
            return [value.__module__, value.__qualname__]
        if dataclasses.is_dataclass(value):
            return self.describe(
                [type(value), *(getattr(value, own.name) for own in dataclasses.fields(value))]
            )
        if callable(value) and isinstance(function := unwrap(value), FunctionType):
            return self._function(function)
        raise TypeError(f"A recorded check cannot hold {value!r}, whose code cannot be followed.")

    def _function(self, function: FunctionType) -> object:
        module, outermost = function.__module__, function.__qualname__.partition(".")[0]
        written = []
        if outermost == "<lambda>" and self._is_ours(module):
            # The statement around it is often a whole list of claims, most of them unrelated.
            line = function.__code__.co_firstlineno
            for node in ast.walk(_parsed(module)):
                if isinstance(node, ast.Lambda) and node.lineno == line:
                    self._include(module, node)
                    written.append(_plain(node))
        else:
            self._follow(module, outermost)
        held = [cell.cell_contents for cell in function.__closure__ or ()]
        return [module, function.__qualname__, written, self.describe([held, function.__defaults__])]

    def _is_ours(self, module: str) -> bool:
        return module.startswith(f"{self._package}.") and _source(module) is not None

    def _follow(self, module: str, name: str | None) -> None:
        """Include what `name` means in `module`. None stands for every name."""
        if (module, name) in self._names or not self._is_ours(module):
            return
        self._names.add((module, name))
        self._follow(module.rpartition(".")[0], "")  # Importing it runs its package first.
        for statement, names in _statements(module):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                continue
            if name is None or name in names or not names or "__getattr__" in names:
                self._include(module, statement)
        for alias, origin, original in _imports(module, _parsed(module), nested=False):
            if name in (None, alias):
                self.code.add(f"{module}: {alias} is {origin} {original}")
                self._follow_import(origin, original, None)

    def _follow_import(self, origin: str, name: str | None, attribute: str | None) -> None:
        if name is None or self._is_ours(f"{origin}.{name}"):
            self._follow(f"{origin}.{name}" if name else origin, attribute)
        else:
            self._follow(origin, name)

    def _include(self, module: str, node: ast.AST) -> None:
        if (module, node) in self.found:
            return
        self.found.add((module, node))
        self.code.add(f"{module}: {json.dumps(_plain(node))}")
        for _, origin, original in _imports(module, node, nested=True):
            self._follow_import(origin, original, None)
        imported = {alias: rest for alias, *rest in _imports(module, _parsed(module), nested=False)}
        attributes = {each.value: each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}
        for name in (each for each in ast.walk(node) if isinstance(each, ast.Name)):
            if name in attributes and name.id in imported and imported[name.id][1]:
                # `laws.merge` reaches one name of that module, and a bare `laws` all of them.
                self.code.add(f"{module}: {name.id} is {imported[name.id]}")
                self._follow_import(str(imported[name.id][0]), imported[name.id][1], attributes[name])
            else:
                self._follow(module, name.id)


@cache
def _source(module: str) -> str | None:
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:  # A name inside a module, and not a module itself.
        return None
    return Path(spec.origin).read_text(encoding="utf-8") if spec and spec.origin else None


@cache
def _parsed(module: str) -> ast.Module:
    return ast.parse(_source(module) or "")


@cache
def _statements(module: str) -> list[tuple[ast.stmt, set[str]]]:
    """Each statement with the names that it defines. One with none may act on anything, and is always included."""

    def names(statement: ast.stmt) -> set[str]:
        if isinstance(statement, _Definition):
            decorators = (ast.unparse(getattr(each, "func", each)) for each in statement.decorator_list)
            return (
                {statement.name} if all(own.rpartition(".")[2] in _WRAPPERS for own in decorators) else set()
            )
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            parts = [
                part for each in targets for part in (each.elts if isinstance(each, ast.Tuple) else [each])
            ]
            if all(isinstance(part, ast.Name) for part in parts):
                return set(map(ast.unparse, parts))
        return set()

    return [(each, names(each)) for each in _parsed(module).body if not _is_idle(each)]


@cache
def _imports(module: str, node: ast.AST, *, nested: bool) -> list[tuple[str, str, str | None]]:
    """Each name imported in `node`, with its module and its name there, or None for the module itself."""

    def aliases() -> Iterator[tuple[str, str, str | None]]:
        for each in ast.walk(node) if nested else ast.iter_child_nodes(node):
            if isinstance(each, ast.Import):
                yield from ((own.asname or own.name.partition(".")[0], own.name, None) for own in each.names)
            elif isinstance(each, ast.ImportFrom):
                spec = find_spec(module)
                origin = resolve_name("." * each.level + (each.module or ""), spec.parent if spec else None)
                yield from ((own.asname or own.name, origin, own.name) for own in each.names)

    return list(aliases())


def _is_idle(node: object) -> bool:
    """Whether it is a docstring, or a block that only type checkers read."""
    match node:
        case ast.Expr(ast.Constant(str())) | ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return True
    return False


def _plain(node: object) -> object:
    """The syntax as JSON data. Empty fields are left out, since later Pythons add some."""
    if isinstance(node, list):
        return [_plain(each) for each in node if not _is_idle(each)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = {name: value for name, value in ast.iter_fields(node) if value is not None and value != []}
    if isinstance(node, ast.JoinedStr):  # Some versions put empty text between the fields of an f-string.
        fields = {"values": [each for each in node.values if getattr(each, "value", None) != ""]}
    return [type(node).__name__, *([name, _plain(value)] for name, value in sorted(fields.items()))]
