"""State a fit on plain matrices."""

import zlib
from collections.abc import Callable

import numpy as np

from simjury.engine.models.fit import Fit
from simjury.engine.models.inverse.spec import InverseSpec
from simjury.engine.models.stack import Feature, Stack
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Input, Output

Fitter = Callable[[str, Fit], Surrogate]  # a stage's name is the same whenever a recipe is run


def generator(spec: InverseSpec, name: str) -> np.random.Generator:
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
    outputs = {f"y{index}": Output() for index in range(y.shape[1])}
    seed = int(generator(spec, name).integers(2**31))
    weight = np.broadcast_to(weight, y.shape)
    return fit(name, Fit(_spans("x", x), outputs, x, y, spec.committee, (seed,), stack, weight))


def stack_of(below: Surrogate, x: np.ndarray, like: np.ndarray | None) -> Stack:
    """Its predictions as further inputs beside `x`. Each column is first scaled and shifted to resemble `like`."""
    at: dict[str, str | float] = {}
    if like is not None:
        gain = like.std(axis=0) / np.maximum(x.std(axis=0), 1e-12)
        lines = zip(below.inputs, gain.tolist(), (like.mean(axis=0) - gain * x.mean(axis=0)).tolist(), strict=True)
        at = {name: f"{slope!r} * {name} + {offset!r}" for name, slope, offset in lines}
    features = {name: Feature(name, at) for name in below.outputs}
    values = Stack(below, features).evaluate(dict(zip(below.inputs, x.T, strict=True)))
    return Stack(below, features, ranges=_spans("y", values))


def _spans(letter: str, values: np.ndarray) -> dict[str, Input]:
    """Two standard deviations each way: the extremes would squeeze the usual rows together."""
    middle = values.mean(axis=0)
    half = 2 * values.std(axis=0) + 1e-6 * np.abs(middle) + 1e-100
    return {f"{letter}{index}": Input(*span) for index, span in enumerate(np.c_[middle - half, middle + half].tolist())}
