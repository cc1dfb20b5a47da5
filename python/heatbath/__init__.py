"""Massively parallel Gibbs sampling and annealing, with the same bits on GPU and CPU.

Each command of `heatbath` is a function whose keywords are its options, with `_` for `-`:

>>> import heatbath
>>> heatbath.solve([[-1, 2], [0, -1]]).value
-1.0
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._density import McmcResult, MinimizeResult, mcmc, minimize
    from ._diagnostics import BenchResult, DevicesResult, bench, devices
    from ._dimod import Sampler as Sampler
    from ._dimod import SimulatedAnnealingSampler as SimulatedAnnealingSampler
    from ._exact import ExactResult, exact
    from ._game import LearnResult, learn
    from ._lattice import LatticeResult, lattice
    from ._models import Model
    from ._parts import combine, distribute
    from ._quadratic import SampleResult, SolveResult, sample, solve
    from ._records import Estimate
    from ._results import HeatbathWarning, Result, WriteError
    from ._resume import resume
    from ._scan import ScanResult, scan
    from ._steppers import Boltzmann, Lattice
    from ._tsp import TspResult, tsp

# Modules load on first use, so the command starts without NumPy, and dimod stays optional.
_EXPORTS = {
    "_density": ["McmcResult", "MinimizeResult", "mcmc", "minimize"],
    "_diagnostics": ["BenchResult", "DevicesResult", "bench", "devices"],
    "_dimod": ["Sampler", "SimulatedAnnealingSampler"],
    "_exact": ["ExactResult", "exact"],
    "_game": ["LearnResult", "learn"],
    "_lattice": ["LatticeResult", "lattice"],
    "_models": ["Model"],
    "_parts": ["combine", "distribute"],
    "_quadratic": ["SampleResult", "SolveResult", "sample", "solve"],
    "_records": ["Estimate"],
    "_results": ["HeatbathWarning", "Result", "WriteError"],
    "_resume": ["resume"],
    "_scan": ["ScanResult", "scan"],
    "_steppers": ["Boltzmann", "Lattice"],
    "_tsp": ["TspResult", "tsp"],
}

# The dimod samplers are left out, so that `from heatbath import *` needs no dimod.
__all__ = [
    "BenchResult",
    "Boltzmann",
    "DevicesResult",
    "Estimate",
    "ExactResult",
    "HeatbathWarning",
    "Lattice",
    "LatticeResult",
    "LearnResult",
    "McmcResult",
    "MinimizeResult",
    "Model",
    "Result",
    "SampleResult",
    "ScanResult",
    "SolveResult",
    "TspResult",
    "WriteError",
    "__version__",
    "bench",
    "combine",
    "devices",
    "distribute",
    "exact",
    "lattice",
    "learn",
    "mcmc",
    "minimize",
    "resume",
    "sample",
    "scan",
    "solve",
    "tsp",
]


def _load(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            value = getattr(import_module(f".{module}", __name__), name)
            globals()[name] = value
            return value
    raise AttributeError(f"module 'heatbath' has no attribute {name!r}")


# Type checkers must not see this, or any misspelt function would pass.
if not TYPE_CHECKING:
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
