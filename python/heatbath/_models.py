"""Quadratic models from arrays, sparse matrices, graphs and dimod."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _native
from ._options import Inputs, numbers

_KINDS = ("qubo", "ising", "maxcut")


class Model:
    """A quadratic function of two-valued variables.

    `source` is one of these, and `as_` says what its numbers stand for:

    - A square array or SciPy sparse matrix Q, by default a "qubo": x'Qx over 0 and 1. As "ising" it is the sum of
      Q[i, j] s[i] s[j] over -1 and +1, with the fields on the diagonal. As "maxcut" it holds the weights of edges,
      and is symmetric or triangular. A DataFrame brings its labels.
    - A dict from pairs of labels, or single ones, to weights, with the same meanings.
    - A NetworkX graph, by default a "maxcut", with `weight` or `bias` on its edges and `bias` on its nodes.
    - A dimod BinaryQuadraticModel.

    `clamp` maps labels to the values that they keep. Each of `one_hot` lists labels of which exactly one is 1, and
    each of `permutations` is a square of labels with one 1 in each row and column.
    """

    def __init__(
        self,
        source: Any,
        as_: str | None = None,
        *,
        offset: float = 0.0,
        clamp: Mapping[Hashable, int] | None = None,
        one_hot: Iterable[Iterable[Hashable]] = (),
        permutations: Iterable[Iterable[Iterable[Hashable]]] = (),
    ) -> None:
        self.labels: Sequence[Hashable]
        rows: npt.ArrayLike
        columns: npt.ArrayLike
        weights: npt.ArrayLike
        own = {"SPIN": "ising", "BINARY": "qubo"}.get(getattr(getattr(source, "vartype", None), "name", ""))
        if own and as_ not in (None, own):
            raise ValueError(f"this model is {own!r}, and cannot be read as {as_!r}")
        as_ = own or as_
        if hasattr(source, "to_numpy_vectors"):
            self.labels = list(source.variables)
            linear, pairs, own_offset = source.to_numpy_vectors(sort_labels=False)
            every, offset = np.arange(len(linear)), offset + own_offset
            rows, columns, weights = map(np.concatenate, zip((every, every, linear), pairs, strict=True))
        elif hasattr(source, "edges") or (isinstance(source, Mapping) and not hasattr(source, "tocoo")):
            if isinstance(source, Mapping):
                terms = _pairs(source, as_ == "maxcut")
            else:
                as_, offset = as_ or "maxcut", offset + getattr(source, "offset", 0)
                terms = [(node, node, bias) for node, bias in source.nodes(data="bias", default=0)]
                terms += [(i, j, edge.get("weight", edge.get("bias", 1))) for i, j, edge in source.edges(data=True)]
            self.labels = list(dict.fromkeys(label for term in terms for label in term[:2]))
            index = {label: place for place, label in enumerate(self.labels)}
            rows, columns = ([index[term[end]] for term in terms] for end in (0, 1))
            weights = [term[2] for term in terms]
        else:
            is_frame = hasattr(source, "columns")
            if is_frame and set(source.columns) == set(source.index):
                source = source[list(source.index)]
            rows, columns, weights, size = _entries(source, as_ == "maxcut")
            self.labels = list(source.columns) if is_frame else range(size)
        self.kind = as_ or "qubo"
        if self.kind not in _KINDS:
            raise ValueError(f"as_ must be one of {_KINDS}, not {as_!r}")
        if self.kind == "maxcut" and offset:
            raise ValueError("a cut has no offset")
        self._offset = float(offset)
        self._terms = (np.asarray(rows, np.uint32), np.asarray(columns, np.uint32), numbers(weights, "the model"))
        self._restrict(clamp or {}, one_hot, permutations)

    @classmethod
    def rbm(cls, weights: npt.ArrayLike, a: npt.ArrayLike, b: npt.ArrayLike, **restrictions: Any) -> "Model":
        """A restricted Boltzmann machine, E = -a.v - b.h - v'Wh over 0 and 1. The visible units come first."""
        weights, a, b = numbers(weights, "W"), numbers(a, "a"), numbers(b, "b")
        if (weights.shape, a.ndim, b.ndim) != ((a.size, b.size), 1, 1):
            raise ValueError(f"W must be visible x hidden, {(a.size, b.size)}, not {weights.shape}")
        model, (visible, hidden), every = (
            cls({}),
            np.indices(weights.shape, np.uint32),
            np.arange(a.size + b.size, dtype=np.uint32),
        )
        model.labels = range(every.size)
        model._terms = (
            np.r_[every, visible.ravel()],
            np.r_[every, hidden.ravel() + a.size],
            -np.r_[a, b, weights.ravel()],
        )
        model._restrict(**restrictions)
        return model

    def _restrict(
        self,
        clamp: Mapping[Hashable, int] | None = None,
        one_hot: Iterable[Iterable[Hashable]] = (),
        permutations: Iterable[Iterable[Iterable[Hashable]]] = (),
    ) -> None:
        index: dict[Hashable, int] = {}

        def place(label: Hashable) -> int:
            index.update(() if index else zip(self.labels, range(len(self.labels)), strict=True))
            if label not in index:
                raise ValueError(f"the model has no variable {label!r}")
            return index[label]

        off = 0 if self.kind == "qubo" else -1
        if any(value not in (off, 1) for value in (clamp or {}).values()):
            raise ValueError(f"a clamp is {off} or 1")
        self._clamps = [(place(label), bool(value == 1)) for label, value in (clamp or {}).items()]
        self._groups = (
            [[place(label) for label in group] for group in one_hot],
            [[place(label) for row in square for label in row] for square in permutations],
        )

    def native(self) -> _native.Model:
        terms = [part.tobytes() for part in self._terms]
        return _native.Model(self.kind, len(self.labels), self._offset, terms, self._clamps, self._groups)

    def save(self, inputs: Inputs) -> dict[str, Any]:
        """Writes it as files, for a checkpoint. Returns the options that read them, with the model's own as `file`."""
        rows, columns, weights = (part.tolist() for part in self._terms)
        terms, is_cut = list(zip(rows, columns, weights, strict=True)), self.kind == "maxcut"
        if is_cut:
            terms = [(i, j, -weight / 2) for i, j, weight in terms if i != j]
        document = {
            "variable_ids": list(range(len(self.labels))),
            "variable_domain": "boolean" if self.kind == "qubo" else "spin",
            "scale": 1.0,
            "offset": -sum(term[2] for term in terms) if is_cut else self._offset,
            "linear_terms": [{"id": i, "coeff": weight} for i, j, weight in terms if i == j],
            "quadratic_terms": [{"id_tail": i, "id_head": j, "coeff": weight} for i, j, weight in terms if i != j],
        }
        options: dict[str, Any] = {
            "file": inputs.text("model.json", json.dumps(document)),
            "format": "bqpjson",
            "maximize": is_cut,
        }
        if self._clamps:
            values = [1 if is_on else -(self.kind != "qubo") for _, is_on in self._clamps]
            options["clamp"] = inputs.table(
                "clamp", {"variable": [clamp[0] for clamp in self._clamps], "value": values}
            )
        kinds = zip(("one-hot", "permutation"), self._groups, strict=True)
        if lines := [f"{kind} {' '.join(map(str, group))}\n" for kind, groups in kinds for group in groups]:
            options["constraints"] = inputs.text("constraints.txt", "".join(lines))
        return options


