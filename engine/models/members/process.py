"""Gaussian processes alone. They train in about a second, and suit smooth outputs of up to 2,048 rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simjury.engine.models.array_ensemble import ArrayEnsemble
from simjury.engine.models.base_ensemble import TileMean
from simjury.engine.models.formulas import Array, Link
from simjury.engine.models.learner import Learner
from simjury.engine.models.settings import CommitteeSettings

_WORTH_COMPILING = 3e7  # exponentials; loading the compiled code takes half a second
_COMPILED_TILE = 264  # points; a power of two would collide in the cache


def log_warp(x: Array, bend: Array, xp: Any) -> Array:
    """log(1 + bend x), scaled so that [-1, 1] keeps its length. Beyond that range it is straight.

    With the right `bend`, which lies between -1 and 1 and is not 0, this is the logarithm of the physical input.
    """
    inside = xp.minimum(xp.maximum(x, -1), 1)
    argument = 1 + bend * inside
    return 2 * (xp.log(argument) + (x - inside) * bend / argument) / xp.log((1 + bend) / (1 - bend))


@dataclass(frozen=True, eq=False)
class Process(ArrayEnsemble):
    """One member: the posterior mean of a Gaussian process.

    Each input is warped and scaled, and gives a Gaussian bell b of the distance along it. The kernel is

        product over inputs of (1 - joint + joint b)  +  sum over inputs of (alone b),

    so an input can act in interactions, by itself, or not at all. The first term is the ANOVA kernel of Stitson et al.
    (1999), with a share for each input.

    The member's arrays are `bend`, `scale`, `joint` and `alone`, each (inputs, 1); the warped and scaled training
    `rows` (rows, inputs); their `weights` (outputs, rows); and the three parts of a `Link`.
    """

    def forward(self, member: Mapping[str, Array], x: Array, xp: Any) -> Array:
        points = member["scale"] * log_warp(x, member["bend"], xp)
        product = 1.0
        total = 0.0
        for axis in range(self.per_member["bend"].shape[1]):
            own = slice(axis, axis + 1)
            gap = member["rows"][..., own] - points[..., own, :]
            bell = xp.exp(-(gap * gap))
            joint = member["joint"][..., own, :]
            product = product * (1 - joint + joint * bell)
            total = total + member["alone"][..., own, :] * bell
        return Link(member["centre"], member["gain"], member["rate"]).physical(
            member["weights"] @ (total + product), xp
        )

    def warped(self, unit: np.ndarray) -> np.ndarray:
        """Points of the unit cube (points, inputs) as the kernel takes them, (inputs, points)."""
        arrays = self.per_member
        return np.ascontiguousarray(arrays["scale"][0] * log_warp(2 * unit.T - 1, arrays["bend"][0], np))

    def covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The kernel between two sets of `warped` points."""
        from simjury.engine.models.process.loops import cross_covariance

        joint, alone = (np.array(self.per_member[name].ravel(), float) for name in ("joint", "alone"))
        return cross_covariance(np.array(first, float, order="C"), np.array(second, float, order="C"), joint, alone)

    @property
    def link(self) -> Link:
        return Link(*(self.per_member[name][0] for name in Link._fields))

    @property
    def widths(self) -> list[int]:
        _, rows, inputs = self.per_member["rows"].shape
        return [*[rows] * inputs, self.outputs]

    def has_shape(self, inputs: int, outputs: int) -> bool:
        """Every shape is compared, because the compiled code does not check its indices."""
        rows = self.per_member["weights"].shape[-1]
        expected = dict.fromkeys(("bend", "scale", "joint", "alone"), (1, inputs, 1))
        expected |= dict.fromkeys(Link._fields, (1, outputs, 1))
        expected |= {"rows": (1, rows, inputs), "weights": (1, outputs, rows)}
        return {name: array.shape for name, array in self.per_member.items()} == expected

    def _plan_tiles(self, values: int, rows: int) -> tuple[TileMean, int]:
        if values > _WORTH_COMPILING:
            return self.compiled_mean, _COMPILED_TILE
        return super()._plan_tiles(values, rows)

    def compiled_mean(self, unit: np.ndarray) -> np.ndarray:
        """The prediction (outputs, points) at a few hundred points of the unit cube."""
        covariance = self.covariance(self.per_member["rows"][0].T, self.warped(unit))
        return np.asarray(self.link.physical(self.per_member["weights"][0] @ covariance, np))


ENSEMBLE = Process


def build_learner(settings: CommitteeSettings) -> Learner:
    from simjury.engine.models.mixing import MixedLearner  # opening a model is spared numba and SciPy

    return MixedLearner(networks=None)
