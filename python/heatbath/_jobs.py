"""The commands as functions."""

import json
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._models import Model
from ._options import FilePath, Inputs, numbers
from ._results import HeatbathWarning, Result

Job = TypeVar("Job", bound=Callable[..., Result])


def _with_help(job: Job) -> Job:
    job.__doc__ = f"{job.__doc__}\n\nKeywords are these options, with _ for -.\n\n{_native.help(job.__name__)}"
    return job


def call(
    command: str, files: Sequence[FilePath], options: Mapping[str, Any], inputs: Inputs, model: Model | None = None
) -> Result:
    arguments = [command, *inputs.arguments(options), *(["--", *(os.fspath(file) for file in files)] if files else [])]
    text, summary, array = _native.call(arguments, None if model is None else model.native())
    result = Result(text, summary)
    if array:
        name, shape, kind, data = array
        result[name] = np.frombuffer(data, kind).reshape(shape)
    for warning in result["warnings"]:
        warnings.warn(warning, HeatbathWarning, stacklevel=4)
    return result


def _plain(command: str, files: Sequence[FilePath], options: Mapping[str, Any]) -> Result:
    with Inputs(options) as inputs:
        return call(command, files, options, inputs)


def _quadratic(command: str, model: Any, options: dict[str, Any]) -> Result:
    with Inputs(options) as inputs:
        if isinstance(model, str | os.PathLike):
            if isinstance(clamp := options.get("clamp"), Mapping):
                options["clamp"] = inputs.table("clamp", {"variable": list(clamp), "value": list(clamp.values())})
            return call(command, [model], options, inputs)
        keys = ["as_", "offset", "one_hot", "permutations", *["clamp"] * isinstance(options.get("clamp"), Mapping)]
        own = {key: value for key in keys if (value := options.pop(key, None)) is not None}
        if isinstance(model, Model) and own:
            raise TypeError(f"give {', '.join(own)} when the Model is made")
        model = model if isinstance(model, Model) else Model(model, **own)
        if options.get("checkpoint") is None:
            result = call(command, ["model"], {"format": "coo", **options}, inputs, model)
        else:
            options = model.save(inputs) | options
            options["maximize"] = options["maximize"] and not options.get("minimize")
            result = call(command, [options.pop("file")], options, inputs)
    result["variables"] = list(model.labels)
    return result


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return (
            "{"
            + ", ".join(f"{_toml(str(key))} = {_toml(item)}" for key, item in value.items() if item is not None)
            + "}"
        )
    if isinstance(value, np.ndarray | np.generic):
        return _toml(value.tolist())
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return (
        repr(value)
        if isinstance(value, float)
        else json.dumps(os.fspath(value) if isinstance(value, os.PathLike) else value, ensure_ascii=False)
    )


def _described(command: str, source: Any, options: dict[str, Any]) -> Result:
    """Runs a model or game that is a file, a file's text, or a dict in place of TOML."""
    with Inputs(options) as inputs:
        if isinstance(source, Mapping):
            source = dict(source)
            if "data" in source:
                options.setdefault("data", source.pop("data"))
            source = "".join(f"{_toml(str(key))} = {_toml(value)}\n" for key, value in source.items())
        if isinstance(source, str) and _is_text(source):
            source = inputs.text("game.nfg" if source.lstrip().upper().startswith("NFG") else "model.toml", source)
        return call(command, [source], options, inputs)


def _is_text(source: str) -> bool:
    return any(mark in source for mark in "={\n") and not os.path.exists(source)


def _nfg(payoffs: Any) -> str:
    array = numbers(payoffs, "the payoffs")
    if array.ndim < 2 or array.shape[0] != array.ndim - 1:
        raise ValueError(
            f"payoffs need one array for each agent, with an axis for each agent, not the shape {array.shape}"
        )
    names = " ".join(f'"{agent}"' for agent in range(len(array)))
    counts, rows = (" ".join(map(repr, part)) for part in (array.shape[1:], array.ravel("F").tolist()))
    return f'NFG 1 R "" {{ {names} }} {{ {counts} }}\n{rows}'


@_with_help
def lattice(size: int | str | tuple[int, ...] | None = None, **options: Any) -> Result:
    """Runs Ising or Boltzmann lattices. `spins` is int8, chains x (depth x) height x width, up to 2**30 of them.

    A tuple for `size` is an array's shape. `bonds`, `fields`, `start` and `schedule` may be arrays.
    """
    if size is None and np.ndim(options.get("start", 0)) == 2:
        size = np.shape(options["start"])
    return _plain("lattice", [], {"size": size, **options})


