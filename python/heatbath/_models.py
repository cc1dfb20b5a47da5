"""Quadratic models from arrays, sparse matrices, graphs and dimod."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import numpy.typing as npt

from . import _native
from ._values import Number, in_index_order, is_frame, is_graph, is_sparse, numbers, real_array

Meaning = Literal["qubo", "ising", "maxcut"]
Clamps = Mapping[Any, Number]
OneHotGroups = Iterable[Iterable[Hashable]]
Permutations = Iterable[Iterable[Iterable[Hashable]]]

_MEANINGS = get_args(Meaning)
_DIMOD_MEANINGS: dict[str, Meaning] = {"SPIN": "ising", "BINARY": "qubo"}
# All of qubovert's models derive from the second of these classes, and its spin models from the first too.
_QUBOVERT_MEANINGS: dict[str, Meaning] = {"PUSOMatrix": "ising", "PUBOMatrix": "qubo"}
# What to do with dimod's models that are no quadratic functions of two-valued variables.
_DIMOD_REMEDIES = {
    "ConstrainedQuadraticModel": "`dimod.cqm_to_bqm` turns its constraints into penalties",
    "DiscreteQuadraticModel": "give each case a variable, and each variable's cases as a `one_hot` group",
}
# A graph's matrix counts as symmetric if its halves differ by at most this share of its greatest weight.
_SYMMETRY_TOLERANCE = 1e-9


@dataclass(slots=True)
class _Entries:
    """A matrix whose rows and columns have these labels. With no `rows` and `columns`, `weights` is all of it."""

    labels: Sequence[Hashable]
    weights: npt.NDArray[np.float64]
    rows: npt.ArrayLike | None = None
    columns: npt.ArrayLike | None = None
    offset: float = 0.0

    def places(self) -> tuple[npt.NDArray[np.uint32], npt.NDArray[np.uint32]] | None:
        if self.rows is None:
            return None
        return np.asarray(self.rows, np.uint32), np.asarray(self.columns, np.uint32)


class _Term(NamedTuple):
    """A weight of two labels, which in a linear term are the same."""

    first: Hashable
    second: Hashable
    weight: Any


class Model:
    """A quadratic function of two-valued variables.

    `source` is one of these, and `as_` says what its numbers stand for:

    - A square array or SciPy sparse matrix Q, by default a "qubo": x'Qx over 0 and 1. As "ising" it is the sum of
      Q[i, j] s[i] s[j] over -1 and +1, with the fields on the diagonal. As "maxcut" it holds the weights of edges,
      and is symmetric or triangular. A DataFrame brings its labels.
    - A dict from pairs of labels, or single ones, to weights, with the same meanings.
    - A NetworkX graph, by default a "maxcut", with `weight` or `bias` on its edges and `bias` on its nodes. Parallel
      edges add up. A directed graph is like a matrix, and cannot be a "maxcut".
    - A dimod BinaryQuadraticModel, or a QuadraticModel whose variables are all binary or all spins.
    - A dimod BinaryPolynomial or a qubovert model, of degree 2 at most.

    Those of dimod and qubovert know their own meaning. Masked entries and missing values are refused.

    `offset` is added to the objective. `clamp` maps labels to the values that they keep. Each of `one_hot` lists labels
    of which exactly one is 1, and each of `permutations` is a square of labels with one 1 in each row and column.
    """

    labels: Sequence[Hashable]
    """The variables, in the order that every state has them."""
    kind: Meaning
    """What the numbers were taken to stand for."""

    def __init__(
        self,
        source: Any,
        as_: Meaning | None = None,
        *,
        offset: Number = 0.0,
        clamp: Clamps | None = None,
        one_hot: OneHotGroups = (),
        permutations: Permutations = (),
    ) -> None:
        self.kind = _meaning(source, as_)
        entries = _entries(source, self.kind)
        self.labels = entries.labels
        self._native = _native.Model(
            self.kind,
            len(entries.labels),
            entries.offset + float(real_array(offset, "offset")),
            entries.weights,
            entries.places(),
            self._restrictions(clamp or {}, list(one_hot), list(permutations)),
        )

    @classmethod
    def rbm(
        cls,
        weights: npt.ArrayLike,
        a: npt.ArrayLike,
        b: npt.ArrayLike,
        *,
        clamp: Clamps | None = None,
        one_hot: OneHotGroups = (),
        permutations: Permutations = (),
    ) -> Model:
        """A restricted Boltzmann machine, E = -a.v - b.h - v'Wh over 0 and 1. The visible units come first."""
        entries = _rbm_entries(numbers(weights, "W"), numbers(a, "a"), numbers(b, "b"))
        return cls(entries, clamp=clamp, one_hot=one_hot, permutations=permutations)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_native": self._native.to_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = _native.Model.from_bytes(state["_native"])

    def __repr__(self) -> str:
        return f"<Model: {self.kind} of {len(self.labels)} variables>"

    def _restrictions(self, clamp: Clamps, one_hot: OneHotGroups, permutations: Permutations) -> dict[str, Any] | None:
        """The restrictions by the variables' places, as the library's struct has them, unless there are none."""
        if not (clamp or one_hot or permutations):
            return None
        if not isinstance(clamp, Mapping):
            raise ValueError("`clamp` must be a dict from labels to values")
        off = 0 if self.kind == "qubo" else -1
        if any(value not in (off, 1) for value in clamp.values()):
            raise ValueError(f"a clamp is {off} or 1")
        places = _Places({label: place for place, label in enumerate(self.labels)})
        return {
            "clamps": [(places[label], bool(value == 1)) for label, value in clamp.items()],
            "one_hot": [[places[label] for label in group] for group in one_hot],
            "permutations": [[places[label] for label in row_by_row(square)] for square in permutations],
        }


