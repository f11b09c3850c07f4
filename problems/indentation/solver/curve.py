"""The load-depth curve, and the three force features of Chen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_INTERVALS = 50  # of loading, and as many of unloading
CURVE_SHAPE = (2, 2 * _INTERVALS + 1)


@dataclass(frozen=True)
class ForceFeatures:
    """What a load-depth curve is summarised by. The first two are in its unit of load over its depth squared."""

    curvature: float  # C = P / h^2, at the greatest depth
    stiffness: float  # dP/dh at the start of unloading, over the greatest depth
    residual_depth: float  # over the greatest depth
    plastic_work: float  # over the total work


@dataclass(frozen=True)
class LoadCurve:
    """The load against the depth, from first touch to the greatest depth, and back to no load."""

    depth: np.ndarray
    load: np.ndarray

    @classmethod
    def through(
        cls, early: np.ndarray, peak: float, residual_depth: float, recovery: Sequence[float], remaining: np.ndarray
    ) -> "LoadCurve":
        """The curve through the (depth, load) rows `early`, up to the load `peak` at depth 1.

        On the way back, the shares `remaining` of that load are left at the shares `recovery` of the way. Between
        those, the exponent of Oliver and Pharr's power law is interpolated.

        A rounded tip's loading curve is read from long early steps, which is why its Wp/Wt is slightly low.
        """
        progress = np.linspace(0, 1, _INTERVALS + 1)
        # The square root of the load is linear in the depth for a sharp tip, and nearly so for a rounded one.
        known_depths = np.r_[0, early[:, 0], 1]
        known_loads = np.r_[0, early[:, 1], peak]
        loading = np.interp(progress, known_depths, np.sqrt(known_loads)) ** 2

        known_exponents = np.log(remaining) / np.log1p(np.negative(recovery))
        exponent = np.interp(progress, recovery, known_exponents)
        unloading_depth = 1 - progress * (1 - residual_depth)
        unloading = peak * (1 - progress) ** exponent
        return cls(np.r_[progress, unloading_depth[1:]], np.r_[loading, unloading[1:]])

    def features(self) -> ForceFeatures:
        """The unloading stiffness is that of Oliver and Pharr's power law through the first interval of unloading."""
        top = int(np.argmax(self.depth))
        depth = self.depth[top]
        load = self.load[top]
        residual_depth = self.depth[-1]
        recovery = depth - residual_depth
        recovery_left = (self.depth[top + 1] - residual_depth) / recovery
        exponent = math.log(self.load[top + 1] / load) / math.log(recovery_left)
        total_work = np.trapezoid(self.load[: top + 1], self.depth[: top + 1])
        plastic_work = np.trapezoid(self.load, self.depth)
        return ForceFeatures(
            curvature=float(load / depth**2),
            stiffness=float(exponent * load / recovery / depth),
            residual_depth=float(residual_depth / depth),
            plastic_work=float(plastic_work / total_work),
        )
