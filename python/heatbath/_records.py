"""Dicts whose keys are attributes too, and how the library's plain values become them.

A record's class declares its fields by annotations, which serve both type checkers and the conversion.
"""

import math
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import numpy.typing as npt

Value = TypeVar("Value")
SomeRecord = TypeVar("SomeRecord", bound="Record")
Converter = Callable[[Any], Any]


class Estimate(NamedTuple):
    """An average and one standard error, which is None where the run cannot support one."""

    mean: float
    error: float | None


def _item_as_attribute(mapping: dict[str, Value], name: str) -> Value:
    try:
        return mapping[name]
    except KeyError:
        raise AttributeError(f"this {type(mapping).__name__} has no {name!r}") from None


class Record(dict[str, Any]):
    """A dict whose keys are attributes too. A field that only some runs have is missing from the others."""

    # Type checkers must not see this, or any misspelt field would pass.
    if not TYPE_CHECKING:
        __getattr__ = _item_as_attribute

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Named(dict[str, Value]):
    """A dict whose keys are attributes too, for names that no class can declare, such as a model's variables."""

    def __getattr__(self, name: str) -> Value:
        return _item_as_attribute(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def make_record(kind: type[SomeRecord], fields: dict[str, Any]) -> SomeRecord:
    """A record of these fields, each converted to the type that its class declares."""
    record = kind(fields)
    for name, convert in _field_converters(kind).items():
        value = fields.get(name)
        if value is not None:
            record[name] = convert(value)
    return record


@cache
def _field_converters(kind: type[Record]) -> dict[str, Converter]:
    converters = {}
    for name, annotation in get_type_hints(kind).items():
        converter = _converter(annotation)
        if converter is not _unchanged:
            converters[name] = converter
    return converters


def _converter(annotation: Any) -> Converter:
    """What makes a value of this type from the lists, dicts and numbers that the library gives."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if annotation is Estimate:
        return _estimate
    if annotation is Any:
        return _unchanged
    if origin in (Union, UnionType):
        return _union_converter(arguments)
    if origin is np.ndarray:
        return _array_converter(*get_args(arguments[1]))
    # Some releases of NumPy define NDArray by a `type` statement, which is not expanded.
    if origin is npt.NDArray:
        return _array_converter(*arguments)
    if origin is list:
        convert = _converter(arguments[0])
        return list if convert is _unchanged else lambda values: [convert(value) for value in values]
    if origin is tuple:
        return _tuple_converter([_converter(argument) for argument in arguments])
    if origin is Named:
        convert = _converter(arguments[0])
        if convert is _unchanged:
            return Named
        return lambda values: Named({name: convert(value) for name, value in values.items()})
    if origin is None and issubclass(annotation, Record):
        return lambda fields: make_record(annotation, fields)
    return _unchanged


def _array_converter(element: Any) -> Converter:
    dtype = None if element is Any else element
    return lambda values: np.asarray(values, dtype)


def _tuple_converter(converters: list[Converter]) -> Converter:
    return lambda values: tuple(convert(value) for convert, value in zip(converters, values, strict=True))


def _union_converter(alternatives: tuple[Any, ...]) -> Converter:
    if alternatives == (float, NoneType):
        return _finite_or_none
    return _converter(alternatives[0])


def _unchanged(value: Value) -> Value:
    return value


def _finite_or_none(number: float | None) -> float | None:
    """JSON has null for NaN and infinity, and a result agrees with its JSON."""
    return number if number is not None and math.isfinite(number) else None


def _estimate(fields: dict[str, Any]) -> Estimate:
    return Estimate(fields["mean"], _finite_or_none(fields["error"]))
