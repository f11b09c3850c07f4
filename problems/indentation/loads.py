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
# Values outside these are in another unit.
_LOADS_N = (1e-4, 2e3)
_HARDNESSES_HV = (10, 4000)
_HEAVIEST_SCALE = 120  # kgf
_FACE_ANGLE_DEG = 68  # between a face of the Vickers pyramid and its axis
# As in `250 HV10/15`, which ends in the dwell time.
_DESIGNATION = re.compile(r"(?i)(?P<before>[\d.,]*) ?HV[ _-]?(?P<after>[\d.,]*)(?: ?/ ?\d+ ?s?)?")


def parse_load(text: str) -> float:
    """The load in newtons, from text such as `9.81 N`, `1 kgf` or `HV1`."""
    text = " ".join(str(text).split())
    designation = _DESIGNATION.fullmatch(text)
    load = _load_of_scale(designation) if designation else parse_amount(text, LOAD, "load")
    require(f"the load '{text:.40}', in newtons,", load, *_LOADS_N, "; check its unit")
    return load


def parse_hardness(text: str) -> float:
    """The hardness in HV, from text such as `250`, `250 HV10` or `2.45 GPa`.

    A stress is taken as the load over the sloping area, as HV is.
    """
    text = " ".join(str(text).split())
    designation = _DESIGNATION.fullmatch(text)
    amount = _hardness_number(designation) if designation else text
    hardness = parse_amount(amount, _HARDNESS, "hardness") / _HV
    require(f"the hardness '{text:.40}', in HV,", hardness, *_HARDNESSES_HV, "; if it is in GPa or MPa, say so")
    return hardness


def vickers_hardness(load_N: float, diagonal_um: float) -> float:
    """The hardness in HV: the load in kgf, over the sloping area of the imprint in mm^2."""
    if not (load_N > 0 and diagonal_um > 0):
        raise SimjuryError(f"a hardness needs a positive load and diagonal, not {load_N:g} N and {diagonal_um:g} um")
    diagonal_m = 1e-6 * diagonal_um
    return 2 * math.sin(math.radians(_FACE_ANGLE_DEG)) * load_N / diagonal_m**2 / _HV


def _load_of_scale(designation: re.Match[str]) -> float:
    """The load in newtons of a Vickers scale, such as `HV0.5`."""
    text = designation.string
    kgf = designation["after"]
    if designation["before"] or not kgf:
        raise SimjuryError(f"load: '{text:.40}' is a hardness; give the load alone, as in 'HV{kgf or '10':.10}'")
    if re.match(r"0\d", kgf):
        raise SimjuryError(f"load: '{text:.40}' lacks its decimal mark; write it as in 'HV0.5'")
    load = KGF * to_number(kgf)
    if not load <= KGF * _HEAVIEST_SCALE:
        raise SimjuryError(
            f"load: '{text:.40}' is no Vickers scale; the number after HV is the load in kgf, up to {_HEAVIEST_SCALE}"
        )
    return load


def _hardness_number(designation: re.Match[str]) -> str:
    """The hardness in `250 HV10`. It may follow HV instead, as in `HV250`, if it is too great to be a load."""
    if designation["before"]:
        return designation["before"]
    if not to_number(designation["after"]) > _HEAVIEST_SCALE:
        raise SimjuryError(
            f"hardness: '{designation.string:.40}' names a load; put the hardness first, as in '250 HV10'"
        )
    return designation["after"]
