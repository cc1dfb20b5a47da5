"""The best state of a quadratic model, and draws from its distribution."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._call import Call, command, given
from ._models import Clamps, Meaning, Model, OneHotGroups, Permutations, row_by_row
from ._records import Estimate
from ._results import ChainsResult, TemperingRates, data_frame
from ._values import Backend, Count, FilePath, LocalRule, Number, Numbers, ScanOrder, Schedule, Simd, is_path, plain

ModelFormat = Literal["gset", "biqmac", "orlib", "qbsolv", "coo", "mtx", "bqpjson", "rbm"]

# These keywords hold labels or a whole model, which only a `Model` can make plain.
LABELLED_KEYWORDS = frozenset({"model", "clamp", "one_hot", "permutations"})
# The keywords that `Model` takes, by the library's names.
_MODEL_KEYWORDS = {
    "as": "as_",
    "offset": "offset",
    "clamp": "clamp",
    "one_hot": "one_hot",
    "permutations": "permutations",
}


class SolveResult(ChainsResult):
    """What `solve` returns."""

    input: str
    """How the model was understood."""
    value: float
    """The objective at `assignment`."""
    variables: list[Any]
    """The variables' labels, or a file's ids."""
    assignment: npt.NDArray[np.int8]
    """The best state, in the order of `variables`."""
    hits: int
    """The chains that ended at this value."""
    chains_run: int
    bits: int
    search_seconds: float
    updates_per_ns: float | None

    @cached_property
    def sample(self) -> dict[Hashable, int]:
        """The best state, by label."""
        return dict(zip(self.variables, self.assignment.tolist(), strict=True))

    def __missing__(self, key: str) -> Any:
        if key == "sample":
            return self.sample
        raise KeyError(key)

    def to_pandas(self) -> Any:
        """A row for each variable."""
        return variables_table(self, "assignment")


class SampleResult(ChainsResult):
    """What `sample` returns."""

    input: str
    """How the model was understood."""
    variables: list[Any]
    """The variables' labels, or a file's ids."""
    samples: npt.NDArray[np.int8]
    """Samples x variables. A resumed run lacks them if the command began it with no `output`."""
    marginals: npt.NDArray[np.float64]
    """Each variable's mean."""
    marginal_errors: npt.NDArray[np.float64]
    """Their standard errors, or NaN where the run cannot support them."""
    energy: Estimate
    log_z: Estimate | None
    tempering: TemperingRates | None
    bits: int

    @classmethod
    def _rearrange(cls, fields: dict[str, Any]) -> None:
        estimates = fields["marginals"]
        fields["marginals"] = [estimate["mean"] for estimate in estimates]
        fields["marginal_errors"] = [estimate["error"] for estimate in estimates]

    def to_pandas(self) -> Any:
        """A row for each variable."""
        return variables_table(self, "marginals", "marginal_errors")


def variables_table(result: Mapping[str, Any], *columns: str) -> Any:
    import pandas as pd

    index = pd.Index(result["variables"], name="variable", tupleize_cols=False)
    return data_frame({column: result[column] for column in columns}, index=index)


@command
def solve(
    model: Any,
    *,
    as_: Meaning | None = None,
    offset: Number | None = None,
    format: ModelFormat | None = None,
    problem: Count | None = None,
    maximize: bool | None = None,
    minimize: bool = False,
    clamp: Clamps | FilePath | None = None,
    one_hot: OneHotGroups | None = None,
    permutations: Permutations | None = None,
    constraints: FilePath | None = None,
    rule: LocalRule = "metropolis",
    scan: ScanOrder = "systematic",
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    sweeps: Count | None = None,
    time_limit: Number | None = None,
    temperature: Number | None = None,
    schedule: Schedule | None = None,
    target: Number | None = None,
    plan: Sequence[Mapping[str, Any]] | str | None = None,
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
) -> SolveResult:
    """Finds the best state of an Ising model, QUBO or Max-Cut.

    Args:
        model: A file, a `Model`, or what `Model` takes.
        rule: How a variable is updated.
        temperature: A constant temperature. By default the chains cool, on the model's own scale.
        target: Stop on reaching this value.
        plan: The rounds of a search to repeat, as its `settings` have them.
        output: A .csv or .npy file for the best state.
        trace: True to get the best and mean value over time in the result, or a .csv file for them.
        plot: An .svg or .png file for a picture of the trace.
    """
    return solve_call(locals()).run(SolveResult)


