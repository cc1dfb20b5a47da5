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
    from ._dimod import Sampler as Sampler
    from ._dimod import SimulatedAnnealingSampler as SimulatedAnnealingSampler
    from ._jobs import bench, devices, exact, lattice, learn, mcmc, minimize, resume, sample, scan, solve, tsp
    from ._models import Model
    from ._parts import combine, distribute
    from ._results import Estimate, HeatbathWarning, Result
    from ._steppers import Boltzmann, Lattice

# Modules load on first use, so the command starts without NumPy, and dimod stays optional.
_HOMES = {
    "_dimod": "Sampler SimulatedAnnealingSampler",
    "_jobs": "bench devices exact lattice learn mcmc minimize resume sample scan solve tsp",
    "_models": "Model",
    "_parts": "combine distribute",
    "_results": "Estimate HeatbathWarning Result",
    "_steppers": "Boltzmann Lattice",
}
__all__ = [
    "Boltzmann",
    "Estimate",
    "HeatbathWarning",
    "Lattice",
    "Model",
    "Result",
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


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names.split():
            return globals().setdefault(name, getattr(import_module(f".{module}", __name__), name))
    raise AttributeError(f"module 'heatbath' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
