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
# What each word of a heading means. Those of the last line add nothing to the meaning.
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
_MOST_QUOTED = 4  # headings in one message


@dataclass(frozen=True, eq=False)
class Record:
    """The whole test, as it was saved."""

    strain: np.ndarray
    stress_MPa: np.ndarray
    kind: Kind
    strain_heading: str
    has_strain_unit: bool


def parse_kind(text: str) -> Kind:
    """The kind of curve that a word such as `True`, `eng.` or `nominal` stands for."""
    kind = _WORDS.get(text.strip(" .").casefold())
    if kind not in ("true", "engineering"):
        raise SimjuryError(f"a tensile curve's kind is 'true' or 'engineering', not '{text:.40}'")
    return "true" if kind == "true" else "engineering"


def parse_stress_unit(text: str) -> str:
    """The usual spelling of the unit of stress in `text`. An unknown unit is refused."""
    unit = text.strip("()[] ")
    try:
        _STRESS.scale(unit)
    except SimjuryError as error:
        raise SimjuryError(f"the stress {error}") from error
    return str(_STRESS.find(unit))


def read_record(path: str, unit: str | None, kind: str | None) -> Record:
    """Read a test's strain and stress. Rows that lack either, as after the extensometer comes off, are left out."""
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
    """Make the table use the `given` unit if it states none. Two different units, or none at all, are refused."""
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
        quantities = {}
        for quantity, dimension in _DIMENSIONS.items():
            for kind in _KINDS:
                quantities[f"{kind} {quantity}"] = Quantity(dimension)
            quantities[quantity] = Quantity(dimension)
        super().__init__(quantities)

    def recognise(self, heading: str) -> Match | None:
        return super().recognise(_BRACKETS.sub(_rewrite_brackets, heading))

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
        if {_without_kind(name) for name in found} != _DIMENSIONS.keys():
            raise SimjuryError(
                f"{origin}: its header must name a strain and a stress, such as true_strain and true_stress_MPa, or "
                "'Engineering strain (%)' and 'Engineering stress (ksi)', between commas, semicolons or tabs"
            )
        pair = self._pair(found)
        if pair:
            self.kind, names = pair
            return {_without_kind(name): _only(found[name], headings, origin) for name in names}
        quoted = [f"'{heading.strip()}'" for heading in headings if self.recognise(heading)]
        named = " and ".join(quoted[:_MOST_QUOTED])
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
        kinds = (self._given_kind,) if self._given_kind else _KINDS
        for kind in kinds:
            names = [f"{kind} {quantity}" for quantity in _DIMENSIONS]
            has_engineering = kind == "engineering" and any(name in found for name in names)
            if self._given_kind or has_engineering:
                names = [name if name in found else _without_kind(name) for name in names]
            if all(name in found for name in names):
                return kind, names
        return None


def _without_kind(name: str) -> str:
    """`strain` or `stress`, from a name such as `true strain`."""
    return name.split()[-1]


def _rewrite_brackets(brackets: re.Match[str]) -> str:
    """What a heading's brackets count as: a word in `Stress (eng.)`, nothing in `Strain (Extension)`, else a unit."""
    inside = brackets[1].strip()
    if inside.casefold().rstrip(".") in (*_WORDS, *_OTHER_STRAINS):
        return f" {inside} "
    return " " if _GAUGE.fullmatch(inside) else brackets[0]


def _only(alike: list[Match], headings: Sequence[str], origin: str) -> Match:
    """The first of several columns of one quantity. They are refused unless they differ in their unit alone."""
    texts = [headings[match.position] for match in alike]
    names = set()
    for text, match in zip(texts, alike, strict=True):
        without_unit = text.replace(match.unit, "")
        names.add(re.sub(r"[\W_]", "", without_unit).casefold())
    units = {match.unit for match in alike}
    if len(names) > 1 or len(units) < len(alike):
        raise SimjuryError(
            f"{origin} has {len(alike)} columns of {_without_kind(alike[0].name)}, '{texts[0]}' and '{texts[1]}'; "
            "keep one, with one test in each file"
        )
    return alike[0]
