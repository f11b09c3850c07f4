"""The files that a cell of a table names, by a path or by a pattern, as typed on any operating system."""

import glob
import os
import re
from itertools import islice
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.files import split_sheet

MOST_FILES = 10_000


def find_files(text: str, folder: Path) -> list[Path]:
    """The file of that name; else those that match it as a pattern; else, as on Windows, in any letter case.

    `text` is relative to `folder`, and may end in a workbook's `#sheet`. If nothing matches, it is refused.
    """
    name, sheet = split_sheet(text.strip('"'))
    name = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (Path's raises for an unknown user)
    for pattern in (glob.escape(name), name, _in_any_case(name)):
        matches = glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        found = list(islice(matches, MOST_FILES + 1))
        if len(found) > MOST_FILES:
            raise SimjuryError(f"'{text:.200}' matches more than {MOST_FILES:,} files; narrow it")
        files = [(folder / match).resolve() for match in sorted(found) if (folder / match).is_file()]
        if files:
            return [Path(f"{file}#{sheet}") if sheet else file for file in files]
    found = glob.glob(glob.escape(name), root_dir=folder)  # noqa: PTH207
    if found and (folder / found[0]).is_dir():
        raise SimjuryError(f"'{text:.200}' is a folder; name its files, as in '{name.rstrip('/'):.200}/*.txt'")
    raise SimjuryError(f"there is no file '{text:.200}'; paths are relative to {folder}")


def _in_any_case(pattern: str) -> str:
    """`pattern`, with `[aA]` for each letter such as `a`. What is in square brackets already stays as it is."""

    def both_cases(match: re.Match[str]) -> str:
        letter = match[1]
        return f"[{letter.lower()}{letter.upper()}]" if letter else match[0]

    return re.sub(r"\[.*?]|([A-Za-z])", both_cases, pattern)