def _pairs(weights: Mapping[Any, Any], is_graph: bool) -> list[tuple[Any, Any, Any]]:
    if any(isinstance(key, tuple) and len(key) != 2 for key in weights):
        raise ValueError("a model's keys are labels, or pairs of labels")
    terms = [(*(key if isinstance(key, tuple) else (key, key)), weight) for key, weight in weights.items()]
    if is_graph:
        edges = {frozenset(term[:2]): term for term in terms}
        if any(edges[frozenset(term[:2])][2] != term[2] for term in terms):
            raise ValueError("an edge is given both ways, with different weights")
        return list(edges.values())
    return terms


def _entries(matrix: Any, is_graph: bool) -> tuple[Any, Any, Any, int]:
    is_sparse = hasattr(matrix, "tocoo")
    matrix = matrix.tocoo() if is_sparse else numbers(matrix, "the model")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"a model's matrix must be square, not of shape {matrix.shape}")
    rows, columns = (matrix.row, matrix.col) if is_sparse else np.nonzero(matrix)
    weights = numbers(matrix.data, "the model") if is_sparse else matrix[rows, columns]
    if is_graph and (rows < columns).any() and (rows > columns).any():
        matrix = matrix.astype(float)
        if abs(matrix - matrix.T).max() > 1e-9 * abs(weights).max():
            raise ValueError("a graph's matrix must be symmetric or triangular")
        rows, columns, weights = (part[rows < columns] for part in (rows, columns, weights))
    return rows, columns, weights, matrix.shape[0]
