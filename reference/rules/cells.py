"""The situations that some draws can tell apart, found without enumerating states.

The agent knows the state and the action, and not the parameters or the coupling values to come. So
at one pair several rules may still be able to fire. These are its candidates. A cell is a box of
pairs that have the same candidates.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pacmdp.reference.rules.boxes import Box, Budget, Context, allowed, lowest, members, split
from pacmdp.reference.rules.draws import Case, Draw
from pacmdp.reference.rules.network import Network


class Cell(NamedTuple):
    """A box of pairs, and the rules that can fire on it."""

    box: Box
    candidates: tuple[Case, ...]

    def given(self, network: Network) -> list[int]:
        """The state and action variables that the candidates' laws depend on."""
        return sorted(
            {slot for case in self.candidates for slot in case.given if network.slots.visible(slot)}
        )


def cells(network: Network, targets: Sequence[int], budget: Budget, within: Box | None = None) -> list[Cell]:
    """The cells of the draws `targets`, together with the coupling variables that their candidates read."""
    found = [Cell(within or {}, ())]
    for slot in targets:
        found = [part for cell in found for part in _refine(network, cell, network.draws[slot], budget)]
    # The latest first, since its candidates say whether an earlier one is read.
    for slot in sorted(set(network.with_couplings(targets)) - set(targets), reverse=True):
        refined: list[Cell] = []
        for cell in found:
            read = any(slot in case.reads for case in cell.candidates)
            refined += _refine(network, cell, network.draws[slot], budget) if read else [cell]
        found = refined
    return found


def _refine(network: Network, cell: Cell, draw: Draw, budget: Budget) -> Iterator[Cell]:
    undecided = [cell]
    for case in draw.cases:
        budget.spend(len(undecided))
        visible = {slot: mask for slot, mask in case.when.items() if network.slots.visible(slot)}
        passed_on = []
        for box, candidates in undecided:
            inside, outside = split(box, visible, network.slots.sizes)
            passed_on += [Cell(part, candidates) for part in outside]
            if inside is not None and len(visible) == len(case.when):
                yield Cell(inside, (*candidates, case))
            elif inside is not None:
                passed_on.append(Cell(inside, (*candidates, case)))
        undecided = passed_on
    yield from undecided


def situations(network: Network, targets: Sequence[int], budget: Budget) -> Iterator[Context]:
    """An available pair for each way in which the draws `targets` can behave, at the first parameters."""
    slots = network.slots
    read = {slot for target in network.with_couplings(targets) for slot in network.draws[target].reads}
    for cell in cells(network, targets, budget):
        given = cell.given(network)
        for box in network.availability.pieces([cell.box], given):
            example = {slot: lowest(box[slot]) if slot in box else 0 for slot in read}
            yield from variations(
                example, given, (members(allowed(box, s, slots.sizes)) for s in given), budget
            )


def variations(
    context: Context, slots: Sequence[int], choices: Iterable[Iterable[int]], budget: Budget
) -> Iterator[Context]:
    """`context` with each combination of `choices` put in `slots`."""
    for positions in itertools.product(*choices):
        budget.spend()
        yield context | dict(zip(slots, positions, strict=True))


def over_parameters(
    network: Network, context: Context, slots: Sequence[int], budget: Budget
) -> Iterator[Context]:
    """`context` with each value of the parameters in `slots`."""
    return variations(context, slots, (range(network.slots.sizes[slot]) for slot in slots), budget)


def deciding_parameters(draw: Draw, context: Context) -> list[int]:
    """The parameters that can change the draw's law in `context`."""
    if any(slot in case.when for case in draw.cases for slot in draw.parameters):
        return draw.parameters
    return [slot for slot in draw.fired(context).given if slot in draw.parameters]


def possible_laws(network: Network, draw: Draw, context: Context, budget: Budget) -> list[Iterable[int]]:
    """The draw's law in `context` under each value of the parameters."""
    varied = over_parameters(network, context, deciding_parameters(draw, context), budget)
    return [draw.law(each) for each in varied]


def conditionals(network: Network, draw: Draw, budget: Budget, *, on_grid: bool = True) -> Iterator[Context]:
    """The situations of one draw, each with every value of its coupling variables that can occur there."""
    drawn = network.with_couplings(draw.couplings)

    def continued(contexts: Iterable[Context], slot: int) -> Iterator[Context]:
        for context in contexts:
            possible = possible_values(network, network.draws[slot], context, budget, on_grid=on_grid)
            yield from variations(context, [slot], [possible], budget)

    for context in situations(network, [draw.slot], budget):
        if any(network.draws[slot].couplings for slot in drawn):
            yield from functools.reduce(continued, drawn, iter([context]))
        else:
            possible = [
                possible_values(network, network.draws[slot], context, budget, on_grid=on_grid)
                for slot in drawn
            ]
            yield from variations(context, drawn, possible, budget)


def possible_values(
    network: Network, draw: Draw, context: Context, budget: Budget, *, on_grid: bool = False
) -> list[int]:
    """The values that the variable can take in `context`, under any parameters or only those of the grids."""
    if not (on_grid and draw.has_laws) and (forms := draw.forms(context)) is not None:
        return sorted(forms)
    real_valued = network.slots.real_valued
    if any(not case.has_law or real_valued.intersection(case.given) for case in draw.candidates(context)):
        return list(range(draw.variable.size))
    varied = over_parameters(network, context, deciding_parameters(draw, context), budget)
    return sorted({value for each in varied for value in draw.fired(each).law(each)})
