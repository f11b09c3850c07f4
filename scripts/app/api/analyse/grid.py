"""`analyse_grid`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from simjury.api import PathLike
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.config.document import Overrides


def analyse_grid(
    config: PathLike,
    model: PathLike,
    store: PathLike,
    *,
    intervals: int | Sequence[int] = 1,
    levels: int = 3,
    set: Overrides = (),
    **running: Unpack[Running],
) -> pd.DataFrame:
    """Find a model's worst error against a config's solver, on ever finer grids.

    Args:
        config: A TOML file, or a bundled name. Its box must lie inside the model's.
        model: A store, a model file, or a bundled name.
        store: The folder in which the simulations are kept.
        intervals: The intervals of the coarsest grid: one number, or one for each input.
        levels: The number of grids. Each has twice the intervals of the one before.
        set: Overrides of the config's keys.
        **running: `budget`, `workers`, `address`, `reuse` and `progress`, which `Running` describes.

    Returns:
        A row for each `output` and `level`, with its `intervals`, its `points`, how many of them are `left_out`, the
        worst `error`, and its place as `at_INPUT`.

    Example:
        >>> table = simjury.analyse_grid("pentagon", "pentagon", "runs/grids", levels=1)
        >>> table["points"].tolist()
        [16]
    """
    from simjury.engine.analysis.grid_errors import worst_errors
    from simjury.engine.analysis.grids import Grids
    from simjury.engine.analysis.matching import shared_outputs
    from simjury.engine.config.loading import load_config

    settings = load_config(config, set)
    surrogate = load_surrogate(model)
    grids = Grids.of(intervals, len(settings.inputs), levels)
    outputs = shared_outputs(settings, surrogate)
    with open_stored_solver(settings, store, **running) as solver:
        return worst_errors(surrogate, solver, grids, outputs)
