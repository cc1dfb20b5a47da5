"""Spin updates per nanosecond on a 4096 x 4096 lattice at Tc, beside mcising.

The programs take turns, and each figure is the median of its turns.
"""

import math
import statistics
import time
from collections.abc import Callable

import mcising
from common import heatbath, print_header, print_row

SIDE = 4096
CRITICAL = 2 / math.log(1 + math.sqrt(2))
TURNS = 7


def peer() -> Callable[[], float]:
    """mcising's Metropolis sweeps, its fastest, with no measuring and after its start has relaxed."""
    lattice = mcising.IsingSimulation(SIDE, 1.0, 0.0, 0.0, 0.0, 1)
    lattice.sweep(20, temperature=CRITICAL)

    def rate() -> float:
        started = time.perf_counter_ns()
        lattice.sweep(10, temperature=CRITICAL)
        return 10 * SIDE**2 / (time.perf_counter_ns() - started)

    return rate


def ours(threads: int, simd: str, measure_every: int = 10**9) -> Callable[[], float]:
    options = f"--size {SIDE} --backend cpu --threads {threads} --simd {simd} --measure-every {measure_every}"
    return lambda: float(
        heatbath("lattice", *options.split(), "--sweeps", 2000, "--burn-in", 0).report["updates_per_ns"]
    )


def main() -> None:
    levels = heatbath("devices").report["simd"]
    programs = {f"mcising {mcising.__version__}": peer()}
    programs |= {f"{level}, 1 thread": ours(1, level) for level in levels[:2]}
    programs[f"{levels[0]}, 2 threads"] = ours(2, levels[0])
    programs[f"{levels[0]}, 1 thread, measured every sweep"] = ours(1, levels[0], 1)
    turns = [[rate() for rate in programs.values()] for _ in range(TURNS)]
    rates = [statistics.median(column) for column in zip(*turns, strict=True)]
    print_header("program", "updates/ns", "times mcising")
    for name, rate in zip(programs, rates, strict=True):
        print_row(name, f"{rate:.3g}", f"{rate / rates[0]:.0f}")
    print(f"\nTwo threads do {rates[-2] / rates[1]:.2f} times as much as one.")


if __name__ == "__main__":
    main()
