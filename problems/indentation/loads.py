"""The load of a hardness test, and its Vickers number, as testers write them (ISO 6507)."""

import math
import re
from dataclasses import replace

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.numerals import to_number
from simjury.engine.tables.units import FORCE, KGF, STRESS, parse_amount
from simjury.problems.indentation.materials import require

# The dial of a hardness tester is marked in grams, kilograms or kiloponds.
LOAD = replace(FORCE, scales={**FORCE.scales, "g": KGF / 1e3, "kg": KGF, "kp": KGF})
_HV = KGF * 1e6  # Pa
_HARDNESS = replace(STRESS, name="Vickers hardness", scales={"": _HV, "HV": _HV, "VHN": _HV, **STRESS.scales})
_LOADS_N = (1e-4, 2e3)
_HARDNESSES_HV = (10, 4000)
_HEAVIEST_SCALE = 120  # kgf
_DESIGNATION = re.compile(r"(?i)([\d.,]*) ?HV[ _-]?([\d.,]*)(?: ?/ ?\d+ ?s?)?")  # hardness HV load / dwell time


def parse_load(text: str) -> float:
    """In newtons, from `9.81 N`, `1 kgf` or `HV1`."""
    text = " ".join(str(text).split())
    match = _DESIGNATION.fullmatch(text)
    if not match:
        load = parse_amount(text, LOAD, "load")
    elif match[1] or not match[2]:
        raise SimjuryError(f"load: '{text:.40}' is a hardness; give the load alone, as in 'HV{match[2] or 10:.10}'")
    elif re.match(r"0\d", match[2]):
        raise SimjuryError(f"load: '{text:.40}' lacks its decimal mark; write it as in 'HV0.5'")
    elif not (load := KGF * to_number(match[2])) <= KGF * _HEAVIEST_SCALE:
        raise SimjuryError(
            f"load: '{text:.40}' is no Vickers scale; the number after HV is the load in kgf, up to {_HEAVIEST_SCALE}"
        )
    require(f"the load '{text:.40}', in newtons,", load, *_LOADS_N, "; check its unit")
    return load


def parse_hardness(text: str) -> float:
    """In HV, from `250`, `250 HV10` or `2.45 GPa`. A stress is the load over the sloping area, as HV is."""
    amount = text = " ".join(str(text).split())
    match = _DESIGNATION.fullmatch(text)
    if match:
        if not match[1] and not to_number(match[2]) > _HEAVIEST_SCALE:
            raise SimjuryError(f"hardness: '{text:.40}' names a load; put the hardness first, as in '250 HV10'")
        amount = match[1] or match[2]
    hardness = parse_amount(amount, _HARDNESS, "hardness") / _HV
    require(f"the hardness '{text:.40}', in HV,", hardness, *_HARDNESSES_HV, "; if it is in GPa or MPa, say so")
    return hardness


def vickers_hardness(load_N: float, diagonal_um: float) -> float:
    """In HV: the load in kgf, over the sloping area in mm^2 of a pyramid with 136 degrees between its faces."""
    if not (load_N > 0 and diagonal_um > 0):
        raise SimjuryError(f"a hardness needs a positive load and diagonal, not {load_N:g} N and {diagonal_um:g} um")
    return 2 * math.sin(math.radians(68)) * load_N / (1e-6 * diagonal_um) ** 2 / _HV
