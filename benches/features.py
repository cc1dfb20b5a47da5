"""Times every feature through the command, from Rust and from Python, on tiny, usual and tenfold random inputs.

Arguments keep only the features whose names contain one of them. The Python package must be installed.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import heatbath as package
import numpy as np
from common import ROOT, heatbath, print_header, print_row

# A command, its input file if it has one, and its options.
Job = tuple[str, str | None, dict[str, Any]]
SCALES = (0.01, 1, 10)
RNG = np.random.default_rng(7)


def lattice(dimensions: int = 2, sweeps: int = 300, parity: int = 0, **options: Any) -> Callable[[float], Job]:
    def job(scale: float) -> Job:
        side = 2 * round((1.5e6 * scale) ** (1 / dimensions) / 2) + parity
        usual = {
            "size": "x".join([str(side)] * dimensions),
            "sweeps": sweeps,
            "temperature": 3,
            "measure_every": sweeps,
        }
        return "lattice", None, usual | options

    return job


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def table(name: str, header: str, *columns: Any) -> str:
    np.savetxt(name, np.column_stack(columns), "%.9g", ",", header=header, comments="")
    return name


def graph(variables: float, degree: int = 8) -> str:
    ends = RNG.integers(int(variables), size=(2, int(variables) * degree // 2))
    return table("graph.coo", "# vartype=SPIN", *ends, RNG.normal(size=ends.shape[1]))


def points(cities: float, header: str = "x,y") -> str:
    return table("cities.csv", header, *RNG.uniform(0, 60, (2, int(cities))))


def fit(rows: float) -> str:
    x = RNG.normal(size=int(rows))
    table("rows.csv", "x,y", x, 2 * x + RNG.normal(size=len(x)))
    return written(
        "fit.toml",
        "data = 'rows.csv'\nlog_likelihood = 'normal_lpdf(y, a + b*x, s)'\nvariables = {a = {}, b = {}, s.min = 0}",
    )


def chain(key: str, variables: float) -> str:
    sign = "" if key == "cost" else "-"
    return written(
        "chain.toml",
        f"{key} = '{sign}sum((x[1:] - x[:-1]/2)^2 + x[1:]^4) + {sign}x[0]^2'\nvariables.x.size = {2 + int(variables)}",
    )


def ring(agents: float) -> str:
    edges = [[agent, (agent + 1) % (3 + int(agents))] for agent in range(3 + int(agents))]
    return written("ring.toml", f"actions = 3\npayoff = '0.9 / (1 + sum(neighbours == action))'\nedges = {edges}")


def features() -> Iterator[tuple[str, Callable[[float], Job]]]:
    yield "lattice", lattice()
    yield "measured every sweep", lattice(measure_every=1)
    yield "Metropolis", lattice(rule="metropolis")
    yield "field", lattice(field=0.1)
    yield "open", lattice(boundary="open")
    yield "3D", lattice(3)
    yield "+-J", lattice(bonds="pm", chains=1)
    yield "many chains", lambda scale: ("lattice", None, {"size": 16, "chains": int(6000 * scale), "sweeps": 300})
    yield "odd sides, 30 sweeps", lattice(sweeps=30, parity=1)
    yield "triangular, 30 sweeps", lattice(sweeps=30, geometry="triangular")
    yield "honeycomb, 30 sweeps", lattice(sweeps=30, geometry="honeycomb")
    yield "Gaussian bonds, 30 sweeps", lattice(sweeps=30, bonds="gaussian", chains=1)
    yield "cluster, 30 sweeps", lattice(sweeps=30, rule="cluster")
    yield "tempering, 3 rungs", lattice(ladder="3.01,3.02", measure_every=None)
    yield "snapshot", lattice(snapshot="a.png")
    yield "movie, 10 frames", lattice(movie="a.gif", movie_every=30)
    yield "array", lattice(output="a.npy")
    yield "trace and plot", lattice(trace="a.csv", plot="a.png", measure_every=1)
    yield "correlation", lattice(correlation="a.csv")
    yield "checkpoints, 10 a second", lattice(checkpoint="saved", checkpoint_every=0.1)
    yield (
        "scan",
        lambda scale: ("scan", None, {"sizes": "8,16", "temperatures": "2:3:6", "sweeps": int(20_000 * scale)}),
    )
    yield "tsp, defaults", lambda scale: ("tsp", points(5 + 200 * scale), {})
    yield "tsp, 100 sweeps", lambda scale: ("tsp", points(2000 * scale), {"sweeps": 100, "chains": 8, "no_merge": True})
    yield (
        "tsp, places",
        lambda scale: ("tsp", points(2000 * scale, "lat,lon"), {"sweeps": 100, "chains": 8, "no_merge": True}),
    )
    yield "solve, defaults", lambda scale: ("solve", graph(18 + 100 * scale), {})
    yield "solve, 100 sweeps", lambda scale: ("solve", graph(10_000 * scale), {"sweeps": 100})
    yield "solve, reading", lambda scale: ("solve", graph(100_000 * scale), {"sweeps": 1, "chains": 1})
    yield "sample", lambda scale: ("sample", graph(10 + 100 * scale), {"temperature": 4})
    yield "mcmc, rows", lambda scale: ("mcmc", fit(10 + 1000 * scale), {})
    yield "mcmc, variables", lambda scale: ("mcmc", chain("log_density", 10 * scale), {})
    yield "minimize", lambda scale: ("minimize", chain("cost", 10 * scale), {})
    yield "learn", lambda scale: ("learn", ring(10 * scale), {"steps": 4000, "epsilon": 0.2})
    yield "exact", lambda scale: ("exact", graph(round(np.log2(2**26 * scale)), 20), {})


def timings(job: Job, library: "subprocess.Popen[str]") -> tuple[float, float, float, int]:
    command, file, options = job
    options = {key: value for key, value in options.items() if value is not None} | {"backend": "cpu"}
    options |= {} if command == "exact" else {"seed": 1}
    flags = [f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}") for key, value in options.items()]
    arguments = [command, *([file] if file else []), *flags]
    run = heatbath(*arguments)
    assert library.stdin and library.stdout
    print(json.dumps(arguments), file=library.stdin, flush=True)
    from_rust, started = float(library.stdout.readline()), time.perf_counter()
    getattr(package, command)(*([file] if file else []), **options)
    return run.seconds, from_rust, time.perf_counter() - started, run.peak_bytes


def main() -> None:
    warnings.simplefilter("ignore", package.HeatbathWarning)
    subprocess.run(["cargo", "build", "--release", "--quiet", "--example", "library"], cwd=ROOT, check=True)
    print_header("ms: command / Rust / Python", "tiny", "usual", "tenfold", "peak MB, tenfold")
    timer = [ROOT / "target" / "release" / "examples" / "library"]
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        subprocess.Popen(timer, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as library,
    ):
        for name, job in features():
            if any(word in name for word in sys.argv[1:] or [""]):
                found = [timings(job(scale), library) for scale in SCALES]
                cells = (" / ".join(f"{1e3 * seconds:.0f}" for seconds in one[:3]) for one in found)
                print_row(name, *cells, found[-1][3] // 10**6)


if __name__ == "__main__":
    main()
