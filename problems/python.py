"""A user's own `simulate(**inputs) -> {"y": ...}`."""

import ast
import inspect
import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import all_suffixes
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, describe_exception, suggest
from simjury.engine.problem import Point, Solver


@dataclass(frozen=True)
class Settings:
    python: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r".+\.py:\w+", self.python):
            raise ValueError(f'python must look like "file.py:function", not {self.python!r}')


class PythonProblem:
    """The file's folder joins the import path, as a script's does."""

    solver = Solver()
    shares_files = True

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> set[Path]:
        """The file, and the modules in its folder that it imports, directly or not."""
        path = folder / _target(settings)[0]
        if not path.is_file():
            raise SimjuryError(f"problem.python: no Python file {path}; the path is relative to the config")
        found = {path}
        waiting = [path]
        while waiting:
            new = set(_imports(waiting.pop(), path.parent)) - found
            found |= new
            waiting += (module for module in new if module.suffix == ".py")
        return found

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Collection[str]) -> None:
        file, name = _target(settings)
        sys.path.insert(0, str(file.absolute().parent))
        # Under its own name, its functions can be pickled for a process pool, and its neighbours can import it.
        spec: Any = spec_from_file_location(f"{file.stem}{'_' * (file.stem in sys.modules)}", file.absolute())
        module = sys.modules[spec.name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except (Exception, SystemExit) as error:
            raise SimjuryError(f"problem.python: {file} cannot be imported: {describe_exception(error)}") from error
        function = getattr(module, name, None)
        if not callable(function):
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise SimjuryError(f"problem.python: {file} has no function '{name}'; {suggest(name, functions)}")
        try:
            inspect.signature(function).bind(**dict.fromkeys(inputs))
        except TypeError as error:
            raise SimjuryError(f"problem.python: {name}() does not take {', '.join(inputs)}: {error}") from error
        self._function = function

    def check(self, point: Point) -> None:
        """Any point is worth a try."""

    def simulate(self, point: Point) -> Mapping[str, Any]:
        outputs: Mapping[str, Any] = self._function(**point)
        return outputs


def _target(settings: Mapping[str, Any]) -> tuple[Path, str]:
    file, _, name = validate(Settings, settings, "problem").python.rpartition(":")
    return Path(file), name


def _imports(source: Path, root: Path) -> Iterator[Path]:
    """The files below `root` that import statements in `source` would run, those in functions included."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError):  # importing the file reports these
        nodes += ast.walk(ast.parse(source.read_bytes()))
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level = getattr(node, "level", 0)
        package = getattr(node, "module", None) or ""
        for alias in node.names:
            place = source.parent.joinpath(*[".."] * (level - 1)) if level else root
            for part in filter(None, f"{package}.{alias.name}".split(".")):
                place /= part
                candidates = [place / "__init__.py", *(place.with_name(part + end) for end in all_suffixes())]
                yield from (Path(os.path.normpath(path)) for path in candidates if path.is_file())
