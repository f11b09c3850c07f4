"""State a fit on plain matrices."""

import zlib
from collections.abc import Callable

import numpy as np

from simjury.engine.campaign.stages import Regression
from simjury.engine.inverse.settings import Method
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.stack import Feature, Stack
from simjury.engine.variables import Input

Fitter = Callable[[str, Regression], Surrogate]  # a stage's name is the same whenever a recipe is run


def generator(method: Method, name: str) -> np.random.Generator:
    return np.random.default_rng([method.inverse.seed, zlib.crc32(name.encode())])


def learn(
    fit: Fitter,
    method: Method,
    name: str,
    x: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray | float = 1.0,
    stack: Stack | None = None,
) -> Surrogate:
    outputs, seed = tuple(f"y{index}" for index in range(y.shape[1])), int(generator(method, name).integers(2**31))
    weight = np.broadcast_to(weight, y.shape)
    return fit(name, Regression(_spans("x", x), outputs, x, y, weight, method.committee, (seed,), stack))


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
