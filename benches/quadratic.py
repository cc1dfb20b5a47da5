"""Seconds to reach a value with 99% confidence on one thread, beside OpenJij and dwave-samplers.

usage: quadratic.py [gset] [dense] [long] [huge]    (all by default; about 15 minutes)

A peer's time is that of the reads it needs, at the better of its settings, with the cost of a call spread
over many reads. Ours runs from the model in memory to the result, set-up included, once for each seed.
"""

import csv
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"

import dimod  # noqa: E402
import numpy as np  # noqa: E402
import openjij  # noqa: E402
from common import DATA, heatbath, print_header, print_row  # noqa: E402
from dwave.samplers import SimulatedAnnealingSampler, TabuSampler  # noqa: E402

PEER_SECONDS = 2.5
OUR_SECONDS = 5
OUR_RUNS = 100


@dataclass
class Problem:
    path: Path
    best: float
    maximize: bool

    def options(self) -> list[object]:
        return ["solve", self.path, "--backend", "cpu", "--maximize" if self.maximize else "--minimize"]

    def model(self) -> Any:
        """For Gset and Biq Mac files. Its energy is the value, or the negative of one to be maximised."""
        model = dimod.BinaryQuadraticModel("SPIN" if self.maximize else "BINARY")
        for i, j, weight in np.loadtxt(self.path, skiprows=1, dtype=int).tolist():
            if self.maximize:
                model.add_quadratic(i, j, weight / 2)
                model.offset -= weight / 2
            elif i == j:
                model.add_linear(i, weight)
            else:
                model.add_quadratic(i, j, 2 * weight)
        return model


def problems(layout: str) -> list[Problem]:
    with (DATA / "best_known.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["format"] == layout]
    return [Problem(DATA / row["file"], float(row["best_known"]), row["sense"] == "max") for row in rows]


def reads_needed(chance: float) -> float:
    """The reads that succeed at least once with 99% confidence, if each succeeds with this chance."""
    if chance == 0:
        return math.inf
    failure = max(1 - chance, 1e-9)
    return max(1, math.log(0.01) / math.log(failure))


def peer_times(sample: Callable[..., Any], energies: list[float], seconds: float = PEER_SECONDS) -> list[float]:
    """The time to reach each energy. The reads double until a call takes a good part of `seconds`."""
    found: list[float] = []
    reads = 1
    spent = 0.0
    seconds_per_read = math.inf
    while spent < seconds / 2:
        started = time.perf_counter()
        found += sample(num_reads=reads).record.energy.tolist()
        took = time.perf_counter() - started
        seconds_per_read = min(seconds_per_read, took / reads)
        spent += took
        reads *= 2

    chances = [statistics.mean(energy <= goal + 1e-6 for energy in found) for goal in energies]
    return [seconds_per_read * reads_needed(chance) for chance in chances]


def our_time(problem: Problem, target: float) -> float:
    """The 99th of 100 runs. With time for fewer, the longer of the longest and an exponential law's figure."""
    times: list[float] = []
    successes = 0
    while len(times) < OUR_RUNS and sum(times) < OUR_SECONDS:
        options = ["--threads", 1, "--seed", len(times), "--target", target, "--time-limit", 2 * OUR_SECONDS]
        report = heatbath(*problem.options(), *options).report
        times.append(report["search_seconds"])
        if report["stop"] == "target":
            successes += 1
    times.sort()
    if successes == 0:
        return math.inf
    if successes == OUR_RUNS:
        return times[98]
    return max(times[-1], math.log(100) * sum(times) / successes)


def shown(seconds: float) -> str:
    return f"{seconds:.2g}" if seconds < math.inf else "not reached"


def gset() -> None:
    print_header("graph", "goal", "OpenJij", "dwave-samplers", "heatbath", "times faster")
    ratios: dict[str, list[float]] = {"best known": [], "99.5%": []}
    for problem in problems("gset"):
        model = problem.model()
        targets = [problem.best, math.ceil(0.995 * problem.best)]
        energies = [-target for target in targets]
        peers = []
        for sampler in (openjij.SASampler(), SimulatedAnnealingSampler()):
            calls = [partial(sampler.sample, model, num_sweeps=sweeps) for sweeps in (1000, 10_000)]
            peers.append(np.min([peer_times(call, energies) for call in calls], axis=0))
        for goal, target, times in zip(ratios, targets, zip(*peers, strict=True), strict=True):
            if min(times) < math.inf:
                ours = our_time(problem, target)
                ratio = min(times) / ours
                ratios[goal].append(ratio)
                print_row(problem.path.name, goal, *map(shown, [*times, ours]), f"{ratio:.1f}")
    for goal, values in ratios.items():
        print(f"\n{goal}: geometric mean {np.exp(np.log(values).mean()):.1f}, least {min(values):.1f}")


def dense() -> None:
    print_header("QUBO", "tabu search", "heatbath", "times faster")
    for problem in problems("biqmac"):
        if problem.path.stem in ("be100.1", "be150.8.1", "bqp500-1", "gka10b", "gka10d", "gka5e", "gka5f"):
            calls = [partial(TabuSampler().sample, problem.model(), timeout=limit) for limit in (1, 5, 20, 100)]
            tabu = min(peer_times(call, [problem.best], 1.5)[0] for call in calls)
            ours = our_time(problem, problem.best)
            print_row(problem.path.stem, shown(tabu), shown(ours), f"{tabu / ours:.1f}")


def long() -> None:
    print_header("60 s, 2 threads", "cut", "best known", "gap %", "seconds")
    for problem in problems("gset"):
        if problem.path.name in ("G55", "G70", "G72", "G81"):
            run = heatbath(*problem.options(), "--threads", 2, "--seed", 1, "--time-limit", 60)
            cut = run.report["value"]
            gap = 100 - 100 * cut / problem.best
            print_row(problem.path.name, cut, problem.best, f"{gap:.3f}", f"{run.seconds:.1f}")


def huge() -> None:
    print_header("variables of degree 6", "seconds to read, sweep once and report", "peak MB")
    for variables in (250_000, 1_000_000):
        rng = np.random.default_rng(1)
        edges = 3 * variables
        terms = np.column_stack([rng.integers(variables, size=(edges, 2)), rng.normal(size=edges)])
        with tempfile.NamedTemporaryFile(suffix=".coo") as file:
            np.savetxt(file.name, terms, fmt="%d %d %.6f", header="vartype=SPIN")
            run = heatbath("solve", file.name, "--backend", "cpu", "--threads", 2, "--sweeps", 1, "--chains", 32)
        print_row(variables, f"{run.seconds:.2f}", round(run.peak_bytes / 1e6))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gset, dense, long, huge)}
    for name in sys.argv[1:] or parts:
        parts[name]()
