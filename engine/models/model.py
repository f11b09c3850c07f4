"""What forward and inverse models have in common."""

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


class Model(Protocol):
    """What a study delivers and a store keeps: a `Surrogate` or an `InverseModel`.

    It is an immutable value, and using it needs neither JAX nor Ray.
    """

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """The columns of `points` that it takes, and then those that it predicts.

        `points` is a table's path, a DataFrame, a dict of columns or an array. A row unlike those that the model was
        made for is refused, with a `SimjuryError` that names it, unless `extrapolate` is set.
        """

    def evaluate(self, points: np.ndarray, /) -> Any:
        """Its prediction at each row of a matrix, with no checks: an array, or an inverse model's `Estimate`."""

    def to_bytes(self) -> bytes:
        """The content of its file, which `read_model` opens."""
