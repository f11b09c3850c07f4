"""Whether a model and a config describe the same problem, so that the one can be held against the other's solver."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.space.variables import Box, Output

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.config.settings import Config
    from simjury.engine.models.surrogate import Surrogate

_SAME_CONSTANT = 1e-6  # the relative difference within which a config's constant is the model's


def shared_outputs(config: Config, model: Surrogate) -> dict[str, Output]:
    """The config's outputs that the model has too. A quantity whose unit differs between the two is refused."""
    outputs = {name: output for name, output in config.learnt.items() if name in model.outputs}
    if not outputs:
        raise SimjuryError(f"the config has none of the model's outputs, {', '.join(model.outputs)}")
    for of_config, of_model in ((config.inputs, model.inputs), (outputs, model.outputs)):
        for name in of_config.keys() & of_model.keys():
            unit = of_config[name].unit
            other = of_model[name].unit
            if unit != other:
                raise SimjuryError(f"the unit of {name} is '{unit}' in the config, but '{other}' in the model")
    return outputs


def model_points(points: pd.DataFrame, model: Surrogate) -> np.ndarray:
    """The model's inputs, from a table of a config's inputs and constants. All must lie where its claim holds."""
    for name in model.inputs:
        if name not in points:
            raise SimjuryError(f"the model takes the input '{name}', which the config lacks")
    for name, value in model.fixed.items():
        if name in points and not np.allclose(points[name], value, rtol=_SAME_CONSTANT, atol=0):
            raise SimjuryError(f"the model holds only for {name} = {value:g}; fix it there in the config too")
    x = points[list(model.inputs)].to_numpy()
    is_outside = Box(model.inputs.values()).outside(x)
    for (name, span), outside in zip(model.inputs.items(), is_outside.T, strict=True):
        if outside.any():
            raise SimjuryError(
                f"the model covers {name} from {span.min:g} to {span.max:g}, but the config reaches "
                f"{points[name][outside].iloc[0]:g}; narrow the config with `set=`"
            )
    return x


def require_covers_model(config: Config, model: Surrogate, outputs: Iterable[str]) -> None:
    """Refuse a config that cannot simulate these `outputs` in all of the model's box, where a sibling may lie."""
    shared = shared_outputs(config, model)
    for name in outputs:
        if name not in shared:
            raise SimjuryError(
                f"the config has no output '{name}'; leave it out of `outputs=`, or give the model's config"
            )
    if config.inputs.keys() != model.inputs.keys():
        raise SimjuryError(
            f"the model takes {', '.join(model.inputs)}, but the config takes {', '.join(config.inputs)}; "
            "give the model's config"
        )
    for name, span in model.inputs.items():
        if span.min < config.inputs[name].min or span.max > config.inputs[name].max:
            raise SimjuryError(
                f"siblings may have {name} from {span.min:g} to {span.max:g}, beyond the config's range; "
                "widen that with `set=`"
            )
