"""`analyse_importance` and `analyse_grid`, and what all analyses share."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from simjury.api import PathLike
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate
from simjury.engine.errors import SimjuryError, suggest

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.stored_solver import StoredSolver
    from simjury.engine.config.document import Overrides
    from simjury.engine.config.settings import Config
    from simjury.engine.models.surrogate import Surrogate
    from simjury.engine.space.variables import Output

Names = str | Sequence[str]  # a list, or one text with commas


def analyse_importance(
    source: Any,
    store: PathLike | None = None,
    *,
    intervals: int | Sequence[int] | None = None,
    together: Sequence[Names] = (),
    inputs: Names = (),
    outputs: Names = (),
    floor: float | None = None,
    set: Overrides = (),
    **running: Unpack[Running],
) -> pd.DataFrame:
    """For each input, the worst relative error of neglecting it: a row for each, and a column for each output.

    `source` is a config, which is simulated on a grid of so many `intervals` into `store`. The default points are
    the box's corners, its centre and the centres of its faces.
    Or it is a table of results on a grid, whose `inputs` and `outputs` must be named, and `floor` is each output's.
    Each entry of `together` adds a row for neglecting several inputs at once.
    """
    import pandas as pd

    from simjury.engine.analysis.importance import Neighbours, feature_importance
    from simjury.engine.analysis.results import read_results
    from simjury.engine.space.variables import floors
    from simjury.engine.tables.columns import split_heading

    if _is_config(source):
        from simjury.engine.analysis.grids import Grids, corners_and_centre_lines  # a table is spared SciPy
        from simjury.engine.config.loading import load_config

        if inputs or outputs or floor is not None:
            raise SimjuryError(f"--inputs, --outputs and --floor are for a table, but {source} is a config")
        config = load_config(source, set)
        names = list(config.inputs)
        results = list(config.learnt)
        limits = floors(config.learnt).tolist()
        groups = _groups(names, together)
        unit = corners_and_centre_lines(len(names)) if intervals is None else Grids.of(intervals, len(names)).points()
        with open_stored_solver(config, store, **running) as stored_solver:
            x = unit
            y = simulate_checked(stored_solver, stored_solver.box.from_unit(unit), config.learnt)
    else:
        if set or any(option is not None for option in (store, intervals, running.get("reuse"))):
            raise SimjuryError("--store, --intervals, --reuse and --set are for a config, whose name ends in .toml")
        names, results = ([split_heading(name)[0] for name in split_names(each)] for each in (inputs, outputs))
        x, y = read_results(source, names, results, floor or 0.0)
        groups = _groups(names, together)
        limits = [floor or 0.0] * len(results)
    rows = []
    for label, varied in groups.items():
        neighbours = Neighbours(x, varied)
        found = [feature_importance(neighbours, *each) for each in zip(y.T, limits, strict=True)]
        rows.append([label, *found])
        if any(map(math.isnan, found)):
            message = f"no two results differ only in {label}, so its importance is unknown; they must lie on a grid"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
    return pd.DataFrame(rows, columns=["neglected", *results])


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
    """The worst error of `model` against the config's solver, and where it lies: a row for each level and output.

    Level 0 has so many `intervals` along each input of the config's box, and each further level twice as many.
    """
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.grids import Grids
    from simjury.engine.config.loading import load_config
    from simjury.engine.space.variables import floors, relative_error

    settings = load_config(config, set)
    surrogate = load_surrogate(model)
    grids = Grids.of(intervals, len(settings.inputs), levels)
    outputs = shared_outputs(settings, surrogate)
    with open_stored_solver(settings, store, **running) as stored_solver:
        points = pd.DataFrame(stored_solver.box.from_unit(grids.points()), columns=list(settings.inputs))
        asked = model_points(points.assign(**stored_solver.solver.fixed), surrogate)
        kept = ~surrogate.excludes(asked)
        y = simulate_checked(stored_solver, points.to_numpy()[kept], outputs)
    predicted = surrogate.evaluate(asked[kept])[:, [list(surrogate.outputs).index(name) for name in outputs]]
    errors = np.full((len(points), len(outputs)), np.nan)
    errors[kept] = relative_error(np.nan_to_num(predicted, nan=np.inf), y, floors(outputs))
    rows = [
        {"output": name, "level": level, "intervals": "x".join(map(str, worst.intervals)), "points": worst.points}
        | {"left_out": worst.left_out, "error": worst.error}
        | {f"at_{key}": math.nan if worst.row is None else points[key][worst.row] for key in points}
        for name, column in zip(outputs, errors.T, strict=True)
        for level, worst in enumerate(grids.worst(column))
    ]
    return pd.DataFrame(rows)


def simulate_checked(stored_solver: StoredSolver, points: np.ndarray, outputs: Mapping[str, Output]) -> np.ndarray:
    """The columns of these `outputs`. It warns of failures, and refuses an output whose error has no bound."""
    import numpy as np

    from simjury.engine.space.variables import require_floors

    y = stored_solver.results(points)[:, [list(stored_solver.config.learnt).index(name) for name in outputs]]
    failed = np.isnan(y).any(axis=1)
    if failed.any():
        message = f"{failed.sum():,} of {len(y):,} points failed, and are left out; the first at "
        warnings.warn(message + stored_solver.explain_failure(points[failed][0]), RuntimeWarning, stacklevel=3)
    if not failed.all():
        require_floors(outputs, y[~failed])
    return y


def split_names(names: Names, known: Collection[str] | None = None, option: str = "") -> list[str]:
    """Each once. With `known`, any other is refused as a value of `option`."""
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
    for name in listed:
        if known is not None and name not in known:
            raise SimjuryError(f"{option}: there is no '{name}'; {suggest(name, known)}")
    return list(dict.fromkeys(listed))


def _is_config(source: Any) -> bool:
    """A bare word that names no file is taken for a bundled config."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    readable = source == "-" or (path.exists() and not path.is_dir())
    return path.suffix.lower() == ".toml" or not (path.suffix or readable)


