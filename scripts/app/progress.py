"""Live progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simjury.engine.study.status import State, Status

_LOG_INTERVAL = 30.0  # seconds between lines within one round


def describe(status: Status) -> str:
    """One line on how far a study has got, and on what it is doing."""
    if not (status.message and status.state in (State.RUNNING, State.COMPLETE)):
        return status.progress
    if status.fidelities and not status.simulations:
        return status.message
    return f"{status.progress}; {status.message}"


@contextmanager
def show_progress() -> Iterator[Callable[[Status], None]]:
    """A block that yields the function to call with each new status."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(task, description=describe(now), completed=now.simulations, total=now.budget)


class _Log:
    """Prints a line when the stage changes, and now and then within a stage."""

    def __init__(self) -> None:
        self._shown = (-1, "")
        self._time = 0.0

    def __call__(self, status: Status) -> None:
        stage = status.round, status.message.partition(",")[0]  # a lower fidelity's message goes on to count its rows
        if stage != self._shown or time.monotonic() > self._time + _LOG_INTERVAL:
            self._shown = stage
            self._time = time.monotonic()
            print(describe(status), file=sys.stderr, flush=True)
