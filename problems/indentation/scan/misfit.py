"""Whether a simulated metal explains a scanned Vickers imprint, and what is left uncertain if none does.

The scan's shape is taken as the sum of a simulated shape, the error of our solver, roughness, an error of scale and a
distortion of no particular kind. Each is Gaussian (Rasmussen and Williams, Gaussian Processes for Machine Learning,
2006, chapters 2 and 5). A hypothesis is one of `defects`, or none, with a size of that distortion. Each is weighed by
its marginal likelihood, and implies an error in the features. The defects are needed because much of what they do looks
like another metal: a clipped pile-up is within 0.5% of the depth of a sound one, and yet changes the stress by 20%.

Lengths and heights are in the units of `shapes`.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from simjury.problems.indentation.features import Profile
from simjury.problems.indentation.scan import shapes, strips
from simjury.problems.indentation.scan.defects import DEFECTS
from simjury.problems.indentation.scan.levelling import VOLUME_PER_BOWL
from simjury.problems.indentation.scan.measuring import Reading, measure_profile

# The coordinates of a shape's points, and the matrix that averages them along each strip.
_X = np.repeat(shapes.DISTANCES, len(shapes.PLACES))
_Y = np.outer(shapes.DISTANCES, shapes.PLACES).ravel()
_TO_PROFILE = np.kron(np.eye(len(shapes.DISTANCES)), shapes.ALONG_STRIP)

_NEAREST = 24  # simulated shapes, whose mean and covariance stand for the metals like the scanned one
_MORE_METALS = 1.5  # widens their scatter, since they are only a sample
_LEVEL = 0.1  # the standard deviation of the level, which is left to the scan
_RADIUS = 0.005  # and the relative one of the rim's radius
_USUAL_SCALE = 0.016  # of heights over widths; the `imprint` model allows for as much
_WRONG_SCALE = 0.1
_DISTORTIONS = np.r_[0, 0.0015 * 2.0 ** np.arange(6)]  # the standard deviations that are tried
_CHANCE_OF_DEFECT = 0.003  # before the scan is seen, of each one at each strength, against 1 for a sound scan
_CHANCE_OF_SCALE = 0.05
_CHANCE_OF_DISTORTION = 0.05  # of each size, against 1 for none
_UNEXPLAINED = 0.004  # a distortion so large that the likeliest defect may not be the cause
_OTHER_DEFECTS = 1.5  # widens a defect's errors, since a real one is never quite like ours
_OTHER_DISTORTIONS = 2  # and a distortion's, since real ones look more like another metal than random ones do
_MODES = 6  # of the distortion, whose effects on the features are kept
_LEAST_SCALE = 0.1  # of the heights, so that its logarithm exists
_FLANKS_WITHIN = 0.9  # radii
_FLANK_WEIGHT = 0.05  # in the search for the nearest shapes

# The hypotheses are each of `DEFECTS`, of which the first is none, and last a sound scan with a wrong scale.
_SOUND = 0
_MISSCALED = -1
_DEFECT_OF = np.r_[np.arange(len(DEFECTS)), _SOUND]
_SCALES = np.r_[np.full(len(DEFECTS), _USUAL_SCALE), _WRONG_SCALE]
_PRIORS = np.r_[1, np.full(len(DEFECTS) - 1, _CHANCE_OF_DEFECT), _CHANCE_OF_SCALE]


@dataclass(frozen=True)
class Misfit:
    """How a scanned imprint departs from the simulated ones, and the errors that this implies in its features."""

    errors: np.ndarray  # (modes, `shapes.FEATURES`): independent standard errors, beyond those of a sound scan
    cause: str  # of the likeliest of `defects`; empty if that is none
    scale: float  # the heights over those of a metal with this shape and these widths
    distortion: float  # the RMS height that neither explains

    @property
    def explanation(self) -> str:
        """The likely cause and its remedy, as a clause."""
        others = "a filter, line or form correction, drift, polishing after the test, or a coating or coarse grains"
        if self.cause and self.distortion < _UNEXPLAINED:
            return f"the scan looks {self.cause}"
        if self.distortion < _UNEXPLAINED and abs(self.scale - 1) > 2 * _USUAL_SCALE:
            return (
                f"its heights are {self.scale:.2f} times what its widths call for; check the instrument's scale in "
                "height and along both axes, and the indenter's angle"
            )
        nearest = f"the scan looks most like one that was {self.cause}; or else " if self.cause else ""
        return f"{nearest}look for {others}, as {self.distortion:.1%} of the depth is unexplained"


def find_misfit(reading: Reading) -> Misfit:
    """Compare a Vickers imprint with the shipped shapes."""
    halves = _half_faces(reading)
    shape = halves.mean(axis=0)

    # In whitened coordinates the errors of a sound scan are white, and the distortion has independent components.
    roughness = _roughness(halves, reading.roughness / shapes.height_unit(reading.imprint))
    sound_covariance = _solver_error() + roughness + _placing(shape, reading.curvature_error)
    variances, whitening = eigh(_distortion_covariance(), sound_covariance)
    variances = np.maximum(variances, 0)
    to_heights = sound_covariance @ whitening

    # Each hypothesis has a mean shape, and modes: the variation among like metals, and last an error of scale.
    like = _nearest(shape)[_DEFECT_OF]
    means = like.mean(axis=1)
    variation = _MORE_METALS * (like - means[:, None]) / math.sqrt(_NEAREST)
    scaling = _SCALES[:, None] * means[:, : shapes.POINTS]
    modes = np.concatenate([variation[..., : shapes.POINTS], scaling[:, None]], axis=1) @ whitening
    residuals = (shape - means[:, : shapes.POINTS]) @ whitening
    fits = [_Fit(residuals, modes, size**2 * variances) for size in _DISTORTIONS]
    chances = _posterior(fits)

    weights = np.array([fit.weights for fit in fits])  # (sizes, hypotheses, modes)
    implied = means[:, shapes.POINTS :] + np.einsum("shm,hmf->shf", weights[..., :-1], variation[..., shapes.POINTS :])
    log_scale = np.log(np.maximum(1 + _SCALES * weights[..., -1], _LEAST_SCALE))
    errors = np.vstack(
        [
            _OTHER_DEFECTS * (np.sqrt(chances)[..., None] * implied).reshape(-1, len(shapes.FEATURES)),
            _errors_of_scale(chances, log_scale),
            _OTHER_DISTORTIONS * _errors_of_distortion(reading, _profile_moment(fits, chances, to_heights)),
        ]
    )

    size, best = np.unravel_index(chances.argmax(), chances.shape)
    defect = _DEFECT_OF[best]
    unexplained = to_heights @ fits[size].distortion[best]
    return Misfit(
        errors=np.asarray(np.linalg.qr(errors, mode="r")),
        cause=DEFECTS[defect].cause,
        scale=math.exp(log_scale[size, _MISSCALED if defect == _SOUND else best]),
        distortion=math.sqrt(np.mean(unexplained**2)),
    )


def _half_faces(reading: Reading) -> np.ndarray:
    """The shape of each half of each face: (halves, `shapes.POINTS`)."""
    heights = reading.pose.depth * reading.surfaces.heights
    halves = np.concatenate([heights, heights[:, :, ::-1]])[:, :, strips.PLACES >= 0]
    return shapes.shape_of(reading.imprint, reading.pose.radius * strips.DISTANCES, halves)


class _Fit:
    """A fit of each hypothesis's `residuals` (hypotheses, points) by standard normal amounts of its `modes`.

    The rest is white noise of variance 1, and a distortion with these `variances`.
    """

    def __init__(self, residuals: np.ndarray, modes: np.ndarray, variances: np.ndarray) -> None:
        total = 1 + variances
        self._modes = modes
        self._share = variances / total
        self._precision = np.eye(modes.shape[1]) + (modes / total) @ modes.swapaxes(1, 2)
        self.weights = np.linalg.solve(self._precision, modes @ (residuals / total)[..., None])[..., 0]
        left = residuals - np.einsum("hm,hmp->hp", self.weights, modes)
        squares = np.sum(left**2 / total, axis=1) + np.sum(self.weights**2, axis=1)
        self.evidence = -(squares + np.linalg.slogdet(self._precision)[1] + np.log(total).sum()) / 2
        self.distortion = self._share * left

    def distortion_moment(self, hypothesis: int) -> np.ndarray:
        """The posterior's second moment. It includes the part of a distortion that would look like another metal."""
        mean = self.distortion[hypothesis]
        shared = self._share * self._modes[hypothesis]
        hidden = shared.T @ np.linalg.solve(self._precision[hypothesis], shared)
        return np.asarray(np.outer(mean, mean) + np.diag(self._share) + hidden)


