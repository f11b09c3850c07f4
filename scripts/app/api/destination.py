"""Where a report or an export goes, and how it gets there."""

import os
import uuid
from pathlib import Path

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError
from simjury.engine.store.marker import read_marker


def name_of(source: Path) -> str:
    """What a store or a model file is called in titles and in default file names."""
    return source.stem if source.is_file() else Path(os.path.normpath(source.absolute())).name


def choose_destination(source: Path, output: PathLike | None, ending: str) -> Path:
    """`output`, or a file named after `source` in that folder or the current one. It is never part of a store."""
    if output is None:
        around = _store_around(Path.cwd())
        path = around.parent if around else Path()
    else:
        path = Path(output)
    try:
        if path.is_dir():
            path /= name_of(source) + ending
        elif str(output).endswith(os.sep):
            raise SimjuryError(f"cannot write to {output}: there is no such folder; make it first")
        if not path.parent.is_dir():
            raise SimjuryError(f"cannot write {path}: there is no folder {path.parent}; make it first")
        store = _store_around(path.resolve().parent)
        if store:
            raise SimjuryError(f"{path} lies inside the store {store}; give `output=` a place outside it")
        if path.exists() and source.exists() and path.samefile(source):
            raise SimjuryError(f"{path} is the model itself; give `output=` another name")
        if path.exists() and not path.is_file():
            raise SimjuryError(f"{path} is not an ordinary file; give `output=` a file name")
    except OSError as error:
        raise SimjuryError(f"cannot write {path}: {error.strerror}; give `output=` another place") from error
    return path


def is_occupied(folder: Path) -> bool:
    """Whether something other than an empty folder is there."""
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old file or the whole new one."""
    target = path.resolve()
    draft = target.with_name(f".simjury-{uuid.uuid4().hex}")
    try:
        file = draft.open("xb")
        try:
            with file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SimjuryError(f"cannot write {path}: {error.strerror}; give `output=` another place") from error


def _store_around(folder: Path) -> Path | None:
    """The store that `folder` is, or lies in, if any."""
    for candidate in (folder, *folder.parents):
        try:
            read_marker(candidate)
        except (SimjuryError, OSError):
            continue
        return candidate
    return None