class _Places(dict[Hashable, int]):
    """The place of each label in a state."""

    def __missing__(self, label: Hashable) -> int:
        raise ValueError(f"the model has no variable {label!r}")


def row_by_row(square: Iterable[Iterable[Hashable]]) -> list[Hashable]:
    return [label for row in square for label in row]


def _meaning(source: Any, given: Meaning | None) -> Meaning:
    if given is not None and given not in _MEANINGS:
        raise ValueError(f"as_ must be one of {_MEANINGS}, not {given!r}")
    own = _own_meaning(source)
    if own is None:
        return given or ("maxcut" if is_graph(source) else "qubo")
    if given not in (None, own):
        raise ValueError(f"this model is {own!r}, and cannot be read as {given!r}")
    return own


def _own_meaning(source: Any) -> Meaning | None:
    """What a model says that its variables are. One that has other variables, or constraints, is refused."""
    if isinstance(source, np.ndarray | _Entries):
        return None
    for name in _class_names(source, "dimod"):
        if name in _DIMOD_REMEDIES:
            raise TypeError(f"a {name} is not a binary quadratic model; {_DIMOD_REMEDIES[name]}")
        if name == "QuadraticModel":
            return _shared_meaning(source)
    for name in _class_names(source, "qubovert"):
        if name in _QUBOVERT_MEANINGS:
            return _QUBOVERT_MEANINGS[name]
    return _DIMOD_MEANINGS.get(getattr(source.vartype, "name", "")) if hasattr(source, "vartype") else None


def _class_names(source: Any, package: str) -> list[str]:
    """Those of an object's classes that a package defines, from the most special one on."""
    return [kind.__name__ for kind in type(source).__mro__ if kind.__module__.partition(".")[0] == package]


