"""`imprint`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from simjury.api import PathLike
from simjury.api.pictures import check_plot, write_picture
from simjury.api.reading import load_inverse
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from simjury.engine.inverse.model import InverseModel
    from simjury.problems.indentation.estimate.indents import Indent

MODEL = "imprint"
MOST_SCANS = 1000
_HARDNESS_MISMATCH = 0.1
_DIAGONAL_DOUBT = 0.01  # relative: where the corners are taken to be, and the lateral scale
_CALIBRATED_FOR = {"hardness": 1.5, "load": 3.0}  # by these factors beyond the references'


class Interval(NamedTuple):
    """It should hold the true value nine times in ten."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class TensileEstimate:
    columns: Mapping[str, np.ndarray] = field(repr=False)  # of `curve`
    yield_MPa: Interval  # the 0.2% proof stress
    E_GPa: Interval
    hardness_HV: Interval | None  # none from a load-depth table
    hollomon: Mapping[str, float]  # fitted to the curve
    ludwik: Mapping[str, float]
    pooled: tuple[str, ...]  # the indents that were used
    calibrated_on: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def curve(self) -> pd.DataFrame:
        """True `strain` and `stress_MPa`, and the 90% band from `lower_MPa` to `upper_MPa`."""
        import pandas as pd

        return pd.DataFrame(self.columns)


def imprint(
    scans: Any,
    load: str | Sequence[str] | None = None,
    *,
    model: PathLike = MODEL,
    hardness: str | float | Sequence[str | float] | None = None,
    unit: str | None = None,
    height_unit: str | None = None,
    pixel: str | None = None,
    plot: PathLike | None = None,
) -> TensileEstimate:
    """The true stress-strain curve of a metal, from one or more scans of Vickers imprints in it.

    `scans` are files or `HeightMap`s. `load` is such as "9.81 N", "1 kgf" or "HV1", and `hardness` is a measured one
    in HV to check against; give one of each, or one for each scan. `unit`, `height_unit` and `pixel` are for files
    that lack them. `model` may be a calibration's store. With `model="load-depth"`, or a calibration of that, `scans`
    are tables of Berkovich indents. `plot` is a PNG, SVG or PDF file. Each flag is also a warning.
    """
    from simjury.problems.indentation.estimate import indents as reader

    sources = list(scans) if isinstance(scans, list | tuple) else [scans]
    if not 1 <= len(sources) <= MOST_SCANS:
        raise SimjuryError(f"give between 1 and {MOST_SCANS:,} scans of one material, not {len(sources):,}")
    check_plot(plot)
    inverse, labels = load_inverse(model), _labels(sources)
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    if reader.takes_scans(inverse, model):
        indents = _measure(inverse, dict(zip(labels, sources, strict=True)), load, hardness, units, plot)
    else:
        for option in (name for name, value in {"load": load, "hardness": hardness, **units}.items() if value):
            raise SimjuryError(f"--{option.replace('_', '-')} is for scans, and {model} takes tables; leave it out")
        indents = [each for pair in zip(sources, labels, strict=True) for each in reader.read_indents(inverse, *pair)]
    indents, flags = reader.choose_repeats(inverse, indents)
    estimate = estimate_tensile(inverse, indents, flags)
    reader.warn_of(estimate.flags)
    if plot is not None:
        from simjury.pages.imprint_plot import SIZE, SIZE_OF_ONE, draw_imprint

        readings = [(indent.label, indent.reading) for indent in indents if indent.reading]
        size = SIZE if readings else SIZE_OF_ONE
        write_picture(plot, size, lambda figure: draw_imprint(figure, readings, *estimate.columns.values()))
    return estimate


def imprint_example(folder: PathLike) -> Path:
    """Write synthetic scans of three metals, their tensile curves, and a table of references, into a new folder."""
    from simjury.problems.indentation.example import write_example

    if (path := Path(folder)).exists() and (not path.is_dir() or any(path.iterdir())):
        raise SimjuryError(f"{folder} already exists; choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    write_example(Path(str(files("simjury.configs"))) / "examples" / "imprint", path)
    return path


def estimate_tensile(model: InverseModel, indents: Sequence[Indent], flags: Sequence[str] = ()) -> TensileEstimate:
    import numpy as np

    from simjury.problems.indentation import stress_strain
    from simjury.problems.indentation.estimate.from_scans import doubts
    from simjury.problems.indentation.estimate.indents import matrix

    faces = [indent.by_face for indent in indents if indent.by_face is not None]
    found = model.pool(matrix(indents), np.vstack(faces) if faces else None, doubts(model, indents))
    value, lower, upper = (dict(zip(model.method.targets, part.tolist(), strict=True)) for part in vars(found).values())
    curves = {"stress_MPa": value, "lower_MPa": lower, "upper_MPa": upper}
    return TensileEstimate(
        {"strain": stress_strain.STRAINS} | {name: stress_strain.stresses(each) for name, each in curves.items()},
        Interval(*(float(stress_strain.never_falling(each)[0]) for each in curves.values())),
        Interval(*(each["E_GPa"] for each in curves.values())),
        _hardness(indents) if faces else None,
        stress_strain.fit_hollomon(value),
        stress_strain.fit_ludwik(value),
        tuple(indent.label for indent in indents),
        tuple(model.record.get("specimens", ())),
        (*flags, *_beyond_calibration(model, indents)),
    )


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

    if not (loads := _for_each("load", load, parse_load, len(scans))):
        raise SimjuryError('give the test load, such as --load "9.81 N" or --load HV1')
    expected, indents = _for_each("hardness", hardness, parse_hardness, len(scans)), []
    for number, (label, scan) in enumerate(scans.items()):
        try:
            indents.append(indent := measure_indent(model, scan, loads[number], label, units))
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


def _hardness(indents: Sequence[Indent]) -> Interval:
    import numpy as np

    logs = np.log([indent.hardness_HV for indent in indents])
    half = 1.645 * np.hypot(2 * _DIAGONAL_DOUBT, logs.std() / np.sqrt(max(len(logs) - 1, 1)))
    return Interval(*np.exp(logs.mean() + np.array([0, -half, half])).tolist())


def spans(indents: Sequence[Indent]) -> dict[str, list[float]]:
    """The least and the greatest of what a calibration should cover. Without a scan, C stands for hardness."""
    values = {"hardness": [indent.hardness_HV if indent.reading else indent.features[0] for indent in indents]}
    values["load"] = [indent.load_N for indent in indents if indent.load_N]
    return {name: [float(min(each)), float(max(each))] for name, each in values.items() if each}


def _beyond_calibration(model: InverseModel, indents: Sequence[Indent]) -> list[str]:
    flags, own = [], spans(indents)
    for name, (least, most) in model.record.get("spans", {}).items():
        (low, high), factor = own[name], _CALIBRATED_FOR[name]
        if high < least / factor or low > most * factor:
            unit = "N" if name == "load" else "HV" if indents[0].reading else "GPa in C"
            flags.append(
                f"the {name}, {low:.4g} {unit}, is outside the calibration's range, {least:.4g} to {most:.4g}; "
                "the band may be too narrow, so calibrate with a reference more like this"
            )
    return flags
