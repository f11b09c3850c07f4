"""The switchable kernels of Liu et al. (2021), Fig. 6: what stands for alpha in the power mean."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.settings import CommitteeSettings

_STARTS = CommitteeSettings(trainer="paper", members=32, hidden=(4,))  # each member is one start of the network


@dataclass(frozen=True)
class Constant:
    """Eq. 6: alpha is the same everywhere."""

    exponent: float
    value: float
    columns: ClassVar[tuple[int, ...]] = ()

    def alpha(self, unit: np.ndarray) -> np.ndarray:
        """Alpha at (points, inputs) of the unit cube."""
        return np.full(len(unit), self.value)


HARMONIC = Constant(-1.0, 0.5)  # Eq. 8


@dataclass(frozen=True, eq=False)
class Network:
    """Eq. 7: alpha depends on a few of the inputs."""

    exponent: float
    columns: tuple[int, ...]
    network: Ensemble

    def alpha(self, unit: np.ndarray) -> np.ndarray:
        """Alpha at (points, inputs) of the unit cube."""
        return self.network.mean(unit[:, self.columns])[:, 0]

    @classmethod
    def fit(cls, exponent: float, columns: tuple[int, ...], unit: np.ndarray, alpha: np.ndarray) -> "Network":
        """One hidden layer of four ReLUs, by the paper's training, but on absolute error: alpha may reach zero.

        So small a network often ends in a poor local minimum, so this is the one of several starts that fits best.
        """
        from simjury.engine.analysis.networks import train_separately  # the other kernels need no JAX

        networks, errors = train_separately(unit[:, columns], alpha[:, None], np.ones(1), _STARTS, seed=0)
        return cls(exponent, columns, networks[int(np.nanargmin(errors))])


Kernel = Constant | Network
