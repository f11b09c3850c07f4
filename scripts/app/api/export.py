"""`export`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from simjury.api import PathLike
from simjury.api.destination import choose_destination, name_of, write_atomically
from simjury.api.load import load, load_surrogate
from simjury.engine.errors import SimjuryError, suggest


def export(model: PathLike, format: str, output: PathLike | None = None) -> Path:
    """Write a model as one file. It carries the ranges, the units, the claim and its caveats, which are also warnings.

    Args:
        model: A store, a model file, or a bundled name.
        format: "npz", which `load` opens; "onnx"; or "html", a calculator. An inverse model has only "npz".
        output: The file or folder to write to. By default the file is named after `model`, in the current folder.

    Returns:
        The file's path.

    Example:
        >>> simjury.export("pentagon", "onnx").name
        'pentagon.onnx'
    """
    if format not in _FORMATS:
        raise SimjuryError(f"there is no export format '{format}'; {suggest(format.lower(), _FORMATS)}")
    content = _FORMATS[format].translate(model)
    path = choose_destination(Path(model), output, _FORMATS[format].ending)
    write_atomically(path, content)
    return path


def _as_npz(model: PathLike) -> bytes:
    return load(model).to_bytes()


def _as_onnx(model: PathLike) -> bytes:
    from simjury.engine.models.export.onnx_export import to_onnx

    return to_onnx(load_surrogate(model))


def _as_calculator(model: PathLike) -> bytes:
    from simjury.pages.calculator import render_calculator

    return render_calculator(load_surrogate(model), name_of(Path(model)))


class _ExportFormat(NamedTuple):
    ending: str  # of the file's default name
    translate: Callable[[PathLike], bytes]


_FORMATS = {
    "npz": _ExportFormat(".npz", _as_npz),
    "onnx": _ExportFormat(".onnx", _as_onnx),
    "html": _ExportFormat("-calculator.html", _as_calculator),
}
