"""Read a scan from a file."""

from contextlib import suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.scan.block import read_block
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.lengths import Stated
from simjury.problems.indentation.scan.matrix import from_matrix
from simjury.problems.indentation.scan.vendor import from_vendor
from simjury.problems.indentation.scan.xyz import from_points

__all__ = ["HeightMap", "read_scan"]

_MOST_BYTES = 4 * 2**30
_VENDORS_TEXT = (".asc", ".sdf", ".dat")  # an instrument's header may state the units in its own way


def read_scan(
    path: str | Path, unit: str | None = None, height_unit: str | None = None, pixel: str | None = None
) -> HeightMap:
    """Gwyddion text, a bare matrix, a table of x, y and z, or an instrument's own file.

    The options override the file. `unit` is that of x and y, and of the heights too if nothing else states theirs.
    `pixel` is a size such as "0.2 um", or "0.2 x 0.25 um".
    """
    stated = Stated.from_options(unit, height_unit, pixel)
    try:
        return _read(Path(path), stated)
    except OSError as error:
        raise SimjuryError(f"{path}: {error.strerror}") from error
    except SimjuryError as error:
        raise SimjuryError(f"{path}: {error}") from error


def _read(path: Path, stated: Stated) -> HeightMap:
    if path.stat().st_size > _MOST_BYTES:
        raise SimjuryError("it is larger than 4 GiB; crop the scan or bin it")
    content = path.read_bytes()
    if not content or content.isspace():
        raise SimjuryError("it is empty")
    try:
        if b"\0" not in content and (block := read_block(content)):
            return (from_points if block.is_table else from_matrix)(block, stated)
    except SimjuryError:
        if path.suffix.lower() not in _VENDORS_TEXT or stated != Stated(None, None, None):
            raise
        with suppress(SimjuryError):
            return from_vendor(path, stated)
        raise
    return from_vendor(path, stated)
