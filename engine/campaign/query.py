"""Choose where to simulate next: where a trained committee is most likely to be wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.campaign.failures import learn_region
from simjury.engine.campaign.maxima import Score, find_queries, scan_pool
from simjury.engine.campaign.stages import Fit, Verdict
from simjury.engine.surrogate.ensemble import Ensemble
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Box, floors, relative_error

_BEND_EVERY = 6
_FEW_MEMBERS = 4  # enough for the shape of the mean


def cross_examine(stage: Fit, ensemble: Ensemble, disagreement: Score, rng: np.random.Generator) -> Verdict:
    """The committee's model, and its queries outside the failing region.

    Most go to maxima of disagreement, as in Liu et al. But smooth members all round off an unsampled summit or
    ridge alike, and agree on it. So every sixth query goes to where the model bends most between known points.
    """
    box = Box(stage.inputs.values())
    succeeded, failed, pending = map(box.to_unit, (stage.x, stage.failed, stage.pending))
    region = learn_region(failed, succeeded)
    known, avoid = np.vstack([succeeded, failed]), region.contains if region else None
    model = Surrogate(stage.inputs, stage.outputs, ensemble, excluded=region, stack=stage.stack)
    if stage.pool:
        queries, peak = scan_pool(disagreement, stage.pool, known, avoid)
        return Verdict(model, box.from_unit(queries[: stage.queries]), peak)
    places = np.arange(0, stage.queries - 1, _BEND_EVERY) + 1
    queries, peak = find_queries(disagreement, known, stage.queries - len(places), rng, pending, avoid)
    bend = partial(_bend, replace(model, ensemble=ensemble.first(_FEW_MEMBERS)), KDTree(known))
    bends, _ = find_queries(bend, known, len(places), rng, pending, avoid, effort=2, taken=queries)
    queries = np.insert(queries, places - np.arange(len(places)), bends, axis=0)
    return Verdict(model, box.from_unit(queries), peak)


def _bend(model: Surrogate, known: KDTree, points: np.ndarray) -> np.ndarray:
    """How far the model lies from its own chords, one along each input, that span the gap to the nearest row."""
    mean, floor = model.evaluate_unit, floors(model.outputs)
    centre, gap = mean(points), known.query(points, eps=0.2)[0]
    steps = np.minimum(gap[:, None], np.minimum(points, 1 - points))
    chords = ((mean(points + steps * axis) + mean(points - steps * axis)) / 2 for axis in np.eye(points.shape[1]))
    return np.sum([relative_error(chord, centre, floor) for chord in chords], axis=0)
