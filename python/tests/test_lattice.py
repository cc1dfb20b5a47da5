"""`lattice`, `scan` and `Lattice`."""

import heatbath
import numpy as np
import pandas as pd
import pytest
from support import command_json


def test_a_lattice_is_the_commands_own(tmp_path):
    result = heatbath.lattice((12, 20), temperature=3, chains=3, sweeps=5e3, seed=1, backend="gpu")
    flags = "--size 20x12 --temperature 3 --chains 3 --sweeps 5000 --seed 1 --backend cpu"
    report = command_json("lattice", *flags.split(), "--output", tmp_path / "spins.npy")
    assert (result.spins == np.load(tmp_path / "spins.npy")).all()
    assert result.state_hash == report["state_hash"]
    assert result.energy._asdict() == report["energy"]
    assert result.to_pandas().energy_error[0] == result.energy.error
    assert "20x12 lattice" in repr(result)


def test_a_trace_in_memory_has_the_files_columns(tmp_path):
    options = {"size": 8, "sweeps": 50, "seed": 1}
    kept = heatbath.lattice(**options, trace=True).trace
    assert "trace" not in heatbath.lattice(**options, trace=tmp_path / "trace.csv")
    written = pd.read_csv(tmp_path / "trace.csv", float_precision="round_trip")
    assert list(kept) == list(written.columns)
    for column in kept:
        np.testing.assert_array_equal(kept[column], written[column])


def test_arrays_of_any_layout_mean_the_same():
    fields = np.random.default_rng(1).integers(-2, 3, (6, 10))
    start = np.sign(fields + 0.5)
    options = {"temperature": 2, "sweeps": 20, "seed": 1}
    plain = heatbath.lattice(fields=fields, start=start, **options)
    strided = np.repeat(fields, 2, axis=1).astype(float)[:, ::2]
    packed = np.zeros(fields.shape, [("flag", np.int8), ("field", np.float64)])
    packed["field"] = fields
    for other_fields in (
        np.asfortranarray(fields, float),
        strided,
        packed["field"],
        fields.astype(">f8"),
        fields.tolist(),
    ):
        other = heatbath.lattice(fields=other_fields, start=np.asfortranarray(start, np.int8), **options)
        assert other.state_hash == plain.state_hash
    assert heatbath.lattice(start=start, **options).spins.shape == (1, 6, 10)


def test_states_go_to_numpy_without_a_copy():
    spins = heatbath.lattice(8, sweeps=1).spins
    assert not spins.flags.owndata
    assert spins.flags.writeable


def test_ground_states_have_a_row_each():
    result = heatbath.lattice(6, bonds="pm", disorder_samples=3, ground_state=True, seed=1)
    assert result.to_pandas().ground_energies.mean() == pytest.approx(result.energy.mean)


def test_a_lattice_steps_and_changes():
    lattice = heatbath.Lattice((6, 10), chains=2, seed=1, fields=np.full((6, 10), -9, np.int16, order="F"))
    lattice.spins = np.ones((6, 10), np.float32)
    assert lattice.energy.tolist() == [7, 7]
    assert (lattice.sweep(3, temperature=0.1).spins == -1).all()
    assert lattice.magnetization.tolist() == [-1, -1]
    assert lattice._repr_png_().startswith(b"\x89PNG")


def test_a_schedule_is_its_sweeps_one_by_one():
    whole = heatbath.Lattice(16, seed=2).sweep(schedule=[3, 3, 1])
    stepped = heatbath.Lattice(16, seed=2).sweep(2, 3).sweep(0).sweep(1, 1)
    assert (whole.spins == stepped.spins).all()


def test_a_scan_gives_a_table_and_a_data_set(tmp_path):
    options = {"sizes": [8], "temperatures": np.array([2.0, 3.0]), "samples": 5, "seed": 1}
    result = heatbath.scan(**options)
    assert result.to_pandas().temperature.tolist() == [2, 3]
    assert result.configurations.shape == (10, 8, 8)
    assert sorted(result.temperatures) == [2] * 5 + [3] * 5

    assert "configurations" not in heatbath.scan(**options, dataset=tmp_path / "data.npz")
    with np.load(tmp_path / "data.npz") as written:
        assert (written["configurations"] == result.configurations).all()
        assert (written["temperatures"] == result.temperatures).all()
