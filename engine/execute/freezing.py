"""Find the files that a problem needs, and read them once for a whole run."""

import glob
import os
import stat
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.execute.files import FrozenFiles
from simjury.engine.problem import ProblemSpec
from simjury.engine.store import lease

_MOST_FILES = 10_000
_MOST_MEBIBYTES = 512


def freeze(problem: ProblemSpec, config: Path) -> FrozenFiles:
    """Read the files that the problem finds for itself, and those that `config` declares in `problem.files`."""
    folder = config.parent
    found = problem.find().files(problem.settings, folder)
    paths = _within_limits(chain(found, _declared(problem.run.files, config)), folder)
    named = {os.path.relpath(path, folder): path for path in sorted(paths)}
    return FrozenFiles(
        contents={name: path.read_bytes() for name, path in named.items()},
        executable=frozenset(name for name, path in named.items() if path.stat().st_mode & stat.S_IXUSR),
        home=os.path.relpath(folder, os.path.commonpath([folder, *paths])),
    )


def _within_limits(files: Iterable[Path], folder: Path) -> set[Path]:
    """The distinct paths of `files`, which may be relative to `folder`. It stops as soon as there are too many."""
    paths = set()
    size = 0
    for file in files:
        path = Path(os.path.normpath(folder / file))
        if path in paths:
            continue
        paths.add(path)
        size += path.stat().st_size
        if len(paths) > _MOST_FILES or size > _MOST_MEBIBYTES * 2**20:
            raise SimjuryError(
                f"the problem has more than {_MOST_FILES:,} files or {_MOST_MEBIBYTES} MiB (at {path}); "
                "narrow problem.files"
            )
    return paths


def _declared(patterns: Iterable[str], config: Path) -> Iterator[Path]:
    """The files that `patterns` match, or that lie in folders which they match. Nothing in a store counts."""
    folder = config.parent
    for pattern in patterns:
        is_literal = (folder / pattern).exists()
        matches = [pattern] if is_literal else glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        if not matches:
            raise SimjuryError(f"problem.files: nothing matches {pattern}; paths are relative to the config")
        for match in matches:
            if not any(_is_store(folder / parent) for parent in Path(match).parents):
                yield from _files_in(folder / match, config)


def _files_in(path: Path, config: Path) -> Iterator[Path]:
    """The file `path`, or those below the folder `path`, without stores, caches and hidden files.

    The config is left out too, since its budget may change.
    """
    if path.is_file():
        is_config = config.exists() and path.samefile(config)
        if not is_config:
            yield path
    elif path.is_dir() and path.name != "__pycache__" and not _is_store(path):
        for entry in path.glob("[!.]*"):
            yield from _files_in(entry, config)


def _is_store(folder: Path) -> bool:
    return (folder / lease.FOLDER).exists()
