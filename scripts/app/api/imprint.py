"""`imprint`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.load import load_inverse
from simjury.api.pictures import check_plot, write_picture
from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.result import Interval as Interval
from simjury.problems.indentation.estimate.result import TensileEstimate

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.problems.indentation.estimate.indents import Indent

MODEL = "imprint"
_TABLE_MODEL = "load-depth"
MOST_SCANS = 1000
_HARDNESS_MISMATCH = 0.1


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
    """The true stress-strain curve of a metal, from one or more scans of Vickers imprints in it.

    `scans` are files or `HeightMap`s. `load` is such as "9.81 N", "1 kgf" or "HV1", and `hardness` is a measured one
    in HV to check against; give one of each, or one for each scan. `modulus` is the metal's Young's modulus, such as
    "70 GPa" or 70, if it is known: it sharpens the curve, and indents that contradict it are refused. `unit`,
    `height_unit` and `pixel` are for files that lack them. `model` may be a calibration's store. With
    `model="load-depth"`, or a calibration of that, `scans` are tables of Berkovich indents. `plot` is a PNG, SVG or PDF
    file. Each flag is also a warning.

    Example: `imprint(["a.txt", "b.txt"], "HV1", modulus="70 GPa").yield_MPa`
    """
    from simjury.problems.indentation.estimate import indents as reader
    from simjury.problems.indentation.estimate.calibration_range import CalibrationRange
    from simjury.problems.indentation.estimate.modulus import parse_modulus
    from simjury.problems.indentation.estimate.pooling import estimate_tensile
    from simjury.problems.indentation.estimate.repeats import choose_repeats, warn_of
    from simjury.problems.indentation.estimate.size_effect import choose_depths

    sources = list(scans) if isinstance(scans, list | tuple) else [scans]
    if not 1 <= len(sources) <= MOST_SCANS:
        raise SimjuryError(f"give between 1 and {MOST_SCANS:,} scans of one material, not {len(sources):,}")
    check_plot(plot)
    E_GPa = None if modulus is None else parse_modulus(modulus)
    inverse = load_inverse(model)
    labels = _labels(sources)
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    if reader.takes_scans(inverse, model):
        indents = _measure(inverse, dict(zip(labels, sources, strict=True)), load, hardness, units, plot)
    else:
        for option in (name for name, value in {"load": load, "hardness": hardness, **units}.items() if value):
            raise SimjuryError(f"--{option.replace('_', '-')} is for scans, and {model} takes tables; leave it out")
        if inverse.is_calibrated and CalibrationRange.of(inverse) is None:
            warn_of([f"{model} does not record its depths, so the uncalibrated model is used; calibrate again"])
            inverse = load_inverse(_TABLE_MODEL)
        indents = [each for pair in zip(sources, labels, strict=True) for each in reader.read_indents(inverse, *pair)]
    indents, depth_flags = choose_depths(inverse, indents)
    indents, repeat_flags = choose_repeats(inverse, indents)
    estimate = estimate_tensile(inverse, indents, depth_flags + repeat_flags, E_GPa)
    warn_of(estimate.flags)
    if plot is not None:
        from simjury.pages.imprint_plot import SIZE, SIZE_OF_ONE, draw_imprint

        readings = [(indent.label, indent.reading) for indent in indents if indent.reading]
        size = SIZE if readings else SIZE_OF_ONE
        write_picture(plot, size, lambda figure: draw_imprint(figure, readings, *estimate.columns.values()))
    return estimate


def imprint_example(folder: PathLike) -> Path:
    """Write synthetic scans of three metals, their tensile curves, and a table of references, into a new folder."""
    from simjury.problems.indentation.example import write_example

    path = Path(folder)
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SimjuryError(f"{folder} already exists; choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    write_example(Path(str(files("simjury.configs"))) / "examples" / "imprint", path)
    return path


def _labels(sources: Sequence[Any]) -> list[str]:
    names = [os.fspath(source) if isinstance(source, str | os.PathLike) else "" for source in sources]
    places = [name and os.path.realpath(name) for name in names]
    for number, place in enumerate(places):
        if place and place in places[:number]:
            raise SimjuryError(f"{names[number]} is given twice, and would count as two repeats; remove one")
    return [name or f"scan {number}" for number, name in enumerate(names, 1)]


def _measure(
    model: InverseModel, scans: Mapping[str, Any], load: Any, hardness: Any, units: Mapping[str, Any], plot: Any
) -> list[Indent]:
    from simjury.problems.indentation.estimate.from_scans import measure_indent
    from simjury.problems.indentation.loads import parse_hardness, parse_load
    from simjury.problems.indentation.scan.view import ScanRefused

    loads = _for_each("load", load, parse_load, len(scans))
    if not loads:
        raise SimjuryError('give the test load, such as --load "9.81 N" or --load HV1')
    expected = _for_each("hardness", hardness, parse_hardness, len(scans))
    indents = []
    for number, (label, scan) in enumerate(scans.items()):
        try:
            indent = measure_indent(model, scan, loads[number], label, units)
            indents.append(indent)
        except ScanRefused as refusal:
            if plot is not None and refusal.view:
                from simjury.pages.imprint_plot import SIZE_OF_ONE, draw_refused

                write_picture(plot, SIZE_OF_ONE, partial(draw_refused, name=f"refused: {label}", view=refusal.view))
            raise
        if expected and abs(indent.hardness_HV / expected[number] - 1) > _HARDNESS_MISMATCH:
            raise SimjuryError(
                f"{label}: the scan and a load of {loads[number]:.4g} N imply a hardness of {indent.hardness_HV:.0f} "
                f"HV, but {expected[number]:.0f} HV was measured; check the load, and the scan's lateral scale"
            )
    return indents


def _for_each(option: str, given: Any, parse: Callable[[str], float], count: int) -> list[float]:
    texts = list(given) if isinstance(given, list | tuple) else [given] * (given is not None)
    if len(texts) not in (0, 1, count):
        raise SimjuryError(
            f"there are {count} scans, and --{option} {len(texts)} times; give it once, or once for each"
        )
    values = [parse(str(text)) for text in texts]
    return values * count if len(values) == 1 else values
