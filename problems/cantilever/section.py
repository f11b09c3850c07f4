"""Each specimen's cross-section, from its angle, its two heights, or the name of its shape.

There is no default: a rectangle that is taken for a pentagon gives a toughness that is wrong by half.
"""

from collections.abc import Mapping

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.measurements import Measurements
from simjury.problems.cantilever.notation import Notation
from simjury.problems.cantilever.specimens import Geometry, keel_depth, refuse_rows, true_height

RECTANGLE = 90.0  # theta
PENTAGON = 45.0  # theta, unless the angle is stated too
_SHAPES = {
    **dict.fromkeys(("rectangle", "rectangular", "rect", "square"), RECTANGLE),
    **dict.fromkeys(("pentagon", "pentagonal", "pent"), PENTAGON),
}
_HEIGHT_TOLERANCE = 0.02  # how far b and the keel may be from adding up to the total height, as a share of it
_ANGLE_DECIMALS = 9  # converted units leave round-off


def usual_angle(shape: str) -> float:
    """The angle theta that the name of a section stands for, or NaN if the name is empty."""
    if not shape:
        return np.nan
    angle = _SHAPES.get(_normalised(shape))
    if angle is None:
        raise SimjuryError(f"'{shape:.40}' is no section that can be solved; write rectangle or pentagon")
    return angle


def default_angle(theta: float, shape: str) -> float:
    """The angle for the rows that state no section, from the whole batch's `theta` (or NaN) and `shape` (or empty)."""
    try:
        named = usual_angle(shape)
    except SimjuryError as error:
        raise SimjuryError(f"`shape=`: {error}") from error
    if _contradicts(np.array(named), np.array(theta)):
        raise SimjuryError(f"`shape={shape}` contradicts `theta={theta:g}`; give one of them")
    return named if np.isnan(theta) else theta


def settle_section(
    table: Measurements, notation: Notation, measured: Mapping[str, np.ndarray], default_theta: float
) -> dict[str, np.ndarray]:
    """The columns theta and total_height, filled in or emptied so that each row has just two of those and b.

    `measured` has each row's own theta. Whatever a row states comes before `default_theta`, which may be NaN.
    """
    named = _named_angles(table)
    has_both_heights = ~np.isnan(measured["b"] + measured["total_height"])
    assumed = np.where(np.isnan(named), default_theta, named)
    if default_theta < RECTANGLE:  # then it is the angle of the rows that only say "pentagon"
        assumed[named == PENTAGON] = default_theta
    follows_from_heights = has_both_heights & (named != RECTANGLE)
    is_assumed = np.isnan(measured["theta"]) & ~follows_from_heights
    theta = np.where(is_assumed, assumed, measured["theta"])
    refuse_rows(
        table.name_row,
        np.isnan(theta) & ~has_both_heights,
        "the section is not stated; give `shape=rectangle`, `shape=pentagon` (a 45 deg keel) or `theta=`, or else "
        "a column shape or theta, or both b and total_height",
    )
    geometry = Geometry.of({**measured, "theta": theta})
    _check_heights(table, notation, geometry, true_height(measured["total_height"], measured["tilt"]))
    _check_angles(table, notation, named, geometry.theta)
    is_redundant = has_both_heights & ~np.isnan(theta)
    return {"theta": theta, "total_height": np.where(is_redundant, np.nan, measured["total_height"])}


def _named_angles(table: Measurements) -> np.ndarray:
    """For each row, the angle that the name of its shape stands for, or NaN if it has none."""
    shapes = _shape_column(table)
    angles = {}
    for shape in dict.fromkeys(shapes):
        try:
            angles[shape] = usual_angle(shape)
        except SimjuryError as error:
            place = table.name_row(shapes.index(shape))
            raise SimjuryError(f"{place}: {error}, or rename the column if it means something else") from error
    return np.array([angles[shape] for shape in shapes])


def _shape_column(table: Measurements) -> list[str]:
    """The column `shape`, or else the first that holds nothing but names of shapes, whatever its heading."""
    if "shape" not in table.positions:
        for position, (_, cells) in enumerate(table.table.items()):
            if position in table.positions.values() or cells.dtype.kind != "O":
                continue
            words = list(map(str, cells.to_numpy(object, na_value="")))
            if any(words) and all(not word or _normalised(word) in _SHAPES for word in words):
                return words
    return table.text("shape")


def _normalised(shape: str) -> str:
    return shape.strip().rstrip(".").casefold()


def _is_rectangle(theta: np.ndarray) -> np.ndarray:
    return theta.round(_ANGLE_DECIMALS) == RECTANGLE


def _contradicts(named: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Where a shape's name and an angle are both there, and only one of them is a rectangle's."""
    return ~np.isnan(named + theta) & (_is_rectangle(named) != _is_rectangle(theta))


def _check_angles(table: Measurements, notation: Notation, named: np.ndarray, theta: np.ndarray) -> None:
    """Refuse the rows whose angle contradicts the name of their shape, or the notation of the table."""
    refuse_rows(
        table.name_row,
        _contradicts(named, theta),
        "its shape contradicts theta = {theta:.4g} deg; a rectangle has 90, and a pentagon less",
        theta=theta,
    )
    if notation.is_astm:
        refuse_rows(
            table.name_row,
            ~_is_rectangle(theta),
            "B, W and L describe a rectangle, but theta = {theta:.4g} deg; for a pentagon write b (the height without "
            "the keel), w (the width) and L1",
            theta=theta,
        )


def _check_heights(table: Measurements, notation: Notation, geometry: Geometry, total_height: np.ndarray) -> None:
    """Refuse the rows whose notch, heights and keel cannot belong to one beam. The messages are in micrometres."""
    a = 1e6 * geometry.a
    b = 1e6 * geometry.b
    keel = 1e6 * keel_depth(geometry.w, geometry.theta)
    total = 1e6 * total_height
    height = notation.label("b") + " = {b:.4g} um"
    faults = (
        (
            np.abs(b + keel - total) > _HEIGHT_TOLERANCE * total,
            height + " and a keel of {keel:.4g} um (theta = {theta:g} deg) do not add up to total_height = "
            "{total:.4g} um; give two of b, theta and total_height",
        ),
        (geometry.theta.round(_ANGLE_DECIMALS) > RECTANGLE, "total_height = {total:.4g} um is less than " + height),
        (
            b <= 0,
            "total_height = {total:.4g} um leaves nothing above a keel of {keel:.4g} um (theta = {theta:g} deg); "
            "check theta and the units",
        ),
        (a >= b, "the notch, a = {a:.4g} um, must be shallower than " + height + "; check the units"),
    )
    for rows, fault in faults:
        refuse_rows(table.name_row, rows, fault, a=a, b=b, keel=keel, total=total, theta=geometry.theta)
