"""Strehl's dependency function of a rule-based model, and counts that need no list of its states.

A factor's identifier is its candidate rules with the values that they are `given`. Probabilities
play no part: two rules that happen to agree are still two components. Only those that an available pair uses count.
"""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

from pacmdp.reference.errors import LimitError, NoGuaranteeError, quoted
from pacmdp.reference.rules.availability import MAX_LISTED_PAIRS
from pacmdp.reference.rules.boxes import Box, Budget, Context, allowed, disjoint_projection, members, volume
from pacmdp.reference.rules.cells import Cell, cells, conditionals, possible_laws
from pacmdp.reference.rules.declarations import Term
from pacmdp.reference.rules.draws import MAX_STEPS, Case, Draw
from pacmdp.reference.rules.extremes import sum_range
from pacmdp.reference.rules.network import Network
from pacmdp.reference.rules.terms import Summand
from pacmdp.reference.structure import Factor, Structure


def identifier(network: Network, draw: Draw, context: Context) -> Hashable:
    """D(s, a, X_i), for the pair in `context`."""
    if draw.couplings or draw.parameters:
        read = {
            slot for target in network.with_couplings([draw.slot]) for slot in network.draws[target].reads
        }
        point = {slot: 1 << context[slot] for slot in read if network.slots.visible(slot)}
        (cell,) = cells(network, [draw.slot], _budget(draw), point)
        candidates, given = cell.candidates, tuple(cell.given(network))
    else:
        case = draw.fired(context)
        candidates, given = (case,), case.given
    return tuple(case.where for case in candidates), tuple(context[slot] for slot in given)


def count_components(network: Network) -> Structure:
    """Each factor's d_i and N_i."""
    _require_independent_factors(network)
    draws = (network.draws[slot] for slot in network.slots.next)
    return Structure(
        tuple(Factor(draw.variable.name, draw.variable.size, _count(network, draw)) for draw in draws)
    )


def count_rule_components(network: Network) -> list[int]:
    """For each drawn variable, its rules at each value of their `given`, coupling variables included."""
    slots = network.slots
    return [
        sum(
            _values(
                network, boxes, [slot for slot in case.given if slot not in slots.parameters], _budget(draw)
            )
            for case, boxes in zip(draw.cases, draw.regions(), strict=False)
        )
        for draw in network.draws.values()
    ]


def most_at_once(network: Network, marked: Mapping[Draw, Sequence[Case]]) -> int:
    """No step fires a `marked` rule in more variables than this."""
    slots = network.slots
    regions = {
        draw: [
            box
            for case, boxes in zip(draw.cases, draw.regions(), strict=False)
            if case in own
            for box in boxes
        ]
        for draw, own in marked.items()
    }
    # Usually one step fires them all, and a greedy search finds it.
    step: dict[int, int] = {}
    for boxes in regions.values():
        box = next(
            (box for box in boxes if all(mask & step.get(slot, mask) for slot, mask in box.items())), None
        )
        if box is None:
            break
        step.update({slot: mask & step.get(slot, mask) for slot, mask in box.items()})
    else:
        return len(marked)
    ones = []
    for draw, boxes in regions.items():
        tested = sorted({slot for box in boxes for slot in box if slot not in slots.parameters})
        for piece in disjoint_projection(boxes, tested, slots.sizes, _budget(draw)):
            variables = ((slots.variables[slot], members(mask)) for slot, mask in piece.items())
            when = {variable.name: [variable.values[k] for k in kept] for variable, kept in variables}
            ones.append(Summand(Term(when=when, value=1), slots, draw.where))
    return min(len(marked), int(sum_range(ones, slots.sizes).high))


def _budget(draw: Draw) -> Budget:
    return Budget(MAX_STEPS, draw.where, "counting its components")


def _count(network: Network, draw: Draw) -> int:
    budget = _budget(draw)
    boxes_by_rules: dict[tuple[Case, ...], list[Box]] = {}
    for box, candidates in cells(network, [draw.slot], budget):
        boxes_by_rules.setdefault(candidates, []).append(box)
    return sum(
        _values(network, boxes, Cell({}, candidates).given(network), budget)
        for candidates, boxes in boxes_by_rules.items()
    )


def _values(network: Network, boxes: Sequence[Box], slots: Sequence[int], budget: Budget) -> int:
    """How many joint values `slots` take at the available pairs of `boxes`."""
    sizes, pieces = network.slots.sizes, network.availability.cover(boxes, slots)
    if len(boxes) == 1:  # Its pieces were cut apart along these very slots.
        return sum(volume({slot: allowed(piece, slot, sizes) for slot in slots}) for piece in pieces)
    if len(pieces) > len(boxes) and math.prod(sizes[slot] for slot in slots) <= MAX_LISTED_PAIRS:
        listed = (itertools.product(*(members(allowed(each, s, sizes)) for s in slots)) for each in pieces)
        return len(set(itertools.chain.from_iterable(listed)))
    with suppress(LimitError):
        if pieces != boxes:
            return sum(map(volume, disjoint_projection(pieces, slots, sizes, Budget(MAX_STEPS, "", ""))))
    return sum(map(volume, disjoint_projection(boxes, slots, sizes, budget)))


def usable_cases(network: Network, draw: Draw) -> Sequence[Case]:
    """The rules that can fire at an available pair."""
    if not network.availability.terms:
        return draw.cases
    regions = zip(draw.cases, draw.regions(), strict=False)
    return [case for case, boxes in regions if network.availability.cover(boxes, ())]


def _require_independent_factors(network: Network) -> None:
    readers: dict[int, list[str]] = {}
    for slot in network.slots.next:
        for coupling in network.with_couplings(network.draws[slot].couplings):
            readers.setdefault(coupling, []).append(network.draws[slot].variable.name)
    for coupling, factors in readers.items():
        draw = network.draws[coupling]
        if len(factors) > 1 and _is_random(network, draw):
            raise NoGuaranteeError(
                draw.where,
                f"this random variable feeds both {quoted(factors[0])} and {quoted(factors[1])}, so"
                " they need not be independent (Strehl's Assumption 1), and his routes have no guarantee",
                "Use f-rmax, whose support route needs no independence, or merge the two into one variable.",
            )


def _is_random(network: Network, draw: Draw) -> bool:
    if not draw.has_laws:
        return True
    budget = _budget(draw)
    return any(
        len(list(law)) > 1
        for context in conditionals(network, draw, budget)
        for law in possible_laws(network, draw, context, budget)
    )
