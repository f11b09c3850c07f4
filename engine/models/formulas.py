"""The parts of a member's forward pass, each written once. `xp` is NumPy, `jax.numpy`, or an export's tracer."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

Array = Any  # of whatever kind `xp` works on

SILU_CUTOFF = 40.0  # SiLU is all but zero this far below zero, and its exponential must not overflow


def _silu(x: Array, xp: ModuleType) -> Array:
    return x / (1 + xp.exp(xp.minimum(-x, SILU_CUTOFF)))


ACTIVATIONS: dict[str, Callable[[Array, ModuleType], Array]] = {
    "relu": lambda x, xp: xp.maximum(x, 0),
    "silu": _silu,
}


def warp(x: Array, bend: Array, xp: ModuleType) -> Array:
    """A monotone map of [-1, 1] that stretches one end, as a logarithm would. Beyond that it is straight."""
    inside = xp.minimum(xp.maximum(x, -1), 1)
    denominator = 1 + bend * inside
    return (inside + bend) / denominator - bend + (x - inside) * (1 - bend**2) / denominator**2


class Link(NamedTuple):
    """From a network's outputs t to physical ones: y = centre + gain (exp(rate t) - 1), for each output.

    This inverts the standardised logarithm of a shifted y. A large shift makes it linear.
    """

    centre: Array  # (outputs, 1), like the rest
    gain: Array
    rate: Array

    def physical(self, t: Array, xp: ModuleType) -> Array:
        return self.centre + self.gain * xp.expm1(self.rate * t)
