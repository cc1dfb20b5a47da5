"""Spin glasses beside peapods, small lattices beside a large one, and independent samples at Tc beside mcising.

Each runs on one thread.
`python benches/physics.py scans` runs default scans over many seeds instead, on all threads.
"""

import math
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"

import mcising
import numpy as np
import peapods
from common import ONE_THREAD, heatbath, inefficiency, print_header, print_row

CRITICAL = 2 / math.log(1 + math.sqrt(2))
SIDE = 256


@dataclass
class Scan:
    exact_temperature: float
    temperatures: str
    seeds: int


SCANS = {
    "square": Scan(CRITICAL, "1:4:13", seeds=12),
    "triangular": Scan(4 / math.log(3), "2:6:9", seeds=2),
    "honeycomb": Scan(2 / math.log(2 + math.sqrt(3)), "1:3:9", seeds=2),
    "cubic": Scan(1 / 0.221654626, "3:7:9", seeds=2),
}


def rate(options: str) -> float:
    arguments = (*options.split(), *ONE_THREAD, "--time-limit", 0.5, "--measure-every", 10**9)
    return statistics.median(float(heatbath("lattice", *arguments).report["updates_per_ns"]) for _ in range(5))


def rates() -> None:
    glass = peapods.Ising((16, 16, 16), couplings="bimodal", temperatures=np.array([1.1]), n_replicas=64)
    started = time.perf_counter_ns()
    # Warm-up sweeps are not measured.
    glass.sample(500, warmup_ratio=0.99)
    peer = 500 * 64 * 16**3 / (time.perf_counter_ns() - started)
    ours = rate("--size 16x16x16 --bonds pm --chains 64 --temperature 1.1")
    small = rate("--size 32 --chains 1024")
    large = rate("--size 4096")
    print_header("updates/ns", "heatbath", "beside", "ratio")
    print_row("3D +-J, L = 16, 64 replicas", f"{ours:.3g}", f"peapods, {peer:.3g}", f"{ours / peer:.0f}")
    print_row("1,024 chains of 32 x 32", f"{small:.3g}", f"one of 4096 x 4096, {large:.3g}", f"{small / large:.2f}")


def peer_samples(algorithm: str, interval: int, count: int) -> list[float]:
    lattice = mcising.IsingSimulation(SIDE, 1.0, 0.0, 0.0, 0.0, 1, algorithm)
    lattice.set_spins(np.ones((SIDE, SIDE), dtype=np.int8))
    lattice.sweep(500, temperature=CRITICAL)
    started = time.perf_counter()
    seen = lattice.production_sweeps(count, interval, temperature=CRITICAL, store_configs=False)
    seconds = time.perf_counter() - started
    return [count / inefficiency(series) / seconds for series in (seen["energies"], np.abs(seen["magnetizations"]))]


def our_samples(count: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.csv"
        options = ("--size", SIDE, "--rule", "cluster", "--sweeps", count, "--trace", trace)
        seconds = heatbath("lattice", *options, *ONE_THREAD).seconds
        seen = np.genfromtxt(trace, delimiter=",", names=True)[500:]
    return [len(seen) / inefficiency(seen[name]) / seconds for name in ("energy", "abs_magnetization")]


def samples() -> None:
    rows = {
        "mcising, Wolff": peer_samples("wolff", 2, 20_000),
        "mcising, Swendsen-Wang": peer_samples("swendsen_wang", 1, 10_000),
    }
    best = max(min(row) for row in rows.values())
    rows["heatbath --rule cluster"] = our_samples(60_000)
    print_header("independent samples/s at Tc, L = 256", "energy", "\\|m\\|", "the lesser, over mcising's best")
    for name, row in rows.items():
        print_row(name, *(f"{value:.0f}" for value in row), f"{min(row) / best:.1f}")


def scans() -> None:
    print_header("lattice", "seeds", "longest, s", "mean error bar", "worst miss", "within 1 error", "within 2")
    for geometry, scan in SCANS.items():
        options = ("--geometry", geometry, "--temperatures", scan.temperatures)
        runs = [heatbath("scan", *options, "--seed", seed) for seed in range(scan.seeds)]
        estimates = [run.report["critical_temperature"] for run in runs]
        misses = np.array([abs(estimate["mean"] - scan.exact_temperature) for estimate in estimates])
        errors = np.array([estimate["error"] for estimate in estimates])
        print_row(
            geometry,
            scan.seeds,
            f"{max(run.seconds for run in runs):.1f}",
            f"{errors.mean():.5f}",
            f"{misses.max():.5f}",
            np.count_nonzero(misses <= errors),
            np.count_nonzero(misses <= 2 * errors),
        )


if __name__ == "__main__":
    if sys.argv[1:] == ["scans"]:
        del os.environ["RAYON_NUM_THREADS"]
        scans()
    else:
        rates()
        samples()
