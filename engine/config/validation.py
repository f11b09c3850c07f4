"""Build settings dataclasses from TOML tables, with one-line errors that name the key.

A dataclass states its ranges with `annotated_types`, as in `Annotated[int, Interval(ge=1, le=8)]` or
`Annotated[tuple[int, ...], Len(1, 16)]`, so that importing it does not import pydantic. NaN is outside every range, and
`lt=math.inf` refuses infinity. These ranges are checked by `validate`, and not by the dataclass's own constructor.
A check that spans several keys, or whose message gives a remedy, raises `ValueError` in `__post_init__`.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any, TypeVar, get_args, get_type_hints

from annotated_types import Interval, Len
from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.problem import RunSettings

_Settings = TypeVar("_Settings")

_RANGE_ERRORS = ("greater_than", "greater_than_equal", "less_than", "less_than_equal")
_LENGTH_ERRORS = ("too_short", "too_long")
_BOUND_WORDS = {
    "gt": "above",
    "ge": "at least",
    "lt": "below",
    "le": "at most",
    "min_length": "at least",
    "max_length": "at most",
}


def validate(kind: type[_Settings], table: Any, key: str) -> _Settings:
    """Build the dataclass `kind` from `table`, which is the value of the config's `key`.

    Raises:
        SimjuryError: A key is unknown or missing, or a value has the wrong type or is out of range.
    """
    if not isinstance(table, dict):
        raise SimjuryError(f"{key} must be a table, not {table!r:.60}")
    _require_known_keys(kind, table, key)
    try:
        # By way of JSON, strict mode takes lists for tuples but still refuses `true` or "3" for a number.
        return TypeAdapter(kind).validate_json(json.dumps(table, default=str), strict=True)
    except ValidationError as error:
        raise SimjuryError(_describe_first(error.errors(), kind, table, key)) from error


def _require_known_keys(kind: Any, table: dict[str, Any], key: str) -> None:
    known = [field.name for field in fields(kind)]
    common = [field.name for field in fields(RunSettings)] if key == "problem" else []
    for name in table:
        if name not in known:
            raise SimjuryError(f"{key}.{name}: unknown key; {suggest(name, known + common)}")


def _describe_first(errors: list[ErrorDetails], kind: type, table: dict[str, Any], key: str) -> str:
    """One line about the first value that is wrong."""
    first = errors[0]
    place = _place(first, table, key)
    for error in errors:  # each member of a union has its own error, and one with a bound says the most
        if error["type"] in _RANGE_ERRORS + _LENGTH_ERRORS and _place(error, table, key) == place:
            return f"{place} {_describe_bounds(error, kind)}"
    if first["type"] == "missing":
        return f"{place} is missing"
    if first["type"] == "value_error":
        return f"{place}: {first['ctx']['error']}"
    return f"{place} {first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}"


def _place(error: ErrorDetails, table: dict[str, Any], key: str) -> str:
    """The dotted key of the wrong value. Pydantic's location also names the members of unions, which are left out."""
    parts = [key]
    value: Any = table
    for part in error["loc"]:
        is_key = isinstance(value, Mapping) and part in value
        is_index = isinstance(value, list | tuple) and part in range(len(value))
        if is_key or is_index:
            parts.append(str(part))
            value = value[part]
    if error["type"] == "missing":
        parts.append(str(error["loc"][-1]))
    return ".".join(parts)


def _describe_bounds(error: ErrorDetails, kind: type) -> str:
    """Such as "must lie between 1 and 8, not 9"."""
    bounds = _whole_range(error, kind)
    phrases = [f"{_BOUND_WORDS[name]} {_number(bound)}" for name, bound in bounds.items() if math.isfinite(bound)]
    allowed = " and ".join(phrases)
    given = error["input"]
    if error["type"] in _LENGTH_ERRORS:
        noun = "item" if max(bounds.values()) == 1 else "items"
        return f"must list {allowed} {noun}, not {len(given)}"
    if bounds.keys() == {"ge", "le"}:
        return f"must lie between {_number(bounds['ge'])} and {_number(bounds['le'])}, not {given!r:.60}"
    if any(math.isinf(bound) for bound in bounds.values()):
        allowed = " and ".join(["finite", *phrases])
    return f"must be {allowed}, not {given!r:.60}"


def _whole_range(error: ErrorDetails, kind: type) -> dict[str, float]:
    """The bound that was broken, with the other end of its `Interval` or `Len`, which pydantic does not report."""
    broken = {name: bound for name, bound in error["ctx"].items() if name in _BOUND_WORDS}
    annotation = get_type_hints(kind, include_extras=True)[str(error["loc"][0])]
    for bounds in _ranges_in(annotation):
        if broken.items() <= bounds.items():
            return bounds
    return broken


def _ranges_in(annotation: Any) -> Iterator[dict[str, float]]:
    """The bounds of each `Interval` and `Len`, at any depth of a type."""
    if isinstance(annotation, Interval):
        yield {name: bound for name, bound in asdict(annotation).items() if bound is not None}
    elif isinstance(annotation, Len):
        yield {name: bound for name, bound in asdict(annotation).items() if bound}
    for argument in get_args(annotation):
        yield from _ranges_in(argument)


def _number(bound: float) -> str:
    return f"{int(bound):,}" if bound == int(bound) else f"{bound:g}"
