"""What a job returns."""

import json
from typing import Any, NamedTuple

import numpy as np


class HeatbathWarning(UserWarning):
    """Something that the reader of a result should know, such as that it has no error bars."""


class Estimate(NamedTuple):
    """An average and one standard error, which is None where the run cannot support one."""

    mean: float
    error: float | None


class Record(dict[str, Any]):
    """A JSON object whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def _decoded(fields: dict[str, Any]) -> Estimate | Record:
    if len(fields) == 2 and fields.keys() == {"mean", "error"} and not isinstance(fields["mean"], dict):
        return Estimate(float("nan") if fields["mean"] is None else fields["mean"], fields["error"])
    return Record(fields)


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, Estimate):
            row[prefix + key], row[f"{prefix}{key}_error"] = value.mean, np.nan if value.error is None else value.error
        elif isinstance(value, dict):
            row |= _flat(value, f"{prefix}{key}_")
        elif key == "actions":
            row[key] = tuple(value)
        elif not isinstance(value, list | np.ndarray) and key != "part":
            row[prefix + key] = value
    return row


class Result(Record):
    """The command's JSON, as keys and as attributes, with estimates as `Estimate` and states as NumPy arrays.

    It prints as the command's summary. `json` is the text that `--json` prints.
    """

    def __init__(self, text: str, summary: str) -> None:
        super().__init__(json.loads(text, object_hook=_decoded))
        self.json, self._summary = text, summary
        for key, kind in (
            ("assignment", np.int8),
            ("ground_states", np.int8),
            ("stationary", float),
            ("ground_energies", float),
        ):
            if key in self:
                self[key] = np.array(self[key], dtype=kind)
        if "marginals" in self:
            marginals = np.array(self["marginals"], dtype=float)
            if marginals.ndim == 2:
                marginals, self["marginal_errors"] = marginals.T
            self["marginals"] = marginals

    def __repr__(self) -> str:
        return self._summary

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self._summary)

    def to_pandas(self) -> Any:
        """The main table: a row for each point of a scan, variable, city or profile, or else one row of averages."""
        import pandas as pd

        if "points" in self:
            return pd.DataFrame(map(_flat, self["points"]))
        if "profiles" in self:
            outcomes = [*self.get("earlier", ()), self]
            noise = self["settings"].get("epsilon")
            return pd.DataFrame(
                {"epsilon": one.get("epsilon", noise)} | _flat(row) for one in outcomes for row in one["profiles"]
            )
        if isinstance(self.get("variables"), dict):
            levels = ("2.5%", "25%", "50%", "75%", "97.5%")
            rows = (_flat(one) | dict(zip(levels, one["quantiles"], strict=True)) for one in self["variables"].values())
            return pd.DataFrame(rows, index=list(self["variables"]), dtype=float)
        if "point" in self:
            return pd.DataFrame({"value": self["point"]})
        if columns := {key: self[key] for key in ("assignment", "marginals", "marginal_errors") if key in self}:
            return pd.DataFrame(columns, index=pd.Index(self["variables"], name="variable", tupleize_cols=False))
        for key in ("tour", "stationary", "ground_energies"):
            if key in self:
                return pd.DataFrame({key: self[key]})
        return pd.DataFrame(self.get("kernels") or self.get("checks") or self.get("adapters") or [_flat(self)])

    def to_arviz(self) -> Any:
        """The draws of `mcmc`, with each vector as one variable."""
        import arviz

        places: dict[str, list[int]] = {}
        for place, name in enumerate(self["variables"]):
            places.setdefault(name.partition("[")[0], []).append(place)
        posterior = {
            name: self["draws"][:, :, at[0] if name in self["variables"] else at] for name, at in places.items()
        }
        return (
            arviz.from_dict(posterior)
            if arviz.__version__.startswith("0.")
            else arviz.from_dict({"posterior": posterior})
        )
