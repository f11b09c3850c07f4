"""The right to write a store: a lock where locks work, and a fence everywhere.

A writer prepares each file in a private folder and publishes it by renaming. A new writer begins by taking
away the folders of all others. From then on their renames fail, and the file system makes that check and the
write one step. So a superseded writer cannot touch the store, however long it was suspended.
"""

import fcntl
import os
import shutil
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError

FOLDER = ".writer"
PATIENCE = 15.0  # seconds; the actors of a killed run can outlive it by a few
_HEARTBEAT = 2.0


class Lease:
    def __init__(self, root: Path, patience: float = PATIENCE) -> None:
        self.root = root
        (root / FOLDER).mkdir(parents=True, exist_ok=True)
        self._lock = (root / FOLDER / "lock").open("a")
        deadline = time.monotonic() + patience
        while _try_lock(self._lock.fileno(), fcntl.LOCK_EX) is False:
            if time.monotonic() > deadline:
                self._lock.close()
                raise _in_use(root)
            time.sleep(0.05)
        self._staging = root / FOLDER / f"{uuid.uuid4().hex}@{socket.gethostname()}"
        self._staging.mkdir()
        for other in _writers(root):
            if other != self._staging:
                self.remove(other)
        self._released = threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def write(self, path: Path, content: bytes | memoryview) -> None:
        """Replace `path` atomically, and return once the change would survive a power cut."""
        staged = self._staging / uuid.uuid4().hex
        try:
            with staged.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            created = [folder for folder in path.parents if not folder.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(path)
        except FileNotFoundError as error:
            raise self._superseded() from error
        for folder in {path.parent, *(folder.parent for folder in created)}:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def remove(self, path: Path) -> None:
        """Delete a file or folder, if it exists."""
        bin = self._staging / uuid.uuid4().hex
        try:
            bin.mkdir()
        except FileNotFoundError as error:
            raise self._superseded() from error
        with suppress(FileNotFoundError):
            path.rename(bin / "removed")
        shutil.rmtree(bin, ignore_errors=True)

    def release(self) -> None:
        self._released.set()
        shutil.rmtree(self._staging, ignore_errors=True)
        self._lock.close()

    def _beat(self) -> None:
        while not self._released.wait(_HEARTBEAT):
            with suppress(OSError):
                os.utime(self._staging)

    def _superseded(self) -> SimjuryError:
        return SimjuryError(f"{self.root} was taken over by another run, or removed; this run has stopped")


def is_being_written(root: Path) -> bool:
    """By the lock, or by a writer's heartbeat where its lock may not be visible from here."""
    with suppress(FileNotFoundError), (root / FOLDER / "lock").open() as lock:
        free = _try_lock(lock.fileno(), fcntl.LOCK_SH)
        return free is False or any(
            time.time() - writer.stat().st_mtime < 5 * _HEARTBEAT
            for writer in _writers(root)
            if free is None or writer.name.partition("@")[2] != socket.gethostname()
        )
    return False


def wait_until_free(root: Path, patience: float = PATIENCE) -> None:
    """Refuse a store that another run still writes after `patience` seconds."""
    deadline = time.monotonic() + patience
    while is_being_written(root):
        if time.monotonic() > deadline:
            raise _in_use(root)
        time.sleep(0.05)


def _try_lock(descriptor: int, mode: int) -> bool | None:
    """Whether the lock was taken, or None where the file system has no locks."""
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _writers(root: Path) -> list[Path]:
    return list((root / FOLDER).glob("*@*"))


def _in_use(root: Path) -> SimjuryError:
    return SimjuryError(f"{root} is being written by another run; stop that one, or choose another `store=`")
