"""A matrix of heights: Gwyddion's text export, or a bare one."""

import re
from typing import NamedTuple

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.numerals import to_number
from simjury.problems.indentation.scan.block import Block
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.lengths import UnitOverrides, micrometres

_ENTRY = re.compile(r"[#\s\"]*([^:：=]+?)\s*[:：=][\s,;\"]*(.*?)[\s,;\"]*")  # noqa: RUF001
_SIZE = re.compile(r"(\d[\d.,]*(?:[eE][-+]?\d+)?)[\s,;]*(\D*)")
_CYRILLIC = {"нм": "nm", "мкм": "um", "мм": "mm", "м": "m"}

_AXIS_EVENNESS = 0.02  # the relative difference between the steps of a row of coordinates, at most


class _Length(NamedTuple):
    number: float
    unit: str


def from_matrix(block: Block, overrides: UnitOverrides) -> HeightMap:
    """The scan in a block that has one number for each pixel."""
    width, height, value_unit = _read_header(block.header)
    values = block.values
    has_empty_corner = not np.isfinite(values[0, 0]) and not np.isnan(values[:, 0]).all()
    if has_empty_corner and _is_axis(values[0, 1:]):
        raise SimjuryError("its first row and column are coordinates; export the heights alone, or as XYZ")
    rows, columns = values.shape
    value_scale = micrometres(value_unit)
    if overrides.pixel:
        dx, dy = overrides.pixel
    elif width and height:
        dx = _in_micrometres(width, overrides) / columns
        dy = _in_micrometres(height, overrides) / rows
    else:
        also = "" if overrides.height_unit or overrides.unit or value_scale else " `height_unit=nm`"
        raise SimjuryError(f'the size of its pixels is missing; give the units, as in `pixel="0.2 um"`{also}')
    if value_unit and not value_scale and not overrides.height_unit:
        raise SimjuryError(f"its values are in '{value_unit:.20}', which is no length; export the height channel")
    return HeightMap(values * overrides.height_scale(value_scale), dx, dy)


def _in_micrometres(length: _Length, overrides: UnitOverrides) -> float:
    scale = overrides.unit or micrometres(length.unit)
    if not scale:
        raise SimjuryError("the unit of its width and height is missing; give it, as in `unit=um`")
    return length.number * scale


def _is_axis(values: np.ndarray) -> bool:
    """Whether the values rise or fall in even steps, as coordinates do."""
    steps = np.diff(values)
    return bool(steps[0] and np.allclose(steps, steps[0], rtol=_AXIS_EVENNESS, atol=0))


def _read_header(lines: list[str]) -> tuple[_Length | None, _Length | None, str]:
    """The field's width and height, and the unit of the values, as far as the header has them."""
    matches = filter(None, map(_ENTRY.fullmatch, lines))
    entries = {match[1].casefold(): match[2] for match in matches}
    texts = [entries.get(key, "") for key in ("width", "height", "value units")]
    last_three = list(entries.values())[-3:]
    if not any(texts) and _is_translated_header(last_three, lines[-3:]):
        texts = last_three
    width, height, value_unit = texts
    return _parse_length(width), _parse_length(height), _CYRILLIC.get(value_unit, value_unit)


def _is_translated_header(values: list[str], lines: list[str]) -> bool:
    """Gwyddion translates its keys, but keeps their order, which ends with the width, height and unit of the values."""
    is_length = [_parse_length(value) is not None for value in values]
    are_comments = all(line.lstrip('"').startswith("#") for line in lines)
    return is_length == [True, True, False] and are_comments


def _parse_length(text: str) -> _Length | None:
    """A positive number and its unit, or None if the text is something else."""
    match = _SIZE.fullmatch(text)
    if not match:
        return None
    number = to_number(match[1])
    unit = _CYRILLIC.get(match[2], match[2])
    return _Length(number, unit) if number > 0 else None
