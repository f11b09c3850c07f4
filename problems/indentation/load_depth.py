"""A table of instrumented Berkovich indents, as the three force features of `solver/curve.py`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import FORCE, LENGTH, RATIO, STRESS, Dimension


def _force_units_over_length(power: int, suffix: str) -> dict[str, float]:
    """The scales of units such as `mN/nm`, or with the `power` 2 and the `suffix` "2", such as `mN/nm2`."""
    scales = {}
    for force in ("N", "kN", "mN", "uN"):
        for length in ("m", "mm", "um", "nm"):
            scales[f"{force}/{length}{suffix}"] = FORCE.scales[force] / LENGTH.scales[length] ** power
    return scales


_CURVATURE = replace(STRESS, scales={"GPa": 1e9, **STRESS.scales, **_force_units_over_length(2, "2")})
# A stiffness in a unit of stress has been divided by the depth already.
_STIFFNESS = Dimension("stiffness", {**_force_units_over_length(1, ""), **STRESS.scales})
_QUANTITIES = {
    "C": Quantity(_CURVATURE, ("curvature", "loading_curvature")),
    "S": Quantity(
        _STIFFNESS,
        ("dP/dh", "dPdh", "d P/dh", "dF/dh", "stiffness", "contact_stiffness", "unloading_stiffness"),
    ),
    "Wp/Wt": Quantity(RATIO.or_percent(), ("WpWt", "Wp/Wtot", "Wpl/Wtot", "Wplast/Wtotal")),
    "hm": Quantity(LENGTH, ("hmax", "h_m", "h_max", "max_depth", "max._depth", "maximum_depth")),
    "Pm": Quantity(FORCE, ("Pmax", "P_m", "P_max", "Fmax", "F_max", "max_load", "max._load", "max_force", "peak_load")),
}
# Values outside these are in other units than their headings say.
_CURVATURES_GPA = (0.1, 2000)
_STIFFNESS_RATIOS = (1.4, 2000)  # S / C, which is 2 for an elastic cone and 1.5 for an elastic sphere
_CURVATURE_RATIOS = (1 / 1.5, 1.5)  # of Pm / hm^2 to C
_DEEPEST_M = 1e-3
_RECOVERY = 1.7  # the elastic share of the work, over C / S: 3m / (m + 1), for unloading with the exponent m = 1.35
# A measured elastic share may differ from that by this factor, and then by this margin.
_RECOVERY_FACTOR = 2
_RECOVERY_MARGIN = 0.05


@dataclass(frozen=True, eq=False)
class LoadDepth:
    """The indents of one table."""

    features: np.ndarray  # (indents, 3): `C_GPa`, `S_GPa` and `Wp_Wt`
    depth_um: np.ndarray  # the greatest of each indent


def read_load_depth(source: Any) -> LoadDepth:
    """Read `source`, a path or a DataFrame with a row for each indent. Values that no metal can give are refused."""
    table = Measurements(source, _QUANTITIES)
    _require_columns(table)
    is_over_depth = STRESS.find(table.unit("S")) is not None
    if not table.positions.keys() & {"hm", "Pm"}:
        raise SimjuryError(
            f"{table.origin} needs the greatest depth, since shallow indents read too hard; add a column 'hm (nm)'"
        )
    if not len(table.table):
        raise SimjuryError(f"{table.origin} has no indents under its header")
    given = {name: column.values for name, column in table.read().items()}
    for name, values in given.items():
        _require_all(table, ~np.isnan(values), f"{name} is empty; fill it in, or remove the row")
        _require_all(table, values > 0, f"{name} must be positive")

    with np.errstate(all="ignore"):  # what overflows is refused
        curvature = given["C"] if "C" in given else given["Pm"] / given["hm"] ** 2
        depth = given["hm"] if "hm" in given else np.sqrt(given["Pm"] / curvature)
        stiffness = given["S"] if is_over_depth else given["S"] / depth
        C_GPa = curvature / 1e9
        S_GPa = stiffness / 1e9
        _check_units(table, given, C_GPa, S_GPa)
    _require_all(table, depth < _DEEPEST_M, "no indenter goes {:.4g} mm deep; check the units", 1e3 * depth)
    _check_work(table, given["Wp/Wt"], C_GPa, S_GPa)
    return LoadDepth(np.column_stack([C_GPa, S_GPa, given["Wp/Wt"]]), 1e6 * depth)


def _require_columns(table: Measurements) -> None:
    """Refuse a table that cannot give all three features."""
    names = table.positions.keys()
    has_curvature = "C" in names or ("Pm" in names and "hm" in names)
    if not (has_curvature and "S" in names and "Wp/Wt" in names):
        raise SimjuryError(
            f"{table.origin}: its header must name C (GPa) or Pm (mN), dP/dh (N/m), hm (nm) and Wp/Wt, in these units "
            f"or others. It has {', '.join(names) or 'none of them'}"
        )


def _check_units(table: Measurements, given: Mapping[str, np.ndarray], C_GPa: np.ndarray, S_GPa: np.ndarray) -> None:
    """Refuse a curvature that no metal has, or that does not go with the other columns."""
    _require_all(table, _within(C_GPa, *_CURVATURES_GPA), "no metal has C = {:.4g} GPa; check the units", C_GPa)
    if "Pm" in given and "hm" in given:
        implied = given["Pm"] / given["hm"] ** 2 / 1e9
        fault = "C is {:.4g} GPa, but Pm / hm^2 is {:.4g} GPa; check the units"
        _require_all(table, _within(implied / C_GPa, *_CURVATURE_RATIOS), fault, C_GPa, implied)
    fault = "dP/dh over hm is {:.4g} GPa, which cannot go with C = {:.4g} GPa; check the units"
    _require_all(table, _within(S_GPa / C_GPa, *_STIFFNESS_RATIOS), fault, S_GPa, C_GPa)


def _check_work(table: Measurements, plastic: np.ndarray, C_GPa: np.ndarray, S_GPa: np.ndarray) -> None:
    """Refuse a `plastic` share of the work that is in percent, or that is really the elastic share."""
    fault = "Wp/Wt = {:g} must be below 1; if it is in percent, write 'Wp/Wt (%)'"
    _require_all(table, plastic < 1, fault, plastic)
    elastic = _RECOVERY * C_GPa / S_GPa
    least = elastic / _RECOVERY_FACTOR - _RECOVERY_MARGIN
    most = elastic * _RECOVERY_FACTOR + _RECOVERY_MARGIN
    fault = "Wp/Wt is {:.3g}, but C and dP/dh imply about {:.2g}; give the plastic share of the work, not the elastic"
    _require_all(table, _within(1 - plastic, least, most), fault, plastic, 1 - elastic)


def _require_all(table: Measurements, valid: np.ndarray, fault: str, *columns: np.ndarray) -> None:
    """Refuse the first row that is not `valid`. Its values in `columns` fill the braces of `fault`."""
    if not valid.all():
        row = int(valid.argmin())
        values = [column[row] for column in columns]
        raise SimjuryError(f"{table.name_row(row)}: {fault.format(*values)}")


def _within(values: np.ndarray, low: float | np.ndarray, high: float | np.ndarray) -> np.ndarray:
    return (low <= values) & (values <= high)
