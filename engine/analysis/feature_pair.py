"""The two low-fidelity features between which a power mean lies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.active.stacking import check_features
from simjury.engine.analysis.kernels import Kernel
from simjury.engine.analysis.power_mean import power_mean
from simjury.engine.config.settings import Config, Fidelity
from simjury.engine.errors import SimjuryError
from simjury.engine.models.stack import Stack
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, Input


@dataclass(frozen=True, eq=False)
class FeaturePair:
    """Two features over the box of the high-fidelity problem. Alpha weights the second feature of `stack`."""

    inputs: Mapping[str, Input]
    stack: Stack

    @classmethod
    def of(
        cls, config: Config, name: str, fidelity: Fidelity, model: Surrogate, fixed: Mapping[str, float]
    ) -> "FeaturePair":
        """The two features of `fidelity`, which is the config's last and is called `name`.

        `model` is that fidelity's surrogate, or one that was stacked on it. `fixed` are the config's constants.
        """
        model = model.levels[: len(config.fidelities)][-1]
        low_fidelity = fidelity.config
        needed = {feature.output for feature in fidelity.features.values()}
        if model.inputs.keys() != low_fidelity.inputs.keys() or not needed <= model.outputs.keys():
            raise SimjuryError(
                f"fidelity '{name}' gives {', '.join(sorted(needed))} from {', '.join(low_fidelity.inputs)}, but the "
                f"model gives {', '.join(model.outputs)} from {', '.join(model.inputs)}; give a model of that fidelity"
            )
        with_models_ranges = replace(fidelity, config=replace(low_fidelity, inputs=model.inputs))
        check_features(name, with_models_ranges, config.inputs, fixed)
        return cls(config.inputs, Stack(model, fidelity.features, fixed))

    @property
    def box(self) -> Box:
        return Box(self.inputs.values())

    def at(self, points: np.ndarray) -> np.ndarray:
        """The features at (points, inputs), as (points, 2). They must have one sign."""
        pair = self.stack.evaluate(dict(zip(self.inputs, points.T, strict=True)))
        self.require_one_sign(points, pair[:, 1], pair[:, 0], " and ".join(self.stack.features))
        return pair

    def predict(self, kernels: Sequence[Kernel], points: np.ndarray) -> list[np.ndarray]:
        """For each kernel, the power mean of the features at (points, inputs)."""
        unit = self.box.to_unit(points)
        pair = self.at(points)
        return [power_mean(kernel.alpha(unit), pair, kernel.exponent) for kernel in kernels]

    def require_one_sign(self, points: np.ndarray, first: np.ndarray, second: np.ndarray, names: str) -> None:
        """Refuse two quantities, which the message calls `names`, if they differ in sign or are zero at any point."""
        wrong = np.sign(first) * np.sign(second) <= 0
        if wrong.any():
            place = ", ".join(f"{name} = {x:g}" for name, x in zip(self.inputs, points[wrong][0], strict=True))
            raise SimjuryError(f"a power mean needs {names} to have one sign and not be zero, but see {place}")