@_with_help
def scan(sizes: Any = None, temperatures: Any = None, **options: Any) -> Result:
    """Equilibrium averages over sizes and temperatures, and the critical temperature.

    With `samples`, the result has a data set too: `configurations` and their `temperatures`.
    """
    options |= {"sizes": sizes, "temperatures": temperatures}
    with Inputs(options) as inputs:
        wants_arrays = options.get("samples") is not None and options.get("dataset") is None
        path = inputs.path("dataset.npz") if wants_arrays else None
        result = call("scan", [], options | ({"dataset": path} if path else {}), inputs)
        if path:
            with np.load(path) as arrays:
                result.update(arrays)
    return result


@_with_help
def tsp(cities: Any, **options: Any) -> Result:
    """A short tour through a file's cities, a DataFrame's rows, n x 2 or n x 3 points, or an n x n matrix of distances.

    An array's cities count from 0, in `tour`, `from_`, `to`, `start` and `evaluate`. `format` settles what a 2 x 2
    or 3 x 3 array is, and `columns="lat,lon"` makes points places on the Earth.
    """
    with Inputs(options) as inputs:
        is_array = not isinstance(cities, str | os.PathLike) and not hasattr(cities, "columns")
        if is_array:
            cities = np.asarray(cities)
            is_matrix = cities.ndim == 2 and cities.shape[0] == cities.shape[1]
            if cities.ndim != 2 or not (is_matrix or cities.shape[1] in (2, 3)):
                raise ValueError(f"cities must be n x 2, n x 3 or n x n, not of shape {cities.shape}")
            # A matrix may have anything on its diagonal.
            is_filler = (
                np.eye(len(cities), dtype=bool) & ~np.isfinite(cities.astype(float))
                if is_matrix and len(cities) > 3
                else False
            )
            cities = numbers(np.where(is_filler, 0, cities), "cities")
            options |= {key: options[key] + 1 for key in ("from_", "to") if options.get(key) is not None}
            cities = (
                inputs.table("cities", {f"column {k}": column for k, column in enumerate(cities.T)})
                if options.get("columns")
                else inputs.array("cities", cities)
            )
        elif hasattr(cities, "columns"):
            cities = inputs.table("cities", cities)
        for key in ("start", "evaluate"):
            if not isinstance(options.get(key), str | os.PathLike | None):
                options[key] = inputs.table(key, {"id": np.asarray(options[key]) + 1 if is_array else options[key]})
        result = call("tsp", [cities], options, inputs)
    result["tour"] = np.array(result["tour"]) - 1 if is_array else np.array(result["tour"])
    return result


@_with_help
def solve(model: Any, **options: Any) -> Result:
    """The best state of a model: a file, a `Model`, or what `Model` takes, with its keywords."""
    return _quadratic("solve", model, options)


@_with_help
def sample(model: Any, **options: Any) -> Result:
    """Draws from the distribution of a model, given as for `solve`. `samples` is int8, samples x variables."""
    return _quadratic("sample", model, options)


@_with_help
def mcmc(model: FilePath | Mapping[str, Any], **options: Any) -> Result:
    """Draws from a density: a TOML file, its text, or a dict. `data` may be a DataFrame or a dict of arrays.

    `draws` is chains x draws x variables.
    """
    return _described("mcmc", model, options)


@_with_help
def minimize(model: FilePath | Mapping[str, Any], **options: Any) -> Result:
    """Anneals a cost, given as for `mcmc`."""
    return _described("minimize", model, options)


@_with_help
def learn(game: Any, **options: Any) -> Result:
    """Payoff-based learning in a game: a file, its text, a dict in place of TOML, or `payoffs[agent][actions]`."""
    return _described("learn", game if isinstance(game, str | os.PathLike | Mapping) else _nfg(game), options)


@_with_help
def exact(model: Any = None, *, chain: Any = None, game: Any = None, **options: Any) -> Result:
    """Exact answers for one of: a model, as for `solve`; a chain's transition matrix; or a game, as for `learn`."""
    if sum(given is not None for given in (model, chain, game)) != 1:
        raise TypeError("give one of model, chain and game")
    if game is not None:
        return _described("exact", game if isinstance(game, str | os.PathLike | Mapping) else _nfg(game), options)
    if model is not None:
        return _quadratic("exact", model, options)
    with Inputs(options) as inputs:
        return call(
            "exact",
            [chain if isinstance(chain, str | os.PathLike) else inputs.array("chain", numbers(chain, "chain"))],
            options,
            inputs,
        )


@_with_help
def resume(file: FilePath, **options: Any) -> Result:
    """Goes on from a checkpoint. The result is the command's, with variables by their places and cities from 1."""
    return _plain("resume", [file], options)


@_with_help
def devices(**options: Any) -> Result:
    """Lists the adapters or, with `check=True`, proves one right."""
    return _plain("devices", [], options)


@_with_help
def bench(**options: Any) -> Result:
    """Every kernel's throughput on every backend."""
    return _plain("bench", [], options)
