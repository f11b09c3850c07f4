"""`report`."""

from pathlib import Path

from simjury.api import PathLike
from simjury.api.destination import choose_destination, name_of, write_atomically


def report(store: PathLike, output: PathLike | None = None) -> Path:
    """Write one self-contained HTML page on the campaign in `store`, which may be running, and return its path.

    By default it is `NAME-report.html` in the current folder.
    """
    from simjury.pages.report import render_report
    from simjury.pages.snapshot import take_snapshot

    root = Path(store)
    snapshot = take_snapshot(root)
    path = choose_destination(root, output, "-report.html")
    write_atomically(path, render_report(snapshot, name_of(root)))
    return path
