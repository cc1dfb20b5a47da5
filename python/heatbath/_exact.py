"""Exact answers for small models, chains and games."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import numpy.typing as npt

from ._call import Call, command, given
from ._game import Game, Interdependence, Names, PayoffMap, game_source, profile_rows
from ._models import Clamps, Meaning, OneHotGroups, Permutations
from ._quadratic import LABELLED_KEYWORDS, ModelFormat, quadratic_call, variables_table
from ._records import Record
from ._results import JobResult, data_frame
from ._values import Count, FilePath, LocalRule, Number, ScanOrder, in_index_order, is_path, numbers, plain

_SUBJECTS = ("model", "chain", "game")
# The keywords that describe a model, by the library's names.
_MODEL_KEYWORDS = ("as", "offset", "format", "problem", "maximize", "clamp", "one_hot", "permutations", "constraints")


class ExactProfile(Record):
    """One action of each agent, with its share of the time."""

    actions: list[int]
    welfare: float
    share: float


class RecurrenceClass(Record):
    """States that learning without noise never leaves."""

    actions: list[int | None]
    """Each agent's action if it is content throughout, and None if it keeps searching."""
    potential: float | None
    stable: bool


class ExactResult(JobResult):
    """What `exact` returns. It has the fields of its subject alone."""

    # Of a model.
    input: str
    variables: list[Any]
    marginals: npt.NDArray[np.float64]
    log_z: float
    energy: float
    ground_energy: float
    value: float
    """The objective at a ground state."""
    degeneracy: int
    ground_states: npt.NDArray[np.int8]
    """The first 65,536, as states x variables."""

    # Of a chain, or of a model with `mixing`.
    stationary: npt.NDArray[np.float64]
    detailed_balance: bool
    spectral_gap: float
    absolute_spectral_gap: float
    mixing_time: int | None
    total_variation_time: int | None
    conductance: float | None
    conductance_bounds: list[float | None]
    mixing_bound: float | None

    # Of a model with `mixing`.
    delta: float | None
    barrier: float
    a0: float | None

    # Of a game.
    c: float
    payoff_map: PayoffMap
    interdependence: Interdependence
    welfare: float
    profiles: list[ExactProfile]
    stable_profiles: list[list[int]]
    classes: list[RecurrenceClass]
    resistances: list[list[float | None]]
    names: Names

    def to_pandas(self) -> Any:
        """A row for each variable of a model, profile of a game, or state of a chain."""
        if "marginals" in self:
            return variables_table(self, "marginals")
        if "profiles" in self:
            return data_frame(profile_rows(self.profiles, self.settings.epsilon))
        return data_frame({"stationary": self.stationary})


@command
def exact(
    model: Any = None,
    *,
    chain: FilePath | npt.ArrayLike | None = None,
    game: Game | None = None,
    as_: Meaning | None = None,
    offset: Number | None = None,
    format: ModelFormat | None = None,
    problem: Count | None = None,
    maximize: bool | None = None,
    minimize: bool = False,
    clamp: Clamps | FilePath | None = None,
    one_hot: OneHotGroups | None = None,
    permutations: Permutations | None = None,
    constraints: FilePath | None = None,
    temperature: Number | None = None,
    mixing: bool = False,
    rule: LocalRule | None = None,
    scan: ScanOrder = "random",
    lazy: bool = False,
    epsilon: Number | None = None,
    c: Number | None = None,
    output: FilePath | None = None,
    backend: Literal["auto", "cpu"] = "auto",
    threads: Count | None = None,
) -> ExactResult:
    """Finds exact answers for one of a model, a chain and a game. Keywords that would have no effect are refused.

    Args:
        model: As for `solve`, with up to 30 variables that are not clamped. A file may also hold a chain or a game.
        chain: A transition matrix, or its file.
        game: As for `learn`.
        temperature: A model's; 1 by default.
        mixing: Also find how fast the model's chain mixes, and how slowly it must be cooled.
        rule: How that chain updates a variable; "gibbs" by default.
        scan: Whether its step is one variable at random, or a sweep in order.
        lazy: Make the chain stay where it is half the time.
        epsilon: A game's noise, or how close a chain must come to have mixed; 0.01 by default.
        c: A game's exponent of experiments. By default it is the number of agents plus 1.
        output: A .csv or .npy file for a model's ground states, or a .dot file for a game's resistances.
        backend: It always runs on the CPU.
    """
    return _exact_call(locals()).run(ExactResult)


def _exact_call(options: dict[str, Any]) -> Call:
    keywords = given(options, unchanged=LABELLED_KEYWORDS.union(_SUBJECTS))
    if sum(subject in keywords for subject in _SUBJECTS) != 1:
        raise TypeError("give one of model, chain and game")
    if keywords.get("backend") == "gpu":
        raise ValueError("`backend` must be `auto` or `cpu`: exact answers are found on the CPU")
    if "model" in keywords:
        return quadratic_call("exact", keywords)
    _refuse_model_keywords(keywords)
    if "game" in keywords:
        source = game_source(keywords.pop("game"))
        return Call("exact", keywords | source | {"is_game": True})
    chain = keywords["chain"]
    keywords["chain"] = plain(chain) if is_path(chain) else numbers(in_index_order(chain), "chain")
    return Call("exact", keywords)


def _refuse_model_keywords(keywords: dict[str, Any]) -> None:
    unused = [name for name in _MODEL_KEYWORDS if name in keywords]
    if keywords.get("minimize"):
        unused.append("minimize")
    if unused:
        keyword = "as_" if unused[0] == "as" else unused[0]
        subject = "game" if "game" in keywords else "chain"
        raise ValueError(f"`{keyword}`: it is for a model, and this is a {subject}")
