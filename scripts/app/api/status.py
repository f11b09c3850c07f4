"""`status`."""

from pathlib import Path

from simjury.api import PathLike
from simjury.engine.study.status import Status, read_status


def status(store: PathLike) -> Status:
    """Say where a campaign, an analysis or a calibration stands. It is safe while that runs.

    Args:
        store: The folder that the study was given.

    Returns:
        The status at the store's last commit.

    Example:
        >>> simjury.status("runs/pentagon").state == simjury.State.CONVERGED
        True
    """
    return read_status(Path(store))
