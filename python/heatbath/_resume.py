"""Goes on from checkpoints."""

from __future__ import annotations

from . import _native
from ._call import command, given
from ._kinds import result_of
from ._results import ChainsResult
from ._values import Backend, Count, FilePath, Number, Simd


@command
def resume(
    file: FilePath,
    *,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    time_limit: Number | None = None,
    output: FilePath | None = None,
    trace: FilePath | None = None,
    plot: FilePath | None = None,
    snapshot: FilePath | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> ChainsResult:
    """Goes on with a run from its checkpoint, on any backend.

    The result has the class of the function that began the run. The variables of a model in memory go by their places.

    Args:
        file: A checkpoint of this package or of the command. The run goes on saving to it.
        checkpoint: Save to this file instead.
        checkpoint_every: Seconds between saves; as before by default.
        time_limit: Seconds for the whole run, what it has had included; as before by default.
        output: Write the result here instead.
        trace: Write the trace here instead. A run that began with `trace=True` has it in its result.
        plot: Write the plot here instead.
        snapshot: Write the snapshot here instead.
    """
    return result_of(*_native.resume(file, given(locals())))
