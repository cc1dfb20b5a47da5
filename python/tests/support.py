"""Small models, and the comparisons that several test files share."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
# An estimate lies this many standard errors from the truth about once in 150,000 times.
SIGMAS = 4.5

QUBO = np.random.default_rng(1).integers(-9, 10, (8, 8))
STATES = np.array(list(product((0, 1), repeat=8)))
ENERGIES = np.einsum("si,ij,sj->s", STATES, QUBO, STATES)
POINTS = np.random.default_rng(2).random((30, 2))
DENSITY = "log_density = '-x^2/2 - y^2/8'\nvariables = { x = {}, y = {} }"
COST = "cost = '(x - 2)^2'\nvariables.x = {}"
_ROW_PLAYER = np.array([[3 / 4, 0], [4 / 5, 1 / 3]])
DILEMMA = [_ROW_PLAYER, _ROW_PLAYER.T]

# These tell how a run went, and not what it found.
_INCIDENTAL_FIELDS = {
    "seconds",
    "search_seconds",
    "updates_per_ns",
    "proposals_per_second",
    "agent_steps_per_second",
    "warnings",
    "stop",
    "part",
}


def run_command(*arguments):
    """What the `heatbath` command prints."""
    line = [sys.executable, "-m", "heatbath", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, check=True, text=True).stdout


def command_json(*arguments):
    return json.loads(run_command(*arguments, "--json"))


def findings(result):
    return {name: value for name, value in result.items() if name not in _INCIDENTAL_FIELDS}


def assert_same_findings(one, other):
    np.testing.assert_equal(findings(one), findings(other))


def assert_agrees(estimate, truth, largest_error):
    assert estimate.error <= largest_error
    assert abs(estimate.mean - truth) < SIGMAS * estimate.error
