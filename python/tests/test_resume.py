"""`checkpoint` and `resume`."""

import json
import os
import shutil
import signal
import threading

import heatbath
import networkx as nx
import numpy as np
import pytest
from support import COST, DILEMMA, POINTS, QUBO, ROOT, assert_same_findings, command_json, findings

BONDS = np.random.default_rng(1).normal(size=(2, 6, 6))
LIKELIHOOD = {"log_likelihood": "-(y - mu)^2/2", "variables": {"mu": {}}}


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (heatbath.lattice, {"bonds": BONDS, "start": np.ones((6, 6)), "temperature": 2, "sweeps": 50, "trace": True}),
        (heatbath.lattice, {"bonds": BONDS, "ground_state": True}),
        (heatbath.scan, {"sizes": 4, "temperatures": [3, 4], "samples": 3}),
        (heatbath.tsp, {"cities": POINTS, "start": range(30), "sweeps": 50}),
        (heatbath.solve, {"model": nx.petersen_graph(), "clamp": {0: -1}, "one_hot": [[1, 2]], "sweeps": 50}),
        (heatbath.sample, {"model": QUBO, "temperature": 9, "samples": 200, "no_log_z": True, "trace": True}),
        (heatbath.mcmc, {"model": LIKELIHOOD, "data": {"y": [1, 2]}, "sweeps": 50}),
        (heatbath.minimize, {"model": COST, "sweeps": 50}),
        (heatbath.learn, {"game": DILEMMA, "steps": 500}),
    ],
)
def test_a_checkpoint_holds_all_that_was_in_memory(function, options, tmp_path):
    file = tmp_path / "saved"
    first = function(**options, seed=1, checkpoint=file, checkpoint_every=0)
    assert list(tmp_path.iterdir()) == [file]
    resumed = heatbath.resume(file)
    assert type(resumed) is type(first)
    assert_same_findings(resumed, first)
    assert_same_findings(function(**options, seed=1), first)


def test_an_interrupted_call_leaves_a_checkpoint(tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        heatbath.lattice(16, time_limit=1000, checkpoint=tmp_path / "saved")
    resumed = heatbath.resume(tmp_path / "saved", time_limit=0.5)
    assert_same_findings(heatbath.lattice(**resumed.settings), resumed)


def test_resuming_finds_the_runs_files_and_stays_in_its_folder(tmp_path, monkeypatch):
    run_folder = tmp_path / "run"
    run_folder.mkdir()
    shutil.copy(ROOT / "examples/models/ring.coo", run_folder)
    monkeypatch.chdir(run_folder)
    heatbath.solve("ring.coo", output="best.csv", checkpoint="saved")
    (run_folder / "best.csv").unlink()

    monkeypatch.chdir(tmp_path)
    heatbath.resume("run/saved", plot="trace.svg")
    assert os.getcwd() == str(tmp_path)
    assert (run_folder / "best.csv").exists()
    assert (tmp_path / "trace.svg").exists()


@pytest.mark.parametrize("name", ["glass", "lattice", "learn", "mcmc", "minimize", "sample", "scan", "solve", "tsp"])
def test_a_checkpoint_of_format_1_resumes_as_by_the_command(name, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/checkpoints/1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    expected = command_json("resume", name, "--checkpoint", "other")
    assert findings(json.loads(heatbath.resume(name).json)) == findings(expected)


def test_samples_come_back_only_if_the_command_kept_them(tmp_path):
    saving = ["--checkpoint", tmp_path / "saved", "--checkpoint-every", 0]
    flags = ["sample", ROOT / "examples/models/ring.coo", "--samples", 200, "--no-log-z", *saving]
    expected = command_json(*flags)
    resumed = heatbath.resume(tmp_path / "saved")
    assert resumed.energy._asdict() == expected["energy"]
    assert "samples" not in resumed

    command_json(*flags, "--output", tmp_path / "samples.npy")
    written = np.load(tmp_path / "samples.npy")
    assert (heatbath.resume(tmp_path / "saved").samples == written).all()


def test_a_file_that_is_no_checkpoint_is_named(tmp_path):
    (tmp_path / "notes.txt").write_text("nothing")
    with pytest.raises(ValueError, match="notes.txt"):
        heatbath.resume(tmp_path / "notes.txt")
