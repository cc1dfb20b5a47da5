"""What the Python package adds to the engine's time, and its dimod sampler beside dwave-samplers' on one thread.

Arguments keep only those tables: `small`, `large`, `calls` or `dimod`.
"""

import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import dimod
import heatbath
import numpy as np
from common import DATA, print_header, print_row
from dwave.samplers import SimulatedAnnealingSampler

SMALL_REPEATS = 2000
RNG = np.random.default_rng(1)
DENSE = RNG.normal(size=(500, 500))
SMALL = RNG.normal(size=(20, 20))


def timed(call: Callable[[], Any], repeats: int = 5) -> tuple[float, list[Any]]:
    """The median time of a call, and all its results."""
    seconds = []
    results = []
    for _ in range(repeats):
        started = time.perf_counter()
        results.append(call())
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), results


def added_microseconds(call: Callable[[], heatbath.Result]) -> tuple[float, float]:
    """The medians of the library's own time for a call, and of the rest of the call's."""
    own = []
    added = []
    for _ in range(SMALL_REPEATS):
        started = time.perf_counter()
        seconds = call().seconds
        added.append(time.perf_counter() - started - seconds)
        own.append(seconds)
    return 1e6 * statistics.median(own), 1e6 * statistics.median(added)


def gset(name: str) -> dimod.BQM:
    edges = np.loadtxt(DATA / "gset" / name, skiprows=1)
    return dimod.BQM({}, {(int(i), int(j)): weight for i, j, weight in edges}, 0, "SPIN")


def print_small_calls() -> None:
    """What is added includes waking the caller after the work, which a caller in Rust waits for too."""
    short: dict[str, Any] = {"seed": 1, "chains": 1, "sweeps": 1}
    cost = {"cost": "x^2", "variables": {"x": {}}}
    calls: dict[str, Callable[[], heatbath.Result]] = {
        "lattice, 8 x 8": partial(heatbath.lattice, 8, **short),
        "tsp, 8 points": partial(heatbath.tsp, SMALL[:8, :2], **short),
        "solve, 20 x 20": partial(heatbath.solve, SMALL, **short),
        "solve, a Model of 20": partial(heatbath.solve, heatbath.Model(SMALL), **short),
        "exact, 4 x 4": partial(heatbath.exact, SMALL[:4, :4]),
        "minimize, 1 variable": partial(heatbath.minimize, cost, polish_sweeps=1, **short),
    }
    print_header("small call", "the library, microseconds", "added by Python, microseconds")
    for name, call in calls.items():
        own, added = added_microseconds(call)
        print_row(name, f"{own:.0f}", f"{added:.0f}")


def print_large_calls() -> None:
    calls: dict[str, Callable[[], heatbath.Result]] = {
        "lattice, 2048 x 2048": partial(heatbath.lattice, 2048, sweeps=1500),
        "tsp, 300 points": partial(heatbath.tsp, RNG.random((300, 2)), seed=1),
        "solve, 500 x 500": partial(heatbath.solve, DENSE, sweeps=1000, chains=256),
        "sample, 10,000 x 100": partial(heatbath.sample, DENSE[:100, :100], temperature=10, samples=10_000),
        "mcmc, 10 variables": partial(heatbath.mcmc, "log_density = '-sum(x^2)'\nvariables.x.size = 10"),
    }
    print_header("call", "seconds", "added to the engine's, %")
    for name, call in calls.items():
        seconds, results = timed(call)
        own_seconds = statistics.median(result.seconds for result in results)
        print_row(name, f"{seconds:.3f}", f"{100 * (seconds / own_seconds - 1):.1f}")


def print_default_calls() -> None:
    calls: dict[str, Callable[[], Any]] = {
        "Sampler().sample": partial(heatbath.Sampler().sample, dimod.BQM(SMALL, "BINARY")),
        "solve": partial(heatbath.solve, SMALL),
        "Boltzmann.sweep": heatbath.Boltzmann(SMALL).sweep,
    }
    print_header("20 variables", "ms a call")
    for name, call in calls.items():
        seconds, _ = timed(call, repeats=300)
        print_row(name, f"{1e3 * seconds:.2f}")


def print_samplers() -> None:
    models = {name: gset(name) for name in ("G22", "G11", "G14")}
    models["dense, 200"] = dimod.BQM(DENSE[:200, :200], "BINARY")
    models["knapsack, 100"], _ = dimod.cqm_to_bqm(dimod.generators.random_knapsack(100, seed=1))
    print_header(
        "model", "reads", "dwave-samplers, s", "its mean energy", "heatbath, s", "our mean energy", "times faster"
    )
    compare_samplers("G22", models["G22"], reads=1, repeats=41)
    for name, model in models.items():
        compare_samplers(name, model, reads=100, repeats=3)


def compare_samplers(name: str, model: dimod.BQM, reads: int, repeats: int) -> None:
    theirs = partial(SimulatedAnnealingSampler().sample, model, num_reads=reads)
    ours = partial(heatbath.Sampler().sample, model, num_reads=reads, backend="cpu", threads=1)
    their_seconds, their_sets = timed(theirs, repeats)
    our_seconds, our_sets = timed(ours, repeats)
    print_row(
        name,
        reads,
        f"{their_seconds:.3g}",
        f"{mean_energy(their_sets):.1f}",
        f"{our_seconds:.3g}",
        f"{mean_energy(our_sets):.1f}",
        f"{their_seconds / our_seconds:.1f}",
    )


def mean_energy(sample_sets: list[Any]) -> float:
    return float(np.mean([found.record.energy for found in sample_sets]))


def main() -> None:
    warnings.simplefilter("ignore", heatbath.HeatbathWarning)
    tables = {
        "small": print_small_calls,
        "large": print_large_calls,
        "calls": print_default_calls,
        "dimod": print_samplers,
    }
    for name in sys.argv[1:] or tables:
        tables[name]()


if __name__ == "__main__":
    main()
