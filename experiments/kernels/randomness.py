"""Each repetition's own random stream, and sampling inside a kernel."""

import numpy as np
from numpy.typing import NDArray

from pacmdp.experiments.kernels.compiling import inlined

Stream = NDArray[np.uint64]

_SHORT_LAW = 8


def generator(seed: int, repetition: int) -> np.random.Generator:
    """An SFC64 generator. It depends on nothing else, so neither do the results."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(repetition,))))


def stream(seed: int, repetition: int) -> Stream:
    """The state of that generator, for a kernel."""
    return np.array(generator(seed, repetition).bit_generator.state["state"]["state"], np.uint64)


@inlined
def uniform(state: Stream) -> float:
    """The next number in [0, 1): the one that NumPy's `Generator(SFC64).random()` would give."""
    result = state[0] + state[1] + state[3]
    state[3] += np.uint64(1)
    state[0] = state[1] ^ (state[1] >> np.uint64(11))
    state[1] = state[2] + (state[2] << np.uint64(3))
    state[2] = ((state[2] << np.uint64(24)) | (state[2] >> np.uint64(40))) + result
    return float(result >> np.uint64(11)) * 2.0**-53


@inlined
def draw(state: Stream, cumulative: NDArray[np.float64], first: int, end: int) -> int:
    """An entry from `first` up to `end`, whose cumulative chances end in 1."""
    number = uniform(state)
    while end - first > _SHORT_LAW:
        middle = (first + end) >> 1
        if cumulative[middle - 1] <= number:
            first = middle
        else:
            end = middle
    # Counting has no branch to mispredict.
    entry = first
    for candidate in range(first, end - 1):
        entry += cumulative[candidate] <= number
    return entry
