"""`imprint` and `imprint_example`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.destination import is_occupied
from simjury.api.load import load_inverse
from simjury.api.pictures import check_plot, write_picture
from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.result import TensileEstimate

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.problems.indentation.estimate.indents import Indent
    from simjury.problems.indentation.scan.view import View

MODEL = "imprint"
_TABLE_MODEL = "load-depth"
MOST_SCANS = 1000


def imprint(
    scans: Any,
    load: str | Sequence[str] | None = None,
    *,
    model: PathLike = MODEL,
    hardness: str | float | Sequence[str | float] | None = None,
    modulus: str | float | None = None,
    unit: str | None = None,
    height_unit: str | None = None,
    pixel: str | None = None,
    plot: PathLike | None = None,
) -> TensileEstimate:
    """Estimate the true stress-strain curve of a metal, from one or more scans of Vickers imprints in it.

    Args:
        scans: A file or a `HeightMap`, or a list of them. For a load-depth model they are tables of Berkovich indents.
        load: The test load, such as "9.81 N", "1 kgf" or "HV1": one for all scans, or one for each.
        model: "imprint", "load-depth", or the store or file of such a model, which may be a calibration.
        hardness: A measured hardness in HV, which the scan must match: one for all scans, or one for each.
        modulus: The metal's Young's modulus, such as "70 GPa" or 70, if it is known. It sharpens the curve, and indents
            that contradict it are refused.
        unit: The unit of all lengths, in a file that names none.
        height_unit: The unit of its heights, if they have another.
        pixel: The spacing of a bare matrix of heights, such as "0.2 um".
        plot: A PNG, SVG or PDF file, for a picture of the scan and the curve.

    Returns:
        The `curve` with its band, and the yield stress, modulus and hardness. Each of its `flags` is also a warning.

    Raises:
        SimjuryError: A scan cannot be measured, or no metal explains it.

    Example:
        >>> found = simjury.imprint(["a.txt", "b.txt"], "HV1", modulus="70 GPa")
        >>> found.curve.columns.tolist()
        ['strain', 'stress_MPa', 'lower_MPa', 'upper_MPa']
    """
    from simjury.problems.indentation.estimate.calibration_range import lacks_depths
    from simjury.problems.indentation.estimate.indents import read_indents, takes_scans
    from simjury.problems.indentation.estimate.modulus import parse_modulus
    from simjury.problems.indentation.estimate.pooling import choose_and_estimate
    from simjury.problems.indentation.estimate.repeats import warn_of

    sources = list(scans) if isinstance(scans, list | tuple) else [scans]
    if not 1 <= len(sources) <= MOST_SCANS:
        raise SimjuryError(f"give between 1 and {MOST_SCANS:,} scans of one material, not {len(sources):,}")
    check_plot(plot)
    E_GPa = None if modulus is None else parse_modulus(modulus)
    inverse = load_inverse(model)
    labelled = list(zip(_labels(sources), sources, strict=True))
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}

    if takes_scans(inverse, model):
        indents = _measure_scans(inverse, dict(labelled), load, hardness, units, plot)
    else:
        for keyword, value in {"load": load, "hardness": hardness, **units}.items():
            if value:
                raise SimjuryError(f"`{keyword}=` is for scans, and {model} takes tables; leave it out")
        if lacks_depths(inverse):
            warn_of([f"{model} does not record its depths, so the uncalibrated model is used; calibrate again"])
            inverse = load_inverse(_TABLE_MODEL)
        indents = []
        for label, table in labelled:
            indents += read_indents(inverse, table, label)

    estimate, pooled = choose_and_estimate(inverse, indents, E_GPa)
    warn_of(estimate.flags)
    if plot is not None:
        _plot_estimate(plot, estimate, pooled)
    return estimate


def imprint_example(folder: PathLike) -> Path:
    """Write synthetic scans of three metals, their tensile curves, and a table of references.

    Args:
        folder: A new or empty folder.

    Returns:
        The folder's path.

    Example:
        >>> lab = simjury.imprint_example("lab")
        >>> found = simjury.imprint(lab / "unknown-1.txt", "HV1")
    """
    from simjury.problems.indentation.example import write_example

    path = Path(folder)
    if is_occupied(path):
        raise SimjuryError(f"{folder} already exists; choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    write_example(Path(str(files("simjury.configs"))) / "examples" / "imprint", path)
    return path


def _labels(sources: Sequence[Any]) -> list[str]:
    """What messages call each source: its file's name, or else its number. A file that is given twice is refused."""
    labels = []
    seen = set()
    for number, source in enumerate(sources, 1):
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
        if name:
            place = os.path.realpath(name)
            if place in seen:
                raise SimjuryError(f"{name} is given twice, and would count as two repeats; remove one")
            seen.add(place)
        labels.append(name or f"scan {number}")
    return labels


def _measure_scans(
    model: InverseModel,
    scans: Mapping[str, Any],
    load: Any,
    hardness: Any,
    units: Mapping[str, str | None],
    plot: PathLike | None,
) -> list[Indent]:
    """Measure the `scans`, which are given by their labels. If one is refused, `plot` shows that one."""
    from simjury.problems.indentation.estimate.from_scans import measure_indent, require_hardness
    from simjury.problems.indentation.loads import parse_hardness, parse_load
    from simjury.problems.indentation.scan.view import ScanRefused

    loads_N = _for_each_scan("`load=`", load, parse_load, len(scans))
    if not loads_N:
        raise SimjuryError('give the test load, such as `load="9.81 N"` or `load=HV1`')
    measured_HV = _for_each_scan("`hardness=`", hardness, parse_hardness, len(scans))
    indents = []
    for number, (label, scan) in enumerate(scans.items()):
        try:
            indent = measure_indent(model, scan, loads_N[number], label, units)
        except ScanRefused as refusal:
            if plot is not None and refusal.view:
                _plot_refused(plot, label, refusal.view)
            raise
        if measured_HV:
            require_hardness(indent, measured_HV[number])
        indents.append(indent)
    return indents


def _for_each_scan(keyword: str, given: Any, parse: Callable[[str], float], count: int) -> list[float]:
    """The value of an argument for each of `count` scans, or an empty list if it was not given."""
    if given is None:
        return []
    texts = list(given) if isinstance(given, list | tuple) else [given]
    if len(texts) not in (0, 1, count):
        raise SimjuryError(f"there are {count} scans, and {keyword} {len(texts)} times; give it once, or once for each")
    values = [parse(str(text)) for text in texts]
    return values * count if len(values) == 1 else values


def _plot_estimate(plot: PathLike, estimate: TensileEstimate, indents: Sequence[Indent]) -> None:
    from simjury.pages.imprint_plot import SIZE, SIZE_OF_ONE, draw_imprint

    readings = [(indent.label, indent.reading) for indent in indents if indent.reading]
    size = SIZE if readings else SIZE_OF_ONE
    write_picture(plot, size, lambda figure: draw_imprint(figure, readings, *estimate.columns.values()))


def _plot_refused(plot: PathLike, label: str, view: View) -> None:
    from simjury.pages.imprint_plot import SIZE_OF_ONE, draw_refused

    write_picture(plot, SIZE_OF_ONE, lambda figure: draw_refused(figure, f"refused: {label}", view))
