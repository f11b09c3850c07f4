"""The models learnt from a rigid indenter, and real indents are made with a diamond. This converts between the two.

A scan is corrected in its features, and a load-depth table in its modulus. `diamond.py` gives the reasons.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from simjury.problems.indentation import diamond
from simjury.problems.indentation.estimate.indents import Indent, matrix

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

_HARDEST_GPA = 25.0  # more comes from a wrong load, which is refused once the metal that it implies is known


def rigid_features(model: InverseModel, indents: Sequence[Indent]) -> np.ndarray:
    """The features, as (indents, features). Those of scans are as a rigid indenter would have left them."""
    features = matrix(indents)
    names = model.features.names
    if "slope" not in names or "hardness_GPa" not in names:
        return features
    column = names.index("hardness_GPa")
    hardness = np.minimum(features[:, column], _HARDEST_GPA) - _calibrated_hardness(model, column)
    features[:, names.index("slope")] += diamond.flattening(1.0) * hardness
    return features


def model_modulus(indents: Sequence[Indent], E_GPa: float) -> float:
    """The modulus that a model should find for indents in a metal whose true one is `E_GPa`."""
    return E_GPa if indents[0].reading else diamond.apparent_modulus(E_GPa)


def true_modulus(indents: Sequence[Indent], found_GPa: float) -> float:
    """The inverse of `model_modulus`."""
    return found_GPa if indents[0].reading else diamond.true_modulus(found_GPa)


def _calibrated_hardness(model: InverseModel, column: int) -> float:
    """The hardness in GPa at which the model itself allows for the diamond.

    That is none, unless it is a calibration that records loads in place of depths. Such a one was fitted to
    uncorrected scans, and took the diamond's effect on its references for a bias of the laboratory.
    """
    if "load" not in model.record.get("spans", {}):
        return 0.0
    return float(np.mean([features[column] for features in model.record["specimens"].values()]))
