"""`new`."""

from importlib.resources import files
from pathlib import Path

from simjury.api import PathLike
from simjury.api.destination import is_occupied
from simjury.engine.errors import SimjuryError, suggest

KINDS = ("python", "command", "calculix")


def new(name: PathLike, kind: str = "python") -> Path:
    """Make a folder with a working problem in it, to start from.

    Args:
        name: The folder, which must be new or empty.
        kind: What the solver is: a "python" function, a "command" that reads a deck, or "calculix".

    Returns:
        The path of the problem's config.

    Example:
        >>> config = simjury.new("fin")
        >>> status = simjury.run(config, "fin/store")
    """
    if kind not in KINDS:
        raise SimjuryError(f"there is no kind of problem '{kind}'; {suggest(kind, KINDS)}")
    folder = Path(name)
    sources = [entry for entry in (files("simjury.configs") / "examples" / kind).iterdir() if entry.is_file()]
    try:
        if is_occupied(folder):
            raise SimjuryError(f"{folder} already exists and is not an empty folder; choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            with (folder / source.name).open("xb") as file:
                file.write(source.read_bytes())
    except OSError as error:
        raise SimjuryError(f"cannot create {folder}: {error.strerror}; choose another name") from error
    return folder / "config.toml"
