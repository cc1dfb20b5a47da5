"""`mcmc` beside emcee on one thread, and `minimize` beside SciPy's dual_annealing."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import emcee
import numpy as np
import numpy.typing as npt
from common import ONE_THREAD, Run, heatbath, inefficiency, print_header, print_row
from scipy.optimize import dual_annealing
from scipy.stats import special_ortho_group

Array = npt.NDArray[np.float64]
SEEDS = 10
SECONDS = 10
SOLVED = 1e-6


def effective_samples_per_second(run: Run) -> float:
    """The rate of the variable that mixes worst."""
    least = min(variable["ess"] for variable in run.report["variables"].values())
    return float(least / run.seconds)


def compare(name: str, model: Path, log_density: Callable[[Array], Array], start: Array, steps: int) -> None:
    """emcee starts at the answer, and its burn-in is not timed. Ours is a whole default command."""
    sampler = emcee.EnsembleSampler(*start.shape, log_density, vectorize=True)
    state = sampler.run_mcmc(start, steps // 5)
    sampler.reset()
    started = time.perf_counter()
    sampler.run_mcmc(state, steps)
    seconds = time.perf_counter() - started
    variables = np.moveaxis(sampler.get_chain(), 2, 0)
    worst_inefficiency = max(inefficiency(draws) for draws in variables)
    peer = steps * len(start) / worst_inefficiency / seconds
    for options in ((), ("--time-limit", 3)):
        runs = [heatbath("mcmc", model, *ONE_THREAD, "--seed", seed, *options) for seed in range(3)]
        ours = statistics.median(effective_samples_per_second(run) for run in runs)
        took = statistics.median(run.seconds for run in runs)
        print_row(
            name,
            f"{peer:,.0f}",
            " ".join(map(str, options)) or "defaults",
            f"{took:.2f}",
            f"{ours:,.0f}",
            f"{ours / peer:.0f}",
        )


def sampling(folder: Path) -> None:
    print_header("effective samples/s, worst variable", "emcee", "heatbath", "seconds", "ours", "ratio")
    rng = np.random.default_rng(1)
    covariance = 0.9 ** np.abs(np.subtract.outer(np.arange(10), np.arange(10)))
    precision = np.linalg.inv(covariance)
    model = folder / "model.toml"
    model.write_text(f"log_density = '-x @ (P @ x) / 2'\nvariables.x.size = 10\ndefine.P = {precision.tolist()}")
    start = rng.multivariate_normal(np.zeros(10), covariance, 1024)
    compare("10-D Gaussian", model, lambda x: -0.5 * ((x @ precision) * x).sum(axis=1), start, 8000)

    t = np.linspace(0, 10, 1000)
    y = 3 * np.exp(-0.7 * t) + 1 + rng.normal(0, 0.2, len(t))
    np.savetxt(folder / "decay.csv", np.column_stack([t, y]), delimiter=",", header="t,y", comments="")
    model.write_text(
        "data = 'decay.csv'\nlog_likelihood = 'normal_lpdf(y, a*exp(-k*t) + c, sd)'\n"
        "variables = { a = { min = 0, max = 100 }, k = { min = 0, max = 10 }, c = {}, sd = { min = 0 } }"
    )

    def fit(x: Array) -> Array:
        a, k, c, sd = x.T[:, :, None]
        squares = ((y - a * np.exp(-k * t) - c) ** 2).sum(axis=1)
        deviation = sd[:, 0]
        return np.asarray(-0.5 * squares / deviation**2 - len(t) * np.log(deviation))

    compare("a decay fitted to 1,000 rows", model, fit, rng.normal([3, 0.7, 1, 0.2], 0.005, (64, 4)), 8000)


@dataclass
class Cost:
    """A test function whose least value is 0, as a formula for heatbath and as Python for SciPy."""

    bound: float
    formula: str
    function: Callable[[Array], float]


COSTS = {
    "Rastrigin": Cost(5.12, "sum(z^2 + 10 - 10*cos(2*pi*z))", lambda z: np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z))),
    "Ackley": Cost(
        32.768,
        "20 + e - 20*exp(-0.2*sqrt(mean(z^2))) - exp(mean(cos(2*pi*z)))",
        lambda z: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2))) - np.exp(np.mean(np.cos(2 * np.pi * z))),
    ),
    "Rosenbrock": Cost(
        5,
        "sum(100*(z[1:] + 1 - (z[:-1] + 1)^2)^2 + z[:-1]^2)",
        lambda z: np.sum(100 * (z[1:] + 1 - (z[:-1] + 1) ** 2) ** 2 + z[:-1] ** 2),
    ),
}


def minimising(folder: Path) -> None:
    print_header(
        "10-D, shifted and rotated",
        "heatbath solves",
        "longest, s",
        "dual_annealing solves",
        "its median cost",
        "seconds",
    )
    for name, cost in COSTS.items():
        bound = cost.bound
        ours = []
        peer_costs = []
        peer_seconds = []
        for seed in range(SEEDS):
            rng = np.random.default_rng(seed)
            rotation = special_ortho_group.rvs(10, random_state=rng)
            shift = rng.uniform(-0.8 * bound, 0.8 * bound, 10)
            (folder / "cost.toml").write_text(
                f"cost = '{cost.formula}'\nvariables.x = {{ size = 10, min = {-bound}, max = {bound} }}\n"
                f"[define]\nR = {rotation.tolist()}\nshift = {shift.tolist()}\nz = 'R @ (x - shift)'"
            )
            ours.append(heatbath("minimize", folder / "cost.toml", "--backend", "cpu", "--threads", 2, "--seed", seed))
            started = time.perf_counter()
            found = dual_annealing(
                lambda x, f, r, s: f(r @ (x - s)), [(-bound, bound)] * 10, (cost.function, rotation, shift), seed=seed
            )
            peer_seconds.append(time.perf_counter() - started)
            peer_costs.append(found.fun)
        print_row(
            name,
            sum(run.report["value"] < SOLVED and run.seconds < SECONDS for run in ours),
            f"{max(run.seconds for run in ours):.1f}",
            sum(value < SOLVED for value in peer_costs),
            f"{statistics.median(peer_costs):.2g}",
            f"{statistics.median(peer_seconds):.2g}",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sampling(Path(temporary))
        minimising(Path(temporary))
