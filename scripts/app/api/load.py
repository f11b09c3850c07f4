"""`load`. It is safe while a campaign runs."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.engine.models.model import Model
    from simjury.engine.models.surrogate import Surrogate


def load(model: PathLike) -> Model:
    """Open a surrogate or an inverse model. Opening one runs no code.

    Args:
        model: A store, a model file, or a bundled name such as "pentagon". An unfinished campaign gives its latest.

    Returns:
        The model. Each caveat of a surrogate, such as that it has not converged, is also given as a warning.

    Example:
        >>> model = simjury.load("pentagon")
        >>> table = model.predict({"a_b": [0.3, 0.4], "w_b": 2, "L0_b": 0.2, "L1_b": 4})
        >>> model.claimed_error < 0.005
        True
    """
    from simjury.engine.models.surrogate import Surrogate
    from simjury.engine.study.delivered import load_model

    found = load_model(model)
    if isinstance(found, Surrogate):
        for caveat in found.caveats:
            warnings.warn(f"{model}: {caveat}", RuntimeWarning, stacklevel=2)
    return found


def load_surrogate(model: PathLike) -> Surrogate:
    """`load`, where only a forward surrogate will do."""
    from simjury.engine.models.surrogate import Surrogate

    found = load(model)
    if not isinstance(found, Surrogate):
        raise SimjuryError(f"{model} is an inverse model, and this needs a forward surrogate")
    return found


def load_inverse(model: PathLike) -> InverseModel:
    """`load`, where only an inverse model will do."""
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.engine.study.delivered import load_model

    found = load_model(model)
    if not isinstance(found, InverseModel):
        raise SimjuryError(f"{model} is a forward surrogate; give the model of an inverse campaign or a calibration")
    return found
