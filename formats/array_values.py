"""Users' arrays of numbers, dense or sparse. A sparse one is never made dense."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pacmdp.reference.errors import LimitError, ModelError, quoted
from pacmdp.reference.exact import exact

MAX_TRANSITIONS = 1_000_000


@dataclass(frozen=True)
class Sparse:
    """An array as its nonzero `cells`, by index. Each keeps its own type, such as float32."""

    shape: tuple[int, ...]
    cells: dict[tuple[int, ...], Any]

    def __getitem__(self, index: tuple[int, ...]) -> Any:
        return self.cells.get(index, 0)


Array: TypeAlias = NDArray[Any] | Sparse


def read_array(given: Any, name: str) -> Array:
    """An array, nested lists, a SciPy sparse array, or a list or object array of matrices."""
    if _is_scipy(given):
        _check_count(given.nnz, name)
        listed = given.tocoo(copy=True)
        listed.sum_duplicates()
        listed.eliminate_zeros()
        axes = listed.coords if listed.ndim != 2 else (listed.row, listed.col)
        return _from_axes(listed.shape, axes, _dense(listed.data, name))
    if _holds_matrices(given):
        return _stacked(given, name)
    return _dense(given, name)


def nonzero(array: Array, name: str) -> Sparse:
    """`array` without its zeros."""
    if isinstance(array, Sparse):
        return array
    _check_count(int(np.count_nonzero(array)), name)
    flat = np.atleast_1d(array)
    axes = np.nonzero(flat)
    return _from_axes(array.shape, axes, flat[axes])


def not_finite(array: Array) -> dict[tuple[int, ...], Any]:
    """The cells that are infinite or NaN."""
    if isinstance(array, Sparse):
        return {index: value for index, value in array.cells.items() if _is_not_finite(value)}
    if array.dtype.kind not in "fO":
        return {}
    marked = ~np.isfinite(array) if array.dtype.kind == "f" else np.frompyfunc(_is_not_finite, 1, 1)(array)
    return {tuple(index): array[tuple(index)] for index in np.argwhere(marked).tolist()}


def cell_name(name: str, index: Sequence[int]) -> str:
    """One cell, as Python writes it."""
    return f"{name}[{', '.join(map(str, index))}]" if index else name


def _is_scipy(given: object) -> bool:
    return hasattr(given, "tocoo")


def _is_not_finite(value: object) -> bool:
    return isinstance(value, float | np.floating) and not np.isfinite(value)


def _holds_matrices(given: object) -> bool:
    if isinstance(given, np.ndarray):
        return given.dtype == object and given.ndim == 1 and any(np.ndim(each) == 2 for each in given[:1])
    return isinstance(given, list | tuple) and any(map(_is_scipy, given))


def _stacked(matrices: Sequence[Any], name: str) -> Sparse:
    cells: dict[tuple[int, ...], Any] = {}
    shapes = []
    for position, given in enumerate(matrices):
        where = cell_name(name, [position])
        matrix = nonzero(read_array(given, where), where)
        shapes.append(matrix.shape)
        if len(matrix.shape) != 2 or matrix.shape != shapes[0]:
            raise ModelError(where, f"its shape is {matrix.shape}", "Give matrices that all have one shape.")
        _check_count(len(cells) + len(matrix.cells), name)
        cells.update(((position, *index), value) for index, value in matrix.cells.items())
    return Sparse((len(shapes), *shapes[0]), cells)


def _from_axes(shape: tuple[int, ...], axes: Sequence[NDArray[Any]], values: NDArray[Any]) -> Sparse:
    indices = zip(*(axis.tolist() for axis in axes), strict=True)
    return Sparse(shape, dict(zip(indices, values, strict=True)))


def _check_count(count: int, name: str) -> None:
    if count > MAX_TRANSITIONS:
        raise LimitError(
            name, f"it has more than {MAX_TRANSITIONS:,} nonzero entries", "Use a smaller model."
        )


def _dense(given: Any, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise ModelError(name, "its rows differ in length", "Give a rectangular array.") from None
    if array.dtype.kind == "U" and not isinstance(given, np.ndarray):
        # NumPy has turned any floats among the text into text too, by the caller's print options.
        array = np.asarray(given, dtype=object)
    if array.dtype.kind in "OU":
        if array.size > MAX_TRANSITIONS:
            raise LimitError(
                name, f"it has more than {MAX_TRANSITIONS:,} entries of text or objects", "Give floats."
            )
        numbers = [
            entry if _is_not_finite(entry) else exact(entry, cell_name(name, index))
            for index, entry in zip(np.ndindex(array.shape), array.ravel().tolist(), strict=True)
        ]
        return np.array(numbers, dtype=object).reshape(array.shape)
    if array.dtype.kind not in "biuf":
        raise ModelError(name, f"its type is {quoted(array.dtype)}", "Give an array of real numbers.")
    return array.astype(np.uint8) if array.dtype.kind == "b" else array
