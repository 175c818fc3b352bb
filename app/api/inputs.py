"""Arguments that several commands share."""

import os
from fractions import Fraction
from typing import TypeAlias

from pacmdp.formats.load import load
from pacmdp.reference.errors import InputError, quoted
from pacmdp.reference.exact import Number
from pacmdp.reference.models.base import Problem
from pacmdp.reference.settings import read_gamma

ModelSource: TypeAlias = Problem | str | os.PathLike[str]


def as_problem(model: ModelSource) -> Problem:
    """A model object, or the one that a path or a built-in name stands for."""
    if isinstance(model, Problem):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            "model", f"{quoted(model)} is not a model", "Give a model object, a path or a built-in name."
        )
    return load(model)


def discount_of(problem: Problem | None, gamma: Number | None) -> Fraction:
    """The user's gamma, or else the model's."""
    if gamma is not None:
        return read_gamma(gamma)
    if problem is None or problem.discount is None:
        owner = "there is no model to give" if problem is None else f"{quoted(problem.name)} does not give"
        raise InputError("gamma", f"{owner} a discount below 1", "Choose one, such as --gamma 0.95.")
    return problem.discount
