"""A dimod sampler with the keywords of dwave-samplers' SimulatedAnnealingSampler."""

import inspect
from collections.abc import Callable, Sequence
from numbers import Integral
from time import perf_counter_ns
from typing import Any

import dimod
import numpy as np
import numpy.typing as npt

from ._models import Model
from ._options import numbers, seed_or_new
from ._steppers import Boltzmann

# On heatbath's own schedule, and on one that the caller shapes.
_OWN_SWEEPS = 550
_USUAL_SWEEPS = 1000
# Its own schedule ends with these sweeps at T = 0.
_QUENCH = 3
# Reads between calls of an interrupt_function: one word of chains.
_READS_TOGETHER = 32
# Stands for beta = 0.
_HOTTEST = 1e300
_SHAPES = ("linear", "geometric", "custom")


def _require_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")


def _schedule(
    model: Model,
    shape: str | None,
    ends: Sequence[float] | None,
    given: npt.ArrayLike | None,
    sweeps: int | None,
    repeats: int,
) -> tuple[npt.NDArray[np.float64], dict[str, Any]]:
    """Each sweep's temperature, and what the sample set says of them."""
    if (shape == "custom") != (given is not None) or shape not in (None, *_SHAPES):
        raise ValueError(
            f"beta_schedule_type is one of {_SHAPES}, and 'custom' if and only if there is a beta_schedule"
        )
    is_own = shape is None and ends is None
    steps, rest = divmod(_USUAL_SWEEPS if sweeps is None else sweeps, repeats)
    if rest and given is None:
        raise ValueError("num_sweeps must be divisible by num_sweeps_per_beta")
    if ends is None and given is None:
        usual, (hot, cold) = model.native().usual_schedule()
        # With no couplings, any temperature that is cold enough will do.
        hot, cold = (hot, cold) if cold > 0 else (1 / _HOTTEST, 1 / _HOTTEST)
        ends = [1 / hot, 1 / cold]

    if is_own:
        steps = -(-_OWN_SWEEPS // repeats) if sweeps is None else steps
        temperatures, cooling = np.zeros(steps), steps - min(_QUENCH, steps // 8)
        temperatures[:cooling] = (np.linspace if usual.startswith("linear") else np.geomspace)(cold, hot, cooling)[::-1]
    else:
        if given is not None:
            betas = np.asarray(given, dtype=float)
            if sweeps not in (None, betas.size * repeats) or (ends is not None and list(ends) != [betas[0], betas[-1]]):
                raise ValueError("num_sweeps and beta_range must match beta_schedule, or be left out")
        else:
            limits = numbers(np.asarray(ends), "beta_range")
            if limits.shape != (2,) or limits.min() < 0 or (shape != "linear" and limits.min() == 0 and steps != 1):
                raise ValueError(
                    "beta_range is two numbers: above 0 for a geometric schedule, and otherwise at least 0"
                )
            betas = (
                limits[1:]
                if steps == 1
                else (np.linspace if shape == "linear" else np.geomspace)(limits[0], limits[1], steps)
            )
        if betas.ndim != 1 or not (betas >= 0).all():
            raise ValueError("beta_schedule is a list of numbers, none below 0")
        temperatures = 1 / np.maximum(betas, 1 / _HOTTEST)
    return np.repeat(temperatures, repeats), {
        "beta_range": ends,
        "beta_schedule_type": "heatbath" if is_own else shape or "geometric",
    }


class Sampler(dimod.Sampler, dimod.Initialized):
    """Simulated annealing of many reads at once, in place of `dwave.samplers.SimulatedAnnealingSampler`."""

    @property
    def parameters(self) -> dict[str, list[str]]:
        names = list(inspect.signature(self.sample).parameters)[1:-1]
        return {name: ["beta_schedule_options"] * (name == "beta_schedule_type") for name in names}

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
        `interrupt_function` is called once for each read, after each 32 of them.
        """
        started = perf_counter_ns()
        self.remove_unknown_kwargs(**kwargs)
        if not isinstance(bqm, dimod.BinaryQuadraticModel):
            raise TypeError("bqm must be a dimod.BinaryQuadraticModel")
        if interrupt_function is not None and not callable(interrupt_function):
            raise TypeError("interrupt_function must be callable")
        counts = (
            ("num_sweeps_per_beta", num_sweeps_per_beta, 1),
            ("num_sweeps", num_sweeps, 0),
            ("num_reads", num_reads, 1),
            ("seed", seed, 0),
        )
        for count in counts:
            if count[1] is not None:
                _require_count(*count)
        model, seed, starts = Model(bqm), seed_or_new(seed), None
        if initial_states is not None or initial_states_generator != "random":
            parsed = self.parse_initial_states(bqm, initial_states, initial_states_generator, num_reads, seed % 2**32)
            num_reads, given = parsed.num_reads, parsed.initial_states
            starts = given.record.sample[:, [given.variables.index(label) for label in model.labels]]

        temperatures, info = _schedule(
            model, beta_schedule_type, beta_range, beta_schedule, num_sweeps, num_sweeps_per_beta
        )
        # So many sweeps are always squeezed into the time.
        sweeps = 2**52 if time_limit is not None and num_sweeps is None and beta_schedule is None else None
        rule, scan = proposal_acceptance_criteria.lower(), "random" if randomize_order else "systematic"

        sampling, reads, parts = perf_counter_ns(), num_reads or 1, []
        together = reads if interrupt_function is None else _READS_TOGETHER
        for first in range(0, reads, together):
            size = min(together, reads - first)
            chains = Boltzmann(
                model, chains=size, first_chain=first, seed=seed, rule=rule, scan=scan, backend=backend, threads=threads
            )
            if starts is not None:
                chains.states = starts[first : first + size]
            left = time_limit and max(time_limit - (perf_counter_ns() - started) / 1e9, time_limit / 1000)
            states = chains.sweep(sweeps, schedule=temperatures, time_limit=left and left * size / (reads - first))
            stop = (
                next((read + 1 for read in range(len(states)) if interrupt_function()), None)
                if interrupt_function
                else None
            )
            parts.append((states[:stop], chains.values[:stop]))
            if stop:
                break

        finishing = perf_counter_ns()
        states, energies = map(np.concatenate, zip(*parts, strict=True))
        timing = {"preprocessing_ns": sampling - started, "sampling_ns": finishing - sampling}
        info |= {"seed": seed, "timing": timing}
        found = dimod.SampleSet.from_samples((states, model.labels), bqm.vartype, energies, info)
        timing["postprocessing_ns"] = perf_counter_ns() - finishing
        return found


SimulatedAnnealingSampler = Sampler
