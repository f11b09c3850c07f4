"""A config as parsed TOML, before it is checked: read it from a file, and apply overrides and other changes to it."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simjury.engine.bundled import bundled_configs, bundled_inverse_configs
from simjury.engine.errors import SimjuryError, suggest

Overrides = Mapping[str, Any] | Iterable[str]  # {"a.b": value}, or ["a.b=value"] as on the command line

SOLVER_KEYS = ("python", "command", "name")  # `[problem]` has exactly one of these
_MOST_BYTES = 2**20


def read_document(source: str | os.PathLike[str], folder: Path) -> tuple[dict[str, Any], Path]:
    """Parse the file `source` in `folder`, or else the bundled config of that name.

    Returns the document, and the path that its files are relative to. A bundled config's files are the user's own, so
    that path is in `folder` too.
    """
    bundled = bundled_configs() | bundled_inverse_configs()
    place = folder / source
    path = place if place.is_file() else bundled.get(str(source))
    if path is None:
        raise SimjuryError(f"{source} is neither a file nor a bundled config; {suggest(str(source), sorted(bundled))}")
    if path.stat().st_size > _MOST_BYTES:
        raise SimjuryError(f"{source}: a config may not exceed 1 MiB")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SimjuryError(f"{source} is not valid TOML in UTF-8: {error}") from error
    return document, Path(os.path.abspath(place))  # noqa: PTH100 (`resolve` would follow links)


def require_tables(document: dict[str, Any], known: tuple[str, ...]) -> None:
    """Refuse a top-level key that is not one of the `known` tables."""
    for name, table in document.items():
        if name not in known:
            raise SimjuryError(f"{name}: unknown key; {suggest(name, known)}")
        if not isinstance(table, dict):
            header = "fidelities.NAME" if name == "fidelities" else name
            raise SimjuryError(f"{name} must be a table, [{header}]")


def apply_overrides(document: dict[str, Any], overrides: Overrides) -> None:
    """Set dotted keys in place. The inputs are chosen first, so that an override can change the chosen ones."""
    if isinstance(overrides, Mapping):
        changes = list(overrides.items())
    else:
        changes = [_parse_override(text) for text in overrides]
    choose_inputs(document, {key.removeprefix("problem."): value for key, value in changes})
    for key, value in changes:
        _assign(document, key, value)


def choose_inputs(document: dict[str, Any], problem_changes: Mapping[str, Any]) -> None:
    """Put `[inputs_when.KEY.VALUE]` in place of `[inputs]` if `problem.KEY` will be `VALUE` after the changes."""
    choices = document.pop("inputs_when", {})
    if not isinstance(choices, dict) or not all(isinstance(tables, dict) for tables in choices.values()):
        raise SimjuryError("inputs_when must hold tables, such as [inputs_when.law.ludwik]")
    problem = document.get("problem")
    if not isinstance(problem, dict):  # it is refused later, with the other tables
        problem = {}
    for key, tables in choices.items():
        value = str(problem_changes.get(key, problem.get(key)))
        if value in tables:
            document["inputs"] = tables[value]


def change_problem(problem: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A `[problem]` table with `changes` merged in. Changes that name another solver replace the whole table."""
    return changes if changes.keys() & SOLVER_KEYS else merge(problem, changes)


def merge(start: Any, changes: Any) -> Any:
    """`start` with `changes`, as a new value. Tables are merged key by key, and anything else is replaced."""
    if not (isinstance(start, dict) and isinstance(changes, dict)):
        return changes
    return start | {key: merge(start.get(key), value) for key, value in changes.items()}


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SimjuryError(f"`set={text}`: write it as key=value, such as campaign.budget=500")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()  # a bare word needs no quotation marks


def _assign(table: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.split(".")
    for name in parents:
        table = table.setdefault(name, {})
        if not isinstance(table, dict):
            raise SimjuryError(f"cannot set {key}: '{name}' is not a table")
    table[last] = value.tolist() if hasattr(value, "tolist") else value  # NumPy's values become plain ones
