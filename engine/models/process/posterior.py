"""A Gaussian process that has been conditioned on the rows: its mean, and how uncertain it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky, solve_triangular

from simjury.engine.models.learner import Committee, TrainingSet
from simjury.engine.models.members.process import Process
from simjury.engine.models.process.likelihood import Kernel, fit_kernel
from simjury.engine.models.process.loops import cross_covariance
from simjury.engine.models.scaling import OutputRange, scale_with_shift

MOST_ROWS = 2048  # the time grows as their cube, and a prediction's as their number
_MOST_FITTING_ROWS = 224  # to fit the kernel on
_MOST_OWN_KERNELS = 3  # with more outputs, they all share one
_MOST_ROWS_FOR_OWN_KERNELS = 768
_NUGGET_STEP = 10  # the factor between the nuggets that are tried on the whole table
_DEVIATIONS = 2.5  # about as far as the furthest of a dozen samples lies from their mean
_POINTS_AT_ONCE = 520  # a power of two would collide in the cache
_LEAST_VARIANCE = 1e-14  # as a share of the kernel's diagonal; below it there is only round-off
_RELEVANCE_PROBES = 128


def fit_processes(rows: TrainingSet, seed: int) -> list["Posterior"]:
    """One process with a kernel for each output, or one for all if they are many. Each predicts every output."""
    outputs = rows.y.shape[1]
    has_own_kernels = outputs <= _MOST_OWN_KERNELS and len(rows.y) <= _MOST_ROWS_FOR_OWN_KERNELS
    groups = np.array_split(np.arange(outputs), outputs if has_own_kernels else 1)
    sample = np.sort(np.random.default_rng(seed).permutation(len(rows.y))[:_MOST_FITTING_ROWS])
    kernels = []
    shift = np.empty(outputs)
    for group in groups:
        y = rows.y[:, group]
        kernel, shift[group] = fit_kernel(rows.x[sample], y[sample], OutputRange.of(y, rows.floor[group]))
        kernels.append(kernel)
    return [Posterior.of(kernel, shift, rows, group) for kernel, group in zip(kernels, groups, strict=True)]


@dataclass(frozen=True, eq=False)
class Posterior(Committee):
    """A `Committee` whose members are the functions that the process still thinks possible."""

    kernel: Kernel
    shift: np.ndarray  # (outputs,)
    rows: TrainingSet
    floor: np.ndarray
    own_outputs: np.ndarray  # the indices of those that the kernel was fitted to
    process: Process
    warped_rows: np.ndarray  # (inputs, rows)
    factor: np.ndarray  # the lower Cholesky factor of the rows' covariance
    variance: np.ndarray  # (outputs, 1), which multiplies the kernel

    @classmethod
    def of(cls, kernel: Kernel, shift: np.ndarray, rows: TrainingSet, own_outputs: np.ndarray) -> "Posterior":
        data, link = scale_with_shift(rows.x, rows.y, rows.floor, shift)
        warped = kernel.warped(data.x)
        kernel, factor = _factorise(kernel, warped, data.target[own_outputs].T)
        weights = cho_solve((factor, True), data.target.T).T
        arrays = {name: getattr(kernel, name)[:, None] for name in ("bend", "scale", "joint", "alone")}
        arrays |= {"rows": warped.T, "weights": weights, **link._asdict()}
        process = Process(len(weights), {name: np.ascontiguousarray(array[None]) for name, array in arrays.items()})
        variance = np.mean(weights * data.target, axis=1, keepdims=True).clip(min=0)
        return cls(kernel, shift, rows, rows.floor, own_outputs, process, warped, factor, variance)

    def ensemble(self) -> Process:
        return self.process

    def spread(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and how far from it the truth may well lie, each as (points, outputs) in the outputs' units."""
        link = self.process.link
        means = []
        distances = []
        for start in range(0, len(unit), _POINTS_AT_ONCE):
            covariance = self.covariance(self.warped_rows, self.warped(unit[start : start + _POINTS_AT_ONCE]))
            target = self.process.per_member["weights"][0] @ covariance
            deviation = np.sqrt(self.variance * self.unexplained(self.whiten(covariance)))
            slope = np.abs(link.gain) * link.rate * np.exp(link.rate * target)
            means.append(link.physical(target, np).T)
            distances.append((_DEVIATIONS * slope * deviation).T)
        return np.vstack(means), np.vstack(distances)

    def relevance(self) -> np.ndarray:
        """For each input, the most that drawing it anew changes any output, as a share of the greatest such change."""
        inputs = self.rows.x.shape[1]
        points, others = np.random.default_rng(0).random((2, _RELEVANCE_PROBES, inputs))
        weights = self.process.per_member["weights"][0]
        before = weights @ self.covariance(self.warped_rows, self.warped(points))
        changes = []
        for is_redrawn in np.eye(inputs, dtype=bool):
            moved = self.warped(np.where(is_redrawn, others, points))
            changes.append(np.abs(weights @ self.covariance(self.warped_rows, moved) - before).max())
        return np.array(changes) / max(*changes, np.finfo(float).tiny)

    def conditioning(self, candidates: np.ndarray) -> "RemainingUncertainty":
        return RemainingUncertainty(self, candidates)

    def warped(self, unit: np.ndarray) -> np.ndarray:
        return self.kernel.warped(2 * unit.T - 1)

    def covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return cross_covariance(first, second, self.kernel.joint, self.kernel.alone)

    def whiten(self, covariance: np.ndarray) -> np.ndarray:
        """Columns whose inner products are the parts of the points' covariances that the rows explain."""
        return np.asarray(solve_triangular(self.factor, covariance, lower=True, check_finite=False))

    def unexplained(self, whitened: np.ndarray) -> np.ndarray:
        """The posterior variance at each point, in the kernel's units."""
        variance = self.kernel.diagonal - np.einsum("ij,ij->j", whitened, whitened)
        return np.asarray(variance.clip(min=_LEAST_VARIANCE * self.kernel.diagonal))


