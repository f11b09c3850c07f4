"""From a lab's table to specimens that are possible."""

import re
import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.tables.measurements import Column, Measurements, Quantity
from simjury.engine.tables.units import ANGLE, FORCE, LENGTH, PERCENT, RATIO, STRESS, TEXT, parse_amount, split_amount
from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.notation import Notation, find_notation
from simjury.problems.cantilever.section import RECTANGLE, default_angle, settle_section
from simjury.problems.cantilever.specimens import FACE_ON, Specimens, refuse_rows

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


def _tolerances_of(quantities: Mapping[str, Quantity]) -> dict[str, Quantity]:
    return {
        f"{name}_tol": Quantity(one.dimension.or_percent(), tuple(_TOLERANCE_FORMS.replace("{}", name).split()))
        for name, one in quantities.items()
    }


_QUANTITIES = {**_MEASURED, "yield_stress": _YIELD, **_tolerances_of(_MEASURED)}
_L_AND_F = {"L": Quantity(LENGTH), "F": Quantity(FORCE)}  # in a table that has no L1, or no P
_OTHER_NOTATION = {**_L_AND_F, **_tolerances_of(_L_AND_F)}
_REQUIRED = ("a", "w", "L0", "L1", "P")
# Other headings that may be meant for a quantity. To pass over the first kind would give a wrong toughness.
_DECISIVE = {"tilt": "tilt", "theta": "theta|θ|keel", "nu": "poisson"}
_ADVISORY = r"yield|height|bridge|notch.?(width|radius)|(?<![a-z])tol(?![b-df-z])|±|^[dΔ]_?([abwp]|l[01])(?![a-z])"
_LEAST_TILT = 10.0  # below it, a tilt is in radians or of another convention
_NOTHING = Column(np.array(np.nan), np.array(False))


def read_specimens(
    source: Any, defaults: Mapping[str, str | float | None], tolerances: Mapping[str, str | float]
) -> tuple[Measurements, Specimens]:
    """Read a table, and check the specimens that it describes.

    `defaults` and `tolerances`, such as {"tilt": 52} and {"a": "10 nm"}, serve the rows that have none.
    """
    options = {
        name: _option(name, text, f"`{name}=`")
        for name, text in defaults.items()
        if text is not None and name != "shape"
    }
    default_theta = default_angle(float(options.pop("theta", _NOTHING).values), str(defaults.get("shape") or ""))
    table = Measurements(source, {**_QUANTITIES, **_OTHER_NOTATION, "shape": Quantity(TEXT)})
    notation = find_notation(table)
    options |= _tolerance_options(tolerances, notation)
    _check_header(table, notation)
    stated = {*options, *table.positions}
    if not np.isnan(default_theta) or {"b", "total_height"} <= stated:
        stated.add("theta")
    _check_other_columns(table, stated)
    wanted = {name: notation.column(name) for name in _QUANTITIES}
    columns = table.read(skip=table.positions.keys() - wanted.values())

    def fill(name: str) -> Column:
        own = columns.get(wanted[name], _NOTHING)
        default = options.get(name, _NOTHING)
        empty = np.broadcast_to(np.isnan(own.values), len(table.table))
        return Column(np.where(empty, default.values, own.values), np.where(empty, default.is_percent, own.is_percent))

    measured = {name: fill(name).values for name in (*_MEASURED, "yield_stress")}
    _check_values(table, notation, measured, default_theta)
    is_nu_assumed = np.isnan(measured["nu"])
    measured["nu"] = np.where(is_nu_assumed, Beam.nu, measured["nu"])
    measured["tilt"] = np.nan_to_num(measured["tilt"], nan=FACE_ON)
    measured |= settle_section(table, notation, measured, default_theta)
    bands = {
        name: _absolute_tolerance(table, notation, name, measured[name], fill(f"{name}_tol")) for name in _MEASURED
    }
    bands = {name: band for name, band in bands.items() if not np.isnan(band).all()}
    return table, Specimens(measured, bands, is_nu_assumed, notation, table.name_row)


def _tolerance_options(tolerances: Mapping[str, str | float], notation: Notation) -> dict[str, Column]:
    """The batch's tolerances, by our names. They are given by the table's own letters."""
    names = {notation.label(name): name for name in _MEASURED}
    options = {}
    for label, text in tolerances.items():
        if label not in names:
            raise SimjuryError(f"`tolerances={label}`: nothing of that name is measured; {suggest(label, names)}")
        name = f"{names[label]}_tol"
        options[name] = _option(name, text, f"`tolerances={label}`")
    return options


