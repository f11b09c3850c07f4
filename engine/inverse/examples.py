"""The simulations that an inverse model learns from, as rows of features and targets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.inverse.coordinates import Coordinates
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import HIGH_FIDELITY, LOW_FIDELITY, InverseColumn, InverseSpec

_HELD_OUT_EVERY = 5
_FEWEST_ROWS = 10
_FEWEST_HELD_OUT = 2


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of features and targets, encoded by `Coordinates`. Indexing selects rows."""

    features: np.ndarray
    targets: np.ndarray  # NaN outside a target's family
    low_fidelity_features: np.ndarray  # what the low-fidelity problem gives for the same targets
    variant: np.ndarray  # an index into `inverse.variants`
    held_out: np.ndarray  # true for a row that no network may train on

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, which: np.ndarray) -> "Examples":
        return Examples(**{name: values[which] for name, values in vars(self).items()})

    def for_training(self) -> "Examples":
        """The rows that are not held out."""
        return self[~self.held_out]

    def for_testing(self) -> "Examples":
        """The rows that are held out."""
        return self[self.held_out]

    def shifted(self, change: np.ndarray) -> "Examples":
        """The same rows, with `change` added to their features."""
        return replace(self, features=self.features + change)

    @staticmethod
    def join(*parts: "Examples") -> "Examples":
        return Examples(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})


def gather(spec: InverseSpec, simulations: Mapping[str, SimulatedRows]) -> tuple[Examples, Examples]:
    """The low-fidelity and the high-fidelity rows of all families. A point held out of one is held out of both.

    `simulations` is keyed by the tables' names, FIDELITY-FAMILY. A high-fidelity row is left out if the low-fidelity
    row of the same id has failed.
    """
    low_parts = []
    high_parts = []
    families = dict.fromkeys(name.partition("-")[2] for name in simulations)
    for family in families:
        low_columns = simulations[f"{LOW_FIDELITY}-{family}"].columns
        high_columns = simulations[f"{HIGH_FIDELITY}-{family}"].columns
        _, in_low, in_high = np.intersect1d(low_columns["row"], high_columns["row"], return_indices=True)
        low = _as_examples(spec, low_columns, family)
        high = _as_examples(spec, high_columns, family)
        low_parts.append(low)
        high_parts.append(replace(high[in_high], low_fidelity_features=low.features[in_low]))
    high_fidelity = Examples.join(*high_parts)
    if len(high_fidelity) < _FEWEST_ROWS or high_fidelity.held_out.sum() < _FEWEST_HELD_OUT:
        raise SimjuryError(f"only {len(high_fidelity)} points succeeded in both problems; raise inverse.simulations")
    return Examples.join(*low_parts), high_fidelity


def _as_examples(spec: InverseSpec, columns: Mapping[str, np.ndarray], family: str) -> Examples:
    variant = np.zeros(len(columns["row"]), int)
    for index, values in enumerate(spec.inverse.variants):
        matches = np.all([columns[key] == value for key, value in values.items()], axis=0)
        variant[matches] = index
    features = _encode(spec.features, columns, family)
    targets = _encode(spec.targets, columns, family)
    held_out = columns["row"] % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
    return Examples(features, targets, features, variant, held_out)


def _encode(wanted: Mapping[str, InverseColumn], columns: Mapping[str, np.ndarray], family: str) -> np.ndarray:
    """The `wanted` columns of one family's table, side by side. Those of other families are NaN."""
    values = np.full((len(columns["row"]), len(wanted)), np.nan)
    for index, (name, column) in enumerate(wanted.items()):
        if column.family in ("", family):
            values[:, index] = columns[name]
        if column.scale == "log" and (values[:, index] <= 0).any():
            raise SimjuryError(f"{name} is not always positive in the family '{family}'; remove scale = \"log\"")
    return Coordinates(wanted).encode(values)
