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
_ABAQUS = re.compile(
    _START + rb"""\*(?:[^\n]*,[ \t]*\r?\n)*?(?:[^\n]*,)?[ \t]*(?<![\w*])input[ \t]*=[ \t]*("[^"\n]*"|[^,\r\n]+)""",
    _FLAGS,
)
_NASTRAN = re.compile(_START + rb"""include[ \t]+(?:'([^']+)'|"([^"]+)"|([\w./-]+\.\w+)[ \t]*\r?$)""", _FLAGS)
_DYNA = re.compile(_START + rb"\*include(\w*)[ \t]*\r?\n((?:(?!\*)[^\n]*\n?)*)", _FLAGS)
_SPICE = re.compile(_START + rb"""\.(?:inc|include|lib)[ \t]+(?:'([^'\n]+)'|"([^"\n]+)"|([^\s;]+))""", _FLAGS)
_NUMBERS = re.compile(rb"[\d\s,.+-]*")
_TAG = re.compile(rb"\{%.*?%\}")


@dataclass(frozen=True)
class Include:
    name: str
    is_search_path: bool = False  # LS-DYNA's *INCLUDE_PATH, a folder in which later names are looked up
    is_optional: bool = False  # SPICE has libraries of its own, and its `.lib` may only name a section


def find_includes(deck: Content) -> Iterator[Include]:
    for line in _LINES.finditer(deck):
        match = _DYNA.match(deck, line.start())
        if match:
            option = match[1].upper()
            cards = [card for card in _TAG.sub(b"", match[2]).splitlines() if card.strip() and card[:1] != b"$"]
            names = re.sub(rb" \+[ \t]*\n", b"", b"\n".join(cards)).splitlines()  # " +" continues a name
            is_path = option.startswith(b"_PATH")
            if option and not is_path:  # one name, with cards of numbers before or after it
                names = [name for name in names if not _NUMBERS.fullmatch(name)][:1]
            for name in names:
                yield Include(os.fsdecode(name.strip()), is_path)
        elif match := _ABAQUS.match(deck, line.start()):
            yield Include(os.fsdecode(_TAG.sub(b"", match[1]).strip().strip(b'"')))
        elif match := _NASTRAN.match(deck, line.start()):
            lines = (match[1] or match[2] or match[3]).splitlines()  # a quoted name may go on over several
            yield Include(os.fsdecode(b"".join(part.strip() for part in lines)))
        elif match := _SPICE.match(deck, line.start()):
            yield Include(os.fsdecode(match[1] or match[2] or match[3]), is_optional=True)
