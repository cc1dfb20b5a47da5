"""mypy passes a right script, and catches every slip in a wrong one."""

import re
import subprocess
import sys

from support import ROOT

RIGHT = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import heatbath
import numpy as np

result = heatbath.lattice((8, 8), temperature=np.float32(2), sweeps=1e4, bonds=np.ones((2, 8, 8)), trace=True)
energy: float = result.energy.mean + result.lowest.energy + float(result.trace["energy"][0])
again = heatbath.lattice(**result.settings)
points: list[float] = [point.binder.mean for point in heatbath.scan([8, 16], "2:3:5").points]
length: float = heatbath.tsp(Path("cities.tsp"), from_=np.int64(0), plot="tour.png").length
best = heatbath.solve({("a", "b"): 1}, as_="ising", clamp={"a": 1}, maximize=False).sample["b"]
deviation = heatbath.mcmc("model.toml", data={"y": [1]}).variables.mu.sd
share: float = heatbath.learn([np.eye(2), np.eye(2)], epsilon=[0.1, 0.01]).profiles[0].share.mean
hash_of_whole = heatbath.combine([result, again]).state_hash
value: float = heatbath.distribute(ThreadPoolExecutor(), heatbath.solve, np.eye(3), chains=64).value
spins = heatbath.Lattice(8, rule="cluster").sweep(10).spins
states = heatbath.Boltzmann(heatbath.Model(np.eye(3), one_hot=[[0, 1]]), threads=1).sweep(schedule=[2, 1])
"""

SLIPS = [
    "heatbath.lattice(8, sweep=10)",
    "heatbath.scan(temperature=2)",
    "heatbath.tsp([], opn=True)",
    "heatbath.solve([], maximise=True)",
    "heatbath.sample([], sample=10)",
    "heatbath.mcmc('', burnin=10)",
    "heatbath.minimize('', tagret=0)",
    "heatbath.learn('', epsilons=[0.1])",
    "heatbath.exact([], mixin=True)",
    "heatbath.resume('', timelimit=1)",
    "heatbath.combine([], bond=[1])",
    "heatbath.devices(chek=True)",
    "heatbath.bench(second=1)",
    "heatbath.Lattice(8, chain=2)",
    "heatbath.Boltzmann([], thread=2)",
    "heatbath.Model([], clamps={})",
    "heatbath.lattice(8, rule='gibs')",
    "heatbath.lattice(8, sweeps='many')",
    "heatbath.lattice(8).enrgy",
    "heatbath.lattice(8).energy.man",
    "heatbath.lattice(8).lowest.enrgy",
    "heatbath.lattice(8).tour",
    "heatbath.scan().points[0].bindr",
    "heatbath.tsp([]).lenght",
    "heatbath.solve([]).valu",
    "heatbath.sample([]).logz",
    "heatbath.mcmc('').variables.x.rhat",
    "heatbath.minimize('').points",
    "heatbath.learn('').profiles[0].shares",
    "heatbath.exact([]).ground_state",
    "heatbath.combine([heatbath.tsp([])]).lenght",
    "heatbath.solv([])",
]


def test_mypy_catches_slips_and_nothing_else(tmp_path):
    (tmp_path / "right.py").write_text(RIGHT)
    (tmp_path / "wrong.py").write_text("\n".join(["import heatbath", *SLIPS]))
    command = [sys.executable, "-m", "mypy", "--config-file", ROOT / "pyproject.toml", "--follow-imports", "silent"]
    scripts = [tmp_path / "right.py", tmp_path / "wrong.py"]
    # mypy finds the package in the folder that it runs in.
    output = subprocess.run([*command, *scripts], cwd=ROOT / "python", capture_output=True, text=True).stdout

    assert "right.py" not in output
    blamed_lines = {int(line) for line in re.findall(r"wrong\.py:(\d+): error", output)}
    missed = [slip for line, slip in enumerate(SLIPS, start=2) if line not in blamed_lines]
    assert not missed, output
