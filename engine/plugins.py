"""Find a module by the name that a config gives, so that a new choice for a key is one new file."""

import importlib
import pkgutil
from types import ModuleType

from simjury.engine.errors import SimjuryError, suggest


def require_plugin(package: ModuleType, name: str, key: str) -> None:
    """Refuse a `name`, given for the config's `key`, that is no module of `package`. Nothing is imported."""
    known = sorted(module.name for module in pkgutil.iter_modules(package.__path__))
    if name not in known:
        raise SimjuryError(f"{key} cannot be {name!r:.60}; {suggest(name, known)}")


def load_plugin(package: ModuleType, name: str, key: str) -> ModuleType:
    """Import the module of `package` that the config's `key` calls `name`."""
    require_plugin(package, name, key)
    return importlib.import_module(f"{package.__name__}.{name}")
