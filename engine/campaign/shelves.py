"""Where each fidelity of a campaign lies in its store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from simjury.engine.store.marker import Marker

FIDELITIES = "fidelities"  # the key of the cheaper levels' records
ANALYSIS = "analysis"  # the key that tells an analysis's record from a campaign's
INVERSE = "inverse"  # likewise for an inverse campaign or a calibration, and the name of the model that it delivers


@dataclass(frozen=True)
class Shelf:
    level: str = ""  # empty for the config's own problem

    def name(self, plain: str) -> str:
        """Of this level's table, model or file."""
        return f"{self.level}.{plain}" if self.level else plain

    def record(self, marker: Marker) -> Mapping[str, Any]:
        return marker.record.get(FIDELITIES, {}).get(self.level, {}) if self.level else marker.record

    def models(self, marker: Marker) -> list[str]:
        """Their plain names."""
        return [plain for level, _, plain in (name.rpartition(".") for name in marker.models) if level == self.level]


def shelves(marker: Marker) -> list[Shelf]:
    """The config's own problem comes first."""
    return [Shelf(), *map(Shelf, marker.record.get(FIDELITIES, {}))]
