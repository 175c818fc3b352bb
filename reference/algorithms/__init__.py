"""The one registry of algorithms. Importing it loads no planner, so `bound` starts quickly."""

from pacmdp.reference.algorithms.base import Algorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.rtdp_ie import RTDPIE
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.errors import InputError, quoted, suggest

_REGISTERED: tuple[type[Algorithm], ...] = (FRmax, FIE, FIE0, PEL, DPEL, RTDPIE)

ALGORITHMS = {algorithm.name: algorithm for algorithm in _REGISTERED}


def algorithm_named(name: str) -> type[Algorithm]:
    """The algorithm called `name`, in any letter case."""
    key = str(name).lower()
    if key not in ALGORITHMS:
        raise InputError("algorithm", f"there is none called {quoted(name)}", suggest(key, ALGORITHMS))
    return ALGORITHMS[key]
