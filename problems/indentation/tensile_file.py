"""The strain and stress columns of a tensile test's file, with their units and their kind."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.points.delimited import DelimitedFile
from simjury.engine.points.files import open_table
from simjury.engine.points.measurements import Measurements, Quantity
from simjury.engine.points.units import KGF, STRESS, Dimension
from simjury.engine.points.workbook import Sheet

Kind = Literal["true", "engineering"]

_PSI = 6894.757293168  # Pa
_STRESS = replace(
    STRESS,
    scales={
        "MPa": 1e6,
        **STRESS.scales,
        "ksi": 1e3 * _PSI,
        "psi": _PSI,
        "kgf/mm2": 1e6 * KGF,
        "kN/mm2": 1e9,
        "N/m2": 1,
    },
)
_STRAIN = Dimension(
    "strain",
    {
        "%": 0.01,
        **dict.fromkeys(("", "mm/mm", "in/in", "m/m"), 1),
        **dict.fromkeys(("um/m", "uε", "microstrain"), 1e-6),
    },
)
_DIMENSIONS = {"strain": _STRAIN, "stress": _STRESS}
_WORDS = {
    **dict.fromkeys(("engineering", "engg", "engr", "eng", "nominal", "nom", "technische"), "engineering"),
    **dict.fromkeys(("true", "logarithmic", "log", "wahre"), "true"),
    **dict.fromkeys(("strain", "epsilon", "eps", "ε", "dehnung"), "strain"),
    **dict.fromkeys(("stress", "sigma", "\N{GREEK SMALL LETTER SIGMA}", "spannung"), "stress"),
    **dict.fromkeys(("tensile", "axial", "longitudinal", "total", "average", "avg", "measured"), ""),
}
_WORD = re.compile("|".join(_WORDS))
_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")
_GAUGE = re.compile(r"(?i)extens\w*|displacement|crosshead|video|dic|strain ?\d")  # as in `Tensile strain (Extension)`
_BEFORE_UNIT = re.compile(r"[\s_,/]+(?:in[\s_]+)?|(?=%)")
_FRAGMENT = re.compile(r"(?i)^[(\[]|[\t,;|]|^(true|eng\.?|engineering|nominal|tensile|axial|plastic|rate)$")
_LONGEST_HEADING = 80


@dataclass(frozen=True, eq=False)
class Record:
    """The whole test, as it was saved."""

    strain: np.ndarray
    stress_MPa: np.ndarray
    kind: Kind
    strain_heading: str
    has_strain_unit: bool


@dataclass(frozen=True)
class _Heading:
    text: str
    quantity: str
    kind: str  # empty if it does not say
    unit: str


def parse_kind(text: str) -> Kind:
    kind = _WORDS.get(text.strip(" .").casefold())
    if kind not in ("true", "engineering"):
        raise SimjuryError(f"a tensile curve's kind is 'true' or 'engineering', not '{text:.40}'")
    return "true" if kind == "true" else "engineering"


def parse_stress_unit(text: str) -> str:
    """Our spelling of it."""
    try:
        _STRESS.scale(unit := text.replace("^", "").strip("()[] "))
    except SimjuryError as error:
        raise SimjuryError(f"the stress {error}") from error
    return str(_STRESS.find(unit))


def read_record(path: str, unit: str | None, kind: str | None) -> Record:
    """Rows that lack a strain or a stress, as after the extensometer comes off, are left out."""
    headings = _recognise_all(_whole_headings(open_table(path, _count_names)))
    strain, stress, found_kind = _choose(path, headings, parse_kind(kind) if kind else None)
    quantities = {name: Quantity(dimension) for name, dimension in _DIMENSIONS.items()}
    table = Measurements(path, quantities, {one.text: (one.quantity, one.unit) for one in (strain, stress)})
    stated = table.unit("stress")
    if unit and not stated:
        table.assume_unit("stress", parse_stress_unit(unit))
    elif unit and _STRESS.scale(parse_stress_unit(unit)) != _STRESS.scales.get(_STRESS.find(stated) or ""):
        raise SimjuryError(f"{path}: its header says that the stress is in {stated}, but {unit} was given; keep one")
    elif not stated and not any(re.search(r"(?i)pa|si|/mm", cell) for cell in table.table[table.heading("stress")][:1]):
        raise SimjuryError(
            f"{path}: the stress has no unit; add it to the heading, as in '{stress.text.strip()} (MPa)' or (ksi), "
            "or give the stress unit"
        )
    columns = table.read()
    e, s = columns["strain"].values, columns["stress"].values / 1e6
    whole = ~np.isnan(e + s)
    has_unit = bool(table.unit("strain") or columns["strain"].is_percent.any())
    return Record(e[whole], s[whole], found_kind, _BRACKETS.sub("", strain.text).strip(), has_unit)


def _count_names(cells: Iterable[str]) -> int:
    return len({(one.quantity, one.kind) for one in _recognise_all(cells)})


def _whole_headings(file: DelimitedFile | Sheet) -> list[str]:
    """Empty if the header was split at spaces inside its headings, which then stand over the wrong columns."""
    at_spaces = isinstance(file, DelimitedFile) and file.separator == " "
    return [] if at_spaces and any(map(_FRAGMENT.search, file.headings)) else file.headings


def _recognise_all(cells: Iterable[str]) -> list[_Heading]:
    return [one for cell in cells if len(cell) <= _LONGEST_HEADING and (one := _recognise(cell))]


def _recognise(text: str) -> _Heading | None:
    """Words may come in any order. Any other word, as in `strain rate` or `yield stress`, makes it something else."""
    plain = unicodedata.normalize("NFKC", text).replace("^", "").strip()
    name, unit = _BRACKETS.sub(" ", plain).strip(), ""
    for inside in map(str.strip, _BRACKETS.findall(plain)):
        if inside.casefold().rstrip(".") in _WORDS or inside.casefold() in ("plastic", "elastic", "transverse"):
            name = f"{inside} {name}"
        elif not _GAUGE.fullmatch(inside):
            unit = inside
    for gap in () if unit else _BEFORE_UNIT.finditer(name):
        if any(dimension.find(name[gap.end() :]) for dimension in _DIMENSIONS.values()):
            name, unit = name[: gap.start()], name[gap.end() :]
            break
    letters = re.sub(r"[\W\d_]", "", name.casefold())
    meanings = {_WORDS[word] for word in _WORD.findall(letters)} - {""}
    quantities, kinds = meanings & _DIMENSIONS.keys(), meanings - _DIMENSIONS.keys()
    if _WORD.sub("", letters) or len(quantities) != 1 or len(kinds) > 1:
        return None
    return _Heading(text, quantities.pop(), "".join(kinds), unit)


def _choose(path: str, headings: list[_Heading], kind: Kind | None) -> tuple[_Heading, _Heading, Kind]:
    """The strain, the stress and their kind. True columns come before engineering ones."""
    if {one.quantity for one in headings} != _DIMENSIONS.keys():
        raise SimjuryError(
            f"{path}: its header must name a strain and a stress, such as true_strain and true_stress_MPa, or "
            "'Engineering strain (%)' and 'Engineering stress (ksi)', between commas, semicolons or tabs"
        )

    def columns(quantity: str, *kinds: str) -> list[_Heading]:
        by_kind = ([one for one in headings if (one.quantity, one.kind) == (quantity, each)] for each in kinds)
        return next(filter(None, by_kind), [])

    kinds: list[Kind] = [kind] if kind else ["true", "engineering"]
    for each, otherwise in [*((each, each) for each in kinds), (kinds[-1], "")]:
        strains, stresses = (columns(quantity, each, otherwise) for quantity in _DIMENSIONS)
        if strains and stresses and (kind or strains[0].kind or stresses[0].kind):
            return _only(path, strains), _only(path, stresses), each
    named = " and ".join(f"'{one.text.strip()}'" for one in headings[:4])
    if kind:
        raise SimjuryError(f"{path}: the curve was given as {kind}, but its header has {named}; keep one")
    raise SimjuryError(
        f"{path}: {named} do not say that both are true, or both engineering; the header must name true_strain and "
        "true_stress_MPa, or eng_strain and eng_stress_MPa, unless the kind is given"
    )


def _only(path: str, alike: list[_Heading]) -> _Heading:
    """Columns that differ in their unit alone are one measurement."""
    names = {re.sub(r"[\W_]", "", one.text.replace(one.unit, "")).casefold() for one in alike}
    if len(names) > 1 or len({one.unit for one in alike}) < len(alike):
        raise SimjuryError(
            f"{path} has {len(alike)} columns of {alike[0].quantity}, '{alike[0].text}' and '{alike[1].text}'; "
            "keep one, with one test in each file"
        )
    return alike[0]
