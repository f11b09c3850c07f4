"""`analyse_transfer`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from simjury.api import PathLike
from simjury.api.analyse.names import Names, known_columns, known_names
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.api.load import load_surrogate
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    from simjury.engine.analysis.transfer_result import Transfer
    from simjury.engine.config.document import Overrides
    from simjury.engine.config.settings import Config, Fidelity

_GREATEST_EXPONENT = 20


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
    """Express a config's output as a weighted power mean of two features of its last lower fidelity.

    Args:
        config: A TOML file or a bundled name, with at least one `[fidelities.NAME]`.
        model: That fidelity's surrogate, or one that was stacked on it: a store, a model file, or a bundled name.
        store: The folder in which the simulations are kept.
        output: The output to express. By default it is the config's first.
        between: The two features, if there are more. The weight, alpha, is that of the second.
        kernels: Which of "constant", "network" and "harmonic" are to stand for alpha. By default all are tried.
        exponent: The mean's exponent. By default it is searched for, from -4 to 4.
        inputs: The network's inputs. By default they are the two that matter most to alpha.
        intervals: The intervals of the grid on which each kernel is checked: one number, or one for each input.
        set: Overrides of the config's keys.
        **running: `budget`, `workers`, `address`, `reuse` and `progress`, which `Running` describes.

    Returns:
        The fitted `kernels` with their errors, and the `exponents` that were tried. It can `predict`.

    Example:
        >>> found = simjury.analyse_transfer("pentagon-stacked", "cantilever2d", "runs/grids", kernels="constant")
        >>> found.kernels["kernel"].tolist()
        ['constant']
    """
    from simjury.engine.analysis.feature_pair import FeaturePair
    from simjury.engine.analysis.grids import Grids
    from simjury.engine.analysis.transfer import KERNELS, TransferPlan, fit_transfer
    from simjury.engine.config.loading import load_config

    settings = load_config(config, set)
    low_fidelity = load_surrogate(model)
    kernels = known_names(kernels, KERNELS, "`kernels=`") or KERNELS
    columns = tuple(known_columns(inputs, settings.inputs, "`inputs=`"))
    outputs = known_names([output or ""], settings.learnt, "`output=`") or list(settings.learnt)
    if exponent is not None and not abs(exponent) <= _GREATEST_EXPONENT:
        raise SimjuryError(f"`exponent=` must lie within {_GREATEST_EXPONENT} of zero, not at {exponent:g}")
    name, fidelity = _last_fidelity(settings, config, between)
    corners = Grids.of(1, len(settings.inputs)).points()
    checks = Grids.of(intervals, len(settings.inputs)).points()
    plan = TransferPlan(outputs[0], kernels, exponent, columns, corners, checks)
    with open_stored_solver(settings, store, **running) as solver:
        pair = FeaturePair.of(settings, name, fidelity, low_fidelity, solver.solver.fixed)
        return fit_transfer(plan, pair, solver)


def _last_fidelity(config: Config, source: PathLike, between: Names) -> tuple[str, Fidelity]:
    """The name of the config's last lower fidelity, and that fidelity with only the two chosen features."""
    if not config.fidelities:
        raise SimjuryError(f"{source} lists no cheaper problem; add [fidelities.NAME], with two features")
    name, fidelity = list(config.fidelities.items())[-1]
    chosen = known_names(between, fidelity.features, "`between=`") or list(fidelity.features)
    if len(chosen) != 2:
        remedy = "choose two with `between=`" if len(fidelity.features) > 1 else f"add to fidelities.{name}.features"
        raise SimjuryError(f"the mean lies between two features, not {len(chosen)} ({', '.join(chosen)}); {remedy}")
    return name, replace(fidelity, features={feature: fidelity.features[feature] for feature in chosen})
