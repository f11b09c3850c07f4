"""Open a table, be it text or a workbook."""

import sys
from contextlib import nullcontext
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import CountNames
from simjury.engine.points.delimited import DelimitedFile
from simjury.engine.points.workbook import Sheet

_MOST_BYTES = 2**30
_ZIP = b"PK\x03\x04"


def open_table(path: str, count_names: CountNames) -> DelimitedFile | Sheet:
    """The path `-` is standard input, and `book.xlsx#Name` is one sheet of a workbook."""
    file, sheet = path, ""
    try:
        if (end := path.lower().find(".xlsx#")) >= 0 and not Path(path).exists():
            file, sheet = path[: end + len(".xlsx")], path[end + len(".xlsx#") :]
        with nullcontext(sys.stdin.buffer) if file == "-" else Path(file).open("rb") as stream:
            size = 0 if file == "-" else Path(file).stat().st_size  # a pipe shows its size only as it is read
            if size > _MOST_BYTES or len(content := stream.read(size or _MOST_BYTES + 1)) > _MOST_BYTES:
                raise SimjuryError(f"{file} is larger than 1 GiB; split it")
    except OSError as error:
        raise SimjuryError(f"{file}: {error.strerror}") from error
    if content.startswith(_ZIP):
        return Sheet(file, content, count_names, sheet)
    if b"\0" in content:
        raise SimjuryError(f"{file} is neither UTF-8 text nor an open xlsx workbook; save it as CSV (UTF-8) or xlsx")
    return DelimitedFile(file, content, count_names)
