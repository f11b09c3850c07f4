"""The simulations that an inverse model learns from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.coordinates import Coordinates
from simjury.engine.inverse.settings import CHEAP, DEAR, Column, Method

_HELD_OUT_EVERY = 5
_FEWEST = 10


@dataclass(frozen=True, eq=False)
class Sheet:
    """The good rows of one table, with their ids in the column `row`."""

    physics: Mapping[str, Any]
    columns: Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Rows:
    """In `Coordinates`."""

    features: np.ndarray
    targets: np.ndarray  # NaN outside a target's family
    cheap: np.ndarray  # the features that the cheap problem gives for the same targets
    variant: np.ndarray
    held_out: np.ndarray

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, which: np.ndarray) -> "Rows":
        return Rows(*(part[which] for part in vars(self).values()))

    def shifted(self, gap: np.ndarray) -> "Rows":
        return replace(self, features=self.features + gap)

    @staticmethod
    def join(*parts: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def gather(method: Method, sheets: Mapping[str, Sheet]) -> tuple[Rows, Rows]:
    """The cheap rows and the dear ones. A point that is held out of one is held out of both."""
    cheap, dear = [], []
    for family in dict.fromkeys(name.partition("-")[2] for name in sheets):
        below, above = sheets[f"{CHEAP}-{family}"].columns, sheets[f"{DEAR}-{family}"].columns
        cheap.append(_rows(method, below, family))
        _, twins, own = np.intersect1d(below["row"], above["row"], return_indices=True)
        rows = _rows(method, above, family)[own]
        dear.append(Rows(rows.features, rows.targets, cheap[-1].features[twins], rows.variant, rows.held_out))
    everything = Rows.join(*dear)
    if len(everything) < _FEWEST or everything.held_out.sum() < 2:
        raise SimjuryError(f"only {len(everything)} points succeeded in both problems; raise inverse.simulations")
    return Rows.join(*cheap), everything


def _rows(method: Method, columns: Mapping[str, np.ndarray], family: str) -> Rows:
    def encoded(table: Mapping[str, Column]) -> np.ndarray:
        values = np.full((len(columns["row"]), len(table)), np.nan)
        for index, (name, column) in enumerate(table.items()):
            if column.family in ("", family):
                values[:, index] = columns[name]
            if column.scale == "log" and (values[:, index] <= 0).any():
                raise SimjuryError(f"{name} is not always positive in the family '{family}'; remove scale = \"log\"")
        return Coordinates(table).encode(values)

    variant = np.zeros(len(columns["row"]), int)
    for index, values in enumerate(method.inverse.variants):
        variant[np.all([columns[key] == value for key, value in values.items()], axis=0)] = index
    features, held_out = encoded(method.features), columns["row"] % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
    return Rows(features, encoded(method.targets), features, variant, held_out)
