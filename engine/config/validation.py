"""Build settings dataclasses from TOML tables, with one-line errors that name the key."""

import json
from dataclasses import fields
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.problem import RunSettings

_Settings = TypeVar("_Settings")


def validate(kind: type[_Settings], table: Any, key: str) -> _Settings:
    """`table` is the value of the config's `key`."""
    if not isinstance(table, dict):
        raise SimjuryError(f"{key} must be a table, not {table!r:.60}")
    known = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    common = [field.name for field in fields(RunSettings)] if key == "problem" else []
    for name in table:
        if name not in known:
            raise SimjuryError(f"{key}.{name}: unknown key; {suggest(name, known + common)}")
    try:
        # By way of JSON, strict mode takes lists for tuples but still refuses `true` or "3" for a number.
        return TypeAdapter(kind).validate_json(json.dumps(table, default=str), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join([key, *(str(part) for part in first["loc"] if part != "str")])  # a union names its member
        if first["type"] == "missing":
            raise SimjuryError(f"{place} is missing") from error
        if first["type"] == "value_error":
            raise SimjuryError(f"{place}: {first['ctx']['error']}") from error
        raise SimjuryError(f"{place} {first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}") from error
