"""`analyse_siblings`."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from simjury.api import PathLike
from simjury.api.analyse.importance import (
    Names,
    model_points,
    shared_outputs,
    simulate_checked,
    split_names,
)
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate
from simjury.api.pictures import check_plot, write_picture
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.stored_solver import StoredSolver
    from simjury.engine.config.document import Overrides
    from simjury.engine.config.settings import Config
    from simjury.engine.models.surrogate import Surrogate
    from simjury.engine.space.variables import Output

SEPARATION = 0.25
CONFIRM = 8
INTERVALS = 4
MOST_POINTS = 100_000
_LIMITS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5)
_SAY_EVERY = 30.0  # seconds


@dataclass(frozen=True, eq=False)
class Siblings:
    """`pairs` has a row for each set and point: `set`, `at_INPUT`, `sibling_INPUT`, `ratio` and `simulated_ratio`."""

    pairs: pd.DataFrame

    def non_unique(self, ratios: Sequence[float] = _LIMITS) -> pd.DataFrame:
        """For each set and each of the distinguishing `ratios`, the share of the points with a sibling within it."""
        import numpy as np
        import pandas as pd

        from simjury.engine.analysis.siblings import non_unique_ratio

        limits = np.asarray(ratios, float)
        tables = [
            pd.DataFrame({"set": name, "ratio": limits, "non_unique": non_unique_ratio(found.to_numpy(), limits)})
            for name, found in self.pairs.groupby("set", sort=False)["ratio"]
        ]
        return pd.concat(tables, ignore_index=True)


def analyse_siblings(
    model: PathLike,
    config: PathLike | None = None,
    store: PathLike | None = None,
    *,
    outputs: Names | Mapping[str, Names] = (),
    inputs: Names = (),
    separation: float = SEPARATION,
    intervals: int | Sequence[int] | None = None,
    points: Any = None,
    floors: Mapping[str, float] | None = None,
    confirm: int | None = None,
    plot: PathLike | None = None,
    set: Overrides = (),
    **running: Unpack[Running],
) -> Siblings:
    """For each point, the really different one whose `outputs` are most alike, and how alike they are.

    `outputs` is one set of them, by default all, or several by name. A sibling differs in one of `inputs` (by default,
    any) by `separation` of its range or more. The points are a table, or a grid of so many `intervals`. `floors`
    replace the model's. With a `config`, `confirm` pairs of each set are simulated into `store`.
    """
    import pandas as pd

    from simjury.engine.config.loading import load_config

    if not 1e-3 <= separation <= 0.5:
        raise SimjuryError(f"--separation is a share of an input's range, from 0.001 to 0.5, not {separation:g}")
    if config is None and (set or any(each is not None for each in (store, confirm, running.get("reuse")))):
        raise SimjuryError("--store, --confirm, --reuse and --set are for simulations; give --config, the solver's")
    if confirm is not None and confirm < 1:
        raise SimjuryError(f"--confirm must be at least 1, not {confirm}")
    check_plot(plot)
    surrogate = load_surrogate(model)
    sets = _sets(surrogate, outputs, floors or {})
    x = _points(surrogate, intervals, points)
    names = list(surrogate.inputs)
    apart = [names.index(name) for name in split_names(inputs, names, "--inputs") or names]
    settings = None if config is None else _matching(load_config(config, set), surrogate, sets)
    with open_stored_solver(settings, store, **running) if settings else nullcontext() as stored_solver:
        if stored_solver:
            model_points(pd.DataFrame(x, columns=names).assign(**stored_solver.solver.fixed), surrogate)
        found = [_search(surrogate, x, *each, separation, apart, running.get("progress")) for each in sets.items()]
        pairs = pd.concat(found, ignore_index=True)
        if stored_solver:
            pairs["simulated_ratio"] = _confirm(stored_solver, pairs, sets, confirm or CONFIRM)
    if plot is not None:
        from simjury.pages.siblings_plot import draw_non_unique

        write_picture(plot, (6, 3.8), lambda figure: draw_non_unique(figure.subplots(), pairs))
    return Siblings(pairs)


def _sets(
    model: Surrogate, outputs: Names | Mapping[str, Names], floors: Mapping[str, float]
) -> dict[str, dict[str, Output]]:
    """A set with no name is called after its outputs."""
    known = dict(model.outputs)
    for name, floor in floors.items():
        if split_names([name], known, "--floor") != [name] or not 0 <= floor < math.inf:
            raise SimjuryError(f"--floor {name}={floor:g}: give an output's name and a positive number")
        known[name] = replace(known[name], floor=floor)
    if not outputs:
        return {"all": known}
    sets = {}
    for label, listed in (outputs if isinstance(outputs, Mapping) else {"": outputs}).items():
        names = split_names(listed, known, "--outputs")
        if not names:
            raise SimjuryError(f"--outputs: the set '{label}' is empty; choose among {', '.join(known)}")
        sets[label or "+".join(names)] = {name: known[name] for name in names}
    return sets


def _points(model: Surrogate, intervals: int | Sequence[int] | None, table: Any) -> np.ndarray:
    """Those outside the failing region."""
    from simjury.engine.analysis.grids import Grids
    from simjury.engine.space.variables import Box

    if table is None:
        unit = Grids.of(INTERVALS if intervals is None else intervals, len(model.inputs)).points()
        x = Box(model.inputs.values()).from_unit(unit)
    elif intervals is None:
        x = replace(model, excluded=None).predict(table)[list(model.inputs)].to_numpy()
    else:
        raise SimjuryError("--intervals and --points each give the points; use one")
    if not 0 < len(x) <= MOST_POINTS:
        raise SimjuryError(
            f"siblings are sought for 1 to {MOST_POINTS:,} points, not {len(x):,}; change --intervals or --points"
        )
    excluded = model.excludes(x)
    if excluded.all():
        raise SimjuryError("all the points lie where the solver fails, outside the model's claim")
    if excluded.any():
        message = f"{excluded.sum():,} of {len(x):,} points lie where the solver fails, and are left out"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return x[~excluded]


def _matching(config: Config, model: Surrogate, sets: Mapping[str, Mapping[str, Output]]) -> Config:
    """A sibling may lie anywhere in the model's box, so the config must be able to simulate all of it."""
    shared = shared_outputs(config, model)
    for name in (name for outputs in sets.values() for name in outputs if name not in shared):
        raise SimjuryError(f"the config has no output '{name}'; leave it out of --outputs, or give the model's config")
    if config.inputs.keys() != model.inputs.keys():
        raise SimjuryError(
            f"the model takes {', '.join(model.inputs)}, but the config takes {', '.join(config.inputs)}; "
            "give the model's config"
        )
    for name, span in model.inputs.items():
        if span.min < config.inputs[name].min or span.max > config.inputs[name].max:
            raise SimjuryError(
                f"siblings may have {name} from {span.min:g} to {span.max:g}, beyond the config's range; "
                "widen that with --set"
            )
    return config


