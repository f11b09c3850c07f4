"""`export`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.api.destination import choose_destination, name_of, write_atomically
from simjury.api.load import load, load_surrogate
from simjury.engine.errors import SimjuryError, suggest

if TYPE_CHECKING:
    from simjury.engine.models.surrogate import Surrogate

_ENDINGS = {"npz": ".npz", "onnx": ".onnx", "html": "-calculator.html"}


def export(model: PathLike, format: str, output: PathLike | None = None) -> Path:
    """Write the surrogate in a store or a model file as `npz`, `onnx` or an `html` calculator, and return the path.

    Each carries the ranges, the units, the claim and its caveats, which are also given as warnings.
    By default the file is named after `model`, in the current folder. An inverse model has only `npz`.
    """
    if format not in _ENDINGS:
        raise SimjuryError(f"there is no export format '{format}'; {suggest(format.lower(), _ENDINGS)}")
    source = Path(model)
    content = load(model).to_bytes() if format == "npz" else _translate(load_surrogate(model), format, name_of(source))
    path = choose_destination(source, output, _ENDINGS[format])
    write_atomically(path, content)
    return path


def _translate(surrogate: Surrogate, format: str, name: str) -> bytes:
    if format == "onnx":
        from simjury.engine.models.export.onnx_export import to_onnx

        return to_onnx(surrogate)
    from simjury.pages.calculator import render_calculator

    return render_calculator(surrogate, name)
