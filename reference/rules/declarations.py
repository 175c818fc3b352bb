"""What a user writes to declare a rule-based model."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from pacmdp.reference.exact import Number
from pacmdp.reference.laws import UserLaw
from pacmdp.reference.variables import Value

Condition: TypeAlias = Mapping[str, Value | Collection[Value]]


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One case of a variable's law. The first rule whose `when` matches decides.

    when: for each variable named, one value or a collection of them. All must match.
    given: the variables that the law depends on. With the rule's number they identify the component.
    law: {value: probability}, or a function from the values of `given` to that. None is structure-only.
    most_values: a promise that the function never gives more values a chance at once. It is checked as the law
        is used, and bounds the support where the laws are too many to list.
    """

    when: Condition = field(default_factory=dict)
    given: Sequence[str] = ()
    law: UserLaw | Callable[..., UserLaw] | None = None
    most_values: int | None = None


@dataclass(frozen=True, kw_only=True)
class Term:
    """One summand of the reward, paid where `when` matches. The next value of `x` is called `x'`.

    value: a number, or a function from the values of `given` to one.
    bounds: a (low, high) that the function never leaves. Needed only if `given` is too large to enumerate.
    """

    when: Condition = field(default_factory=dict)
    given: Sequence[str] = ()
    value: Number | Callable[..., Number]
    bounds: tuple[Number, Number] | None = None
