"""The configs that come with simjury, and the models that they gave. Each function maps names to files."""

from importlib.resources import files
from pathlib import Path


def bundled_configs() -> dict[str, Path]:
    return _by_name("*.toml")


def bundled_models() -> dict[str, Path]:
    return _by_name("models/*.npz")


def bundled_inverse_configs() -> dict[str, Path]:
    return _by_name("inverse/*.toml")


def bundled_inverse_models() -> dict[str, Path]:
    return _by_name("inverse/*.npz")


def _by_name(pattern: str) -> dict[str, Path]:
    folder = Path(str(files("simjury.configs")))
    return {path.stem: path for path in sorted(folder.glob(pattern))}
