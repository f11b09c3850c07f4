"""A cooling fin. Replace it with your own solver."""

import math

CONDUCTIVITY = 200.0  # W/(m K), aluminium


def simulate(length: float, thickness: float, film: float) -> dict[str, float]:
    """One keyword for each input of the config, and one key for each output. Raise an exception if a run fails."""
    biot = 2 * film * (length / 1000) ** 2 / (CONDUCTIVITY * thickness / 1000)
    return {"efficiency": math.tanh(math.sqrt(biot)) / math.sqrt(biot)}
