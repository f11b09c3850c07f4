"""The temporary folders of one runner: the one in which its problem is loaded, and a clean one for each simulation."""

import os
import shutil
from pathlib import Path
from typing import Any

from simjury.engine.execute.files import FrozenFiles
from simjury.engine.execute.originals import Originals


class RunFolders:
    """Unpacks a problem's files below `root`, and gives each simulation a folder with copies of them, or links.

    Attributes:
        home: The config's folder in the first copy, where the problem is loaded.
    """

    def __init__(self, root: Path, files: FrozenFiles) -> None:
        self._root = root
        self._files = files
        self.home = files.unpack(root / "frozen")
        self._originals: Originals | None = None  # only if simulations get links
        self._runs = 0  # for which a folder was made
        self._run_root = root / "0"  # the latest of those folders
        self._run_home = self.home  # the config's folder in it
        self._reusable_tree: dict[str, Any] | None = None  # what it held when new, if it holds links

    def share_files(self) -> None:
        """Give simulations links to the files in `home`, in place of copies."""
        self._originals = Originals(self.home, self._files.contents)

    def enter(self) -> None:
        """Make a clean folder the current one."""
        if self._reusable_tree is None:
            self._runs += 1
            self._run_root = self._root / str(self._runs)
            if self._originals:
                self._run_home = self._files.link(self._run_root, self.home)
                self._reusable_tree = _list_tree(self._run_root)
            else:
                self._run_home = self._files.unpack(self._run_root)
        os.chdir(self._run_home)

    def clean_up(self) -> None:
        """Undo all that a simulation wrote.

        A folder of links that is as it was serves again, since making one costs more than a quick function does.
        """
        if self._originals:
            self._originals.restore()
        if self._reusable_tree is None or _list_tree(self._run_root) != self._reusable_tree:
            self._reusable_tree = None
            shutil.rmtree(self._run_root, ignore_errors=True)

    def relative(self, text: str) -> str:
        """A message without these folders in its paths, since they mean nothing to a user."""
        return text.replace(f"{self.home}/", "").replace(f"{self._run_home}/", "")


def _list_tree(folder: os.PathLike[str]) -> dict[str, Any] | None:
    """For each name in `folder`, the tree below it if it is a folder, and else whether it is a link.

    A folder that cannot be read gives None.
    """
    tree: dict[str, Any] = {}
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                tree[entry.name] = _list_tree(entry) if is_folder else entry.is_symlink()
    except OSError:
        return None
    return tree
