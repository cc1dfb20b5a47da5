"""Short tours and paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._call import Call, command, given
from ._results import ChainsResult, data_frame
from ._values import (
    Backend,
    Count,
    FilePath,
    Number,
    Schedule,
    Simd,
    columns_of,
    dense_array,
    is_frame,
    list_items,
    numbers,
    plain,
    real_array,
)

# A square array with more rows than this cannot be points.
_MOST_COORDINATES = 3
_TOUR_KEYWORDS = ("start", "evaluate")


class TspResult(ChainsResult):
    """What `tsp` returns."""

    tour: npt.NDArray[Any]
    """The cities' ids in visiting order. An array's cities count from 0."""
    length: float
    name: str
    input: str
    """How the cities were understood."""
    proposals_per_second: float | None

    @classmethod
    def _rearrange(cls, fields: dict[str, Any]) -> None:
        settings = fields["settings"]
        for name in _TOUR_KEYWORDS:
            if isinstance(settings.get(name), list):
                settings[name] = np.array(settings[name])

    def to_pandas(self) -> Any:
        """A row for each city, in visiting order."""
        return data_frame({"tour": self.tour})


@command
def tsp(
    cities: Any,
    *,
    format: Literal["points", "matrix"] | None = None,
    columns: Sequence[str] | None = None,
    open: bool = False,
    from_: Count | str | None = None,
    to: Count | str | None = None,
    start: Iterable[Any] | FilePath | None = None,
    evaluate: Iterable[Any] | FilePath | None = None,
    no_merge: bool = False,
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
) -> TspResult:
    """Finds a short tour or path.

    Args:
        cities: A file, a DataFrame's rows, n x 2 or n x 3 points, or an n x n matrix of distances. An array's cities
            count from 0, in `tour`, `from_`, `to`, `start`, `evaluate` and the summary.
        format: What a table or array holds, where that is unclear, as it is for 2 x 2 and 3 x 3.
        columns: What each column holds, as in "id,x,y". "lat,lon" makes points places on the Earth.
        open: Find a path that does not return to its start.
        from_: The first city.
        to: The last city, which makes the path open.
        start: A tour to start from, or its file. The result is never longer.
        evaluate: A tour to measure, or its file, in place of a search.
        no_merge: Anneal, and do not merge the chains' tours.
        temperature: A constant temperature, in units of length. By default the chains cool.
        target: Stop on reaching this length.
        plan: The steps of a search to repeat, as its `settings` have them.
        output: A .tour, .csv or .geojson file for the tour.
        trace: True to get the best and mean length over time in the result, or a .csv file for them.
        plot: An .svg or .png file for a picture of the tour.
    """
    return tsp_call(locals()).run(TspResult)


def tsp_call(options: dict[str, Any]) -> Call:
    keywords = given(options, unchanged=["cities"])
    source = _source(keywords.pop("cities", None))
    if "columns" in keywords:
        keywords["columns"] = list_items(keywords["columns"])
    for name in _TOUR_KEYWORDS:
        if name in keywords:
            # An array of floats may hold whole numbers.
            keywords[name] = plain(keywords[name])
    return Call("tsp", keywords | source)


def _source(cities: Any) -> dict[str, Any]:
    """The library's keyword for the cities in any of their forms."""
    if isinstance(cities, str | os.PathLike):
        return {"file": os.fspath(cities)}
    if is_frame(cities):
        return {"table": columns_of(cities, "cities")}
    array = cities if isinstance(cities, np.ndarray) else dense_array(cities, "cities")
    is_square = array.ndim == 2 and array.shape[0] == array.shape[1]
    if array.ndim != 2 or not (is_square or array.shape[1] in (2, 3)):
        raise ValueError(f"cities must be n x 2, n x 3 or n x n, not of shape {array.shape}")
    if is_square and len(array) > _MOST_COORDINATES:
        array = _with_finite_diagonal(array)
    return {"array": numbers(array, "cities")}


def _with_finite_diagonal(matrix: npt.NDArray[Any]) -> npt.NDArray[Any]:
    """A matrix of distances may have anything on its diagonal."""
    if type(matrix) is not np.ndarray and np.ma.is_masked(matrix):
        is_off_diagonal = ~np.eye(len(matrix), dtype=bool)
        matrix = np.ma.array(np.ma.filled(matrix, 0), mask=np.ma.getmaskarray(matrix) & is_off_diagonal)
    if matrix.dtype.kind not in "fO":
        return matrix
    matrix = real_array(matrix, "cities").copy()
    np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal(), nan=0, posinf=0, neginf=0))
    return matrix
