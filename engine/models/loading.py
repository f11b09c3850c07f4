"""Open a model file of either kind."""

from pathlib import Path

from simjury.engine.models.archive import INVERSE_KIND, open_archive, read_metadata
from simjury.engine.models.model import Model
from simjury.engine.models.surrogate_file import surrogate_from_entries


def read_model(path: Path) -> Model:
    """The forward or inverse model in the file at `path`. Opening it runs no code from the file."""
    with open_archive(path) as entries:
        if read_metadata(entries).get("kind") != INVERSE_KIND:
            return surrogate_from_entries(entries)
        from simjury.engine.models.inverse.file import inverse_from_entries  # a forward model is spared these imports

        return inverse_from_entries(entries)