def _groups(inputs: list[str], together: Sequence[Names]) -> dict[str, list[int]]:
    listed = [together] if isinstance(together, str) else together
    groups = [[name] for name in inputs] + [split_names(names, inputs, "--together") for names in listed]
    return {"+".join(group): [inputs.index(name) for name in group] for group in groups if group}


def shared_outputs(config: Config, model: Surrogate) -> dict[str, Output]:
    """The config's, with its floors."""
    outputs = {name: output for name, output in config.learnt.items() if name in model.outputs}
    if not outputs:
        raise SimjuryError(f"the config has none of the model's outputs, {', '.join(model.outputs)}")
    for ours, theirs in ((config.inputs, model.inputs), (outputs, model.outputs)):
        for name in ours.keys() & theirs.keys():
            unit = ours[name].unit
            other = theirs[name].unit
            if unit != other:
                raise SimjuryError(f"the unit of {name} is '{unit}' in the config, but '{other}' in the model")
    return outputs


def model_points(points: pd.DataFrame, model: Surrogate) -> np.ndarray:
    """`points` has the config's inputs and fixed quantities. All of them must lie where the model's claim holds."""
    import numpy as np

    from simjury.engine.space.variables import Box

    for name in model.inputs.keys() - points.keys():
        raise SimjuryError(f"the model takes the input '{name}', which the config lacks")
    for name, value in model.fixed.items():
        if name in points and not np.allclose(points[name], value, rtol=1e-6, atol=0):
            raise SimjuryError(f"the model holds only for {name} = {value:g}; fix it there in the config too")
    asked = points[list(model.inputs)].to_numpy()
    for (name, span), outside in zip(model.inputs.items(), Box(model.inputs.values()).outside(asked).T, strict=True):
        if outside.any():
            raise SimjuryError(
                f"the model covers {name} from {span.min:g} to {span.max:g}, but the config reaches "
                f"{points[name][outside].iloc[0]:g}; narrow the config with --set"
            )
    return asked
