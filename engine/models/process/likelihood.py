"""Fit a Gaussian process's kernel, and each output's shift, by marginal likelihood with weak priors.

The likelihood is that of Rasmussen and Williams (2006), Eq. 5.8, with each output's variance at its best value, and
with the Jacobian of log(y + shift), so that shifts can be compared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import expit

from simjury.engine.models.members.process import log_warp
from simjury.engine.models.process.loops import covariance_gradient, lower_covariance
from simjury.engine.models.scaling import OutputRange


class _Parameter(NamedTuple):
    """A parameter's normal prior, its bounds, and how far the optimiser's unit step moves it."""

    mean: float
    deviation: float
    low: float
    high: float
    step: float


_LOG_SCALE = _Parameter(-0.5, 1.5, -4, 3.5, 1)
_STRETCH = _Parameter(0, 1.2, -6.5, 6.5, 1)  # the logarithm of the ratio of the warp's slopes at its two ends
_JOINT_LOGIT = _Parameter(-2, 6, -25, 8, 3)
_LOG_ALONE = _Parameter(-4, 8, -25, 4, 3)
_LOG_NUGGET = _Parameter(-20, 20, -28, 0, 3)
_LOG_SHIFT = _Parameter(0, 20, -40, 9, 3)  # of a shift's excess over the least, in units of the output's extent

# The log scale, the joint logit and the log shift of each start: nearly additive as a logarithm, nearly additive as it
# stands and with more detail, and all in interactions.
_STARTS = ((-0.5, -2.0, -3.0), (0.5, -2.0, 3.0), (-0.5, 2.0, 0.0))
_FIRST_LOG_ALONE = -2.0
_FIRST_LOG_NUGGET = -10.0
_OPTIONS = {"maxfun": 100, "ftol": 1e-5, "maxcor": 30}
_JITTER = 1e-11  # the least nugget, as a share of the kernel's diagonal
_LEAST_STRETCH = 1e-3  # at zero, the warp's formula is 0 / 0
_LEAST_MISFIT = 1e-30  # so that a constant output has a likelihood
_NOT_FACTORISED = 1e12  # the loss where round-off makes the covariance indefinite


@dataclass(frozen=True, eq=False)
class Kernel:
    """The parameters that `Process` describes, each (inputs,), and the variance of the noise beside them."""

    scale: np.ndarray
    bend: np.ndarray
    joint: np.ndarray
    alone: np.ndarray
    nugget: float

    @property
    def diagonal(self) -> float:
        """The kernel between any point and itself."""
        return 1 + float(self.alone.sum())

    def warped(self, x: np.ndarray) -> np.ndarray:
        """Points (inputs, points) in [-1, 1], as the kernel takes them."""
        return np.ascontiguousarray(self.scale[:, None] * log_warp(x, self.bend[:, None], np))


def fit_kernel(unit: np.ndarray, y: np.ndarray, span: OutputRange) -> tuple[Kernel, np.ndarray]:
    """The most probable kernel for all the outputs `y` (rows, outputs), and the shift of each."""
    likelihood = Likelihood(unit, y, span)
    step = likelihood.priors.step

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = likelihood.loss(steps * step)
        return value, gradient * step

    bounds = np.column_stack([likelihood.priors.low / step, likelihood.priors.high / step])
    fits = [
        minimize(loss, start / step, jac=True, method="L-BFGS-B", bounds=bounds, options=_OPTIONS)
        for start in likelihood.starts()
    ]
    best = min(fits, key=lambda fit: fit.fun)
    return likelihood.unpack(best.x * step)


class Likelihood:
    """The parameters are one vector: four for each input, then the nugget, and then one shift for each output."""

    def __init__(self, unit: np.ndarray, y: np.ndarray, span: OutputRange) -> None:
        rows, inputs = unit.shape
        self._x = np.ascontiguousarray(2 * unit.T - 1)
        self._span = span
        self._positive = span.sign * y
        self._counts = [inputs] * 4 + [1, y.shape[1]]
        kinds = np.array([_LOG_SCALE, _STRETCH, _JOINT_LOGIT, _LOG_ALONE, _LOG_NUGGET, _LOG_SHIFT])
        self.priors = _Parameter(*np.repeat(kinds, self._counts, axis=0).T)
        self._bells = np.empty((rows, inputs, rows))
        self._products = np.empty((rows, rows))

    def starts(self) -> list[np.ndarray]:
        starts = []
        for log_scale, joint_logit, log_shift in _STARTS:
            values = [log_scale, 0, joint_logit, _FIRST_LOG_ALONE, _FIRST_LOG_NUGGET, log_shift]
            starts.append(np.repeat(values, self._counts))
        # An output that spans many decades is a logarithm only under a shift that is small beside its least value.
        least_value = self._positive.min(axis=0) + self._span.least_shift
        starts[0][-self._counts[-1] :] += np.log(np.minimum(1, least_value / self._span.extent))
        return [start.clip(self.priors.low, self.priors.high) for start in starts]

    def unpack(self, parameters: np.ndarray) -> tuple[Kernel, np.ndarray]:
        """The kernel and the shifts that the vector stands for."""
        inputs = len(self._x)
        log_scale, stretch, joint_logit, log_alone = parameters[: 4 * inputs].reshape(4, inputs)
        bend = np.tanh(np.where(np.abs(stretch) < _LEAST_STRETCH, _LEAST_STRETCH, stretch) / 2)
        alone = np.exp(log_alone)
        nugget = np.exp(parameters[4 * inputs]) + _JITTER * (1 + alone.sum())
        shift = self._span.least_shift + self._span.extent * np.exp(parameters[4 * inputs + 1 :])
        return Kernel(np.exp(log_scale), bend, expit(joint_logit), alone, nugget), shift

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the logarithm of the posterior density, but for a constant, and its gradient."""
        kernel, shift = self.unpack(parameters)
        rows, outputs = self._positive.shape
        points = kernel.warped(self._x)
        covariance = lower_covariance(points, kernel.joint, kernel.alone, self._bells, self._products)
        covariance.flat[:: rows + 1] += kernel.nugget
        factor, failed = lapack.dpotrf(covariance.T, overwrite_a=True)
        if failed:
            return _NOT_FACTORISED, np.zeros(len(parameters))

        shifted = self._positive + shift
        logarithm = np.log(shifted / shifted.max(axis=0))
        target = logarithm - logarithm.mean(axis=0)
        weights, _ = lapack.dpotrs(factor, target)
        misfit = np.sum(target * weights, axis=0) + _LEAST_MISFIT
        jacobian = np.log(shifted / self._span.extent).sum()
        value = rows / 2 * np.log(misfit).sum() + outputs * np.log(factor.diagonal()).sum() + jacobian

        by_target = weights * (rows / misfit)
        inverse, _ = lapack.dpotri(factor, overwrite_c=True)
        adjoint = 0.5 * (outputs * inverse.T - by_target @ weights.T)
        slope = (shift - self._span.least_shift) / shifted
        by_shift = np.sum(by_target * (slope - slope.mean(axis=0)) + slope, axis=0)
        gradient = np.concatenate([self._kernel_gradient(kernel, points, adjoint), by_shift])

        deviations = (parameters - self.priors.mean) / self.priors.deviation
        return value + deviations @ deviations / 2, gradient + deviations / self.priors.deviation

    def _kernel_gradient(self, kernel: Kernel, points: np.ndarray, adjoint: np.ndarray) -> np.ndarray:
        """The gradient for the kernel's parameters, from that for the covariance's lower triangle."""
        by_points, by_joint, by_alone = covariance_gradient(
            points, kernel.joint, kernel.alone, self._bells, self._products, np.ascontiguousarray(adjoint)
        )
        by_nugget = np.trace(adjoint)
        bend = kernel.bend[:, None]
        # This holds inside [-1, 1]. The few features that lie a little beyond it make the gradient a little inexact.
        inside = self._x.clip(-1, 1)
        numerator = kernel.scale[:, None] * (1 - bend**2) * inside / (1 + bend * inside) - kernel.warped(inside)
        points_by_stretch = numerator / (2 * np.arctanh(bend))
        return np.concatenate(
            [
                np.sum(by_points * points, axis=1),
                np.sum(by_points * points_by_stretch, axis=1),
                by_joint * kernel.joint * (1 - kernel.joint),
                (by_alone + by_nugget * _JITTER) * kernel.alone,
                [by_nugget * (kernel.nugget - _JITTER * kernel.diagonal)],
            ]
        )
