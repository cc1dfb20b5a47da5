"""A lattice's equilibrium averages over sizes and temperatures."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._call import Call, command
from ._lattice import Boundary, Geometry, LatticeRule, Observables, Size, Values, lattice_keywords
from ._records import Estimate, Record
from ._results import ChainsResult, data_frame, flat_row
from ._values import Backend, Count, FilePath, Number, Numbers, Simd


class Point(Observables):
    """The averages of one size at one temperature."""

    size: int
    """The side along x."""
    shape: str
    temperature: float
    refined: bool
    """Whether the scan added this temperature, to find the critical one."""
    rule: LatticeRule
    chains: int
    sweeps: int
    burn_in: int
    swap_rate: float | None
    """Only with tempering: the chance of a swap with the next hotter point."""


class Crossing(Record):
    """Where the Binder cumulants of two sizes meet."""

    sizes: list[int]
    temperature: Estimate


class ScanResult(ChainsResult):
    """What `scan` returns."""

    points: list[Point]
    critical_temperature: Estimate | None
    crossings: list[Crossing]
    configurations: npt.NDArray[np.int8]
    """Only with `samples` and no `dataset`: configurations x (depth x) height x width."""
    temperatures: npt.NDArray[np.float64]
    """Only with `configurations`: the temperature of each."""

    def to_pandas(self) -> Any:
        """A row for each size and temperature."""
        return data_frame([flat_row(point) for point in self.points])


@command
def scan(
    sizes: Iterable[Size] | Count | None = None,
    temperatures: Numbers | None = None,
    *,
    precision: Number | None = None,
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
    burn_in: Count | None = None,
    measure_every: Count | None = None,
    tempering: bool | None = None,
    ladder: Numbers = "auto",
    refine: bool = True,
    turns: Count | None = None,
    tuned_for: Literal["cpu", "gpu", "software"] | None = None,
    samples: Count | None = None,
    output: FilePath | None = None,
    plot: FilePath | None = None,
    dataset: FilePath | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> ScanResult:
    """Finds equilibrium averages over sizes and temperatures, and the critical temperature.

    Args:
        sizes: Each is as for `lattice`. By default they are 16, 32 and 64, or smaller in 3D or with disorder.
        temperatures: Numbers, or "from:to:count". By default they span a window around where order is expected.
        precision: The standard error wanted of each average, relative to it where it exceeds 1; 0.01 by default.
        rule: How spins change. By default each point takes whichever of "gibbs" and "cluster" is faster.
        start: As for `lattice`.
        chains: The chains at each point; by default enough to fill the device.
        sweeps: Give every point this length, burn-in included, whatever its errors.
        time_limit: Seconds for the whole call. With no `precision`, all of them are used.
        burn_in: The sweeps of those to leave out; a fifth by default.
        measure_every: The sweeps between measurements; by default chosen for each point.
        tempering: Whether a size's temperatures trade states. By default they do where bonds or fields compete.
        ladder: Another way to say that: "auto", "always" or "none".
        refine: Whether to add temperatures near the critical one.
        turns: Stop after so many slices of work, as an earlier result's `settings` have them.
        tuned_for: The kind of device that the work is sized for. By default it is the one that the scan begins on.
        samples: Draw a data set of one size, with so many independent configurations at each temperature.
        output: A .csv file with a row for each size and temperature.
        plot: An .svg or .png file for the averages against temperature.
        dataset: An .npz or .npy file for the data set, which the result then lacks. `samples` is 1,000 by default.
    """
    return scan_call(locals()).run(ScanResult)


def scan_call(options: dict[str, Any]) -> Call:
    return Call("scan", lattice_keywords(options))
