"""Planning in floats on large rings: against QuantEcon's DiscreteDP, and the time and memory of three large jobs."""

import resource
import time

import numpy as np
from bench_bound import measure
from quantecon.markov import DiscreteDP

import pacmdp

JOBS = [
    "solve sysadmin:18 --approximate",
    "simulate sysadmin:14 --algorithm f-rmax --m 5 --epsilon 0.1 --steps 500 --runs 1",
    "calibrate sysadmin:12 --epsilon 0.5 --delta 0.1",
]


def dense_ring(size):
    """The ring's R and P in QuantEcon's layout, built with NumPy and without pacmdp."""
    up = np.arange(2**size)[:, None] >> np.arange(size)[::-1] & 1 == 1
    unaided = np.where(up, np.where(np.roll(up, 1, axis=1), 0.95, 0.7), 0.05)
    rewards = up.sum(axis=1)[:, None] - 0.75 * (np.arange(size + 1) > 0)
    moves = np.empty((2**size, size + 1, 2**size))
    for action in range(size + 1):
        joint = np.ones((2**size, 1))
        for machine in reversed(range(size)):
            chance = np.ones((2**size, 1)) if action == machine + 1 else unaided[:, [machine]]
            joint = np.hstack((joint * (1 - chance), joint * chance))
        moves[:, action] = joint
    return rewards, moves


def quantecon_values(size):
    start = time.process_time()
    problem = DiscreteDP(*dense_ring(size), 0.95)
    built = time.process_time()
    # Its plain policy iteration takes minutes on this ring.
    return (
        problem.solve("modified_policy_iteration", epsilon=1e-9).v,
        built - start,
        time.process_time() - built,
    )


def against_quantecon(size=12):
    pacmdp.solve("sysadmin:3", approximate=True)  # Imports, which neither side is charged for.
    start = time.process_time()
    ours = pacmdp.solve(f"sysadmin:{size}", approximate=True)
    seconds = time.process_time() - start
    quantecon_values(3)  # Compiles.
    values, building, solving = quantecon_values(size)
    gap = abs(values - list(ours.values.values())).max()
    assert gap <= ours.error + 1e-9
    print(
        f"ring of {size}: QuantEcon builds in {building:.2f} s and solves in {solving:.2f} s, and we take"
        f" {seconds:.3f} s, ratio {(building + solving) / seconds:.0f}; the values differ by {gap:.1e}"
    )


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    # The jobs go first, as a child's peak memory starts from its parent's.
    for job in JOBS:
        before = cpu_of_children()
        _, megabytes = measure("-m", "pacmdp", *job.split())
        print(f"{job}: {cpu_of_children() - before:.1f} s, {megabytes:.0f} MB", flush=True)
    against_quantecon()
