"""Spin updates per nanosecond on a 4096 x 4096 lattice at Tc, beside mcising.

Each round times every program once, and each figure is the median over the rounds.
"""

import math
import statistics
import time
from collections.abc import Callable

import mcising
from common import heatbath, print_header, print_row

SIDE = 4096
CRITICAL = 2 / math.log(1 + math.sqrt(2))
ROUNDS = 7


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

    def rate() -> float:
        run = heatbath("lattice", *options.split(), "--sweeps", 2000, "--burn-in", 0)
        return float(run.report["updates_per_ns"])

    return rate


def main() -> None:
    levels = heatbath("devices").report["simd"]
    widest = levels[0]
    peer_name = f"mcising {mcising.__version__}"
    programs = {peer_name: peer()}
    for level in levels[:2]:
        programs[f"{level}, 1 thread"] = ours(1, level)
    programs[f"{widest}, 2 threads"] = ours(2, widest)
    programs[f"{widest}, 1 thread, measured every sweep"] = ours(1, widest, measure_every=1)

    timings: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(ROUNDS):
        for name, program in programs.items():
            timings[name].append(program())
    rates = {name: statistics.median(values) for name, values in timings.items()}

    print_header("program", "updates/ns", "times mcising")
    for name, rate in rates.items():
        print_row(name, f"{rate:.3g}", f"{rate / rates[peer_name]:.0f}")
    speed_up = rates[f"{widest}, 2 threads"] / rates[f"{widest}, 1 thread"]
    print(f"\nTwo threads do {speed_up:.2f} times as much as one.")


if __name__ == "__main__":
    main()
