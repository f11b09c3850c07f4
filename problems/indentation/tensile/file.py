"""The strain and stress columns of a tensile test's file, with their units and their kind."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.columns import Match, Quantity, Vocabulary
from simjury.engine.tables.measurements import Measurements
from simjury.engine.tables.units import KGF, STRESS, Dimension, split_amount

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
_KINDS: tuple[Kind, ...] = ("true", "engineering")  # in the order of preference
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
_OTHER_STRAINS = ("plastic", "elastic", "transverse")


@dataclass(frozen=True, eq=False)
class Record:
    """The whole test, as it was saved."""

    strain: np.ndarray
    stress_MPa: np.ndarray
    kind: Kind
    strain_heading: str
    has_strain_unit: bool


def parse_kind(text: str) -> Kind:
    kind = _WORDS.get(text.strip(" .").casefold())
    if kind not in ("true", "engineering"):
        raise SimjuryError(f"a tensile curve's kind is 'true' or 'engineering', not '{text:.40}'")
    return "true" if kind == "true" else "engineering"


def parse_stress_unit(text: str) -> str:
    """Our spelling of a unit of stress."""
    unit = text.strip("()[] ")
    try:
        _STRESS.scale(unit)
    except SimjuryError as error:
        raise SimjuryError(f"the stress {error}") from error
    return str(_STRESS.find(unit))


def read_record(path: str, unit: str | None, kind: str | None) -> Record:
    """Rows that lack a strain or a stress, as after the extensometer comes off, are left out."""
    vocabulary = _CurveVocabulary(parse_kind(kind) if kind else None)
    table = Measurements(path, vocabulary, only_numbers=True)
    _settle_stress_unit(table, parse_stress_unit(unit) if unit else None)
    columns = table.read()
    strain = columns["strain"].values
    stress_MPa = columns["stress"].values / 1e6
    whole = ~np.isnan(strain + stress_MPa)
    has_unit = bool(table.unit("strain") or columns["strain"].is_percent.any())
    heading = _BRACKETS.sub("", table.heading("strain")).strip()
    return Record(strain[whole], stress_MPa[whole], vocabulary.kind, heading, has_unit)


def _settle_stress_unit(table: Measurements, given: str | None) -> None:
    stated = table.unit("stress")
    if given and not stated:
        table.assume_unit("stress", given)
    elif given and _STRESS.scale(given) != _STRESS.scales.get(_STRESS.find(stated) or ""):
        raise SimjuryError(
            f"{table.origin}: its header says that the stress is in {stated}, but {given} was given; keep one"
        )
    elif not stated and not any(split_amount(cell)[1] for cell in table.text("stress")):
        raise SimjuryError(
            f"{table.origin}: the stress has no unit; add it to the heading, as in "
            f"'{table.heading('stress').strip()} (MPa)' or (ksi), or give the stress unit"
        )


class _CurveVocabulary(Vocabulary):
    """Knows a strain or a stress by the words of its heading, and chooses one of each that are of one kind.

    Headings get the names `true strain`, `engineering strain` or just `strain`, and likewise for the stress. The two
    chosen columns are then called `strain` and `stress`, and `kind` is theirs.
    """

    kind: Kind

    def __init__(self, given_kind: Kind | None) -> None:
        self._given_kind = given_kind
        super().__init__(
            {
                f"{kind} {quantity}".strip(): Quantity(dimension)
                for quantity, dimension in _DIMENSIONS.items()
                for kind in (*_KINDS, "")
            }
        )

    def recognise(self, heading: str) -> Match | None:
        return super().recognise(_BRACKETS.sub(_unless_unit, heading))

    def name_of(self, words: str) -> str | None:
        """Words may come in any order. Another word, as in `strain rate` or `yield stress`, makes it no match."""
        letters = re.sub(r"[^\w%]|[\d_]", "", words.casefold())
        meanings = {_WORDS[word] for word in _WORD.findall(letters)} - {""}
        quantities = meanings & _DIMENSIONS.keys()
        kinds = meanings - quantities
        if _WORD.sub("", letters) or len(quantities) != 1 or len(kinds) > 1:
            return None
        return " ".join([*kinds, *quantities])

    def choose(self, headings: Sequence[str], origin: str) -> dict[str, Match]:
        found = self.candidates(headings)
        if {name.split()[-1] for name in found} != _DIMENSIONS.keys():
            raise SimjuryError(
                f"{origin}: its header must name a strain and a stress, such as true_strain and true_stress_MPa, or "
                "'Engineering strain (%)' and 'Engineering stress (ksi)', between commas, semicolons or tabs"
            )
        pair = self._pair(found)
        if pair:
            self.kind, names = pair
            return {name.split()[-1]: _only(found[name], headings, origin) for name in names}
        named = " and ".join([f"'{heading.strip()}'" for heading in headings if self.recognise(heading)][:4])
        if self._given_kind:
            raise SimjuryError(
                f"{origin}: the curve was given as {self._given_kind}, but its header has {named}; keep one"
            )
        raise SimjuryError(
            f"{origin}: {named} do not say that both are true, or both engineering; the header must name true_strain "
            "and true_stress_MPa, or eng_strain and eng_stress_MPa, unless the kind is given"
        )

    def _pair(self, found: Mapping[str, object]) -> tuple[Kind, list[str]] | None:
        """The kind, and the names of its two columns. Beside an engineering column, one of no kind is engineering."""
        for kind in [self._given_kind] if self._given_kind else _KINDS:
            names = [f"{kind} {quantity}" for quantity in _DIMENSIONS]
            if self._given_kind or (kind == "engineering" and any(name in found for name in names)):
                names = [name if name in found else name.split()[-1] for name in names]
            if all(name in found for name in names):
                return kind, names
        return None


def _unless_unit(brackets: re.Match[str]) -> str:
    """What stands in brackets is part of the name in `Stress (eng.)`, and nothing in `Strain (Extension)`."""
    inside = brackets[1].strip()
    if inside.casefold().rstrip(".") in (*_WORDS, *_OTHER_STRAINS):
        return f" {inside} "
    return " " if _GAUGE.fullmatch(inside) else brackets[0]


def _only(alike: list[Match], headings: Sequence[str], origin: str) -> Match:
    """Columns that differ in their unit alone are one measurement."""
    texts = [headings[match.position] for match in alike]
    names = {
        re.sub(r"[\W_]", "", text.replace(match.unit, "")).casefold() for text, match in zip(texts, alike, strict=True)
    }
    if len(names) > 1 or len({match.unit for match in alike}) < len(alike):
        raise SimjuryError(
            f"{origin} has {len(alike)} columns of {alike[0].name.split()[-1]}, '{texts[0]}' and '{texts[1]}'; "
            "keep one, with one test in each file"
        )
    return alike[0]
