"""A table of instrumented Berkovich indents, as the three force features of `curve.py`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import FORCE, LENGTH, RATIO, STRESS, Dimension

_SPANS = [(force, length) for force in ("N", "kN", "mN", "uN") for length in ("m", "mm", "um", "nm")]
_PER_LENGTH = {f"{force}/{length}": FORCE.scales[force] / LENGTH.scales[length] for force, length in _SPANS}
_PER_AREA = {f"{force}/{length}2": FORCE.scales[force] / LENGTH.scales[length] ** 2 for force, length in _SPANS}
_QUANTITIES = {
    "C": Quantity(
        replace(STRESS, scales={"GPa": 1e9, **STRESS.scales, **_PER_AREA}), ("curvature", "loading_curvature")
    ),
    # In a unit of stress, it has been divided by the depth already.
    "S": Quantity(
        Dimension("stiffness", {**_PER_LENGTH, **STRESS.scales}),
        ("dP/dh", "dPdh", "d P/dh", "dF/dh", "stiffness", "contact_stiffness", "unloading_stiffness"),
    ),
    "Wp/Wt": Quantity(RATIO.or_percent(), ("WpWt", "Wp/Wtot", "Wpl/Wtot", "Wplast/Wtotal")),
    "hm": Quantity(LENGTH, ("hmax", "h_m", "h_max", "max_depth", "max._depth", "maximum_depth")),
    "Pm": Quantity(FORCE, ("Pmax", "P_m", "P_max", "Fmax", "F_max", "max_load", "max._load", "max_force", "peak_load")),
}
_CURVATURES_GPA = (0.1, 2000)
_STIFFNESSES = (1.4, 2000)  # S / C, which is 2 for an elastic cone and 1.5 for an elastic sphere
_DEEPEST_M = 1e-3
_RECOVERY = 1.7  # the elastic share of the work, over C / S: 3m / (m + 1), for unloading with the exponent m = 1.35


@dataclass(frozen=True, eq=False)
class LoadDepth:
    features: np.ndarray  # (indents, 3): `C_GPa`, `S_GPa` and `Wp_Wt`
    depth_um: np.ndarray  # the greatest of each indent


def read_load_depth(source: Any) -> LoadDepth:
    """`source` is a path or a DataFrame, with a row for each indent."""
    table = Measurements(source, _QUANTITIES)
    has = table.positions.keys()
    if not (has >= {"S", "Wp/Wt"} and ("C" in has or has >= {"Pm", "hm"})):
        raise SimjuryError(
            f"{table.origin}: its header must name C (GPa) or Pm (mN), dP/dh (N/m), hm (nm) and Wp/Wt, in these units "
            f"or others. It has {', '.join(has) or 'none of them'}"
        )
    is_scaled = STRESS.find(table.unit("S")) is not None
    if not has & {"hm", "Pm"}:
        raise SimjuryError(
            f"{table.origin} needs the greatest depth, since shallow indents read too hard; add a column 'hm (nm)'"
        )
    if not len(table.table):
        raise SimjuryError(f"{table.origin} has no indents under its header")

    def require_all(valid: np.ndarray, fault: str, *values: np.ndarray) -> None:
        if not valid.all():
            row = int(valid.argmin())
            raise SimjuryError(f"{table.name_row(row)}: {fault.format(*(column[row] for column in values))}")

    given = {name: column.values for name, column in table.read().items()}
    for name, values in given.items():
        require_all(~np.isnan(values), f"{name} is empty; fill it in, or remove the row")
        require_all(values > 0, f"{name} must be positive")
    with np.errstate(all="ignore"):  # what overflows is refused below
        c = given["C"] if "C" in given else given["Pm"] / given["hm"] ** 2
        depth = given["hm"] if "hm" in given else np.sqrt(given["Pm"] / c)
        s = (given["S"] if is_scaled else given["S"] / depth) / 1e9
        c = c / 1e9
        work = given["Wp/Wt"]
        require_all(_within(c, *_CURVATURES_GPA), "no metal has C = {:.4g} GPa; check the units", c)
        if given.keys() >= {"Pm", "hm"}:
            implied = given["Pm"] / given["hm"] ** 2 / 1e9
            fault = "C is {:.4g} GPa, but Pm / hm^2 is {:.4g} GPa; check the units"
            require_all(_within(implied / c, 1 / 1.5, 1.5), fault, c, implied)
        fault = "dP/dh over hm is {:.4g} GPa, which cannot go with C = {:.4g} GPa; check the units"
        require_all(_within(s / c, *_STIFFNESSES), fault, s, c)
    require_all(depth < _DEEPEST_M, "no indenter goes {:.4g} mm deep; check the units", 1e3 * depth)
    require_all(work < 1, "Wp/Wt = {:g} must be below 1; if it is in percent, write 'Wp/Wt (%)'", work)
    elastic = _RECOVERY * c / s
    require_all(
        _within(1 - work, elastic / 2 - 0.05, 2 * elastic + 0.05),
        "Wp/Wt is {:.3g}, but C and dP/dh imply about {:.2g}; give the plastic share of the work, not the elastic",
        *(work, 1 - elastic),
    )
    return LoadDepth(np.column_stack([c, s, work]), 1e6 * depth)


def _within(values: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> np.ndarray:
    return (low <= values) & (values <= high)
