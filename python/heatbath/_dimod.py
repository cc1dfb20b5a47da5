"""A dimod sampler with the keywords of dwave-samplers' SimulatedAnnealingSampler."""

import inspect
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from time import perf_counter_ns
from typing import Any

import dimod
import numpy as np
import numpy.typing as npt

from ._models import Model
from ._reads import Floats, Reads, Starts, States, most_reads
from ._values import numbers, real_array, refuse_masked, seed_or_drawn

# The default length of heatbath's own schedule.
_OWN_SWEEPS = 550
# The default length of a schedule that the caller shapes, which is that of dwave-samplers.
_SHAPED_SWEEPS = 1000
# heatbath's own schedule ends with so many steps at T = 0, if those are at most an eighth of it.
_QUENCH_STEPS = 3
# This temperature stands for beta = 0.
_HOTTEST = 1e300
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
    betas = real_array(beta_schedule, "beta_schedule")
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


def _sorted(states: States, labels: Sequence[Hashable]) -> tuple[States, Sequence[Hashable]]:
    """Orders the variables by label if labels compare. dimod would too, but more slowly."""
    comparable: Sequence[Any] = labels
    try:
        places = sorted(range(len(labels)), key=comparable.__getitem__)
    except TypeError:
        return states, labels
    if places == list(range(len(labels))):
        return states, labels
    return states.take(np.array(places, np.intp), axis=1), [labels[place] for place in places]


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
        550 sweeps by default. Otherwise the default is 1,000 sweeps, spaced geometrically in beta.

        Under a `time_limit` it returns as many whole reads as fit, up to `num_reads`. With `num_sweeps` or
        `beta_schedule` and no `num_reads`, it goes on until the time is up. With neither of the first two, time to
        spare goes to slower cooling. If not even 32 reads fit, their schedule is squeezed.

        `interrupt_function` is called once for each read, after each 32 of them. As dimod requires, unknown keywords
        are passed over with a warning.
        """
        started_ns = perf_counter_ns()
        self.remove_unknown_kwargs(**kwargs)
        if not isinstance(bqm, dimod.BinaryQuadraticModel):
            raise TypeError(f"bqm must be a dimod.BinaryQuadraticModel, not a {type(bqm).__name__}")
        if interrupt_function is not None and not callable(interrupt_function):
            raise TypeError("interrupt_function must be callable")
        _require_count("num_sweeps_per_beta", num_sweeps_per_beta, least=1)
        _require_count("num_sweeps", num_sweeps, least=0)
        _require_count("num_reads", num_reads, least=1)
        _require_count("seed", seed, least=0)
        if time_limit is not None and not 0 < time_limit < math.inf:
            raise ValueError(f"time_limit must be a number of seconds above 0, not {time_limit}")

        model = Model(bqm)
        seed = seed_or_drawn(seed)
        starts = None
        if initial_states is not None or initial_states_generator != "random":
            refuse_masked(initial_states, "initial_states")
            # Filling up the states of reads for which there is no time could take longer than the limit.
            fills_later = time_limit is not None and initial_states_generator != "none"
            filled = None if fills_later else num_reads
            parsed = self.parse_initial_states(bqm, initial_states, initial_states_generator, filled, seed % 2**32)
            num_reads = num_reads or parsed.num_reads
            places = [parsed.initial_states.variables.index(label) for label in model.labels]
            starts = Starts(parsed.initial_states.record.sample[:, places], is_tiled=initial_states_generator == "tile")

        cooling = _cooling(model, beta_schedule_type, beta_range, beta_schedule, num_sweeps, num_sweeps_per_beta)
        has_length = num_sweeps is not None or beta_schedule is not None
        if num_reads is None:
            num_reads = most_reads(model) if has_length and time_limit is not None else 1
        reads = Reads(
            model=model,
            count=num_reads,
            starts=starts,
            chain_options={
                "seed": seed,
                "rule": proposal_acceptance_criteria.lower(),
                "scan": "random" if randomize_order else "systematic",
                "backend": backend,
                "threads": threads,
            },
            temperatures=np.repeat(cooling.temperatures, num_sweeps_per_beta),
            time_limit=time_limit,
            may_stretch=not has_length,
            interrupt_function=interrupt_function,
            started_ns=started_ns,
        )

        prepared_ns = perf_counter_ns()
        states, energies = reads.anneal()
        annealed_ns = perf_counter_ns()

        timing = {"preprocessing_ns": prepared_ns - started_ns, "sampling_ns": annealed_ns - prepared_ns}
        info = {"beta_range": cooling.beta_range, "beta_schedule_type": cooling.shape, "seed": seed, "timing": timing}
        found = dimod.SampleSet.from_samples(
            _sorted(states, model.labels), bqm.vartype, energies, info, sort_labels=False
        )
        timing["postprocessing_ns"] = perf_counter_ns() - annealed_ns
        return found


SimulatedAnnealingSampler = Sampler
