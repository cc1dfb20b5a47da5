"""The keywords and the result fields are those of the Rust types, in both directions."""

import inspect
import json
import re
from collections import defaultdict
from typing import get_args, get_type_hints

import heatbath
import numpy as np
import pytest
from heatbath import _native
from heatbath._records import Record
from support import COST, DENSITY, DILEMMA, POINTS, QUBO, ROOT, run_command

# The library's jobs that each function runs.
JOBS = {
    "lattice": ["lattice", "ground"],
    "scan": ["scan"],
    "tsp": ["tsp"],
    "solve": ["solve"],
    "sample": ["sample"],
    "mcmc": ["mcmc"],
    "minimize": ["minimize"],
    "learn": ["learn"],
    "exact": ["exact"],
}
COMMANDS = [*JOBS, "resume", "devices", "bench"]

QUADRATIC_MODEL = {"model", "offset", "clamp", "one_hot", "permutations"}
# Keywords that the bindings map themselves, because no struct shows a field of their name.
MAPPED_BY_HAND = {
    "lattice": {"temperature"},
    "tsp": {"cities", "temperature"},
    "solve": QUADRATIC_MODEL | {"temperature"},
    "sample": QUADRATIC_MODEL | {"schedule"},
    "mcmc": {"model", "data"},
    "minimize": {"model", "data", "temperature"},
    "learn": {"game"},
    "exact": QUADRATIC_MODEL | {"chain", "game"},
}
# Fields of shared structs that mean nothing to one job, or that have another name there.
NOT_KEYWORDS = {
    "scan": {"size"},
    "learn": {"sweeps"},
    "exact": {"checkpoint", "checkpoint_every", "adapter", "simd", "batch_sweeps"},
}
# Rust's fields that Python's results do not have by these names.
NOT_FIELDS = {
    # Their own fields are flattened into the result.
    *("observables", "correlations", "outcome", "enumeration", "mixing", "landscape", "learning"),
    # They have other names.
    *("states", "state_temperatures", "diagnosis"),
    # They are written as text or as lists.
    *("width", "height", "depth", "distance", "value", "density"),
    # They serve the writers of files.
    *("order", "draw_sweeps"),
}


def defaults_of(command):
    """Each keyword by the library's name for it, with its default."""
    parameters = inspect.signature(getattr(heatbath, command)).parameters
    return {name.rstrip("_"): parameter.default for name, parameter in parameters.items()}


def rust_defaults_of(command):
    defaults = {}
    for job in reversed(JOBS[command]):
        for struct in _native.options(job).values():
            defaults |= struct
    return defaults


@pytest.mark.parametrize("command", JOBS)
def test_the_keywords_are_the_fields_of_the_rust_structs(command):
    fields = rust_defaults_of(command).keys() - NOT_KEYWORDS.get(command, set())
    assert defaults_of(command).keys() == fields | MAPPED_BY_HAND.get(command, set())


@pytest.mark.parametrize("command", JOBS)
def test_the_defaults_are_those_of_the_rust_structs(command):
    rust_defaults = _native.options(command)
    for name, default in defaults_of(command).items():
        for struct in rust_defaults.values():
            if default is not None and struct.get(name) is not None:
                assert default == struct[name], name


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_a_keyword(command):
    flags = re.findall(r"^ +--([a-z-]+)", run_command(command, "-h"), re.MULTILINE)
    assert {flag.replace("-", "_") for flag in flags} - {"json"} <= defaults_of(command).keys()


@pytest.mark.parametrize("command", [*COMMANDS, "combine"])
def test_every_keyword_is_explained(command):
    function = getattr(heatbath, command)
    explained = re.findall(r"^ +(\w+): ", inspect.getdoc(function), re.MULTILINE)
    assert sorted(explained) == sorted(inspect.signature(function).parameters)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Between them, these have every field that any result can have."""
    folder = tmp_path_factory.mktemp("results")
    short = {"seed": 1, "sweeps": 200}
    files = {"correlation": folder / "correlation.csv", "domains": folder / "domains.csv"}
    glass = {"coupling": -1, "field": 0.1, "bonds": "diluted:p=0.8", "chains": 4, **short}
    parts = [heatbath.lattice(4, chains=1, first_chain=chain, **short) for chain in (0, 1)]
    independent_agents = [np.eye(2), np.ones((2, 2))]
    return [
        *parts,
        heatbath.combine(parts),
        heatbath.lattice(8, temperature=2, ladder=[3], trace=True, **glass),
        heatbath.lattice(8, **files, **short),
        heatbath.lattice(4, bonds="pm", ground_state=True),
        heatbath.scan(4, [3, 4], tempering=True, **glass),
        heatbath.scan([4, 8], "1.8:2.8:6", seed=1, sweeps=5000),
        heatbath.scan(4, 3, samples=2),
        heatbath.tsp(POINTS),
        heatbath.solve(QUBO),
        heatbath.sample(QUBO, temperature=9, ladder=[12]),
        heatbath.mcmc(DENSITY, tempering=True, **short),
        heatbath.mcmc(ROOT / "examples/models/gibbs.toml", chains=16, **short),
        heatbath.minimize(COST),
        heatbath.learn(DILEMMA, epsilon=[0.3, 0.2], steps=500),
        heatbath.learn(independent_agents, epsilon=[0.001, 0.001], steps=2),
        heatbath.exact(QUBO[:3, :3], mixing=True),
        heatbath.exact(game=DILEMMA),
        heatbath.devices(),
        heatbath.devices(check=True),
        heatbath.bench(seconds=0.001, backend="cpu"),
    ]


def records_within(value):
    """A value itself if it is a record, and all the records that it holds."""
    if isinstance(value, Record):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from records_within(item)


def declared_fields(kind):
    return {name for name in get_type_hints(kind) if not name.startswith("_")}


def record_classes(annotation):
    """The classes of record that a value of this type can hold."""
    if inspect.isclass(annotation) and issubclass(annotation, Record):
        yield annotation
        inner = get_type_hints(annotation).values()
    else:
        inner = get_args(annotation)
    for argument in inner:
        yield from record_classes(argument)


def test_every_field_of_a_result_is_declared(results):
    for record in records_within(results):
        assert record.keys() <= declared_fields(type(record)), type(record)
        assert not any(type(value) is dict for value in record.values()), type(record)


def test_every_declared_field_is_in_some_result(results):
    seen = defaultdict(set)
    for record in records_within(results):
        for kind in type(record).__mro__:
            seen[kind].update(record)
    for result in results:
        for kind in record_classes(type(result)):
            for owner in kind.__mro__:
                own_fields = inspect.get_annotations(owner).keys() & declared_fields(kind)
                assert own_fields <= seen[owner], owner


def test_every_field_of_the_rust_results_is_declared(results):
    """Rust's debugging text also has the fields that the JSON of these runs leaves out."""
    for result in results:
        declared = set(heatbath.Estimate._fields)
        for kind in record_classes(type(result)):
            declared |= declared_fields(kind)
        without_strings = re.sub(r'"[^"]*"', "", result._report.debug_results())
        assert set(re.findall(r"(\w+): ", without_strings)) <= declared | NOT_FIELDS, type(result)


def test_a_result_has_every_key_of_its_json(results):
    for result in results:
        assert json.loads(result.json).keys() <= result.keys()
