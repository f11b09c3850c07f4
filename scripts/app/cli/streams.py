"""Standard streams that outlast their readers, so that a closed pipe neither ends a campaign nor gives a traceback."""

import errno
import io
import os
import sys
from typing import Any, TextIO

from simjury.engine.errors import SimjuryError

# File descriptors.
_INPUT = 0
_OUTPUT = 1
_ERRORS = 2


def guard_streams() -> None:
    """Replace the process's standard streams. Call it before any file is opened.

    What is written to a pipe whose reader has gone is dropped, and the command carries on to its own exit code.
    Results that cannot be written for any other reason are an error. Progress and messages never are.
    """
    # A closed descriptor would be given to the next file that is opened, and solvers would inherit that.
    for descriptor, mode in ((_INPUT, os.O_RDONLY), (_OUTPUT, os.O_RDONLY), (_ERRORS, os.O_WRONLY)):
        if not _is_open(descriptor):
            os.set_inheritable(os.open(os.devnull, mode), True)  # it gets the lowest free number, which is this one
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BytesIO())
    if sys.stdout is sys.__stdout__:
        sys.stdout = _text_stream(_Results(_OUTPUT, "w", closefd=False), sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _text_stream(_Messages(_ERRORS, "w", closefd=False), sys.stderr)


class _Results(io.FileIO):
    _abandoned = False

    def write(self, content: Any) -> int:
        if self._abandoned:
            return len(content)
        try:
            return super().write(content)
        except BrokenPipeError:
            self._abandoned = True
            return len(content)
        except OSError as error:
            self._abandoned = True
            cause = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise SimjuryError(f"cannot write the results to standard output: {cause}") from error


class _Messages(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except OSError:
            return len(content)


def _is_open(descriptor: int) -> bool:
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True


def _text_stream(raw: io.FileIO, original: TextIO | None) -> TextIO:
    """A text stream over `raw`, with the encoding of the stream that it replaces."""
    return io.TextIOWrapper(
        io.BufferedWriter(raw),
        encoding=original.encoding if original else "utf-8",
        errors=original.errors if original else "backslashreplace",
        line_buffering=raw.fileno() == _ERRORS or raw.isatty(),
    )
