"""The inputs of a check: written out, listed in full, or drawn at random."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, TypeVar

from hypothesis import strategies as st

from pacmdp.proofs_tests.checking.checks import Inputs

T = TypeVar("T")

ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)


def fractions(text: str) -> list[Fraction]:
    """The numbers in a text such as "1/4 0.75"."""
    return [Fraction(word) for word in text.split()]


def rows(*texts: str) -> list[list[Fraction]]:
    """One list of numbers for each text."""
    return [fractions(text) for text in texts]


def example(**values: Any) -> dict[str, Any]:
    """One input. A value that is text is read as a fraction."""
    return {name: Fraction(value) if isinstance(value, str) else value for name, value in values.items()}


def every(**choices: Iterable[Any]) -> Callable[[], Iterator[Inputs]]:
    """The cases of an exhaustive check: each combination of the choices."""
    names, listed = list(choices), [list(own) for own in choices.values()]
    return lambda: (dict(zip(names, values, strict=True)) for values in itertools.product(*listed))


def random_inputs(**entries: st.SearchStrategy[Any]) -> st.SearchStrategy[dict[str, Any]]:
    """Inputs whose entries are drawn independently."""
    return st.fixed_dictionaries(entries)


def one_of(text: str) -> st.SearchStrategy[Fraction]:
    """Any of the numbers in `text`."""
    return st.sampled_from(fractions(text))


def exactly(count: int, entries: st.SearchStrategy[T]) -> st.SearchStrategy[list[T]]:
    """Lists of `count` entries."""
    return st.lists(entries, min_size=count, max_size=count)


def multiples(grain: int, least: int, most: int) -> st.SearchStrategy[Fraction]:
    """The multiples of 1/grain from least/grain to most/grain."""
    return st.integers(least, most).map(lambda above: Fraction(above, grain))


def proper_fractions(grain: int = 20) -> st.SearchStrategy[Fraction]:
    """The multiples of 1/grain strictly between 0 and 1."""
    return multiples(grain, 1, grain - 1)


def random_laws(size: int, grain: int = 12) -> st.SearchStrategy[list[Fraction]]:
    """Laws on `size` values, from whole weights up to `grain`. Zeros are common."""
    weights = exactly(size, st.integers(0, grain)).filter(any)
    return weights.map(lambda own: [Fraction(weight, sum(own)) for weight in own])


def random_moves(states: int, actions: int) -> st.SearchStrategy[list[list[list[Fraction]]]]:
    """A law of the next state for each state and action."""
    return exactly(states, exactly(actions, random_laws(states)))


GAMMAS = one_of("1/2 9/10 1/10 99/100 0")
QUARTERS = one_of("0 1 1/2 1/4 3/4")
