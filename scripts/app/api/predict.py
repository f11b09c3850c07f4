"""`predict`. It is safe while a campaign runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.load import load

if TYPE_CHECKING:
    import pandas as pd


def predict(model: PathLike, points: Any, *, extrapolate: bool = False) -> pd.DataFrame:
    """Evaluate a model at each row of a table. For many calls, `load` the model once and use its `predict`.

    Args:
        model: A store, a model file, or a bundled name.
        points: A table's path, a DataFrame, a dict of columns or an array, with a column for each input.
        extrapolate: Whether to accept points outside the model's range, where its claim does not hold.

    Returns:
        The input columns, and then the predicted ones.

    Example:
        >>> simjury.predict("pentagon", {"a_b": [0.3, 0.4], "w_b": 2, "L0_b": 0.2, "L1_b": 4}).columns.tolist()
        ['a_b', 'w_b', 'L0_b', 'L1_b', 'y']
    """
    return load(model).predict(points, extrapolate=extrapolate)
