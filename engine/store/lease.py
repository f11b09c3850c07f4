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
from enum import Enum, auto
from pathlib import Path

from simjury.engine.errors import SimjuryError

FOLDER = ".writer"
PATIENCE = 15.0  # seconds; the actors of a killed run can outlive it by a few
_POLL_SECONDS = 0.05
_HEARTBEAT = 2.0  # seconds between a writer's touches of its folder
_SILENCE = 5 * _HEARTBEAT  # a writer whose folder is older than this is taken for dead


class _Lock(Enum):
    """What came of trying to take a lock."""

    ACQUIRED = auto()
    BUSY = auto()
    UNSUPPORTED = auto()  # the file system has no locks


class Lease:
    """Takes the store at `root`, after waiting up to `patience` seconds for another writer to release its lock."""

    def __init__(self, root: Path, patience: float = PATIENCE) -> None:
        self.root = root
        (root / FOLDER).mkdir(parents=True, exist_ok=True)
        self._lock = (root / FOLDER / "lock").open("a")
        self._wait_for_lock(patience)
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
        changed_folders = {path.parent} | {folder.parent for folder in created}
        for folder in changed_folders:
            _sync_folder(folder)

    def remove(self, path: Path) -> None:
        """Delete a file or folder, if it exists. It is first moved into the private folder, which fences this too."""
        trash = self._staging / uuid.uuid4().hex
        try:
            trash.mkdir()
        except FileNotFoundError as error:
            raise self._superseded() from error
        with suppress(FileNotFoundError):
            path.rename(trash / "removed")
        shutil.rmtree(trash, ignore_errors=True)

    def release(self) -> None:
        """Let another writer take the store."""
        self._released.set()
        shutil.rmtree(self._staging, ignore_errors=True)
        self._lock.close()

    def _wait_for_lock(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        while _try_lock(self._lock.fileno(), fcntl.LOCK_EX) is _Lock.BUSY:
            if time.monotonic() > deadline:
                self._lock.close()
                raise _in_use(self.root)
            time.sleep(_POLL_SECONDS)

    def _beat(self) -> None:
        """Keep touching the private folder, to show readers that cannot see the lock that this writer lives."""
        while not self._released.wait(_HEARTBEAT):
            with suppress(OSError):
                os.utime(self._staging)

    def _superseded(self) -> SimjuryError:
        return SimjuryError(f"{self.root} was taken over by another run, or removed; this run has stopped")


def is_being_written(root: Path) -> bool:
    """Whether a writer holds the lock, or else has a heartbeat and a lock that may not be visible from here."""
    with suppress(FileNotFoundError), (root / FOLDER / "lock").open() as file:
        lock = _try_lock(file.fileno(), fcntl.LOCK_SH)
        if lock is _Lock.BUSY:
            return True
        for writer in _writers(root):
            _, _, host = writer.name.partition("@")
            lock_would_show = lock is _Lock.ACQUIRED and host == socket.gethostname()
            if not lock_would_show and time.time() - writer.stat().st_mtime < _SILENCE:
                return True
    return False


def wait_until_free(root: Path, patience: float = PATIENCE) -> None:
    """Refuse a store that another run still writes after `patience` seconds."""
    deadline = time.monotonic() + patience
    while is_being_written(root):
        if time.monotonic() > deadline:
            raise _in_use(root)
        time.sleep(_POLL_SECONDS)


def _try_lock(descriptor: int, mode: int) -> _Lock:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return _Lock.BUSY
    except OSError:
        return _Lock.UNSUPPORTED
    return _Lock.ACQUIRED


def _sync_folder(folder: Path) -> None:
    """Write the folder's list of names to the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _writers(root: Path) -> list[Path]:
    """The private folders of all writers, living or dead. Each is named ID@HOST."""
    return list((root / FOLDER).glob("*@*"))


def _in_use(root: Path) -> SimjuryError:
    return SimjuryError(f"{root} is being written by another run; stop that one, or choose another `store=`")
