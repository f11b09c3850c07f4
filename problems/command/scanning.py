"""Search files of any size without reading them into memory."""

import mmap
import os
import re
from collections import deque
from pathlib import Path

Content = bytes | mmap.mmap
_TAILS = (2**20, 2**24)  # bytes at the end of a file, that are searched in turn before the whole of it


def mapped(path: Path) -> Content:
    """The file's bytes, paged in on demand, and let go with the last reference to them."""
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:  # an empty file cannot be mapped
            return b""
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def last_match(pattern: re.Pattern[bytes], content: Content) -> re.Match[bytes] | None:
    """The pattern's last match, if it has any. Final results are near the end, so the last lines are searched first."""
    starts = [content.rfind(b"\n", 0, len(content) - tail) + 1 for tail in _TAILS if tail < len(content)]
    for start in dict.fromkeys([*starts, 0]):
        last = deque(pattern.finditer(content, start), maxlen=1)
        if last:
            return last[0]
    return None
