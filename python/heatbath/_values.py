"""The types of keywords, and their conversion to the plain values and arrays that the library takes."""

import math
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
# The types of pandas' and NumPy's marks for a missing value.
_MISSING_TYPES = frozenset({"NAType", "NaTType", "MaskedConstant"})


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns")


def is_graph(value: object) -> bool:
    return hasattr(value, "edges") and hasattr(value, "nodes") and not is_frame(value)


def is_sparse(value: object) -> bool:
    return hasattr(value, "tocoo") and not is_frame(value)


def _is_masked(values: object) -> bool:
    """Whether an array, or one within lists, has masked entries."""
    if not isinstance(values, list | tuple):
        # A masked array is a subclass, and asking that first saves importing `numpy.ma`.
        return isinstance(values, np.ndarray) and type(values) is not np.ndarray and np.ma.is_masked(values)
    # Gathering the types is much faster than a call for each number.
    if not any(issubclass(kind, list | tuple | np.ndarray) for kind in set(map(type, values))):
        return False
    return any(map(_is_masked, values))


def refuse_masked(values: object, name: str) -> None:
    if _is_masked(values):
        raise ValueError(f"{name} is a masked array with masked entries; say what they stand for, with `filled`")


def dense_array(values: Any, name: str) -> npt.NDArray[Any]:
    """`np.asarray`, but it refuses what that would misread: it drops a mask, and takes a graph for its nodes."""
    if type(values) is np.ndarray:
        return values
    refuse_masked(values, name)
    if is_graph(values) or is_sparse(values) or isinstance(values, Mapping):
        raise TypeError(f"{name} must be a dense array, not a {type(values).__name__}")
    return np.asarray(values)


def real_array(values: Any, name: str) -> npt.NDArray[np.float64]:
    """Any real array-like, as float64. Missing values become NaN."""
    array = dense_array(values, name)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.dtype.kind != "O":
        return np.asarray(array, dtype=np.float64)
    if values is None:
        raise TypeError(f"{name} must hold real numbers, not None")
    reals = [_real(item, name) for item in array.flat]
    return np.array(reals, dtype=np.float64).reshape(array.shape)


def _real(item: Any, name: str) -> float:
    if _is_missing(item):
        return math.nan
    # NumPy's complex numbers would convert, and lose their imaginary parts.
    if isinstance(item, np.complexfloating) or not isinstance(item, SupportsFloat | str):
        raise TypeError(f"{name} must hold real numbers, not a {type(item).__name__}")
    return float(item)


def _is_missing(item: object) -> bool:
    if isinstance(item, float):
        return math.isnan(item)
    return item is None or type(item).__name__ in _MISSING_TYPES


def in_index_order(matrix: Any) -> Any:
    """A DataFrame whose rows and columns have the same labels, with its columns in the order of its rows."""
    if is_frame(matrix) and set(matrix.columns) == set(matrix.index):
        return matrix[list(matrix.index)]
    return matrix


def numbers(values: npt.ArrayLike, name: str) -> npt.NDArray[np.float64]:
    """Any real array-like, as finite float64."""
    array = real_array(values, name)
    # The library reads arrays in place, which takes aligned numbers.
    if not array.flags.aligned:
        array = array.copy()
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity, or has a missing value")
    return array


def spin_array(values: npt.ArrayLike, name: str) -> npt.NDArray[np.int8]:
    """Any real array-like of -1, 0 and 1, as int8."""
    array = dense_array(values, name)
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
    columns = {str(heading): np.asanyarray(table[heading]) for heading in table}
    shapes = {column.shape for column in columns.values()}
    if len(shapes) != 1 or len(shapes.pop()) != 1:
        raise ValueError(f"the columns of {name} must be 1-dimensional, and of one length")
    return [(heading, _column(cells, f"the column {heading!r} of {name}")) for heading, cells in columns.items()]


def _column(cells: npt.NDArray[Any], name: str) -> Column:
    """The library knows a missing or masked value as NaN among numbers, and as empty text otherwise."""
    if cells.dtype.kind == "c":
        raise TypeError(f"{name} must hold real numbers or text, not {cells.dtype}")
    if _is_masked(cells) and cells.dtype.kind in "biuf":
        return np.asarray(np.ma.filled(cells.astype(np.float64), np.nan))
    if not _is_masked(cells):
        cells = np.asarray(cells)
    if cells.dtype.kind == "f":
        return cells.astype(np.float64)
    if np.can_cast(cells.dtype, np.int64):
        return cells.astype(np.int64)
    return ["" if _is_missing(cell) else str(cell) for cell in cells.tolist()]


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
    if isinstance(value, np.ndarray) or is_frame(value) or is_sparse(value):
        value = dense_array(value, "a value")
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
