"""What the Python package adds to the engine's time, and its dimod sampler beside dwave-samplers' on one thread."""

import statistics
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


def timed(call: Callable[[], Any], repeats: int = 5) -> tuple[float, list[Any]]:
    seconds, results = [], []
    for _ in range(repeats):
        started = time.perf_counter()
        results.append(call())
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), results


def gset(name: str) -> dimod.BQM:
    edges = np.loadtxt(DATA / "gset" / name, skiprows=1)
    return dimod.BQM({}, {(int(i), int(j)): weight for i, j, weight in edges}, 0, "SPIN")


def main() -> None:
    warnings.simplefilter("ignore", heatbath.HeatbathWarning)
    rng = np.random.default_rng(1)
    dense, small = rng.normal(size=(500, 500)), rng.normal(size=(20, 20))
    print_header("call", "seconds", "added to the engine's, %")
    jobs: dict[str, Callable[[], heatbath.Result]] = {
        "lattice, 2048 x 2048": partial(heatbath.lattice, 2048, sweeps=1500),
        "tsp, 300 points": partial(heatbath.tsp, rng.random((300, 2)), seed=1),
        "solve, 500 x 500": partial(heatbath.solve, dense, sweeps=1000, chains=256),
        "sample, 10,000 x 100": partial(heatbath.sample, dense[:100, :100], temperature=10, samples=10_000),
        "mcmc, 10 variables": partial(heatbath.mcmc, "log_density = '-sum(x^2)'\nvariables.x.size = 10"),
    }
    for name, job in jobs.items():
        seconds, results = timed(job)
        print_row(
            name, f"{seconds:.3f}", f"{100 * (seconds / statistics.median(one.seconds for one in results) - 1):.1f}"
        )

    chains, ours, theirs = heatbath.Boltzmann(small), heatbath.Sampler(), SimulatedAnnealingSampler()
    print_header("20 variables", "ms a call")
    calls: dict[str, Callable[[], Any]] = {
        "Sampler().sample": partial(ours.sample, dimod.BQM(small, "BINARY")),
        "solve": partial(heatbath.solve, small),
        "Boltzmann.sweep": chains.sweep,
    }
    for name, call in calls.items():
        print_row(name, f"{1e3 * timed(call, 300)[0]:.2f}")

    print_header(
        "model", "reads", "dwave-samplers, s", "its mean energy", "heatbath, s", "our mean energy", "times faster"
    )
    models = {name: gset(name) for name in ("G22", "G11", "G14")} | {
        "dense, 200": dimod.BQM(dense[:200, :200], "BINARY")
    }
    models["knapsack, 100"] = dimod.cqm_to_bqm(dimod.generators.random_knapsack(100, seed=1))[0]
    for name, reads, repeats in [("G22", 1, 41), *((name, 100, 3) for name in models)]:
        cells = []
        for sample in (theirs.sample, partial(ours.sample, backend="cpu", threads=1)):
            seconds, results = timed(partial(sample, models[name], num_reads=reads), repeats)
            cells += [seconds, np.mean([found.record.energy for found in results])]
        print_row(
            name,
            reads,
            *(f"{cell:{form}}" for cell, form in zip(cells, (".3g", ".1f") * 2, strict=True)),
            f"{cells[0] / cells[2]:.1f}",
        )


if __name__ == "__main__":
    main()
