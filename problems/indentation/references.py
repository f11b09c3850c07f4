"""The table of reference materials for a calibration: their scans, their loads and their tensile curves."""

import glob
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.files import split_sheet
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import KGF, STRESS, TEXT
from simjury.problems.indentation.loads import LOAD, parse_load
from simjury.problems.indentation.materials import require
from simjury.problems.indentation.tensile import MODULI_GPA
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
_MOST_SCANS = 10_000


@dataclass(frozen=True)
class Reference:
    name: str
    scans: tuple[tuple[Path, float | None], ...]  # each with its load in newtons, which a load-depth table lacks
    tensile: Path
    unit: str | None = None  # these two are for `read_tensile`
    kind: Kind | None = None
    E_GPa: float | None = None


@dataclass(frozen=True)
class _Row:
    place: str
    material: str
    scan: str
    load: float | None
    shared: Mapping[str, Any]  # the material's cells that this row fills, by their names in `Reference`


def read_references(source: Any) -> list[Reference]:
    """`source` is a path, or a DataFrame whose paths are relative to the working folder.

    A row without a material belongs to the one with its tensile file. A row with neither continues the row above.
    """
    table = Measurements(source, _QUANTITIES)
    missing = [name for name in ("scan", "tensile") if name not in table.positions]
    if missing:
        raise SimjuryError(
            f"{table.origin} has no column {' or '.join(map(repr, missing))}; its header must name scan and tensile, "
            "and may name load, material, stress_unit, kind and E (GPa)"
        )
    if len(table.table) > _MOST_SCANS:
        raise SimjuryError(f"{table.origin} has more than {_MOST_SCANS:,} rows; is it the table of references?")
    own = Path(split_sheet(os.fspath(source))[0]).absolute() if table.from_file else None
    folder = own.parent if own else Path.cwd()
    rows = list(_read_rows(table, folder))
    if not rows:
        raise SimjuryError(f"{table.origin} has no references under its header")
    not_scans = {row.shared.get("tensile") for row in rows} | {own and own.resolve()}
    scans = _find_scans(rows, folder, not_scans)
    materials = [(group, _shared_cells(group)) for group in _group(rows)]
    names = [next((row.material for row in group if row.material), "") for group, _ in materials]
    stems = Counter(name or cells["tensile"].stem for name, (_, cells) in zip(names, materials, strict=True))
    references = []
    for name, (group, cells) in zip(names, materials, strict=True):
        own_scans = tuple((path, row.load) for row in group for path in scans[row.place])
        if not own_scans:
            raise SimjuryError(f"{group[0].place}: this material has no scan")
        stem = cells["tensile"].stem
        name = name or (stem if stems[stem] == 1 else os.path.relpath(cells["tensile"], folder))
        references.append(Reference(name.encode(errors="replace").decode(), own_scans, **cells))
    return references


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except SimjuryError as error:
        raise SimjuryError(f"{place}: {error}") from error


def _read_rows(table: Measurements, folder: Path) -> Iterator[_Row]:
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
            shared = _read_shared(row, numbers["E"][number] if row["E"] else np.nan, folder)
            if row["load"] and not row["scan"]:
                raise SimjuryError("there is a load, but no scan")
            load = _read_load(row["load"], numbers["load"][number], are_scales) if row["load"] else None
        material = " ".join(unicodedata.normalize("NFC", row["material"]).split())
        yield _Row(place, material, row["scan"], load, shared)


def _read_shared(row: Mapping[str, str], modulus_Pa: float, folder: Path) -> dict[str, Any]:
    """The cells of a row that belong to its material, by their names in `Reference`."""
    shared: dict[str, Any] = {}
    if row["tensile"]:
        shared["tensile"], *others = _find(row["tensile"], folder)
        if others:
            raise SimjuryError(f"'{row['tensile']}' matches several files; a material has one tensile curve")
    if row["stress_unit"]:
        shared["unit"] = parse_stress_unit(row["stress_unit"])
    if row["kind"]:
        shared["kind"] = parse_kind(row["kind"])
    if not np.isnan(modulus_Pa):
        shared["E_GPa"] = round(float(modulus_Pa) / 1e9, 9)
        require("E in GPa", shared["E_GPa"], *MODULI_GPA)
    return shared


