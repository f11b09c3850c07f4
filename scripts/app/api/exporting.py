"""`export`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.api.destination import choose_destination, name_of, write_atomically
from simjury.api.reading import load
from simjury.engine.errors import SimjuryError, suggest

if TYPE_CHECKING:
    from simjury.engine.surrogate.model import Surrogate

_ENDINGS = {"npz": ".npz", "onnx": ".onnx", "html": "-calculator.html"}


def export(model: PathLike, format: str, output: PathLike | None = None) -> Path:
    """Write the surrogate in a store or a model file as `npz`, `onnx` or an `html` calculator, and return the path.

    Each carries the ranges, the units, the claim and its caveats, which are also given as warnings.
    By default the file is named after `model`, in the current folder.
    """
    if format not in _ENDINGS:
        raise SimjuryError(f"there is no export format '{format}'; {suggest(format.lower(), _ENDINGS)}")
    surrogate, source = load(model), Path(model)
    path = choose_destination(source, output, _ENDINGS[format])
    write_atomically(path, _encode(surrogate, format, name_of(source)))
    return path


def _encode(surrogate: Surrogate, format: str, name: str) -> bytes:
    if format == "onnx":
        from simjury.engine.surrogate.onnx_export import to_onnx

        return to_onnx(surrogate)
    if format == "html":
        from simjury.pages.calculator import render_calculator

        return render_calculator(surrogate, name)
    return surrogate.to_bytes()