def _shared_meaning(model: Any) -> Meaning:
    """Each variable of a dimod QuadraticModel has a type of its own."""
    vartypes = {model.vartype(variable).name for variable in model.variables} or {"BINARY"}
    if len(vartypes) > 1 or not vartypes.issubset(_DIMOD_MEANINGS):
        found = " and ".join(sorted(vartypes))
        raise TypeError(f"a QuadraticModel's variables must be all BINARY or all SPIN, not {found}")
    return _DIMOD_MEANINGS[vartypes.pop()]


def _entries(source: Any, meaning: Meaning) -> _Entries:
    """Other packages' types are known by their attributes and names, so that none of those packages is needed."""
    if isinstance(source, np.ndarray):
        return _dense_entries(source, meaning)
    if isinstance(source, _Entries):
        return source
    if hasattr(source, "to_numpy_vectors"):
        return _dimod_entries(source)
    dimod_classes = _class_names(source, "dimod")
    if "QuadraticModel" in dimod_classes:
        return _quadratic_model_entries(source)
    if "BinaryPolynomial" in dimod_classes or "PUBOMatrix" in _class_names(source, "qubovert"):
        return _polynomial_entries(source)
    if is_graph(source) and hasattr(source, "is_directed"):
        return _graph_entries(source, meaning)
    if is_sparse(source):
        return _sparse_entries(source.tocoo(), meaning)
    if isinstance(source, Mapping):
        return _dict_entries(source, meaning)
    if is_frame(source):
        return _frame_entries(source, meaning)
    if isinstance(source, Sequence) or hasattr(source, "__array__") or hasattr(source, "__array_interface__"):
        return _dense_entries(source, meaning)
    raise TypeError(f"a model must be a matrix, a dict, a graph or a quadratic model, not a {type(source).__name__}")


def _dimod_entries(model: Any) -> _Entries:
    linear, (rows, columns, weights), offset = model.to_numpy_vectors(sort_labels=False)
    diagonal = np.arange(len(linear))
    return _Entries(
        labels=list(model.variables),
        rows=np.concatenate([diagonal, rows]),
        columns=np.concatenate([diagonal, columns]),
        weights=numbers(np.concatenate([linear, weights]), "the model"),
        offset=float(offset),
    )


def _quadratic_model_entries(model: Any) -> _Entries:
    terms = [_Term(label, label, weight) for label, weight in model.linear.items()]
    for (first, second), weight in model.quadratic.items():
        terms.append(_Term(first, second, weight))
    entries = _labelled_entries(terms)
    entries.offset = float(model.offset)
    return entries


def _polynomial_entries(polynomial: Mapping[Any, Any]) -> _Entries:
    """Each key holds the distinct variables of a monomial."""
    terms = []
    constants = []
    for monomial, weight in polynomial.items():
        if len(monomial) > 2:
            raise ValueError(
                f"this {type(polynomial).__name__} has a term of degree {len(monomial)}; make it quadratic first, "
                "as `dimod.make_quadratic` and qubovert's `to_qubo` do"
            )
        # A set's order differs from one process to the next, and the variables' places must not.
        labels = sorted(monomial, key=repr)
        if labels:
            terms.append(_Term(labels[0], labels[-1], weight))
        else:
            constants.append(weight)
    entries = _labelled_entries(terms)
    entries.offset = float(numbers(constants, "the model").sum())
    return entries


def _graph_entries(graph: Any, meaning: Meaning) -> _Entries:
    if meaning == "maxcut" and graph.is_directed():
        raise TypeError(f"a Max-Cut has no directions, and a {type(graph).__name__} has; drop them by `to_undirected`")
    terms = [_Term(node, node, bias) for node, bias in graph.nodes(data="bias", default=0)]
    for first, second, edge in graph.edges(data=True):
        terms.append(_Term(first, second, edge.get("weight", edge.get("bias", 1))))
    entries = _labelled_entries(terms)
    entries.offset = float(getattr(graph, "offset", 0))
    return entries


