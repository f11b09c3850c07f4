"""One MLP of a committee, as Flax trains it."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import ACTIVATIONS, Array, Link, warp
from simjury.engine.models.mlp.scaling import ScaledData

Params = Any  # a Flax parameter tree; a committee's has a leading axis of members

# An adaptive member's prior
_FIRST_LAYER_FACTOR = 1.0
_HIDDEN_LAYER_FACTOR = 2.2
_LAST_LAYER_FACTOR = 4.2
_BIAS_FACTOR = 1.4
_START_DEVIATION = 0.35  # of its kernels
_START_GAIN = 0.25
_BEND_FACTOR = 0.45
_MOST_BEND = 0.95  # at 1, the warp would have a pole

_FEW_INPUTS = 8  # of a layer: with fewer, it is quicker to append a row of ones than to take a second product


class Member(nn.Module):
    """A multilayer perceptron on inputs in [-1, 1].

    Points lie on the last axis, (features, points), which keeps the long axis contiguous in every product.
    A kernel's last column is the layer's bias. Each layer sows its input, and each parameter has a
    perturbation where it acts, which is all that `gauss_newton` needs for the Jacobian.

    An `adaptive` member also learns a warp and a gain for each input, and has a fixed factor on each layer.
    Damped steps are short in parameter space, so these factors set how readily each layer changes: they are
    the member's prior. They were tuned on smooth, peaked and kinked test functions of 2 to 8 inputs.
    """

    hidden: tuple[int, ...]
    outputs: int
    activation: str
    adaptive: bool

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        if self.adaptive:
            bend = self.perturb("bend", self.param("bend", nn.initializers.zeros, (len(x), 1)))
            gain = self.perturb("gain", self.param("gain", nn.initializers.constant(_START_GAIN), (len(x), 1)))
            x = gain * warp(x, _bend(bend, jnp), jnp)
        for layer, width in enumerate((*self.hidden, self.outputs)):
            if layer:
                # Flax's ReLU has TensorFlow's slope at 0, and a faster derivative than `maximum`.
                x = nn.relu(x) if self.activation == "relu" else ACTIVATIONS[self.activation](x, jnp)
            name = f"layer{layer}"
            factors = self.factors(layer, len(x))
            start = nn.initializers.normal(_START_DEVIATION) if self.adaptive else _glorot
            kernel = self.param(name, start, (width, len(x) + 1)) * factors
            self.sow("intermediates", name, factors[:, None] * jnp.pad(x, ((0, 1), (0, 0)), constant_values=1))
            x = self.perturb(name, kernel[:, :-1] @ x + kernel[:, -1:] if self.adaptive else _affine(kernel, x))
        return x

    @nn.nowrap
    def factors(self, layer: int, fan_in: int) -> np.ndarray:
        """What multiplies each column of a kernel."""
        if not self.adaptive:
            return np.ones(fan_in + 1, np.float32)
        if layer == 0:
            factor = _FIRST_LAYER_FACTOR
        elif layer == len(self.hidden):
            factor = _LAST_LAYER_FACTOR
        else:
            factor = _HIDDEN_LAYER_FACTOR
        return np.array([factor / fan_in**0.5] * fan_in + [_BIAS_FACTOR], np.float32)

    @nn.nowrap
    def activations(self, inputs: int) -> int:
        """How many values one point takes on in all, from the inputs to the outputs."""
        return inputs + sum(self.hidden) + self.outputs


def weighted_errors(member: Member, params: Params, data: ScaledData) -> jax.Array:
    """One member's errors on the data, as (outputs, rows). They are zero on padding."""
    return data.weight * (member.apply({"params": params}, data.x) - data.target)


def to_ensemble(member: Member, params: Params, link: Link, trend: np.ndarray | None = None) -> Ensemble:
    """Fold the gains and factors of a committee's members into their kernels."""
    kernels = [np.array(params[f"layer{layer}"]) for layer in range(len(member.hidden) + 1)]
    kernels = [kernel * member.factors(layer, kernel.shape[-1] - 1) for layer, kernel in enumerate(kernels)]
    bend = np.zeros((len(kernels[0]), kernels[0].shape[-1] - 1, 1))
    if member.adaptive:
        bend = _bend(params["bend"], np)
        kernels[0][..., :-1] *= params["gain"].swapaxes(1, 2)
    return Ensemble(tuple(kernels), bend, member.activation, link, trend)


def _affine(kernel: jax.Array, x: jax.Array) -> jax.Array:
    """A layer with its bias as a product. XLA differentiates that faster than a sum, by a tenth of a step."""
    ones = jax.lax.optimization_barrier(jnp.ones((1, x.shape[1]), x.dtype))
    if len(x) < _FEW_INPUTS:
        return kernel @ jnp.concatenate([x, ones])
    return kernel[:, :-1] @ x + kernel[:, -1:] @ ones


def _bend(raw: Array, xp: Any) -> Array:
    return _MOST_BEND * xp.tanh(_BEND_FACTOR * raw)


def _glorot(key: jax.Array, shape: tuple[int, int]) -> jax.Array:
    """TensorFlow's default, which the paper used: uniform weights and zero biases."""
    return jnp.pad(nn.initializers.glorot_uniform()(key, (shape[0], shape[1] - 1)), ((0, 0), (0, 1)))
