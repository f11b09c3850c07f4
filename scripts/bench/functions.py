"""Synthetic test functions on the unit cube. Points are rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def spread(u, low, high):
    return (np.array(low) + u * np.subtract(high, low)).T


def borehole(u):
    rw, r, tu, hu, tl, hl, length, kw = spread(
        u, [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855], [0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045]
    )
    log = np.log(r / rw)
    return 2 * np.pi * tu * (hu - hl) / (log * (1 + 2 * length * tu / (log * rw**2 * kw) + tu / tl))


def curves(u, outputs):
    """A family of hardening curves with a ripple, at `outputs` strains."""
    a, b, c, d, e, f = u.T[:, :, None]
    t = np.linspace(1, 0, outputs, endpoint=False)
    return (1 + a) * (1 + 30 * t / (1 + b)) ** (0.1 + 0.4 * c) + 0.5 * f * np.sin(3 * t * (1 + d) + 2 * e)


def bump(u):
    return 1 + u[:, 1] ** 2 + 1.5 / (1 + np.sum((u - [0.3, 0.7, 0.45]) ** 2, axis=1) / 0.2**2)


def spike(u):
    return 2 + np.sin(2 * u[:, 0] + u[:, 1]) + 2 * np.exp(-np.sum((u - [0.62, 0.31]) ** 2, axis=1) / 0.08**2)


def crease(u):
    return 2 + np.maximum(u[:, 0] * (1 + u[:, 1]), np.cos(2 * u[:, 1]))


def crossing(u):
    return np.cos(5 * u[:, 0] * u[:, 1]) + u[:, 2] * (u[:, 3] - 1.2)


def resonance(u):
    frequency, damping = spread(u, [0.2, 0.08], [2.0, 0.5])
    return 1 / np.hypot(1 - frequency**2, 2 * damping * frequency)


def column(u):
    """The greatest stress in an eccentrically loaded column, by the secant formula."""
    load, area, slenderness, eccentricity, modulus = spread(u, [1, 1, 20, 0.05, 1.5e4], [5, 3, 100, 1, 3e4])
    return load / area * (1 + eccentricity / np.cos(slenderness / 2 * np.sqrt(load / area / modulus)))


def diverging(u):
    """The column, with a solver that gives up on slender ones under high load: a fifth of the box."""
    return np.where(u[:, 0] + u[:, 2] > 1.37, np.nan, column(u))


def noisy(u):
    """The crease, with a solver whose results scatter by 1%."""
    return crease(u) * np.random.default_rng(u[:1].view(np.uint32).ravel()).normal(1, 0.01, len(u))


@dataclass(frozen=True)
class Function:
    evaluate: Callable[[np.ndarray], np.ndarray]
    inputs: int
    tolerance: float
    floor: float = 0.0
    outputs: int = 1

    def table(self, u):
        return self.evaluate(u).reshape(len(u), self.outputs)


FUNCTIONS = {
    "borehole": Function(borehole, 8, 0.01),
    "bump": Function(bump, 3, 0.03),
    "spike": Function(spike, 2, 0.01),
    "crease": Function(crease, 2, 0.01),
    "crossing": Function(crossing, 4, 0.02, floor=0.2),
    "resonance": Function(resonance, 2, 0.005),
    "column": Function(column, 5, 0.005),
    "diverging": Function(diverging, 5, 0.005),
    "noisy": Function(noisy, 2, 0.01),
}
