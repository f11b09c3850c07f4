"""Match a table's headings to the quantities that are wanted."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.units import ANY_UNIT, Dimension, dimension_of, plain_spelling

_NAME_AND_UNIT = re.compile(r"([^(\[]*)[(\[](.*)[)\]]", re.DOTALL)
_BEFORE_UNIT = re.compile(r"[\s_,/]+(?:in[\s_]+)?|(?=[%°])")  # a_nm, a / nm, a in nm, strain%
_ONLY_NUMBERS = re.compile(r"\s*[-+.]*\d[-+.,;|\d\seE]*")
_MICRO_PREFIX = re.compile("\N{GREEK SMALL LETTER MU}(?=[a-z])")
_GREEK_LETTER = re.compile("[\N{GREEK SMALL LETTER ALPHA}-\N{GREEK SMALL LETTER OMEGA}]")
_LONGEST_ADDITION = 80  # characters that a heading may have beyond the longest name


@dataclass(frozen=True)
class Quantity:
    """What a column may hold. `aliases` are other names for it, and `unit` is one that its own name states."""

    dimension: Dimension
    aliases: tuple[str, ...] = ()
    unit: str = ""


@dataclass(frozen=True)
class Match:
    """A heading that names a wanted quantity."""

    name: str
    unit: str
    is_exact: bool  # the name is spelt as it is wanted, letter case included
    position: int = 0  # of its column, counted from 0


def split_heading(heading: str) -> tuple[str, str]:
    """Split a heading into a name and a unit: `a (mm)` gives `a` and `mm`. Without brackets, the unit is ""."""
    match = _NAME_AND_UNIT.fullmatch(heading.strip())
    return (match[1].strip(), match[2].strip()) if match else (heading.strip(), "")


def loosely(name: str) -> str:
    """One spelling for names that are alike, such as `L0_b`, `l0 b` and `L0/b`, or `theta` and its Greek letter."""
    name = _MICRO_PREFIX.sub("u", name.casefold())
    name = _GREEK_LETTER.sub(lambda letter: unicodedata.name(letter[0]).split()[-1].lower(), name)
    return re.sub(r"[\s_/-]+", "_", name.replace("lamda", "lambda"))  # Unicode spells it without the b


class Vocabulary:
    """The quantities that a kind of table may have, and the headings that name them.

    Two columns for one quantity are refused. With `prefer_exact`, one that is spelt exactly is taken instead, so that
    `D (mm)` beside `d (mm)` is another column. A subclass may know names by other means, in `name_of`.
    """

    def __init__(self, quantities: Mapping[str, Quantity], prefer_exact: bool = False) -> None:
        self.quantities = quantities
        self._prefer_exact = prefer_exact
        self._longest = max(map(len, quantities), default=0) + _LONGEST_ADDITION
        aliases = [(alias, name) for name, quantity in quantities.items() for alias in quantity.aliases]
        own_names = [(name, name) for name in quantities]
        self._loose_names = _unambiguous(aliases) | _unambiguous(own_names)
        self._matches: dict[str, Match | None] = {}

    def name_of(self, words: str) -> str | None:
        """The quantity that a heading without its unit names, if any."""
        return words if words in self.quantities else self._loose_names.get(loosely(words))

    def recognise(self, heading: str) -> Match | None:
        """The quantity and the unit that a heading names, if any."""
        if len(heading) > self._longest or (_ONLY_NUMBERS.fullmatch(heading) and heading not in self.quantities):
            return None
        if heading not in self._matches:
            self._matches[heading] = self._parse(heading)
        return self._matches[heading]

    def names_in(self, headings: Iterable[str]) -> set[str]:
        """The quantities that these headings name."""
        return {match.name for match in self.matches_in(headings)}

    def matches_in(self, headings: Iterable[str]) -> list[Match]:
        """The match of each heading that names a quantity, in order."""
        return [match for match in map(self.recognise, headings) if match]

    def choose(self, headings: Sequence[str], origin: str) -> dict[str, Match]:
        """The column of each quantity that the header has. `origin` is what an error calls the table."""
        chosen = {}
        for name, rivals in self.candidates(headings).items():
            matches = self._without_lookalikes(rivals)
            if len(matches) > 1:
                listed = " and ".join(f"'{headings[each.position]}'" for each in matches)
                raise SimjuryError(f"{origin} has {len(matches)} columns for {name}, {listed:.200}; keep or rename one")
            match = matches[0]
            self._require_own_unit(match, headings[match.position], origin)
            chosen[name] = match
        return chosen

    def candidates(self, headings: Sequence[str]) -> dict[str, list[Match]]:
        """All the columns that name each quantity."""
        matches = [replace(match, position=i) for i, match in enumerate(map(self.recognise, headings)) if match]
        in_capitals = "".join(headings).isupper() and not all(match.is_exact for match in matches)
        found: dict[str, list[Match]] = {}
        for match in matches:
            if in_capitals and self.quantities[match.name].dimension.find(match.unit) is None:
                match = replace(match, unit=match.unit.lower())  # in a header all in capitals, MN may be mN
            found.setdefault(match.name, []).append(match)
        return found

    def _parse(self, heading: str) -> Match | None:
        if heading in self.quantities:
            return Match(heading, self.quantities[heading].unit, is_exact=True)
        words, unit = split_heading(unicodedata.normalize("NFKC", heading.replace("º", "°")))
        match = self._with_unit_in_name(words, unit) if unit else None
        if match:
            return match
        name = self.name_of(words)
        if name:
            if not unit and loosely(words) == loosely(name):
                unit = self.quantities[name].unit
            return Match(name, unit, is_exact=words == name)
        return None if unit else self._with_trailing_unit(words)

    def _with_unit_in_name(self, words: str, unit: str) -> Match | None:
        """Match `time (s)`, and also `time_s (s)`, to a quantity that is called `time_s`."""
        ending = "_" + re.sub(r"[\s/]+", "_", plain_spelling(unit))
        for whole in (words + ending, words):
            name = self.name_of(whole)
            if name and plain_spelling(name).endswith(ending):
                return Match(name, self.quantities[name].unit, is_exact=whole == name)
        return None

    def _with_trailing_unit(self, words: str) -> Match | None:
        """Without brackets, only a unit that suits the quantity is taken for one: `a_nm`, but not `a_min`."""
        for gap in _BEFORE_UNIT.finditer(words):
            stem = words[: gap.start()]
            unit = words[gap.end() :]
            name = self.name_of(stem)
            if name:
                dimension = self.quantities[name].dimension
                if dimension.find(unit) or (dimension is ANY_UNIT and dimension_of(unit)):
                    return Match(name, unit, is_exact=stem == name)
        return None

    def _without_lookalikes(self, rivals: list[Match]) -> list[Match]:
        """Drop the headings that only resemble the name. Beside `a (nm)`, the heading `A (um2)` is something else."""
        exact = [match for match in rivals if match.is_exact]
        if not exact:
            return rivals
        if self._prefer_exact:
            return exact
        dimension = self.quantities[exact[0].name].dimension
        return [match for match in rivals if match.is_exact or dimension.find(match.unit)]

    def _require_own_unit(self, match: Match, heading: str, origin: str) -> None:
        """Refuse a heading whose name and brackets state different units, such as `E_GPa (MPa)`."""
        quantity = self.quantities[match.name]
        states_both = quantity.unit and loosely(split_heading(heading)[0]) == loosely(match.name)
        if states_both and quantity.dimension.find(match.unit) != quantity.dimension.find(quantity.unit):
            raise SimjuryError(f"{origin}: the column '{heading}' is in {quantity.unit} and in {match.unit}; keep one")


def _unambiguous(spellings: Iterable[tuple[str, str]]) -> dict[str, str | None]:
    """The name for each loose spelling, from pairs of (spelling, name). It is None where several names share one."""
    names: dict[str, str | None] = {}
    for spelling, name in spellings:
        if names.setdefault(loosely(spelling), name) != name:
            names[loosely(spelling)] = None
    return names
