"""Check that a run is complete, and read its outputs."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError, SolverFailure, suggest
from simjury.engine.space.variables import Output
from simjury.problems.command.patterns import require_no_later_value, whole_number
from simjury.problems.command.scanning import Content, last_match, mapped
from simjury.problems.command.settings import Mark, Settings, compile_pattern

_PRINTED = Path("/dev/fd/1")  # the sandbox's log, a regular file
_LOG_BYTES = 4000  # of the end of the solver's own log, that are kept with a failure


def require_readings(settings: Settings, outputs: Mapping[str, Output]) -> None:
    """Refuse a config unless it says how to read each output, and how to tell that a text was not cut short."""
    for name in settings.read:
        if name not in outputs:
            raise SimjuryError(f"problem.read.{name}: there is no such output; {suggest(name, outputs)}")
    for name in outputs:
        if name not in settings.read:
            raise SimjuryError(
                f"problem.read.{name} is missing; say where the output is, "
                rf"""as {{ file = "out.txt", pattern = '{name} = (\S+)' }} or {{ file = "out.json" }}"""
            )
        if settings.read[name].pattern is not None and not settings.finished:
            raise SimjuryError(
                f"problem.finished is missing, so '{name}' could be read from a run that stopped early; give text that "
                'the solver writes last, as finished = "Job finished" or { file = "out.txt", pattern = "END" }'
            )


def read_outputs(settings: Settings, outputs: Mapping[str, Output]) -> dict[str, Any]:
    """Read each output of a run that has ended. Raises `SolverFailure` if the run is incomplete, or one is missing."""
    content = cache(_content)
    document = cache(lambda file: _parse_json(content(file)))
    complete_to = _check_completion(settings.finished, content)
    values = {}
    for name, output in outputs.items():
        reading = settings.read[name]
        try:
            if reading.pattern is None:
                values[name] = _look_up(document(reading.file), reading.key or name)
            else:
                values[name] = _search(content(reading.file), reading.pattern, output, complete_to.get(reading.file, 0))
        except ValueError as error:
            raise SolverFailure(f"cannot read '{name}' from {_name(reading.file)}: {error}") from error
    return values


def log_tail(file: str | None) -> str:
    """The end of the solver's own log, or "" if there is none."""
    if file is None or not Path(file).is_file():
        return ""
    return mapped(Path(file))[-_LOG_BYTES:].decode(errors="replace")


def _check_completion(marks: Iterable[Mark], content: Callable[[str | None], Content]) -> dict[str | None, int]:
    """Require every completion mark. Returns, for each file that has one, the offset at which its last mark ends."""
    complete_to: dict[str | None, int] = {}
    for mark in marks:
        match = last_match(compile_pattern(mark.pattern), content(mark.file))
        if match is None:
            raise SolverFailure(
                f"the completion check failed: no match for {_quote(mark.pattern)} in {_name(mark.file)}"
            )
        complete_to[mark.file] = max(match.end(), complete_to.get(mark.file, 0))
    return complete_to


def _name(file: str | None) -> str:
    return file or "the printed output"


def _quote(pattern: str) -> str:
    return f"'{' '.join(pattern.splitlines()):.100}'"


def _content(file: str | None) -> Content:
    """The bytes of a file that the command wrote. None stands for what it printed."""
    if file is None:
        return mapped(_PRINTED)
    if not Path(file).is_file():
        raise SolverFailure(f"the command did not write {file}")
    return mapped(Path(file))


def _search(content: Content, pattern: str, output: Output, complete_to: int) -> float | np.ndarray:
    """Read a scalar from the pattern's last match, or an array from all its matches.

    A completion mark shows that the text before the offset `complete_to` was not cut short.
    """
    compiled = compile_pattern(pattern)
    size = math.prod(output.shape)
    last = last_match(compiled, content)
    if last is None:
        raise ValueError(f"no match for {_quote(pattern)}")
    if complete_to <= last.end(1) and content[-1:] != b"\n":
        raise ValueError("it ends in the middle of a line, so it may have been cut short")
    if not output.shape:
        require_no_later_value(last)
        return whole_number(last)
    matches = islice(compiled.finditer(content), size + 1)  # one more shows that there are too many
    values = np.fromiter(map(whole_number, matches), float)
    if len(values) != size:
        found = len(values) if len(values) < size else "more"
        raise ValueError(f"its shape needs {size} matches of {_quote(pattern)}, and there are {found}")
    return values.reshape(output.shape)


def _parse_json(content: Content) -> Any:
    try:
        return json.loads(content[:])
    except ValueError as error:
        raise ValueError(f"it is not complete JSON ({error}); other formats need a pattern") from error


def _look_up(document: Any, key: str) -> Any:
    """The value under a JSON key. `a.b.0` descends through objects and arrays, unless an object has that very key."""
    if isinstance(document, dict) and key in document:
        return document[key]
    step, dot, rest = key.partition(".")
    try:
        inner = document[int(step) if isinstance(document, list) else step]
    except (LookupError, TypeError, ValueError) as error:
        known = f", only {', '.join(document):.200}" if isinstance(document, dict) and document else ""
        raise ValueError(f"it has no key '{step}'{known}") from error
    return _look_up(inner, rest) if dot else inner
