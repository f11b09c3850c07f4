"""The `[problem]` keys of an external solver."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError

_TEMPLATE_SUFFIXES = (".j2", ".jinja", ".template", ".tmpl", ".tpl")


def compile_pattern(pattern: str) -> re.Pattern[bytes]:
    """Compile a user's pattern for bytes, so that files need no decoding. `^` and `$` match at each line."""
    try:
        return re.compile(pattern.encode(), re.MULTILINE)
    except re.error as error:
        raise ValueError(f"the pattern is not a valid regular expression: {error}") from error


def _require_inside(name: str | None) -> None:
    """Refuse a file outside the run's folder. It would be deleted before each run, and shared with other runs."""
    if name is None:
        return
    path = Path(name)
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError(f"'{name}' is not a file inside the run's own folder; give a relative path without '..'")


@dataclass(frozen=True)
class Reading:
    """Where one output is: at a `pattern`'s group in a text, or else under a `key` of a JSON file."""

    file: str | None = None  # None is what the command prints
    pattern: str | None = None
    key: str | None = None  # by default, the output's name

    def __post_init__(self) -> None:
        _require_inside(self.file)
        if self.pattern is None:
            if self.file is None:
                raise ValueError("give a pattern, or the name of a JSON file as file")
            return
        if self.key is not None:
            raise ValueError("give a pattern for a text or a key for JSON, not both")
        groups = compile_pattern(self.pattern).groups
        if groups != 1:
            raise ValueError(
                rf"the pattern needs one group around the number, such as (\S+), not {groups}; write others as (?:...)"
            )


@dataclass(frozen=True)
class Mark:
    """A completion check: text that the solver writes only once it has succeeded."""

    pattern: str
    file: str | None = None  # None is what the command prints

    def __post_init__(self) -> None:
        _require_inside(self.file)
        if compile_pattern(self.pattern).search(b""):
            raise ValueError("the pattern matches an empty file; give text that the solver writes last")


@dataclass(frozen=True)
class Settings:
    """How to run a solver and read its results. Paths are relative to the config's folder."""

    command: tuple[str, ...]  # the program and its arguments, which may have placeholders
    template: tuple[str, ...] = ()  # files with placeholders
    read: dict[str, Reading] = field(default_factory=dict)  # by output
    finished: tuple[Mark, ...] = ()
    log: str | None = None  # the solver's own log, whose end is kept with a failure
    generated: tuple[str, ...] = ()  # files that the command makes, and that a deck may include

    def __post_init__(self) -> None:
        for name in (self.log, *self.generated):
            _require_inside(name)
        for source, deck in self.decks.items():
            if source.is_absolute():
                raise ValueError(f"the template {source} cannot be frozen; give its path relative to the config")
            if {source, deck} & self.products:
                raise ValueError(f"{deck} is a template, so it cannot also be a file that the command writes")

    @property
    def decks(self) -> dict[Path, Path]:
        """Each template, and the file that it becomes."""
        sources = [Path(os.path.normpath(name)) for name in self.template]
        return {path: path.with_suffix("") if path.suffix in _TEMPLATE_SUFFIXES else path for path in sources}

    @property
    def products(self) -> set[Path]:
        """The files that the command is known to write."""
        names = [reading.file for reading in self.read.values()]
        names += [mark.file for mark in self.finished]
        names += [self.log, *self.generated]
        return {Path(name) for name in names if name}


def parse_settings(table: Mapping[str, Any]) -> Settings:
    """Validate the `[problem]` table.

    Where a key takes a list, one item may stand alone. A completion check may be just its pattern.
    """
    table = dict(table)
    command = table.get("command")
    if not isinstance(command, list | tuple) or not command:
        raise SimjuryError(
            f'problem.command must be a list of arguments, such as ["ccx", "beam"], not {command!r:.60}; '
            "no shell is involved, so put pipes and redirections in a script"
        )
    table["command"] = [str(word) if type(word) in (int, float) else word for word in command]
    for key in ("template", "finished", "generated"):
        value = table.get(key, [])
        table[key] = list(value) if isinstance(value, list | tuple) else [value]
    table["finished"] = [{"pattern": mark} if isinstance(mark, str) else mark for mark in table["finished"]]
    # `validate` knows the keys of one table only, and a misspelt `file` must not go unnoticed.
    for mark in table["finished"]:
        validate(Mark, mark, "problem.finished")
    if isinstance(table.get("read"), dict):
        for name, reading in table["read"].items():
            validate(Reading, reading, f"problem.read.{name}")
    return validate(Settings, table, "problem")
