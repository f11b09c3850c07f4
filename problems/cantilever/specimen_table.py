"""From a lab's table to specimens that are possible."""

import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.points.measurements import Column, Measurements, Quantity
from simjury.engine.points.units import ANGLE, FORCE, LENGTH, PERCENT, RATIO, STRESS, parse_amount, split_amount
from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.specimens import Geometry, Specimens, keel_depth

_SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
_MEASURED = {
    "a": Quantity(LENGTH),
    "b": Quantity(LENGTH),
    "w": Quantity(LENGTH),
    "L0": Quantity(LENGTH, ("L_0", "L\N{SUBSCRIPT ZERO}")),
    "L1": Quantity(LENGTH, ("L_1", "L\N{SUBSCRIPT ONE}")),
    "P": Quantity(FORCE),
    "total_height": Quantity(LENGTH, ("height_total", "h_total", "totalheight")),
    "theta": Quantity(ANGLE, ("θ", "keel_angle")),
    "nu": Quantity(RATIO, ("\N{GREEK SMALL LETTER NU}", "poisson", "poisson_ratio", "poisson's_ratio")),
    "tilt": Quantity(ANGLE, ("tilt_angle", "sem_tilt", "stage_tilt")),
}
_YIELD = Quantity(STRESS, ("yield", "yield_strength", "sy", "sigma_y", "sigma_ys", f"{_SIGMA}y", f"{_SIGMA}_y"))
_TOLERANCE_FORMS = "{}_tolerance tol_{} {}_err {}_error {}_sd {}_std {}_uncertainty d{} Δ{} ±{} ±_{} {}_± {}±"
_TOLERANCES = {
    f"{name}_tol": Quantity(one.dimension.or_percent(), tuple(_TOLERANCE_FORMS.replace("{}", name).split()))
    for name, one in _MEASURED.items()
}
_QUANTITIES = {**_MEASURED, "yield_stress": _YIELD, **_TOLERANCES}
_REQUIRED = ("a", "w", "L0", "L1", "P")
_NEAR_MISS = re.compile(r"(?i)tilt|theta|keel|poisson|yield|height|(?<![a-z])tol(?![b-df-z])|±")
_FACE_ON = 90.0  # the tilt that shortens nothing
_LEAST_TILT = 10.0  # below it, a tilt is in radians or of another convention
_HEIGHTS_AGREE = 0.02  # of the total height


def read_specimens(
    source: Any, defaults: Mapping[str, str | float | None], tolerances: Mapping[str, str | float]
) -> tuple[Measurements, Specimens]:
    """`defaults` and `tolerances`, such as {"tilt": 52} and {"a": "10 nm"}, serve the rows that have none."""
    options = {name: _option(name, text, f"--{name.replace('_', '-')}") for name, text in defaults.items()}
    for name, text in tolerances.items():
        if name not in _MEASURED:
            raise SimjuryError(f"--tolerance {name}: nothing of that name is measured; {suggest(name, _MEASURED)}")
        options[f"{name}_tol"] = _option(f"{name}_tol", text, f"--tolerance {name}")
    table = Measurements(source, _QUANTITIES)
    _check_header(table)
    columns, count = table.read(), len(table.table)

    def fill(name: str, default: Column) -> Column:
        own = columns.get(name, Column(np.full(count, np.nan), np.zeros(count, bool)))
        empty = np.isnan(own.values)
        return Column(np.where(empty, default.values, own.values), np.where(empty, default.is_percent, own.is_percent))

    def refuse(rows: np.ndarray, fault: Callable[[int], str]) -> None:
        if rows.any():
            raise SimjuryError(f"{table.name_row(row := int(rows.argmax()))}: {fault(row)}")

    nothing = _option("nu", None, "")
    measured = {name: fill(name, options.get(name, nothing)).values for name in (*_MEASURED, "yield_stress")}
    own_theta = fill("theta", nothing).values
    _check_values(measured, refuse)
    _settle_section(measured, own_theta, refuse)
    bands = {}
    for name in _MEASURED:
        band = fill(f"{name}_tol", options.get(f"{name}_tol", nothing))
        refuse(band.values < 0, lambda _: f"{name}_tol must not be negative")  # noqa: B023
        bands[name] = np.where(band.is_percent, band.values * np.abs(measured[name]), band.values)
        bands[name][np.isnan(measured[name])] = np.nan
        if not np.isnan(band.values).all() and np.isnan(bands[name]).all():
            message = f"the tolerance of {name} is not used, since {name} follows from the other dimensions"
            warnings.warn(message, RuntimeWarning, stacklevel=4)
        if _MEASURED[name].dimension in (LENGTH, FORCE):
            refuse(bands[name] >= measured[name], lambda _: f"{name}_tol is as large as {name}; check its unit")  # noqa: B023
    return table, Specimens(
        measured, {n: band for n, band in bands.items() if not np.isnan(band).all()}, table.name_row
    )


