"""Plain-text building blocks. A number is never wrapped or cut, and a user's text never acts as markup."""

import textwrap
from collections.abc import Iterable, Sequence
from fractions import Fraction

from pacmdp.reference.exact import Rounding, show, to_decimal
from pacmdp.reference.structure import Structure

WIDTH = 100
_MOST_NUMBERS = 12


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a name cannot drive the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def paragraph(text: str, indent: str = "") -> str:
    """`text`, wrapped. Lines after the first hang by the length of `indent`."""
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )


def table(rows: Sequence[Sequence[str]], alignment: str, indent: str = "") -> str:
    """`rows` in columns, each aligned by its "<" or ">". A column that is empty below its heading is left out."""
    cells = [[printable(cell) for cell in row] for row in rows]
    columns = [
        [f"{cell:{side}{max(map(len, column))}}" for cell in column]
        for column, side in zip(zip(*cells, strict=True), alignment, strict=True)
        if any(column[1:] or column)
    ]
    return "\n".join((indent + "  ".join(row)).rstrip() for row in zip(*columns, strict=True))


def blocks(parts: Iterable[str]) -> str:
    """The parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))


def bullets(title: str, items: Iterable[str]) -> str:
    """A titled list without repeats, or nothing if there are no items."""
    lines = [paragraph(item, "  - ") for item in dict.fromkeys(items)]
    return "\n".join([title, *lines]) if lines else ""


def rounded(value: Fraction | int, digits: int, rounding: Rounding = "nearest") -> str:
    """`value` to at most `digits` significant digits."""
    return f"{to_decimal(value, digits, rounding):g}"


def exact_or_near(value: Fraction, most: int = 24) -> str:
    """`value` exactly if that is short, and otherwise marked as rounded."""
    text = show(value)
    return text if len(text) <= most else f"~{rounded(value, 12)}"


def plural(count: int, noun: str) -> str:
    """Such as "1 factor" or "8 factors"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some_names(names: Sequence[str]) -> str:
    """Up to three names, or the first and the last."""
    return ", ".join(names) if len(names) <= 3 else f"{names[0]}, ..., {names[-1]}"


def numbers_text(numbers: Sequence[int]) -> str:
    """The first few, with a count if there are more."""
    more = f", ... ({len(numbers):,} in all)" if len(numbers) > _MOST_NUMBERS else ""
    return ", ".join(map(str, numbers[:_MOST_NUMBERS])) + more


def sets_text(sets: Iterable[Sequence[int]]) -> str:
    """A product of sets, such as "{0, 2} x {1}"."""
    return " x ".join(f"{{{numbers_text(each)}}}" for each in sets)


def structure_text(structure: Structure, most: int) -> str:
    """n, N and Psi, then equal factors on one row each, up to `most` rows."""
    sizes = f"n = {plural(structure.n, 'factor')}, N = {plural(structure.N, 'component')}, Psi = {structure.Psi:,}"
    groups: dict[tuple[int, int], list[str]] = {}
    for factor in structure.factors:
        groups.setdefault((factor.values, factor.components), []).append(factor.name)
    rows = [
        [f"{len(names):,}", f"{d:,}", f"{count:,}", some_names(names)] for (d, count), names in groups.items()
    ]
    rest = [f"  ... and {plural(len(rows) - most, 'more kind')} of factor"] if len(rows) > most else []
    return "\n".join([sizes, table([["factors", "d_i", "N_i", "names"], *rows[:most]], ">>><", "  "), *rest])


def tree_text(owner: str, structure: Structure, most: int, *, same_factors: bool) -> str:
    """k, and the factors of a tree of draws, unless they are those just shown."""
    heading = f"{owner} has k = {plural(structure.most_draws, 'uncertain draw')} a step"
    if same_factors:
        return f"{heading}, from the same factors."
    return f"{heading}, from these (d_i counts outcomes):\n{structure_text(structure, most)}"