def _search(
    model: Surrogate,
    x: np.ndarray,
    label: str,
    outputs: Mapping[str, Output],
    separation: float,
    apart: Sequence[int],
    say: Callable[[str], None] | None,
) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.siblings import find_siblings
    from simjury.engine.space.variables import Box, floors

    box = Box(model.inputs.values())
    columns = [list(model.outputs).index(name) for name in outputs]
    said = time.monotonic()

    def outputs_of(asked: Surrogate, unit: np.ndarray) -> np.ndarray:
        y = asked.evaluate_unit(unit)[:, columns]
        return np.where(model.excluded.contains(unit)[:, None], np.nan, y) if model.excluded else y

    def report(done: int) -> None:
        nonlocal said
        if say and time.monotonic() > said + _SAY_EVERY:
            say(f"{label}: {done:,} of {len(x):,} points searched")
            said = time.monotonic()

    for (name, output), column in zip(outputs.items(), model.evaluate(x)[:, columns].T, strict=True):
        if not output.floor and column.min() <= 0 <= column.max():
            raise SimjuryError(f"{name} crosses or touches zero, where a ratio has no bound; give --floor {name}=X")
    whole, one_member = (
        partial(outputs_of, each) for each in (model, replace(model, ensemble=model.ensemble.first(1)))
    )
    unit = box.to_unit(x).clip(0, 1)
    siblings, ratios = find_siblings(whole, unit, floors(outputs), separation, apart, one_member, report)
    places = {
        f"{kind}_{name}": column
        for kind, values in (("at", x), ("sibling", box.from_unit(siblings)))
        for name, column in zip(model.inputs, values.T, strict=True)
    }
    return pd.DataFrame({"set": label, **places, "ratio": ratios})


def _confirm(
    stored_solver: StoredSolver, pairs: pd.DataFrame, sets: Mapping[str, Mapping[str, Output]], count: int
) -> pd.Series:
    """The simulated ratio, by row of `pairs`. All sets are simulated at once, so the budget is checked once."""
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.siblings import distinguishing_ratio, spread_sample
    from simjury.engine.space.variables import floors

    groups = pairs.groupby("set", sort=False)
    sample = pd.concat([table.iloc[spread_sample(table["ratio"].to_numpy(), count)] for _, table in groups])
    ratios = pd.Series(np.nan, sample.index)
    if len(sample):
        x = np.vstack(
            [sample[[f"{kind}_{name}" for name in stored_solver.config.inputs]] for kind in ("sibling", "at")]
        )
        used = {name: output for outputs in sets.values() for name, output in outputs.items()}
        y = simulate_checked(stored_solver, x, used).reshape(2, len(sample), -1)
        for label, outputs in sets.items():
            rows = (sample["set"] == label).to_numpy()
            columns = [list(used).index(name) for name in outputs]
            sibling, point = y[:, rows][..., columns]
            ratios[rows] = distinguishing_ratio(sibling, point, floors(outputs))
    return ratios
