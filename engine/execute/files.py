"""A problem's files as they were when a run began. Workers use this copy, and a store keeps it."""

import glob
import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.problem import ProblemSpec
from simjury.engine.store import lease

_MOST_FILES = 10_000
_MOST_BYTES = 2**29


@dataclass(frozen=True)
class FrozenFiles:
    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # by path from the config's folder
    executable: frozenset[str] = frozenset()
    home: str = "."  # the config's folder, from the nearest folder that holds it and all the files

    def unpack(self, root: Path) -> Path:
        """Write the files below `root`, and return the config's folder."""
        home = root / self.home
        home.mkdir(parents=True)
        for name, content in self.contents.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(content)
            (home / name).chmod(0o700 if name in self.executable else 0o600)
        return home

    def link(self, root: Path, unpacked: Path) -> Path:
        """Like `unpack`, with links to an earlier copy."""
        home = root / self.home
        home.mkdir(parents=True)
        for name in self.contents:
            if "/" in name:
                (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(unpacked / name)
        return home

    def to_bytes(self) -> bytes:
        """A zip archive, whose comment is `home`."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.comment = self.home.encode()
            for name, content in self.contents.items():
                entry = zipfile.ZipInfo(os.path.normpath(Path(self.home, name)))
                entry.external_attr = (0o100755 if name in self.executable else 0o100644) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path) -> "FrozenFiles":
        try:
            with zipfile.ZipFile(path) as archive:
                home = archive.comment.decode()
                entries = {os.path.relpath(entry.filename, home): entry for entry in archive.infolist()}
                executable = frozenset(name for name, entry in entries.items() if entry.external_attr >> 16 & 0o100)
                return cls({name: archive.read(entry) for name, entry in entries.items()}, executable, home)
        except (OSError, ValueError, zipfile.BadZipFile, zipfile.zlib.error) as error:  # type: ignore[attr-defined]
            raise SimjuryError(f"{path} is missing or damaged ({error}); restore it from a copy") from error

    def changes_since(self, old: "FrozenFiles") -> Iterator[str]:
        """For each file that differs, a phrase with the first line that does."""
        for name in sorted({*old.contents, *self.contents}):
            before = old.contents.get(name)
            now = self.contents.get(name)
            if before is None or now is None:
                yield f"{name} is {'new' if before is None else 'no longer used'}"
            elif before != now:
                lines = enumerate(zip_longest(io.BytesIO(before), io.BytesIO(now), fillvalue=b""), 1)
                number, (was, line) = next((number, pair) for number, pair in lines if pair[0] != pair[1])
                start = max(0, next(n for n, (a, b) in enumerate(zip_longest(was, line)) if a != b) - 50)
                shown = [text[start : start + 90].decode(errors="replace").strip() for text in (was, line)]
                yield f"{name}, line {number}, was {shown[0]!r}, now {shown[1]!r}"


def freeze(problem: ProblemSpec, config: Path) -> FrozenFiles:
    """Read the files that the problem finds for itself, and those that `config` declares."""
    folder = config.parent
    paths = set()
    size = 0
    for source in (problem.find().files(problem.settings, folder), _declared(problem.run.files, config)):
        for path in source:
            path = Path(os.path.normpath(folder / path))
            if path not in paths:
                paths.add(path)
                size += path.stat().st_size
            if len(paths) > _MOST_FILES or size > _MOST_BYTES:
                raise SimjuryError(
                    f"the problem has more than {_MOST_FILES:,} files or 512 MiB (at {path}); narrow problem.files"
                )
    named = {os.path.relpath(path, folder): path for path in sorted(paths)}
    return FrozenFiles(
        {name: path.read_bytes() for name, path in named.items()},
        frozenset(name for name, path in named.items() if path.stat().st_mode & 0o100),
        os.path.relpath(folder, os.path.commonpath([folder, *paths])),
    )


def _declared(patterns: Iterable[str], config: Path) -> Iterator[Path]:
    """The config is left out, since its budget may change. So are stores, caches and hidden files in a folder."""

    def walk(path: Path) -> Iterator[Path]:
        if path.is_file() and not (config.exists() and path.samefile(config)):
            yield path
        elif path.is_dir() and path.name != "__pycache__" and not (path / lease.FOLDER).exists():
            for entry in path.glob("[!.]*"):
                yield from walk(entry)

    for pattern in patterns:
        literal = (config.parent / pattern).exists()
        matches = [pattern] if literal else glob.glob(pattern, root_dir=config.parent, recursive=True)  # noqa: PTH207
        if not matches:
            raise SimjuryError(f"problem.files: nothing matches {pattern}; paths are relative to the config")
        for match in matches:
            if not any((config.parent / above / lease.FOLDER).exists() for above in Path(match).parents):
                yield from walk(config.parent / match)
