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
from typing import Any, NamedTuple

import heatbath as package
import numpy as np
from common import ROOT, heatbath, print_header, print_row


class Job(NamedTuple):
    command: str
    file: str | None
    options: dict[str, Any]


class Timings(NamedTuple):
    """The seconds of one job through each interface, and the command's memory."""

    command: float
    rust: float
    python: float
    peak_bytes: int


SCALES = (0.01, 1, 10)
RNG = np.random.default_rng(7)


def lattice(dimensions: int = 2, sweeps: int = 300, parity: int = 0, **options: Any) -> Callable[[float], Job]:
    def job(scale: float) -> Job:
        side = 2 * round((1.5e6 * scale) ** (1 / dimensions) / 2) + parity
        defaults = {
            "size": "x".join([str(side)] * dimensions),
            "sweeps": sweeps,
            "temperature": 3,
            "measure_every": sweeps,
        }
        return Job("lattice", None, defaults | options)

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
    yield "many chains", lambda scale: Job("lattice", None, {"size": 16, "chains": int(6000 * scale), "sweeps": 300})
    yield "odd sides, 30 sweeps", lattice(sweeps=30, parity=1)
    yield "triangular, 30 sweeps", lattice(sweeps=30, geometry="triangular")
    yield "honeycomb, 30 sweeps", lattice(sweeps=30, geometry="honeycomb")
    yield "Gaussian bonds, 30 sweeps", lattice(sweeps=30, bonds="gaussian", chains=1)
    yield "cluster, 30 sweeps", lattice(sweeps=30, rule="cluster")
    yield "tempering, 3 rungs", lattice(ladder=[3.01, 3.02], measure_every=None)
    yield "snapshot", lattice(snapshot="a.png")
    yield "movie, 10 frames", lattice(movie="a.gif", movie_every=30)
    yield "array", lattice(output="a.npy")
    yield "trace and plot", lattice(trace="a.csv", plot="a.png", measure_every=1)
    yield "correlation", lattice(correlation="a.csv")
    yield "checkpoints, 10 a second", lattice(checkpoint="saved", checkpoint_every=0.1)
    yield (
        "scan",
        lambda scale: Job(
            "scan",
            None,
            {"sizes": ["8", "16"], "temperatures": [2, 2.2, 2.4, 2.6, 2.8, 3], "sweeps": int(20_000 * scale)},
        ),
    )
    yield "tsp, defaults", lambda scale: Job("tsp", points(5 + 200 * scale), {})
    yield (
        "tsp, 100 sweeps",
        lambda scale: Job("tsp", points(2000 * scale), {"sweeps": 100, "chains": 8, "no_merge": True}),
    )
    yield (
        "tsp, places",
        lambda scale: Job("tsp", points(2000 * scale, "lat,lon"), {"sweeps": 100, "chains": 8, "no_merge": True}),
    )
    yield "solve, defaults", lambda scale: Job("solve", graph(18 + 100 * scale), {})
    yield "solve, 100 sweeps", lambda scale: Job("solve", graph(10_000 * scale), {"sweeps": 100})
    yield "solve, reading", lambda scale: Job("solve", graph(100_000 * scale), {"sweeps": 1, "chains": 1})
    yield "sample", lambda scale: Job("sample", graph(10 + 100 * scale), {"temperature": 4})
    yield "mcmc, rows", lambda scale: Job("mcmc", fit(10 + 1000 * scale), {})
    yield "mcmc, variables", lambda scale: Job("mcmc", chain("log_density", 10 * scale), {})
    yield "minimize", lambda scale: Job("minimize", chain("cost", 10 * scale), {})
    yield "learn", lambda scale: Job("learn", ring(10 * scale), {"steps": 4000, "epsilon": [0.2]})
    yield "exact", lambda scale: Job("exact", graph(round(np.log2(2**26 * scale)), 20), {})


def flag(name: str, value: object) -> str:
    option = "--" + name.replace("_", "-")
    if value is True:
        return option
    if isinstance(value, list):
        return f"{option}={','.join(map(str, value))}"
    return f"{option}={value}"


def source(job: Job) -> object:
    """The job's `Source` in Rust, as serde reads it."""
    with_options: dict[str, Any] = {"File": {"path": job.file, "options": {}}}
    match job.command:
        case "lattice" | "scan":
            return job.options
        case "tsp":
            return with_options
        case "solve" | "sample":
            return {"objective": with_options}
        case "exact":
            return {"model": {"objective": with_options}}
        case "learn":
            return {"file": job.file}
        case _:
            return {"model": {"File": job.file}}


def seconds_in_rust(job: Job, library: "subprocess.Popen[str]") -> float:
    options = dict(job.options)
    if "temperature" in options:
        options["schedule"] = f"constant:at={options.pop('temperature')}"
    assert library.stdin and library.stdout
    line = {"command": job.command, "source": source(job), "options": options}
    print(json.dumps(line), file=library.stdin, flush=True)
    return float(library.stdout.readline())


def timings(job: Job, library: "subprocess.Popen[str]") -> Timings:
    options = {key: value for key, value in job.options.items() if value is not None}
    options["backend"] = "cpu"
    if job.command != "exact":
        options["seed"] = 1
    files = [job.file] if job.file else []
    run = heatbath(job.command, *files, *(flag(name, value) for name, value in options.items()))
    rust = seconds_in_rust(job._replace(options=options), library)
    started = time.perf_counter()
    getattr(package, job.command)(*files, **options)
    return Timings(run.seconds, rust, time.perf_counter() - started, run.peak_bytes)


def cell(found: Timings) -> str:
    return " / ".join(f"{1e3 * seconds:.0f}" for seconds in (found.command, found.rust, found.python))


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
                print_row(name, *map(cell, found), found[-1].peak_bytes // 10**6)


if __name__ == "__main__":
    main()
