"""The load-depth curve, and the three force features of Chen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_EACH_WAY = 50  # intervals
CURVE_SHAPE = (2, 2 * _EACH_WAY + 1)


@dataclass(frozen=True)
class ForceFeatures:
    """The first two are in the curve's unit of load over its unit of depth squared."""

    curvature: float  # C = P / h^2, at the greatest depth
    stiffness: float  # dP/dh at the start of unloading, over the greatest depth
    residual_depth: float  # over the greatest
    plastic_work: float  # over the total


@dataclass(frozen=True)
class LoadCurve:
    """From first touch to the greatest depth, and back to no load."""

    depth: np.ndarray
    load: np.ndarray

    @classmethod
    def through(
        cls, early: np.ndarray, peak: float, residual_depth: float, recovery: Sequence[float], remaining: np.ndarray
    ) -> "LoadCurve":
        """The curve through the (depth, load) rows `early`, up to the load `peak` at depth 1.

        On the way back, the shares `remaining` of that load are left at the shares `recovery` of the way. Between
        those, the exponent of Oliver and Pharr's power law is interpolated.
        """
        way = np.linspace(0, 1, _EACH_WAY + 1)
        loading = np.interp(way, np.r_[0, early[:, 0], 1], np.sqrt(np.r_[0, early[:, 1], peak])) ** 2
        exponent = np.interp(way, recovery, np.log(remaining) / np.log1p(np.negative(recovery)))
        depth = 1 - way * (1 - residual_depth)
        load = peak * (1 - way) ** exponent
        return cls(np.r_[way, depth[1:]], np.r_[loading, load[1:]])

    def features(self) -> ForceFeatures:
        top = int(np.argmax(self.depth))
        depth, load, recovery = self.depth[top], self.load[top], self.depth[top] - self.depth[-1]
        exponent = math.log(self.load[top + 1] / load) / math.log((self.depth[top + 1] - self.depth[-1]) / recovery)
        total = np.trapezoid(self.load[: top + 1], self.depth[: top + 1])
        return ForceFeatures(
            float(load / depth**2),
            float(exponent * load / recovery / depth),
            float(self.depth[-1] / depth),
            float(np.trapezoid(self.load, self.depth) / total),
        )
