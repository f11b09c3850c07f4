"""Knowledge transfer as in Liu et al. (2021), "Data-Driven Knowledge Transfer": a dear output from a few dear runs.

The corners of the box give the exponent. The centre gives the constant kernel, and a slice through the centre the
network. All are then checked on a grid.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simjury.engine.analysis.grids import Grids
from simjury.engine.analysis.importance import greatest
from simjury.engine.analysis.kernels import HARMONIC, Constant, Kernel, Network
from simjury.engine.analysis.power_mean import EXPONENTS, Search, power_mean, search_exponent, transfer_error, weight
from simjury.engine.errors import SimjuryError
from simjury.engine.models.stack import Stack
from simjury.engine.space.variables import Box, Input

KERNELS = ("constant", "network", "harmonic")
USUAL_INPUTS = 2  # of the network, unless they are named
_SLICE_INTERVALS = 4

Simulate = Callable[[np.ndarray], np.ndarray]  # the dear output at (points, inputs), and NaN where the solver fails


@dataclass(frozen=True, eq=False)
class Pair:
    """The two cheap values over the dear problem's box. Alpha weights the second feature of `stack`."""

    inputs: Mapping[str, Input]
    stack: Stack

    @property
    def box(self) -> Box:
        return Box(self.inputs.values())

    def at(self, points: np.ndarray) -> np.ndarray:
        pair = self.stack.evaluate(dict(zip(self.inputs, points.T, strict=True)))
        self.require_one_sign(points, pair[:, 1], pair[:, 0], " and ".join(self.stack.features))
        return pair

    def predict(self, kernels: Sequence[Kernel], points: np.ndarray) -> list[np.ndarray]:
        unit = self.box.to_unit(points)
        pair = self.at(points)
        return [power_mean(kernel.alpha(unit), pair, kernel.exponent) for kernel in kernels]

    def require_one_sign(self, points: np.ndarray, first: np.ndarray, second: np.ndarray, names: str) -> None:
        wrong = np.sign(first) * np.sign(second) <= 0
        if wrong.any():
            place = ", ".join(f"{name} = {x:g}" for name, x in zip(self.inputs, points[wrong][0], strict=True))
            raise SimjuryError(f"a power mean needs {names} to have one sign and not be zero, but see {place}")


@dataclass(frozen=True)
class Checked:
    kernel: Kernel
    fitted_on: int  # results, beyond those that gave the exponent
    checks: int
    observed_error: float  # the worst among the checks, which is no bound


def find_exponent(pair: Pair, simulate: Simulate, exponent: float | None = None) -> Search:
    """From the corners. Given an `exponent`, it is the only candidate."""
    corners = Grids.of(1, len(pair.inputs)).points()
    y, values = _sample(pair, simulate, corners)
    search = search_exponent(corners, y, values, EXPONENTS if exponent is None else [exponent])
    if np.isnan(search.together).all():
        raise SimjuryError("fewer than two corners have a result and two different features, so alpha is unknown")
    return search


def weightiest(search: Search) -> tuple[int, ...]:
    """The inputs that matter most to alpha, at the best exponent."""
    return tuple(sorted(np.argsort(-search.alone[search.best], kind="stable")[:USUAL_INPUTS].tolist()))


def training_points(kernels: Sequence[str], inputs: int, columns: Sequence[int]) -> np.ndarray:
    """In the unit cube: the centre, and after it the slice along `columns` if the network is among the `kernels`."""
    centre = np.full((1, inputs), 0.5)
    if "network" not in kernels:
        return centre[: int("constant" in kernels)]
    along = Grids.of(_SLICE_INTERVALS, len(columns)).points()
    points = np.repeat(centre, len(along), axis=0)
    points[:, list(columns)] = along
    return np.vstack([centre, points[(points != centre).any(axis=1)]])


def fit_kernels(
    pair: Pair,
    simulate: Simulate,
    exponent: float,
    kernels: Sequence[str],
    columns: tuple[int, ...],
    checks: np.ndarray,
) -> dict[str, Checked]:
    """`columns` are the network's inputs, and `checks` are points of the unit cube."""
    unit = training_points(kernels, len(pair.inputs), columns)
    y, values = _sample(pair, simulate, np.vstack([unit, checks]))
    alpha = weight(y, values, exponent)[: len(unit)]
    known = ~np.isnan(alpha)
    y = y[len(unit) :]
    values = values[len(unit) :]

    def fit(name: str) -> tuple[Kernel, int]:
        if name == "harmonic":
            return HARMONIC, 0
        if not (known[0] if name == "constant" else known.sum() > len(columns)):
            raise SimjuryError(
                f"the {name} kernel is fitted at the box's centre, where the solver fails or the two features are "
                "equal; choose another `kernels=`"
            )
        if name == "constant":
            return Constant(exponent, float(alpha[0])), 1
        return Network.fit(exponent, columns, unit[known], alpha[known]), int(known.sum())

    def check(kernel: Kernel, fitted_on: int) -> Checked:
        errors = transfer_error(kernel.alpha(checks), y, values, kernel.exponent)
        return Checked(kernel, fitted_on, int(np.sum(~np.isnan(errors))), greatest(errors))

    return {name: check(*fit(name)) for name in kernels}


def _sample(pair: Pair, simulate: Simulate, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = pair.box.from_unit(unit)
    values = pair.at(points)  # first, since it may refuse
    y = simulate(points)
    pair.require_one_sign(points, y, values[:, 0], "the output and its features")
    return y, values
