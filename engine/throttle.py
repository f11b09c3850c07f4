"""How often long work says how far it has got."""

import time

_SECONDS_BETWEEN_LINES = 30.0


class Throttle:
    """Lets a line of progress through now and then. The first wait starts when it is made."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def is_due(self) -> bool:
        """Whether a line is to be written. If so, the next wait starts."""
        now = time.monotonic()
        if now <= self._last_line + _SECONDS_BETWEEN_LINES:
            return False
        self._last_line = now
        return True
