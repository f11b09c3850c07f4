"""The simulations that an inverse model learns from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.inverse.coordinates import Coordinates
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import HIGH_FIDELITY, LOW_FIDELITY, InverseColumn, InverseSpec

_HELD_OUT_EVERY = 5
_FEWEST = 10


@dataclass(frozen=True, eq=False)
class Examples:
    """In `Coordinates`."""

    features: np.ndarray
    targets: np.ndarray  # NaN outside a target's family
    cheap: np.ndarray  # the features that the cheap problem gives for the same targets
    variant: np.ndarray
    held_out: np.ndarray

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, which: np.ndarray) -> "Examples":
        return Examples(*(part[which] for part in vars(self).values()))

    def shifted(self, gap: np.ndarray) -> "Examples":
        return replace(self, features=self.features + gap)

    @staticmethod
    def join(*parts: "Examples") -> "Examples":
        return Examples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def gather(spec: InverseSpec, simulations: Mapping[str, SimulatedRows]) -> tuple[Examples, Examples]:
    """The cheap rows and the dear ones. A point that is held out of one is held out of both."""
    cheap = []
    dear = []
    for family in dict.fromkeys(name.partition("-")[2] for name in simulations):
        below = simulations[f"{LOW_FIDELITY}-{family}"].columns
        above = simulations[f"{HIGH_FIDELITY}-{family}"].columns
        cheap.append(_rows(spec, below, family))
        _, twins, own = np.intersect1d(below["row"], above["row"], return_indices=True)
        rows = _rows(spec, above, family)[own]
        dear.append(Examples(rows.features, rows.targets, cheap[-1].features[twins], rows.variant, rows.held_out))
    everything = Examples.join(*dear)
    if len(everything) < _FEWEST or everything.held_out.sum() < 2:
        raise SimjuryError(f"only {len(everything)} points succeeded in both problems; raise inverse.simulations")
    return Examples.join(*cheap), everything


def _rows(spec: InverseSpec, columns: Mapping[str, np.ndarray], family: str) -> Examples:
    def encoded(table: Mapping[str, InverseColumn]) -> np.ndarray:
        values = np.full((len(columns["row"]), len(table)), np.nan)
        for index, (name, column) in enumerate(table.items()):
            if column.family in ("", family):
                values[:, index] = columns[name]
            if column.scale == "log" and (values[:, index] <= 0).any():
                raise SimjuryError(f"{name} is not always positive in the family '{family}'; remove scale = \"log\"")
        return Coordinates(table).encode(values)

    variant = np.zeros(len(columns["row"]), int)
    for index, values in enumerate(spec.inverse.variants):
        variant[np.all([columns[key] == value for key, value in values.items()], axis=0)] = index
    features = encoded(spec.features)
    held_out = columns["row"] % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
    return Examples(features, encoded(spec.targets), features, variant, held_out)
