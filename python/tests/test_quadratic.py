"""`solve`, `sample`, `exact`, `Model` and `Boltzmann`."""

import heatbath
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import ENERGIES, QUBO, ROOT, SIGMAS, STATES

PAIRS = {(f"x{i}", f"x{j}"): QUBO[i, j] for i, j in np.ndindex(8, 8)}
PETERSEN = nx.relabel_nodes(nx.petersen_graph(), lambda node: ("node", node))


@pytest.mark.parametrize(
    "model",
    [
        QUBO,
        QUBO.tolist(),
        np.asfortranarray(QUBO, np.float16),
        scipy.sparse.csr_array(QUBO),
        scipy.sparse.dok_matrix(QUBO),
        PAIRS,
        heatbath.Model(QUBO),
    ],
)
def test_every_form_of_a_model_means_the_same(model):
    result = heatbath.solve(model, seed=1)
    assert result.value == ENERGIES.min()
    assert result.value == result.assignment @ QUBO @ result.assignment


def test_a_frames_columns_go_by_their_labels():
    frame = pd.DataFrame(QUBO, index=list("abcdefgh"), columns=list("abcdefgh"))
    assert heatbath.solve(frame[list("hgfedcba")]).value == ENERGIES.min()


def test_graphs_are_cuts_unless_told_otherwise():
    assert heatbath.solve(PETERSEN).value == 12
    assert heatbath.solve(nx.to_numpy_array(PETERSEN), as_="maxcut").value == 12
    assert heatbath.solve(PETERSEN, as_="ising", offset=1).value == -8
    assert heatbath.solve({(0, 1): 1, (1, 0): 1, (1, 2): 2}, as_="maxcut").value == 3
    assert heatbath.solve(nx.Graph([(0, 1, {"bias": -3})]), as_="ising").value == -3


def test_false_is_a_value():
    assert heatbath.solve(PETERSEN, maximize=False).value == 0
    assert heatbath.solve(PETERSEN, **heatbath.solve(PETERSEN, minimize=True).settings).value == 0
    assert heatbath.solve(QUBO, maximize=True).value == ENERGIES.max()


def test_results_and_summaries_go_by_label():
    model = {"up": -1, "down": 1, ("up", "down"): 1}
    result = heatbath.solve(model)
    assert result.sample == {"up": 1, "down": 0}
    assert result["sample"] == result.sample
    assert result.to_pandas().assignment.to_dict() == result.sample
    assert "Variables at 1: up" in repr(result)
    assert "down" in repr(heatbath.sample(model))
    assert "up" in repr(heatbath.exact(model))


def test_restrictions_hold_in_memory_and_in_a_file(tmp_path):
    is_allowed = (STATES[:, 0] == 1) & (STATES[:, 1:4].sum(axis=1) == 1)
    file = tmp_path / "model.coo"
    file.write_text("".join(f"{i} {j} {QUBO[i, j]}\n" for i, j in np.ndindex(8, 8)))
    (tmp_path / "clamp.csv").write_text("variable,value\n0,1\n")
    (tmp_path / "groups.txt").write_text("one-hot 1 2 3\n")
    in_memory = {"clamp": {0: 1}, "one_hot": [[1, 2, 3]]}
    in_files = {"clamp": tmp_path / "clamp.csv", "constraints": tmp_path / "groups.txt"}
    for model in (QUBO, file):
        for restrictions in (in_memory, in_files):
            assert heatbath.exact(model, as_="qubo", **restrictions).ground_energy == ENERGIES[is_allowed].min()


def test_a_files_variables_keep_their_ids():
    assert list(heatbath.solve(ROOT / "examples/models/petersen.txt").sample) == list(range(1, 11))


def test_samples_follow_the_exact_marginals():
    found = heatbath.sample(QUBO, temperature=9, samples=4096, seed=1)
    exact = heatbath.exact(QUBO, temperature=9)
    assert exact.log_z == pytest.approx(np.log(np.exp(-ENERGIES / 9).sum()))
    assert found.samples.shape == (4096, 8)
    assert found.samples.mean(axis=0) == pytest.approx(found.marginals)
    # A bit's mean over 4,096 independent samples has an error of at most 1 / 128.
    assert (found.marginal_errors < 1 / 64).all()
    assert (abs(found.marginals - exact.marginals) < SIGMAS * found.marginal_errors).all()


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_persistent_chains_follow_their_weights(backend):
    rng = np.random.default_rng(1)
    weights = rng.normal(size=(3, 2))
    a = rng.normal(size=3)
    b = rng.normal(size=2)
    chains = heatbath.Boltzmann(heatbath.Model.rbm(weights, a, b), chains=4096, seed=1, backend=backend)
    for sign in (1, -1):
        before = chains.states
        chains.model = heatbath.Model.rbm(sign * weights, a, b, clamp={0: 1} if sign < 0 else None)
        assert (chains.states == before).all()

        states = chains.sweep(30)
        exact = heatbath.exact(chains.model).marginals
        assert (abs(states.mean(axis=0) - exact) <= SIGMAS * np.sqrt(exact * (1 - exact) / 4096)).all()
        visible, hidden = np.hsplit(states, [3])
        coupling = ((visible @ weights) * hidden).sum(axis=1)
        assert chains.values == pytest.approx(-visible @ a - hidden @ b - sign * coupling)
