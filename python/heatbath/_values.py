"""The types of keywords, and their conversion to the plain values and arrays that the library takes."""

import os
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsFloat, SupportsInt

import numpy as np
import numpy.typing as npt

FilePath = str | os.PathLike[str]
Count = SupportsInt
"""A whole number, which may be written as 1e6."""
Number = SupportsFloat
Numbers = str | npt.ArrayLike
"""Numbers, or text such as "1,2,3" or "from:to:count"."""
Schedule = str | npt.ArrayLike
"""Text such as "linear:from=3,to=1", or a temperature for each sweep."""
Backend = Literal["auto", "gpu", "cpu"]
Simd = Literal["avx512", "avx2", "sse4.2", "sse2", "neon"]
LocalRule = Literal["gibbs", "metropolis"]
ScanOrder = Literal["systematic", "random"]
Column = npt.NDArray[np.float64] | npt.NDArray[np.int64] | list[str]

# A float from here on may not be the whole number that was meant, and stays a float.
_GREATEST_COUNT = 2.0**63
_PLAIN_TYPES = frozenset({bool, int, str})


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def numbers(values: npt.ArrayLike, name: str) -> npt.NDArray[np.float64]:
    """Any real array-like, as finite float64."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufO" or values is None:
        raise TypeError(f"{name} must hold real numbers, not {'None' if values is None else array.dtype}")
    array = np.asarray(array, dtype=np.float64)
    # The library reads arrays in place, which takes aligned numbers.
    if not array.flags.aligned:
        array = array.copy()
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def spin_array(values: npt.ArrayLike, name: str) -> npt.NDArray[np.int8]:
    """Any real array-like of -1, 0 and 1, as int8."""
    array = np.asarray(values)
    if array.dtype == np.int8:
        return array
    array = numbers(array, name)
    if not np.isin(array, (-1, 0, 1)).all():
        raise ValueError(f"{name} must be -1 and +1, or 0 and 1")
    return array.astype(np.int8)


def columns_of(table: Any, name: str) -> list[tuple[str, Column]]:
    """Each heading of a DataFrame or of a dict of arrays, with its column."""
    if not hasattr(table, "keys"):
        raise TypeError(f"{name} must be a file, a DataFrame or a dict of arrays, not {type(table).__name__}")
    columns = {str(heading): np.asarray(table[heading]) for heading in table}
    shapes = {column.shape for column in columns.values()}
    if len(shapes) != 1 or len(shapes.pop()) != 1:
        raise ValueError(f"the columns of {name} must be 1-dimensional, and of one length")
    return [(heading, _column(cells)) for heading, cells in columns.items()]


def _column(cells: npt.NDArray[Any]) -> Column:
    if cells.dtype.kind == "f":
        return cells.astype(np.float64)
    if np.can_cast(cells.dtype, np.int64):
        return cells.astype(np.int64)
    return ["" if cell is None else str(cell) for cell in cells.tolist()]


def list_items(value: Any) -> list[Any]:
    """The items of a list, of text with commas, or else the one value."""
    if isinstance(value, str):
        items = (item.strip('[]" ') for item in value.split(","))
        return [item for item in items if item]
    items = plain(value)
    return items if isinstance(items, list) else [items]


def file_or_text(source: FilePath) -> dict[str, str]:
    """The library's keyword for a model that is a file, or else the text of one."""
    is_text = isinstance(source, str) and any(mark in source for mark in "={\n") and not os.path.exists(source)
    return {"text" if is_text else "file": os.fspath(source)}


def seed_or_drawn(seed: Count | None) -> int:
    if seed is None:
        # A drawn seed stays below 2**53, so that every JSON reader keeps it exact.
        return secrets.randbits(53)
    whole = plain(seed)
    if type(whole) is not int or not 0 <= whole < 2**64:
        raise ValueError("seed must be a whole number from 0 to 2**64 - 1")
    return whole


def plain(value: Any) -> Any:
    """A value in Python's own bools, numbers, strings, lists and dicts. Whole floats become ints, to pass as counts."""
    if value is None or type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, float):
        is_count = value.is_integer() and abs(value) < _GREATEST_COUNT
        return int(value) if is_count else float(value)
    if isinstance(value, np.floating):
        # A float32 stands for the decimal that it prints as.
        return plain(float(str(value)))
    if isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype != object:
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "c":
        return plain(value.tolist())
    if isinstance(value, str | os.PathLike):
        return str.__str__(os.fspath(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, Iterable):
        return [plain(item) for item in value]
    if isinstance(value, SupportsFloat) and not isinstance(value, int | complex | np.generic):
        return plain(float(value))
    return value
