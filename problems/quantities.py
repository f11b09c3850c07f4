"""A physics problem's quantities, each of which is either an input or a fixed key of `[problem]`."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from simjury.engine.errors import SimjuryError, suggest


def require_known(owner: str, table: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse any of `names`, which are keys of the config's `table`, that is not `known` to `owner`."""
    for name in names:
        if name not in known:
            raise SimjuryError(f"{table}.{name}: {owner} has no such quantity; {suggest(name, known)}")


def fixed_quantities(
    owner: str, defaults: Mapping[str, float | None], settings: Mapping[str, Any], inputs: Collection[str]
) -> dict[str, float]:
    """The value of each quantity that is not among the `inputs`, from `settings` or else from `defaults`.

    `defaults` has every quantity, with None where the user must give one. `owner` names the problem in messages.
    """
    require_known(owner, "inputs", inputs, defaults)
    fixed = {}
    for name, default in defaults.items():
        if name in inputs:
            if name in settings:
                raise SimjuryError(f"problem.{name} is an input too; remove one, or set inputs.{name}.min and max")
            continue
        value = settings.get(name, default)
        if value is None:
            raise SimjuryError(f"inputs.{name} is missing; give its range, or fix it as problem.{name}")
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise SimjuryError(f"problem.{name} should be a number, not {value!r:.60}")
        fixed[name] = float(value)
    return fixed
