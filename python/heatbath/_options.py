"""Turns keywords into the command line's options. Arrays and texts that stand for files become files."""

import csv
import hashlib
import io
import json
import operator
import os
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

FilePath = str | os.PathLike[str]

# These take `true` or `false`. Any other option that is True is a switch.
_BOOLEANS = {"tempering", "refine"}
_ARRAYS = {"bonds", "fields", "start"}


def numbers(values: npt.ArrayLike, name: str) -> npt.NDArray[np.float64]:
    """Any real array-like, as finite float64."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    array = np.asarray(array, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array


def spin_bytes(values: npt.ArrayLike, shape: tuple[int, ...], name: str) -> bytes:
    """The states of all chains, or one state for all."""
    array = numbers(values, name)
    if array.shape not in (shape, shape[1:]):
        raise ValueError(f"{name} must have the shape {shape} or {shape[1:]}, not {array.shape}")
    if not np.isin(array, (-1, 0, 1)).all():
        raise ValueError(f"{name} must be -1 and +1, or 0 and 1 for binary variables")
    return array.astype(np.int8).tobytes()


def seed_or_new(seed: int | None) -> int:
    if seed is not None and not 0 <= seed < 2**64:
        raise ValueError("seed must lie between 0 and 2**64 - 1")
    return secrets.randbits(53) if seed is None else operator.index(seed)


def chain_range(first_chain: int, chains: int) -> tuple[int, int]:
    if not 0 <= first_chain < first_chain + chains <= 2**31:
        raise ValueError("chains must be at least 1, and their numbers lie between 0 and 2**31")
    return first_chain, first_chain + chains


def _text(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Iterable) and not (isinstance(value, np.ndarray) and value.ndim == 0):
        return ",".join(map(_text, value)) or "none"
    # A count may be written as 1e6.
    return (
        str(int(value))
        if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 2**63
        else str(value).lower()
    )


def _size(size: object) -> str:
    """A tuple is an array's shape, which has the width last."""
    return "x".join(map(_text, size[::-1])) if isinstance(size, tuple | list | np.ndarray) else _text(size)


class Inputs(ExitStack):
    """Files for one call. With a checkpoint they lie beside it and stay, because resuming reads them again."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        self._checkpoint = options.get("checkpoint")
        self._folder: Path | None = None

    def path(self, name: str) -> Path:
        if self._checkpoint is not None:
            return Path(f"{os.fspath(self._checkpoint)}.{name}")
        self._folder = self._folder or Path(self.enter_context(tempfile.TemporaryDirectory(prefix="heatbath-")))
        return self._folder / name

    def _store(self, name: str, contents: bytes) -> Path:
        # Named by its contents, it cannot replace what an earlier checkpoint needs.
        path = self.path(name if self._checkpoint is None else f"{hashlib.sha256(contents).hexdigest()[:12]}.{name}")
        if not path.exists() or path.stat().st_size != len(contents):
            path.write_bytes(contents)
        return path

    def text(self, name: str, text: str) -> Path:
        return self._store(name, text.encode())

    def array(self, name: str, values: npt.NDArray[Any]) -> Path:
        contents = io.BytesIO()
        np.save(contents, values)
        return self._store(f"{name}.npy", contents.getvalue())

    def table(self, name: str, columns: Mapping[str, npt.ArrayLike]) -> Path:
        """From a DataFrame too."""
        cells = {str(heading): np.asarray(columns[heading]) for heading in columns}
        if len({column.shape for column in cells.values()}) != 1 or next(iter(cells.values())).ndim != 1:
            raise ValueError(f"the columns of {name} must be 1-dimensional, and of one length")
        contents = io.StringIO()
        lists = ((column + 0 if column.dtype == bool else column).tolist() for column in cells.values())
        csv.writer(contents).writerows([cells, *zip(*lists, strict=True)])
        return self.text(f"{name}.csv", contents.getvalue())

    def arguments(self, options: Mapping[str, Any]) -> list[str]:
        arguments = []
        for keyword, value in options.items():
            name, is_path = keyword.rstrip("_"), isinstance(value, str | os.PathLike)
            option = "--" + name.replace("_", "-")
            if value is None:
                continue
            if isinstance(value, bool | np.bool_) and name not in _BOOLEANS:
                arguments += [option] * bool(value)
                continue
            if name in _ARRAYS and not is_path:
                value = self.array(name, numbers(value, name))
            elif name == "data" and not is_path:
                value = self.table(name, value)
            elif name == "schedule" and not is_path:
                value = "list:" + _text(numbers(value, name).tolist())
            elif name == "plan" and not is_path:
                value = json.dumps(value)
            elif name == "size":
                value = _size(value)
            elif name == "sizes" and isinstance(value, tuple | list):
                value = list(map(_size, value))
            arguments.append(f"{option}={_text(value)}")
        return arguments
