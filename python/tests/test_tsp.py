"""`tsp`."""

import heatbath
import numpy as np
import pandas as pd
import pytest

_ANGLES = np.random.default_rng(1).permutation(12) * np.pi / 6
CIRCLE = np.array([np.cos(_ANGLES), np.sin(_ANGLES)]).T
DISTANCES = np.linalg.norm(CIRCLE[:, None] - CIRCLE, axis=2)
LINE = [[0, 0], [2, 0], [1, 0], [3, 0]]


def length_of(tour):
    return DISTANCES[tour, np.roll(tour, 1)].sum()


@pytest.mark.parametrize("cities", [CIRCLE, DISTANCES, DISTANCES + np.diag(np.full(12, np.inf))])
def test_points_and_matrices_give_the_circle(cities):
    result = heatbath.tsp(cities, from_=3, seed=1)
    assert result.tour[0] == 3
    assert result.length == pytest.approx(24 * np.sin(np.pi / 12))
    assert length_of(result.tour) == pytest.approx(result.length)


@pytest.mark.parametrize("tour", [range(12), np.arange(12), np.arange(12.0)])
def test_a_given_tour_is_measured(tour):
    assert heatbath.tsp(CIRCLE, evaluate=tour).length == pytest.approx(length_of(np.arange(12)))


@pytest.mark.parametrize("columns", ["lat,lon", ["lat", "lon"]])
def test_points_can_be_places(columns):
    equator = [[0, 0], [0, 90], [0, 45], [0, 10]]
    assert heatbath.tsp(equator, columns=columns, open=True).length == pytest.approx(10007.5, abs=1)


def test_a_frames_cities_have_its_names():
    named = pd.DataFrame({"name": ["a", "b", "c", "d"], "x": [0, 2, 1, 3], "y": 0})
    assert heatbath.tsp(named, from_="a", to="d").to_pandas().tour.tolist() == ["a", "c", "b", "d"]


def test_the_summary_numbers_cities_as_the_tour_does():
    result = heatbath.tsp(LINE, from_=0, to=3)
    assert result.tour.tolist() == [0, 2, 1, 3]
    assert "0, 2, 1, 3" in repr(result)
