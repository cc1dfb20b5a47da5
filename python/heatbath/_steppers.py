"""Chains that are kept between calls."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._models import Model
from ._options import Inputs, chain_range, numbers, seed_or_new, spin_bytes

# The longest side of a picture in a notebook.
_PIXELS = 1024


def _temperatures(temperature: float | None, schedule: str | npt.ArrayLike | None) -> str | bytes:
    if schedule is None:
        if temperature is None:
            raise ValueError("this lattice has no known critical temperature; give one")
        return f"constant:at={float(temperature)}"
    return schedule if isinstance(schedule, str) else numbers(schedule, "schedule").tobytes()


def _require_length(schedule: object, length: float | None) -> None:
    if isinstance(schedule, str) and length is None:
        raise ValueError("give the number of sweeps that the schedule is to take")


def _count(sweeps: int | None) -> int | None:
    if sweeps is not None and not (sweeps >= 0 and sweeps == int(sweeps)):
        raise ValueError("sweeps must be a whole number, at least 0")
    return None if sweeps is None else int(sweeps)


class Lattice:
    """Chains of a lattice that can be stepped, read and changed. A notebook shows the first as a picture.

    It takes the model and hardware keywords of `lattice`, and starts at random unless `start` is given.
    `temperature` is the critical one by default, and can be set between sweeps.
    """

    __slots__ = ("_lattice", "seed", "shape", "temperature")

    def __init__(
        self,
        size: int | str | tuple[int, ...] | None = None,
        *,
        temperature: float | None = None,
        chains: int = 1,
        first_chain: int = 0,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        self.seed, temperature = seed_or_new(seed), None if str(temperature) == "critical" else temperature
        with Inputs({}) as inputs:
            arguments = inputs.arguments({"size": size, "start": "random", **options})
            heat = math.inf if temperature is None else temperature
            self._lattice = _native.Lattice(arguments, chain_range(first_chain, chains), self.seed, heat)
        sides, critical = self._lattice.describe()
        self.shape = (chains, *sides)
        self.temperature = critical if temperature is None else temperature

    def sweep(
        self,
        sweeps: int | None = None,
        temperature: float | None = None,
        *,
        schedule: str | npt.ArrayLike | None = None,
    ) -> "Lattice":
        """Makes one sweep, or `sweeps`. A schedule is its text, or a temperature for each sweep."""
        _require_length(schedule, sweeps)
        self._lattice.sweep(
            _temperatures(self.temperature if temperature is None else temperature, schedule), _count(sweeps)
        )
        return self

    @property
    def spins(self) -> npt.NDArray[np.int8]:
        """A read-only copy, chains x (depth x) height x width. Assign one lattice for all chains, or one for each."""
        spins = np.frombuffer(self._lattice.spins(), np.int8).reshape(self.shape)
        spins.flags.writeable = False
        return spins

    @spins.setter
    def spins(self, spins: npt.ArrayLike) -> None:
        self._lattice.set_spins(spin_bytes(spins, self.shape, "spins"))

    @property
    def energy(self) -> npt.NDArray[np.float64]:
        """Of each chain, per spin."""
        return np.frombuffer(self._lattice.measure())[0::3]

    @property
    def magnetization(self) -> npt.NDArray[np.float64]:
        """Of each chain, per spin."""
        return np.frombuffer(self._lattice.measure())[1::3]

    def _repr_png_(self) -> bytes:
        return self._lattice.picture(math.ceil(max(self.shape[-2:]) / _PIXELS))

    def __repr__(self) -> str:
        return f"Lattice(shape={self.shape}, temperature={self.temperature}, seed={self.seed})"


class Boltzmann:
    """Persistent chains of a quadratic model, as in training. Assigning `model` keeps the chains and compiles nothing.

    `model` is a `Model`, or what that takes. Other keywords are `backend`, `adapter`, `threads` and `simd`.
    """

    def __init__(
        self,
        model: Any,
        as_: str | None = None,
        *,
        chains: int = 128,
        first_chain: int = 0,
        seed: int | None = None,
        rule: str = "gibbs",
        scan: str = "systematic",
        **hardware: Any,
    ) -> None:
        if rule not in ("gibbs", "metropolis") or scan not in ("systematic", "random"):
            raise ValueError("rule is 'gibbs' or 'metropolis', and scan 'systematic' or 'random'")
        self._model = model if isinstance(model, Model) else Model(model, as_)
        self.seed, self.shape = seed_or_new(seed), (chains, len(self._model.labels))
        numbered, arguments = chain_range(first_chain, chains), Inputs({}).arguments(hardware)
        self._chains = _native.Chains(
            self._model.native(), numbered, self.seed, rule == "gibbs", scan == "random", arguments
        )
        self._has_started = False

    @property
    def model(self) -> Model:
        """A new one must have the same variables, in the same order. Its clamps may differ."""
        return self._model

    @model.setter
    def model(self, model: Any) -> None:
        model = model if isinstance(model, Model) else Model(model, self._model.kind)
        if model.labels != self._model.labels and list(model.labels) != list(self._model.labels):
            raise ValueError("the new model must have the same variables, in the same order")
        self._chains.set_model(model.native())
        self._model = model

    def sweep(
        self,
        sweeps: int | None = None,
        temperature: float = 1.0,
        *,
        schedule: str | npt.ArrayLike | None = None,
        time_limit: float | None = None,
    ) -> npt.NDArray[np.int8]:
        """Makes one sweep, or `sweeps`, and returns the states. A schedule is as for `Lattice.sweep`."""
        _require_length(schedule, sweeps if time_limit is None else time_limit)
        temperatures = _temperatures(temperature, schedule)
        if sweeps is None and time_limit is None and isinstance(temperatures, str):
            sweeps = 1
        self._chains.run(temperatures if sweeps != 0 and temperatures else None, _count(sweeps) or None, time_limit)
        self._has_started = True
        return self.states

    @property
    def states(self) -> npt.NDArray[np.int8]:
        """A copy, chains x variables. Assign one state for all chains, or one for each."""
        return np.frombuffer(self._chains.states(), np.int8).reshape(self.shape) if self._has_started else self.sweep(0)

    @states.setter
    def states(self, states: npt.ArrayLike) -> None:
        self._chains.set_states(spin_bytes(states, self.shape, "states"))
        self._has_started = True

    @property
    def values(self) -> npt.NDArray[np.float64]:
        """Each chain's objective: its energy, or its cut."""
        if not self._has_started:
            self.sweep(0)
        return np.frombuffer(self._chains.values())

    @property
    def device(self) -> str:
        """What the last sweeps ran on."""
        return self._chains.device()
