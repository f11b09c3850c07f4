"""A user's own function, `simulate(**inputs) -> {"y": ...}`, as a problem."""

import ast
import inspect
import os
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import all_suffixes
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from simjury.engine.config.validation import validate
from simjury.engine.errors import SimjuryError, describe_exception, suggest
from simjury.engine.problem import Point, Solver


@dataclass(frozen=True)
class Settings:
    """The `[problem]` key of a Python function."""

    python: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r".+\.py:\w+", self.python):
            raise ValueError(f'python must look like "file.py:function", not {self.python!r}')


class PythonProblem:
    """The function that `python = "file.py:function"` names. Its folder joins the import path, as a script's does."""

    solver = Solver()
    shares_files = True

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> set[Path]:
        """The file, and the modules in its folder that it imports, directly or not."""
        file, _ = _file_and_function(settings)
        path = folder / file
        if not path.is_file():
            raise SimjuryError(f"problem.python: no Python file {path}; the path is relative to the config")
        found = {path}
        waiting = [path]
        while waiting:
            new = set(_imported_files(waiting.pop(), path.parent)) - found
            found |= new
            waiting += (module for module in new if module.suffix == ".py")
        return found

    def __init__(self, settings: Mapping[str, Any], inputs: Collection[str], outputs: Collection[str]) -> None:
        file, name = _file_and_function(settings)
        module = _import_file(file)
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
        """Refuse no point, since only the function can tell whether it will fail."""

    def simulate(self, point: Point) -> Mapping[str, Any]:
        outputs: Mapping[str, Any] = self._function(**point)
        return outputs


def _file_and_function(settings: Mapping[str, Any]) -> tuple[Path, str]:
    file, _, name = validate(Settings, settings, "problem").python.rpartition(":")
    return Path(file), name


def _import_file(file: Path) -> ModuleType:
    """Import a file under its own name, so that its functions can be pickled and its neighbours can import it."""
    sys.path.insert(0, str(file.absolute().parent))
    name = file.stem
    if name in sys.modules:  # a file called `random.py` must not replace that module
        name += "_"
    spec: Any = spec_from_file_location(name, file.absolute())
    module = module_from_spec(spec)
    sys.modules[name] = module
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise SimjuryError(f"problem.python: {file} cannot be imported: {describe_exception(error)}") from error
    return module


def _imported_files(source: Path, root: Path) -> Iterator[Path]:
    """The files below `root` that import statements in `source` would run, those in functions included."""
    try:
        tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):  # importing the file reports these
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(root, alias.name)
        elif isinstance(node, ast.ImportFrom):
            start = root
            if node.level:  # a relative import, in which each dot after the first goes up one folder
                start = source.parent / ("../" * (node.level - 1))
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _module_files(start, name)


def _module_files(folder: Path, dotted_name: str) -> Iterator[Path]:
    """The files in `folder` of a module such as `a.b.c`, and of each package above it."""
    for part in dotted_name.split("."):
        as_package = folder / part / "__init__.py"
        as_module = [folder / f"{part}{suffix}" for suffix in all_suffixes()]
        for path in (as_package, *as_module):
            if path.is_file():
                yield Path(os.path.normpath(path))
        folder /= part
