"""The files that a deck includes, in the syntax of CalculiX and Abaqus, Nastran, LS-DYNA and SPICE."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from simjury.problems.command.scanning import Content

_START = rb"^(?:\xef\xbb\xbf)?[ \t]*(?:\{%[^\n]*?%\}[ \t]*)*"  # a template's tags may come first
_FLAGS = re.IGNORECASE | re.MULTILINE
# One pass over a mesh finds the few lines that matter.
_LINES = re.compile(_START + rb"(?:\*[a-z]|include\b|\.inc|\.lib\b)", _FLAGS)
# *INCLUDE, INPUT=mesh.inp, and any other keyword with that parameter, which may be on a continuation line
_ABAQUS = re.compile(
    _START + rb"""\*(?:[^\n]*,[ \t]*\r?\n)*?(?:[^\n]*,)?[ \t]*(?<![\w*])input[ \t]*=[ \t]*("[^"\n]*"|[^,\r\n]+)""",
    _FLAGS,
)
# INCLUDE 'mesh.bdf'
_NASTRAN = re.compile(_START + rb"""include[ \t]+(?:'([^']+)'|"([^"]+)"|([\w./-]+\.\w+)[ \t]*\r?$)""", _FLAGS)
# *INCLUDE or *INCLUDE_OPTION, and the cards up to the next keyword
_DYNA = re.compile(_START + rb"\*include(\w*)[ \t]*\r?\n((?:(?!\*)[^\n]*\n?)*)", _FLAGS)
# .include models.sp, .inc or .lib
_SPICE = re.compile(_START + rb"""\.(?:inc|include|lib)[ \t]+(?:'([^'\n]+)'|"([^"\n]+)"|([^\s;]+))""", _FLAGS)
_NUMBERS = re.compile(rb"[\d\s,.+-]*")
_TAG = re.compile(rb"\{%.*?%\}")


@dataclass(frozen=True)
class Include:
    """A file or a folder that a deck names."""

    name: str
    is_search_path: bool = False  # LS-DYNA's *INCLUDE_PATH, a folder in which later names are looked up
    is_optional: bool = False  # SPICE has libraries of its own, and its `.lib` may only name a section


def _from_dyna(match: re.Match[bytes]) -> list[Include]:
    option = match[1].upper()
    lines = _TAG.sub(b"", match[2]).splitlines()
    cards = [line for line in lines if line.strip() and not line.startswith(b"$")]  # "$" starts a comment
    names = re.sub(rb" \+[ \t]*\n", b"", b"\n".join(cards)).splitlines()  # " +" continues a name
    is_search_path = option.startswith(b"_PATH")
    if option and not is_search_path:  # one name, with cards of numbers before or after it
        names = [name for name in names if not _NUMBERS.fullmatch(name)][:1]
    return [Include(os.fsdecode(name.strip()), is_search_path) for name in names]


def _from_abaqus(match: re.Match[bytes]) -> list[Include]:
    name = _TAG.sub(b"", match[1]).strip().strip(b'"')
    return [Include(os.fsdecode(name))]


def _from_nastran(match: re.Match[bytes]) -> list[Include]:
    lines = (match[1] or match[2] or match[3]).splitlines()  # a quoted name may go on over several
    name = b"".join(line.strip() for line in lines)
    return [Include(os.fsdecode(name))]


def _from_spice(match: re.Match[bytes]) -> list[Include]:
    name = match[1] or match[2] or match[3]
    return [Include(os.fsdecode(name), is_optional=True)]


_SYNTAXES = ((_DYNA, _from_dyna), (_ABAQUS, _from_abaqus), (_NASTRAN, _from_nastran), (_SPICE, _from_spice))


def find_includes(deck: Content) -> Iterator[Include]:
    """What a deck includes, in order. Each line is read in the first syntax that it fits."""
    for line in _LINES.finditer(deck):
        for pattern, read in _SYNTAXES:
            match = pattern.match(deck, line.start())
            if match:
                yield from read(match)
                break
