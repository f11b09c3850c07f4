"""Run a command until the last of its processes has ended.

The caller is in a sandbox's own session, and has no other children. On Linux it is a subreaper, so orphans of the
command become its children.
"""

import errno
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from simjury.engine.errors import SimjuryError, SolverFailure

_SIGNALS = {int(number): number.name for number in signal.Signals}
_SHELL_SIGNAL_OFFSET = 128  # a shell whose child was ended by a signal exits with this plus the signal's number
_STANDARD_SIGNALS = range(1, 32)
_POLL_SECONDS = 0.05


def run_to_the_end(arguments: Sequence[str]) -> SolverFailure | None:
    """Run a command, and wait for it and for every process that it starts.

    Raises `SolverFailure` if the command fails. If only a process that outlived it fails, that failure is returned
    instead, since it may not matter.
    """
    try:
        code = subprocess.call(arguments)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOEXEC, errno.EACCES):
            raise SolverFailure(f"{arguments[0]} could not start: {error.strerror}") from error
        raise SimjuryError(
            f"problem.command: {arguments[0]} cannot start: {error.strerror}; "
            "a script needs a first line such as #!/bin/sh, with a Unix line end"
        ) from error
    if code:
        _kill_the_rest()
        raise _failure(arguments[0], code)
    failure = None
    with suppress(ChildProcessError):  # raised once no child is left
        while True:
            _, status = os.wait()
            code = os.waitstatus_to_exitcode(status)
            if code:
                failure = _failure("a background process", code)
    while _orphans_in_group():
        time.sleep(_POLL_SECONDS)
    return failure


def _failure(who: str, code: int) -> SolverFailure:
    """Describe an exit code. A negative one is the number of the signal that ended the process."""
    if code < 0:
        name = _SIGNALS.get(-code, f"signal {-code}")
        return SolverFailure(f"{who} was ended by {name}", signal=-code)
    number = code - _SHELL_SIGNAL_OFFSET
    if number in _STANDARD_SIGNALS:
        return SolverFailure(f"{who} exited with code {code} ({_SIGNALS.get(number)})", signal=number)
    return SolverFailure(f"{who} exited with code {code}")


def _kill_the_rest() -> None:
    """Kill what a failed command left running, and anything that this starts in the meantime."""
    while True:
        rest = psutil.Process().children(recursive=True) + _orphans_in_group()
        if not rest:
            return
        for process in rest:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def _orphans_in_group() -> list[psutil.Process]:
    """Where there are no subreapers, orphans are known by the process group that they share with the sandbox."""
    orphans: list[psutil.Process] = []
    if sys.platform != "linux":
        sandbox = {psutil.Process(), *psutil.Process().parents()}
        for process in set(psutil.process_iter()) - sandbox:
            with suppress(OSError, psutil.Error):
                if os.getpgid(process.pid) == os.getpgrp() and process.status() != psutil.STATUS_ZOMBIE:
                    orphans.append(process)
    return orphans