def _option(name: str, text: str | float, called: str) -> Column:
    """One value of the quantity `name` for all rows. A message blames the argument `called`."""
    dimension = _QUANTITIES[name].dimension
    value = parse_amount(text, dimension, called)
    return Column(np.array(value), np.array(dimension.find(split_amount(str(text))[1]) == PERCENT))


def _check_header(table: Measurements, notation: Notation) -> None:
    found = table.positions
    needed = _REQUIRED if "total_height" in found else (*_REQUIRED, "b")
    missing = [notation.label(name) for name in _MEASURED if name in needed and notation.column(name) not in found]
    if missing:
        raise SimjuryError(
            f"{table.origin} has no column {', '.join(map(repr, missing))}; its header must name a, L0 (from the root "
            "to the notch) and P, and either b (or total_height), w and L1, or B, W and L, as in 'a (nm)'; "
            "`toughness_template(DIR)` gives an example"
        )
    if not len(table.table):
        raise SimjuryError(f"{table.origin} has a header, but no specimens")


def _check_other_columns(table: Measurements, stated: set[str]) -> None:
    """Refuse, or warn of, a column that is not read but seems meant for a quantity that is not `stated`."""
    for position, heading in enumerate(map(str, table.table.columns)):
        if position in table.positions.values() or "_used" in heading:  # such as a result of ours
            continue
        for name, pattern in _DECISIVE.items():
            if name not in stated and re.search(pattern, heading, re.IGNORECASE):
                hint = " (90 if heights are true)" if name == "tilt" else ""
                raise SimjuryError(
                    f"{table.origin}: the column '{heading:.60}' may bear on {name}; name it '{name}' if it holds "
                    f"that, or else state {name} with `{name}=`{hint}"
                )
        if re.search(_ADVISORY, heading, re.IGNORECASE):
            message = (
                "is passed through, but not used; the names that are read include total_height, yield_stress, a_tol"
            )
            warnings.warn(f"the column '{heading:.60}' {message}", RuntimeWarning, stacklevel=6)


def _check_values(
    table: Measurements, notation: Notation, measured: Mapping[str, np.ndarray], default_theta: float
) -> None:
    refuse = partial(refuse_rows, table.name_row)
    for name in _REQUIRED:
        refuse(np.isnan(measured[name]), f"{notation.label(name)} is empty")
    has_no_height = np.isnan(measured["b"]) & np.isnan(measured["total_height"])
    refuse(has_no_height, f"{notation.label('b')} is empty; give it, or total_height")
    for name in (*_REQUIRED, "b", "total_height", "yield_stress"):
        refuse(measured[name] <= 0, f"{notation.label(name)} must be above zero")
    tilt = measured["tilt"]
    refuse(
        (tilt < _LEAST_TILT) | (tilt.round(9) > FACE_ON),
        f"tilt = {{tilt:g}} deg must lie between {_LEAST_TILT:g} and 90; it is the angle between the electron beam and "
        "the top face's normal, so for true heights give 90 or leave it empty",
        tilt=tilt,
    )
    theta = np.where(np.isnan(measured["theta"]), default_theta, measured["theta"])
    fault = "theta = {theta:g} deg is impossible; 45 is the usual keel, and 90 a rectangle"
    refuse((theta <= 0) | (theta.round(9) > RECTANGLE), fault, theta=theta)


def _absolute_tolerance(
    table: Measurements, notation: Notation, name: str, values: np.ndarray, given: Column
) -> np.ndarray:
    """The tolerance of the quantity `name` in its own unit, and NaN in the rows where it does not apply."""
    label = notation.label(name)
    refuse_rows(table.name_row, given.values < 0, f"{label}_tol must not be negative")
    band = np.where(given.is_percent, given.values * np.abs(values), given.values)
    if _MEASURED[name].dimension in (LENGTH, FORCE):
        refuse_rows(table.name_row, band >= values, f"{label}_tol is as large as {label}; check its unit")
    idle = np.isnan(values) & ~np.isnan(given.values)
    if idle.any():
        message = f"{label}_tol is not used where {label} follows from the other dimensions"
        warnings.warn(f"{message} (first {table.name_row(int(idle.argmax()))})", RuntimeWarning, stacklevel=6)
    return np.where(idle, np.nan, band)
