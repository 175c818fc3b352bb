"""Unknown chances as symbols, by which a law shows how it uses the parameters.

A rule's function is called with a `Chance` in place of each parameter. If it only adds, subtracts and scales
them, its result says which outcome has which unknown chance, for every value of the parameters. Anything else,
such as a comparison or a lookup, raises `TypeError`.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import NoReturn, TypeAlias

from pacmdp.reference.exact import exact, show

# The coefficient of each name, in order of name. The constant has the name "".
Form: TypeAlias = tuple[tuple[str, Fraction], ...]


class Chance:
    """A constant plus multiples of parameters, such as 1 - p."""

    def __init__(self, coefficients: Mapping[str, Fraction]) -> None:
        self.form: Form = tuple(sorted((name, weight) for name, weight in coefficients.items() if weight))

    @classmethod
    def named(cls, name: str) -> "Chance":
        """The parameter `name` itself."""
        return cls({name: Fraction(1)})

    @classmethod
    def of(cls, value: object) -> "Chance":
        """A `Chance` or a number."""
        return value if isinstance(value, Chance) else cls({"": exact(value, "probability")})

    def __add__(self, other: object) -> "Chance":
        total = dict(self.form)
        for name, weight in Chance.of(other).form:
            total[name] = total.get(name, 0) + weight
        return Chance(total)

    def __mul__(self, other: object) -> "Chance":
        if isinstance(other, Chance):
            self._unknown()
        factor = exact(other, "probability")
        return Chance({name: weight * factor for name, weight in self.form})

    def __neg__(self) -> "Chance":
        return self * -1

    def __sub__(self, other: object) -> "Chance":
        return self + -Chance.of(other)

    def __rsub__(self, other: object) -> "Chance":
        return -self + other

    def __truediv__(self, other: object) -> "Chance":
        return self * (1 / exact(other, "probability"))

    def _unknown(self, *_: object) -> NoReturn:
        raise TypeError("the value of an unknown chance cannot be read")

    __radd__, __rmul__ = __add__, __mul__
    __eq__ = __ne__ = __bool__ = __hash__ = __str__ = __format__ = _unknown


def names_in(form: Form) -> list[str]:
    """The parameters that `form` depends on."""
    return [name for name, _ in form if name]


def value_of(form: Form, values: Mapping[str, Fraction]) -> Fraction:
    """`form` where the parameters have these values."""
    return sum((weight * values[name] if name else weight for name, weight in form), Fraction(0))


def form_text(form: Form) -> str:
    """Such as "p", "0.5 p" or "1 - p - q"."""
    terms = [
        ("- " if weight < 0 else "+ ")
        + (name if name and abs(weight) == 1 else f"{show(abs(weight))} {name}".strip())
        for name, weight in form
    ]
    return " ".join(terms).removeprefix("+ ")
