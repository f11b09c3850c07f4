"""Set a dearer level on a cheaper level's model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simjury.engine.config.settings import Fidelity
from simjury.engine.errors import SimjuryError
from simjury.engine.models.arithmetic import calculate
from simjury.engine.models.stack import Feature, Stack
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import corners, scatter
from simjury.engine.space.variables import Box, Input

_PROBES = 2048
_LEEWAY = 1e-3  # of a range, for bounds that were rounded


def stack_on(
    below: Surrogate, features: Mapping[str, Feature], inputs: Mapping[str, Input], constants: Mapping[str, float]
) -> Stack:
    """`inputs` and `constants` are the dearer level's. A feature that stays positive is scaled as a logarithm."""
    stack = Stack(below, features, dict(constants))
    ranges = {}
    for (name, feature), values in zip(features.items(), stack.evaluate(_probes(inputs)).T, strict=True):
        low = float(values.min())
        high = float(values.max())
        positive = low > 0 and not below.outputs[feature.output].floor
        ranges[name] = Input(low, max(high, low + 1e-6 * abs(low) + 1e-100), "log" if positive else "linear")
    return replace(stack, ranges=ranges)


def check_features(name: str, fidelity: Fidelity, inputs: Mapping[str, Input], constants: Mapping[str, float]) -> None:
    """Refuse a formula that has no value somewhere in the dearer level's box, or that leaves the cheaper level's."""
    known = {**constants, **_probes(inputs)}
    cheap = fidelity.config.inputs

    def values(formula: str | float) -> np.ndarray:
        with np.errstate(all="ignore"):
            found = np.asarray(calculate(formula, known, np))
        if not np.isfinite(found).all():
            raise SimjuryError(f"'{formula}' has no finite value in part of the box")
        return found

    for label, feature in fidelity.features.items():
        try:
            values(feature.times)
            for key, formula in zip(cheap, feature.place(cheap), strict=True):
                if key not in feature.at and key not in known:
                    raise SimjuryError(f"the next level has no input '{key}'; give its formula in `at`")
                asked = values(formula)
                span = cheap[key]
                leeway = _LEEWAY * (span.min if span.scale == "log" else span.max - span.min)
                if asked.min() < span.min - leeway or asked.max() > span.max + max(
                    leeway, _LEEWAY * (span.max - span.min)
                ):
                    raise SimjuryError(
                        f"it asks for {key} from {asked.min():.6g} to {asked.max():.6g}, but this fidelity covers "
                        f"{span.min:g} to {span.max:g}; widen fidelities.{name}.inputs.{key}"
                    )
        except SimjuryError as error:
            raise SimjuryError(f"fidelities.{name}.features.{label}: {error}") from error


def _probes(inputs: Mapping[str, Input]) -> dict[str, np.ndarray]:
    unit = np.vstack([scatter(len(inputs), _PROBES, 0), corners(len(inputs), _PROBES, np.random.default_rng(0))])
    return dict(zip(inputs, Box(inputs.values()).from_unit(unit).T, strict=True))