def _option(name: str, text: str | float | None, called: str) -> Column:
    if text is None:
        return Column(np.array(np.nan), np.array(False))
    dimension = _QUANTITIES[name].dimension
    value = parse_amount(text, dimension, called)
    return Column(np.array(value), np.array(dimension.find(split_amount(str(text))[1]) == PERCENT))


def _check_header(table: Measurements) -> None:
    found = table.positions
    if missing := [name for name in (*_REQUIRED, *["b"] * ("total_height" not in found)) if name not in found]:
        raise SimjuryError(
            f"{table.origin} has no column {', '.join(map(repr, missing))}; its header must name a, b (or "
            "total_height), w, L0, L1 and P, as in 'a (nm)'; `simjury toughness --template DIR` gives an example"
        )
    if "b" in found and [table.heading(name).strip()[0] for name in "abw"] == ["a", "B", "W"]:
        raise SimjuryError(
            f"{table.origin}: in ASTM's notation B is the width and W the height, but here b is the height without "
            "the keel and w the width; name the columns so, in lower case"
        )
    if not len(table.table):
        raise SimjuryError(f"{table.origin} has a header, but no specimens")
    for position, heading in enumerate(map(str, table.table.columns)):
        if position not in found.values() and _NEAR_MISS.search(heading) and "_used" not in heading:
            warnings.warn(
                f"the column '{heading:.60}' is passed through, but not used; the optional columns are total_height, "
                "theta, nu, tilt, yield_stress, and tolerances such as a_tol",
                RuntimeWarning,
                stacklevel=5,
            )


_Refuse = Callable[[np.ndarray, Callable[[int], str]], None]


def _check_values(measured: dict[str, np.ndarray], refuse: _Refuse) -> None:
    """Also puts in the usual values for those that were not given."""
    for name in (*_REQUIRED, "b", "total_height", "yield_stress"):
        refuse(np.isnan(measured[name]) & (name in _REQUIRED), lambda _: f"{name} is empty")  # noqa: B023
        refuse(measured[name] <= 0, lambda _: f"{name} must be above zero")  # noqa: B023
    refuse(np.isnan(measured["b"]) & np.isnan(measured["total_height"]), lambda _: "give b or total_height")
    tilt, theta = measured["tilt"], measured["theta"]
    refuse(
        (tilt < _LEAST_TILT) | (tilt.round(9) > _FACE_ON),
        lambda row: (
            f"tilt = {tilt[row]:g} deg must lie between {_LEAST_TILT:g} and 90; it is the angle between the electron "
            "beam and the top face's normal, so for true heights give 90 or leave it empty"
        ),
    )
    refuse(
        (theta <= 0) | (theta.round(9) > 90),
        lambda row: f"theta = {theta[row]:g} deg is impossible; 45 is the usual keel, and 90 a rectangle",
    )
    measured["tilt"] = np.nan_to_num(tilt, nan=_FACE_ON)
    measured["nu"] = np.nan_to_num(measured["nu"], nan=Beam.nu)


def _settle_section(measured: dict[str, np.ndarray], own_theta: np.ndarray, refuse: _Refuse) -> None:
    """Leave two of b, theta and total_height in each row. Two measured heights come before a default theta."""
    both = ~np.isnan(measured["b"] + measured["total_height"])
    measured["theta"] = np.where(both, own_theta, np.nan_to_num(measured["theta"], nan=Beam.theta_deg))
    true = Geometry.of(measured)
    total, keel = measured["total_height"] / np.sin(np.radians(measured["tilt"])), keel_depth(true.w, true.theta)
    refuse(
        np.abs(true.b + keel - total) > _HEIGHTS_AGREE * total,
        lambda row: (
            f"b and theta give a total height of {_um(true.b[row] + keel[row])}, but total_height is "
            f"{_um(total[row])}; give two of the three (b leaves out the keel)"
        ),
    )
    refuse(
        true.theta.round(9) > 90, lambda row: f"total_height = {_um(total[row])} is less than b = {_um(true.b[row])}"
    )
    refuse(
        true.b <= 0,
        lambda row: (
            f"total_height = {_um(total[row])} leaves nothing above a keel of {_um(keel[row])} "
            f"(theta = {true.theta[row]:g} deg); check theta and the units"
        ),
    )
    refuse(
        true.a >= true.b,
        lambda row: (
            f"the notch, a = {_um(true.a[row])}, is as deep as b = {_um(true.b[row])} or deeper; "
            "it must end above the keel, so check the units"
        ),
    )
    measured["total_height"] = np.where(both & ~np.isnan(own_theta), np.nan, measured["total_height"])


def _um(length: float) -> str:
    return f"{1e6 * length:.4g} um"
