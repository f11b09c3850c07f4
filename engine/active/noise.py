"""Find out whether the solver is noisy.

The noise of a mesh or of an iteration repeats when one point is run twice. So a probe is a near neighbour of a row,
and the noise is the part of the difference between the two that the model's slope does not explain. Probes never
train a model.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.active.state import CampaignState
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import unseen
from simjury.engine.space.variables import Box, floors
from simjury.engine.store.table import Origin, Table

FIRST_PROBES = 3  # of every campaign that can afford them
PROBES_TO_STOP = 10  # that must show the noise before a campaign gives its tolerance up
_BUDGET_PER_PROBE = 8
_FEWEST_PROBES = 2
_STEP = 1e-3  # from a row to its probe, in the unit cube
# A model's error changes over about the gap between rows, so a smooth solver's probes differ by a small share of it.
_STEEPEST_ERROR = 5  # its slope, in units of its usual size over the gap
_LEAST_SHARE_OF_ERROR = 0.04  # where few of many inputs matter, the gap seems wider than it is
_LEAST_SHARE_OF_TOLERANCE = 0.005  # less noise than this is not worth a word
_TOLERANCE_IF_NONE = 0.002
_REACH = 5  # standard deviations; a claim is hardly ever lower than so many times the typical error


@dataclass(frozen=True, eq=False)
class Noise:
    """What the probes show."""

    probes: int
    scatter: np.ndarray  # each output's relative standard deviation, or zero where the probes show none

    def rules_out(self, tolerance: float | None) -> np.ndarray:
        """For each output, whether its noise is too great for this tolerance."""
        return _REACH * self.scatter > (tolerance or np.inf)


def measure_noise(
    model: Surrogate, table: Table, known: np.ndarray, median_error: np.ndarray, tolerance: float | None
) -> Noise:
    """Compare the probes among the `known` rows with their neighbours. `median_error` is the model's at its checks."""
    is_probe = table.columns["origin"] == Origin.PROBE
    x = table.matrix(model.inputs)
    y = table.matrix(model.outputs)
    unit = Box(model.inputs.values()).to_unit(x)
    probes = np.flatnonzero(known & table.ok & is_probe)
    others = np.flatnonzero(known & table.ok & ~is_probe)
    distance, nearest = KDTree(unit[others]).query(unit[probes], k=2)
    is_paired = distance[:, 0] < 2 * _STEP  # its neighbour may have failed
    probes = probes[is_paired]
    neighbours = others[nearest[is_paired, 0]]
    if len(probes) < _FEWEST_PROBES:
        return Noise(len(probes), np.zeros(len(model.outputs)))
    unexplained = y[probes] - y[neighbours] - (model.evaluate(x[probes]) - model.evaluate(x[neighbours]))
    differences = np.abs(unexplained) / np.maximum(np.abs(y[neighbours]), floors(model.outputs))
    scatter = np.sqrt(np.mean(differences**2, axis=0) / 2)
    share_of_error = np.clip(_STEEPEST_ERROR * _STEP / distance[is_paired, 1:], _LEAST_SHARE_OF_ERROR, 1)
    # The median, since one probe may lie across a kink or a step.
    stands_out = np.median(differences / share_of_error, axis=0) > median_error
    matters = scatter > _LEAST_SHARE_OF_TOLERANCE * (tolerance or _TOLERANCE_IF_NONE)
    return Noise(len(probes), np.where(stands_out & matters, scatter, 0))


def propose_probes(state: CampaignState, neighbours: np.ndarray, total: int, room: int) -> None:
    """Bring the number of probes up to `total`, with at most `room` new rows, beside rows that `neighbours` marks."""
    table = state.table
    origin = table.columns["origin"]
    done = int(np.sum(origin == Origin.PROBE))
    count = min(min(total, state.settings.budget // _BUDGET_PER_PROBE) - done, room)
    if count <= 0 or done + count < _FEWEST_PROBES:
        return
    neighbours = np.flatnonzero(neighbours & (origin == Origin.DESIGN))[done : done + count]
    box = Box(table.inputs.values())
    unit = box.to_unit(table.matrix(table.inputs)[neighbours])
    inwards = np.where(unit < 0.5, 1, -1)
    points = box.from_unit(unit + inwards * _STEP / np.sqrt(unit.shape[1]))
    points = points[unseen(box.to_unit(points), box.to_unit(table.matrix(table.inputs)))]
    table.propose(points, state.checkpoint.round, [Origin.PROBE] * len(points))
