"""The compiled kernel of each algorithm."""

from collections.abc import Callable

from pacmdp.experiments.kernels.base import Kernel
from pacmdp.experiments.kernels.pel import pel_kernel
from pacmdp.experiments.kernels.rtdp import rtdp_kernel
from pacmdp.experiments.kernels.strehl import strehl_kernel
from pacmdp.experiments.world import World
from pacmdp.reference.algorithms.base import AgentSettings, ByAlgorithm
from pacmdp.reference.algorithms.pel import DPEL, PEL
from pacmdp.reference.algorithms.rtdp_ie import RTDPIE
from pacmdp.reference.algorithms.strehl import FIE, FIE0, FRmax
from pacmdp.reference.models.base import Problem

KERNELS = ByAlgorithm[Callable[[World, Problem, AgentSettings], Kernel]](
    "compiled kernel",
    {
        FRmax: strehl_kernel,
        FIE: strehl_kernel,
        FIE0: strehl_kernel,
        PEL: pel_kernel,
        DPEL: pel_kernel,
        RTDPIE: rtdp_kernel,
    },
)