def _posterior(fits: list[_Fit]) -> np.ndarray:
    """The chance of each (size of distortion, hypothesis), given the scan."""
    evidence = np.array([fit.evidence for fit in fits])
    chances = np.exp(evidence - evidence.max()) * _PRIORS
    chances[1:] *= _CHANCE_OF_DISTORTION
    return np.asarray(chances / chances.sum())


def _profile_moment(fits: list[_Fit], chances: np.ndarray, to_heights: np.ndarray) -> np.ndarray:
    """The second moment of the profile's distortion. Each size of distortion counts by its likeliest hypothesis."""
    moment = sum(
        chance.sum() * fit.distortion_moment(int(chance.argmax())) for fit, chance in zip(fits, chances, strict=True)
    )
    return np.asarray(_TO_PROFILE @ to_heights @ moment @ to_heights.T @ _TO_PROFILE.T)


def _nearest(shape: np.ndarray) -> np.ndarray:
    """The rows of the shipped table that are most like a shape: (defects, `_NEAREST`, columns).

    The flanks count little, so that an error of scale does too.
    """
    table = shapes.shipped_table()
    weights = np.where(_X < _FLANKS_WITHIN, _FLANK_WEIGHT, 1).astype(np.float32)
    distances = np.square(table[..., : shapes.POINTS] - shape.astype(np.float32)) @ weights
    rows = np.argsort(distances, axis=1)[:, :_NEAREST]
    return np.asarray(table[np.arange(len(table))[:, None], rows], float)


