"""Whether a route is still the one whose numbers Coq accepted."""

import hashlib
from fractions import Fraction
from functools import cache

from sympy import Add, Basic, Max, Mul

from pacmdp.bounds import marks
from pacmdp.bounds.applications import application
from pacmdp.bounds.records import Question
from pacmdp.bounds.route import Route
from pacmdp.bounds.route_numbers import numbers_of
from pacmdp.reference.rewards import RewardScale
from pacmdp.reference.structure import Factor, Structure

# One of the settings at which Coq checks each route. A route's fingerprint includes its numbers at this one.
FIRST_QUESTION = Question(
    Structure((Factor("first", 3, 4), Factor("second", 3, 5)), (2, 3)),
    gamma=Fraction(9, 10),
    delta=Fraction(1, 20),
    scale=RewardScale(Fraction(-3), Fraction(7)),
    b_min=Fraction(1, 200),
)
FIRST_EPSILON = Fraction(5)


@cache
def fingerprint(route: Route) -> str:
    """A hash of the route's formulas, and of what evaluating them gives Coq to prove at one setting.

    The second part changes with the code that turns formulas into numbers, but not with its comments or its speed.
    """
    goal = application(route, FIRST_QUESTION, numbers_of(route, FIRST_QUESTION, FIRST_EPSILON))
    steps = [f"{step.symbol.name} = {_spelled(step.expression)}" for step in route.steps]
    return hashlib.sha256("\n".join([*steps, goal.statement]).encode()).hexdigest()


def route_is_checked(route: Route) -> bool:
    """Whether Coq applied a theorem of the shipped sources to the numbers of this very route."""
    mark = marks.marks().get("routes", {}).get(route.coq_name)
    return mark is not None and route.proof == mark["theorem"] and fingerprint(route) == mark["fingerprint"]


def _spelled(expression: Basic) -> str:
    """The whole tree. Terms are sorted, because their order is sympy's choice and may change with its version."""
    if not expression.args:
        return str(expression)
    parts = [_spelled(part) for part in expression.args]
    if isinstance(expression, Add | Mul | Max):
        parts.sort()
    return f"{type(expression).__name__}({', '.join(parts)})"
