"""Where features and targets are learnt: as logarithms, and as ratios where they are proportional."""

from collections.abc import Mapping

import numpy as np

from simjury.engine.models.inverse.spec import InverseColumn, Modes


class Coordinates:
    """The encoding of a set of features, or of targets. Arrays are (rows, columns).

    Log-scaled columns are encoded as logarithms. The first proportional column of all families is the anchor, and its
    logarithm is a row's size. Networks see only what is left once the size is taken out, so the proportional targets
    follow the proportional features exactly.
    """

    def __init__(self, columns: Mapping[str, InverseColumn]) -> None:
        self.names = list(columns)
        self.log = np.array([column.scale == "log" for column in columns.values()])
        self.proportional = np.array([column.proportional for column in columns.values()])
        self.shared = np.array([not column.family for column in columns.values()])
        self.weight = np.array([column.weight for column in columns.values()])
        self._anchor = np.flatnonzero(self.proportional & self.shared)[:1]  # one index, or none
        self._others = np.setdiff1d(np.flatnonzero(self.shared), self._anchor)

    def encode(self, values: np.ndarray) -> np.ndarray:
        return np.log(values, out=np.array(values, float), where=self.log)

    def decode(self, rows: np.ndarray) -> np.ndarray:
        return np.exp(rows, out=np.array(rows, float), where=self.log)

    def size(self, rows: np.ndarray) -> np.ndarray:
        """The size of each encoded row, as (rows, 1). It is zero if no column is proportional."""
        return np.asarray(rows[:, self._anchor].sum(axis=1, keepdims=True))

    def resized(self, rows: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Encoded rows with `size` added to their proportional columns."""
        return np.asarray(rows + self.proportional * size)

    def ratios(self, rows: np.ndarray) -> np.ndarray:
        """A network's inputs: the columns of all families but the anchor, with each row's size taken out."""
        return self.resized(rows, -self.size(rows))[:, self._others]

    def modes(self, *tables: Modes) -> np.ndarray:
        """The errors of some tables of a config, as one matrix of (modes, columns).

        Standard normal numbers times the matrix are random errors, and its Gram matrix is their covariance.
        """
        moves = [[mode.get(name, 0.0) for name in self.names] for table in tables for mode in table.values()]
        return np.array(moves).reshape(-1, len(self.names))
