"""Keep the files that all runs of a worker share as they were when the problem was loaded."""

import os
from collections.abc import Mapping
from pathlib import Path

_LONG_AGO = 10**18  # nanoseconds since 1970; any write, however soon, leaves a later time


class Originals:
    """Restores the shared files that a simulation has changed.

    A Python function reaches its files through links, so what one run writes to them would reach the next. A function
    that fills in its input deck in place would then solve the first point every time.
    """

    def __init__(self, folder: Path, contents: Mapping[str, bytes]) -> None:
        """`contents` were unpacked in `folder`. A file that loading the problem has changed is left to the problem."""
        self._contents = {}
        self._modes = {}
        for name, content in contents.items():
            path = folder / name
            if path.is_file() and path.read_bytes() == content:
                self._contents[path] = content
                self._modes[path] = path.stat().st_mode
                os.utime(path, ns=(_LONG_AGO, _LONG_AGO))

    def restore(self) -> None:
        """Write again each file that has been changed or removed."""
        for path, content in self._contents.items():
            if _is_untouched(path):
                continue
            path.unlink(missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(self._modes[path])
            os.utime(path, ns=(_LONG_AGO, _LONG_AGO))


def _is_untouched(path: Path) -> bool:
    try:
        return path.stat().st_mtime_ns == _LONG_AGO
    except OSError:
        return False
