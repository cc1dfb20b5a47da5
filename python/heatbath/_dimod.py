"""A dimod sampler with the keywords of dwave-samplers' SimulatedAnnealingSampler."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from time import perf_counter_ns
from typing import Any

import dimod
import numpy as np
import numpy.typing as npt

from ._models import Model
from ._steppers import Boltzmann
from ._values import numbers, seed_or_drawn

Floats = npt.NDArray[np.float64]

# The default length of heatbath's own schedule.
_OWN_SWEEPS = 550
# The default length of a schedule that the caller shapes, which is that of dwave-samplers.
_SHAPED_SWEEPS = 1000
# heatbath's own schedule ends with so many steps at T = 0, if those are at most an eighth of it.
_QUENCH_STEPS = 3
# The reads between calls of an interrupt_function fill one word of chains.
_READS_TOGETHER = 32
# This temperature stands for beta = 0.
_HOTTEST = 1e300
# No run is this long, so a time limit always squeezes it.
_ENDLESS_SWEEPS = 2**52
# Reads that begin after the time is up still get this share of it.
_LEAST_SHARE_OF_TIME = 1e-3
_SHAPES = ("linear", "geometric", "custom")


@dataclass
class _Cooling:
    """A temperature for each step, and how the sample set's `info` describes them."""

    temperatures: Floats
    beta_range: Sequence[float] | None
    shape: str


def _require_count(name: str, value: object, least: int) -> None:
    if value is None:
        return
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")


def _steps(sweeps: int, sweeps_per_step: int) -> int:
    if sweeps % sweeps_per_step:
        raise ValueError("num_sweeps must be divisible by num_sweeps_per_beta")
    return sweeps // sweeps_per_step


def _default_ends(model: Model) -> tuple[float, float, bool]:
    """The first and last temperatures of the model's default schedule, and whether it is linear."""
    text, (hot, cold) = model._native.default_schedule()
    is_linear = text.startswith("linear")
    if cold > 0:
        return hot, cold, is_linear
    # With no couplings, any temperature that is cold enough will do.
    return 1 / _HOTTEST, 1 / _HOTTEST, is_linear


