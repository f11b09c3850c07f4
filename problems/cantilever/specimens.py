"""Specimens as a lab measures them, and the geometry that follows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.cantilever.notation import Notation

FACE_ON = 90.0  # degrees: the tilt that shortens nothing


@dataclass(frozen=True, eq=False)
class Specimens:
    """Arrays with a value for each specimen, in SI and degrees, and NaN where there is none.

    `measured` has a, b, w, L0, L1, P, total_height, theta, nu, tilt and yield_stress. In each row, one of b, theta
    and total_height is NaN, and follows from the other two. `tolerances` are absolute, and only for some of those.
    """

    measured: Mapping[str, np.ndarray]
    tolerances: Mapping[str, np.ndarray]
    is_nu_assumed: np.ndarray  # neither the row nor an option states it
    notation: Notation
    name_row: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Geometry:
    """True dimensions and the load."""

    a: np.ndarray
    b: np.ndarray
    w: np.ndarray
    L0: np.ndarray
    L1: np.ndarray
    P: np.ndarray
    theta: np.ndarray
    nu: np.ndarray

    @classmethod
    def of(cls, measured: Mapping[str, np.ndarray]) -> "Geometry":
        """The geometry that `Specimens.measured` implies: corrected for tilt, with b or theta found if missing."""
        tilt = measured["tilt"]
        a = true_height(measured["a"], tilt)
        b = true_height(measured["b"], tilt)
        total = true_height(measured["total_height"], tilt)
        w = measured["w"]
        theta = measured["theta"]
        theta = np.where(np.isnan(theta), np.degrees(np.arctan2(w / 2, total - b)), theta)
        b = np.where(np.isnan(b), total - keel_depth(w, theta), b)
        return cls(a, b, w, measured["L0"], measured["L1"], measured["P"], theta, measured["nu"])

    @property
    def shape(self) -> dict[str, np.ndarray]:
        """The dimensionless shape, by the names of the fields of `Beam`."""
        ratios = {f"{name}_b": getattr(self, name) / self.b for name in ("a", "w", "L0", "L1")}
        return {**ratios, "theta_deg": self.theta, "nu": self.nu}

    @property
    def nominal_intensity(self) -> np.ndarray:
        """The stress intensity over the shape factor, K / y (Liu et al., Eq. 1)."""
        return self.P * self.L1 * np.sqrt(self.a) / (self.b * self.w**2)


def refuse_rows(name_row: Callable[[int], str], rows: np.ndarray, fault: str, **values: np.ndarray) -> None:
    """Raise an error for the first of the `rows` that is marked, if any. Its `values` fill the fields of `fault`."""
    if rows.any():
        row = int(rows.argmax())
        cells = {key: column[row] for key, column in values.items()}
        raise SimjuryError(f"{name_row(row)}: {fault.format(**cells)}")


def true_height(seen: np.ndarray, tilt: np.ndarray) -> np.ndarray:
    """An electron beam at the angle `tilt` to the top face's normal sees a vertical length h as h sin(tilt)."""
    return seen / np.sin(np.radians(tilt))


def keel_depth(w: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """How far the keel reaches below the side faces, for a width `w` and an angle `theta` in degrees."""
    return w / 2 * np.tan(np.radians(90 - theta))