class RemainingUncertainty:
    """How a process's uncertainty at some candidates falls as points are chosen, whatever their results will be.

    Those results are taken to have no noise. Otherwise a batch would return to one place, and check nothing else.
    """

    def __init__(self, posterior: Posterior, candidates: np.ndarray) -> None:
        self._posterior = posterior
        self._candidates = self._warped(candidates)
        self._whitened = posterior.whiten(posterior.covariance(posterior.warped_rows, self._candidates))
        self._variance = posterior.unexplained(self._whitened)
        self._chosen = np.empty((0, len(candidates)))  # further rows of `_whitened`, one for each chosen point

    def choose(self, index: int) -> np.ndarray:
        """Take one of the candidates as simulated. Returns the share of each one's standard deviation that remains."""
        posterior = self._posterior
        covariance = posterior.covariance(self._candidates[:, index : index + 1].copy(), self._candidates)[0]
        covariance -= self._whitened[:, index] @ self._whitened + self._chosen[:, index] @ self._chosen
        row = covariance / np.sqrt(self._variance[index] + _LEAST_VARIANCE * posterior.kernel.diagonal)
        self._chosen = np.vstack([self._chosen, row])
        before = self._variance
        self._variance = (before - row**2).clip(min=_LEAST_VARIANCE * posterior.kernel.diagonal)
        return np.asarray(np.sqrt(self._variance / before))

    def _warped(self, unit: np.ndarray) -> np.ndarray:
        return self._posterior.warped(self._posterior.rows.with_features(unit))


def _factorise(kernel: Kernel, warped: np.ndarray, target: np.ndarray) -> tuple[Kernel, np.ndarray]:
    """Raise the nugget while that makes the whole table likelier. The kernel may have been fitted on a part of it."""
    options = _with_rising_nuggets(kernel, warped, target)
    least_loss, kernel, factor = next(options)
    for loss, noisier_kernel, its_factor in options:
        if not loss < least_loss:
            break
        least_loss = loss
        kernel = noisier_kernel
        factor = its_factor
    return kernel, factor


def _with_rising_nuggets(
    kernel: Kernel, warped: np.ndarray, target: np.ndarray
) -> Iterator[tuple[float, Kernel, np.ndarray]]:
    """Minus the log likelihood, the kernel and its factor, for each nugget that gives one."""
    covariance = cross_covariance(warped, warped, kernel.joint, kernel.alone)
    rows, outputs = target.shape
    for power in count():
        nugget = kernel.nugget * _NUGGET_STEP**power
        try:
            factor = cholesky(covariance + nugget * np.eye(rows), lower=True)
        except LinAlgError:
            continue
        misfit = np.sum(solve_triangular(factor, target, lower=True) ** 2, axis=0) + np.finfo(float).tiny
        loss = rows / 2 * np.log(misfit).sum() + outputs * np.log(factor.diagonal()).sum()
        yield loss, replace(kernel, nugget=nugget), factor
        if nugget > kernel.diagonal:
            return