@command
def sample(
    model: Any,
    *,
    as_: Meaning | None = None,
    offset: Number | None = None,
    format: ModelFormat | None = None,
    problem: Count | None = None,
    maximize: bool | None = None,
    minimize: bool = False,
    clamp: Clamps | FilePath | None = None,
    one_hot: OneHotGroups | None = None,
    permutations: Permutations | None = None,
    constraints: FilePath | None = None,
    samples: Count | None = None,
    temperature: Number | None = None,
    no_log_z: bool = False,
    rule: LocalRule = "gibbs",
    scan: ScanOrder = "systematic",
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    sweeps: Count | None = None,
    time_limit: Number | None = None,
    schedule: Schedule | None = None,
    burn_in: Count | None = None,
    thin: Count | None = None,
    ladder: Numbers = "auto",
    log_z_sweeps: Count | None = None,
    trial_sweeps: Count | None = None,
    trial_run: Count | None = None,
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
) -> SampleResult:
    """Draws from a quadratic model's Boltzmann distribution.

    Args:
        model: A file, a `Model`, or what `Model` takes.
        samples: The states to draw; 1,000 by default.
        temperature: In the objective's units; 1 by default.
        no_log_z: Leave log Z out.
        rule: How a variable is updated.
        schedule: Another way to give the temperature. It must be constant.
        burn_in: The sweeps before sampling begins; measured by default.
        thin: The sweeps between a chain's samples; measured by default.
        ladder: Parallel tempering: "auto", "none", "always", or rising temperatures above the wanted one.
        log_z_sweeps: The length of the annealing path that estimates log Z. By default it grows until it suffices.
        trial_sweeps: The most sweeps that a trial of mixing may make.
        trial_run: Picks the random numbers of that trial, to repeat a run.
        output: An .npy or .csv file for the samples.
        trace: True to get the running mean energy in the result, or a .csv file for it.
        plot: An .svg or .png file for a picture of the marginals.
    """
    return sample_call(locals()).run(SampleResult)


def solve_call(options: dict[str, Any]) -> Call:
    return quadratic_call("solve", given(options, unchanged=LABELLED_KEYWORDS))


def sample_call(options: dict[str, Any]) -> Call:
    return quadratic_call("sample", given(options, unchanged=LABELLED_KEYWORDS))


def quadratic_call(job: str, keywords: dict[str, Any]) -> Call:
    source = keywords.pop("model", None)
    if is_path(keywords.get("clamp")):
        keywords["clamp_file"] = os.fspath(keywords.pop("clamp"))
    if is_path(source):
        keywords["file"] = os.fspath(source)
        _restrict_by_ids(keywords)
        return Call(job, keywords)
    model = _model(source, keywords)
    keywords["model"] = model._native
    return Call(job, keywords, model.labels)


def _restrict_by_ids(keywords: dict[str, Any]) -> None:
    """A file's variables have ids, which the library looks up itself."""
    if "offset" in keywords:
        raise TypeError("`offset` is for a model in memory; a file has its own")
    if "clamp" in keywords:
        clamp = keywords.pop("clamp")
        if not isinstance(clamp, Mapping):
            raise ValueError("`clamp` must be a dict or a file")
        keywords["clamp_values"] = {"ids": [int(id_) for id_ in clamp], "values": plain(clamp.values())}
    if "one_hot" in keywords or "permutations" in keywords:
        squares = keywords.pop("permutations", ())
        keywords["groups"] = {
            "one_hot": plain(keywords.pop("one_hot", ())),
            "permutations": plain(map(row_by_row, squares)),
        }


def _model(source: Any, keywords: dict[str, Any]) -> Model:
    """Takes out the keywords that describe the model."""
    for name in ("format", "problem"):
        if name in keywords:
            raise TypeError(f"`{name}` is for a file, and this model is in memory")
    own = {parameter: keywords.pop(name) for name, parameter in _MODEL_KEYWORDS.items() if name in keywords}
    if not isinstance(source, Model):
        return Model(source, **own)
    if own:
        raise TypeError(f"give {', '.join(own)} when the Model is made")
    return source
