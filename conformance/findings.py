"""What is wrong with a subject, part by part."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Part: TypeAlias = Literal[
    "known",
    "unknown-value",
    "law",
    "reward",
    "bonus",
    "backup",
    "choice",
    "likelihood",
    "elimination",
    "optimism",
]


@dataclass(frozen=True)
class Finding:
    """One part of the algorithm in which the subject differs from the paper.

    paper: what the paper has there. measured: what the subject was seen to have.
    cause: a fault's id, only if that fault went on to predict the subject.
    """

    part: Part
    paper: str
    measured: str
    cause: str | None = None
