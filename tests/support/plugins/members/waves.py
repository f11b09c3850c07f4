"""A toy member, whole in one file: least squares on random cosines."""

import numpy as np

from simjury.engine.models.array_ensemble import ArrayEnsemble
from simjury.engine.models.learner import NumpyCommittee

WAVES = 40


class Waves(ArrayEnsemble):
    def forward(self, member, x, xp):
        return member["amplitude"] @ xp.cos(member["frequency"] @ x + member["phase"])


class WaveLearner:
    def __init__(self, members):
        self.members = members

    def train(self, rows, seed, threads):
        rng = np.random.default_rng(seed)
        frequency = rng.normal(size=(self.members, WAVES, rows.x.shape[1]))
        phase = rng.uniform(0, 2 * np.pi, (self.members, WAVES, 1))
        waves = np.cos(frequency @ (2 * rows.x.T - 1) + phase)
        amplitude = rows.y.T @ np.linalg.pinv(waves, rcond=1e-6)
        arrays = {"frequency": frequency, "phase": phase, "amplitude": amplitude}
        return NumpyCommittee(Waves(rows.y.shape[1], arrays), rows.floor)


ENSEMBLE = Waves


def build_learner(settings):
    return WaveLearner(settings.members or 8)
