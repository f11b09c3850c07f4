"""`report`."""

from pathlib import Path

from simjury.api import PathLike
from simjury.api.destination import choose_destination, name_of, write_atomically


def report(store: PathLike, output: PathLike | None = None) -> Path:
    """Write one self-contained HTML page on a campaign, an analysis or a calibration, which may be running.

    Args:
        store: The folder that the study was given.
        output: The file or folder to write to. By default it is `NAME-report.html` in the current folder.

    Returns:
        The page's path.

    Example:
        >>> simjury.report("runs/pentagon").name
        'pentagon-report.html'
    """
    from simjury.pages.report import render_report
    from simjury.pages.snapshot import take_snapshot

    root = Path(store)
    snapshot = take_snapshot(root)
    path = choose_destination(root, output, "-report.html")
    write_atomically(path, render_report(snapshot, name_of(root)))
    return path
