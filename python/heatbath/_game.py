"""Payoff-based learning in games."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy.typing as npt

from ._call import Call, command, given
from ._records import Estimate, Record
from ._results import ChainsResult, data_frame, flat_row
from ._values import Backend, Count, FilePath, Number, Numbers, Schedule, Simd, file_or_text, numbers, plain

Game = FilePath | Mapping[str, Any] | npt.ArrayLike


class PayoffMap(Record):
    """The agents see `scale * payoff + shift`."""

    scale: float
    shift: float


class Interdependence(Record):
    """Whether the game meets the condition under which learning favours the greatest welfare."""

    verdict: Literal["holds", "unknown", "fails"]
    profile: list[int]
    """Only where it fails: each agent's action."""
    group: list[int]
    """Only where it fails: the agents who influence no other."""


class Names(Record):
    """What the game calls its agents, and each agent's actions."""

    agents: list[str]
    actions: list[list[str]]


class Profile(Record):
    """One action of each agent, with its share of the time."""

    actions: list[int]
    welfare: float
    share: Estimate


class BestProfile(Record):
    """A profile of the greatest welfare that any run came to."""

    actions: list[int]
    welfare: float
    reached_by: int
    time: Estimate


class Outcome(Record):
    """What the runs at one epsilon did."""

    epsilon: float
    steps: int
    burn_in: int
    welfare: Estimate
    content: Estimate
    """The share of the time that all agents are content."""
    best: BestProfile | None
    best_settled: BestProfile | None
    profiles: list[Profile]
    doubt: str
    """Only where there are no errors: why not."""
    weight: float | None
    """The time that the averages cover, by which `combine` weighs parts."""
    elapsed: float | None
    """The mean steps of a run, with those that were jumped over."""


class LearnResult(ChainsResult, Outcome):
    """What `learn` returns. Its own outcome is that of the last epsilon."""

    payoff_map: PayoffMap
    interdependence: Interdependence
    agent_steps_per_second: float | None
    earlier: list[Outcome]
    names: Names

    def to_pandas(self) -> Any:
        """A row for each epsilon and profile."""
        rows = []
        for outcome in [*self.earlier, self]:
            rows += profile_rows(outcome.profiles, outcome.epsilon)
        return data_frame(rows)


def profile_rows(profiles: Sequence[Record], epsilon: float) -> list[dict[str, Any]]:
    return [{"epsilon": epsilon} | flat_row(profile) for profile in profiles]


@command
def learn(
    game: Game,
    *,
    epsilon: Numbers | None = None,
    c: Number | None = None,
    seed: Count | None = None,
    chains: Count | None = None,
    first_chain: Count | None = None,
    steps: Count | None = None,
    time_limit: Number | None = None,
    schedule: Schedule | None = None,
    burn_in: Count | None = None,
    measure_every: Count | None = None,
    plan: Sequence[Mapping[str, Any]] | str | None = None,
    output: FilePath | None = None,
    trace: bool | FilePath = False,
    plot: FilePath | None = None,
    checkpoint: FilePath | None = None,
    checkpoint_every: Number | None = None,
    backend: Backend = "auto",
    adapter: str | int | None = None,
    threads: Count | None = None,
    simd: Simd | None = None,
    batch_sweeps: Count | None = None,
) -> LearnResult:
    """Payoff-based learning in a game.

    Args:
        game: A .nfg or TOML file, its text, a dict in place of the TOML, or `payoffs[agent][actions]`.
        epsilon: The noise, or values to try in turn; 0.01 by default.
        c: A content agent experiments with the chance epsilon**c. By default it is the number of agents plus 1.
        steps: The steps that each run simulates. By default it goes on until the shares are precise.
        schedule: Epsilon over time, with a value for each `measure_every` steps.
        burn_in: The steps left out of the shares: by default half, or nine tenths under a schedule.
        measure_every: The steps between samples of the profile.
        plan: The steps and burn-in at each epsilon, as an earlier result's `settings` have them.
        output: A .csv file for the profiles and their shares.
        trace: True to get the welfare over time in the result, or a .csv file for it.
        plot: An .svg or .png file for the welfare over time, or against epsilon.
    """
    return learn_call(locals()).run(LearnResult)


def learn_call(options: dict[str, Any]) -> Call:
    keywords = given(options, unchanged=["game"])
    source = game_source(keywords.pop("game", None))
    return Call("learn", keywords | source)


def game_source(game: Game) -> dict[str, Any]:
    """The library's keyword for a game in any of its forms."""
    if isinstance(game, str | os.PathLike):
        return file_or_text(game)
    if isinstance(game, Mapping):
        return {"description": plain(game)}
    payoffs = numbers(game, "the payoffs")
    if payoffs.ndim < 2 or payoffs.shape[0] != payoffs.ndim - 1:
        raise ValueError(
            f"payoffs need one array for each agent, with an axis for each agent, not the shape {payoffs.shape}"
        )
    return {"payoffs": list(payoffs)}