def _dict_entries(weights: Mapping[Any, Any], meaning: Meaning) -> _Entries:
    if weights and all(isinstance(key, frozenset) for key in weights):
        raise TypeError("a dict whose keys are frozensets is a polynomial; give it as a `dimod.BinaryPolynomial`")
    terms = []
    for key, weight in weights.items():
        if not isinstance(key, tuple):
            terms.append(_Term(key, key, weight))
        elif len(key) == 2:
            terms.append(_Term(key[0], key[1], weight))
        else:
            raise ValueError("a model's keys are labels, or pairs of labels")
    return _labelled_entries(_each_edge_once(terms) if meaning == "maxcut" else terms)


def _each_edge_once(terms: list[_Term]) -> list[_Term]:
    edges: dict[frozenset[Hashable], _Term] = {}
    for term in terms:
        ends = frozenset((term.first, term.second))
        if ends in edges and edges[ends].weight != term.weight:
            raise ValueError("an edge is given both ways, with different weights")
        edges[ends] = term
    return list(edges.values())


def _labelled_entries(terms: list[_Term]) -> _Entries:
    """The variables take their places in the order in which the terms first name them."""
    places: dict[Hashable, int] = {}
    rows = []
    columns = []
    for term in terms:
        rows.append(places.setdefault(term.first, len(places)))
        columns.append(places.setdefault(term.second, len(places)))
    weights = numbers([term.weight for term in terms], "the model")
    return _Entries(list(places), weights, rows, columns)


def _frame_entries(frame: Any, meaning: Meaning) -> _Entries:
    frame = in_index_order(frame)
    entries = _dense_entries(frame, meaning)
    entries.labels = list(frame.columns)
    return entries


def _dense_entries(values: npt.ArrayLike, meaning: Meaning) -> _Entries:
    matrix = numbers(values, "the model")
    _require_square(matrix)
    if meaning != "maxcut":
        return _Entries(range(len(matrix)), matrix)
    rows, columns = matrix.nonzero()
    return _matrix_entries(matrix, rows, columns, matrix[rows, columns], meaning)


def _sparse_entries(matrix: Any, meaning: Meaning) -> _Entries:
    _require_square(matrix)
    return _matrix_entries(matrix, matrix.row, matrix.col, numbers(matrix.data, "the model"), meaning)


def _require_square(matrix: Any) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a model's matrix must be square, not of shape {matrix.shape}")


def _matrix_entries(
    matrix: Any, rows: npt.NDArray[Any], columns: npt.NDArray[Any], weights: npt.NDArray[np.float64], meaning: Meaning
) -> _Entries:
    """A graph's symmetric matrix has each edge twice, so only its upper half counts."""
    labels = range(matrix.shape[0])
    has_both_halves = meaning == "maxcut" and (rows < columns).any() and (rows > columns).any()
    if not has_both_halves:
        return _Entries(labels, weights, rows, columns)
    matrix = matrix.astype(float)
    if abs(matrix - matrix.T).max() > _SYMMETRY_TOLERANCE * abs(weights).max():
        raise ValueError("a graph's matrix must be symmetric or triangular")
    is_upper = rows < columns
    return _Entries(labels, weights[is_upper], rows[is_upper], columns[is_upper])


def _rbm_entries(weights: npt.NDArray[np.float64], a: npt.NDArray[np.float64], b: npt.NDArray[np.float64]) -> _Entries:
    if a.ndim != 1 or b.ndim != 1 or weights.shape != (a.size, b.size):
        raise ValueError(f"W must be visible x hidden, {(a.size, b.size)}, not {weights.shape}")
    visible, hidden = np.indices(weights.shape, np.uint32)
    diagonal = np.arange(a.size + b.size, dtype=np.uint32)
    return _Entries(
        labels=range(diagonal.size),
        rows=np.concatenate([diagonal, visible.ravel()]),
        columns=np.concatenate([diagonal, hidden.ravel() + a.size]),
        weights=-np.concatenate([a, b, weights.ravel()]),
    )
