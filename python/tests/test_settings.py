"""A result's `settings` repeat its run, for every function and for options drawn at random."""

import random
from dataclasses import dataclass
from typing import Any

import heatbath
import networkx as nx
import numpy as np
import pytest
from support import COST, DENSITY, DILEMMA, POINTS, QUBO, assert_same_findings

DRAWS = 12
RNG = np.random.default_rng(1)
BONDS = RNG.normal(size=(2, 6, 6))
SPINS = RNG.choice([-1, 1], (6, 6))
GRAPH = nx.gnm_random_graph(40, 90, seed=1)


@dataclass
class Space:
    """A function's models, and groups of options. A draw takes one model, and one alternative from each group."""

    function: Any
    models: list[dict[str, Any]]
    groups: list[list[dict[str, Any]]]


def optional(name, *values):
    """A group in which an option is left out, or has one of these values."""
    return [{}, *({name: value} for value in values)]


SEEDS = optional("seed", 0, 2**64 - 1)
FIRST_CHAINS = optional("first_chain", 32)
RULES = optional("rule", "gibbs", "metropolis")
ORDERS = optional("scan", "random")
SENSES = [*optional("maximize", True, False), {"minimize": True}]
LENGTHS = [{"sweeps": 10}, {"sweeps": 60}, {"time_limit": 0.03}]
COOLINGS = [*optional("schedule", "geometric:from=3,to=0.5", np.linspace(3, 1, 10)), {"temperature": 1.5}]
DISORDERS = [{}, {"bonds": "pm"}, {"bonds": BONDS}, {"fields": BONDS[0], "field_scale": 0.5}]
QUADRATIC_MODELS = [{"model": QUBO}, {"model": GRAPH}, {"model": QUBO, "as_": "ising", "clamp": {0: -1}}]

SPACES = {
    "lattice": Space(
        heatbath.lattice,
        [{}],
        [
            [{"size": 6}, {"size": 6, "boundary": "open"}, {"size": 6, "coupling": -1, "field": 0.5}],
            [*COOLINGS[1:], {"temperature": 2, "ladder": [2.5, 3]}, {"temperature": 1, "target": -1}],
            optional("start", "up", SPINS),
            optional("chains", 4),
            DISORDERS,
            RULES,
            LENGTHS,
        ],
    ),
    "ground states": Space(
        heatbath.lattice,
        [{}],
        [
            [{"size": 6, "ground_state": True}],
            [*DISORDERS, {"bonds": "gaussian", "disorder_samples": 2}],
            LENGTHS,
        ],
    ),
    "scan": Space(
        heatbath.scan,
        [{}],
        [
            [{"sizes": [4, 6]}, {"sizes": [6], "bonds": BONDS}, {"sizes": 4, "bonds": "pm", "disorder_samples": 4}],
            [{"temperatures": [2, 2.5, 3]}, {"temperatures": "3:4:2"}],
            [{"sweeps": 200}, {"time_limit": 0.05}, {"precision": 0.5}],
            optional("tempering", True, False),
            optional("refine", False),
            RULES,
        ],
    ),
    "tsp": Space(
        heatbath.tsp,
        [{"cities": POINTS}],
        [
            [{}, {"open": True}, {"from_": 0}, {"from_": 3, "to": 0}],
            optional("start", [3, *range(4, 30), 1, 2, 0]),
            optional("no_merge", True),
            optional("chains", 3),
            COOLINGS,
            LENGTHS,
            FIRST_CHAINS,
        ],
    ),
    "solve": Space(
        heatbath.solve,
        QUADRATIC_MODELS,
        [SENSES, RULES, ORDERS, COOLINGS, [{}, *LENGTHS, {"sweeps": 60, "target": -5}], FIRST_CHAINS],
    ),
    "sample": Space(
        heatbath.sample,
        QUADRATIC_MODELS,
        [
            [{"temperature": 8, "samples": 200}, {"temperature": 8, "time_limit": 0.05}],
            optional("ladder", "none", [10, 14]),
            optional("no_log_z", True),
            SENSES,
            RULES,
            ORDERS,
            FIRST_CHAINS,
        ],
    ),
    "mcmc": Space(
        heatbath.mcmc,
        [{"model": DENSITY}],
        [
            [{"samples": 500}, {"sweeps": 200}, {"time_limit": 0.05}],
            [{"chains": 16}, {"chains": 64}],
            optional("tempering", True, False),
            RULES,
            ORDERS,
        ],
    ),
    "minimize": Space(
        heatbath.minimize, [{"model": COST}], [COOLINGS, LENGTHS, optional("target", 0.1), RULES, FIRST_CHAINS]
    ),
    "learn": Space(
        heatbath.learn,
        [{"game": DILEMMA}],
        [
            [{"epsilon": 0.2}, {"epsilon": [0.3, 0.1]}, {"schedule": "geometric:from=0.3,to=0.1"}],
            [{"steps": 500}, {"sweeps": 300}, {"time_limit": 0.05}],
            [{"chains": 64}],
            optional("c", 2),
            FIRST_CHAINS,
        ],
    ),
}
SMALL_MODELS = [{"model": QUBO[:4, :4]}, {"model": nx.cycle_graph(4)}]
EXACT_SPACES = {
    "model": Space(heatbath.exact, SMALL_MODELS, [optional("temperature", 5), SENSES]),
    "mixing": Space(
        heatbath.exact,
        SMALL_MODELS,
        [[{"mixing": True}], optional("temperature", 5), optional("lazy", True), optional("eps", 0.1), SENSES, RULES],
    ),
    "chain": Space(
        heatbath.exact, [{"chain": [[0.9, 0.1], [0.3, 0.7]]}], [optional("lazy", True), optional("eps", 0.1)]
    ),
    "game": Space(heatbath.exact, [{"game": DILEMMA}], [optional("c", 2), optional("eps", 0.1)]),
}


