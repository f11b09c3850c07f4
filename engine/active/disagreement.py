"""The default acquisition: simulate where a trained committee is most likely to be wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.active.acquisition import Queries, QuerySearch
from simjury.engine.active.extremes import find_extremes
from simjury.engine.active.maxima import find_queries
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import unseen
from simjury.engine.space.variables import floors, relative_error

_PEAKS_BEFORE_EXTREMES = 1
_BEND_EVERY = 6  # queries
_WEIGHT_FOR_BENDS = 0.3  # that the networks must have in some output
_MOST_BENDING_AXES = 12
_BEND_EFFORT = 2  # a quarter of the search for disagreement
_FEW_MEMBERS = 4  # enough for the shape of the mean
_NEAREST_WITHIN = 0.2  # a row counts as the nearest if it is at most this much further, which is quicker to find


class DisagreementPeaks:
    """Most queries go to maxima of disagreement, as in Liu et al. (2021).

    But smooth networks all round off an unsampled summit or ridge alike, and agree on it. So where they have much
    weight, every sixth query goes to where the model bends most between known points. And a few go to the
    extremes that the model predicts, until those have been simulated.
    """

    def choose(self, search: QuerySearch) -> Queries:
        queries = self._peaks_and_bends(search)
        assert queries.greatest_disagreement is not None
        extremes = find_extremes(search, queries.greatest_disagreement)
        points = np.insert(queries.points, _PEAKS_BEFORE_EXTREMES, extremes, axis=0)
        return replace(queries, points=points[unseen(points, search.pending)][: search.count])

    def _peaks_and_bends(self, search: QuerySearch) -> Queries:
        find = partial(find_queries, known=search.known, rng=search.rng, pending=search.pending, avoid=search.avoid)
        correlation = search.correlation
        process_weight = np.min(sum(weight for _, weight in correlation.kinds))
        if 1 - process_weight < _WEIGHT_FOR_BENDS:
            return Queries(*find(search.disagreement, count=search.count, correlation=correlation))

        bend_places = np.arange(0, search.count - 1, _BEND_EVERY) + 1
        peaks, greatest = find(search.disagreement, count=search.count - len(bend_places), correlation=correlation)
        ensemble = search.model.ensemble
        networks = ensemble.kinds[0] if isinstance(ensemble, Mixture) else ensemble
        rough_model = replace(search.model, ensemble=networks.first(_FEW_MEMBERS))
        bending = partial(_bending, rough_model, KDTree(search.known), _bending_axes(search))
        by_distance = replace(correlation, kinds=())
        bends, _ = find(bending, count=len(bend_places), effort=_BEND_EFFORT, taken=peaks, correlation=by_distance)
        places_among_peaks = bend_places - np.arange(len(bend_places))
        return Queries(np.insert(peaks, places_among_peaks, bends, axis=0), greatest)


def _bending_axes(search: QuerySearch) -> np.ndarray:
    """Unit vectors along the inputs that matter most."""
    axes = np.eye(search.known.shape[1])
    relevance = search.correlation.relevance
    if relevance is None:
        return axes
    return axes[np.argsort(-relevance, kind="stable")[:_MOST_BENDING_AXES]]


def _bending(model: Surrogate, known: KDTree, axes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far the model lies from its own chords, one along each of `axes`, that span the gap to the nearest row."""
    mean = model.evaluate_unit
    centre = mean(points)
    gap, _ = known.query(points, eps=_NEAREST_WITHIN)
    to_nearest_face = np.minimum(points, 1 - points)
    steps = np.minimum(gap[:, None], to_nearest_face)
    errors = []
    for axis in axes:
        chord = (mean(points + steps * axis) + mean(points - steps * axis)) / 2
        errors.append(relative_error(chord, centre, floors(model.outputs)))
    return np.sum(errors, axis=0)
