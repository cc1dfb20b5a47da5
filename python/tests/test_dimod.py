"""The dimod sampler."""

import math
import unittest
from types import SimpleNamespace

import dimod
import dimod.testing
import heatbath
import numpy as np
import pytest
from dwave.preprocessing import FixVariablesComposite, ScaleComposite, SpinReversalTransformComposite
from support import SIGMAS

GLASS = dimod.generators.ran_r(1, 12, seed=1)


@dimod.testing.load_sampler_bqm_tests(heatbath.Sampler)
class TestEveryKindOfModel(unittest.TestCase):
    def test_the_interface(self):
        dimod.testing.assert_sampler_api(heatbath.Sampler())


def test_it_works_inside_composites():
    bqm = dimod.BQM({("a", 1): 0.5, "b": -1, 3: 2}, {(("a", 1), "b"): -3, ("b", 3): 1}, 7, "BINARY")
    inner = SpinReversalTransformComposite(ScaleComposite(FixVariablesComposite(heatbath.Sampler())))
    found = dimod.TruncateComposite(inner, 2).sample(bqm, num_reads=5, seed=1)
    dimod.testing.assert_sampleset_energies(found, bqm)
    assert len(found) == 2
    assert found.first.sample == dimod.ExactSolver().sample(bqm).first.sample


@pytest.mark.parametrize("criterion", ["Metropolis", "Gibbs"])
@pytest.mark.parametrize("randomize_order", [False, True])
def test_a_constant_beta_gives_the_boltzmann_mean(criterion, randomize_order):
    options = {"proposal_acceptance_criteria": criterion, "randomize_order": randomize_order, "seed": 1}
    found = heatbath.Sampler().sample(
        GLASS, beta_schedule_type="custom", beta_schedule=[0, 0.3], num_sweeps_per_beta=100, num_reads=4000, **options
    )
    energies = found.record.energy
    exact = heatbath.exact(GLASS, temperature=1 / 0.3).energy
    assert abs(energies.mean() - exact) < SIGMAS * energies.std() / np.sqrt(4000)


def test_reads_begin_at_their_initial_states():
    sample = heatbath.Sampler().sample
    up = dict.fromkeys(reversed(range(12)), 1) | {0: -1}
    tiled = sample(GLASS, initial_states=up, initial_states_generator="tile", num_reads=3, num_sweeps=0)
    assert list(tiled.samples()) == [up] * 3
    assert list(sample(GLASS.binary, initial_states=tiled, num_sweeps=0).samples()) == [up | {0: 0}] * 3


def test_an_interruption_keeps_the_reads_before_it():
    sample = heatbath.Sampler().sample
    calls = iter(range(100))
    whole = sample(GLASS, seed=5, num_reads=100, num_sweeps=3)
    cut = sample(GLASS, seed=5, num_reads=100, num_sweeps=3, interrupt_function=lambda: next(calls) == 39)
    assert (cut.record.sample == whole.record.sample[:40]).all()


def test_a_time_limit_stretches_the_schedule():
    assert (
        heatbath.Sampler().sample(GLASS, time_limit=0.05, num_reads=9).first.energy
        == heatbath.exact(GLASS).ground_energy
    )


@pytest.mark.parametrize(
    "options",
    [
        {"beta_range": [0, 1]},
        {"beta_schedule": [1]},
        {"beta_schedule_type": "custom", "beta_schedule": [1, 2], "num_sweeps": 3},
        {"num_sweeps": 10, "num_sweeps_per_beta": 3},
        {"num_reads": 2, "initial_states_generator": "none"},
        {"num_reads": 0},
        {"proposal_acceptance_criteria": "other"},
        {"time_limit": -1},
    ],
)
def test_what_dwave_samplers_refuses_is_refused(options):
    with pytest.raises(ValueError, match=r"\w"):
        heatbath.Sampler().sample(GLASS, **options)


@pytest.fixture
def clock(monkeypatch):
    """A clock on which a read takes 0.01 s, unless it is stretched, and nothing else takes time."""
    clock = SimpleNamespace(seconds=0.0, stretched=0)
    sweep = heatbath.Boltzmann.sweep

    def timed_sweep(chains, sweeps, *, schedule, time_limit):
        if sweeps is None:
            clock.seconds += min(0.01 * chains.shape[0], time_limit or math.inf)
        else:
            clock.seconds += time_limit
            clock.stretched += chains.shape[0]
        return sweep(chains, schedule=schedule)

    monkeypatch.setattr(heatbath.Boltzmann, "sweep", timed_sweep)
    for module in ("_dimod", "_reads"):
        monkeypatch.setattr(f"heatbath.{module}.perf_counter_ns", lambda: round(clock.seconds * 1e9))
    return clock


@pytest.mark.parametrize(
    "options",
    [
        {"num_reads": 100_000},
        {"num_reads": 100_000, "num_sweeps": 3},
        {"num_reads": 100_000, "num_sweeps": 3, "interrupt_function": lambda: False},
        {"num_sweeps": 3},
        {"beta_schedule_type": "custom", "beta_schedule": [0.1, 0.2]},
    ],
)
def test_a_time_limit_gives_as_many_whole_reads_as_fit(clock, options):
    found = heatbath.Sampler().sample(GLASS, time_limit=20, seed=1, **options)
    assert 19.5 < clock.seconds <= 20
    assert 1750 < len(found) <= 2000
    untimed = heatbath.Sampler().sample(GLASS, seed=1, **options | {"num_reads": len(found)})
    assert (found.record == untimed.record).all()


@pytest.mark.parametrize("reads", [1, 100, 1000])
def test_reads_that_all_fit_share_the_time_unless_their_length_is_given(clock, reads):
    assert len(heatbath.Sampler().sample(GLASS, time_limit=20, num_reads=reads)) == reads
    assert clock.seconds == pytest.approx(20, abs=0.01)
    assert clock.stretched == reads
    assert len(heatbath.Sampler().sample(GLASS, time_limit=20, num_reads=reads, num_sweeps=3)) == reads
    assert clock.stretched == reads


def test_a_limit_too_short_for_any_read_gives_one_squeezed_group():
    assert len(heatbath.Sampler().sample(GLASS, time_limit=1e-9, num_reads=100_000)) == 32


@pytest.mark.parametrize(("generator", "ups"), [("tile", 100), ("random", 1)])
def test_timed_reads_begin_at_their_initial_states(generator, ups):
    options = {"initial_states": dict.fromkeys(range(12), 1), "initial_states_generator": generator}
    found = heatbath.Sampler().sample(GLASS, num_reads=100, num_sweeps=0, time_limit=1000, seed=1, **options)
    assert len(found) == 100
    assert (found.record.sample == 1).all(axis=1).sum() == ups


def test_variables_are_sorted_as_dimod_sorts_them():
    found = heatbath.Sampler().sample_ising({"c": 1, "a": -1, "b": 1}, {}, seed=1)
    assert list(found.variables) == ["a", "b", "c"]
    assert found.record.sample.tolist() == [[1, -1, -1]]