def assert_a_draw_repeats(space, draw, more_groups=()):
    chooser = random.Random(draw)
    model = chooser.choice(space.models)
    options = {}
    for group in [*space.groups, *more_groups]:
        options |= chooser.choice(group)
    print(options)
    first = space.function(**model, **options)
    assert_same_findings(space.function(**model, **first.settings), first)


@pytest.mark.parametrize("draw", range(DRAWS))
@pytest.mark.parametrize("name", SPACES)
def test_settings_repeat_a_run(name, draw):
    assert_a_draw_repeats(SPACES[name], draw, [SEEDS])


@pytest.mark.parametrize("draw", range(DRAWS))
@pytest.mark.parametrize("subject", EXACT_SPACES)
def test_settings_repeat_an_exact_answer(subject, draw):
    assert_a_draw_repeats(EXACT_SPACES[subject], draw)


def test_settings_have_copies_of_the_arrays_that_were_given():
    bonds = BONDS.copy()
    schedule = np.linspace(3, 1, 10)
    settings = heatbath.lattice(bonds=bonds, start=SPINS, schedule=schedule).settings
    bonds[:] = 0
    np.testing.assert_array_equal(settings.bonds, BONDS, strict=True)
    np.testing.assert_array_equal(settings.start, SPINS.astype(np.int8), strict=True)
    np.testing.assert_array_equal(settings.schedule, schedule, strict=True)
    np.testing.assert_array_equal(heatbath.tsp(POINTS, start=range(30)).settings.start, np.arange(30), strict=True)


def test_settings_name_the_files_that_were_given(tmp_path):
    np.save(tmp_path / "bonds.npy", BONDS)
    result = heatbath.lattice(bonds=tmp_path / "bonds.npy", temperature=2, sweeps=10)
    assert result.settings.bonds == str(tmp_path / "bonds.npy")
    assert_same_findings(heatbath.lattice(**result.settings), result)
