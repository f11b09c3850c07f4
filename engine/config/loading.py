"""Load a config: read its file, apply overrides, and check the result."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from simjury.engine.config.document import Overrides, apply_overrides, read_document
from simjury.engine.config.fidelities import build_fidelities
from simjury.engine.config.level import build_level
from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError

_Built = TypeVar("_Built")


def load_config(source: str | os.PathLike[str], overrides: Overrides = ()) -> Config:
    """The config of a forward campaign. `source` is a TOML file or the name of a bundled config."""
    return load_with(_build_forward, source, overrides)


def is_inverse(source: str | os.PathLike[str]) -> bool:
    """Whether `source` is the config of an inverse campaign."""
    document, _ = read_document(source, Path())
    return "inverse" in document


def load_with(
    build: Callable[[dict[str, Any], Path], _Built], source: str | os.PathLike[str], overrides: Overrides = ()
) -> _Built:
    """Read `source`, apply `overrides`, and call `build` with the document and its path. Errors name `source`."""
    document, path = read_document(source, Path())
    try:
        if "inverse" in document and "base" in document:
            base, _ = read_document(str(document.pop("base")), path.parent)
            document = base | document  # each of its own tables replaces that of the base
        apply_overrides(document, overrides)
        return build(document, path)
    except RecursionError as error:
        raise SimjuryError(f"{source}: a value is nested too deeply") from error
    except SimjuryError as error:
        raise SimjuryError(f"{source}: {error}") from error


def _build_forward(document: dict[str, Any], path: Path) -> Config:
    highest = build_level(document, path)
    return replace(highest, fidelities=build_fidelities(document, highest))