def _read_load(cell: str, newtons: float, is_scale: bool) -> float:
    """In newtons. `newtons` is NaN for a cell such as `HV1`, and `is_scale` says that the column is headed HV."""
    if np.isnan(newtons) or "HV" in cell.upper():
        return parse_load(cell)
    return parse_load(f"HV{newtons / KGF:g}" if is_scale else f"{newtons:.12g} N")


def _find(text: str, folder: Path) -> list[Path]:
    """The file of that name; else those that match it as a pattern; else, as on Windows, in any letter case."""
    name, sheet = split_sheet(text.strip('"'))
    name = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (Path's raises for an unknown user)
    caseless = re.sub(
        r"\[.*?]|([A-Za-z])", lambda one: f"[{one[1].lower()}{one[1].upper()}]" if one[1] else one[0], name
    )
    for pattern in (glob.escape(name), name, caseless):
        found = list(islice(glob.iglob(pattern, root_dir=folder, recursive=True), _MOST_SCANS + 1))  # noqa: PTH207
        if len(found) > _MOST_SCANS:
            raise SimjuryError(f"'{text:.200}' matches more than {_MOST_SCANS:,} files; narrow it")
        files = [(folder / one).resolve() for one in sorted(found) if (folder / one).is_file()]
        if files:
            return [Path(f"{file}#{sheet}") if sheet else file for file in files]
    found = glob.glob(glob.escape(name), root_dir=folder)  # noqa: PTH207
    if found and (folder / found[0]).is_dir():
        raise SimjuryError(f"'{text:.200}' is a folder; name its files, as in '{name.rstrip('/'):.200}/*.txt'")
    raise SimjuryError(f"there is no file '{text:.200}'; paths are relative to {folder}")


def _find_scans(rows: list[_Row], folder: Path, not_scans: set[Path | None]) -> dict[str, list[Path]]:
    """By the place of each row. A pattern passes over the table itself and the tensile files."""
    scans: dict[str, list[Path]] = {row.place: [] for row in rows}
    listed: dict[Path, _Row] = {}
    for row in filter(lambda row: row.scan, rows):
        with _naming(row.place):
            scans[row.place] = [path for path in _find(row.scan, folder) if path not in not_scans]
            if not scans[row.place]:
                raise SimjuryError(f"'{row.scan}' is a tensile curve or this table, not a scan")
            for path in scans[row.place]:
                first = listed.setdefault(path, row)
                if first is not row:
                    raise SimjuryError(f"the scan {path.name} is listed already, in {first.place}; keep one")
            if len(listed) > _MOST_SCANS:
                raise SimjuryError(f"the table lists more than {_MOST_SCANS:,} scans")
    loaded = {path.suffix.casefold() for path, row in listed.items() if row.load}
    for path, row in listed.items():
        if not row.load and path.suffix.casefold() in loaded:
            raise SimjuryError(f"{row.place}: the load is empty; every scan needs its own, such as '9.81 N' or 'HV1'")
    return scans


def _material_key(name: str) -> str:
    """`Al`, `AL` and `Al.` are one material."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _group(rows: list[_Row]) -> list[list[_Row]]:
    owners: dict[Path, set[str]] = {}
    for row in rows:
        if row.material and "tensile" in row.shared:
            owners.setdefault(row.shared["tensile"], set()).add(_material_key(row.material))
    groups: dict[object, list[_Row]] = {}
    key: object = None
    for row in rows:
        if row.material:
            key = _material_key(row.material)
        elif tensile := row.shared.get("tensile"):
            key, *others = owners.get(tensile, [tensile])
            if others:
                raise SimjuryError(f"{row.place}: several materials have the curve {tensile.name}; name this one")
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def _shared_cells(group: list[_Row]) -> dict[str, Any]:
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