def _correlation(length: float, size: np.ndarray | float = 1.0, *, mirrored: bool = False) -> np.ndarray:
    """The covariance of the points, with these standard deviations; or of the points and their mirror images."""
    images = [(_X, -_Y), (_Y, _X)] if mirrored else [(_X, _Y)]
    total = sum(np.exp(-((_X[:, None] - x) ** 2 + (_Y[:, None] - y) ** 2) / length**2) for x, y in images)
    return np.asarray(np.outer(size, size) * total)


def _distortion_covariance() -> np.ndarray:
    """The covariance of a distortion of unit size: a short part that fades beyond the rim, and a long part."""
    fading = 1 / np.maximum(_X / 1.2, 1) ** 4
    return np.asarray(_correlation(0.12, fading) + _correlation(0.6))


def _solver_error() -> np.ndarray:
    """The covariance of a simulated shape's error, as judged by a finer mesh and by another solver."""
    at_rim = 0.002 * np.exp(-(((_X - 1.02) / 0.07) ** 2))
    on_pile_up = 0.002 * np.interp(_X, [0.8, 1, 1.5, 3], [0.3, 1, 1, 0.2])
    anywhere = 0.0005
    return _correlation(0.06, at_rim) + _correlation(0.4, on_pile_up) + anywhere**2 * np.eye(shapes.POINTS)


def _roughness(halves: np.ndarray, far_field: float) -> np.ndarray:
    """The covariance of the mean of the half faces: from the far field, or how they differ over short distances."""
    length = 0.12
    correlation = _correlation(length) + 0.03 * np.eye(shapes.POINTS)
    steps = np.kron(np.diff(np.eye(len(shapes.DISTANCES)), axis=0), np.eye(len(shapes.PLACES)))
    expected = np.sum(steps @ correlation * steps, axis=1)
    between_halves = np.mean((halves @ steps.T).var(axis=0, ddof=1) / expected)
    variance = max(far_field**2, between_halves) / len(halves)
    return np.asarray(variance * (correlation + _correlation(length, mirrored=True)))


def _placing(shape: np.ndarray, curvature_error: float) -> np.ndarray:
    """The covariance from errors in the level, the rim's radius and the curvature."""
    slopes = np.ravel(np.gradient(shape.reshape(len(shapes.DISTANCES), -1), shapes.DISTANCES, axis=0))
    bowl = curvature_error / VOLUME_PER_BOWL * (_X**2 + _Y**2)
    modes = np.array([np.full(shapes.POINTS, _LEVEL), _RADIUS * (shape - _X * slopes), bowl])
    return np.asarray(modes.T @ modes)


def _errors_of_scale(chances: np.ndarray, log_scale: np.ndarray) -> np.ndarray:
    """What a wrong scale does to the features of a scan with no defect. Its heights or its widths may be wrong."""
    no_defect = chances[:, _SOUND] + chances[:, _MISSCALED]
    error = no_defect @ log_scale[:, _MISSCALED] / max(no_defect.sum(), 1e-300)
    excess = math.sqrt(max(error**2 - _USUAL_SCALE**2, 0))
    wrong_heights = {"slope": 0.7}
    wrong_widths = {"slope": -1.0, "area": 2.0}
    modes = np.array([[mode.get(name, 0) for name in shapes.FEATURES] for mode in (wrong_heights, wrong_widths)])
    return np.asarray(np.sqrt(no_defect.sum()) * (excess * modes))


def _errors_of_distortion(reading: Reading, moment: np.ndarray) -> np.ndarray:
    """What the main modes of a distortion of the profile do to its features, by central differences."""
    variances, directions = np.linalg.eigh(moment)
    sizes = shapes.height_unit(reading.imprint) * np.sqrt(np.maximum(variances, 0))
    distance = reading.profile.distance
    height = reading.profile.height
    step = 0.25
    errors = []
    for mode in (directions * sizes).T[-_MODES:]:
        change = step * np.interp(distance, reading.imprint.radius * shapes.DISTANCES, mode)
        above = measure_profile(Profile(distance, height + change), shapes.FACES)
        below = measure_profile(Profile(distance, height - change), shapes.FACES)
        errors.append((shapes.features_of(above) - shapes.features_of(below)) / (2 * step))
    return np.array(errors)
