"""Open a table, be it text or a workbook."""

import re
import sys
from contextlib import nullcontext
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.columns import Vocabulary
from simjury.engine.tables.delimited import DelimitedFile
from simjury.engine.tables.workbook import SIGNATURES, Sheet

_MOST_BYTES = 2**30  # since the whole file is held in memory
_PIECE_BYTES = 2**22  # that are read at once from a pipe
_WITH_SHEET = re.compile(r"(?is)(.*?\.xls[xmb]?)#(.*)")


def split_sheet(path: str) -> tuple[str, str]:
    """Split `book.xlsx#Name` into the file `book.xlsx` and the sheet `Name`. For other paths the sheet is ""."""
    match = _WITH_SHEET.fullmatch(path)
    return (match[1], match[2]) if match else (path, "")


def open_table(path: str, vocabulary: Vocabulary) -> DelimitedFile | Sheet:
    """Open a file and find its header. The path `-` is standard input, and `book.xlsx#Name` is one sheet."""
    file, sheet = split_sheet(path)
    try:
        if sheet and Path(path).exists():  # the `#` is part of the file's name
            file = path
            sheet = ""
        content = _read_bytes(file)
    except OSError as error:
        raise SimjuryError(f"{file}: {error.strerror}") from error
    table: DelimitedFile | Sheet
    if content.startswith(SIGNATURES):
        table = Sheet(file, content, vocabulary, sheet)
    elif b"\0" in content:
        raise SimjuryError(f"{file} is neither UTF-8 text nor a workbook; save it as CSV (UTF-8) or xlsx")
    else:
        table = DelimitedFile(file, content, vocabulary)
    if not table.header.headings:
        raise SimjuryError(f"{table.path} is empty")
    if table.header.fault and table.header.name_count:
        raise SimjuryError(f"{table.path}: {table.header.fault}")
    return table


def _read_bytes(file: str) -> bytes:
    """Read a whole file, or standard input, unless it is too large.

    A pipe shows its size only as it is read. `read` reserves all that it is asked for, so a pipe is read in pieces.
    """
    size = 0 if file == "-" else Path(file).stat().st_size
    pieces: list[bytes] = []
    taken = 0
    with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as stream:
        while max(size, taken) <= _MOST_BYTES:
            wanted = max(size - taken, _PIECE_BYTES)
            piece = stream.read(min(wanted, _MOST_BYTES + 1 - taken))
            if not piece:
                return b"".join(pieces)
            pieces.append(piece)
            taken += len(piece)
    raise SimjuryError(f"{file} is larger than 1 GiB; split it")
