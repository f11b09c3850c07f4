"""`new`."""

from importlib.resources import files
from pathlib import Path

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError, suggest

KINDS = ("python", "command", "calculix")


def new(name: PathLike, kind: str = "python") -> Path:
    """Make the folder `name` with a working problem in it, and return the path of its config."""
    if kind not in KINDS:
        raise SimjuryError(f"there is no kind of problem '{kind}'; {suggest(kind, KINDS)}")
    folder = Path(name)
    sources = [entry for entry in (files("simjury.configs") / "examples" / kind).iterdir() if entry.is_file()]
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise SimjuryError(f"{folder} already exists and is not an empty folder; choose another name")
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            with (folder / source.name).open("xb") as file:
                file.write(source.read_bytes())
    except OSError as error:
        raise SimjuryError(f"cannot create {folder}: {error.strerror}; choose another name") from error
    return folder / "config.toml"
