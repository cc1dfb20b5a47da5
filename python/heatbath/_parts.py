"""One job over several processes or machines."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise, takewhile
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar, cast, overload

import numpy as np
import numpy.typing as npt

from . import _native
from ._call import Call, declared_name, is_quiet, issue_warnings
from ._kinds import KINDS, Kind, result_of
from ._results import ChainsResult, Result
from ._values import FilePath, is_path, numbers, seed_or_drawn

Part = TypeVar("Part", bound=ChainsResult)

_FILE_KEYWORDS = ("output", "trace", "plot", "snapshot", "movie", "correlation", "domains", "dataset", "checkpoint")


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a Dask `Client`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


@overload
def combine(
    parts: Iterable[Part], *, bonds: npt.ArrayLike | None = None, fields: npt.ArrayLike | None = None
) -> Part: ...
@overload
def combine(
    parts: Iterable[ChainsResult | FilePath], *, bonds: npt.ArrayLike | None = None, fields: npt.ArrayLike | None = None
) -> ChainsResult: ...
def combine(
    parts: Iterable[ChainsResult | FilePath], *, bonds: npt.ArrayLike | None = None, fields: npt.ArrayLike | None = None
) -> ChainsResult:
    """Makes one result from those of other chains, or of scans with other temperatures.

    Args:
        parts: Results, or files of their JSON.
        bonds: The array that a lattice had, if the parts are files, which only name it.
        fields: Likewise.
    """
    whole = _merged(list(parts), {"bonds": bonds, "fields": fields})
    issue_warnings(whole)
    return whole


def _merged(parts: Sequence[ChainsResult | FilePath], arrays: Mapping[str, npt.ArrayLike | None]) -> ChainsResult:
    results = [part for part in parts if isinstance(part, Result)]
    if any(result.command == "combine" for result in results):
        raise ValueError("results of 'combine' cannot be combined")
    # The library's reports have loaded their files and JSON has not, so the two are not mixed.
    has_reports = all(hasattr(part, "_report") for part in parts)
    given_parts = [_given_part(part, has_reports) for part in parts]
    keywords = {} if has_reports else _model_arrays(results, arrays)
    report, fields = _native.merge(given_parts, keywords)
    if results and isinstance(fields.get("variables"), list):
        fields["variables"] = list(results[0]["variables"])
    return result_of(report, fields)


def _given_part(part: ChainsResult | FilePath, has_report: bool) -> SimpleNamespace:
    if not isinstance(part, Result):
        return SimpleNamespace(file=os.fspath(part))
    if has_report:
        return SimpleNamespace(report=part._report, fields=part)
    return SimpleNamespace(json=part.json, fields=part)


def _model_arrays(results: Sequence[Result], arrays: Mapping[str, npt.ArrayLike | None]) -> dict[str, Any]:
    """The arrays that are given or, failing that, those of the first result's settings."""
    settings: Mapping[str, Any] = results[0].settings if results else {}
    found = {}
    for name, given in arrays.items():
        array = settings.get(name) if given is None else given
        if array is not None and not is_path(array):
            found[name] = numbers(array, name)
    return found


def distribute(executor: Executor, job: Callable[..., Part], *arguments: Any, parts: int = 8, **options: Any) -> Part:
    """Runs `job(*arguments, **options)` in up to `parts` parts on the executor, and combines them.

    A `scan` is split by its `temperatures`. Any other job is split by its `chains`, or its `disorder_samples`; a
    `lattice` needs `sweeps` too. A part depends on its settings alone, so the executor may run it again or elsewhere.

    `job` may be your own function that passes its keywords on to one of heatbath's. Give it that function's name, and
    the model by that function's keyword, so that the library can plan the parts. Otherwise the chains are cut evenly.
    """
    _require_splittable(options)
    names = _positional_names(job)
    if len(arguments) <= len(names):
        options = dict(zip(names, arguments, strict=False)) | options
        arguments = ()
    options["seed"] = seed_or_drawn(options.get("seed"))
    futures = []
    for change in _changes(job, options, max(1, parts)):
        futures.append(executor.submit(_run_part, job, arguments, options | change))
    whole = _merged([future.result() for future in futures], {"bonds": None, "fields": None})
    issue_warnings(whole)
    return cast(Part, whole)


def _require_splittable(options: Mapping[str, Any]) -> None:
    if options.get("trace") is True:
        raise ValueError("the traces of parts are not combined; leave out `trace`")
    for name in _FILE_KEYWORDS:
        if options.get(name):
            raise ValueError(f"every part would write the same {name}; save the combined result instead")
    if options.get("ground_state"):
        raise ValueError("ground states are not combined; submit a call for each disorder_seed")


def _positional_names(function: Callable[..., Any]) -> list[str]:
    """The leading parameters that can also be given as keywords."""
    parameters = inspect.signature(function).parameters.values()
    leading = takewhile(lambda parameter: parameter.kind is parameter.POSITIONAL_OR_KEYWORD, parameters)
    return [parameter.name for parameter in leading]


def _changes(job: Callable[..., Any], options: Mapping[str, Any], parts: int) -> list[dict[str, Any]]:
    """For each part, the keywords in which it differs from the whole."""
    kind = KINDS.get(getattr(job, "__name__", ""))
    call = None if kind is None else _call_of(kind, options)
    if call is None:
        return _even_changes(options, parts)
    whole, part_settings = _native.split(call.job, call.keywords, parts)
    changes = []
    for settings in part_settings:
        change = {name: value for name, value in settings.items() if not _is_same(value, whole.get(name))}
        # Even the first part must be told that it is one.
        change["first_chain"] = settings["first_chain"]
        if "chains" in change and options.get("disorder_samples") is not None:
            change["replicas"] = whole["chains"] // int(options["disorder_samples"])
            change["disorder_samples"] = None
        changes.append(change)
    return changes


def _call_of(kind: Kind, options: Mapping[str, Any]) -> Call | None:
    """The whole job, unless the options lack its model. Those that only a caller's own function takes are left out."""
    signature = inspect.signature(kind.function)
    declared = {declared_name(name, signature.parameters): value for name, value in options.items()}
    try:
        bound = signature.bind(**{name: value for name, value in declared.items() if name in signature.parameters})
    except TypeError:
        return None
    return kind.call(bound.arguments)


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other)


def _even_changes(options: Mapping[str, Any], parts: int) -> list[dict[str, Any]]:
    """Shares out the chains, and with them any samples."""
    if options.get("chains") is None:
        raise ValueError("this job is split by its chains; give `chains`")
    chains = int(options["chains"])
    first_chain = int(options.get("first_chain") or 0)
    count = max(1, min(parts, chains))
    changes = []
    for start, end in pairwise(chains * part // count for part in range(count + 1)):
        change = {"first_chain": first_chain + start, "chains": end - start}
        if options.get("samples") is not None:
            samples = int(options["samples"])
            change["samples"] = max(1, samples * end // chains - samples * start // chains)
        changes.append(change)
    return changes


def _run_part(job: Callable[..., Part], arguments: tuple[Any, ...], options: dict[str, Any]) -> Part:
    token = is_quiet.set(True)
    try:
        return job(*arguments, **options)
    finally:
        is_quiet.reset(token)
