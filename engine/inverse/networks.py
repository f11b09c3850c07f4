"""Ask for a network from one plain matrix to another. Their columns are named x0, x1, ... and y0, y1, ..."""

import zlib
from collections.abc import Callable

import numpy as np

from simjury.engine.models.fit import Fit
from simjury.engine.models.inverse.spec import InverseSpec
from simjury.engine.models.stack import Feature, Stack
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Input, Output

# Trains a stage, or finds it in a store by its name, which is the same whenever a recipe is run.
Fitter = Callable[[str, Fit], Surrogate]

LEAST_SPREAD = 1e-12  # so that a constant column can be divided by its spread
_RANGE_IN_DEVIATIONS = 2  # each way from the mean; the extremes would squeeze the usual rows together
_LEAST_RELATIVE_RANGE = 1e-6  # these two give a constant column a range
_LEAST_RANGE = 1e-100


def generator(spec: InverseSpec, name: str) -> np.random.Generator:
    """Random numbers that depend only on the campaign's seed and on `name`, and so not on the order of the fits."""
    return np.random.default_rng([spec.inverse.seed, zlib.crc32(name.encode())])


def learn(
    fit: Fitter,
    spec: InverseSpec,
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray | float = 1.0,
    stack: Stack | None = None,
) -> Surrogate:
    """Have `fit` train the network `name` from the rows of `x` to those of `y`. `weight` multiplies its errors."""
    outputs = {f"y{index}": Output() for index in range(y.shape[1])}
    seed = int(generator(spec, name).integers(2**31))
    weight = np.broadcast_to(weight, y.shape)
    return fit(name, Fit(_ranges("x", x), outputs, x, y, spec.committee, (seed,), stack, weight))


def spread(values: np.ndarray) -> np.ndarray:
    """The standard deviation of each column, kept above zero."""
    return np.asarray(np.maximum(values.std(axis=0), LEAST_SPREAD))


def stack_of(below: Surrogate, x: np.ndarray, like: np.ndarray | None) -> Stack:
    """Give a network the predictions of `below` as further inputs beside `x`.

    With `like`, `below` sees each column of `x` scaled and shifted to the mean and the spread of that column of `like`.
    """
    formulas: dict[str, str | float] = {}
    if like is not None:
        slopes = like.std(axis=0) / spread(x)
        offsets = like.mean(axis=0) - slopes * x.mean(axis=0)
        for name, slope, offset in zip(below.inputs, slopes.tolist(), offsets.tolist(), strict=True):
            formulas[name] = f"{slope!r} * {name} + {offset!r}"
    features = {name: Feature(name, formulas) for name in below.outputs}
    columns = dict(zip(below.inputs, x.T, strict=True))
    predictions = Stack(below, features).evaluate(columns)
    return Stack(below, features, ranges=_ranges("y", predictions))


def _ranges(letter: str, values: np.ndarray) -> dict[str, Input]:
    """The range by which a network scales each column of `values`."""
    middle = values.mean(axis=0)
    half = _RANGE_IN_DEVIATIONS * values.std(axis=0) + _LEAST_RELATIVE_RANGE * np.abs(middle) + _LEAST_RANGE
    bounds = np.column_stack([middle - half, middle + half]).tolist()
    return {f"{letter}{index}": Input(low, high) for index, (low, high) in enumerate(bounds)}
