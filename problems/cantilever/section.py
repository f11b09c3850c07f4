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
_HEIGHTS_AGREE = 0.02  # of the total height


def usual_angle(shape: str) -> float:
    """theta for the name of a section, and NaN for no name."""
    if not shape:
        return np.nan
    angle = _SHAPES.get(_plain(shape))
    if angle is None:
        raise SimjuryError(f"'{shape:.40}' is no section that can be solved; write rectangle or pentagon")
    return angle


def default_angle(theta: float, shape: str) -> float:
    """theta for the rows that state no section, from the options of those names. Either may be missing."""
    try:
        named = usual_angle(shape)
    except SimjuryError as error:
        raise SimjuryError(f"--shape: {error}") from error
    if _contradicts(np.array(named), np.array(theta)):
        raise SimjuryError(f"--shape {shape} contradicts --theta {theta:g}; give one of them")
    return named if np.isnan(theta) else theta


def settle_section(
    table: Measurements, notation: Notation, measured: Mapping[str, np.ndarray], default_theta: float
) -> dict[str, np.ndarray]:
    """theta and total_height, so that each row has just two of those and b.

    `measured` has each row's own theta. Whatever a row states comes before `default_theta`, which may be NaN.
    """
    named = _named_angles(table)
    has_both_heights = ~np.isnan(measured["b"] + measured["total_height"])
    unmeasured = np.where(np.isnan(named), default_theta, named)
    if default_theta < RECTANGLE:
        unmeasured[named == PENTAGON] = default_theta
    follows_from_heights = has_both_heights & (named != RECTANGLE)
    theta = np.where(np.isnan(measured["theta"]) & ~follows_from_heights, unmeasured, measured["theta"])
    refuse_rows(
        table.name_row,
        np.isnan(theta) & ~has_both_heights,
        "the section is not stated; give --shape rectangle, --shape pentagon (a 45 deg keel) or --theta, or else a "
        "column shape or theta, or both b and total_height",
    )
    true = Geometry.of({**measured, "theta": theta})
    _check_heights(table, notation, true, true_height(measured["total_height"], measured["tilt"]))
    refuse_rows(
        table.name_row,
        _contradicts(named, true.theta),
        "its shape contradicts theta = {theta:.4g} deg; a rectangle has 90, and a pentagon less",
        theta=true.theta,
    )
    if notation.is_astm:
        refuse_rows(
            table.name_row,
            ~_is_rectangle(true.theta),
            "B, W and L describe a rectangle, but theta = {theta:.4g} deg; for a pentagon write b (the height without "
            "the keel), w (the width) and L1",
            theta=true.theta,
        )
    is_redundant = has_both_heights & ~np.isnan(theta)
    return {"theta": theta, "total_height": np.where(is_redundant, np.nan, measured["total_height"])}


def _named_angles(table: Measurements) -> np.ndarray:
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
            if any(words) and all(not word or _plain(word) in _SHAPES for word in words):
                return words
    return table.text("shape")


def _plain(shape: str) -> str:
    return shape.strip().rstrip(".").casefold()


def _is_rectangle(theta: np.ndarray) -> np.ndarray:
    return theta.round(9) == RECTANGLE  # converted units leave round-off


def _contradicts(named: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Where a shape's name and an angle are both there, and only one of them is a rectangle's."""
    return ~np.isnan(named + theta) & (_is_rectangle(named) != _is_rectangle(theta))


def _check_heights(table: Measurements, notation: Notation, true: Geometry, total_height: np.ndarray) -> None:
    a, b, keel, total = 1e6 * np.array([true.a, true.b, keel_depth(true.w, true.theta), total_height])
    height = notation.label("b") + " = {b:.4g} um"
    faults = (
        (
            np.abs(b + keel - total) > _HEIGHTS_AGREE * total,
            height + " and a keel of {keel:.4g} um (theta = {theta:g} deg) do not add up to total_height = "
            "{total:.4g} um; give two of b, theta and total_height",
        ),
        (true.theta.round(9) > RECTANGLE, "total_height = {total:.4g} um is less than " + height),
        (
            b <= 0,
            "total_height = {total:.4g} um leaves nothing above a keel of {keel:.4g} um (theta = {theta:g} deg); "
            "check theta and the units",
        ),
        (a >= b, "the notch, a = {a:.4g} um, must be shallower than " + height + "; check the units"),
    )
    for rows, fault in faults:
        refuse_rows(table.name_row, rows, fault, a=a, b=b, keel=keel, total=total, theta=true.theta)
