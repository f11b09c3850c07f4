"""Turn what a solver returned into real numbers, or into the cause of a failure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simjury.engine.errors import SolverFailure
from simjury.engine.space.variables import Output

_PLAIN_NUMBERS = {float, int, np.float64}


def read_outputs(returned: Any, outputs: Mapping[str, Output]) -> dict[str, Any]:
    """Each declared output as a float, or as an array of its shape. Anything else raises a `SolverFailure`."""
    if not isinstance(returned, Mapping):
        raise SolverFailure(f"the solver returned {type(returned).__name__}, not a dict of outputs")
    values = {}
    for name, output in outputs.items():
        if name not in returned:
            raise SolverFailure(f"the solver returned no '{name}', only {list(returned)!s:.200}")
        values[name] = _to_numbers(name, returned[name], output)
    return values


def _to_numbers(name: str, given: Any, output: Output) -> float | np.ndarray:
    """One output, converted to its unit and checked for its type, its shape and NaN."""
    try:
        value = np.asarray(_unwrap(name, given, output.unit)).astype(float, casting="same_kind")
        if value.size == 1:
            value = value.reshape(output.shape)
        if value.shape != output.shape:
            raise ValueError
    except (TypeError, ValueError):
        expected = f"real numbers of shape {list(output.shape)}" if output.shape else "one real number"
        raise SolverFailure(f"'{name}' must be {expected}, not {given!r:.80}") from None
    if not np.isfinite(value).all():
        raise SolverFailure(f"'{name}' is not finite")
    return value if output.shape else float(value)


def _unwrap(name: str, value: Any, unit: str) -> Any:
    """Convert units and refuse masked values, at any depth of lists. `np.asarray` would silently drop both."""
    if type(value) in _PLAIN_NUMBERS or isinstance(value, str | bytes):
        return value
    if isinstance(value, Sequence):
        if set(map(type, value)) <= _PLAIN_NUMBERS:  # a long list is spared a call for each item
            return value
        return [_unwrap(name, item, unit) for item in value]
    magnitude = _magnitude(name, value, unit)
    if _is_masked(value) or _is_masked(magnitude):  # a mask may lie outside the unit, or inside it
        raise SolverFailure(f"'{name}' is masked, wholly or in part, so it has no value")
    return magnitude


def _is_masked(value: Any) -> bool:
    return isinstance(value, np.ndarray) and bool(np.ma.is_masked(value))


def _magnitude(name: str, value: Any, unit: str) -> Any:
    """A quantity of Pint, Astropy or unyt, in `unit` if the config gives one. Other values pass unchanged."""
    own_unit = getattr(value, "units", getattr(value, "unit", None))
    if own_unit is None or not callable(getattr(value, "to", None)):
        return value
    if unit:
        try:
            value = value.to(unit)
        except Exception as error:  # each library has its own
            raise SolverFailure(
                f"'{name}' is in '{own_unit}', which does not convert to its unit, '{unit}'; return a plain number"
            ) from error
    return getattr(value, "magnitude", value)
