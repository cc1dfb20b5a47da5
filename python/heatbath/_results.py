"""What the results of all functions share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np
import numpy.typing as npt

from . import _native
from ._records import Estimate, Named, Record, make_record

SomeResult = TypeVar("SomeResult", bound="Result")

# How the text of a schedule shows that it is a list, and that a time limit has stretched or squeezed it.
_LISTED = "list:"
_PACED = "@pace="


class HeatbathWarning(UserWarning):
    """Something that the reader of a result should know, such as that it has no error bars."""


class WriteError(OSError):
    """An output could not be written. The job's other files were, and `result` has all that it found."""

    result: "Result"


class Result(Record):
    """The command's JSON, as keys and as attributes, with estimates as `Estimate` and states as NumPy arrays.

    It prints as the command's summary.
    """

    version: str
    command: str
    seed: int | None
    seconds: float
    backend: Literal["cpu", "gpu"]
    device: str
    warnings: list[str]
    settings: Named[Any]
    """The keywords that repeat the run on the same model."""

    _report: _native.Report
    """The library's own report. A copy of the result has none, and has its texts instead."""

    @classmethod
    def _from_report(cls: type[SomeResult], report: _native.Report, fields: dict[str, Any]) -> SomeResult:
        _restore_listed_schedule(fields["settings"])
        cls._rearrange(fields)
        result = make_record(cls, fields)
        result._report = report
        if cause := report.unwritten():
            error = WriteError(cause)
            error.result = result
            raise error
        return result

    @classmethod
    def _rearrange(cls, fields: dict[str, Any]) -> None:
        """Changes the fields whose form in Python is not that of the JSON."""

    @cached_property
    def json(self) -> str:
        """The text that `--json` prints."""
        return self._report.json()

    @cached_property
    def _summary(self) -> str:
        return self._report.summary(self.get("variables"))

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"json": self.json, "_summary": self._summary}
        state.pop("_report", None)
        return state

    def __repr__(self) -> str:
        return self._summary

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(self._summary)

    def to_pandas(self) -> Any:
        """One row of the averages and other single values."""
        return data_frame([flat_row(self)])


class JobResult(Result):
    """The result of a job on a model."""

    format: int
    """The version of the JSON's format."""
    input_hash: str
    """A digest of the whole model."""
    stop: Literal["done", "target", "interrupted"]


class ChainsResult(JobResult):
    """The result of a job that runs chains, and so can be traced and split."""

    seed: int
    trace: Named[npt.NDArray[np.float64]]
    """Only with `trace=True`: the columns of the trace's CSV, with NaN where nothing was measured."""
    part: str
    """Only in a part of a job: the sums that `combine` needs."""
    of: str
    """Only in a combined result: the command of its parts."""
    parts: int
    """Only in a combined result: how many there were."""


class TemperingRates(Record):
    """How well a ladder of temperatures worked."""

    swap_rates: list[float | None]
    """For each pair of neighbouring rungs, coldest first."""
    round_trip_rate: float | None


def _restore_listed_schedule(settings: dict[str, Any]) -> None:
    """Makes an array of a temperature for each sweep. A list that a time limit has paced stays text."""
    schedule = settings.get("schedule")
    if schedule is not None and schedule.startswith(_LISTED) and _PACED not in schedule:
        settings["schedule"] = np.array(schedule.removeprefix(_LISTED).split(","), dtype=np.float64)


def data_frame(data: Any, **options: Any) -> Any:
    """A pandas DataFrame. pandas is optional, and so is imported only here."""
    import pandas as pd

    return pd.DataFrame(data, **options)


def flat_row(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A record as a table's row. An estimate takes two columns, and lists and arrays are left out."""
    row: dict[str, Any] = {}
    for key, value in record.items():
        column = prefix + key
        if isinstance(value, Estimate):
            row[column] = value.mean
            row[f"{column}_error"] = np.nan if value.error is None else value.error
        elif isinstance(value, dict):
            row |= flat_row(value, f"{column}_")
        elif key == "actions":
            row[key] = tuple(value)
        elif not isinstance(value, list | np.ndarray) and key != "part":
            row[column] = value
    return row
