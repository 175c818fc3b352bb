"""The claims as a layered graph: each sits below all that it uses."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from pacmdp.api.verify import ClaimResult

NODE_WIDTH, NODE_HEIGHT = 132, 30
_COLUMN, _ROW = 142, 78
_MOST_IN_A_ROW = 6


class ClaimBox(NamedTuple):
    """A claim, and the centre of its box in the drawing."""

    claim: ClaimResult
    x: float
    y: float


class Graph(NamedTuple):
    """Each edge runs from a claim to one that uses it."""

    nodes: list[ClaimBox]
    edges: list[tuple[ClaimBox, ClaimBox]]
    width: int
    height: int


def evidence_level(claim: ClaimResult) -> str:
    """How well the claim is supported, as the CSS class that colours its box."""
    if not claim.passed:
        return "failed"
    if claim.machine_checked:
        return "proved"
    return "partly" if claim.coq else "tested"


def layout(shown: Sequence[str], claims: Mapping[str, ClaimResult]) -> Graph:
    """Place the claims in `shown`, and those that they use directly, in rows."""
    names = list(dict.fromkeys([*shown, *(used for name in shown for used in claims[name].uses)]))
    uses = {name: claims[name].uses if name in shown else () for name in names}
    depth: dict[str, int] = {}
    for name in TopologicalSorter(uses).static_order():
        depth[name] = max((depth[used] + 1 for used in uses[name]), default=0)
    # A claim that uses nothing moves down to just above its first user, which keeps edges short.
    for name in (own for own in names if not uses[own]):
        depth[name] = min(
            (depth[user] - 1 for user in names if name in uses[user]), default=max(depth.values())
        )
    layers = [[name for name in names if depth[name] == level] for level in sorted(set(depth.values()))]
    width = _COLUMN * min(_MOST_IN_A_ROW, max(map(len, layers)))
    nodes: dict[str, ClaimBox] = {}
    row = 0
    for layer in layers:
        layer.sort(key=lambda name: fmean([nodes[used].x for used in uses[name]] or [width]))
        for first in range(0, len(layer), _MOST_IN_A_ROW):
            own = layer[first : first + _MOST_IN_A_ROW]
            for place, name in enumerate(own):
                nodes[name] = ClaimBox(
                    claims[name], width * (place + 0.5) / len(own), _ROW * row + NODE_HEIGHT
                )
            row += 1
    edges = [(nodes[used], nodes[name]) for name in names for used in uses[name]]
    return Graph(list(nodes.values()), edges, width, _ROW * (row - 1) + 2 * NODE_HEIGHT)
