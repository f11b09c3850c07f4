"""The default acquisition: simulate where a trained committee is most likely to be wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.active.acquisition import Queries, QuerySearch
from simjury.engine.active.maxima import find_queries
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import floors, relative_error

_BEND_EVERY = 6  # queries
_BEND_EFFORT = 2  # a quarter of the search for disagreement
_FEW_MEMBERS = 4  # enough for the shape of the mean
_NEAREST_WITHIN = 0.2  # a row counts as the nearest if it is at most this much further, which is quicker to find


class DisagreementPeaks:
    """Most queries go to maxima of disagreement, as in Liu et al. (2021).

    But smooth members all round off an unsampled summit or ridge alike, and agree on it. So every sixth query goes to
    where the model bends most between known points.
    """

    def choose(self, search: QuerySearch) -> Queries:
        find = partial(find_queries, known=search.known, rng=search.rng, pending=search.pending, avoid=search.avoid)
        bend_places = np.arange(0, search.count - 1, _BEND_EVERY) + 1
        peaks, greatest = find(search.disagreement, count=search.count - len(bend_places))
        rough_model = replace(search.model, ensemble=search.model.ensemble.first(_FEW_MEMBERS))
        bending = partial(_bending, rough_model, KDTree(search.known))
        bends, _ = find(bending, count=len(bend_places), effort=_BEND_EFFORT, taken=peaks)
        places_among_peaks = bend_places - np.arange(len(bend_places))
        return Queries(np.insert(peaks, places_among_peaks, bends, axis=0), greatest)


def _bending(model: Surrogate, known: KDTree, points: np.ndarray) -> np.ndarray:
    """How far the model lies from its own chords, one along each input, that span the gap to the nearest row."""
    mean = model.evaluate_unit
    centre = mean(points)
    gap, _ = known.query(points, eps=_NEAREST_WITHIN)
    to_nearest_face = np.minimum(points, 1 - points)
    steps = np.minimum(gap[:, None], to_nearest_face)
    errors = []
    for axis in np.eye(points.shape[1]):
        chord = (mean(points + steps * axis) + mean(points - steps * axis)) / 2
        errors.append(relative_error(chord, centre, floors(model.outputs)))
    return np.sum(errors, axis=0)
