"""The reads of a dimod sampler, which are annealed in groups so that a time limit or an interruption can end them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter_ns
from typing import Any

import numpy as np
import numpy.typing as npt

from ._models import Model
from ._steppers import Boltzmann

Floats = npt.NDArray[np.float64]
States = npt.NDArray[np.int8]

# So many reads fill one word of chains, and take no longer than one.
_WORD = 32
# A group has at most this many times the reads of the last, whose speed may have been a fluke.
_GROWTH = 4
# A group of whole reads is planned to take at most this share of the time that is left.
_GROUP_SHARE = 0.5
# Finding out whether all reads fit may take this share of the time.
_TRIAL_SHARE = 0.1
# Reads that begin after the time is up still get so many seconds, in which they make their first and last sweep.
_LEAST_SECONDS = 1e-9
# No run is this long, so a time limit always squeezes it.
_ENDLESS_SWEEPS = 2**52
# The seconds that making the sample set takes for each variable of each read.
_CLOSING_SECONDS_PER_VALUE = 1e-8
# Reads that only time limits end once they hold this many bytes.
_MOST_BYTES = 2**30
# A read's energy and its count of occurrences.
_BYTES_PER_READ = 16


@dataclass
class Starts:
    """The states of the first reads. The others repeat them if they are tiled, and otherwise start at random."""

    states: States
    is_tiled: bool

    def put_into(self, chains: Boltzmann, first: int) -> None:
        count = chains.shape[0]
        if self.is_tiled:
            chains.states = self.states[np.arange(first, first + count) % len(self.states)]
            return
        given = self.states[first : first + count]
        if len(given) == count:
            chains.states = given
        elif len(given) > 0:
            chains.states = np.concatenate([given, chains.states[len(given) :]])


@dataclass
class Group:
    """Reads that were annealed together."""

    states: States
    energies: Floats
    seconds: float


def most_reads(model: Model) -> int:
    """The reads of a call that asks for as many as there is time for."""
    return max(_MOST_BYTES // (len(model.labels) + _BYTES_PER_READ), 1)


@dataclass
class Reads:
    """The reads of one call. A whole read makes one sweep at each of the temperatures."""

    model: Model
    count: int
    starts: Starts | None
    chain_options: dict[str, Any]
    temperatures: Floats
    time_limit: float | None
    may_stretch: bool
    """Whether time that whole reads would leave goes to slower cooling."""
    interrupt_function: Callable[[], bool] | None
    started_ns: int

    def anneal(self) -> tuple[States, Floats]:
        """The states and energies of all reads, or of those up to the time limit or an interruption."""
        states = []
        energies = []
        for group in self._groups():
            last = self._interrupted_read(len(group.energies))
            end = None if last is None else last + 1
            states.append(group.states[:end])
            energies.append(group.energies[:end])
            if last is not None:
                break
        if len(states) == 1:
            return states[0], energies[0]
        return np.concatenate(states), np.concatenate(energies)

    def _interrupted_read(self, count: int) -> int | None:
        """Asks once for each of a group's reads whether it is to be the last."""
        if self.interrupt_function is not None:
            for read in range(count):
                if self.interrupt_function():
                    return read
        return None

    @property
    def _largest_group(self) -> int:
        return self.count if self.interrupt_function is None else _WORD

    def _groups(self) -> Iterator[Group]:
        if self.time_limit is None:
            for first in range(0, self.count, self._largest_group):
                yield self._group(first, min(self._largest_group, self.count - first))
        elif self.may_stretch and self._all_fit():
            yield from self._stretched_groups(0)
        else:
            yield from self._whole_groups()

    def _all_fit(self) -> bool:
        """Whether a brief trial shows that there is time for all reads to be whole. Its own reads are dropped."""
        if self.count <= _WORD:
            return True
        seconds = _TRIAL_SHARE * self._seconds_left(0)
        size = _WORD
        while True:
            trial = self._group(0, size, time_limit=seconds)
            seconds -= trial.seconds
            # A trial that took much of its time may have been squeezed, and then says nothing about whole reads.
            if trial.seconds > seconds:
                return False
            if trial.seconds * self.count / size < self._seconds_left(self.count):
                return True
            # Larger groups share out the cost of a call, and use more cores.
            size *= _GROWTH
            if size > self._largest_group or _GROWTH * trial.seconds > seconds:
                return False

    def _stretched_groups(self, done: int) -> Iterator[Group]:
        """The reads after those that are done, each group in its share of the time."""
        for first in range(done, self.count, self._largest_group):
            size = min(self._largest_group, self.count - first)
            seconds = self._seconds_left(self.count) * size / (self.count - first)
            yield self._group(first, size, sweeps=_ENDLESS_SWEEPS, time_limit=seconds)

    def _whole_groups(self) -> Iterator[Group]:
        """As many whole reads as fit. Only the first group is squeezed if need be, so that there is a result."""
        size = min(_WORD, self.count)
        group = self._group(0, size, time_limit=self._seconds_left(size))
        yield group
        done = size
        # However many cores stand idle, no group is faster than this.
        least_seconds = group.seconds
        while done < self.count:
            seconds_left = self._seconds_left(done)
            if least_seconds >= seconds_left:
                return
            seconds_per_read = group.seconds / size + self._closing_seconds(1)
            fitting = int(_GROUP_SHARE * seconds_left / seconds_per_read)
            if self.may_stretch and self.count - done <= fitting:
                yield from self._stretched_groups(done)
                return
            whole_words = max(fitting // _WORD, 1) * _WORD
            size = min(whole_words, _GROWTH * size, self._largest_group, self.count - done)
            group = self._group(done, size)
            yield group
            done += size
            least_seconds = min(least_seconds, group.seconds)

    def _group(self, first: int, count: int, sweeps: int | None = None, time_limit: float | None = None) -> Group:
        started_ns = perf_counter_ns()
        chains = Boltzmann(self.model, chains=count, first_chain=first, **self.chain_options)
        if self.starts is not None:
            self.starts.put_into(chains, first)
        states = chains.sweep(sweeps, schedule=self.temperatures, time_limit=time_limit)
        energies = chains.values
        return Group(states, energies, _seconds_since(started_ns))

    def _closing_seconds(self, reads: int) -> float:
        return _CLOSING_SECONDS_PER_VALUE * reads * (len(self.model.labels) + _BYTES_PER_READ)

    def _seconds_left(self, reads: int) -> float:
        """The time for annealing, if a sample set of so many reads is then to be made."""
        assert self.time_limit is not None
        left = self.time_limit - _seconds_since(self.started_ns) - self._closing_seconds(reads)
        return max(left, _LEAST_SECONDS)


def _seconds_since(started_ns: int) -> float:
    return (perf_counter_ns() - started_ns) / 1e9
