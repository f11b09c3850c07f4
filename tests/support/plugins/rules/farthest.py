"""A toy acquisition, whole in one file: simulate as far as possible from every known point."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from simjury.engine.active.acquisition import Queries
from simjury.engine.active.rules import default


class FarthestPoints:
    def choose(self, search):
        candidates = search.rng.random((2000, search.known.shape[1]))
        distance = cdist(candidates, np.vstack([search.known, search.pending])).min(axis=1)
        chosen = []
        for _ in range(search.count):
            chosen.append(candidates[distance.argmax()])
            distance = np.minimum(distance, cdist(candidates, chosen[-1:])[:, 0])
        return Queries(np.array(chosen))


def build_rule(settings):
    return replace(default.build_rule(settings), acquisition=FarthestPoints())
