"""Chains that are kept between calls."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from . import _native
from ._call import given, takes_aliases
from ._lattice import Boundary, Geometry, LatticeRule, Size, Values, is_critical, lattice_keywords
from ._models import Meaning, Model
from ._values import (
    Backend,
    Count,
    LocalRule,
    Number,
    ScanOrder,
    Schedule,
    Simd,
    numbers,
    plain,
    seed_or_drawn,
    spin_array,
)

# The longest side of a picture in a notebook, in pixels.
_PICTURE_SIDE = 1024
_HARDWARE_KEYWORDS = ("backend", "adapter", "threads", "simd", "batch_sweeps")


class Lattice:
    """Chains of a lattice that can be stepped, read and changed. A notebook shows the first as a picture.

    It takes the model and hardware keywords of `lattice`, and starts at random unless `start` is given. A copy, or one
    that was pickled, goes on with the same bits.
    """

    __slots__ = ("_kept_keywords", "_lattice", "seed", "shape", "temperature")

    seed: int
    shape: tuple[int, ...]
    """Chains x (depth x) height x width."""
    temperature: Number | None
    """That of the next sweeps, which can be set. By default it is the critical one, if that is known."""

    @takes_aliases
    def __init__(
        self,
        size: Size | None = None,
        *,
        temperature: Number | Literal["critical"] | None = None,
        geometry: Geometry = "square",
        coupling: Number = 1.0,
        field: Number = 0.0,
        boundary: Boundary = "periodic",
        rule: LatticeRule | None = None,
        bonds: Values | None = None,
        fields: Values | None = None,
        field_scale: Number = 1.0,
        disorder_seed: Count | None = None,
        disorder_samples: Count | None = None,
        replicas: Count | None = None,
        start: Values = "random",
        chains: Count = 1,
        first_chain: Count = 0,
        seed: Count | None = None,
        backend: Backend = "auto",
        adapter: str | int | None = None,
        threads: Count | None = None,
        simd: Simd | None = None,
        batch_sweeps: Count | None = None,
    ) -> None:
        options = _without_self(locals())
        options["seed"] = seed_or_drawn(seed)
        self._make(lattice_keywords(options))
        if temperature is None or is_critical(temperature):
            self.temperature = self._lattice.critical_temperature()
        else:
            self.temperature = float(temperature)

    def _make(self, keywords: dict[str, Any]) -> None:
        kept = ("rule", "seed", "chains", "first_chain", *_HARDWARE_KEYWORDS)
        self._kept_keywords = {name: keywords[name] for name in kept if name in keywords}
        self._lattice = _native.Lattice(keywords)
        self.seed = self._kept_keywords["seed"]
        self.shape = tuple(self._lattice.shape())

    def sweep(
        self, sweeps: Count | None = None, temperature: Number | None = None, *, schedule: Schedule | None = None
    ) -> Lattice:
        """Makes one sweep, or `sweeps`. A schedule is its text, or a temperature for each sweep."""
        _require_length(schedule, sweeps)
        temperatures = _temperatures(self.temperature if temperature is None else temperature, schedule)
        self._lattice.run({"schedule": temperatures, "sweeps": plain(sweeps)})
        return self

    @property
    def spins(self) -> npt.NDArray[np.int8]:
        """A read-only copy, chains x (depth x) height x width. Assign one lattice for all chains, or one for each."""
        spins = self._lattice.spins()
        spins.flags.writeable = False
        return spins

    @spins.setter
    def spins(self, spins: npt.ArrayLike) -> None:
        self._lattice.set_spins(_states(spins, self.shape, "spins"))

    @property
    def energy(self) -> npt.NDArray[np.float64]:
        """Of each chain, per spin."""
        return np.array(self._lattice.energies())

    @property
    def magnetization(self) -> npt.NDArray[np.float64]:
        """Of each chain, per spin."""
        return np.array(self._lattice.magnetizations())

    def __getstate__(self) -> dict[str, Any]:
        return {
            "keywords": self._lattice.model_keywords() | self._kept_keywords | {"start": self.spins},
            "sweeps": self._lattice.sweeps(),
            "temperature": self.temperature,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._make(lattice_keywords(state["keywords"]))
        self._lattice.set_sweeps(state["sweeps"])
        self.temperature = state["temperature"]

    def _repr_png_(self) -> bytes:
        return self._lattice.picture(math.ceil(max(self.shape[-2:]) / _PICTURE_SIDE))

    def __repr__(self) -> str:
        return f"Lattice(shape={self.shape}, temperature={self.temperature}, seed={self.seed})"


class Boltzmann:
    """Persistent chains of a quadratic model, as in training. Assigning `model` keeps the chains and compiles nothing.

    `model` is a `Model`, or what that takes. The keywords are those of `sample`. A copy, or one that was pickled, goes
    on with the same bits.
    """

    seed: int
    shape: tuple[int, int]
    """Chains x variables."""

    def __init__(
        self,
        model: Any,
        as_: Meaning | None = None,
        *,
        chains: Count = 128,
        first_chain: Count = 0,
        seed: Count | None = None,
        rule: LocalRule = "gibbs",
        scan: ScanOrder = "systematic",
        backend: Backend = "auto",
        adapter: str | int | None = None,
        threads: Count | None = None,
        simd: Simd | None = None,
        batch_sweeps: Count | None = None,
    ) -> None:
        options = _without_self(locals())
        del options["model"]
        self._model = model if isinstance(model, Model) else Model(model, as_)
        if as_ not in (None, self._model.kind):
            raise ValueError(f"this model is {self._model.kind!r}, and cannot be read as {as_!r}")
        self.seed = seed_or_drawn(seed)
        keywords = given(options) | {"seed": self.seed}
        self._hardware = {name: keywords[name] for name in _HARDWARE_KEYWORDS if name in keywords}
        self._chains = _native.Boltzmann(self._model._native, keywords)
        self.shape = (self._chains.chains(), len(self._model.labels))

    @property
    def model(self) -> Model:
        """A new one must have the same variables, in the same order. Its clamps may differ."""
        return self._model

    @model.setter
    def model(self, model: Any) -> None:
        if not isinstance(model, Model):
            model = Model(model, self._model.kind)
        # Equal ranges compare at once, but a range never equals a list.
        if model.labels != self._model.labels and list(model.labels) != list(self._model.labels):
            raise ValueError("the new model must have the same variables, in the same order")
        self._chains.set_model(model._native)
        self._model = model

    def sweep(
        self,
        sweeps: Count | None = None,
        temperature: Number = 1.0,
        *,
        schedule: Schedule | None = None,
        time_limit: Number | None = None,
    ) -> npt.NDArray[np.int8]:
        """Makes one sweep, or `sweeps`, and returns the states. A schedule is as for `Lattice.sweep`.

        With `time_limit`, the sweeps or the schedule are fitted to so many seconds.
        """
        _require_length(schedule, sweeps if time_limit is None else time_limit)
        if schedule is None and sweeps is None and time_limit is None:
            sweeps = 1
        temperatures = _temperatures(temperature, schedule)
        if sweeps != 0 and temperatures != []:
            self._chains.run({"schedule": temperatures, "sweeps": plain(sweeps), "time_limit": plain(time_limit)})
        return self.states

    @property
    def states(self) -> npt.NDArray[np.int8]:
        """A copy, chains x variables. Assign one state for all chains, or one for each."""
        return self._chains.states().reshape(self.shape)

    @states.setter
    def states(self, states: npt.ArrayLike) -> None:
        self._chains.set_states(_states(states, self.shape, "states"))

    @property
    def values(self) -> npt.NDArray[np.float64]:
        """Each chain's objective: its energy, or its cut."""
        return self._chains.values()

    @property
    def device(self) -> str:
        """What the last sweeps ran on."""
        return self._chains.device()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_chains": self._chains.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._chains = _native.Boltzmann.from_bytes(state["_chains"], self._model._native, self._hardware)


def _without_self(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "self"}


def _require_length(schedule: Schedule | None, length: object) -> None:
    if isinstance(schedule, str) and length is None:
        raise ValueError("give the number of sweeps that the schedule is to take")


def _temperatures(temperature: Number | None, schedule: Schedule | None) -> str | list[float]:
    """The library's form of a schedule, or else of a constant temperature."""
    if isinstance(schedule, str):
        return schedule
    if schedule is not None:
        listed: list[float] = numbers(schedule, "schedule").ravel().tolist()
        return listed
    if temperature is None:
        raise ValueError("this lattice has no known critical temperature; give `temperature`")
    return f"constant:at={float(temperature)}"


def _states(values: npt.ArrayLike, shape: tuple[int, ...], name: str) -> npt.NDArray[np.int8]:
    """The states of all chains, or one state for all."""
    array = spin_array(values, name)
    if array.shape not in (shape, shape[1:]):
        raise ValueError(f"{name} must have the shape {shape} or {shape[1:]}, not {array.shape}")
    return array
