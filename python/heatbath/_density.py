"""Draws from a density, and the least of a cost, that are written as formulas."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from ._call import Call, command, given
from ._records import Named, Record
from ._results import ChainsResult, TemperingRates, data_frame, flat_row
from ._values import (
    Backend,
    Count,
    FilePath,
    LocalRule,
    Number,
    Numbers,
    ScanOrder,
    Schedule,
    Simd,
    columns_of,
    file_or_text,
    is_path,
    plain,
)

_QUANTILES = ("2.5%", "25%", "50%", "75%", "97.5%")


class Marginal(Record):
    """One variable's statistics."""

    mean: float | None
    error: float | None
    """One standard error of the mean, if the run can support one."""
    sd: float | None
    quantiles: list[float | None]
    """At 2.5, 25, 50, 75 and 97.5%."""
    ess: float | None
    r_hat: float | None
    density: list[list[float]]
    """Only for a variable that is drawn from a conditional: values, each with the density there."""


class McmcResult(ChainsResult):
    """What `mcmc` returns."""

    variables: Named[Marginal]
    draws: npt.NDArray[np.float64]
    """Chains x draws x variables."""
    tempering: TemperingRates | None

    def to_pandas(self) -> Any:
        """A row for each variable."""
        rows = []
        for marginal in self.variables.values():
            quantiles = dict(zip(_QUANTILES, marginal.quantiles, strict=True))
            rows.append(flat_row(marginal) | quantiles)
        return data_frame(rows, index=list(self.variables), dtype=float)

    def to_arviz(self) -> Any:
        """The draws, with each vector as one variable."""
        import arviz

        places: dict[str, list[int]] = {}
        for place, name in enumerate(self.variables):
            vector, _, _ = name.partition("[")
            places.setdefault(vector, []).append(place)
        posterior = {}
        for name, own_places in places.items():
            is_scalar = name in self.variables
            posterior[name] = self.draws[:, :, own_places[0] if is_scalar else own_places]
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(posterior)
        return arviz.from_dict({"posterior": posterior})


class MinimizeResult(ChainsResult):
    """What `minimize` returns."""

    value: float | None
    """The cost at `point`."""
    point: Named[float]
    rounds: int
    hits: int
    """The rounds that ended within `tolerance` of this value."""
    tolerance: float | None

    def to_pandas(self) -> Any:
        """A row for each variable."""
        return data_frame({"value": self.point})


@command
def mcmc(
    model: FilePath | Mapping[str, Any],
    *,
    data: Any = None,
    rule: LocalRule | None = None,
    scan: ScanOrder = "systematic",
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    sweeps: Count | None = None,
    time_limit: Number | None = None,
    burn_in: Count | None = None,
    thin: Count | None = None,
    samples: Count | None = None,
    tempering: bool | None = None,
    ladder: Numbers = "auto",
    output: FilePath | None = None,
    trace: bool | FilePath = False,
    plot: FilePath | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> McmcResult:
    """Draws from a density that you write.

    Args:
        model: The variables and the formula: a TOML file, its text, or a dict.
        data: A DataFrame, a dict of arrays or a file, in place of any that the model names.
        rule: "metropolis" moves all variables together, and "gibbs" each, or each block, given the others. The default
            is "gibbs" if the model has conditionals or blocks.
        burn_in: The sweeps in which the proposals adapt: by default until the chains mix, or half of `sweeps`.
        thin: The sweeps between draws; by default from the autocorrelation.
        samples: The draws to keep, of all chains together; 102,400 by default.
        tempering: Whether to temper. By default it does when plain chains do not mix.
        ladder: Another way to say that: "auto", "always" or "none".
        output: A .csv or .npy file for the draws.
        trace: True to get the means over the chains at each draw in the result, or a .csv file for them.
        plot: An .svg or .png file for histograms, traces and pairs.
    """
    return mcmc_call(locals()).run(McmcResult)


@command
def minimize(
    model: FilePath | Mapping[str, Any],
    *,
    data: Any = None,
    rule: LocalRule | None = None,
    scan: ScanOrder = "systematic",
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    sweeps: Count | None = None,
    time_limit: Number | None = None,
    temperature: Number | None = None,
    schedule: Schedule | None = None,
    target: Number | None = None,
    polish_sweeps: Count | None = None,
    output: FilePath | None = None,
    trace: bool | FilePath = False,
    plot: FilePath | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> MinimizeResult:
    """Anneals a cost that you write.

    Args:
        model: The variables and the formula: a TOML file, its text, or a dict.
        data: A DataFrame, a dict of arrays or a file, in place of any that the model names.
        rule: "metropolis" moves all variables together, and "gibbs" each, or each block, alone. The default is "gibbs"
            if the model has blocks.
        temperature: A constant temperature. By default rounds cool as fast as the costs allow.
        target: Stop once the cost is this low.
        polish_sweeps: The most sweeps of the polish at the end. By default it goes on until the cost stands.
        output: A .csv or .npy file for the best point.
        trace: True to get the best and median cost over time in the result, or a .csv file for them.
        plot: An .svg or .png file for a picture of the trace.
    """
    return minimize_call(locals()).run(MinimizeResult)


def mcmc_call(options: dict[str, Any]) -> Call:
    return Call("mcmc", _keywords(options))


def minimize_call(options: dict[str, Any]) -> Call:
    return Call("minimize", _keywords(options))


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    keywords = given(options, unchanged=["model", "data"])
    model = keywords.pop("model", None)
    data = keywords.pop("data", None)
    if isinstance(model, Mapping):
        description = dict(model)
        own_data = description.pop("data", None)
        data = own_data if data is None else data
        keywords["description"] = plain(description)
    else:
        keywords |= file_or_text(model)
    if data is not None:
        keywords["data"] = plain(data) if is_path(data) else columns_of(data, "data")
    return keywords
