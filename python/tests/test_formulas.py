"""`mcmc`, `minimize`, `learn`, and `exact` on games and chains."""

import arviz
import heatbath
import numpy as np
import pandas as pd
import pytest
from support import COST, DILEMMA, ROOT, SIGMAS, assert_agrees, assert_same_findings

REGRESSION = {
    "log_density": "-sum(z^2)/2",
    "log_likelihood": "-(y - mu)^2/2",
    "variables": {"mu": {}, "z": {"size": 2}},
}


def test_draws_go_into_arviz_from_memory_and_from_a_file(tmp_path):
    result = heatbath.mcmc(REGRESSION, data=pd.DataFrame({"y": [1, 2, 6]}), seed=1, output=tmp_path / "draws.csv")
    mu = result.variables.mu
    # The posterior's deviation is 0.58, and there are 102,400 draws.
    assert_agrees(mu, 3, largest_error=0.005)
    assert result.to_pandas().loc["mu", "sd"] == mu.sd
    stored = pd.read_csv(tmp_path / "draws.csv").set_index(["chain", "draw"]).to_xarray()
    for draws in (result.to_arviz(), stored):
        assert float(arviz.rhat(draws).mu) == pytest.approx(mu.r_hat, abs=2e-4)
    assert result.to_arviz().posterior.z.shape == (*result.draws.shape[:2], 2)


def test_data_means_the_same_in_every_form(tmp_path):
    file = tmp_path / "data.csv"
    file.write_text("y,note\n1,a\n0,b\n1,c\n")
    options = {"seed": 1, "chains": 16, "sweeps": 100}
    expected = heatbath.mcmc(REGRESSION, data=file, **options)
    frame = pd.DataFrame({"y": [True, False, True], "note": ["a", None, "c"]})
    for data in (frame, {"y": np.array([1, 0, 1], np.float32)}, {"y": ["1", "0", "1"]}, str(file)):
        assert_same_findings(heatbath.mcmc(REGRESSION, data=data, **options), expected)
        assert_same_findings(heatbath.mcmc(REGRESSION | {"data": data}, **options), expected)


def test_a_cost_is_text_or_a_dict():
    assert heatbath.minimize(COST).point.x == pytest.approx(2)
    described = {"cost": "sum((x - c)^2)", "define": {"c": np.array([1.0, 2.5])}, "variables": {"x": {"size": 2}}}
    assert heatbath.minimize(described).to_pandas().value.tolist() == pytest.approx([1, 2.5])


def test_learning_finds_the_exact_share():
    exact = heatbath.exact(game=DILEMMA, c=2, epsilon=0.1).profiles[0].share
    assert exact == pytest.approx(0.3819, abs=5e-5)
    table = heatbath.learn(DILEMMA, c=2, epsilon=[0.3, 0.1], steps=2000, seed=1).to_pandas()
    found = table[table.epsilon == 0.1].iloc[0]
    assert found.share_error < 0.005
    assert abs(found.share - exact) < SIGMAS * found.share_error


def test_a_game_means_the_same_in_every_form():
    file = ROOT / "examples/games/dilemma.nfg"
    agents = {
        0: {"payoff": DILEMMA[0].ravel("F"), "neighbours": [1]},
        1: {"payoff": DILEMMA[0].ravel("F"), "neighbours": [0]},
    }
    expected = heatbath.exact(file).welfare
    for game in (file, file.read_text(), DILEMMA, {"actions": 2, "agents": agents}):
        assert heatbath.exact(game=game).welfare == pytest.approx(expected)


def test_a_chain_is_an_array_or_a_file(tmp_path):
    chain = [[0.9, 0.1], [0.3, 0.7]]
    np.save(tmp_path / "chain.npy", chain)
    for given in (chain, tmp_path / "chain.npy"):
        assert heatbath.exact(chain=given).stationary == pytest.approx([0.75, 0.25])
