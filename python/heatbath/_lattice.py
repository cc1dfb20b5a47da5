"""Ising and Boltzmann lattices, at a temperature or along a schedule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._call import Call, command, given
from ._records import Estimate, Record
from ._results import ChainsResult, TemperingRates, data_frame
from ._values import (
    Backend,
    Count,
    FilePath,
    Number,
    Numbers,
    Schedule,
    Simd,
    is_path,
    list_items,
    numbers,
    plain,
    spin_array,
)

Size = Count | str | Sequence[int]
"""A side, text such as "64x32" with the width first, or an array's shape, which has the width last."""
Geometry = Literal["square", "cubic", "triangular", "honeycomb"]
Boundary = Literal["periodic", "open"]
LatticeRule = Literal["gibbs", "metropolis", "cluster"]
Values = FilePath | npt.ArrayLike

_ARRAY_KEYWORDS = frozenset({"bonds", "fields", "start"})


class Overlap(Record):
    """The overlap q of chains 2k and 2k + 1."""

    abs: Estimate
    square: Estimate
    binder: Estimate
    distribution: list[list[float]]
    """Each bin's q and probability density."""


class Observables(Record):
    """A lattice's averages, per spin."""

    energy: Estimate
    abs_magnetization: Estimate
    specific_heat: Estimate
    susceptibility: Estimate
    binder: Estimate
    magnetization: Estimate
    """Only in a field."""
    abs_staggered_magnetization: Estimate
    """Only for J < 0."""
    staggered_binder: Estimate
    """Only for J < 0."""
    overlap: Overlap
    """Only with disorder."""


class Measurement(Record):
    """One state's values, per spin."""

    energy: float
    magnetization: float
    staggered_magnetization: float


class DomainSize(Record):
    """The distance at which the correlation had fallen to a half after so many sweeps, if it had."""

    sweep: int
    domain_size: float | None


class LatticeResult(ChainsResult, Observables):
    """What `lattice` returns. A search for ground states has `ground_energies`, their mean `energy`, and `spins`."""

    spins: npt.NDArray[np.int8]
    """The last state, chains x (depth x) height x width, unless that has more than 2**30 spins."""
    sweeps_done: int
    lowest: Measurement
    """The last state of the chain with the lowest energy."""
    updates_per_ns: float | None
    state_hash: str | None
    tempering: TemperingRates
    """Only with a `ladder`."""
    correlation: list[tuple[int, Estimate]]
    """Only with `correlation`: each distance along the axes, with <s s>."""
    correlation_length: Estimate
    """Only with `correlation`."""
    domain_size: float | None
    """Only with `correlation`."""
    domain_sizes: list[DomainSize]
    """Only with `domains`."""
    ground_energies: npt.NDArray[np.float64]
    """Only with `ground_state`: the lowest energy per spin of each sample of the disorder."""

    def to_pandas(self) -> Any:
        """One row of averages, or a row for each ground state."""
        if "ground_energies" in self:
            return data_frame({"ground_energies": self.ground_energies})
        return super().to_pandas()


@command
def lattice(
    size: Size | None = None,
    *,
    temperature: Number | Literal["critical"] | None = None,
    ground_state: bool = False,
    plans: Sequence[Any] | str | None = None,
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
    start: Values = "auto",
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    sweeps: Count | None = None,
    time_limit: Number | None = None,
    schedule: Schedule | None = None,
    target: Number | None = None,
    burn_in: Count | None = None,
    measure_every: Count | None = None,
    ladder: Numbers | None = None,
    snapshot: FilePath | None = None,
    snapshot_every: Count | None = None,
    movie: FilePath | None = None,
    movie_every: Count | None = None,
    snapshot_scale: Count | None = None,
    snapshot_crop: Sequence[int] | str | None = None,
    snapshot_slice: Count | None = None,
    output: FilePath | None = None,
    trace: bool | FilePath = False,
    plot: FilePath | None = None,
    correlation: FilePath | None = None,
    domains: FilePath | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> LatticeResult:
    """Runs Ising or Boltzmann lattices at a temperature or along a schedule.

    Args:
        size: A side, text such as "4096x2048", or a tuple, which is an array's shape. By default it is that of
            `fields`, `bonds` or `start`, or else 256.
        temperature: By default the critical one.
        ground_state: Search for the lowest state of each sample of the disorder, in place of sampling.
        plans: The rounds of a timed search for ground states to repeat, as its `settings` have them.
        rule: How spins change; "gibbs" by default. "cluster" is Swendsen-Wang.
        start: "auto" (ordered below the critical temperature, otherwise random), "random", "up", an array or its file.
        target: Stop on reaching this energy per spin.
        burn_in: The sweeps left out of the averages; a fifth of the run by default.
        measure_every: The sweeps between measurements: 1 by default, or 8 with overlaps or a ladder.
        ladder: Parallel tempering, with these rising temperatures above the wanted one.
        snapshot: A .png file for a picture of the first chain's last state.
        snapshot_every: Also write a picture after every so many sweeps.
        movie: A .gif or .png file for a movie of the first chain.
        movie_every: The sweeps between its frames; by default it has about 200.
        snapshot_scale: Average squares of spins with this side into one grey pixel.
        snapshot_crop: Show only this rectangle: x, y, width and height.
        snapshot_slice: The plane of a 3D lattice to show; the middle one by default.
        output: An .npy file for the last spins.
        trace: True to get every measurement in the result, or a .csv file for them.
        plot: An .svg or .png file for the temperature, energy and magnetisation over time.
        correlation: A .csv file for the correlation function. It adds the correlation length to the result.
        domains: A .csv file for the size of domains over time.
    """
    return lattice_call(locals()).run(LatticeResult)


def lattice_call(options: dict[str, Any]) -> Call:
    keywords = lattice_keywords(options)
    if keywords.get("ground_state") and is_critical(options.get("temperature")):
        raise ValueError(
            "`temperature` and `ground_state` cannot be given together: "
            "a search cools, or keeps to a temperature that is given as a number"
        )
    if isinstance(keywords.get("snapshot_crop"), list):
        keywords["snapshot_crop"] = ",".join(map(str, keywords["snapshot_crop"]))
    return Call("ground" if keywords.get("ground_state") else "lattice", keywords)


def lattice_keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords of any function that takes a lattice, in the library's forms."""
    keywords = given(options, unchanged=_ARRAY_KEYWORDS)
    for name in _ARRAY_KEYWORDS.intersection(keywords):
        keywords[name] = _text_or_array(keywords[name], name)
    if "size" in keywords:
        keywords["size"] = _sides(keywords["size"])
    if "sizes" in keywords:
        keywords["sizes"] = [_sides(size) for size in list_items(keywords["sizes"])]
    if is_critical(keywords.get("temperature")):
        del keywords["temperature"]
    return keywords


def is_critical(temperature: object) -> bool:
    return isinstance(temperature, str) and temperature.lower() == "critical"


def _text_or_array(value: Any, name: str) -> Any:
    if is_path(value):
        return plain(value)
    return spin_array(value, name) if name == "start" else numbers(value, name)


def _sides(size: Any) -> Any:
    """A list is an array's shape, which has the width last, while text has it first."""
    if isinstance(size, list):
        return "x".join(str(plain(side)) for side in reversed(size))
    return plain(size)
