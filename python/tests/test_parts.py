"""`distribute` and `combine`."""

import copy
import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import heatbath
import numpy as np
import pytest
from distributed import Client, LocalCluster
from support import COST, DILEMMA, QUBO, SIGMAS, assert_agrees

FIELDS = np.random.default_rng(1).normal(size=(6, 8))
LATTICE = {"size": 16, "temperature": 2.4, "chains": 24, "sweeps": 4000, "seed": 1, "backend": "cpu"}


def assert_same(parted, whole):
    assert (parted.spins == whole.spins).all()
    for field in ("energy", "specific_heat", "binder", "lowest"):
        assert parted[field] == whole[field]


def lattice(marker, **options):
    """Kills its worker in the middle of the job, the first time that it is given this part."""
    if options["first_chain"] == 12 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return heatbath.lattice(**options)


def test_a_dask_cluster_gives_the_one_process_result_though_a_worker_dies(tmp_path):
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        assert_same(heatbath.distribute(client, heatbath.lattice, **LATTICE), heatbath.lattice(**LATTICE))
        assert_same(heatbath.distribute(client, lattice, tmp_path / "died", **LATTICE), heatbath.lattice(**LATTICE))
    assert (tmp_path / "died").exists()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_and_disorder_samples():
    options = LATTICE | {"size": 6, "chains": None, "bonds": "pm", "disorder_samples": 13}
    whole = heatbath.lattice(**options)
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        parted = heatbath.distribute(pool, heatbath.lattice, **options)
    assert_same(parted, whole)
    assert parted.overlap == whole.overlap


def parted_and_whole(job, *arguments, **options):
    with ThreadPoolExecutor(2) as pool:
        parted = heatbath.distribute(pool, job, *arguments, parts=3, seed=1, **options)
    assert parted.parts == 3
    return parted, job(*arguments, seed=1, **options)


def test_a_lattices_arrays_are_shared_out():
    start = np.random.default_rng(2).choice([-1, 1], (70, 6, 8))
    options = {"fields": FIELDS, "start": start, "temperature": 4, "chains": 70, "sweeps": 2000}
    parted, whole = parted_and_whole(heatbath.lattice, **options)
    assert (parted.spins == whole.spins).all()
    assert parted.binder == pytest.approx(whole.binder, rel=1e-9)
    assert heatbath.lattice(**parted.settings).state_hash == whole.state_hash


def test_the_best_of_the_parts_is_the_best_of_the_whole():
    cities = np.random.default_rng(1).random((200, 2))
    parted, whole = parted_and_whole(heatbath.tsp, cities, no_merge=True, chains=6, sweeps=50)
    assert parted.length == whole.length
    assert (parted.tour == whole.tour).all()

    labelled = {(f"x{i}", f"x{j}"): QUBO[i, j] for i, j in np.ndindex(8, 8)}
    parted, whole = parted_and_whole(heatbath.solve, labelled, chains=96)
    assert parted.sample == whole.sample
    assert "Variables at 1: x" in repr(parted)

    parted, _ = parted_and_whole(heatbath.minimize, COST, chains=96)
    assert parted.point.x == pytest.approx(2)


def test_a_scan_is_split_by_its_temperatures():
    temperatures = np.linspace(1.9, 2.7, 9)
    parted, whole = parted_and_whole(heatbath.scan, [6, 12], temperatures, sweeps=20_000, refine=False)
    assert parted.points == whole.points
    # Most of the error is the drift between such small sizes.
    assert_agrees(parted.critical_temperature, 2.26919, largest_error=0.1)


def test_the_parts_samples_and_draws_are_joined():
    parted, _ = parted_and_whole(heatbath.sample, QUBO, temperature=9, chains=96, samples=6000)
    exact = heatbath.exact(QUBO, temperature=9)
    assert parted.samples.shape == (6000, 8)
    assert (parted.marginal_errors < 1 / np.sqrt(6000)).all()
    assert (abs(parted.marginals - exact.marginals) < SIGMAS * parted.marginal_errors).all()

    parted, _ = parted_and_whole(heatbath.mcmc, "log_density = '-x'\nvariables.x.min = 0", chains=192, samples=9000)
    assert len(parted.draws) == 192
    assert_agrees(parted.variables.x, 1, largest_error=2 / np.sqrt(9000))


def test_the_parts_shares_are_averaged():
    parted, _ = parted_and_whole(heatbath.learn, DILEMMA, c=2, epsilon=0.1, chains=300, steps=5000)
    assert_agrees(parted.profiles[0].share, 0.3819, largest_error=0.005)


def test_a_function_of_another_name_has_its_chains_cut_evenly():
    def simulate(side, **options):
        return heatbath.lattice(side, temperature=2.4, sweeps=4000, **options)

    assert_same(*parted_and_whole(simulate, 16, chains=7))


def test_only_the_whole_warns():
    with pytest.warns(heatbath.HeatbathWarning) as caught, ThreadPoolExecutor(2) as pool:
        whole = heatbath.distribute(pool, heatbath.lattice, 64, chains=4, sweeps=10)
    assert [str(warning.message) for warning in caught] == whole.warnings
    assert caught[0].filename == __file__


def test_parts_may_be_results_copies_or_files(tmp_path):
    options = {"fields": FIELDS, "temperature": 4, "chains": 4, "sweeps": 2000, "seed": 1}
    parts = [heatbath.lattice(first_chain=first, **options) for first in (4, 0)]
    whole = heatbath.lattice(**options | {"chains": 8})
    assert_same(heatbath.combine(parts), whole)
    assert_same(heatbath.combine([parts[0], copy.deepcopy(parts[1])]), whole)

    files = [tmp_path / "0.json", tmp_path / "1.json"]
    for file, part in zip(files, parts, strict=True):
        file.write_text(part.json)
    assert heatbath.combine(files, fields=FIELDS).energy == whole.energy
    assert heatbath.combine([files[0], parts[1]]).energy == whole.energy
    with pytest.raises(ValueError, match="in memory"):
        heatbath.combine(files)


def test_parts_that_do_not_belong_together_are_refused():
    first = heatbath.lattice(first_chain=0, **LATTICE)
    with pytest.raises(ValueError, match="same chains"):
        heatbath.combine([first, heatbath.lattice(first_chain=20, **LATTICE)])
    with pytest.raises(ValueError, match="`schedule`: the parts differ"):
        heatbath.combine([first, heatbath.lattice(first_chain=24, **LATTICE | {"temperature": 3})])
    with pytest.raises(ValueError, match="different commands"):
        heatbath.combine([first, heatbath.solve(QUBO)])
    with pytest.raises(ValueError, match="different inputs"):
        heatbath.combine([heatbath.solve(sign * np.eye(3), chains=32, first_chain=32 + 32 * sign) for sign in (1, -1)])
    with pytest.raises(ValueError, match="'exact' cannot be combined"):
        heatbath.combine([heatbath.exact(QUBO)])
    with pytest.raises(ValueError, match="no parts"):
        heatbath.combine([])


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"output": "spins.npy"}, ValueError, "the same output"),
        ({"trace": True}, ValueError, "`trace`"),
        ({"ground_state": True}, ValueError, "ground states"),
        ({"chains": None}, ValueError, "give `chains`"),
        ({"sweep": 1}, TypeError, "Did you mean 'sweeps'"),
    ],
)
def test_a_job_that_cannot_be_split_is_refused(options, kind, message):
    with pytest.raises(kind, match=message), ThreadPoolExecutor(2) as pool:
        heatbath.distribute(pool, heatbath.lattice, **LATTICE | options)
