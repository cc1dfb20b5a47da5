"""Tour lengths above the optimum on two CPU threads, beside fast-tsp.

usage: tsp.py [annealing] [small] [medium] [large]    (all by default; about 12 minutes)
"""

import csv
import math
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import fast_tsp
import numpy as np
from common import DATA, Run, heatbath, print_header, print_row

THREADS = 2
FAST_TSP_LARGEST = 65_535


@dataclass
class Instance:
    path: Path
    cities: int
    optimum: float

    def gap(self, length: float) -> float:
        """How far a length is above the optimum, in percent."""
        assert length >= self.optimum, f"{self.path.name}: {length} is below the optimum"
        return 100 * (length / self.optimum - 1)


def library() -> list[Instance]:
    with (DATA / "tsplib" / "optima.csv").open() as file:
        rows = list(csv.DictReader(file))
    instances = [Instance(DATA / "tsplib" / row["file"], int(row["cities"]), float(row["optimum"])) for row in rows]
    return sorted(instances, key=lambda instance: instance.cities)


def named(name: str) -> Instance:
    return next(instance for instance in library() if instance.path.stem == name)


def solve(instance: Instance, *options: object, threads: int = THREADS) -> Run:
    return heatbath("tsp", instance.path, "--backend", "cpu", "--threads", threads, "--seed", 1, *options)


def peer_length(instance: Instance, seconds: float) -> float:
    """For EUC_2D files. The matrix that fast-tsp needs is made outside its time."""
    rows = instance.path.read_text().split("NODE_COORD_SECTION")[1].replace("EOF", "").split()
    points = np.array(rows, dtype=float).reshape(-1, 3)[:, 1:]
    matrix = (np.hypot(*(points[:, None] - points[None]).T) + 0.5).astype(np.int64)
    assert matrix.max() <= FAST_TSP_LARGEST
    tour = np.array(fast_tsp.find_tour(matrix, duration_seconds=seconds, max_threads=THREADS))
    return float(matrix[tour, np.roll(tour, 1)].sum())


def annealing() -> None:
    instance = named("pr1002")
    print_header("pr1002, no time limit", "gap %", "seconds", "million proposals/s")
    for name, run in [
        ("`--no-merge`, 1 thread", solve(instance, "--no-merge", threads=1)),
        ("`--no-merge`, 2 threads", solve(instance, "--no-merge")),
        ("defaults, 2 threads", solve(instance)),
    ]:
        rate = run.report["proposals_per_second"] / 1e6
        print_row(name, f"{instance.gap(run.report['length']):.2f}", f"{run.seconds:.1f}", f"{rate:.0f}")


def small() -> None:
    runs = [(instance, solve(instance, "--time-limit", 3)) for instance in library() if instance.cities <= 1100]
    gaps = {instance.path.stem: instance.gap(run.report["length"]) for instance, run in runs}
    missed = {name: round(gap, 4) for name, gap in gaps.items() if gap > 0}
    print(f"\nUp to 1,100 cities in 3 s: {len(gaps) - len(missed)} of {len(gaps)} optimal; others, in %: {missed}")
    print(f"The longest run took {max(run.seconds for _, run in runs):.3f} s.")


def medium() -> None:
    print_header("10 s", "heatbath gap %", "fast-tsp gap %", "heatbath seconds")
    our_gaps = []
    peer_gaps = []
    for instance in library():
        if not 1500 <= instance.cities <= 6000:
            continue
        run = solve(instance, "--time-limit", 10)
        our_gap = instance.gap(run.report["length"])
        peer_gap = instance.gap(peer_length(instance, 10))
        print_row(instance.path.stem, f"{our_gap:.4f}", f"{peer_gap:.4f}", f"{run.seconds:.2f}")
        our_gaps.append(our_gap)
        peer_gaps.append(peer_gap)
    print_row("mean", f"{statistics.mean(our_gaps):.4f}", f"{statistics.mean(peer_gaps):.4f}", "")


def large() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # The tour of many uniform points tends to 0.7124 sqrt(n A).
        uniform = Instance(Path(folder) / "uniform1000000.txt", 10**6, 0.7124 * math.sqrt(10**6))
        np.savetxt(uniform.path, np.random.default_rng(1).random((uniform.cities, 2)), fmt="%.9f")
        print_header("instance", "time limit", "gap %", "seconds", "peak MB")
        for instance, limit in [(named("usa13509"), 10), (named("pla85900"), 60), (uniform, 120)]:
            run = solve(instance, "--time-limit", limit)
            gap = instance.gap(run.report["length"])
            print_row(instance.path.stem, limit, f"{gap:.3f}", f"{run.seconds:.2f}", round(run.peak_bytes / 1e6))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (annealing, small, medium, large)}
    for name in sys.argv[1:] or parts:
        parts[name]()
