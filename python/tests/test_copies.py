"""Results, models and kept chains survive pickling and deep copying."""

import copy
import pickle

import heatbath
import numpy as np
import pytest
from support import COST, DENSITY, DILEMMA, POINTS, QUBO


def pickled(value):
    return pickle.loads(pickle.dumps(value))


pytestmark = pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])


@pytest.mark.parametrize(
    "call",
    [
        lambda: heatbath.lattice(fields=np.ones((4, 4)), temperature=2, sweeps=10, trace=True),
        lambda: heatbath.scan(4, 2, sweeps=10),
        lambda: heatbath.tsp(POINTS),
        lambda: heatbath.solve({"a": -1}),
        lambda: heatbath.sample({"a": -1}),
        lambda: heatbath.mcmc(DENSITY, sweeps=50),
        lambda: heatbath.minimize(COST),
        lambda: heatbath.learn(DILEMMA, steps=50),
        lambda: heatbath.exact(QUBO),
        heatbath.devices,
    ],
)
def test_a_copy_of_a_result_is_whole(duplicate, call):
    result = call()
    twin = duplicate(duplicate(result))
    assert type(twin) is type(result)
    np.testing.assert_equal(twin, result)
    assert twin.json == result.json
    assert repr(twin) == repr(result)
    assert twin.to_pandas().equals(result.to_pandas())


def test_a_copy_of_a_model_keeps_its_labels_and_restrictions(duplicate):
    model = heatbath.Model({"ab": 1, ("ab", "cd"): 2, ("cd", "ef"): 3}, "maxcut", clamp={"ab": -1})
    original = heatbath.solve(model, seed=1)
    twin = heatbath.solve(duplicate(model), seed=1)
    assert twin.sample == {"ab": -1, "cd": 1, "ef": -1}
    assert twin.input_hash == original.input_hash
    assert twin.input == original.input


@pytest.mark.parametrize(
    "options",
    [
        {"size": 16},
        {"size": 4, "geometry": "cubic", "rule": "cluster", "first_chain": 5},
        {"size": 6, "bonds": "gaussian", "replicas": 2, "rule": "metropolis", "backend": "gpu"},
        {"fields": np.random.default_rng(1).normal(size=(6, 8)), "boundary": "open"},
    ],
)
def test_a_copy_of_a_lattice_goes_on_with_the_same_bits(duplicate, options):
    lattice = heatbath.Lattice(temperature=3, chains=4, **options).sweep(5)
    twin = duplicate(lattice)
    assert repr(twin) == repr(lattice)
    assert (twin.sweep(7).spins == lattice.sweep(7).spins).all()


def test_a_copy_of_a_lattice_needs_no_file(duplicate, tmp_path):
    np.save(tmp_path / "fields.npy", np.ones((4, 4)))
    lattice = heatbath.Lattice(fields=tmp_path / "fields.npy")
    (tmp_path / "fields.npy").unlink()
    assert (duplicate(lattice).energy == lattice.energy).all()


@pytest.mark.parametrize("sweeps_before", [None, 5])
def test_a_copy_of_boltzmann_chains_goes_on_with_the_same_bits(duplicate, sweeps_before):
    chains = heatbath.Boltzmann(heatbath.Model(QUBO, clamp={0: 1}), chains=40, rule="metropolis", scan="random")
    if sweeps_before is not None:
        chains.sweep(sweeps_before, temperature=9)
    twin = duplicate(chains)
    assert (twin.sweep(7, temperature=9) == chains.sweep(7, temperature=9)).all()
