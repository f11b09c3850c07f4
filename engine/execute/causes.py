"""Tell a failure of the point from one of the machine, which is worth another try, and put either into words."""

import re
import signal

from simjury.engine.execute.guardian import STOP_SIGNALS
from simjury.engine.obstacles import DISK_FULL
from simjury.engine.problem import Result

_NO_SPACE = f"{DISK_FULL}|Disk quota exceeded"
_CONTEXT = 100  # characters that are quoted on each side of a match


def is_from_outside(signal_number: int) -> bool:
    """Whether a scheduler, the kernel or a person sends this signal, as opposed to a fault of the solver."""
    return signal_number in (signal.SIGKILL, *STOP_SIGNALS)


def describe_exit(code: int) -> str:
    """Such as "crashed with exit code 3". A negative `code` is the signal that ended the process."""
    if code >= 0:
        return f"crashed with exit code {code}"
    verb = "was killed by" if is_from_outside(-code) else "crashed with"
    return f"{verb} signal {-code} ({signal.strsignal(-code)})"


def find_obstacle(result: Result, retry_on: str) -> str:
    """The line of a failure or its log that shows a full disk or matches `retry_on`, or else an empty text."""
    patterns = [_NO_SPACE, retry_on] if retry_on else [_NO_SPACE]
    has_traceback = "Traceback" in result.log
    for line in [result.failure, *result.log.splitlines()]:
        if has_traceback and line.startswith("    "):  # quoted source is not a message
            continue
        for pattern in patterns:
            found = re.search(pattern, line)
            if found:
                return line[max(0, found.start() - _CONTEXT) : found.end() + _CONTEXT].strip()
    return ""
