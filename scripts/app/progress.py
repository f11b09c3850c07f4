"""Live progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simjury.engine.campaign.status import State, Status
from simjury.engine.percent import percent_at_most

_LOG_INTERVAL = 30.0  # seconds between lines within one round


def describe(status: Status) -> str:
    failed = f" ({status.failed} failed)" if status.failed else ""
    claim = "none yet" if status.claimed_error is None else percent_at_most(status.claimed_error)
    tolerance = f", tolerance {100 * status.tolerance:.3g}%" if status.tolerance else ""
    excluded = f", excluding {100 * status.excluded:.2g}% of the box" if status.excluded else ""
    wait = f"; {status.message}" if status.message and status.state == State.RUNNING else ""
    work = f"round {status.round}, {status.simulations} simulations{failed}"
    return f"{work}, claimed error {claim}{tolerance}{excluded}{wait}"


@contextmanager
def show_progress() -> Iterator[Callable[[Status], None]]:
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
    def __init__(self) -> None:
        self._shown, self._time = (-1, ""), 0.0

    def __call__(self, status: Status) -> None:
        if (status.round, status.message) != self._shown or time.monotonic() > self._time + _LOG_INTERVAL:
            self._shown, self._time = (status.round, status.message), time.monotonic()
            print(describe(status), file=sys.stderr, flush=True)
