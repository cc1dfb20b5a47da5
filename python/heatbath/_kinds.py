"""The kinds of job that can be resumed or split, by the library's names for them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _native
from ._call import Call
from ._density import McmcResult, MinimizeResult, mcmc, mcmc_call, minimize, minimize_call
from ._game import LearnResult, learn, learn_call
from ._lattice import LatticeResult, lattice, lattice_call
from ._quadratic import SampleResult, SolveResult, sample, sample_call, solve, solve_call
from ._results import ChainsResult
from ._scan import ScanResult, scan, scan_call
from ._tsp import TspResult, tsp, tsp_call


@dataclass(frozen=True)
class Kind:
    function: Callable[..., ChainsResult]
    call: Callable[[dict[str, Any]], Call]
    """Makes the function's arguments, all by name, ready for the library."""
    result: type[ChainsResult]


KINDS = {
    "lattice": Kind(lattice, lattice_call, LatticeResult),
    "ground": Kind(lattice, lattice_call, LatticeResult),
    "scan": Kind(scan, scan_call, ScanResult),
    "tsp": Kind(tsp, tsp_call, TspResult),
    "solve": Kind(solve, solve_call, SolveResult),
    "sample": Kind(sample, sample_call, SampleResult),
    "mcmc": Kind(mcmc, mcmc_call, McmcResult),
    "minimize": Kind(minimize, minimize_call, MinimizeResult),
    "learn": Kind(learn, learn_call, LearnResult),
}


def result_of(report: _native.Report, fields: dict[str, Any]) -> ChainsResult:
    """A result of the class that the report's job has."""
    return KINDS[report.job].result._from_report(report, fields)
