import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import heatbath
import numpy as np
import pytest
from distributed import Client, LocalCluster

LATTICE = {"size": 16, "temperature": 2.4, "chains": 24, "sweeps": 4000, "seed": 1, "backend": "cpu"}


def assert_same(parted, whole):
    assert (parted.spins == whole.spins).all()
    assert all(parted[key] == whole[key] for key in ("energy", "specific_heat", "binder", "lowest"))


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


def test_other_jobs_split_too():
    pool, rng = ThreadPoolExecutor(2), np.random.default_rng(1)

    def both(job, *arguments, **options):
        return heatbath.distribute(pool, job, *arguments, parts=3, seed=1, **options), job(
            *arguments, seed=1, **options
        )

    parted, whole = both(heatbath.lattice, fields=rng.normal(size=(6, 8)), temperature=4, chains=70, sweeps=2000)
    assert (parted.spins == whole.spins).all() and parted.binder == pytest.approx(whole.binder, rel=1e-9)
    parted, whole = both(heatbath.tsp, rng.random((200, 2)), no_merge=True, chains=6, sweeps=50)
    assert parted.length == whole.length and (parted.tour == whole.tour).all()
    parted, whole = both(heatbath.scan, [6, 12], temperatures=np.linspace(1.9, 2.7, 9), sweeps=20_000, refine=False)
    assert parted.points == whole.points
    assert abs(parted.critical_temperature.mean - 2.26919) < 4.5 * parted.critical_temperature.error
    matrix = rng.normal(size=(9, 9))
    assert len({found.value for found in both(heatbath.solve, matrix, chains=96)}) == 1
    parted, _ = both(heatbath.sample, matrix, temperature=3, chains=96, samples=6000)
    assert parted.samples.shape == (6000, 9)
    assert (
        abs(parted.marginals - heatbath.exact(matrix, temperature=3).marginals) < 4.5 * parted.marginal_errors
    ).all()
    parted, _ = both(heatbath.mcmc, "log_density = '-x'\nvariables.x.min = 0", chains=192, samples=9000)
    assert abs(parted.variables.x.mean - 1) < 4.5 * parted.variables.x.error and len(parted.draws) == 192
    share = (
        both(heatbath.learn, 'NFG 1 R { "" "" } { 2 2 } 3/4 3/4 4/5 0 0 4/5 1/3 1/3', c=2, chains=300)[0]
        .profiles[0]
        .share
    )
    assert abs(share.mean - 0.8392) < 4.5 * share.error


def test_parts_that_do_not_belong_together_are_refused():
    first = heatbath.lattice(first_chain=0, **LATTICE)
    with pytest.raises(ValueError, match="same chains"):
        heatbath.combine([first, heatbath.lattice(first_chain=20, **LATTICE)])
    with pytest.raises(ValueError, match="differ in --schedule"):
        heatbath.combine([first, heatbath.lattice(first_chain=24, **LATTICE | {"temperature": 3})])
    with pytest.raises(ValueError, match="inputs"):
        heatbath.combine([heatbath.solve(sign * np.eye(3), chains=32, first_chain=32 + 32 * sign) for sign in (1, -1)])
