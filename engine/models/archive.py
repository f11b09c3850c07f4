"""The file of any model: an `.npz` archive of numbers, and of JSON texts. It holds no code."""

import io
import json
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.errors import DamagedModel, SimjuryError

FORMAT = 2
FIRST_FORMAT = 1  # it has only networks, and claims that state no unseen share and no noise
METADATA = "metadata"  # the entry that holds JSON
INVERSE_KIND = "inverse"  # the metadata's `kind` in an inverse model; a forward surrogate has none

_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,  # this and the next come from an array's header
    SyntaxError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,  # flags for an encryption or a compression that was never used
    TypeError,
    ValueError,
)


def write_archive(entries: Mapping[str, Any], compressed: bool = False) -> bytes:
    """The content of a file with these arrays and texts."""
    file = io.BytesIO()
    save = np.savez_compressed if compressed else np.savez
    save(file, allow_pickle=False, **entries)
    return file.getvalue()


@contextmanager
def open_archive(path: Path) -> Iterator[Mapping[str, np.ndarray]]:
    """A model file's entries. Whatever the block finds missing or malformed is reported as damage."""
    with path.open("rb") as file:
        try:
            with np.load(file, allow_pickle=False) as entries:
                _require_a_sound_directory(entries.zip)
                version = read_metadata(entries)["format"]
                if version > FORMAT:
                    raise SimjuryError(f"{path}: model format {version} is newer; upgrade simjury")
                yield entries
        except _SIGNS_OF_DAMAGE as error:
            raise DamagedModel(f"{path} is not a simjury model, or is damaged; give a store or a model") from error


def write_metadata(metadata: Mapping[str, Any], version: int = FIRST_FORMAT) -> str:
    """The text of the entry `METADATA`, which also states the format. Dataclasses become JSON objects."""
    return json.dumps({"format": version, **metadata}, default=asdict)


def read_metadata(entries: Mapping[str, np.ndarray]) -> dict[str, Any]:
    metadata = json.loads(str(entries[METADATA]))
    if not isinstance(metadata, dict):
        raise TypeError("the metadata is not a JSON object")
    return metadata


def add_prefix(prefix: str, entries: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of one part of a model, named so that they can share an archive with the other parts."""
    return {prefix + name: entry for name, entry in entries.items()}


def under_prefix(prefix: str, entries: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The entries that `add_prefix` was given."""
    return {name.removeprefix(prefix): entries[name] for name in entries if name.startswith(prefix)}


def _require_a_sound_directory(archive: zipfile.ZipFile) -> None:
    """Checksums cover only the entries. Damage to their list could hide one that a model may be without."""
    for entry in archive.infolist():
        archive.open(entry).close()  # this compares its name with that in its own header
        if entry.comment:
            raise zipfile.BadZipFile("a comment has swallowed the following entries")
