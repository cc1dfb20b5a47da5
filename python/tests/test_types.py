"""Other packages' types are taken for what they are, or refused by name."""

import dimod
import heatbath
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import DILEMMA, ENERGIES, POINTS, QUBO

MONOMIALS = {(): 5, ("a",): 1, ("b",): -2, ("a", "b"): 3, ("b", "c"): -4}
LEAST = {"SPIN": -5, "BINARY": -1}
MEAN = {"log_density": "-sum((y - x)^2)", "variables": {"x": {}}}

# These have the names and the ancestry of qubovert's classes, which are dicts by monomial.
PUBOMatrix = type("PUBOMatrix", (dict,), {"__module__": "qubovert.utils._pubomatrix"})
PUSOMatrix = type("PUSOMatrix", (PUBOMatrix,), {"__module__": "qubovert.utils._pusomatrix"})
QUSO = type("QUSO", (PUSOMatrix,), {"__module__": "qubovert._quso"})


def masked(values):
    """An array whose second entry is masked."""
    array = np.ma.array(values, copy=True)
    array[np.unravel_index(1, array.shape)] = np.ma.masked
    return array


@pytest.mark.parametrize(("vartype", "qubovert_class"), [("SPIN", QUSO), ("BINARY", PUBOMatrix)])
def test_polynomials_of_degree_two_keep_their_meaning(vartype, qubovert_class):
    polynomial = dimod.BinaryPolynomial(MONOMIALS, vartype)
    bqm = dimod.BQM({"a": 1, "b": -2}, {"ab": 3, "bc": -4}, 5, vartype)
    for model in (polynomial, qubovert_class(MONOMIALS), dimod.QuadraticModel.from_bqm(bqm)):
        found = heatbath.solve(model)
        assert found.value == polynomial.energy(found.sample) == LEAST[vartype]
        assert heatbath.exact(model).log_z == pytest.approx(heatbath.exact(bqm).log_z)
        with pytest.raises(ValueError, match="cannot be read as"):
            heatbath.solve(model, as_="maxcut")


@pytest.mark.parametrize("function", [heatbath.solve, heatbath.sample, heatbath.exact, heatbath.Boltzmann])
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (dimod.BinaryPolynomial({"abc": 1}, "SPIN"), "BinaryPolynomial has a term of degree 3"),
        (dict(dimod.BinaryPolynomial(MONOMIALS, "SPIN")), "frozensets"),
        (PUSOMatrix({(0, 1, 2): 1}), "PUSOMatrix has a term of degree 3"),
        (dimod.Integer("i") + dimod.Binary("x"), "BINARY and INTEGER"),
        (dimod.Spin("s") + dimod.Binary("x"), "BINARY and SPIN"),
        (dimod.ConstrainedQuadraticModel(), "ConstrainedQuadraticModel"),
        (dimod.DiscreteQuadraticModel(), "DiscreteQuadraticModel"),
        (dimod.SampleSet.from_samples([[0, 1], [1, 0]], "BINARY", 0), "SampleSet"),
        (nx.DiGraph([(0, 1), (1, 0)]), "DiGraph"),
        (nx.MultiDiGraph([(0, 1)]), "MultiDiGraph"),
        (np.array([[np.complex128(1j)]], dtype=object), "complex"),
        (pd.DataFrame([[1, None], [0, 1]], dtype="Int64"), "missing"),
        ({(0, 1): pd.NA}, "missing"),
    ],
)
def test_other_models_are_refused_by_name(function, model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        function(model)


def test_parallel_edges_add_up_and_a_directed_graph_is_a_matrix():
    assert heatbath.solve(nx.MultiGraph([(0, 1), (0, 1), (1, 2), (0, 2)])).value == 3
    assert heatbath.solve(nx.DiGraph(QUBO), as_="qubo").value == ENERGIES.min()


@pytest.mark.parametrize(
    "call",
    [
        lambda: heatbath.solve(masked(QUBO)),
        lambda: heatbath.solve(list(masked(QUBO))),
        lambda: heatbath.solve({(0, 1): np.ma.masked}),
        lambda: heatbath.solve(QUBO, schedule=masked([3.0, 2.0, 1.0])),
        lambda: heatbath.Model.rbm(masked(np.ones((2, 2))), [0, 0], [0, 0]),
        lambda: heatbath.exact(chain=masked([[0.9, 0.1], [0.3, 0.7]])),
        lambda: heatbath.learn([masked(DILEMMA[0]), DILEMMA[1]]),
        lambda: heatbath.tsp(masked(POINTS)),
        lambda: heatbath.tsp(masked(np.ones((5, 5)))),
        lambda: heatbath.tsp(masked(np.ones((5, 5), int))),
        lambda: heatbath.lattice(fields=masked(np.ones((4, 4)))),
        lambda: heatbath.lattice(start=masked(np.ones((4, 4), np.int8))),
        lambda: heatbath.scan(4, masked([2.0, 3.0])),
        lambda: heatbath.Lattice(4).sweep(schedule=masked([2.0, 3.0])),
        lambda: setattr(heatbath.Boltzmann(QUBO), "states", masked(np.ones(8, np.int8))),
        lambda: heatbath.Sampler().sample_qubo({(0, 1): 1}, initial_states=(masked([[1, 1]]), [0, 1])),
        lambda: heatbath.Sampler().sample_qubo({(0, 1): 1}, beta_schedule_type="custom", beta_schedule=masked([1, 2])),
    ],
)
def test_masked_entries_are_refused(call):
    with pytest.raises(ValueError, match="masked"):
        call()


def test_a_mask_that_hides_nothing_of_use_is_harmless():
    assert heatbath.solve(np.ma.array(QUBO, mask=False)).value == ENERGIES.min()
    assert heatbath.tsp(np.ma.masked_equal(1 - np.eye(5, dtype=int), 0)).length == 5


@pytest.mark.parametrize(
    "column",
    [masked([1.0, 9.0, 3.0]), masked([1, 9, 3]), masked(["1", "9", "3"]), pd.Series(["1", None, "3"], dtype="string")],
)
def test_a_masked_or_missing_cell_is_missing(column):
    with pytest.raises(ValueError, match="has ('NaN'|'') at index 1"):
        heatbath.mcmc(MEAN, data={"y": column}, sweeps=10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: heatbath.tsp(nx.grid_2d_graph(3, 3)), "Graph"),
        (lambda: heatbath.tsp(scipy.sparse.csr_array(np.ones((5, 5)))), "csr_array"),
        (lambda: heatbath.lattice(fields=nx.grid_2d_graph(2, 2)), "Graph"),
        (lambda: heatbath.mcmc(MEAN, data={"y": [1j, 2]}), "complex"),
    ],
)
def test_what_is_no_real_array_is_refused_by_name(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_frame_stands_for_its_values_by_their_labels():
    chain = pd.DataFrame([[0.1, 0.9], [0.7, 0.3]], index=["a", "b"], columns=["b", "a"])
    assert heatbath.exact(chain=chain).stationary == pytest.approx([0.75, 0.25])
    description = {"cost": "sum(sum((x - c)^2))", "variables": {"x": {}}, "constants": {"c": pd.DataFrame([[4, 8]])}}
    assert heatbath.minimize(description, seed=1).value == pytest.approx(8)
