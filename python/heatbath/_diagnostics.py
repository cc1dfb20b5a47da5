"""The devices that are present, and their speed."""

from __future__ import annotations

from typing import Any, Literal

from . import _native
from ._call import command, given
from ._records import Record
from ._results import Result, data_frame
from ._values import Backend, Count, Number, Simd


class Adapter(Record):
    """A GPU, or a software stand-in for one."""

    number: int
    name: str
    kind: Literal["discrete", "integrated", "other", "software"]
    api: str
    driver: str
    binding_bytes: int
    workgroup_bytes: int


class Check(Record):
    """Whether a kernel gave the CPU's bits."""

    name: str
    passed: bool


class DevicesResult(Result):
    """What `devices` returns."""

    adapters: list[Adapter]
    """Only without `check`."""
    simd: list[str]
    """Only without `check`: the CPU's vector instructions, the fastest first."""
    passed: bool
    """Only with `check`."""
    checks: list[Check]
    """Only with `check`."""

    def to_pandas(self) -> Any:
        """A row for each adapter or check."""
        return data_frame(self.checks if "checks" in self else self.adapters)


class Throughput(Record):
    """One kernel's speed on one device."""

    kernel: str
    workload: str
    backend: Literal["cpu", "gpu"]
    device: str
    software: bool
    rate: float
    unit: str


class BenchResult(Result):
    """What `bench` returns."""

    kernels: list[Throughput]

    def to_pandas(self) -> Any:
        """A row for each kernel and device."""
        return data_frame(self.kernels)


@command
def devices(*, check: bool = False, adapter: str | int | None = None) -> DevicesResult:
    """Lists the adapters, or proves one right.

    Args:
        check: Run every kernel on one adapter, and compare the bits with the CPU's. Wrong bits are a RuntimeError.
        adapter: The adapter to check: part of its name, or its number. By default it is the best.
    """
    return DevicesResult._from_report(*_native.devices(given(locals())))


@command
def bench(
    *,
    seconds: Number = 0.5,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> BenchResult:
    """Measures every kernel's throughput.

    Args:
        seconds: The time given to each kernel on each backend.
        backend: Where to measure; "auto" is everywhere.
    """
    return BenchResult._from_report(*_native.bench(given(locals())))