def _own_cooling(model: Model, sweeps: int | None, sweeps_per_step: int) -> _Cooling:
    steps = math.ceil(_OWN_SWEEPS / sweeps_per_step) if sweeps is None else _steps(sweeps, sweeps_per_step)
    cooling_steps = steps - min(_QUENCH_STEPS, steps // 8)
    hot, cold, is_linear = _default_ends(model)
    spaced = np.linspace if is_linear else np.geomspace
    temperatures = np.zeros(steps)
    # Spacing from the cold end makes a single step a cold one.
    temperatures[:cooling_steps] = spaced(cold, hot, cooling_steps)[::-1]
    return _Cooling(temperatures, [1 / hot, 1 / cold], "heatbath")


def _shaped_cooling(model: Model, shape: str, beta_range: Sequence[float] | None, steps: int) -> _Cooling:
    if beta_range is None:
        hot, cold, _ = _default_ends(model)
        beta_range = [1 / hot, 1 / cold]
    ends = numbers(beta_range, "beta_range")
    allows_zero = shape == "linear" or steps == 1
    if ends.shape != (2,) or ends.min() < 0 or (ends.min() == 0 and not allows_zero):
        raise ValueError("beta_range is two numbers: above 0 for a geometric schedule, and otherwise at least 0")
    spaced = np.linspace if shape == "linear" else np.geomspace
    betas = ends[1:] if steps == 1 else spaced(ends[0], ends[1], steps)
    return _Cooling(_temperatures(betas), beta_range, shape)


def _custom_cooling(
    beta_schedule: npt.ArrayLike, beta_range: Sequence[float] | None, sweeps: int | None, sweeps_per_step: int
) -> _Cooling:
    betas = np.asarray(beta_schedule, dtype=float)
    if betas.ndim != 1 or not (betas >= 0).all():
        raise ValueError("beta_schedule is a list of numbers, none below 0")
    has_other_length = sweeps not in (None, betas.size * sweeps_per_step)
    has_other_ends = beta_range is not None and list(beta_range) != [betas[0], betas[-1]]
    if has_other_length or has_other_ends:
        raise ValueError("num_sweeps and beta_range must match beta_schedule, or be left out")
    return _Cooling(_temperatures(betas), beta_range, "custom")


def _temperatures(betas: Floats) -> Floats:
    return 1 / np.maximum(betas, 1 / _HOTTEST)


def _cooling(
    model: Model,
    shape: str | None,
    beta_range: Sequence[float] | None,
    beta_schedule: npt.ArrayLike | None,
    sweeps: int | None,
    sweeps_per_step: int,
) -> _Cooling:
    if shape not in (None, *_SHAPES) or (shape == "custom") != (beta_schedule is not None):
        raise ValueError(
            f"beta_schedule_type is one of {_SHAPES}, and 'custom' if and only if there is a beta_schedule"
        )
    if beta_schedule is not None:
        return _custom_cooling(beta_schedule, beta_range, sweeps, sweeps_per_step)
    if shape is None and beta_range is None:
        return _own_cooling(model, sweeps, sweeps_per_step)
    steps = _steps(_SHAPED_SWEEPS if sweeps is None else sweeps, sweeps_per_step)
    return _shaped_cooling(model, shape or "geometric", beta_range, steps)


@dataclass
class _Reads:
    """The reads of one call, which are annealed in groups."""

    model: Model
    count: int
    starts: npt.NDArray[np.int8] | None
    chain_options: dict[str, Any]
    temperatures: Floats
    sweeps: int | None
    time_limit: float | None
    started_ns: int

    def anneal(self, interrupt_function: Callable[[], bool] | None) -> tuple[npt.NDArray[np.int8], Floats]:
        """The states and energies of all reads, or of those up to an interruption."""
        if interrupt_function is None:
            chains = self._annealed(0, self.count)
            return chains.states, chains.values
        states = []
        energies = []
        for first in range(0, self.count, _READS_TOGETHER):
            chains = self._annealed(first, min(_READS_TOGETHER, self.count - first))
            for state, energy in zip(chains.states, chains.values, strict=True):
                states.append(state)
                energies.append(energy)
                if interrupt_function():
                    return np.array(states), np.array(energies)
        return np.array(states), np.array(energies)

    def _annealed(self, first: int, count: int) -> Boltzmann:
        chains = Boltzmann(self.model, chains=count, first_chain=first, **self.chain_options)
        if self.starts is not None:
            chains.states = self.starts[first : first + count]
        chains.sweep(self.sweeps, schedule=self.temperatures, time_limit=self._seconds_for(first, count))
        return chains

    def _seconds_for(self, first: int, count: int) -> float | None:
        """These reads' share of the time that is left."""
        if self.time_limit is None:
            return None
        spent = (perf_counter_ns() - self.started_ns) / 1e9
        left = max(self.time_limit - spent, _LEAST_SHARE_OF_TIME * self.time_limit)
        return left * count / (self.count - first)


class Sampler(dimod.Sampler, dimod.Initialized):
    """Simulated annealing of many reads at once, in place of `dwave.samplers.SimulatedAnnealingSampler`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        names = inspect.signature(self.sample).parameters
        parameters: dict[str, list[str]] = {name: [] for name in names if name not in ("bqm", "kwargs")}
        parameters["beta_schedule_type"] = ["beta_schedule_options"]
        return parameters

    @property
    def properties(self) -> dict[str, Any]:
        return {"beta_schedule_options": _SHAPES}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        beta_range: Sequence[float] | None = None,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        num_sweeps_per_beta: int = 1,
        beta_schedule_type: str | None = None,
        seed: int | None = None,
        interrupt_function: Callable[[], bool] | None = None,
        beta_schedule: npt.ArrayLike | None = None,
        initial_states: Any = None,
        initial_states_generator: str = "random",
        randomize_order: bool = False,
        proposal_acceptance_criteria: str = "Metropolis",
        time_limit: float | None = None,
        backend: str = "auto",
        threads: int | None = None,
        **kwargs: Any,
    ) -> dimod.SampleSet:
        """Anneals `num_reads` independent chains.

        With none of `beta_range`, `beta_schedule_type` and `beta_schedule`, it follows heatbath's own schedule, for
        550 sweeps by default. Otherwise the default is 1,000 sweeps, spaced geometrically in beta. `time_limit`
        stretches the schedule over that many seconds or, with `num_sweeps`, squeezes it if need be.
        `interrupt_function` is called once for each read, after each 32 of them. As dimod requires, unknown keywords
        are passed over with a warning.
        """
        started_ns = perf_counter_ns()
        self.remove_unknown_kwargs(**kwargs)
        if not isinstance(bqm, dimod.BinaryQuadraticModel):
            raise TypeError("bqm must be a dimod.BinaryQuadraticModel")
        if interrupt_function is not None and not callable(interrupt_function):
            raise TypeError("interrupt_function must be callable")
        _require_count("num_sweeps_per_beta", num_sweeps_per_beta, least=1)
        _require_count("num_sweeps", num_sweeps, least=0)
        _require_count("num_reads", num_reads, least=1)
        _require_count("seed", seed, least=0)

        model = Model(bqm)
        seed = seed_or_drawn(seed)
        starts = None
        if initial_states is not None or initial_states_generator != "random":
            parsed = self.parse_initial_states(bqm, initial_states, initial_states_generator, num_reads, seed % 2**32)
            num_reads = parsed.num_reads
            places = [parsed.initial_states.variables.index(label) for label in model.labels]
            starts = parsed.initial_states.record.sample[:, places]

        cooling = _cooling(model, beta_schedule_type, beta_range, beta_schedule, num_sweeps, num_sweeps_per_beta)
        fills_the_time = time_limit is not None and num_sweeps is None and beta_schedule is None
        reads = _Reads(
            model=model,
            count=num_reads or 1,
            starts=starts,
            chain_options={
                "seed": seed,
                "rule": proposal_acceptance_criteria.lower(),
                "scan": "random" if randomize_order else "systematic",
                "backend": backend,
                "threads": threads,
            },
            temperatures=np.repeat(cooling.temperatures, num_sweeps_per_beta),
            sweeps=_ENDLESS_SWEEPS if fills_the_time else None,
            time_limit=time_limit,
            started_ns=started_ns,
        )

        prepared_ns = perf_counter_ns()
        states, energies = reads.anneal(interrupt_function)
        annealed_ns = perf_counter_ns()

        timing = {"preprocessing_ns": prepared_ns - started_ns, "sampling_ns": annealed_ns - prepared_ns}
        info = {"beta_range": cooling.beta_range, "beta_schedule_type": cooling.shape, "seed": seed, "timing": timing}
        found = dimod.SampleSet.from_samples((states, model.labels), bqm.vartype, energies, info)
        timing["postprocessing_ns"] = perf_counter_ns() - annealed_ns
        return found


SimulatedAnnealingSampler = Sampler
