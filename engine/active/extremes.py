"""Queries at the points where a model predicts an output's greatest and least values.

There the model goes beyond every value that it has seen, so whatever bends the output at its ends is unknown to all
members alike, and they agree. These are also the points that a designer will ask about.
"""

from functools import partial

import numpy as np

from simjury.engine.active.acquisition import QuerySearch
from simjury.engine.active.maxima import find_queries

_MOST_OUTPUTS = 2  # of those with the greatest disagreement
_EFFORT = 1
_LEAST_EXCESS = 0.01  # over the known rows' extreme, as a share of its size; a nearer one has been checked already


def find_extremes(search: QuerySearch, disagreement: np.ndarray) -> np.ndarray:
    """The predicted extremes that lie beyond those of the known and pending rows. `disagreement` ranks the outputs."""
    model = search.model
    rows = np.vstack([search.known, search.pending])
    if search.avoid:
        rows = rows[~search.avoid(rows)]
    found = np.empty((0, search.known.shape[1]))
    for output in np.argsort(-disagreement, kind="stable")[:_MOST_OUTPUTS]:
        floor = list(model.outputs.values())[output].floor
        for sign in (1, -1):
            values = sign * model.evaluate_unit(np.vstack([rows, found]))[:, output]
            if not (len(values) and np.ptp(values)):
                continue
            score = partial(_height, search, output, sign, values)
            best, _ = find_queries(score, search.known, 1, search.rng, avoid=search.avoid, effort=_EFFORT, taken=found)
            excess = sign * model.evaluate_unit(best)[0, output] - values.max()
            if excess > _LEAST_EXCESS * max(abs(values.max()), floor):
                found = np.vstack([found, best])
    return found


def _height(search: QuerySearch, output: int, sign: int, known_values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The signed output, mapped onto positive numbers, as `find_queries` wants its score."""
    values = sign * search.model.evaluate_unit(points)[:, [output]]
    return np.asarray(np.pi / 2 + np.arctan((values - known_values.max()) / np.ptp(known_values)))
