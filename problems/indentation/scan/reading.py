"""Read a scan from a file."""

from contextlib import suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.scan.block import read_block
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.lengths import UnitOverrides
from simjury.problems.indentation.scan.matrix import from_matrix
from simjury.problems.indentation.scan.vendor import from_vendor
from simjury.problems.indentation.scan.xyz import from_points

__all__ = ["HeightMap", "read_scan"]

_MOST_BYTES = 4 * 2**30
_VENDORS_TEXT = (".asc", ".sdf", ".dat")  # an instrument's header may state the units in its own way


def read_scan(
    path: str | Path, unit: str | None = None, height_unit: str | None = None, pixel: str | None = None
) -> HeightMap:
    """Read a height scan from a file. The units that are given here override those in the file.

    Args:
        path: Gwyddion's text export, a bare matrix, a table of x, y and z, or an instrument's own file. The last needs
            the extra `simjury[scans]`.
        unit: The unit of x and y, such as "um". It is that of the heights too, if nothing else states theirs.
        height_unit: The unit of the heights, such as "nm".
        pixel: The size of a pixel, such as "0.2 um" or "0.2 x 0.25 um".

    Returns:
        The heights on a regular grid, in micrometres. Scattered points are resampled to one.

    Raises:
        SimjuryError: If the file cannot be read as a scan, or a unit is missing.

    Example:
        >>> scan = read_scan("matrix.csv", pixel="0.2 um", height_unit="nm")  # doctest: +SKIP
    """
    overrides = UnitOverrides.parse(unit, height_unit, pixel)
    try:
        return _read(Path(path), overrides)
    except OSError as error:
        raise SimjuryError(f"{path}: {error.strerror}") from error
    except SimjuryError as error:
        raise SimjuryError(f"{path}: {error}") from error


def _read(path: Path, overrides: UnitOverrides) -> HeightMap:
    if path.stat().st_size > _MOST_BYTES:
        raise SimjuryError("it is larger than 4 GiB; crop the scan or bin it")
    content = path.read_bytes()
    if not content or content.isspace():
        raise SimjuryError("it is empty")
    try:
        is_text = b"\0" not in content
        block = read_block(content) if is_text else None
        if block and block.is_table:
            return from_points(block, overrides)
        if block:
            return from_matrix(block, overrides)
    except SimjuryError:
        # If the vendor's reader fails too, the first error is the one that helps.
        if path.suffix.lower() in _VENDORS_TEXT and overrides == UnitOverrides(None, None, None):
            with suppress(SimjuryError):
                return from_vendor(path, overrides)
        raise
    return from_vendor(path, overrides)
