"""One job over several processes or machines."""

import json
import os
import warnings
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ._jobs import call
from ._options import FilePath, Inputs, numbers, seed_or_new
from ._results import HeatbathWarning, Result

# These pack 32 chains into a word, so a part is best a multiple of that.
_PACKED = ("solve", "sample")
_FILES = ("output", "trace", "plot", "snapshot", "movie", "correlation", "domains", "dataset", "checkpoint")


class Executor(Protocol):
    """A `concurrent.futures.Executor`, or a Dask `Client`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


def combine(parts: Iterable[Result | FilePath], **arrays: Any) -> Result:
    """One result from those of other chains, or of scans with other temperatures. A part may be a file of JSON.

    If the parts had `bonds` or `fields` as arrays, give those again.
    """
    with Inputs({}) as inputs:
        local = {key: os.fspath(inputs.array(key, numbers(array, key))) for key, array in arrays.items()}
        results = [
            part if isinstance(part, Result) else Result(Path(part).read_text(encoding="utf-8"), "") for part in parts
        ]
        if not results:
            raise ValueError("there are no parts")
        results.sort(key=lambda part: (part["seed"], part["settings"].get("first_chain", 0)))
        reports = [json.loads(part.json) for part in results]
        for report in reports:
            report["settings"] |= local
        whole = call(
            "combine", [inputs.text(f"{k}.json", json.dumps(report)) for k, report in enumerate(reports)], {}, inputs
        )

    for key in ("spins", "samples", "draws"):
        if all(key in part for part in results):
            # Timed parts keep different numbers of draws.
            length = min(part[key].shape[1] for part in results)
            whole[key] = np.concatenate([part[key][:, :length] for part in results])
    if isinstance(whole.get("variables"), list):
        whole["variables"] = results[0]["variables"]
    if "tour" in whole:
        whole["tour"] = min(results, key=lambda part: part["length"])["tour"]
    return whole


def _run_part(job: Callable[..., Result], arguments: tuple[Any, ...], options: dict[str, Any]) -> Result:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HeatbathWarning)
        return job(*arguments, **options)


def _cuts(count: int, parts: int, unit: int = 1) -> list[tuple[int, int]]:
    """Up to `parts` ranges, each a multiple of `unit` but the last."""
    units = -(-count // unit)
    parts = max(1, min(parts, units))
    return list(pairwise(min(count, unit * (units * part // parts)) for part in range(parts + 1)))


def distribute(
    executor: Executor, job: Callable[..., Result], *arguments: Any, parts: int = 8, **options: Any
) -> Result:
    """Runs `job(*arguments, **options)` in up to `parts` parts on the executor, and combines them.

    A `scan` is split by its `temperatures`. Any other job is split by its `chains`, or its `disorder_samples`; a
    `lattice` needs `sweeps` too. A part depends on its settings alone, so the executor may run it again or elsewhere.
    """
    name, options = job.__name__, options | {"seed": seed_or_new(options.get("seed"))}
    if files := [key for key in _FILES if options.get(key) is not None]:
        raise ValueError(f"every part would write the same {files[0]}; save the combined result instead")
    if options.get("ground_state"):
        raise ValueError("ground states are not combined; submit a call for each disorder_seed")
    if name == "scan":
        options, arguments = options | dict(zip(("sizes", "temperatures"), arguments, strict=False)), ()
        temperatures = options.get("temperatures")
        if temperatures is None or isinstance(temperatures, str) or options.get("samples") is not None:
            raise ValueError("a scan is split by `temperatures`, given as numbers, and makes no data set")
        rising = np.unique(numbers(temperatures, "temperatures"))
        changes = [{"temperatures": rising[start:end], "refine": False} for start, end in _cuts(len(rising), parts)]
    else:
        chains, unit = options.get("chains"), 32 if name in _PACKED else 1
        if (samples := options.pop("disorder_samples", None)) is not None:
            options["replicas"] = options.get("replicas") or 2
            chains = samples * options["replicas"]
        if chains is None or (name == "lattice" and (options.get("sweeps") is None or options.get("time_limit"))):
            raise ValueError("give `chains` or `disorder_samples` and, for a lattice, `sweeps` and no time limit")
        if options.get("replicas"):
            # A part needs two samples of the disorder, and so a last odd one joins the part before.
            cuts = _cuts(chains - chains % (2 * options["replicas"]), parts, 2 * options["replicas"])
            cuts[-1] = (cuts[-1][0], chains)
        else:
            cuts = _cuts(
                chains, parts, 2 if options.get("bonds") is not None or options.get("fields") is not None else unit
            )
        if name == "lattice" and chains % 2 and options.get("ladder") is None:
            # Only chains that all pair up have overlaps, and so are measured less often.
            options["measure_every"] = options.get("measure_every") or 1
        first = options.get("first_chain") or 0
        changes = [{"first_chain": first + start, "chains": end - start} for start, end in cuts]
        for change, (start, end) in zip(changes, cuts, strict=True):
            if (samples := options.get("samples", 1000 if name == "sample" else None)) is not None:
                change["samples"] = max(1, samples * end // chains - samples * start // chains)
            if name == "lattice" and np.ndim(options.get("start", 0)) > 2 and len(options["start"]) == chains:
                change["start"] = options["start"][start:end]
    futures = [executor.submit(_run_part, job, arguments, options | change) for change in changes]
    arrays = {
        key: options[key] for key in ("bonds", "fields") if not isinstance(options.get(key), str | os.PathLike | None)
    }
    return combine([future.result() for future in futures], **arrays)
