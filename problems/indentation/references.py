"""The table of reference materials for a calibration: their scans, their loads and their tensile curves."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.files import split_sheet
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import KGF, STRESS, TEXT
from simjury.problems.indentation.file_patterns import MOST_FILES, find_files
from simjury.problems.indentation.loads import LOAD, parse_load
from simjury.problems.indentation.materials import require
from simjury.problems.indentation.tensile.curve import MODULI_GPA
from simjury.problems.indentation.tensile.file import Kind, parse_kind, parse_stress_unit

_TEXTS = {
    "material": ("alloy", "material_name"),
    "scan": ("scans", "scan_file", "imprint", "indents", "load_depth"),
    "tensile": ("tensile_file", "tensile_curve", "curve"),
    "stress_unit": ("stress_units", "unit", "units"),
    "kind": ("curve_kind", "tensile_kind"),
}
_QUANTITIES = {
    **{name: Quantity(TEXT, aliases) for name, aliases in _TEXTS.items()},
    "load": Quantity(replace(LOAD, scales={**LOAD.scales, "HV": KGF}), ("force", "test_load", "test_force")),
    "E": Quantity(STRESS, ("modulus", "elastic_modulus", "youngs_modulus", "young's_modulus")),
}
_MODULUS_DECIMALS = 9  # converted units leave round-off, which would make equal cells differ


@dataclass(frozen=True)
class Reference:
    """A material whose tensile curve is known, and its indents."""

    name: str
    scans: tuple[tuple[Path, float | None], ...]  # each with its load in newtons, which a load-depth table lacks
    tensile: Path
    unit: str | None = None  # of the tensile curve's stress, if its header lacks it
    kind: Kind | None = None  # of the tensile curve, if its header lacks it
    E_GPa: float | None = None


@dataclass(frozen=True)
class _Row:
    """One row of the table. Several may belong to one material."""

    place: str  # how messages name it
    material: str
    scan: str
    load: float | None
    shared: Mapping[str, Any]  # the material's cells that this row fills, by their names in `Reference`


def read_references(source: Any) -> list[Reference]:
    """Read the table in `source`, which is a path, or a DataFrame whose paths are relative to the working folder.

    A row without a material belongs to the one with its tensile file. A row with neither continues the row above.
    """
    table = Measurements(source, _QUANTITIES)
    missing = [name for name in ("scan", "tensile") if name not in table.positions]
    if missing:
        raise SimjuryError(
            f"{table.origin} has no column {' or '.join(map(repr, missing))}; its header must name scan and tensile, "
            "and may name load, material, stress_unit, kind and E (GPa)"
        )
    if len(table.table) > MOST_FILES:
        raise SimjuryError(f"{table.origin} has more than {MOST_FILES:,} rows; is it the table of references?")
    not_scans = set()
    if table.from_file:
        file_name, _ = split_sheet(os.fspath(source))
        table_file = Path(file_name).absolute()
        folder = table_file.parent
        not_scans.add(table_file.resolve())
    else:
        folder = Path.cwd()
    rows = list(_read_rows(table, folder))
    if not rows:
        raise SimjuryError(f"{table.origin} has no references under its header")
    not_scans.update(row.shared["tensile"] for row in rows if "tensile" in row.shared)
    scans = _find_scans(rows, folder, not_scans)

    groups = _group_by_material(rows)
    shared = [_shared_cells(group) for group in groups]
    names = _name_materials(groups, [cells["tensile"] for cells in shared], folder)
    references = []
    for name, group, cells in zip(names, groups, shared, strict=True):
        own_scans = tuple((path, row.load) for row in group for path in scans[row.place])
        if not own_scans:
            raise SimjuryError(f"{group[0].place}: this material has no scan")
        references.append(Reference(name, own_scans, **cells))
    return references


@contextmanager
def _naming(place: str) -> Iterator[None]:
    """Put `place` before the message of any mistake that is found inside."""
    try:
        yield
    except SimjuryError as error:
        raise SimjuryError(f"{place}: {error}") from error


def _read_rows(table: Measurements, folder: Path) -> Iterator[_Row]:
    """The rows that are not empty."""
    text = {name: table.text(name) for name in _QUANTITIES}
    are_scales = "load" in table.positions and table.unit("load").upper() == "HV"
    columns = table.read(may_be_words=["load"], may_have_summary=False)
    numbers = {name: column.values for name, column in columns.items()}
    for number in range(len(table.table)):
        row = {name: cells[number] for name, cells in text.items()}
        if not any(row.values()):
            continue
        place = table.name_row(number)
        with _naming(place):
            modulus_Pa = numbers["E"][number] if row["E"] else np.nan
            shared = _read_shared(row, modulus_Pa, folder)
            if row["load"] and not row["scan"]:
                raise SimjuryError("there is a load, but no scan")
            load = _read_load(row["load"], numbers["load"][number], are_scales) if row["load"] else None
        material = " ".join(unicodedata.normalize("NFC", row["material"]).split())
        yield _Row(place, material, row["scan"], load, shared)


def _read_shared(row: Mapping[str, str], modulus_Pa: float, folder: Path) -> dict[str, Any]:
    """The cells of a row that belong to its material, by their names in `Reference`."""
    shared: dict[str, Any] = {}
    if row["tensile"]:
        files = find_files(row["tensile"], folder)
        if len(files) > 1:
            raise SimjuryError(f"'{row['tensile']}' matches several files; a material has one tensile curve")
        shared["tensile"] = files[0]
    if row["stress_unit"]:
        shared["unit"] = parse_stress_unit(row["stress_unit"])
    if row["kind"]:
        shared["kind"] = parse_kind(row["kind"])
    if not np.isnan(modulus_Pa):
        shared["E_GPa"] = round(float(modulus_Pa) / 1e9, _MODULUS_DECIMALS)
        require("E in GPa", shared["E_GPa"], *MODULI_GPA)
    return shared


def _read_load(cell: str, newtons: float, is_scale: bool) -> float:
    """The load in a cell, in newtons.

    `newtons` is what the table made of it, and is NaN for a cell such as `HV1`. `is_scale` says that the column is
    headed HV.
    """
    if np.isnan(newtons) or "HV" in cell.upper():
        return parse_load(cell)
    return parse_load(f"HV{newtons / KGF:g}" if is_scale else f"{newtons:.12g} N")


def _find_scans(rows: list[_Row], folder: Path, not_scans: set[Path]) -> dict[str, list[Path]]:
    """The scan files of each row, by its place. A pattern passes over `not_scans`: the table and the tensile files."""
    scans: dict[str, list[Path]] = {row.place: [] for row in rows}
    listed: dict[Path, _Row] = {}
    for row in rows:
        if not row.scan:
            continue
        with _naming(row.place):
            paths = [path for path in find_files(row.scan, folder) if path not in not_scans]
            if not paths:
                raise SimjuryError(f"'{row.scan}' is a tensile curve or this table, not a scan")
            for path in paths:
                first = listed.setdefault(path, row)
                if first is not row:
                    raise SimjuryError(f"the scan {path.name} is listed already, in {first.place}; keep one")
            if len(listed) > MOST_FILES:
                raise SimjuryError(f"the table lists more than {MOST_FILES:,} scans")
        scans[row.place] = paths
    _require_loads(listed)
    return scans


def _require_loads(listed: Mapping[Path, _Row]) -> None:
    """Refuse a file without a load, if another of its type has one. Load-depth tables need none."""
    suffixes_with_loads = {path.suffix.casefold() for path, row in listed.items() if row.load}
    for path, row in listed.items():
        if not row.load and path.suffix.casefold() in suffixes_with_loads:
            raise SimjuryError(f"{row.place}: the load is empty; every scan needs its own, such as '9.81 N' or 'HV1'")


def _material_key(name: str) -> str:
    """A spelling of a material's name by which `Al`, `AL` and `Al.` are the same."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _group_by_material(rows: list[_Row]) -> list[list[_Row]]:
    """The rows of each material. One that no row names is known by its tensile file."""
    owners: dict[Path, set[str]] = {}
    for row in rows:
        if row.material and "tensile" in row.shared:
            owners.setdefault(row.shared["tensile"], set()).add(_material_key(row.material))
    groups: dict[object, list[_Row]] = {}
    key: object = None  # a row with neither a material nor a tensile file keeps that of the row above
    for row in rows:
        if row.material:
            key = _material_key(row.material)
        elif "tensile" in row.shared:
            tensile = row.shared["tensile"]
            key, *others = owners.get(tensile, [tensile])
            if others:
                raise SimjuryError(f"{row.place}: several materials have the curve {tensile.name}; name this one")
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _name_materials(groups: list[list[_Row]], tensile_files: list[Path], folder: Path) -> list[str]:
    """Each material's name: the first that its rows give, or else its tensile file's stem.

    Where that stem would not tell it from another material, it is the file's path from `folder`.
    """
    given = [_given_name(group) for group in groups]
    uses = Counter(name or file.stem for name, file in zip(given, tensile_files, strict=True))
    names = []
    for name, file in zip(given, tensile_files, strict=True):
        if name:
            names.append(name)
        elif uses[file.stem] == 1:
            names.append(file.stem)
        else:
            names.append(os.path.relpath(file, folder))
    return [name.encode(errors="replace").decode() for name in names]  # a file's name need not be valid Unicode


def _given_name(group: list[_Row]) -> str:
    return next((row.material for row in group if row.material), "")


def _shared_cells(group: list[_Row]) -> dict[str, Any]:
    """What the rows of one material say of it, by the names in `Reference`. They must agree."""
    firsts: dict[str, _Row] = {}
    for row in group:
        for name, value in row.shared.items():
            first = firsts.setdefault(name, row)
            if value != first.shared[name]:
                raise SimjuryError(
                    f"{row.place}: {name} is {value}, but the same material has {first.shared[name]} in {first.place}"
                )
    if "tensile" not in firsts:
        raise SimjuryError(f"{group[0].place}: this material has no tensile file")
    return {name: row.shared[name] for name, row in firsts.items()}
