"""Open a model file of either kind."""

from pathlib import Path

from simjury.engine.models.model import Model
from simjury.engine.models.surrogate import INVERSE_KIND, Surrogate, opened


def read_model(path: Path) -> Model:
    """The forward or inverse model in the file at `path`. Opening it runs no code."""
    with opened(path) as (metadata, entries):
        if metadata.get("kind") != INVERSE_KIND:
            return Surrogate.from_entries(entries)
        from simjury.engine.models.inverse.file import inverse_from_entries

        return inverse_from_entries(metadata, entries)
