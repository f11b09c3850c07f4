"""Trained multilayer perceptrons (MLPs), as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from simjury.engine.models.base_ensemble import BaseEnsemble, TileMean
from simjury.engine.models.formulas import ACTIVATIONS, Array, Link, warp

_WORTH_COMPILING = 1e8  # values of all layers; loading the compiled code takes half a second
_EXTRA_COMPILED_ROWS = 8  # rows of a power of two would collide in the cache


@dataclass(frozen=True, eq=False)
class Ensemble(BaseEnsemble):
    """Each member warps the inputs, passes them through its layers, adds the trend, and applies the link."""

    kernels: tuple[np.ndarray, ...]  # (members, width, inputs + 1) for each layer; the last column is the bias
    bend: np.ndarray  # (members, inputs, 1), of the warp
    activation: str
    link: Link
    trend: np.ndarray | None = None  # (outputs, inputs): a linear path beside the layers, the same for all members

    def forward(self, member: Mapping[str, Array], x: Array, xp: Any) -> Array:
        signal = warp(x, member["bend"], xp)
        for layer in range(len(self.kernels)):
            if layer:
                signal = ACTIVATIONS[self.activation](signal, xp)
            kernel = member[f"kernel{layer}"]
            signal = kernel[..., :-1] @ signal
            signal += kernel[..., -1:]
        if self.trend is not None:
            signal = signal + self.trend @ x
        return self.link.physical(signal, xp)

    def parameters(self) -> dict[str, np.ndarray]:
        return {f"kernel{layer}": kernel for layer, kernel in enumerate(self.kernels)} | {"bend": self.bend}

    def __len__(self) -> int:
        return len(self.bend)

    @property
    def widths(self) -> list[int]:
        return [kernel.shape[1] for kernel in self.kernels]

    @property
    def work(self) -> int:
        return sum(kernel.size for kernel in self.kernels)

    def first(self, count: int) -> Self:
        return replace(self, kernels=tuple(kernel[:count] for kernel in self.kernels), bend=self.bend[:count])

    def to_stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        arrays: dict[str, Any] = {**self.parameters(), "link": self.link}
        if self.trend is not None:
            arrays["trend"] = self.trend
        return {"activation": self.activation, "layers": len(self.kernels)}, arrays

    @classmethod
    def from_stored(cls, metadata: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> Self:
        kernels = tuple(entries[f"kernel{layer}"] for layer in range(metadata["layers"]))
        return cls(kernels, entries["bend"], metadata["activation"], Link(*entries["link"]), entries.get("trend"))

    def has_shape(self, inputs: int, outputs: int) -> bool:
        """Every shape is compared, because the compiled code does not check its indices."""
        hidden = [kernel.shape[1] for kernel in self.kernels[:-1] if kernel.ndim == 3]
        expected = [(len(self), width, fan_in + 1) for fan_in, width in pairwise([inputs, *hidden, outputs])]
        return (
            [kernel.shape for kernel in self.kernels] == expected
            and self.bend.shape == (len(self), inputs, 1)
            and all(part.shape == (outputs, 1) for part in self.link)
            and (self.trend is None or self.trend.shape == (outputs, inputs))
        )

    def _plan_tiles(self, values: int, rows: int) -> tuple[TileMean, int]:
        if self.activation == "silu" and values > _WORTH_COMPILING:
            return self._compiled_tile_mean(), rows + _EXTRA_COMPILED_ROWS
        return super()._plan_tiles(values, rows)

    def _compiled_tile_mean(self) -> TileMean:
        from simjury.engine.models.compiled import sum_members

        # Copies, so that one compiled version serves arrays of any type, order and writability.
        bend = np.array(self.bend, float, order="C")
        rate = np.array(self.link.rate, float, order="C")
        kernels = tuple(np.array(kernel, float, order="C") for kernel in self.kernels)

        def tile_mean(unit: np.ndarray) -> np.ndarray:
            centred = np.ascontiguousarray(2 * unit.T - 1, float)
            offset = np.zeros((len(rate), len(unit))) if self.trend is None else self.trend @ centred
            total = sum_members(centred, bend, kernels, offset, rate)
            return np.asarray(self.link.centre + self.link.gain * (total / len(self)))

        return tile_mean
