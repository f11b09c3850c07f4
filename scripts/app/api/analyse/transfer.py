"""`analyse_transfer`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from simjury.api import PathLike
from simjury.api.analyse.importance import Names, simulate_checked, split_names
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from simjury.engine.analysis.power_mean import Search
    from simjury.engine.analysis.transfer import Checked, Pair
    from simjury.engine.config.document import Overrides
    from simjury.engine.config.settings import Config, Fidelity
    from simjury.engine.models.surrogate import Surrogate

_GREATEST_EXPONENT = 20


@dataclass(frozen=True, eq=False)
class Transfer:
    """A dear output as a power mean of two cheap values, with each kernel that was asked for."""

    output: str
    pair: Pair = field(repr=False)
    search: Search = field(repr=False)
    checked: Mapping[str, Checked] = field(repr=False)

    @property
    def exponents(self) -> pd.DataFrame:
        """For each exponent, the worst error of neglecting how alpha depends on each input, and on all."""
        import pandas as pd

        alone = {
            f"neglecting_{name}": column for name, column in zip(self.pair.inputs, self.search.alone.T, strict=True)
        }
        return pd.DataFrame({"exponent": self.search.exponents, **alone, "constant_alpha": self.search.together})

    @property
    def kernels(self) -> pd.DataFrame:
        """A row for each kernel. `alpha` is its value at the centre of the box."""
        import numpy as np
        import pandas as pd

        names = list(self.pair.inputs)
        return pd.DataFrame(
            {
                "kernel": name,
                "exponent": each.kernel.exponent,
                "alpha": each.kernel.alpha(np.full((1, len(names)), 0.5))[0],
                "inputs": "+".join(names[column] for column in each.kernel.columns),
                "fitted_on": each.fitted_on,
                "checks": each.checks,
                "observed_error": each.observed_error,
            }
            for name, each in self.checked.items()
        )

    def predict(self, points: Any) -> pd.DataFrame:
        """The input columns, then `OUTPUT_KERNEL` for each kernel, at points inside the box."""
        import numpy as np

        from simjury.engine.tables.points import read_points

        inputs = self.pair.inputs
        fixed = self.pair.stack.constants
        table = read_points(points, inputs, optional=fixed)
        for name, column in table.frame.items():
            low, high = (inputs[name].min, inputs[name].max) if name in inputs else (fixed[name], fixed[name])
            wrong = ~np.isclose(column, column.clip(low, high), rtol=1e-9, atol=0)
            if wrong.any():
                span = f"from {low:g} to {high:g}" if name in inputs else f"at {low:g}"
                raise SimjuryError(
                    f"{table.name_row(int(wrong.argmax()))}: {name} = {column[wrong].iloc[0]:g}, but the transfer was "
                    f"checked only {span}; change that in the config"
                )
        frame = table.frame[list(inputs)]
        predicted = self.pair.predict([each.kernel for each in self.checked.values()], frame.to_numpy())
        return frame.assign(**{f"{self.output}_{name}": y for name, y in zip(self.checked, predicted, strict=True)})


def analyse_transfer(
    config: PathLike,
    model: PathLike,
    store: PathLike,
    *,
    output: str | None = None,
    between: Names = (),
    kernels: Names = (),
    exponent: float | None = None,
    inputs: Names = (),
    intervals: int | Sequence[int] = 2,
    set: Overrides = (),
    **running: Unpack[Running],
) -> Transfer:
    """Express the config's `output` as a weighted power mean of two features of its last cheaper fidelity.

    `model` is that fidelity's surrogate, or one that was stacked on it. `between` names the features if there are more
    than two, and alpha weights the second. The exponent is searched for unless given. `kernels` are by default all of
    constant, network and harmonic, and the network's `inputs` the two that matter most to alpha. Each kernel is
    checked on a grid of so many `intervals`.
    """
    import numpy as np

    from simjury.engine.analysis import transfer
    from simjury.engine.analysis.grids import Grids
    from simjury.engine.config.loading import load_config

    settings = load_config(config, set)
    below = load_surrogate(model)
    names = list(settings.inputs)
    wanted = split_names(kernels, transfer.KERNELS, "--kernel") or transfer.KERNELS
    columns = tuple(names.index(name) for name in split_names(inputs, names, "--inputs"))
    output = (split_names([output or ""], settings.learnt, "--output") or list(settings.learnt))[0]
    outputs = {output: settings.learnt[output]}
    if exponent is not None and not abs(exponent) <= _GREATEST_EXPONENT:
        raise SimjuryError(f"--exponent must lie within {_GREATEST_EXPONENT} of zero, not at {exponent:g}")
    level, fidelity = _last_fidelity(settings, config, between)
    corners, checks = (Grids.of(each, len(names)).points() for each in (1, intervals))
    with open_stored_solver(settings, store, **running) as stored_solver:
        pair = _pair(level, fidelity, below, settings, stored_solver.solver.fixed)

        def simulate(points: np.ndarray) -> np.ndarray:
            return simulate_checked(stored_solver, points, outputs)[:, 0]

        if len(stored_solver.missing(pair.box.from_unit(corners))):  # until they are in, the slice could lie anywhere
            fitted = transfer.training_points(wanted, len(names), columns or range(len(names))[: transfer.USUAL_INPUTS])
            most = len(stored_solver.missing(pair.box.from_unit(np.vstack([checks, fitted[:1]])))) + len(fitted[1:])
            stored_solver.require_budget(most)
            stored_solver.say(f"up to {most:,} simulations in all, the corners first")
        search = transfer.find_exponent(pair, simulate, exponent)
        best = float(search.exponents[search.best])
        columns = columns or transfer.weightiest(search)
        if exponent is None and search.best in (0, len(search.exponents) - 1):
            message = f"the best exponent, {best:g}, is at the end of the search; try one beyond it with --exponent"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return Transfer(output, pair, search, transfer.fit_kernels(pair, simulate, best, wanted, columns, checks))


def _last_fidelity(config: Config, source: PathLike, between: Names) -> tuple[str, Fidelity]:
    """Its name, and itself with only the two features."""
    if not config.fidelities:
        raise SimjuryError(f"{source} lists no cheaper problem; add [fidelities.NAME], with two features")
    level, fidelity = list(config.fidelities.items())[-1]
    names = split_names(between, fidelity.features, "--between") or list(fidelity.features)
    if len(names) != 2:
        remedy = "choose two with --between" if len(fidelity.features) > 1 else f"add to fidelities.{level}.features"
        raise SimjuryError(f"the mean lies between two features, not {len(names)} ({', '.join(names)}); {remedy}")
    return level, replace(fidelity, features={name: fidelity.features[name] for name in names})


def _pair(level: str, fidelity: Fidelity, model: Surrogate, dear: Config, fixed: Mapping[str, float]) -> Pair:
    """A stacked `model` is peeled down to the level that `fidelity` stands for."""
    from simjury.engine.active.stacking import check_features
    from simjury.engine.analysis.transfer import Pair
    from simjury.engine.models.stack import Stack

    model = model.levels[: len(dear.fidelities)][-1]
    cheap = fidelity.config
    needed = {feature.output for feature in fidelity.features.values()}
    if model.inputs.keys() != cheap.inputs.keys() or not needed <= model.outputs.keys():
        raise SimjuryError(
            f"fidelity '{level}' gives {', '.join(sorted(needed))} from {', '.join(cheap.inputs)}, but the model gives "
            f"{', '.join(model.outputs)} from {', '.join(model.inputs)}; give a model of that fidelity"
        )
    check_features(level, replace(fidelity, config=replace(cheap, inputs=model.inputs)), dear.inputs, fixed)
    return Pair(dear.inputs, Stack(model, fidelity.features, fixed))
