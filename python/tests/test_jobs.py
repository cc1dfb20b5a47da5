import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from itertools import product

import arviz
import heatbath
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

SIGMAS = 4.5
RNG = np.random.default_rng(1)
Q = RNG.integers(-9, 10, (8, 8))
STATES = np.array(list(product((0, 1), repeat=8)))
ENERGIES = np.einsum("si,ij,sj->s", STATES, Q, STATES)


def command(*arguments):
    line = [sys.executable, "-m", "heatbath", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def test_a_lattice_is_the_commands_own(tmp_path):
    result = heatbath.lattice((12, 20), temperature=3, chains=3, sweeps=5e3, seed=1, backend="gpu")
    options = "lattice --size 20x12 --temperature 3 --chains 3 --sweeps 5000 --seed 1 --backend cpu --output"
    report = command(*options.split(), tmp_path / "spins.npy")
    assert (result.spins == np.load(tmp_path / "spins.npy")).all()
    assert (result.state_hash, result.energy._asdict()) == (report["state_hash"], report["energy"])
    assert result.to_pandas().energy_error[0] == result.energy.error
    assert pickle.loads(pickle.dumps(result)).json == result.json
    assert "20x12 lattice" in repr(result)


def test_a_lattice_steps_and_changes():
    lattice = heatbath.Lattice((6, 10), chains=2, seed=1, fields=np.full((6, 10), -9, np.int16, order="F"))
    lattice.spins = np.ones((6, 10), np.float32)
    assert lattice.energy.tolist() == [7, 7]
    assert (lattice.sweep(3, temperature=0.1).spins == -1).all() and lattice.magnetization.tolist() == [-1, -1]
    assert lattice._repr_png_().startswith(b"\x89PNG")
    whole, stepped = (heatbath.Lattice(16, seed=2) for _ in range(2))
    assert (whole.sweep(schedule=[3, 3, 1]).spins == stepped.sweep(2, 3).sweep(1, 1).spins).all()


def test_a_scan_gives_a_table_and_a_data_set():
    result = heatbath.scan([8], np.array([2.0, 3.0]), samples=5, seed=1)
    assert result.to_pandas().temperature.tolist() == [2, 3]
    assert result.configurations.shape == (10, 8, 8) and sorted(result.temperatures) == [2] * 5 + [3] * 5


def test_tours_from_points_matrices_and_frames():
    angles = RNG.permutation(12) * np.pi / 6
    points = np.array([np.cos(angles), np.sin(angles)]).T
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    for cities in (points, distances, distances + np.diag(np.full(12, np.inf))):
        result = heatbath.tsp(cities, from_=3, seed=1)
        assert result.tour[0] == 3 and result.length == pytest.approx(24 * np.sin(np.pi / 12))
        assert distances[result.tour, np.roll(result.tour, 1)].sum() == pytest.approx(result.length)
    assert heatbath.tsp(points, evaluate=range(12)).length == pytest.approx(
        distances[range(12), np.roll(range(12), 1)].sum()
    )
    assert heatbath.tsp([[0, 0], [0, 90], [0, 45], [0, 10]], columns="lat,lon", open=True).length == pytest.approx(
        10007.5, abs=1
    )
    named = pd.DataFrame({"name": ["a", "b", "c", "d"], "x": [0, 2, 1, 3], "y": 0})
    assert heatbath.tsp(named, from_="a", to="d").to_pandas().tour.tolist() == ["a", "c", "b", "d"]


def test_every_form_of_a_model_means_the_same():
    pairs = {(f"x{i}", f"x{j}"): Q[i, j] for i, j in np.ndindex(8, 8)}
    for model in (
        Q,
        Q.tolist(),
        np.asfortranarray(Q, np.float16),
        scipy.sparse.csr_array(Q),
        scipy.sparse.dok_matrix(Q),
        pairs,
    ):
        result = heatbath.solve(model, seed=1)
        assert result.value == ENERGIES.min() == result.assignment @ Q @ result.assignment
    assert result.to_pandas().assignment["x7"] == result.assignment[7]
    graph = nx.relabel_nodes(nx.petersen_graph(), lambda node: ("node", node))
    assert heatbath.solve(graph).value == heatbath.solve(nx.to_numpy_array(graph), as_="maxcut").value == 12
    assert heatbath.solve(graph, as_="ising", offset=1).value == -8
    frame = pd.DataFrame(Q, index=list("abcdefgh"), columns=list("abcdefgh"))
    assert heatbath.solve(frame[list("hgfedcba")]).value == ENERGIES.min()
    assert heatbath.solve({(0, 1): 1, (1, 0): 1, (1, 2): 2}, as_="maxcut").value == 3
    assert heatbath.solve(nx.Graph([(0, 1, {"bias": -3})]), as_="ising").value == -3
    allowed = (STATES[:, 0] == 1) & (STATES[:, 1:4].sum(axis=1) == 1)
    assert heatbath.exact(Q, clamp={0: 1}, one_hot=[[1, 2, 3]]).ground_energy == ENERGIES[allowed].min()


def test_samples_follow_the_exact_marginals():
    found, exact = heatbath.sample(Q, temperature=9, samples=4096, seed=1), heatbath.exact(Q, temperature=9)
    assert exact.log_z == pytest.approx(np.log(np.exp(-ENERGIES / 9).sum()))
    assert found.samples.shape == (4096, 8) and found.samples.mean(axis=0) == pytest.approx(found.marginals)
    assert (abs(found.marginals - exact.marginals) < SIGMAS * found.marginal_errors).all()


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_persistent_chains_follow_their_weights(backend):
    weights, a, b = RNG.normal(size=(3, 2)), RNG.normal(size=3), RNG.normal(size=2)
    chains = heatbath.Boltzmann(heatbath.Model.rbm(weights, a, b), chains=4096, seed=1, backend=backend)
    for sign in (1, -1):
        before = chains.states
        chains.model = heatbath.Model.rbm(sign * weights, a, b, clamp={0: 1} if sign < 0 else None)
        assert (chains.states == before).all()
        states, exact = chains.sweep(30), heatbath.exact(chains.model).marginals
        assert (abs(states.mean(axis=0) - exact) <= SIGMAS * np.sqrt(exact * (1 - exact) / 4096)).all()
        visible, hidden = states[:, :3], states[:, 3:]
        assert chains.values == pytest.approx(
            -visible @ a - hidden @ b - sign * ((visible @ weights) * hidden).sum(axis=1)
        )


def test_draws_go_into_arviz_from_memory_and_from_a_file(tmp_path):
    model = {"log_density": "-sum(z^2)/2", "log_likelihood": "-(y - mu)^2/2", "variables": {"mu": {}, "z": {"size": 2}}}
    result = heatbath.mcmc(model, data=pd.DataFrame({"y": [1, 2, 6]}), seed=1, output=tmp_path / "draws.csv")
    mu = result.variables.mu
    assert abs(mu.mean - 3) < SIGMAS * mu.error and result.to_pandas().loc["mu", "sd"] == mu.sd
    stored = pd.read_csv(tmp_path / "draws.csv").set_index(["chain", "draw"]).to_xarray()
    for draws in (result.to_arviz(), stored):
        assert float(arviz.rhat(draws).mu) == pytest.approx(mu.r_hat, abs=2e-4)
    assert result.to_arviz().posterior.z.shape == (*result.draws.shape[:2], 2)
    assert heatbath.minimize("cost = '(x - 2)^2'\nvariables.x = {}").point.x == pytest.approx(2)


def test_games_and_chains_from_arrays():
    row = np.array([[3 / 4, 0], [4 / 5, 1 / 3]])
    exact = heatbath.exact(game=[row, row.T], c=2, epsilon=0.1).profiles[0].share
    table = heatbath.learn([row, row.T], c=2, epsilon=[0.3, 0.1], seed=1).to_pandas()
    found = table[table.epsilon == 0.1].iloc[0]
    assert exact == pytest.approx(0.3819, abs=5e-5) and abs(found.share - exact) < SIGMAS * found.share_error
    assert heatbath.exact(chain=[[0.9, 0.1], [0.3, 0.7]]).stationary == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize(
    ("job", "kind", "cause"),
    [
        (lambda: heatbath.solve(np.ones((2, 3))), ValueError, "square"),
        (lambda: heatbath.solve([[np.nan]]), ValueError, "NaN"),
        (lambda: heatbath.solve([[1j]]), TypeError, "real"),
        (lambda: heatbath.solve(Q, clamp={9: 1}), ValueError, "no variable 9"),
        (lambda: heatbath.solve(Q, sweep=9), TypeError, "--sweeps"),
        (lambda: heatbath.tsp(np.ones((5, 4))), ValueError, "shape"),
        (lambda: heatbath.lattice(8, temperature=-1), ValueError, "at least 0"),
        (lambda: heatbath.lattice(2**20, chains=1000), (MemoryError, ValueError), "memory|spins"),
        (lambda: setattr(heatbath.Lattice(4), "spins", np.ones(3)), ValueError, "shape"),
        (lambda: setattr(heatbath.Boltzmann(Q), "states", np.full(8, -1)), ValueError, "0 or 1"),
    ],
)
def test_bad_input_names_its_cause(job, kind, cause):
    with pytest.raises(kind, match=cause):
        job()


def test_doubt_is_a_warning():
    with pytest.warns(heatbath.HeatbathWarning, match="not equilibrium"):
        assert heatbath.lattice(64, sweeps=10).energy.error is None


@pytest.mark.parametrize(
    "job",
    [
        lambda: heatbath.lattice(64, sweeps=10**15),
        lambda: heatbath.Lattice(64).sweep(10**15),
        lambda: heatbath.Boltzmann(Q).sweep(10**15),
    ],
)
def test_an_endless_call_lets_another_thread_interrupt_it(job):
    # A shell's background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        job()


def test_a_model_from_memory_resumes(tmp_path):
    graph = nx.petersen_graph()
    options = {"seed": 1, "clamp": {0: -1}, "one_hot": [[1, 2]], "sweeps": 50}
    first = heatbath.solve(graph, checkpoint=tmp_path / "saved", checkpoint_every=0, **options)
    with pytest.raises(TypeError):
        heatbath.solve(Q, checkpoint=tmp_path / "saved", sweep=1)
    for other in (heatbath.resume(tmp_path / "saved"), heatbath.solve(graph, **options)):
        assert other.value == first.value and (other.assignment == first.assignment).all()
