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


def run_to_the_end(arguments: Sequence[str]) -> SolverFailure | None:
    """Raises if the command fails. Returns how a process that outlived it failed, which may not matter."""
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
    with suppress(ChildProcessError):
        while True:
            code = os.waitstatus_to_exitcode(os.wait()[1])
            if code:
                failure = _failure("a background process", code)
    while _group():
        time.sleep(0.05)
    return failure


def _failure(who: str, code: int) -> SolverFailure:
    if code < 0:
        return SolverFailure(f"{who} was ended by {_SIGNALS.get(-code, f'signal {-code}')}", signal=-code)
    if 0 < code - 128 < 32:  # how a shell reports the signal that ended its child
        return SolverFailure(f"{who} exited with code {code} ({_SIGNALS.get(code - 128)})", signal=code - 128)
    return SolverFailure(f"{who} exited with code {code}")


def _kill_the_rest() -> None:
    while rest := psutil.Process().children(recursive=True) + _group():
        for process in rest:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def _group() -> list[psutil.Process]:
    """Where there are no subreapers, orphans are known by the process group that they share with the sandbox."""
    members: list[psutil.Process] = []
    if sys.platform != "linux":
        sandbox = {psutil.Process(), *psutil.Process().parents()}
        for process in set(psutil.process_iter()) - sandbox:
            with suppress(OSError, psutil.Error):
                if os.getpgid(process.pid) == os.getpgrp() and process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
    return members
