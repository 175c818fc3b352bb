"""One entry of the ledger."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from pacmdp.proofs_tests.checking.checks import Inequality, Symbolic

Status: TypeAlias = Literal["holds as printed", "holds after a repair", "false as printed", "open"]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A result, in our own words.

    statement: the form that we believe, with any repair made.
    uses: the ids of the claims that its proof rests on.
    status: what we declare of the printed form. For a claim of our own, "printed" means as we state it.
    basis: whose proof it is, which repair it needs, and what is only cited. Checks can refute a status, not prove it.
    """

    id: str
    title: str
    statement: str
    hypotheses: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    status: Status
    basis: str
    checks: tuple[Inequality | Symbolic, ...] = ()
