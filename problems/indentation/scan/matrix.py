"""A matrix of heights: Gwyddion's text export, or a bare one."""

import re

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.numerals import to_number
from simjury.problems.indentation.scan.block import Block
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.lengths import Stated, micrometres

_ENTRY = re.compile(r"[#\s\"]*([^:：=]+?)\s*[:：=][\s,;\"]*(.*?)[\s,;\"]*")  # noqa: RUF001
_SIZE = re.compile(r"(\d[\d.,]*(?:[eE][-+]?\d+)?)[\s,;]*(\D*)")
_CYRILLIC = {"нм": "nm", "мкм": "um", "мм": "mm", "м": "m"}


def from_matrix(block: Block, stated: Stated) -> HeightMap:
    width, height, value_unit = _read_header(block.header)
    values = block.values
    if not (np.isnan(values[:, 0]).all() or np.isfinite(values[0, 0])) and _is_axis(values[0, 1:]):
        raise SimjuryError("its first row and column are coordinates; export the heights alone, or as XYZ")
    rows, columns = values.shape
    if stated.pixel:
        dx, dy = stated.pixel
    elif width and height and (stated.unit or (micrometres(width[1]) and micrometres(height[1]))):
        dx, dy = (size * (stated.unit or micrometres(unit) or 0) for size, unit in (width, height))
        dx = dx / columns
        dy = dy / rows
    elif width and height:
        raise SimjuryError("the unit of its width and height is missing; give it, as in --unit um")
    else:
        also = "" if stated.height_unit or stated.unit or micrometres(value_unit) else " --height-unit nm"
        raise SimjuryError(f'the size of its pixels is missing; give the units, as in --pixel "0.2 um"{also}')
    if value_unit and not micrometres(value_unit) and not stated.height_unit:
        raise SimjuryError(f"its values are in '{value_unit:.20}', which is no length; export the height channel")
    return HeightMap(values * stated.height_scale(micrometres(value_unit)), dx, dy)


def _is_axis(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _read_header(lines: list[str]) -> tuple[tuple[float, str] | None, tuple[float, str] | None, str]:
    """Gwyddion translates its keys, but keeps their order: the channel, width, height and unit of the values."""
    entries = {entry[1].casefold(): entry[2] for line in lines if (entry := _ENTRY.fullmatch(line))}
    texts = [entries.get(key, "") for key in ("width", "height", "value units")]
    if not any(texts) and len(entries) >= 3 and all(map(_size, [*entries.values()][-3:-1])):
        texts = [*entries.values()][-3:]
        if _size(texts[2]) or not all(line.lstrip('"').startswith("#") for line in lines[-3:]):
            texts = ["", "", ""]
    return _size(texts[0]), _size(texts[1]), _CYRILLIC.get(texts[2], texts[2])


def _size(text: str) -> tuple[float, str] | None:
    match = _SIZE.fullmatch(text)
    return (size, _CYRILLIC.get(match[2], match[2])) if match and (size := to_number(match[1])) > 0 else None
