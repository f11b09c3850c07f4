"""A problem's files as they were when a run began. Workers use this copy, and a store keeps it."""

import io
import os
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from simjury.engine.errors import SimjuryError

_MODE_SHIFT = 16  # a zip archive keeps a file's Unix mode in the upper half of its attributes
_QUOTED_LENGTH = 90  # bytes of a changed line
_QUOTED_BEFORE = 50  # of those, before the first that differs


@dataclass(frozen=True)
class FrozenFiles:
    """The contents of a problem's files. They may lie in the config's folder, below it or above it."""

    contents: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # by path from the config's folder
    executable: frozenset[str] = frozenset()
    home: str = "."  # the config's folder, from the nearest folder that holds it and all the files

    def unpack(self, root: Path) -> Path:
        """Write the files below `root`, and return the config's folder."""
        home = root / self.home
        home.mkdir(parents=True)
        for name, content in self.contents.items():
            path = home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(0o700 if name in self.executable else 0o600)
        return home

    def link(self, root: Path, unpacked: Path) -> Path:
        """Like `unpack`, but make links to the earlier copy whose config's folder is `unpacked`."""
        home = root / self.home
        home.mkdir(parents=True)
        for name in self.contents:
            path = home / name
            if "/" in name:
                path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(unpacked / name)
        return home

    def to_bytes(self) -> bytes:
        """A zip archive, whose comment is `home`."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.comment = self.home.encode()
            for name, content in self.contents.items():
                permissions = 0o755 if name in self.executable else 0o644
                entry = zipfile.ZipInfo(os.path.normpath(Path(self.home, name)))
                entry.external_attr = (stat.S_IFREG | permissions) << _MODE_SHIFT
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path) -> "FrozenFiles":
        """Read an archive that `to_bytes` made."""
        contents = {}
        executable = set()
        try:
            with zipfile.ZipFile(path) as archive:
                home = archive.comment.decode()
                for entry in archive.infolist():
                    name = os.path.relpath(entry.filename, home)
                    contents[name] = archive.read(entry)
                    if (entry.external_attr >> _MODE_SHIFT) & stat.S_IXUSR:
                        executable.add(name)
        except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise SimjuryError(f"{path} is missing or damaged ({error}); restore it from a copy") from error
        return cls(contents, frozenset(executable), home)

    def changes_since(self, old: "FrozenFiles") -> Iterator[str]:
        """For each file that differs, a phrase with the first line that does."""
        for name in sorted({*old.contents, *self.contents}):
            if name not in old.contents:
                yield f"{name} is new"
            elif name not in self.contents:
                yield f"{name} is no longer used"
            elif old.contents[name] != self.contents[name]:
                yield f"{name}, {_first_change(old.contents[name], self.contents[name])}"


def _first_change(old: bytes, new: bytes) -> str:
    """Such as "line 3, was 'a = 1', now 'a = 2'", for two contents that differ."""
    lines = zip_longest(io.BytesIO(old), io.BytesIO(new), fillvalue=b"")
    for number, (old_line, new_line) in enumerate(lines, 1):
        if old_line != new_line:
            unchanged = len(os.path.commonprefix([old_line, new_line]))  # noqa: RUF071 (these are no paths)
            start = max(0, unchanged - _QUOTED_BEFORE)
            return f"line {number}, was {_quote(old_line, start)}, now {_quote(new_line, start)}"
    raise ValueError("the contents are the same")


def _quote(line: bytes, start: int) -> str:
    return repr(line[start : start + _QUOTED_LENGTH].decode(errors="replace").strip())
