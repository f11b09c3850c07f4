"""What forward and inverse models have in common."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import pandas as pd


class Model(Protocol):
    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """The columns of `points` that it takes, and then those that it predicts."""

    def to_bytes(self) -> bytes:
        """The content of its file, which `read_model` opens."""
