"""From a lab's table to specimens that are possible."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.points.measurements import Column, Measurements, Quantity
from simjury.engine.points.units import ANGLE, FORCE, LENGTH, PERCENT, RATIO, STRESS, parse_amount, split_amount
from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.specimens import Geometry, Specimens, keel_depth, true_height

_SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
_MEASURED = {
    "a": Quantity(LENGTH),
    "b": Quantity(LENGTH),
    "w": Quantity(LENGTH),
    "L0": Quantity(LENGTH, ("L_0",)),
    "L1": Quantity(LENGTH, ("L_1",)),
    "P": Quantity(FORCE),
    "total_height": Quantity(LENGTH, ("height_total", "h_total", "totalheight")),
    "theta": Quantity(ANGLE, ("θ", "keel_angle")),
    "nu": Quantity(RATIO, ("\N{GREEK SMALL LETTER NU}", "poisson", "poisson_ratio", "poisson's_ratio")),
    "tilt": Quantity(ANGLE, ("tilt_angle", "sem_tilt", "stage_tilt")),
}
_YIELD = Quantity(STRESS, ("yield", "yield_strength", "sy", "sigma_y", "sigma_ys", f"{_SIGMA}y", f"{_SIGMA}_y"))
_TOLERANCE_FORMS = "{}_tolerance tol_{} {}_err {}_error {}_sd {}_std {}_uncertainty ±{} ±_{} {}_± {}±"
_TOLERANCES = {
    f"{name}_tol": Quantity(one.dimension.or_percent(), tuple(_TOLERANCE_FORMS.replace("{}", name).split()))
    for name, one in _MEASURED.items()
}
_QUANTITIES = {**_MEASURED, "yield_stress": _YIELD, **_TOLERANCES}
_REQUIRED = ("a", "w", "L0", "L1", "P")
# Other headings that may be meant for a quantity. To pass over the first kind would give a wrong toughness.
_DECISIVE = {"tilt": "tilt", "theta": "theta|θ|keel", "nu": "poisson"}
_ADVISORY = r"yield|height|(?<![a-z])tol(?![b-df-z])|±|^[dΔ]_?([abwp]|l[01])(?![a-z])"
_FACE_ON = 90.0  # the tilt that shortens nothing
_LEAST_TILT = 10.0  # below it, a tilt is in radians or of another convention
_HEIGHTS_AGREE = 0.02  # of the total height
_NOTHING = Column(np.array(np.nan), np.array(False))


def read_specimens(
    source: Any, defaults: Mapping[str, str | float | None], tolerances: Mapping[str, str | float]
) -> tuple[Measurements, Specimens]:
    """`defaults` and `tolerances`, such as {"tilt": 52} and {"a": "10 nm"}, serve the rows that have none."""
    options = {
        name: _option(name, text, f"--{name.replace('_', '-')}") for name, text in defaults.items() if text is not None
    }
    for name, text in tolerances.items():
        if name not in _MEASURED:
            raise SimjuryError(f"--tolerance {name}: nothing of that name is measured; {suggest(name, _MEASURED)}")
        options[f"{name}_tol"] = _option(f"{name}_tol", text, f"--tolerance {name}")
    table = Measurements(source, _QUANTITIES)
    _check_header(table)
    _check_other_columns(table, {*options, *table.positions})
    columns = table.read()

    def fill(name: str, default: Column) -> Column:
        own = columns.get(name, _NOTHING)
        empty = np.broadcast_to(np.isnan(own.values), len(table.table))
        return Column(np.where(empty, default.values, own.values), np.where(empty, default.is_percent, own.is_percent))

    filled = {name: fill(name, options.get(name, _NOTHING)) for name in _QUANTITIES}
    measured = {name: filled[name].values for name in (*_MEASURED, "yield_stress")}
    _check_values(table, measured)
    measured |= {
        "tilt": np.nan_to_num(measured["tilt"], nan=_FACE_ON),
        "nu": np.nan_to_num(measured["nu"], nan=Beam.nu),
    }
    measured |= _settle_section(table, measured, fill("theta", _NOTHING).values)
    bands = {}
    for name in _MEASURED:
        if not np.isnan(band := _absolute_tolerance(table, name, measured[name], filled[f"{name}_tol"])).all():
            bands[name] = band
    return table, Specimens(measured, bands, table.name_row)


def _option(name: str, text: str | float, called: str) -> Column:
    dimension = _QUANTITIES[name].dimension
    value = parse_amount(text, dimension, called)
    return Column(np.array(value), np.array(dimension.find(split_amount(str(text))[1]) == PERCENT))


def _refuse(table: Measurements, rows: np.ndarray, fault: str, **values: np.ndarray) -> None:
    """Name the first of `rows`, if any. Its `values` fill the fields of `fault`."""
    if rows.any():
        row = int(rows.argmax())
        raise SimjuryError(f"{table.name_row(row)}: {fault.format(**{k: column[row] for k, column in values.items()})}")


def _check_header(table: Measurements) -> None:
    found = table.positions
    needed = _REQUIRED if "total_height" in found else (*_REQUIRED, "b")
    if missing := [name for name in _MEASURED if name in needed and name not in found]:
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


def _check_other_columns(table: Measurements, stated: set[str]) -> None:
    if {"b", "total_height"} <= stated:
        stated = {*stated, "theta"}
    for position, heading in enumerate(map(str, table.table.columns)):
        if position in table.positions.values() or "_used" in heading:  # such as a result of ours
            continue
        for name, pattern in _DECISIVE.items():
            if name not in stated and re.search(pattern, heading, re.IGNORECASE):
                raise SimjuryError(
                    f"{table.origin}: the column '{heading:.60}' may bear on {name}; name it '{name}' if it holds "
                    f"that, or else state {name} with --{name}{' (90 if heights are true)' * (name == 'tilt')}"
                )
        if re.search(_ADVISORY, heading, re.IGNORECASE):
            message = (
                "is passed through, but not used; the names that are read include total_height, yield_stress, a_tol"
            )
            warnings.warn(f"the column '{heading:.60}' {message}", RuntimeWarning, stacklevel=5)


def _check_values(table: Measurements, measured: Mapping[str, np.ndarray]) -> None:
    for name in _REQUIRED:
        _refuse(table, np.isnan(measured[name]), f"{name} is empty")
    _refuse(table, np.isnan(measured["b"]) & np.isnan(measured["total_height"]), "b is empty; give it, or total_height")
    for name in (*_REQUIRED, "b", "total_height", "yield_stress"):
        _refuse(table, measured[name] <= 0, f"{name} must be above zero")
    tilt, theta = measured["tilt"], measured["theta"]
    _refuse(
        table,
        (tilt < _LEAST_TILT) | (tilt.round(9) > _FACE_ON),
        f"tilt = {{tilt:g}} deg must lie between {_LEAST_TILT:g} and 90; it is the angle between the electron beam and "
        "the top face's normal, so for true heights give 90 or leave it empty",
        tilt=tilt,
    )
    fault = "theta = {theta:g} deg is impossible; 45 is the usual keel, and 90 a rectangle"
    _refuse(table, (theta <= 0) | (theta.round(9) > 90), fault, theta=theta)


def _settle_section(
    table: Measurements, measured: Mapping[str, np.ndarray], own_theta: np.ndarray
) -> dict[str, np.ndarray]:
    """theta and total_height, so that each row has two of those and b. Two measured heights beat a default theta."""
    both = ~np.isnan(measured["b"] + measured["total_height"])
    theta = np.where(both, own_theta, np.nan_to_num(measured["theta"], nan=Beam.theta_deg))
    true = Geometry.of({**measured, "theta": theta})
    a, b, keel, total = 1e6 * np.array(
        [true.a, true.b, keel_depth(true.w, true.theta), true_height(measured["total_height"], measured["tilt"])]
    )
    for rows, fault in (
        (
            np.abs(b + keel - total) > _HEIGHTS_AGREE * total,
            "b = {b:.4g} um and a keel of {keel:.4g} um (theta = {theta:g} deg) do not add up to total_height = "
            "{total:.4g} um; give two of b, theta and total_height",
        ),
        (true.theta.round(9) > 90, "total_height = {total:.4g} um is less than b = {b:.4g} um"),
        (
            b <= 0,
            "total_height = {total:.4g} um leaves nothing above a keel of {keel:.4g} um (theta = {theta:g} deg); "
            "check theta and the units",
        ),
        (a >= b, "the notch, a = {a:.4g} um, must be shallower than b = {b:.4g} um; check the units"),
    ):
        _refuse(table, rows, fault, a=a, b=b, keel=keel, total=total, theta=true.theta)
    return {"theta": theta, "total_height": np.where(both & ~np.isnan(theta), np.nan, measured["total_height"])}


def _absolute_tolerance(table: Measurements, name: str, values: np.ndarray, given: Column) -> np.ndarray:
    _refuse(table, given.values < 0, f"{name}_tol must not be negative")
    band = np.where(given.is_percent, given.values * np.abs(values), given.values)
    if _MEASURED[name].dimension in (LENGTH, FORCE):
        _refuse(table, band >= values, f"{name}_tol is as large as {name}; check its unit")
    if (idle := np.isnan(values) & ~np.isnan(given.values)).any():
        message = f"{name}_tol is not used where {name} follows from the other dimensions"
        warnings.warn(f"{message} (first {table.name_row(int(idle.argmax()))})", RuntimeWarning, stacklevel=5)
    return np.where(idle, np.nan, band)
