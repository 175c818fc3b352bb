"""One value of a log, whether JSON, Python, pandas or a spreadsheet spelt it."""

import ast
import json
import math
import re
from fractions import Fraction
from typing import Any

from pacmdp.formats.tables import with_decimal_point
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.exact import exact

TRUTHS = {"true": True, "false": False}

_BLANKS = frozenset(["", "null", "none", "nan", "na", "n/a", "#n/a", "<na>"])
_INFINITIES = frozenset(["inf", "infinity"])
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GAP = re.compile(r"(?<=[\w.\]])\s+(?=[-\w\[])")
_CONSTANTS = {**TRUTHS, "null": None, "nan": math.nan, "inf": math.inf}


def is_blank(cell: object) -> bool:
    """Whether `cell` is one of the ways to write "no value"."""
    if isinstance(cell, str):
        return cell.strip().lower() in _BLANKS
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def number(cell: object, where: str) -> Fraction:
    """A finite number, exactly as it is written."""
    if isinstance(cell, str):
        cell = cell.strip().replace("\N{MINUS SIGN}", "-")
        if _MAYBE_THOUSANDS.fullmatch(cell):
            raise InputError(
                where,
                f"the comma in {quoted(cell)} may be a decimal mark or a thousands separator",
                "Write a decimal point, and no separator.",
            )
        cell = with_decimal_point(cell)
    return exact(cell, where)


def index(cell: object, size: int, where: str) -> int:
    """A whole number below `size`. pandas writes 3 as 3.0 in a column with gaps."""
    found = cell if type(cell) is int else number(cell, where)
    if found.denominator != 1 or not 0 <= found < size:
        last = f"{size - 1}" if size < 10**18 else "the last"
        raise InputError(where, f"there is no index {quoted(cell)}", f"Use a whole number from 0 to {last}.")
    return found.numerator


def real(cell: object, where: str) -> float:
    """A float, or nan for an entry that is missing or infinite."""
    if is_blank(cell) or (isinstance(cell, str) and cell.strip().lstrip("+-").lower() in _INFINITIES):
        return math.nan
    try:
        found = _float(cell, where)
    except OverflowError:
        return math.nan
    return found if math.isfinite(found) else math.nan


def _float(cell: Any, where: str) -> float:
    if type(cell) in (str, float, int):
        try:
            return float(cell)
        except ValueError:
            pass
    return float(number(cell, where))


def flag(cell: object, where: str) -> bool | None:
    """True, false, or None for a blank."""
    if is_blank(cell):
        return None
    text = str(cell).strip().lower()
    if text in TRUTHS:
        return TRUTHS[text]
    if re.fullmatch(r"[01]([.,]0*)?", text):
        return text[0] == "1"
    raise InputError(where, f"{quoted(cell)} is neither true nor false", "Write true, false, 1 or 0.")


def unpacked(cell: object, where: str) -> object:
    """The list or dict that a cell spells, in JSON or as Python prints it. Any other cell is left alone."""
    if not isinstance(cell, str) or not (text := cell.strip()).startswith(("[", "{", "(")):
        return cell
    try:
        try:
            return json.loads(text)
        except ValueError:
            # numpy prints an array without commas.
            spaced = text.startswith("[") and "," not in text
            found = _literal(ast.parse(_GAP.sub(",", text) if spaced else text, mode="eval").body)
            # A spreadsheet's (2) means -2, so it must not pass for 2.
            return found if isinstance(found, list | dict) else cell
    except (SyntaxError, ValueError, TypeError, ZeroDivisionError, RecursionError, MemoryError):
        raise InputError(
            where, f"{quoted(cell)} is not a readable list or object", "Write it in full, as JSON."
        ) from None


def _literal(node: ast.expr | None) -> Any:
    """Like `ast.literal_eval`, with nan, fractions and numpy's scalars. Nothing is run."""
    match node:
        case ast.Constant(value):
            return value
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_literal(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_literal(key)): _literal(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(ast.USub(), operand):
            return -_literal(operand)
        case ast.Name(name) | ast.Attribute(_, name) if name.lower().rstrip("_") in _CONSTANTS:
            return _CONSTANTS[name.lower().rstrip("_")]
        case ast.Call(ast.Name("Fraction"), [above, below]):
            return Fraction(_literal(above), _literal(below))
        case ast.Call(ast.Attribute(ast.Name("np")) | ast.Name("array"), [wrapped]):
            return _literal(wrapped)
    raise ValueError("not a literal")
