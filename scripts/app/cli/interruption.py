"""How a command that resumes is stopped."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from simjury.engine.errors import RunInterrupted

_RESUME_SIGNALS = (signal.SIGTERM, signal.SIGUSR1)
_CTRL_C_EXIT_CODE = 128 + signal.SIGINT  # as a shell gives it


@contextmanager
def resumable() -> Iterator[None]:
    """Ctrl-C or a scheduler's signal ends the block in order, with an exit code that says which."""
    before = {number: signal.signal(number, _stop) for number in _RESUME_SIGNALS}
    try:
        yield
    except (KeyboardInterrupt, _Signalled, RunInterrupted) as stop:
        cause = f" ({stop})" if stop.args else ""
        typer.echo(f"interrupted{cause}: the same command resumes", err=True)
        raise typer.Exit(_CTRL_C_EXIT_CODE if isinstance(stop, KeyboardInterrupt) else os.EX_TEMPFAIL) from None
    for number, handler in before.items():
        signal.signal(number, handler)


class _Signalled(BaseException):
    """Like KeyboardInterrupt, it passes every handler for errors."""


def _stop(number: int, _: object) -> None:
    for each in _RESUME_SIGNALS:  # a scheduler may repeat itself while we clear up
        signal.signal(each, signal.SIG_IGN)
    raise _Signalled(signal.Signals(number).name)
