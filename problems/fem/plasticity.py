"""Finite-strain J2 plasticity with isotropic hardening, in principal logarithmic strains (Simo, 1992).

Elasticity is Hencky's, and the yield condition is on the Kirchhoff stress. This is the deviatoric part alone:
pressure belongs to the elements.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simjury.problems.fem.compiled import kernel

_BATCH = 64  # points whose principal axes are found together, in vector instructions
_BATCH_ROWS = 15  # of `_diagonalise`: three diagonal entries, three others, and three axes
_MOST_JACOBI_SWEEPS = 10
_JACOBI_TOLERANCE = 1e-9  # of the entries off the diagonal, relative to the spread of those on it
_NEGLIGIBLE_ENTRY = 1e-17
_YIELD_TOLERANCE = 1e-9  # of a return to the yield surface, relative to the trial stress
_NEGLIGIBLE_STRESS = 1e-14
_EQUAL_STRETCHES = 1e-6  # principal stretches whose squares differ by less, relatively, count as equal
_TINY = 1e-300  # keeps a divisor from being zero


class Response(NamedTuple):
    """The state and the moduli of each material point. All but `stretch` is in the principal axes."""

    stretch: np.ndarray  # (points, 3, 3): the elastic left Cauchy-Green tensor, up to a factor
    plastic_strain: np.ndarray
    axes: np.ndarray  # (points, 3, 3), one in each row
    stress: np.ndarray  # (points, 3): the deviator of the Kirchhoff stress
    secant: np.ndarray  # the stress over the deviatoric trial strain
    softening: np.ndarray  # d(stress i) / d(trial strain j) falls short of the secant by this x stress i x stress j
    shear: np.ndarray  # (points, 3, 3): the spatial modulus a_ijij


@dataclass(frozen=True)
class Plasticity:
    """An elastic-plastic material with Young's modulus 1.

    The flow stress never falls. It is linear between the points that are given, and beyond them.
    """

    nu: float
    plastic_strain: np.ndarray  # rising from 0
    flow_stress: np.ndarray

    @property
    def shear_modulus(self) -> float:
        return 0.5 / (1 + self.nu)

    @property
    def bulk_modulus(self) -> float:
        return 1 / (3 - 6 * self.nu)

    def respond(self, deformation: np.ndarray, stretch: np.ndarray, plastic_strain: np.ndarray) -> Response:
        """One backward Euler step. `deformation` (points, 3, 3) is the gradient of that step alone."""
        points = len(deformation)
        response = Response(
            stretch=np.empty((points, 3, 3)),
            plastic_strain=np.empty(points),
            axes=np.empty((points, 3, 3)),
            stress=np.empty((points, 3)),
            secant=np.empty(points),
            softening=np.empty(points),
            shear=np.empty((points, 3, 3)),
        )
        _return_map(
            deformation, stretch, plastic_strain, self.shear_modulus, self.plastic_strain, self.flow_stress, *response
        )
        return response

    def anticipate(self, last: Response, share: float) -> Response:
        """Start the next step with `share` of the `last` one's plastic flow already done.

        That turns backward Euler into the generalised trapezoidal rule (Ortiz and Popov, 1985), which lags less.
        """
        elastic = last.stress / (2 * self.shear_modulus)
        trial = last.stress / last.secant[:, None]
        flow = share * (trial - elastic)
        squared_stretches = np.exp(2 * (elastic - flow))
        stretch = (last.axes * squared_stretches[:, :, None]).swapaxes(1, 2) @ last.axes
        strain = last.plastic_strain + np.sqrt(2 / 3 * np.einsum("pi,pi->p", flow, flow))
        return last._replace(stretch=stretch, plastic_strain=strain)


def stiffened(response: Response, earlier: Response) -> Response:
    """`response`, with moduli that tend to the secant wherever the stress has turned or grown since `earlier`.

    The consistent tangent has next to no stiffness along the flow, so Newton's method overshoots where the flow's
    direction is still in doubt. This is the coaxial part of the remedy of Chan, Golub and Mulet (1999) for total
    variation. It vanishes as the iterations converge.
    """
    agreement = _agreement(response.axes, response.stress, earlier.axes, earlier.stress)
    return response._replace(softening=response.softening * agreement)


@kernel
def _agreement(axes: np.ndarray, stress: np.ndarray, old_axes: np.ndarray, old_stress: np.ndarray) -> np.ndarray:
    """At each point, the cosine between the old and the new stress, times the ratio of their norms if it grew."""
    result = np.empty(len(stress))
    for p in range(len(stress)):
        product = new = old = 0.0
        for i in range(3):
            new = new + stress[p, i] ** 2
            old = old + old_stress[p, i] ** 2
            for j in range(3):
                cosine = axes[p, i, 0] * old_axes[p, j, 0] + axes[p, i, 1] * old_axes[p, j, 1]
                product += stress[p, i] * old_stress[p, j] * (cosine + axes[p, i, 2] * old_axes[p, j, 2]) ** 2
        result[p] = product / (math.sqrt(new * max(new, old)) + _TINY)
    return result


@kernel
def _return_map(
    f: np.ndarray,
    old_stretch: np.ndarray,
    old_strain: np.ndarray,
    mu: float,
    knots: np.ndarray,
    flow: np.ndarray,
    stretch: np.ndarray,
    plastic_strain: np.ndarray,
    axes: np.ndarray,
    stress: np.ndarray,
    secant: np.ndarray,
    softening: np.ndarray,
    shear: np.ndarray,
) -> None:
    """The radial return, for the deformation gradients `f` and the flow stresses `flow` at the plastic strains `knots`.

    It fills the arrays from `stretch` on, which are the fields of a `Response`.
    """
    # The return conserves stress + 3 mu (plastic strain), so on a polygonal curve it is a look-up, and exact.
    conserved = flow + 3 * mu * knots
    slopes = (flow[1:] - flow[:-1]) / (knots[1:] - knots[:-1])
    batch = np.zeros((_BATCH_ROWS, _BATCH))
    b = np.empty(3)  # the principal values of the trial stretch tensor
    e = np.empty(3)  # the deviatoric trial strain; before that, a row of f times the old stretch
    for p in range(len(f)):
        lane = p % _BATCH
        if lane == 0:  # find the trial stretch, f (old stretch) f^T, and its axes for the next batch
            for q in range(p, min(p + _BATCH, len(f))):
                for i in range(3):
                    for j in range(3):
                        e[j] = f[q, i, 0] * old_stretch[q, 0, j] + f[q, i, 1] * old_stretch[q, 1, j]
                        e[j] += f[q, i, 2] * old_stretch[q, 2, j]
                    for j in range(3):
                        stretch[q, i, j] = e[0] * f[q, j, 0] + e[1] * f[q, j, 1] + e[2] * f[q, j, 2]
            batch = _diagonalise(stretch[p : p + _BATCH])
        for i in range(3):
            b[i] = batch[i, lane]
            for j in range(3):
                axes[p, i, j] = batch[6 + 3 * i + j, lane]

        e0 = 0.5 * math.log(b[0] / b[2])
        e1 = 0.5 * math.log(b[1] / b[2])
        mean = (e0 + e1) / 3
        e[0] = e0 - mean
        e[1] = e1 - mean
        e[2] = -mean
        square = e[0] ** 2 + e[1] ** 2 + e[2] ** 2
        trial = mu * math.sqrt(6 * square)  # the von Mises stress, if the step is elastic
        level = trial + 3 * mu * old_strain[p]
        plastic_strain[p] = old_strain[p]
        scale = 1.0  # the stress over the trial stress
        softening[p] = 0.0
        if level > conserved[0]:
            # Bisect, without branches, for the segment of the flow curve on which the return ends.
            low = 0
            count = len(slopes)
            while count > 1:
                step = count // 2
                low = low + step * (conserved[low + step] <= level)
                count = count - step
            reached = knots[low] + (level - conserved[low]) / (3 * mu + slopes[low])
            # A point that lies on the yield surface, to round-off, counts as elastic.
            if 3 * mu * (reached - old_strain[p]) > _YIELD_TOLERANCE * trial + _NEGLIGIBLE_STRESS:
                plastic_strain[p] = reached
                scale = (level - 3 * mu * reached) / trial
                softening[p] = (scale - slopes[low] / (3 * mu + slopes[low])) / (2 * mu * scale**2 * square)
                b0 = math.exp(2 * scale * e0)
                b1 = math.exp(2 * scale * e1)
                for i in range(3):
                    for j in range(3):
                        stretch[p, i, j] = b0 * axes[p, 0, i] * axes[p, 0, j] + b1 * axes[p, 1, i] * axes[p, 1, j]
                        stretch[p, i, j] += axes[p, 2, i] * axes[p, 2, j]

        # The shear moduli are difference quotients, or their limit where two stretches are equal.
        for i, j in ((0, 1), (1, 2), (2, 0)):
            apart = b[i] - b[j]
            total = b[i] + b[j]
            rate = 2 * mu * scale * ((e[i] - e[j]) / apart if abs(apart) > _EQUAL_STRETCHES * total else 1 / total)
            shear[p, i, j] = rate * b[j]
            shear[p, j, i] = rate * b[i]
            shear[p, i, i] = 0.0
        secant[p] = 2 * mu * scale
        for i in range(3):
            stress[p, i] = secant[p] * e[i]


@kernel
def _diagonalise(tensors: np.ndarray) -> np.ndarray:
    """Jacobi rotations of up to `_BATCH` symmetric tensors, one to a column of the result.

    Its rows are the diagonal, the entries 01, 12 and 20, and the three axes. In a plane or axisymmetric problem the
    third axis stays third.
    """
    w = np.zeros((_BATCH_ROWS, _BATCH))
    for p in range(len(tensors)):
        for i in range(3):
            w[i, p] = tensors[p, i, i]
            w[3 + i, p] = tensors[p, i, (i + 1) % 3]
            w[6 + 4 * i, p] = 1.0
    for _ in range(_MOST_JACOBI_SWEEPS):
        unsettled = 0
        for p in range(_BATCH):
            small = _JACOBI_TOLERANCE * (abs(w[0, p] - w[1, p]) + abs(w[1, p] - w[2, p])) + _NEGLIGIBLE_ENTRY
            unsettled += abs(w[3, p]) + abs(w[4, p]) + abs(w[5, p]) > 3 * small
        if not unsettled:
            break
        for _ in range(3):  # rotate axes 0 and 1, and renumber all three in a cycle
            for p in range(_BATCH):
                b00 = w[0, p]
                b11 = w[1, p]
                b22 = w[2, p]
                b01 = w[3, p]
                b12 = w[4, p]
                b20 = w[5, p]
                half = 0.5 * (b11 - b00)
                # The tangent, cosine and sine of the angle that makes b01 zero.
                if abs(b01) > _NEGLIGIBLE_ENTRY:
                    t = b01 / (half + math.copysign(math.sqrt(half * half + b01 * b01), half))
                else:
                    t = 0.0
                c = 1 / math.sqrt(1 + t * t)
                s = t * c
                w[0, p] = b11 + t * b01
                w[1, p] = b22
                w[2, p] = b00 - t * b01
                w[3, p] = s * b20 + c * b12
                w[4, p] = c * b20 - s * b12
                w[5, p] = 0.0
                for m in range(3):
                    first = w[6 + m, p]
                    second = w[9 + m, p]
                    third = w[12 + m, p]
                    w[6 + m, p] = s * first + c * second
                    w[9 + m, p] = third
                    w[12 + m, p] = c * first - s * second
    return w
