"""From a function's keywords to the library, and back.

A function declares its options in its signature, and passes them on as `locals()`. `given` makes them plain, the
family's module adds the model and any arrays, and a `Call` runs the job.
"""

import difflib
import functools
import inspect
import textwrap
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec

from . import _native
from ._results import HeatbathWarning, Result, SomeResult
from ._values import plain

Parameters = ParamSpec("Parameters")

# Other names for keywords: those of `settings` that Python reserves, and the command line's aliases.
_ALIASES = {"as": "as_", "from": "from_", "eps": "epsilon", "lattice": "geometry", "sweeps": "steps"}

# What the keywords mean that many functions have. They are added to each one's docstring.
_SHARED_KEYWORDS = {
    "geometry": 'Which sites are neighbours. With "cubic", a size of one number is a cube.',
    "coupling": "J in E = -sum J s s - sum h s.",
    "field": "h.",
    "boundary": "What lies beyond the faces.",
    "bonds": 'A factor of J for each bond: an array, a file, "pm:p=0.5", "gaussian:mean=0,sd=1" or "diluted:p=0.8".',
    "fields": "A field for each site, added to h, in the same forms.",
    "field_scale": "A factor for `fields`.",
    "disorder_seed": "The seed of the bonds and fields that are drawn. By default it is `seed`.",
    "disorder_samples": "Average over this many samples of the disorder, in place of giving `chains`.",
    "replicas": "The chains that share a sample of the disorder: by default 2 with many samples, and otherwise all.",
    "as_": "What the model's numbers stand for. By default a matrix is a QUBO and a graph a Max-Cut.",
    "offset": "A constant that is added to the objective of a model in memory.",
    "format": "The file's layout, where that is unclear.",
    "problem": "Which problem of a file of several, from 1.",
    "maximize": "Whether greater values are better. By default that follows from the kind of model.",
    "minimize": "True is another way to say `maximize=False`.",
    "clamp": "Variables to hold: a dict from labels to values, or a file with a table of them.",
    "one_hot": "Groups of labels in which exactly one variable is 1.",
    "permutations": "Squares of labels with exactly one 1 in each row and column.",
    "constraints": "A file of such groups, with lines such as `one-hot 0 1 2`.",
    "seed": "Any 64-bit number. By default one is drawn, and reported.",
    "chains": "The number of independent chains.",
    "first_chain": "The first chain's number. Give it to run a part of a job, for `combine`.",
    "sweeps": "The length of the run, burn-in included. A sweep is one attempt for each variable or city.",
    "time_limit": "Seconds for the whole call. Any schedule is fitted to them.",
    "schedule": 'Text such as "geometric:from=3,to=0.5" or "file:PATH", or a temperature for each sweep.',
    "scan": "The order of the updates.",
    "checkpoint": "A file to which the run is saved, with its arrays, as it goes and on Ctrl-C. See `resume`.",
    "checkpoint_every": "Seconds between saves; 60 by default.",
    "backend": 'Where to compute. "auto" takes a hardware GPU if the job gains from one, and "gpu" never falls back.',
    "adapter": "Part of an adapter's name, or its number in `devices()`.",
    "threads": "CPU threads; all by default.",
    "simd": "The CPU's vector instructions; the fastest by default.",
    "batch_sweeps": "Sweeps in a batch, which changes no result. By default a batch takes tens of milliseconds.",
}

is_quiet = ContextVar("is_quiet", default=False)
"""Whether results' warnings are held back, as they are in a part whose whole will have its own."""


@dataclass(slots=True)
class Call:
    """A job that is ready for the library."""

    job: str
    """The library's name for it."""
    keywords: dict[str, Any]
    labels: Sequence[Hashable] | None = None
    """Of the variables of a model in memory, which the library knows by their places."""

    def run(self, kind: type[SomeResult]) -> SomeResult:
        report, fields = _native.run(self.job, self.keywords)
        if self.labels is not None:
            fields["variables"] = list(self.labels)
        return kind._from_report(report, fields)


def given(keywords: Mapping[str, Any], unchanged: Collection[str] = ()) -> dict[str, Any]:
    """The keywords that are not None, by the library's names, with all but the `unchanged` ones as plain values."""
    return {
        name.rstrip("_"): value if name in unchanged else plain(value)
        for name, value in keywords.items()
        if value is not None
    }


def command(function: Callable[Parameters, SomeResult]) -> Callable[Parameters, SomeResult]:
    """Lets a function take its keywords' other names, issues its result's warnings, and completes its docstring."""
    names = frozenset(inspect.signature(function).parameters)

    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> SomeResult:
        result = function(*arguments, **_as_declared(keywords, names, function.__name__))
        issue_warnings(result)
        return result

    wrapper.__doc__ = _with_shared_keywords(inspect.getdoc(function) or "", names)
    return wrapper


def takes_aliases(method: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """Lets a constructor take its keywords' other names."""
    names = frozenset(inspect.signature(method).parameters)

    @functools.wraps(method)
    def wrapper(*arguments: Any, **keywords: Any) -> None:
        method(*arguments, **_as_declared(keywords, names, method.__qualname__))

    return wrapper


def declared_name(keyword: str, names: Collection[str]) -> str:
    """The one of a function's `names` that a keyword stands for, or else the keyword itself."""
    alias = _ALIASES.get(keyword)
    return alias if keyword not in names and alias is not None and alias in names else keyword


def _as_declared(keywords: dict[str, Any], names: frozenset[str], function: str) -> dict[str, Any]:
    """The keywords by the `names` that a function declares. Unknown ones are refused."""
    if names.issuperset(keywords):
        return keywords
    renamed: dict[str, Any] = {}
    for keyword, value in keywords.items():
        # Every result has its `json`, so the flag of that name means nothing here.
        if keyword == "json":
            continue
        name = declared_name(keyword, names)
        if name not in names:
            raise _unknown_keyword(keyword, names, function)
        if renamed.get(name) is None:
            renamed[name] = value
        elif value is not None and value != renamed[name]:
            raise TypeError(f"{function}() got two values for {name!r}")
    return renamed


def _unknown_keyword(keyword: str, names: Collection[str], function: str) -> TypeError:
    message = f"{function}() got an unexpected keyword argument {keyword!r}"
    similar = difflib.get_close_matches(keyword, names, n=1)
    return TypeError(f"{message}. Did you mean {similar[0]!r}?" if similar else message)


def issue_warnings(result: Result) -> None:
    """Blames the line that called the caller."""
    if not is_quiet.get():
        for warning in result["warnings"]:
            warnings.warn(warning, HeatbathWarning, stacklevel=3)


def _with_shared_keywords(docstring: str, names: Collection[str]) -> str:
    """Continues a docstring's list of arguments with the shared ones that it does not explain in its own way."""
    lines = [docstring]
    for name, meaning in _SHARED_KEYWORDS.items():
        if name in names and f"    {name}:" not in docstring:
            lines.append(textwrap.indent(f"{name}: {meaning}", "    "))
    return "\n".join(lines)
