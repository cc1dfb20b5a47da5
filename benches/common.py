"""What the benchmarks share: the release build of the command, and Markdown tables."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("HEATBATH_DATA", ROOT.parent / "shared" / "data"))
ONE_THREAD = ("--backend", "cpu", "--threads", 1)
# Sokal's window ends at the first lag that is this many times the inefficiency summed so far.
SOKAL_WINDOW = 5


@dataclass
class Run:
    report: dict[str, Any]
    seconds: float
    peak_bytes: int


@cache
def command() -> Path:
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "heatbath"


def heatbath(*arguments: object) -> Run:
    """Runs the command, timing the whole process. GNU time reads its peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        line = ["time", "-f", "%M", "-o", peak.name, str(command()), *map(str, arguments), "--json"]
        started = time.perf_counter()
        output = subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout
        seconds = time.perf_counter() - started
        return Run(json.loads(output), seconds, 1024 * int(peak.read()))


def inefficiency(series: npt.ArrayLike) -> float:
    """Samples worth one independent sample, by Sokal's window, of chains along any later axes."""
    values = np.asarray(series, dtype=float)
    values = values.reshape(len(values), -1) - values.mean()
    spectrum = (np.abs(np.fft.rfft(values, 2 * len(values), axis=0)) ** 2).mean(axis=1)
    covariance = np.fft.irfft(spectrum)[: len(values)]
    sums = 2 * np.cumsum(covariance / covariance[0]) - 1
    lags = np.arange(len(sums))
    window = np.argmax(lags >= SOKAL_WINDOW * sums)
    return float(sums[window])


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*("---" for _ in cells))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
