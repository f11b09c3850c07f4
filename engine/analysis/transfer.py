"""A high-fidelity output from a few runs: Liu et al. (2021), "Data-Driven Knowledge Transfer".

The output is taken for a power mean of two low-fidelity features, with an exponent n and a weight alpha. The corners of
the box give n: the exponent at which taking one corner's alpha for another's does least harm (Eq. 13). A kernel then
stands for alpha:

- `constant` is alpha at the centre of the box (Eq. 6).
- `network` has four ReLU units. It is the best of 32 starts, fitted on a slice through the centre with 5 values of each
  of its inputs (Eq. 7).
- `harmonic` is alpha = 1/2 with n = -1 (Eq. 8).

All are then checked on a grid.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simjury.engine.analysis.checked_outputs import simulate_checked
from simjury.engine.analysis.feature_pair import FeaturePair
from simjury.engine.analysis.grids import Grids
from simjury.engine.analysis.importance import greatest
from simjury.engine.analysis.kernels import HARMONIC, Constant, Kernel, Network
from simjury.engine.analysis.power_mean import EXPONENTS, ExponentSearch, search_exponent, transfer_error, weight
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.analysis.transfer_result import CheckedKernel, Transfer
from simjury.engine.errors import SimjuryError

KERNELS = ("constant", "network", "harmonic")
_NETWORK_INPUTS = 2  # how many the network takes, unless they are named
_SLICE_INTERVALS = 4


@dataclass(frozen=True, eq=False)
class TransferPlan:
    """What is to be fitted, and where it is checked."""

    output: str
    kernels: Sequence[str]
    exponent: float | None  # None if it is to be searched for
    columns: tuple[int, ...]  # of the network's inputs; empty if those that matter most are to be taken
    corners: np.ndarray  # of the unit cube
    checks: np.ndarray  # points of the unit cube


def fit_transfer(plan: TransferPlan, pair: FeaturePair, solver: StoredSolver) -> Transfer:
    """Simulate the corners for the exponent, and then the points that fit and check each kernel."""
    _require_budget(plan, solver)
    search = _find_exponent(plan, pair, solver)
    exponent = float(search.exponents[search.best])
    if plan.exponent is None and search.best in (0, len(search.exponents) - 1):
        message = f"the best exponent, {exponent:g}, is at the end of the search; try one beyond it with `exponent=`"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    columns = plan.columns or _most_important_inputs(search)
    return Transfer(plan.output, pair, search, _fit_kernels(plan, pair, solver, exponent, columns))


def _require_budget(plan: TransferPlan, solver: StoredSolver) -> None:
    """Until the corners are simulated, the network's slice could lie anywhere, so all of it counts as new."""
    if not len(solver.missing(solver.box.from_unit(plan.corners))):
        return
    inputs = len(solver.config.inputs)
    training = _training_points(plan.kernels, inputs, plan.columns or range(min(inputs, _NETWORK_INPUTS)))
    checks_and_centre = solver.box.from_unit(np.vstack([plan.checks, training[:1]]))
    most = len(solver.missing(checks_and_centre)) + len(training[1:])
    solver.require_budget(most)
    solver.say(f"up to {most:,} simulations in all, the corners first")


def _find_exponent(plan: TransferPlan, pair: FeaturePair, solver: StoredSolver) -> ExponentSearch:
    y, features = _sample(plan.output, pair, solver, plan.corners)
    candidates = EXPONENTS if plan.exponent is None else [plan.exponent]
    search = search_exponent(plan.corners, y, features, candidates)
    if np.isnan(search.together).all():
        raise SimjuryError("fewer than two corners have a result and two different features, so alpha is unknown")
    return search


def _most_important_inputs(search: ExponentSearch) -> tuple[int, ...]:
    """The columns of the inputs that matter most to alpha, at the best exponent."""
    ranking = np.argsort(-search.alone[search.best], kind="stable")
    return tuple(sorted(ranking[:_NETWORK_INPUTS].tolist()))


def _training_points(kernels: Sequence[str], inputs: int, columns: Sequence[int]) -> np.ndarray:
    """The points of the unit cube that the `kernels` are fitted on: the centre, and then a slice along `columns`."""
    centre = np.full((1, inputs), 0.5)
    if "network" in kernels:
        along = Grids.of(_SLICE_INTERVALS, len(columns)).points()
        points = np.repeat(centre, len(along), axis=0)
        points[:, list(columns)] = along
        return np.vstack([centre, points[(points != centre).any(axis=1)]])
    if "constant" in kernels:
        return centre
    return np.empty((0, inputs))


def _fit_kernels(
    plan: TransferPlan, pair: FeaturePair, solver: StoredSolver, exponent: float, columns: tuple[int, ...]
) -> dict[str, CheckedKernel]:
    training = _training_points(plan.kernels, len(pair.inputs), columns)
    y, features = _sample(plan.output, pair, solver, np.vstack([training, plan.checks]))
    alpha = weight(y, features, exponent)[: len(training)]
    at_checks = slice(len(training), None)
    checked = {}
    for name in plan.kernels:
        kernel, fitted_on = _fit_kernel(name, exponent, columns, training, alpha)
        errors = transfer_error(kernel.alpha(plan.checks), y[at_checks], features[at_checks], kernel.exponent)
        checked[name] = CheckedKernel(kernel, fitted_on, int(np.sum(~np.isnan(errors))), greatest(errors))
    return checked


def _fit_kernel(
    name: str, exponent: float, columns: tuple[int, ...], training: np.ndarray, alpha: np.ndarray
) -> tuple[Kernel, int]:
    """The kernel, and how many results it took. `alpha` is known at the `training` points, where it is not NaN."""
    known = ~np.isnan(alpha)
    if name == "harmonic":
        return HARMONIC, 0
    if name == "constant" and known[0]:
        return Constant(exponent, float(alpha[0])), 1
    if name == "network" and known.sum() > len(columns):
        return Network.fit(exponent, columns, training[known], alpha[known]), int(known.sum())
    raise SimjuryError(
        f"the {name} kernel is fitted at the box's centre, where the solver fails or the two features are equal; "
        "choose another `kernels=`"
    )


def _sample(output: str, pair: FeaturePair, solver: StoredSolver, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The simulated output and the two features, at points of the unit cube."""
    points = pair.box.from_unit(unit)
    features = pair.at(points)  # first, so that a refusal costs no simulation
    y = simulate_checked(solver, points, {output: solver.config.learnt[output]})[:, 0]
    pair.require_one_sign(points, y, features[:, 0], "the output and its features")
    return y, features
