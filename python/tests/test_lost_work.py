"""A file that cannot be written loses nothing else."""

import heatbath
import pytest

resource = pytest.importorskip("resource")


def with_small_disk(call):
    """Past 64 KiB a write fails as on a full disk. Python ignores the signal that goes with that."""
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (65536, hard))
    try:
        return call()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


def test_a_failed_output_raises_with_the_result(tmp_path):
    whole = heatbath.lattice(512, sweeps=5, seed=1)
    with pytest.raises(OSError, match="cannot write") as raised:
        with_small_disk(lambda: heatbath.lattice(512, sweeps=5, seed=1, output=tmp_path / "a.npy"))
    assert (raised.value.result.spins == whole.spins).all()
    assert not list(tmp_path.iterdir())


def test_a_failed_checkpoint_is_a_warning(tmp_path):
    options = {"sweeps": 5, "checkpoint": tmp_path / "saved", "checkpoint_every": 0}
    with pytest.warns(heatbath.HeatbathWarning, match="cannot write"):
        result = with_small_disk(lambda: heatbath.lattice(1024, **options))
    assert result.sweeps_done == 5
